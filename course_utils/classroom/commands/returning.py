"""The commands that give out feedback, grades and the report."""

from collections import Counter
from pathlib import Path

from course_utils.classroom.commands.grading import say_excluded
from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import questions
from course_utils.classroom.gradebook.database import open_gradebook
from course_utils.classroom.gradebook.standing import class_standings, standings
from course_utils.classroom.intake import sheet
from course_utils.classroom.intake.kinds import LMSS
from course_utils.classroom.outputs import export as exporting
from course_utils.classroom.outputs import replies, term
from course_utils.classroom.outputs.feedback import WAITING, must_wait, write_feedback
from course_utils.classroom.outputs.report import write_report
from course_utils.classroom.source import read_lab
from course_utils.classroom.terminal import say, say_grouped
from course_utils.errors import CourseError
from course_utils.files import require_replaceable
from course_utils.grading.notebook.lab import Lab


def export(
    course: Course,
    lab: Lab,
    to: str = "csv",
    output: Path | None = None,
    worksheet: Path | None = None,
    column: str | None = None,
    out_of: float | None = None,
) -> None:
    """Write the grades, and list everyone whose grade is not in the file as it stands."""
    lms, book = LMSS.get(to.title()), sheet.read(worksheet) if worksheet else None
    if not lms and (book or column or out_of):
        raise CourseError("--worksheet, --column and --out-of are for an LMS: name it with --to.")
    suffix = ".xls" if to == "blackboard" and book and book.delimiter == "\t" else ".csv"
    output = output or course.root / "reports" / f"{lab.name}-{to if lms else 'grades'}{suffix}"
    require_replaceable(output, ".csv" if output.suffix.lower() == ".csv" else suffix)
    course.require_private(output)
    if to in ("canvas", "brightspace") and worksheet and output.resolve() == worksheet.resolve():
        raise CourseError(f"The import file would replace {worksheet}: choose another --output.")
    found = class_standings(course, lab)
    if lms:
        _write(course, exporting.for_lms(lms, lab, found, book, column, out_of), output)
        _say_steps(f"In {lms.NAME}:", lms.GRADE_STEPS, output)
    else:
        _write(course, exporting.table(lab, found), output)


def export_all(course: Course, output: Path | None = None) -> None:
    """Write the term's table, of every lab that has been released."""
    output = output or course.root / "reports" / "term.csv"
    require_replaceable(output, ".csv")
    course.require_private(output)
    with open_gradebook(course) as db:
        labs, released = {}, questions.labs(db)
    for name in course.labs():
        if name in released:
            lab = read_lab(course, name)
            labs[lab] = standings(course, lab)
        else:
            say(f"Left out, as it has not been released: {name}.", "yellow")
    for name in sorted(set(released) - set(course.labs())):
        say(f"Left out, as it is no longer in source/: {name}.", "yellow")
    if not labs:
        raise CourseError("No lab has been released yet.")
    _write(course, term.table(labs), output)


def feedback(course: Course, lab: Lab, quiet: bool = False) -> None:
    """Write everyone's pages, and the zip for the LMS."""
    found = class_standings(course, lab)
    handed_in = [standing for standing in found if standing.status != "missing"]
    waiting = [standing.student for standing in handed_in if must_wait(course, lab, standing)]
    ready = (standing for standing in handed_in if standing.student not in waiting)
    paths = [path for standing in ready for path in write_feedback(course, lab, standing)]
    archive = course.root / "reports" / f"{lab.name}-feedback.zip"
    packed = replies.pack(course, lab, found, archive)
    if quiet:
        return
    say(f"Wrote {len(paths)} pages, such as {paths[0]}" if paths else "Wrote no pages.")
    say_grouped(((student, WAITING.format(lab=lab.name)) for student in waiting), most=8)
    if unfinished := Counter(standing.status for standing in found)["needs_marking"]:
        say(f"Not final, as the work is still to be graded or marked: {unfinished}.", "yellow")
    sources = Counter(standing.receipt.lms for standing in found if standing.receipt.lms in LMSS)
    for name, _ in sources.most_common(1):
        why = f"No zip reaches them through {name}: send each their page in feedback/."
        say_grouped(((student, why) for student in packed.by_hand), most=8)
        if packed.students:
            heading = f"The zip has the final feedback of {len(packed.students)}. In {name}:"
            _say_steps(heading, LMSS[name].FEEDBACK_STEPS, archive)


def report(course: Course, lab: Lab, output: Path | None, quiet: bool = False) -> Path:
    """Write the class report, and return its path."""
    output = output or course.root / "reports" / f"{lab.name}.html"
    require_replaceable(output, ".html")
    course.require_private(output)
    write_report(course, lab, class_standings(course, lab), output)
    if not quiet:
        say(f"Wrote {output}")
    return output


def _write(course: Course, exported: exporting.Export, output: Path) -> None:
    course.write(output, exported.content)
    say_grouped(sorted(exported.remarks.items()))
    say_excluded(course)
    say(f"{exported.summary} Wrote {output}".strip())


def _say_steps(heading: str, steps: tuple[str, ...], file: Path) -> None:
    say(heading, "bold")
    for number, step in enumerate(steps, 1):
        say(f"  {number}. {step.format(file=file)}")
