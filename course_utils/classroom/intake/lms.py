"""What the module for each LMS offers: its download in, its class list in, and grades out."""

import re
from dataclasses import dataclass, field
from typing import Protocol
from unicodedata import normalize

from course_utils.classroom.gradebook.people import Person
from course_utils.classroom.intake.archive import Files
from course_utils.classroom.intake.receipt import Receipt
from course_utils.classroom.intake.sheet import Row, Sheet, points
from course_utils.errors import CourseError

FOLDERS = r"(?:[^/]*/)*?"  # around an entry, and as few as can be: the inner names are a student's
Steps = tuple[str, ...]  # for a TA to take, in order. `{file}` stands for the one to upload


@dataclass(frozen=True)
class Match:
    """Whose file an entry of a download is. Only `file` is read from what a student chose."""

    who: Person
    file: str  # empty for a note of the LMS's own
    receipt: Receipt = field(default_factory=Receipt)
    time: str = ""  # of its attempt, where the LMS keeps several. In ISO form if it can be read


@dataclass(frozen=True)
class Column:
    """Where a sheet takes a lab's grades."""

    index: int
    out_of: float
    has_decimal_comma: bool = False

    def written(self, share: float) -> str:
        """The cell for this share of the points."""
        return points(share * self.out_of).replace(".", "," if self.has_decimal_comma else ".")


class Lms(Protocol):
    """The modules `canvas`, `moodle`, `brightspace` and `blackboard` are each one of these."""

    NAME: str
    SHEET: str  # where a TA gets the sheet that takes the grades
    GRADE_STEPS: Steps  # how to import them
    FEEDBACK_STEPS: Steps  # how to upload the zip of feedback
    SKIPS_EXTRA_CREDIT: bool

    def match(self, files: Files, lab: str) -> dict[str, Match]:
        """Whose each path of a download is. Those not named in this LMS's way are left out."""

    def wrote(self, sheet: Sheet) -> bool:
        """Whether the headings are those of this LMS's gradebook or class list."""

    def person(self, row: Row, lab: str) -> Person | None:
        """Whom a row of such a sheet is about, if anyone."""

    def column(self, sheet: Sheet, title: str, is_given: bool) -> Column:
        """The column for the lab with this title, which `is_given` if it came from `--column`."""

    def blank_sheet(self, people: list[Person], title: str, out_of: float) -> Sheet | None:
        """A sheet for those whose ids are known; None if the LMS takes back only its own."""

    def upload(self, sheet: Sheet, column: Column, grades: dict[int, str]) -> bytes:
        """The file to import, given the grade for some of the sheet's rows, by number."""


def titled(sheet: Sheet, titles: dict[int, str], title: str) -> int:
    """The one of these columns that has this title, or else that has its words."""
    words = re.compile(rf"(?<!\w){re.escape(title.replace('_', ' '))}(?!\w)", re.IGNORECASE)
    exact = [i for i in titles if title in (titles[i].strip(), sheet.header[i].strip())]
    found = exact or [i for i in titles if words.search(titles[i].replace("_", " "))]
    if len(found) != 1:
        choices = ", ".join(sheet.header[i] for i in titles) or "none"
        raise CourseError(
            f"{len(found)} assignments in {sheet.path} match {title!r}: "
            f"name one with --column. It has {choices}."
        )
    return found[0]


def headings_like(sheet: Sheet, pattern: re.Pattern[str]) -> dict[int, re.Match[str]]:
    """The headings that fit the pattern, by column."""
    found = enumerate(
        pattern.fullmatch(normalize("NFKC", heading).strip()) for heading in sheet.header
    )
    return {index: heading for index, heading in found if heading}
