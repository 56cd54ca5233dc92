"""Blackboard's Original view: its download of an assignment's files, and its offline grades."""

import re
from contextlib import suppress
from itertools import takewhile

from course_utils.classroom.gradebook.people import Person, ids
from course_utils.classroom.intake import sheet as sheets
from course_utils.classroom.intake.archive import Files
from course_utils.classroom.intake.lms import FOLDERS, Column, Match, Steps, headings_like, titled
from course_utils.classroom.intake.receipt import Receipt
from course_utils.classroom.intake.sheet import Row, Sheet
from course_utils.errors import CourseError

NAME = "Blackboard"
SHEET = "the Grade Center's download (Work Offline → Download)"
GRADE_STEPS: Steps = (
    "In the Full Grade Center, choose Work Offline → Upload, and upload {file}.",
    "Tick this lab's column alone, so that no other is set back, then submit.",
)
FEEDBACK_STEPS: Steps = ()  # it takes feedback only one attempt at a time
SKIPS_EXTRA_CREDIT = False

ENTRY = re.compile(
    rf"{FOLDERS}(?P<head>[^/]+?)_attempt_(?P<day>\d{{4}}-\d\d-\d\d)-(?P<clock>\d\d-\d\d-\d\d)"
    r"(?:_(?P<file>.+)|\.txt)",
    re.DOTALL,
)
FIRST_LINE = re.compile(
    r"\W*[^:\n]+: *(?P<name>[^\r\n]*?)(?: \((?P<login>[^()\r\n]+)\))? *\r?$", re.MULTILINE
)
COLUMN = re.compile(r"(.*) \[[^\[\]:]+: *([\d.,]+)\b[^\[\]]*\] *(?:\|\d+)?")  # no total is "up to"


def match(files: Files, lab: str) -> dict[str, Match]:
    """Read `<assignment>_<username>_attempt_<time>_<file name>`, and each attempt's receipt.

    A title and a username can both hold `_`. The receipts show where the one ends.
    """
    entries = {path: entry for path in files if (entry := ENTRY.fullmatch(path))}
    names, titles = {}, set()
    for path, entry in entries.items():
        if not entry["file"] and (line := _first_line(files, path)):
            names[entry["head"]] = line["name"]
            if entry["head"].endswith(own := f"_{line['login'] or line['name']}"):
                titles.add(entry["head"].removesuffix(own))
    heads = sorted({entry["head"] for entry in entries.values()})
    if not titles and heads and (len(heads) > 1 or heads[0].count("_") == 1):
        columns = zip(*(head.split("_")[:-1] for head in heads), strict=False)
        titles.add("_".join(words[0] for words in takewhile(lambda w: len(set(w)) == 1, columns)))

    matches = {}
    for path, entry in entries.items():
        head, name = entry["head"], names.get(entry["head"], "")
        if title := max((t for t in titles if head.startswith(f"{t}_")), key=len, default=""):
            login = head.removeprefix(f"{title}_")
            who = Person(login, last_name=name, ids=ids(login=login))
            time = f"{entry['day']} {entry['clock'].replace('-', ':')}"
            matches[path] = Match(who, entry["file"] or "", Receipt(name), time)
    return matches


def _first_line(files: Files, path: str) -> re.Match[str] | None:
    """The rest of a receipt has the student's own words."""
    with suppress(CourseError, OSError):
        return FIRST_LINE.match(files[path]()[:1000].decode(errors="replace"))
    return None


def wrote(sheet: Sheet) -> bool:
    """Whether this is a download of Blackboard's Grade Center."""
    return sheet.has("Username") and sheet.has("Last Name") and not sheet.has("id")


def person(row: Row, lab: str) -> Person | None:
    """Its rows go by username."""
    if not (login := row.id("Username")):
        return None
    first, last, known_as = (
        row.get("First Name"),
        row.get("Last Name"),
        ids(login=login, number=row.id("Student ID")),
    )
    return Person(login, first, last, row.get("Email"), ids=known_as)


def column(sheet: Sheet, title: str, is_given: bool) -> Column:
    """A column is headed like `Lab 1 [Total Pts: 10 Score] |664617`."""
    columns = headings_like(sheet, COLUMN)
    index = titled(sheet, {i: found[1] for i, found in columns.items()}, title)
    if not (most := sheets.number(re.sub(r"[.,](?=\d{3}\b)", "", columns[index][2]))):
        raise CourseError(f"{sheet.path} gives no points for {sheet.header[index]}.")
    return Column(index, most, bool(re.search(r",\d\d?$", columns[index][2])))


def blank_sheet(people: list[Person], title: str, out_of: float) -> None:
    """Blackboard takes back only its own download, whose headings number the columns."""


def upload(sheet: Sheet, column: Column, grades: dict[int, str]) -> bytes:
    """The download, filled in, with its own separator and encoding."""
    return sheet.filled(column.index, grades)
