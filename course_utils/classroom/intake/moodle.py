"""Moodle: its download of submissions, and its grading worksheet."""

import re

from course_utils.classroom.intake import sheet
from course_utils.classroom.intake.receipt import Match, Receipt
from course_utils.classroom.intake.sheet import Sheet
from course_utils.errors import CourseError

ENTRY = re.compile(r"(?:.*?/)??(([^/]*)_(\d+)_assignsubmission_[a-z]+)_?/?(.+)")
PARTICIPANT = re.compile(r"\D+?(\d+)\s*")


def student_id(lab: str, participant: str) -> str:
    """A participant number belongs to one assignment, so it must not join a person across labs."""
    return f"moodle-{lab}-{participant}"


def belongs_to_another_lab(student: str, lab: str) -> bool:
    """Whether this is a participant's id that was made for some other lab."""
    found = re.fullmatch(r"moodle-(.+)-\d+", student)
    return bool(found and found[1] != lab)


def match(paths: list[str], lab: str) -> dict[str, Match]:
    """Read `<full name>_<participant id>_assignsubmission_file`, as a folder or as a prefix."""
    return {
        path: Match(
            student_id(lab, entry[3]),
            entry[4],
            Receipt(entry[2], reply=f"{entry[1]}/{lab}-feedback.html"),
        )
        for path in paths
        if (entry := ENTRY.fullmatch(path))
    }


def fill(
    worksheet: Sheet, grades: dict[str, float], total: float, lab: str, heading: str | None
) -> tuple[str, dict[str, str]]:
    """The worksheet with its grades filled in, and a remark on each that is not as it stands."""
    column, maximum = _grade_columns(worksheet, heading)
    key = worksheet.find("Identifier") or 0
    remarks = dict.fromkeys(grades, "Left out. Not in the worksheet.")
    rows = [row.copy() for row in worksheet.rows]
    for row in rows:
        participant = PARTICIPANT.fullmatch(row[key])
        student = student_id(lab, participant[1]) if participant else ""
        if student not in grades:
            continue
        if not (most := sheet.number(row[maximum])):
            raise CourseError(f"{worksheet.path}: the maximum grade {row[maximum]!r} is no number.")
        remarks.pop(student, None)
        if grades[student] > total:
            remarks[student] = "Capped at the maximum, as Moodle skips a grade above it."
        score = f"{min(grades[student] / total, 1) * most:.2f}"
        row[column] = score.replace(".", ",") if "," in row[maximum] else score
    if grades and all(remarks.get(student, "").startswith("Left out") for student in grades):
        raise CourseError(
            f"No one in {worksheet.path} was collected for {lab}: is it the right worksheet?"
        )
    return "\ufeff" + sheet.write([worksheet.header, *rows], worksheet.delimiter), remarks


def _grade_columns(worksheet: Sheet, heading: str | None) -> tuple[int, int]:
    """Headings follow the user's language, but the maximum always comes just after the grade."""
    column = worksheet.find(heading or "Grade")
    maximum = worksheet.find("Maximum Grade")
    if column is None or (maximum is None and column + 1 == len(worksheet.header)):
        raise worksheet.lacks(
            f"{heading or 'Grade'!r} column with its maximum", "name the grade's with --column"
        )
    return column, column + 1 if maximum is None else maximum
