"""The `course` command. Each command imports what it needs, so that `--help` is instant."""

import atexit
import gc
import os
import sys
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from course_utils import workers
from course_utils.errors import CourseError

if TYPE_CHECKING:
    from course_utils.classroom.course import Course
    from course_utils.grading.notebook.lab import Lab

app = typer.Typer(
    help="Run the robust regression labs. Apart from init, demo and study, work in the course's "
    "folder: release with `nbgrader generate_assignment LAB`, then collect, grade, mark, and "
    "send feedback and grades.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

LabName = Annotated[str, Argument(metavar="LAB", help="A folder in source/, such as huber.")]
Student = Annotated[str, Argument(metavar="STUDENT", help="Their id, email address or name.")]
NewFolder = Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")]
Jobs = Annotated[int | None, Option(min=1, help="How many at once. [default: one for each core]")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster.")]
Output = Annotated[Path | None, Option(metavar="FILE", help="[default: a file in reports/]")]


class Format(StrEnum):
    """What `course export` can write."""

    csv = "csv"
    canvas = "canvas"
    moodle = "moodle"
    brightspace = "brightspace"
    blackboard = "blackboard"


class Source(StrEnum):
    """What `course collect` can read."""

    plain = "plain"
    canvas = "canvas"
    moodle = "moodle"
    brightspace = "brightspace"
    blackboard = "blackboard"


@app.command()
def init(folder: NewFolder) -> None:
    """Start a course, with both labs and the config."""
    from course_utils.classroom import scaffold

    scaffold.init(folder)
    print(f"Made a course in {folder}. Go there, and run `nbgrader generate_assignment huber`.")


@app.command()
def adopt() -> None:
    """Put this nbgrader course under our grader. Its config and marks are kept."""
    from course_utils.classroom.commands import grading

    grading.adopt(Path())


@app.command()
def demo(
    folder: NewFolder,
    students: Annotated[int, Option(min=4, help="The size of the class.")] = 12,
) -> None:
    """Start a course, make up a class, grade it, and say what to open."""
    from course_utils.classroom.demo import demo

    demo(folder, students)


@app.command()
def roster(
    file: Annotated[
        Path,
        Argument(
            metavar="FILE",
            help="nbgrader's student CSV, or the class list or gradebook that an LMS exports. "
            "A column headed group puts people in groups.",
        ),
    ],
    lab: Annotated[
        list[str] | None, Option(help="A lab that the groups are for. [default: all]")
    ] = None,
) -> None:
    """Say who is in the class. Safe to repeat; work that is already in is joined to its person."""
    from course_utils.classroom.commands import people

    people.roster(_course(), file, lab)


@app.command()
def join(
    old: Annotated[str, Argument(metavar="OLD", help="An id in submitted/.")],
    student: Student,
    lab: Annotated[
        str | None, Option(help="Move only this lab's work and marks: they are two people.")
    ] = None,
) -> None:
    """Say that two ids are one person's. Their work, marks and extensions go to the second."""
    from course_utils.classroom.commands import people

    people.join(_course(), old, student, lab)


@app.command()
def collect(
    lab: LabName,
    archive: Annotated[
        Path,
        Argument(
            metavar="ARCHIVE",
            help="An LMS's zip as downloaded, one <student>.ipynb, or a folder of such files or of "
            "<student>/ folders.",
        ),
    ],
    force: Annotated[bool, Option("--force", help="Take these even over later ones.")] = False,
    source: Annotated[
        Source | None, Option("--from", help="What kind it is, if that is not clear.")
    ] = None,
    student: Annotated[str | None, Option(help="Whose it all is, whatever it is called.")] = None,
    worksheet: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Moodle's grading worksheet, for its people, groups and times."
        ),
    ] = None,
) -> None:
    """Put a download into submitted/. Safe to repeat: earlier work moves to replaced/."""
    from course_utils.classroom.commands import people
    from course_utils.classroom.intake import sheet
    from course_utils.classroom.intake.collect import Options

    options = Options(force, source, student, sheet.read(worksheet) if worksheet else None)
    people.collect(*_open(lab), archive, options)


@app.command()
def grade(
    lab: LabName,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    force: Annotated[bool, Option("--force", help="Also regrade what is up to date.")] = False,
) -> None:
    """Grade what is new or stale, and list what needs a person. Hand marks are kept."""
    if not scheduler:  # these start on another core, while this one imports nbgrader
        workers.prepare("course_utils.grading.judge.head_start:from_source", Path("source", lab))
    from course_utils.classroom.commands import grading
    from course_utils.classroom.grade import grade_class

    course, source = _open(lab)
    grading.summarise(course, source, grade_class(course, source, jobs, scheduler, force))


@app.command()
def mark(
    lab: LabName,
    browser: Annotated[bool, Option(help="Open the address, as well as printing it.")] = True,
    port: Annotated[int, Option(min=1, max=65535, help="The first port to try.")] = 8880,
) -> None:
    """Open the marking desk: one question at a time, by rubric."""
    from course_utils.classroom.commands import grading

    grading.mark(*_open(lab), port, browser)


@app.command()
def due(
    lab: LabName,
    time: Annotated[
        str, Argument(metavar="TIME", help="Such as '2027-03-01 17:00', in the course's time zone.")
    ],
) -> None:
    """Set a lab's deadline."""
    from course_utils.classroom.commands import people

    people.due(*_open(lab), time)


@app.command()
def extend(
    lab: LabName,
    student: Student,
    days: Annotated[float, Argument(metavar="DAYS", help="In all; 0 undoes it.")],
) -> None:
    """Give a student an extension. They need not have handed in yet."""
    from course_utils.classroom.commands import people

    people.extend(*_open(lab), student, days)


@app.command()
def feedback(lab: LabName) -> None:
    """Write each student's page in feedback/, and a zip for the LMS."""
    from course_utils.classroom.commands import returning

    returning.feedback(*_open(lab))


@app.command()
def report(lab: LabName, output: Output = None) -> None:
    """Write one page on the class. It shows what to reteach, and who needs attention."""
    from course_utils.classroom.commands import returning

    returning.report(*_open(lab), output)


@app.command()
def export(
    lab: Annotated[
        str | None, Argument(metavar="[LAB]", help="A folder in source/, such as huber.")
    ] = None,
    whole_term: Annotated[
        bool, Option("--all", help="In place of LAB: every lab's score, and the total.")
    ] = False,
    to: Annotated[Format, Option(help="An LMS takes final grades only.")] = Format.csv,
    output: Output = None,
    worksheet: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Moodle's grading worksheet, or another LMS's export of its gradebook. It gives "
            "the students, the column and the points.",
        ),
    ] = None,
    column: Annotated[
        str | None,
        Option(help="The assignment's title in the LMS, or the grade's heading in Moodle."),
    ] = None,
    out_of: Annotated[
        float | None,
        Option(min=0.01, help="The points in Canvas or Brightspace, in place of --worksheet."),
    ] = None,
) -> None:
    """Write the grades, as a table or as a file that the LMS imports."""
    from course_utils.classroom.commands import returning

    if bool(lab) == whole_term:
        raise CourseError("Name one lab, or give --all for the whole term.")
    if lab:
        returning.export(*_open(lab), to.value, output, worksheet, column, out_of)
    elif to != Format.csv or worksheet or column or out_of:
        raise CourseError("--all writes a plain table. An LMS takes one lab at a time.")
    else:
        returning.export_all(_course(), output)


class Service(StrEnum):
    """What `course package` can pack a lab for."""

    gradescope = "gradescope"
    colab = "colab"


@app.command()
def package(
    lab: LabName,
    service: Annotated[
        Service,
        Option("--for", help="Gradescope's autograder zip, or one notebook that stands alone."),
    ],
    output: Output = None,
) -> None:
    """Pack a lab for Gradescope, or for Colab and VS Code."""
    packer = import_module(f"course_utils.classroom.outputs.{service}")
    print(packer.package(*_open(lab), output))


@app.command()
def study(
    output: Annotated[Path, Option(metavar="DIR", help="Where the results go.")] = Path("study"),
    n: Annotated[int | None, Option(help="Rows. [default: 5000]")] = None,
    d: Annotated[int | None, Option(help="Features. [default: 500]")] = None,
    seeds: Annotated[int | None, Option(help="How many seeds. [default: 3]")] = None,
    methods: Annotated[
        str | None, Option(metavar="A,B", help="Such as sever,rgd. [default: all]")
    ] = None,
    eps: Annotated[
        str | None, Option(metavar="X,Y", help="Such as 0.1,0.25. [default: 13 values up to 0.5]")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="A small study, in seconds.")] = False,
    extras: Annotated[
        bool | None,
        Option(
            help="Heavy tails, stress tests and real data. "
            "[default: on, unless an option shapes the sweep]",
            show_default=False,
        ),
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Run RGD against SEVER: results.csv, tables and figures. Run it again to resume."""
    from course_utils.study import run

    try:
        grid = [float(value) for value in _listed(eps)]
    except ValueError:
        raise CourseError(f"--eps takes numbers with commas between, not {eps!r}.") from None
    results = run(
        output,
        n=n,
        d=d,
        seeds=seeds,
        methods=_listed(methods),
        eps=grid,
        quick=quick,
        extras=extras,
        jobs=jobs,
        scheduler=scheduler,
    )
    print(f"Wrote {results}, with tables.md and the figures beside it.")


def _listed(text: str | None) -> list[str]:
    return (text or "").replace(",", " ").split()


def _course() -> "Course":
    from course_utils.classroom.course import Course

    return Course.open()


def _open(lab: str) -> "tuple[Course, Lab]":
    from course_utils.classroom.source import read_lab

    course = _course()
    return course, read_lab(course, Path(lab).name)


def main() -> None:
    """Run the command line. An error that a user can put right ends it with one sentence."""
    # jsonschema, under nbgrader, spends over a second on this optional IRI parser. No schema that
    # we meet has an IRI, so we decline it.
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    os.environ.update(workers.ONE_THREAD)  # the sums are done in workers
    gc.set_threshold(20_000)  # searching for garbage as often as usual slows importing
    atexit.register(gc.freeze)  # or Python searches all that was imported, only to exit
    try:
        app()
    except CourseError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}." if error.filename else str(error))
