"""How a submission was collected, and what the LMS said about it. It is kept beside it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Protocol

from course_utils.classroom.course import Course
from course_utils.files import read_versioned, write_versioned

VERSION = 1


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

    @classmethod
    def read(cls, path: Path) -> "Receipt":
        """The receipt in this file; an empty one if it is missing or damaged."""
        return cls(**read_versioned(path, VERSION))

    def write(self, course: Course, path: Path) -> None:
        """Replace the file, whole."""
        write_versioned(path, VERSION, asdict(self))
        course.share(path)


@dataclass(frozen=True)
class Match:
    """Whose file an entry of a download is."""

    student: str
    file: str
    receipt: Receipt = field(default_factory=Receipt)


class Reader(Protocol):
    """What each LMS's module offers."""

    def __call__(self, paths: list[str], lab: str) -> dict[str, Match]:
        """Whose each path of a download is. Those not named in this LMS's way are left out."""
