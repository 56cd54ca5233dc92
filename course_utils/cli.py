"""The `course` command. Each command imports what it needs, so that `--help` is instant."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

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
NewFolder = Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")]
Jobs = Annotated[int | None, Option(min=1, help="How many at once. [default: one for each core]")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster.")]
Output = Annotated[Path | None, Option(metavar="FILE", help="[default: a file in reports/]")]


class Format(StrEnum):
    """What `course export` can write."""

    csv = "csv"
    canvas = "canvas"
    moodle = "moodle"


@app.command()
def init(folder: NewFolder) -> None:
    """Start a course, with both labs and the config."""
    from course_utils.classroom import scaffold

    scaffold.init(folder)
    print(f"Made a course in {folder}. Go there, and run `nbgrader generate_assignment huber`.")


@app.command()
def adopt() -> None:
    """Put this nbgrader course under our grader. Its config and marks are kept."""
    from course_utils.classroom import commands

    commands.adopt(Path())


@app.command()
def demo(
    folder: NewFolder,
    students: Annotated[int, Option(min=4, help="The size of the class.")] = 12,
) -> None:
    """Start a course, make up a class, grade it, and say what to open."""
    from course_utils.classroom.demo import demo

    demo(folder, students)


@app.command()
def collect(
    lab: LabName,
    archive: Annotated[
        Path,
        Argument(
            metavar="ARCHIVE",
            help="A Canvas or Moodle zip as downloaded, one <student>.ipynb, or a folder of such "
            "files or of <student>/ folders.",
        ),
    ],
    force: Annotated[bool, Option("--force", help="Take these even over later ones.")] = False,
) -> None:
    """Put a download into submitted/. Safe to repeat: earlier work moves to replaced/."""
    from course_utils.classroom import commands

    commands.collect(*_open(lab), archive, force)


@app.command()
def grade(
    lab: LabName,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    force: Annotated[bool, Option("--force", help="Also regrade what is up to date.")] = False,
) -> None:
    """Grade what is new or stale, and list what needs a person. Hand marks are kept."""
    from course_utils.classroom import commands
    from course_utils.classroom.grade import grade_class

    course, source = _open(lab)
    commands.summarise(course, source, grade_class(course, source, jobs, scheduler, force))


@app.command()
def mark(
    lab: LabName,
    browser: Annotated[bool, Option(help="Open the address, as well as printing it.")] = True,
    port: Annotated[int, Option(min=1, max=65535, help="The first port to try.")] = 8880,
) -> None:
    """Open the marking desk: one question at a time, by rubric."""
    from course_utils.classroom import commands

    commands.mark(*_open(lab), port, browser)


@app.command()
def extend(
    lab: LabName,
    student: Annotated[str, Argument(metavar="STUDENT", help="The id, as in submitted/.")],
    days: Annotated[float, Argument(metavar="DAYS", help="In all; 0 undoes it.")],
) -> None:
    """Give a student an extension. They need not have handed in yet."""
    from course_utils.classroom import commands

    commands.extend(*_open(lab), student, days)


@app.command()
def feedback(lab: LabName) -> None:
    """Write each student's page in feedback/, and a zip for the LMS."""
    from course_utils.classroom import commands

    commands.feedback(*_open(lab))


@app.command()
def report(lab: LabName, output: Output = None) -> None:
    """Write one page on the class. It shows what to reteach, and who needs attention."""
    from course_utils.classroom import commands

    commands.report(*_open(lab), output)


@app.command()
def export(
    lab: LabName,
    to: Annotated[Format, Option(help="canvas and moodle take final grades only.")] = Format.csv,
    output: Output = None,
    worksheet: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Moodle's grading worksheet (required), or Canvas's gradebook export "
            "(optional: gives the assignment's exact column and points).",
        ),
    ] = None,
    column: Annotated[
        str | None,
        Option(help="The assignment's title in Canvas, or the grade's heading in Moodle."),
    ] = None,
) -> None:
    """Write the grades, as a table or as a file that the LMS imports."""
    from course_utils.classroom import commands

    commands.export(*_open(lab), to.value, output, worksheet, column)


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


def _open(lab: str) -> "tuple[Course, Lab]":
    from course_utils.classroom.course import Course
    from course_utils.classroom.source import read_lab

    course = Course.open()
    return course, read_lab(course, Path(lab).name)


def main() -> None:
    """Run the command line. An error that a user can put right ends it with one sentence."""
    # jsonschema, under nbgrader, spends over a second on this optional IRI parser. No schema that
    # we meet has an IRI, so we decline it.
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    try:
        app()
    except CourseError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}." if error.filename else str(error))
