"""Moodle: its download of submissions, its grading worksheet, and its list of participants."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from course_utils.classroom.gradebook.directory import squeezed
from course_utils.classroom.gradebook.groups import finder
from course_utils.classroom.gradebook.people import Person, ids
from course_utils.classroom.intake import sheet as sheets
from course_utils.classroom.intake.archive import Files
from course_utils.classroom.intake.lms import FOLDERS, Column, Match, Steps
from course_utils.classroom.intake.receipt import Receipt
from course_utils.classroom.intake.sheet import Row, Sheet
from course_utils.classroom.times import read_clock
from course_utils.errors import CourseError

NAME = "Moodle"
SHEET = "the assignment's grading worksheet"
GRADE_STEPS: Steps = (
    "Under the assignment's grading actions, choose Upload grading worksheet, and upload {file}.",
    "Check that the preview lists everyone, then confirm.",
    "Only then upload the feedback zip. If it is already up, tick “Allow updating records that "
    "have been modified more recently” in step 1.",
)
FEEDBACK_STEPS: Steps = (
    "Import the grades first: after this upload, Moodle skips an older worksheet's.",
    "Under the grading actions, choose Upload multiple feedback files in a zip, and upload {file}.",
)
SKIPS_EXTRA_CREDIT = True

ENTRY = re.compile(rf"{FOLDERS}([^/]*?)_(\d+)_assignsubmission_[a-z]+_?/?(.+)", re.DOTALL)
PARTICIPANT = re.compile(r"\D+?(\d+)\s*")
SUBMITTED = "Last modified (submission)"
EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")


def student_id(lab: str, participant: str) -> str:
    """A participant number belongs to one assignment, so it must not join a person across labs."""
    return f"moodle-{lab}-{participant}"


def lab_of(student: str) -> str:
    """The lab for which a participant's id was made; empty for any other id."""
    found = re.fullmatch(r"moodle-(.+)-\d+", student)
    return found[1] if found else ""


def reply(name: str, participant: str, lab: str) -> str:
    """Where feedback goes in the zip. Every version of Moodle takes a folder that ends in `_`."""
    return f"{name}_{participant}_assignsubmission_file_/{lab}-feedback.html"


def match(files: Files, lab: str) -> dict[str, Match]:
    """Read `<full name>_<participant id>_assignsubmission_file`, as a folder or as a prefix."""
    matches = {}
    for path in files:
        if entry := ENTRY.fullmatch(path):
            name, participant, file = entry.groups()
            student = student_id(lab, participant)
            who = Person(student, last_name=name, ids=ids(Moodle=student))
            matches[path] = Match(who, file, Receipt(name, reply=reply(name, participant, lab)))
    return matches


def is_named(in_worksheet: str, in_download: str) -> bool:
    """Whether a folder can be this participant's. Blind marking puts one word for the name."""
    is_blind = not in_worksheet or " " not in in_download.strip()
    return is_blind or squeezed(in_worksheet) in squeezed(in_download)


def participants(sheet: Sheet, lab: str, folders: dict[str, str]) -> set[str]:
    """Those of a download's folders, given as names by id, that fit a row by number and name."""
    rows = {found.id_of(NAME): found.name for row in sheet if (found := person(row, lab))}
    return {key for key, name in folders.items() if key in rows and is_named(rows[key], name)}


def teams(sheet: Sheet, lab: str, folders: dict[str, str]) -> tuple[Sheet, dict[str, str]]:
    """The worksheet with its groups headed `Group`, and the group of each folder that is one's.

    In another language, that is the column that has every folder's name, if none is a person's.
    """
    columns = [index] if (index := sheet.find("Group")) is not None else []
    names = {squeezed(cells[1]) for cells in sheet.rows if len(cells) > 1}
    if not (columns or sheet.has("Identifier") or names & set(map(squeezed, folders.values()))):
        columns = list(range(2, len(sheet.header)))
    for index in columns:
        find = finder({" ".join(row[index].split()) for row in sheet.rows})
        found = {key: team for key, name in folders.items() if (team := find(name))}
        if found and (sheet.has("Group") or len(found) == len(folders)):
            header = [*sheet.header[:index], "Group", *sheet.header[index + 1 :]]
            return replace(sheet, header=header), found
    return sheet, {}


def time(row: Row) -> str:
    """When the row's work was last changed, in ISO form if it can be read; empty if never."""
    written = row.get(SUBMITTED, _submission_heading(tuple(row.sheet.header))).lstrip("'-")
    with suppress(ValueError):
        local, zone = read_clock(written)
        return f"{local} {zone}".strip()
    return written


@lru_cache(maxsize=1)
def _submission_heading(header: tuple[str, ...]) -> str:
    """In other languages too, "Last modified (submission)" comes before its twin, for the grade."""
    stems = [re.split("[(（]", heading)[0] for heading in header]
    counts = Counter(stem for stem, heading in zip(stems, header, strict=True) if stem != heading)
    twins = [heading for stem, heading in zip(stems, header, strict=True) if counts[stem] == 2]
    return twins[0] if len(twins) == 2 else SUBMITTED


def wrote(sheet: Sheet) -> bool:
    """Whether this is a grading worksheet, in any language, or a list of participants."""
    if sheet.has("First name"):
        return sheet.has("Email address") and not sheet.has("id", "student_id")
    is_numbered = all(PARTICIPANT.fullmatch(row[0]) and row[0][0].isupper() for row in sheet.rows)
    is_nbgrader_s = sheet.has("lms_user_id", "last_name", "name", "student_id")
    return sheet.has("Identifier") or (len(sheet.header) >= 8 and is_numbered and not is_nbgrader_s)


def person(row: Row, lab: str) -> Person | None:
    """Headings follow the user's language, but a worksheet starts with the number and the name."""
    first, last, student = row.get("First name"), row.get("Last name", "Surname"), ""
    if not row.sheet.has("First name"):
        if not (participant := PARTICIPANT.fullmatch(row.cells[row.sheet.find("Identifier") or 0])):
            return None
        student = student_id(lab, participant[1]) if lab else ""
        last = row.get("Full name") if row.sheet.has("Identifier") else row.at(1)
    after_name = map(row.at, range(2, min(5, len(row.cells))))
    email = next(filter(EMAIL.fullmatch, [row.get("Email address"), *after_name]), "")
    login, number = row.id("Username"), row.id("ID number")
    known_as = ids(Moodle=student, login=login, number=number)
    return Person(login or email or number or student, first, last, email, ids=known_as)


def column(sheet: Sheet, title: str, is_given: bool) -> Column:
    """The maximum always comes just after the grade, whatever the language."""
    heading = title if is_given and (sheet.has(title) or not sheet.has("Grade")) else "Grade"
    index, maximum = sheet.find(heading), sheet.find("Maximum Grade")
    if index is None or (maximum is None and index + 1 == len(sheet.header)):
        raise sheet.lacks(f"{heading!r} column with its maximum", "name the grade's with --column")
    rows = (row.cells for row in sheet if person(row, ""))
    written = next((cells[index + 1 if maximum is None else maximum] for cells in rows), "")
    if sheet.has("Scale") or "\n" in written:
        raise CourseError(
            f"{sheet.path} is for an assignment that is graded on a scale of words. Set its "
            "grade's type to Point in Moodle, and download the worksheet again."
        )
    if not (most := sheets.number(written)):
        raise CourseError(f"{sheet.path}: the maximum grade {written!r} is no number.")
    return Column(index, most, "," in written)


def blank_sheet(people: list[Person], title: str, out_of: float) -> None:
    """Moodle takes back only its own worksheet."""


def upload(sheet: Sheet, column: Column, grades: dict[int, str]) -> bytes:
    """The worksheet, filled in. Moodle reads staff's comments back, so they stay to the letter."""
    table = replace(sheet, delimiter=",", encoding="utf-8-sig")  # which its import expects
    return table.filled(column.index, grades, untouched=sheet.find("Feedback comments"))
