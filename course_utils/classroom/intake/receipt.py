"""How a submission was collected, and what the LMS said about it. It is kept beside it."""

from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from course_utils.classroom.course import Course
from course_utils.classroom.submission import Submission
from course_utils.classroom.times import read_time
from course_utils.files import read_versioned, write_versioned

VERSION = 2  # version 1 lacks `lms`, `times` and `stamp`, and is read as it is


@dataclass(frozen=True)
class Receipt:
    """It describes the files in submitted/, so it stays with them and not in the gradebook."""

    name: str = ""
    late: bool = False
    reply: str = ""  # the name under which the LMS takes this student's feedback, in a zip
    serial: int = 0  # grows with each upload, where the LMS has such a number
    work: str = ""  # a digest of the files as collected, whatever staff have done to them since
    latest: dict[str, str] = field(default_factory=dict)  # that digest, from each kind of source
    downloads: list[str] = field(default_factory=list)  # digests of those that had this student
    lms: str = ""
    times: dict[str, str] = field(default_factory=dict)  # when each `work` first came, as written
    stamp: str = ""  # the timestamp.txt that it came with. Any other there outranks `times`

    @classmethod
    def read(cls, path: Path) -> "Receipt":
        """The receipt in this file; an empty one if it is missing or damaged."""
        values = read_versioned(path, VERSION)
        if values.get("reply") and "lms" not in values:  # there were only these two
            values["lms"] = "Moodle" if "/" in values["reply"] else "Canvas"
        return cls(**values)

    def write(self, course: Course, path: Path) -> None:
        """Replace the file, whole."""
        write_versioned(path, VERSION, asdict(self))
        course.share(path)

    @property
    def time(self) -> str:
        """When this work first came in, as its LMS wrote that; empty if it did not."""
        return self.times.get(self.work, "")


def time_of(work: Submission, receipt: Receipt, zone: tzinfo | None) -> datetime | None:
    """When this work first came in, in UTC, if anything says. Raises ValueError unless exactly.

    A timestamp.txt that names no zone is in the course's, or else in UTC as nbgrader has it.
    """
    is_as_collected = work.stamp == receipt.stamp or not work.stamp
    text = receipt.time if is_as_collected and receipt.time else work.stamp
    try:
        return read_time(text, zone or (UTC if work.stamp else None)) if text else None
    except ValueError as error:
        where = "timestamp.txt" if work.stamp else f"{receipt.lms}'s time"
        raise ValueError(f"{where}, {text[:60]!r}, is not exact ({error})") from None
