"""Make collected work a student's submission, unless later work stands. Nothing is deleted."""

import hashlib
import math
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
    no news. Otherwise the old folder moves to `replaced/`, but for any files that they emailed
    after an LMS got `work`. Returns a few words on what happened.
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
    emailed = _emailed_since(course, folder, old, merged) if new.lms and not force else {}
    happened = "new" if work else "no notebook"
    if folder.exists():
        was_by_hand = new.lms and old.work and old.latest.get(old.lms) != old.work
        earlier = EMAILED if was_by_hand else "the earlier one"
        place = shelve(course, lab, student).relative_to(course.root)
        happened = f"resubmitted; {earlier} is in {place}"
        if counts := [*kept, *(["time"] if stamps or (is_by_hand and old.time) else [])]:
            happened += f", and its {', '.join(counts)} still counts"
    staged.replace(sidecar)
    fresh.rename(folder)
    return _put_back(course, lab, student, emailed, old.saved, kept | work) if emailed else happened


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


def _emailed_since(course: Course, folder: Path, old: Receipt, new: Receipt) -> Work:
    """The files that came by hand, if the new work's time, or else its download, is earlier."""
    came = new.saved or math.inf
    with suppress(ValueError):
        time = read_time(new.time, course.zone or tz.tzlocal())
        came = min(came, time.replace(tzinfo=UTC).timestamp())
    if not old.emailed or came >= old.saved:
        return {}
    has_own_time = Submission("", folder).stamp != old.stamp  # which staff wrote for it
    names = [*old.emailed, STAMP] if has_own_time else old.emailed
    return {name: (folder / name).read_bytes() for name in names if (folder / name).is_file()}


def _put_back(
    course: Course, lab: str, student: str, emailed: Work, saved: float, older: Work
) -> str:
    """File emailed work again, as if it had been collected after the `older` work that stands."""
    source = course.folder("source", lab)
    kept = {
        n: data for n, data in older.items() if not is_notebook(Path(n)) or (source / n).exists()
    }
    receipt = Receipt(work=digest(emailed.items()), saved=saved, emailed=sorted(emailed))
    file_work(course, lab, student, emailed, kept, receipt, force=True)
    return "older than what they emailed, which stands (--force takes this)"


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
        emailed=[] if new.lms else sorted({*old.emailed, *new.emailed}),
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
