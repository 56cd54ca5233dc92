"""Canvas: its download of submissions, and its gradebook."""

import math
import re
import statistics
from pathlib import Path, PurePosixPath

from course_utils.classroom.gradebook.people import GUESSED, Person, ids
from course_utils.classroom.intake import sheet as sheets
from course_utils.classroom.intake.archive import Files, outer_folder
from course_utils.classroom.intake.lms import FOLDERS, Column, Match, Steps, headings_like, titled
from course_utils.classroom.intake.receipt import Receipt
from course_utils.classroom.intake.sheet import Row, Sheet
from course_utils.errors import CourseError

NAME = "Canvas"
SHEET = "the gradebook's export (Grades → Export)"
GRADE_STEPS: Steps = (
    "If the assignment is anonymous, post its grades first: until then it takes no import.",
    "In Grades, choose Import, and upload {file}.",
    "Check that the preview changes this assignment and proposes no new one, then save.",
)
FEEDBACK_STEPS: Steps = (
    "On the assignment's page, choose Re-Upload Submissions, and upload {file}.",
)
SKIPS_EXTRA_CREDIT = False

ANONYMOUS = "anon_"
UPLOAD = r"(?:(?P<upload>[1-9]\d*)_(?P<file>.+)|(?P<entry>(?:text|link)\.html))"
USER = r"(?P<late>_LATE)?_(?P<user>[1-9]\d*)"
NAMED = re.compile(rf"{FOLDERS}(?P<name>[^\s/]*?){USER}_{UPLOAD}", re.DOTALL)
NUMBERED = re.compile(rf"{FOLDERS}(?P<name>[^\s/]*?_\d+){USER}_{UPLOAD}", re.DOTALL)
NAMELESS = re.compile(
    rf"{FOLDERS}(?P<name>)(?P<late>LATE_)?(?P<user>{ANONYMOUS}[A-Za-z0-9]+)_{UPLOAD}", re.DOTALL
)
ASSIGNMENT = re.compile(r"(.*)\(\d+\)", re.DOTALL)
IDS = ("canvas_user_id", "ID"), ("login_id", "SIS Login ID"), ("user_id", "SIS User ID")
CLEARLY_NEARER = 0.5  # as a log ratio


def match(files: Files, lab: str) -> dict[str, Match]:
    """Read `<name>[_LATE]_<user id>_<attachment id>_<file name>`, or its anonymous form."""
    start = len(outer_folder(files))
    nameless = {path: found for path in files if (found := NAMELESS.fullmatch(path, start))}
    is_a_name = all(found["user"].removeprefix(ANONYMOUS).isdigit() for found in nameless.values())
    if 2 * len(nameless) > len(files) and not is_a_name:
        return {path: _match(found, lab) for path, found in nameless.items()}

    named = {path: found for path in files if (found := NAMED.fullmatch(path, start))}
    named = {path: found for path, found in named.items() if not _is_a_date(found)}
    if uploads := [found for found in named.values() if found["upload"]]:
        users, attachments = ([int(f[part]) for f in uploads] for part in ("user", "upload"))
        usual = statistics.median_high(users), statistics.median_high(attachments)
        for path, found in named.items():
            if _name_ends_in_a_number(found, *usual):
                named[path] = NUMBERED.fullmatch(path, start) or found
    return {path: _match(found, lab) for path, found in named.items()}


def _match(found: re.Match[str], lab: str) -> Match:
    user, upload, file = found["user"], found["upload"], found["file"] or found["entry"]
    who = Person(user, last_name=found["name"], ids=ids(Canvas=user))
    # Canvas reads the first two numbers, and gives the file the name of the student's own upload.
    reply = f"feedback_{user}_{upload}_{lab}{PurePosixPath(file).suffix.lower()}" if upload else ""
    return Match(who, file, Receipt(found["name"], bool(found["late"]), reply, int(upload or 0)))


def _is_a_date(found: re.Match[str]) -> bool:
    """As in `ann_2027_03_01`. No upload that is still to be marked has so low a number."""
    first, second = int(found["user"]), int(found["upload"] or 0)
    ends_in_a_year = first <= 31 and re.match(r"20\d\d\b", found["file"] or "")
    return (0 < second <= 12 and 1990 < first < 2100) or (0 < second <= 31 and bool(ends_in_a_year))


def _name_ends_in_a_number(found: re.Match[str], usual_user: int, usual_upload: int) -> bool:
    """Whether the second number is the user's id: it is clearly more like one than the first is.

    The third is not looked at, as a student's file name may start with any number.
    """
    if found["late"] or not found["upload"]:
        return False
    first, second = math.log(int(found["user"])), math.log(int(found["upload"]))
    user, upload = math.log(usual_user), math.log(usual_upload)
    return abs(second - user) + CLEARLY_NEARER < min(abs(first - user), abs(second - upload))


def wrote(sheet: Sheet) -> bool:
    """Whether this is an export of Canvas's gradebook, or of a set of its groups."""
    if sheet.has("canvas_user_id"):
        return True
    is_named_first = sheet.has("Student") or sheet.find("LastName") == 0
    return is_named_first and sheet.has("ID") and sheet.has("Section", "SIS Login ID")


def person(row: Row, lab: str) -> Person | None:
    """The rows under the headings have no ID, and the test student is no one."""
    user, login, number = (row.id(*headings) for headings in IDS)
    last, _, first = row.get("Student", "name").partition(", ")
    first, last = row.get("FirstName") or first, row.get("LastName") or last
    if not user or (first, last) == ("Test", "Student"):
        return None
    known_as = ids(Canvas=user, login=login, number=number)
    return Person(login or user, first, last, row.get("Email"), ids=known_as)


def column(sheet: Sheet, title: str, is_given: bool) -> Column:
    """An assignment is headed like `Lab 1 (123)`. A column of our own making has no number."""
    titles = {i: found[1] for i, found in headings_like(sheet, ASSIGNMENT).items()}
    index = titled(sheet, titles or {len(sheet.header) - 1: sheet.header[-1]}, title)
    # The label of the Points Possible row follows the user's language. That row has no ID.
    points = (sheets.number(row.cells[index]) for row in sheet if not row.id("ID"))
    if not (possible := next(filter(None, points), None)):
        raise CourseError(f"{sheet.path} gives no Points Possible for {sheet.header[index]}.")
    return Column(index, possible)


def blank_sheet(people: list[Person], title: str, out_of: float) -> Sheet:
    """Canvas matches a row by its ID, and a column by its title."""
    rows = [["    Points Possible", "", "", f"{out_of:g}"]]
    for known in people:
        users = [value for kind, value in sorted(known.ids) if kind.removesuffix(GUESSED) == NAME]
        if user := next(filter(str.isdigit, [*users, known.lms_user_id, known.id]), ""):
            rows.append(
                [", ".join(filter(None, [known.last_name, known.first_name])), user, "", ""]
            )
    return Sheet(Path(), ["Student", "ID", "Section", title], rows)


def upload(sheet: Sheet, column: Column, grades: dict[int, str]) -> bytes:
    """Only the rows with a grade, and that one column: to Canvas, a blank cell is a change."""
    heading = sheet.header[column.index].strip()
    table = [["Student", "ID", "Section", heading]]
    table.append(["    Points Possible", "", "", f"{column.out_of:g}"])
    for number, row in enumerate(sheet):
        if number in grades:
            name = row.get("Student") or f"{row.get('LastName')}, {row.get('FirstName')}"
            cells = [name, row.id("ID"), row.get("Section"), grades[number]]
            table.append(list(map(sheets.as_text, cells)))
    return sheets.write(table).encode()
