"""Put an LMS download into `submitted/`, keeping whatever it replaces."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path, PurePosixPath

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import people
from course_utils.classroom.gradebook.database import open_lab
from course_utils.classroom.intake import canvas, moodle, plain
from course_utils.classroom.intake.archive import Files, open_archive
from course_utils.classroom.intake.filing import digest, file_work
from course_utils.classroom.intake.receipt import Match, Reader, Receipt
from course_utils.classroom.submission import EXCHANGE_FILES, is_for_markers, is_notebook, is_other
from course_utils.errors import CourseError
from course_utils.grading.notebook.choose import likeliest
from course_utils.grading.notebook.lab import Lab
from course_utils.grading.notebook.read import Unreadable, read_cells
from course_utils.grading.notebook.repair import OtherLab, repair

READERS: dict[str, Reader] = {"Moodle": moodle.match, "Canvas": canvas.match}  # tried in order


@dataclass
class Collected:
    """What a download was taken for, and what became of it."""

    kind: str
    matched: list[tuple[str, Receipt, str]] = field(default_factory=list)  # with what happened
    skipped: dict[str, str] = field(default_factory=dict)  # path → why


def collect(course: Course, source: Lab, archive: Path, force: bool = False) -> Collected:
    """File each student's work. A download that is not this lab's is refused whole."""
    lab = source.name
    with (
        course.lock(lab),
        open_archive(archive, str(archive), course.settings.archive_mb) as files,
    ):
        kind, matches = _recognise(list(files), source, archive)
        with open_lab(course, lab) as db:
            whose = people.by_lms_id(db, kind)
        _require_this_lab(source, files, archive)
        download = digest(_readable(files))
        route = "one file" if is_notebook(Path(archive.name)) else kind
        why = "its name does not say whose it is"
        outcome = Collected(kind, skipped={path: why for path in files if path not in matches})
        by_student: dict[str, dict[str, Match]] = defaultdict(dict)
        for path, match in matches.items():
            by_student[whose.get(match.student, match.student)][path] = match

        for student, own in sorted(by_student.items()):
            try:
                work = _work(course, source, files, own, outcome.skipped)
                used = (path for path in own if path not in outcome.skipped)
                receipts = [own[path].receipt for path in used if not is_for_markers(Path(path))]
                receipt = max(receipts or [m.receipt for m in own.values()], key=lambda r: r.serial)
                own_digest = digest(work.items())
                receipt = replace(
                    receipt, work=own_digest, latest={route: own_digest}, downloads=[download]
                )
                happened = file_work(course, source, student, work, receipt, force)
                outcome.matched.append((student, receipt, happened))
            except (CourseError, OSError) as error:
                outcome.skipped |= dict.fromkeys(own, str(error))
        with open_lab(course, lab, write=True) as db:
            for student, receipt, _ in outcome.matched:
                people.enrol(db, student, receipt.name)
                for match in by_student[student].values() if kind != "plain" else ():
                    people.link(db, kind, match.student, student)
    return outcome


def _recognise(paths: list[str], lab: Lab, archive: Path) -> tuple[str, dict[str, Match]]:
    work = [path for path in paths if is_notebook(PurePosixPath(path)) or path.endswith(".zip")]
    for kind, reader in READERS.items():
        matches = reader(paths, lab.name)
        if sum(path in matches for path in work) > len(work) / 2:
            return kind, matches
    matches = plain.match(paths, lab.name, [notebook.name for notebook in lab.notebooks])
    if any(path in matches for path in work):
        return "plain", matches
    seen = ", ".join([*paths[:8], "…"] if len(paths) > 8 else paths) or "no files"
    raise CourseError(f"Nothing in {archive} is a notebook that names a student. It has {seen}.")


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


def _work(
    course: Course, lab: Lab, files: Files, own: dict[str, Match], skipped: dict[str, str]
) -> dict[str, bytes]:
    """One student's notebooks, zipped or not, and what else the lab takes, by their new names."""

    def is_wanted(name: str) -> bool:
        path = Path(name)
        return is_notebook(path) or is_for_markers(path) or (lab.takes_files and is_other(path))

    found, stamps = [], {}
    for path, match in own.items():
        if match.file in EXCHANGE_FILES and not match.receipt.reply:  # not a student's upload
            stamps[match.file] = files[path]()
        elif match.file.lower().endswith(".zip"):
            try:
                with open_archive(files[path](), path, course.settings.notebook_mb) as inner:
                    found += [(name, read()) for name, read in inner.items() if is_wanted(name)]
            except CourseError as error:
                skipped[path] = str(error)
        elif is_wanted(match.file):
            found.append((match.file, files[path]()))
        else:
            skipped[path] = "not a notebook"
    notebooks = [(name, content) for name, content in found if is_notebook(Path(name))]
    if not notebooks:
        skipped |= {path: "no notebook came with it" for path in own if is_for_markers(Path(path))}
        return stamps
    home, others = PurePosixPath(notebooks[0][0]).parent, {}
    for name, content in found:
        if PurePosixPath(name).is_relative_to(home):
            others[PurePosixPath(name).relative_to(home)] = content
        elif is_for_markers(PurePosixPath(name)):
            others.setdefault(PurePosixPath(name), content)
    beside = {str(name): data for name, data in others.items() if name.parts and is_other(name)}
    return stamps | beside | _named(lab, notebooks)


def _named(lab: Lab, notebooks: list[tuple[str, bytes]]) -> dict[str, bytes]:
    """Each under the source's name for it, the only one that nbgrader opens, if that is clear."""
    guesses = [_source_name(lab, name, content) for name, content in notebooks]
    names = [
        guess if guess and guesses.count(guess) == 1 else PurePosixPath(name).name
        for guess, (name, _) in zip(guesses, notebooks, strict=True)
    ]
    return {
        name if names.count(name) == 1 else f"{number + 1}-{name}": notebooks[number][1]
        for number, name in enumerate(names)
    }


def _source_name(lab: Lab, name: str, content: bytes) -> str | None:
    if len(lab.notebooks) == 1:
        return lab.notebooks[0].file
    with suppress(Unreadable):
        cells = read_cells(content)
        notebook = likeliest(lab, name, cells)
        repair(notebook, cells, lab.name)
        return notebook.file
    return None


def _readable(files: Files) -> Iterator[tuple[str, bytes]]:
    for path, read in files.items():
        with suppress(CourseError, OSError):  # it is reported with its student
            yield path, read()
