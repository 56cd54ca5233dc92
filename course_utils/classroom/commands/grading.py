"""The commands that take over a course, grade it and mark it."""

from pathlib import Path

from course_utils.classroom import scaffold
from course_utils.classroom.course import Course
from course_utils.classroom.grade import Summary
from course_utils.classroom.gradebook import deadlines, people
from course_utils.classroom.gradebook.database import open_lab
from course_utils.classroom.outputs import flags
from course_utils.classroom.source import read_lab
from course_utils.classroom.terminal import say, say_grouped, table
from course_utils.errors import CourseError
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


def summarise(course: Course, lab: Lab, summary: Summary) -> None:
    """Show a run's scores and what needs a person. Raises if the grader failed on anyone."""
    standings = summary.standings
    if len(standings) <= SHOWN:
        scores = ("" if r.score is None else f"{r.score:g} / {lab.total:g}" for r in standings)
        rows = ((r.student, score, r.status) for r, score in zip(standings, scores, strict=True))
        table(("student", "score", "status"), rows)
    say(f"{lab.name}: {summary.graded} graded now, {summary.unchanged} already up to date.", "bold")
    say_excluded(course)
    for notice in summary.notices:
        say(notice, "yellow")
    if repaired := sum(bool(standing.notes) for standing in standings):
        say(f"Repaired, or stopped at a limit: {repaired}. The desk shows how, by student.")
    if to_mark := sum(None in standing.scores.values() for standing in standings):
        say(f"With answers to mark: {to_mark}. Run `course mark {lab.name}`.")

    needs = {standing.student: standing.attention for standing in standings if standing.attention}
    for likeness in flags.near_copies(course, lab, standings):
        line = f"Near copies in {likeness.key}: `course report {lab.name}` has them side by side."
        for student in likeness.students:
            needs[student] = [*needs.get(student, []), line]
    needs |= {student: [f"Our grader failed: {why}"] for student, why in summary.failures.items()}
    with open_lab(course, lab.name) as db:
        unknown = set(deadlines.waiting(db)) - people.read(db).keys()
    why = "Has an extension, but is no student's id: see `course join`."
    needs |= {student: [why] for student in sorted(unknown)}
    if needs:
        say("Needs a person:", "bold")
    say_grouped(((student, line) for student in needs for line in needs[student]), most=8)
    if summary.failures:
        raise CourseError(f"{len(summary.failures)} could not be graded; a rerun tries them again.")


def mark(course: Course, lab: Lab, port: int, open_browser: bool) -> None:
    """Serve the marking desk until interrupted."""
    from course_utils.classroom.desk.server import serve  # no other command needs a server

    with open_lab(course, lab.name):  # so that a refusal or an upgrade is told in the terminal
        pass
    serve(course, lab, port, open_browser)


def say_excluded(course: Course) -> None:
    """Name those whom the config leaves out, if there are any."""
    if course.excluded:
        say(f"Left out by student_id_exclude: {', '.join(sorted(course.excluded))}.", "yellow")
