"""Make collected work a student's submission, unless later work stands. Nothing is deleted."""

import hashlib
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from pathlib import Path

from dateutil import tz

from course_utils.classroom.course import Course
from course_utils.classroom.intake.receipt import Receipt, earliest, latest
from course_utils.classroom.submission import EXCHANGE_FILES, STAMP, Submission, is_notebook
from course_utils.classroom.times import read_time

SHELVED = "[0-9][0-9][0-9]"
EMAILED = "the emailed one, WHICH MAY BE THE LATER,"
Work = dict[str, bytes]  # by path from the student's folder


def file_work(
    course: Course, lab: str, student: str, work: Work, kept: Work, new: Receipt, force: bool
) -> str:
    """Make `work` the student's submission, with the earlier files that are to be `kept`.

    What they have stands if `work` is empty or the same, and also, short of `force`, if `work` is
    no news, or is older than what they emailed. Whichever does not stand goes to `replaced/`.
    Returns a few words on what happened.
    """
    folder = course.folder("submitted", lab, student)
    sidecar = course.sidecar("submitted", lab, student)
    old, is_by_hand = Receipt.read(sidecar), not new.lms and STAMP not in work
    merged = _merged(old, new, kept | work, is_by_hand, force)
    if folder.exists():
        if not work:
            return "no notebook; the earlier one stands"
        lacks_stamp = STAMP in work and not (folder / STAMP).exists()
        if _has(folder, work) or (new.work == old.work and not (force or lacks_stamp)):
            late = old.late if old.lms else new.late
            replace(merged, late=late, stamp=old.stamp).write(course, sidecar)
            is_first = merged.time and new.time not in ("", merged.time)
            return "unchanged" + (
                ", so its first time counts (--force takes this)" if is_first else ""
            )
    if (folder.exists() or old.given_to) and _is_old_news(old, new) and not force:
        replace(old, downloads=merged.downloads, firsts=merged.firsts).write(course, sidecar)
        stands = f"that of {old.given_to}" if old.given_to else "a later one"
        return f"already replaced by {stands}, which stands (--force goes back)"

    fresh = folder.with_name(f".{folder.name}.part")
    shutil.rmtree(fresh, ignore_errors=True)
    fresh.mkdir(parents=True)
    course.share(fresh)
    stamps = Submission(student, folder).exchange_files() if is_by_hand else {}
    for name, content in (stamps | kept | work).items():
        course.write(fresh / name, content)
    staged = Path(f"{fresh}.json")
    merged.write(course, staged)  # all that needs room on the disk comes before the old work moves
    happened = "new" if work else "no notebook"
    if folder.exists():
        was_by_hand = new.lms and old.work and old.latest.get(old.lms) != old.work
        if was_by_hand and not force and _came_before(course, merged, old.saved):
            return _file_under(course, lab, student, fresh, old, merged)
        earlier = EMAILED if was_by_hand else "the earlier one"
        place = shelve(course, lab, student).relative_to(course.root)
        happened = f"resubmitted; {earlier} is in {place}"
        if counts := [*kept, *(["time"] if stamps or (is_by_hand and old.time) else [])]:
            happened += f", and its {', '.join(counts)} still counts"
    staged.replace(sidecar)
    fresh.rename(folder)
    return happened


def shelve(course: Course, lab: str, student: str, onto: str = "") -> Path:
    """Move a submission to `replaced/`, with a copy of its receipt, and return where it went.

    It goes among the student's own earlier ones, or `onto` another's.
    """
    version = next_shelf(course, lab, onto or student)
    Receipt.of(course, lab, student).write(course, Path(f"{version}.json"))
    return course.folder("submitted", lab, student).rename(version)


def next_shelf(course: Course, lab: str, student: str) -> Path:
    """The student's first free place in `replaced/`."""
    shelf = course.folder("replaced", lab, student)
    shelf.mkdir(parents=True, exist_ok=True)
    last = max((int(earlier.name) for earlier in shelf.glob(SHELVED)), default=0)
    return shelf / f"{last + 1:03}"


def firsts(work: Work, time: str) -> dict[str, str]:
    """`Receipt.firsts` for files that came at this time."""
    own = (content for name, content in work.items() if name not in EXCHANGE_FILES)
    return {digest([("", content)]): time for content in own}


def digest(files: Iterable[tuple[str, bytes]]) -> str:
    """A short digest of files' names and contents, in any order. Receipts store it."""
    parts = sorted((name, hashlib.sha256(content).hexdigest()) for name, content in files)
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def _came_before(course: Course, receipt: Receipt, moment: float) -> bool:
    """Whether the work's own time, or else that of its download, is before this moment."""
    with suppress(ValueError):
        time = read_time(receipt.time, course.zone or tz.tzlocal())
        if time.replace(tzinfo=UTC).timestamp() < moment:
            return True
    return 0 < receipt.saved < moment


def _file_under(
    course: Course, lab: str, student: str, fresh: Path, emailed: Receipt, older: Receipt
) -> str:
    """Shelve the work in `fresh`, as if it had been collected before the emailed work was."""
    paths = course.folder("submitted", lab, student).iterdir()
    notebooks = {path.name: path.read_bytes() for path in paths if is_notebook(Path(path.name))}
    place = fresh.rename(next_shelf(course, lab, student))
    Path(f"{fresh}.json").replace(f"{place}.json")
    on_top = Receipt(work=emailed.work, saved=emailed.saved)
    receipt = _merged(older, on_top, notebooks, is_by_hand=True, force=False)
    receipt.write(course, course.sidecar("submitted", lab, student))
    where = place.relative_to(course.root)
    return f"older than the emailed one, which stands; this is in {where}"


def _merged(old: Receipt, new: Receipt, files: Work, is_by_hand: bool, force: bool) -> Receipt:
    """The receipt, should these files stand. They are as late as the last of them to first come.

    A file that came by hand has no time of its own, and takes that of what it replaces.
    """
    times = old.firsts | new.firsts if force else earliest(old.firsts, new.firsts)
    standing = firsts(files, old.time)
    if is_by_hand and old.time:
        times = standing | times
    return replace(
        new if new.lms else old,  # an emailed file is still answered through the LMS
        work=new.work,
        saved=new.saved,
        serial=max(old.serial, new.serial),
        latest=old.latest | new.latest,
        downloads=sorted({*old.downloads, *new.downloads}),
        firsts=times,
        time=latest(times[file] for file in standing if file in times),
        given_to="",
    )


def _is_old_news(old: Receipt, new: Receipt) -> bool:
    """Whether it is what this kind of source had last time, or from before what stands."""
    if new.latest.items() <= old.latest.items():
        return True
    if new.serial in (0, old.serial):
        return set(new.downloads) <= set(old.downloads)
    return new.serial < old.serial


def _has(folder: Path, work: Work) -> bool:
    """Whether the folder has these files already, and no other notebook."""
    notebooks = {path.name for path in folder.iterdir() if is_notebook(Path(path.name))}
    paths = {folder / name: content for name, content in work.items()}
    is_same = all(path.is_file() and path.read_bytes() == paths[path] for path in paths)
    return is_same and notebooks <= work.keys()
