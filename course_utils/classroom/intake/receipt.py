"""How a submission was collected, and what the LMS said about it. It is kept beside it."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from course_utils.classroom.course import Course
from course_utils.classroom.submission import Submission
from course_utils.classroom.times import read_time
from course_utils.files import read_versioned, write_versioned

VERSION = 3  # version 1 lacks the fields from `lms` on, and 2 from `saved` on. Both are read
ISO = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d")
UNKNOWN = "unknown"  # for a time, where Moodle's worksheet should have given one


@dataclass(frozen=True)
class Receipt:
    """It describes the files in submitted/, so it stays with them and not in the gradebook.

    A time is in ISO form if it could be read, and else as its LMS wrote it.
    """

    name: str = ""
    late: bool = False
    reply: str = ""  # the name under which the LMS takes this student's feedback, in a zip
    serial: int = 0  # grows with each upload, where the LMS has such a number, or a time
    work: str = ""  # a digest of the files as collected, whatever staff have done to them since
    latest: dict[str, str] = field(default_factory=dict)  # that digest, from each kind of source
    downloads: list[str] = field(default_factory=list)  # digests of those that had this student

    lms: str = ""
    sender: str = ""  # the LMS's id for whoever uploaded it
    time: str = ""  # by when all of this work had come; empty if nothing says
    firsts: dict[str, str] = field(default_factory=dict)  # when each file first came, by digest
    stamp: str = ""  # the timestamp.txt that it came with. Any other there outranks `time`
    given_to: str = ""  # whose work stands in its place, if a person has set it aside

    saved: float = 0  # when the download or the emailed file was saved, in seconds since 1970
    emailed: list[str] = field(default_factory=list)  # the files that no LMS has since replaced

    @classmethod
    def read(cls, path: Path) -> "Receipt":
        """The receipt in this file; an empty one if it is missing or damaged."""
        values = read_versioned(path, VERSION)
        if values.get("reply") and "lms" not in values:  # there were only these two
            values["lms"] = "Moodle" if "/" in values["reply"] else "Canvas"
        return cls(**values)

    @classmethod
    def of(cls, course: Course, lab: str, student: str) -> "Receipt":
        """The receipt of what the student has in submitted/."""
        return cls.read(course.sidecar("submitted", lab, student))

    def write(self, course: Course, path: Path) -> None:
        """Replace the file, whole."""
        write_versioned(path, VERSION, asdict(self))
        course.share(path)


def serial_of(time: str) -> int:
    """A number that grows with a time; 0 for one that could not be read."""
    return int(re.sub(r"\D", "", time[:19])) if ISO.match(time) else 0


def earliest(*several: dict[str, str]) -> dict[str, str]:
    """Each file's first time among these. One that could be read beats one that could not."""
    found: dict[str, str] = {}
    for file, time in (item for firsts in several for item in firsts.items()):
        found[file] = min(time, found.get(file, time), key=_order)
    return found


def latest(times: Iterable[str]) -> str:
    """The last of these times. One that could not be read may be the last, and so is."""
    return max(times, key=_order, default="")


def time_of(work: Submission, receipt: Receipt, zone: tzinfo | None) -> datetime | None:
    """When this work first came in, in UTC, if anything says. Raises ValueError unless exactly.

    A timestamp.txt that names no zone is in the course's, or else in UTC as nbgrader has it.
    """
    is_as_collected = work.stamp == receipt.stamp or not work.stamp
    text = receipt.time if is_as_collected and receipt.time else work.stamp
    if text == UNKNOWN:
        raise ValueError("It has no time until it is collected with a current worksheet")
    try:
        return read_time(text, zone or (UTC if work.stamp else None)) if text else None
    except ValueError as error:
        where = "timestamp.txt" if work.stamp else f"{receipt.lms}'s time"
        raise ValueError(f"{where}, {text[:60]!r}, is not exact ({error})") from None


def _order(time: str) -> tuple[bool, str]:
    return not ISO.match(time), time
