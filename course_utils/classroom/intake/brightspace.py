"""Brightspace: its download of submissions, and its export of grades."""

import re
from contextlib import suppress
from pathlib import Path

from course_utils.classroom.gradebook.people import LOGIN, NUMBER, Person, ids
from course_utils.classroom.intake import sheet as sheets
from course_utils.classroom.intake.archive import Files
from course_utils.classroom.intake.lms import FOLDERS, Column, Match, Steps, headings_like, titled
from course_utils.classroom.intake.receipt import Receipt
from course_utils.classroom.intake.sheet import Row, Sheet
from course_utils.classroom.times import read_clock
from course_utils.errors import CourseError

NAME = "Brightspace"
SHEET = "the export of grades (Grades → Export, with names and Points grade)"
GRADE_STEPS: Steps = (
    "In Grades, choose Import, and upload {file}.",
    "Check that the preview proposes no new grade item, then import.",
)
FEEDBACK_STEPS: Steps = (
    "Among the assignment's submissions, choose Add Feedback Files, and upload {file}.",
    "Publish the feedback, which arrives as drafts.",
)
SKIPS_EXTRA_CREDIT = False

DATE = r"(?:(?! - )[^/]){0,30}?\d{4}(?:(?! - )[^/]){0,30}?"  # whatever the language
ENTRY = re.compile(
    rf"{FOLDERS}(?P<own>(?P<user>\d+)-\d+ - (?P<name>[^/]*?) - (?P<date>{DATE})(?:/| - ))"
    r"(?P<file>.+)",
    re.DOTALL,
)
ITEM = re.compile(r"(.*) Points Grade(?: <(.*)>)?", re.IGNORECASE)
LAST = "End-of-Line Indicator"


def match(files: Files, lab: str) -> dict[str, Match]:
    """Read `<user id>-<assignment id> - <name> - <date>`, as a folder or as a prefix."""
    matches = {}
    for path in files:
        if entry := ENTRY.fullmatch(path):
            user, name = entry["user"], entry["name"]
            who = Person(f"brightspace-{user}", last_name=name, ids=ids(Brightspace=user))
            receipt = Receipt(name, reply=f"{entry['own']}{lab}-feedback.html")
            matches[path] = Match(who, entry["file"], receipt, _time(entry["date"]))
    return matches


def _time(written: str) -> str:
    """It has no colon, as in `Mar 1, 2027 905 PM`."""
    with suppress(ValueError):
        return str(read_clock(re.sub(r"(?i)[_ ]?(\d\d\s*(?:[ap]\.?m\.?)?)$", r":\1", written))[0])
    return written


def wrote(sheet: Sheet) -> bool:
    """Whether this is an export of Brightspace's grades, or its class list."""
    return sheet.has(LAST, "OrgDefinedId")


def person(row: Row, lab: str) -> Person | None:
    """Its ids have `#` in front."""
    login, number = (row.id(name).removeprefix("#") for name in ("Username", "OrgDefinedId"))
    if not (login or number):
        return None
    first, last, known_as = (
        row.get("First Name"),
        row.get("Last Name"),
        ids(login=login, number=number),
    )
    return Person(login or number, first, last, row.get("Email"), ids=known_as)


def column(sheet: Sheet, title: str, is_given: bool) -> Column:
    """An item is headed like `Lab 1 Points Grade <Numeric MaxPoints:10>`."""
    items = headings_like(sheet, ITEM)
    index = titled(sheet, {i: item[1] for i, item in items.items()}, title)
    scale = re.search(r"(?i)Max ?Points:\s*([\d.,]+)", items[index][2] or "")
    if not (scale and (most := sheets.number(scale[1]))):
        raise CourseError(f"{sheet.path} gives no MaxPoints for {sheet.header[index]}.")
    return Column(index, most)


def blank_sheet(people: list[Person], title: str, out_of: float) -> Sheet:
    """Brightspace matches a row by either of two ids, and its download has neither."""
    header = ["OrgDefinedId", "Username", f"{title} Points Grade <Numeric MaxPoints:{out_of:g}>"]
    rows = []
    for known in (known for known in people if known.is_listed):
        number = known.id_of(NUMBER)
        login = known.id_of(LOGIN) or ("" if number else known.id)
        rows.append([number and f"#{number}", login and f"#{login}", "", "#"])
    return Sheet(Path(), [*header, LAST], rows)


def upload(sheet: Sheet, column: Column, grades: dict[int, str]) -> bytes:
    """Only the rows with a grade, and that one item, so that nothing else is set back."""
    keys = [index for index in map(sheet.find, ("OrgDefinedId", "Username")) if index is not None]
    item = sheet.header[column.index].partition(" <")[0].strip()
    table = [[*(sheet.header[key].strip() for key in keys), item, LAST]]
    for number, grade in sorted(grades.items()):
        table.append([*(sheets.as_text(sheet.rows[number][key]) for key in keys), grade, "#"])
    return sheets.write(table).encode()
