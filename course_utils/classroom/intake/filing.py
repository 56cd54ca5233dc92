"""Make collected work a student's submission, unless later work stands. Nothing is deleted."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from course_utils.classroom.course import Course
from course_utils.classroom.intake.receipt import Receipt
from course_utils.classroom.submission import STAMP, is_notebook
from course_utils.grading.notebook.lab import Lab

SHELVED = "[0-9][0-9][0-9]"


def file_work(
    course: Course, lab: Lab, student: str, work: dict[str, bytes], new: Receipt, force: bool
) -> str:
    """Make these files the student's submission, and return a few words on what happened.

    What they have stands if `work` is empty or the same, and also, short of `force`, if `work` is
    older: it has a lower serial number, or it has been collected before. Otherwise the old folder
    moves to `replaced/`, and the parts of it that `work` does not replace are copied back.
    Work that came by hand, with no time of its own, keeps the time of what it replaces.
    """
    folder = course.folder("submitted", lab.name, student)
    sidecar = course.sidecar("submitted", lab.name, student)
    old = Receipt.read(sidecar)
    # It is no news if it was collected before, or is what this kind of source had last time.
    repeated = set(new.downloads) <= set(old.downloads) or new.latest.items() <= old.latest.items()
    outdated = repeated if new.serial in (0, old.serial) else new.serial < old.serial
    is_by_hand = not new.lms and STAMP not in work
    times = {new.work: old.time} if is_by_hand and old.time else new.times
    merged = replace(
        new if new.lms else old,  # an emailed file is still answered through the LMS
        work=new.work,
        serial=max(old.serial, new.serial),
        latest=old.latest | new.latest,
        downloads=sorted({*old.downloads, *new.downloads}),
        times=_earliest(old.times, times),
    )
    if folder.exists():
        if not work:
            return "no notebook; the earlier one stands"
        if new.work == digest(_contents(folder, work)) or (new.work == old.work and not force):
            replace(merged, late=old.late if old.lms else new.late).write(course, sidecar)
            return "unchanged"
        if outdated and not force:
            replace(old, downloads=merged.downloads, times=merged.times).write(course, sidecar)
            return "already replaced by a later one, which stands (--force goes back)"

    fresh = folder.with_name(f".{folder.name}.part")
    shutil.rmtree(fresh, ignore_errors=True)
    fresh.mkdir(parents=True)
    course.share(fresh)
    kept = _not_replaced(course, lab, student, work)
    stamps = course.submission(lab, student).exchange_files() if is_by_hand else {}
    for name, content in (stamps | kept | work).items():
        course.write(fresh / name, content)
    staged = Path(f"{fresh}.json")
    merged.write(course, staged)  # all that needs room on the disk comes before the old work moves
    happened = "new" if work else "no notebook"
    if folder.exists():
        version = shelve(course, lab.name, student)
        happened = f"resubmitted; the earlier one is in {version.relative_to(course.root)}"
        if kept or stamps:
            happened += f", and its {', '.join([*kept, 'time'] if stamps else kept)} still counts"
    staged.replace(sidecar)
    fresh.rename(folder)
    return happened


def shelve(course: Course, lab: str, student: str, onto: str = "") -> Path:
    """Move a submission to `replaced/`, with a copy of its receipt, and return where it went.

    It goes among the student's own earlier ones, or `onto` another's.
    """
    version = next_shelf(course, lab, onto or student)
    Receipt.read(course.sidecar("submitted", lab, student)).write(course, Path(f"{version}.json"))
    return course.folder("submitted", lab, student).rename(version)


def next_shelf(course: Course, lab: str, student: str) -> Path:
    """The student's first free place in `replaced/`."""
    shelf = course.folder("replaced", lab, student)
    shelf.mkdir(parents=True, exist_ok=True)
    last = max((int(earlier.name) for earlier in shelf.glob(SHELVED)), default=0)
    return shelf / f"{last + 1:03}"


def _earliest(*several: dict[str, str]) -> dict[str, str]:
    works = {work for times in several for work in times}
    return {work: min(times[work] for times in several if work in times) for work in works}


def _not_replaced(
    course: Course, lab: Lab, student: str, work: dict[str, bytes]
) -> dict[str, bytes]:
    """The earlier notebooks and other files that a student has not sent again with a correction.

    None, if one of the new notebooks is not recognised: it may be meant to replace any of them.
    """
    earlier = course.submission(lab, student)
    expected = {notebook.file for notebook in lab.notebooks}
    if not all(name in expected for name in work if is_notebook(Path(name))):
        return {}
    paths = (earlier.folder / name for name in sorted(expected - set(work)))
    notebooks = {p.name: p.read_bytes() for p in paths if p.is_file() and not p.is_symlink()}
    pictures = {name: data for name, data in earlier.read_pictures().items() if data}
    others = pictures | earlier.read_others()
    return notebooks | {name: data for name, data in others.items() if name not in work}


def _contents(folder: Path, like: dict[str, bytes]) -> Iterator[tuple[str, bytes]]:
    """The notebooks in a folder, and those of its other files that `like` also has."""
    for path in folder.iterdir():
        if path.is_file() and (is_notebook(Path(path.name)) or path.name in like):
            yield path.name, path.read_bytes()


def digest(files: Iterable[tuple[str, bytes]]) -> str:
    """A short digest of files' names and contents, in any order. Receipts store it."""
    parts = sorted((name, hashlib.sha256(content).hexdigest()) for name, content in files)
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
