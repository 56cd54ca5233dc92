"""Put an LMS download into `submitted/`, keeping whatever it replaces."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path, PurePosixPath
from zipfile import is_zipfile

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import people
from course_utils.classroom.gradebook.database import open_lab
from course_utils.classroom.gradebook.directory import Directory
from course_utils.classroom.intake import kinds, plain
from course_utils.classroom.intake.archive import (
    Files,
    may_hold_notebook,
    open_archive,
    outer_folder,
    saved_at,
)
from course_utils.classroom.intake.attempts import Attempt, Download
from course_utils.classroom.intake.filing import digest
from course_utils.classroom.intake.lms import Match
from course_utils.classroom.intake.owners import Owners
from course_utils.classroom.intake.receipt import Receipt
from course_utils.classroom.intake.sheet import Sheet
from course_utils.classroom.submission import is_notebook
from course_utils.errors import CourseError
from course_utils.grading.notebook.choose import likeliest
from course_utils.grading.notebook.lab import Lab
from course_utils.grading.notebook.read import Unreadable, read_cells
from course_utils.grading.notebook.repair import OtherLab, repair


@dataclass(frozen=True)
class Options:
    """What a TA can say about a download."""

    force: bool = False  # take its work even over later work
    kind: str | None = None  # the name of an LMS, or "plain"
    student: str | None = None  # all of it is theirs
    worksheet: Sheet | None = None  # Moodle's


@dataclass
class Collected:
    """What a download was taken for, and what became of it."""

    kind: str
    matched: list[tuple[str, Receipt, str]] = field(default_factory=list)  # with what happened
    skipped: dict[str, str] = field(default_factory=dict)  # path → why
    notices: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)  # whose work was not filed → why


def collect(course: Course, lab: Lab, archive: Path, options: Options | None = None) -> Collected:
    """File each student's work. A download that is not this lab's is refused whole."""
    options = options or Options()
    limit = course.settings.archive_mb
    with course.lock_all(), open_archive(archive, str(archive), limit) as files:
        kind, matches = _read(course, lab, files, archive, options)
        _require_this_lab(lab, files, archive)
        why = "its name does not say whose it is"
        outcome = Collected(kind, skipped={path: why for path in files if path not in matches})
        if kind == "Brightspace":
            outcome.skipped.pop(f"{outer_folder(files)}index.html", None)  # its own list
        with open_lab(course, lab.name, write=True) as db:
            owners = Owners(db, course, lab.name, list(matches.values()))
            owners.settle(options.worksheet)
        outcome.notices = owners.notices
        outcome.failures = {who.id: why for who, why in owners.refused.items()}
        attempts: dict[str, dict[str, Attempt]] = defaultdict(lambda: defaultdict(dict))
        for path, match in matches.items():
            if student := owners.students.get(match.who):
                attempts[student][match.time or owners.times.get(student, "")][path] = match

        route = "one file" if kind == kinds.PLAIN and is_notebook(Path(archive.name)) else kind
        content, saved = digest(_readable(files)), saved_at(archive)
        download = Download(course, lab, files, route, content, saved, outcome.skipped)
        for student, own in sorted(attempts.items()):
            try:
                happened = download.file(student, own, options.force)
                receipt = Receipt.of(course, lab.name, student)
                outcome.matched.append((student, receipt, happened))
            except (CourseError, OSError) as error:
                outcome.failures[student] = str(error)
    return outcome


def _read(
    course: Course, lab: Lab, files: Files, archive: Path, options: Options
) -> tuple[str, dict[str, Match]]:
    if options.student:
        who, start = plain.typed(options.student), len(outer_folder(files))
        kind, matches = kinds.PLAIN, {path: Match(who, path[start:]) for path in files}
    else:
        with open_lab(course, lab.name) as db:
            known = Directory(people.read(db).values())

        def is_known(name: str) -> bool:
            return bool(known.find(plain.typed(name)).student)

        kind, matches = kinds.recognise(files, lab, is_known, options.kind, is_zipfile(archive))
    if options.worksheet and kind != "Moodle":
        raise CourseError(f"--worksheet is for Moodle, and {archive} is a {kind} download.")
    if not any(may_hold_notebook(match.file) for match in matches.values()):
        paths = list(files)
        seen = ", ".join([*paths[:8], "…"] if len(paths) > 8 else paths) or "no files"
        raise CourseError(
            f"Nothing in {archive} is a notebook that names a student. It has {seen}. "
            "If it is one student's, say whose with --student."
        )
    if kind != kinds.PLAIN:
        for path, match in matches.items():
            receipt = replace(match.receipt, lms=kind, sender=match.who.id_of(kind))
            matches[path] = replace(match, receipt=receipt)
    return kind, matches


def _require_this_lab(lab: Lab, files: Files, archive: Path) -> None:
    """One student may hand in the wrong lab. When they all do, it is the wrong download."""
    notebooks = {path: read for path, read in files.items() if is_notebook(PurePosixPath(path))}
    others = 0
    for path, content in islice(_readable(notebooks), 20):
        try:
            cells = read_cells(content)
            repair(likeliest(lab, path, cells), cells, lab.name)
            return
        except Unreadable as error:
            if isinstance(error, OtherLab):
                others += 1
    if others >= 3:
        raise CourseError(f"The notebooks in {archive} are not the {lab.name} lab.")


def _readable(files: Files) -> Iterator[tuple[str, bytes]]:
    for path, read in files.items():
        with suppress(CourseError, OSError):  # it is reported with its student
            yield path, read()
