"""What each `course` command does, and says."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from course_utils.classroom import scaffold
from course_utils.classroom.course import Course
from course_utils.classroom.grade import Summary
from course_utils.classroom.gradebook import store
from course_utils.classroom.gradebook.database import open_lab
from course_utils.classroom.gradebook.standing import class_standings
from course_utils.classroom.gradebook.standing import standings as find_standings
from course_utils.classroom.intake import collect as collecting
from course_utils.classroom.outputs import export as exporting
from course_utils.classroom.outputs.feedback import WAITING, must_wait, pack_for_lms, write_feedback
from course_utils.classroom.outputs.report import write_report
from course_utils.classroom.source import read_lab
from course_utils.classroom.terminal import say, table
from course_utils.errors import CourseError
from course_utils.files import require_replaceable
from course_utils.grading.notebook.lab import Lab

SHOWN = 60  # a larger class's scores are for the report and the export


def adopt(root: Path) -> None:
    """Put an nbgrader course under this grader, and say what is to be done about each lab."""
    added = scaffold.adopt(root)
    say(
        "Added the grader to nbgrader_config.py." if added else "The config has the grader already."
    )
    course = Course.open(root)
    for name in course.labs():
        try:
            read_lab(course, name)
        except CourseError as error:
            say(str(error), "yellow")
            continue
        if course.students_in("submitted", name):
            say(f"{name} has work in: run `course grade {name}`. Hand marks are kept.")


def collect(course: Course, lab: Lab, archive: Path, force: bool) -> None:
    """File a download, and list whose work was found and what was skipped."""
    outcome = collecting.collect(course, lab, archive, force)
    rows = (
        (s, receipt.name, "late" if receipt.late else "", what)
        for s, receipt, what in outcome.matched
    )
    table(("student", "name", "", "submission"), rows)
    for path, why in outcome.skipped.items():
        say(f"Skipped {path}: {why}", "yellow")
    for spellings in _clashes(course.students_in("submitted", lab.name)):
        say(f"{spellings} differ only in case: one person?", "yellow")
    say(
        f"Read as a {outcome.kind} download. Students matched: {len(outcome.matched)}. "
        f"Files skipped: {len(outcome.skipped)}. Next: `course grade {lab.name}`."
    )


def summarise(course: Course, lab: Lab, summary: Summary) -> None:
    """Show a run's scores and what needs a person. Raises if the grader failed on anyone."""
    standings = summary.standings
    if len(standings) <= SHOWN:
        scores = ("" if r.score is None else f"{r.score:g} / {lab.total:g}" for r in standings)
        rows = ((r.student, score, r.status) for r, score in zip(standings, scores, strict=True))
        table(("student", "score", "status"), rows)
    say(f"{lab.name}: {summary.graded} graded now, {summary.unchanged} already up to date.", "bold")
    _say_excluded(course)
    for notice in summary.notices:
        say(notice, "yellow")
    if repaired := sum(bool(standing.notes) for standing in standings):
        say(f"Repaired, or stopped at a limit: {repaired}. The desk shows how, by student.")
    if to_mark := sum(None in standing.scores.values() for standing in standings):
        say(f"With answers to mark: {to_mark}. Run `course mark {lab.name}`.")

    needs = {standing.student: standing.attention for standing in standings if standing.attention}
    needs |= {student: [f"Our grader failed: {why}"] for student, why in summary.failures.items()}
    if needs:
        say("Needs a person:", "bold")
    _say_grouped(((student, line) for student in needs for line in needs[student]), most=8)
    if summary.failures:
        raise CourseError(f"{len(summary.failures)} could not be graded; a rerun tries them again.")


def mark(course: Course, lab: Lab, port: int, open_browser: bool) -> None:
    """Serve the marking desk until interrupted."""
    from course_utils.classroom.desk.server import serve  # no other command needs a server

    with open_lab(course, lab.name):  # so that a refusal or an upgrade is told in the terminal
        pass
    serve(course, lab, port, open_browser)


def extend(course: Course, lab: Lab, student: str, days: float) -> None:
    """Give an extension, and show the penalty that is left."""
    if not 0 <= days <= 3650:
        raise CourseError(f"An extension is from 0 to 3650 days, not {days:g}.")
    store.extend(course, lab, student, days)
    found = find_standings(course, lab, student)
    store.show_lateness(course, lab, found)
    penalty = (
        f"{found[0].penalty:g}" if found and found[0].scores else "not known until it is graded"
    )
    say(f"Days of extension for {student}: {days:g}. Late penalty: {penalty}.")


def export(
    course: Course,
    lab: Lab,
    to: str,
    output: Path | None,
    worksheet: Path | None,
    column: str | None,
) -> None:
    """Write the grades, and list everyone whose grade is not in the file as it stands."""
    output = output or course.root / "reports" / f"{lab.name}-{to.replace('csv', 'grades')}.csv"
    require_replaceable(output, ".csv")
    if to == "canvas" and worksheet and output.resolve() == worksheet.resolve():
        raise CourseError(f"The import file would replace {worksheet}: choose another --output.")
    text, remarks = exporting.export(lab, class_standings(course, lab), to, worksheet, column)
    course.write(output, text)
    _say_grouped(sorted(remarks.items()), most=len(remarks))
    _say_excluded(course)
    say(f"Wrote {output}")


def feedback(course: Course, lab: Lab, quiet: bool = False) -> None:
    """Write everyone's pages, and the zip for the LMS."""
    standings = class_standings(course, lab)
    handed_in = [standing for standing in standings if standing.status != "missing"]
    waiting = [standing.student for standing in handed_in if must_wait(course, lab, standing)]
    ready = (standing for standing in handed_in if standing.student not in waiting)
    paths = [path for standing in ready for path in write_feedback(course, lab, standing)]
    archive = course.root / "reports" / f"{lab.name}-feedback.zip"
    packed = pack_for_lms(course, lab, standings, archive)
    if quiet:
        return
    say(f"Wrote {len(paths)} pages, such as {paths[0]}" if paths else "Wrote no pages.")
    _say_grouped(((student, WAITING.format(lab=lab.name)) for student in waiting), most=8)
    if unfinished := Counter(standing.status for standing in standings)["needs_marking"]:
        say(f"Not final, as the work is still to be graded or marked: {unfinished}.", "yellow")
    if packed:
        say(f"Upload {archive} to the LMS: it has the {packed} final pages.")


def report(course: Course, lab: Lab, output: Path | None, quiet: bool = False) -> Path:
    """Write the class report, and return its path."""
    output = output or course.root / "reports" / f"{lab.name}.html"
    require_replaceable(output, ".html")
    write_report(course, lab, class_standings(course, lab), output)
    if not quiet:
        say(f"Wrote {output}")
    return output


def _say_grouped(remarks: Iterable[tuple[str, str]], most: int) -> None:
    """Each remark once, after the students whom it is about."""
    groups: dict[str, list[str]] = {}
    for student, remark in remarks:
        groups.setdefault(remark, []).append(student)
    for remark, students in groups.items():
        more = f" and {len(students) - most} more" if len(students) > most else ""
        say(f"  {', '.join(students[:most])}{more}: {remark}", "yellow")


def _say_excluded(course: Course) -> None:
    if course.excluded:
        say(f"Left out by student_id_exclude: {', '.join(sorted(course.excluded))}.", "yellow")


def _clashes(students: list[str]) -> list[str]:
    spellings: dict[str, list[str]] = {}
    for student in students:
        spellings.setdefault(student.casefold(), []).append(student)
    return [" and ".join(group) for group in spellings.values() if len(group) > 1]
