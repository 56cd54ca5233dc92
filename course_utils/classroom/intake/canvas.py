"""Canvas: its download of submissions, and its gradebook import."""

import math
import re
import statistics
from pathlib import PurePosixPath

from course_utils.classroom.intake import sheet
from course_utils.classroom.intake.receipt import Match, Receipt
from course_utils.classroom.intake.sheet import Sheet
from course_utils.errors import CourseError

ANONYMOUS = re.compile(r"(LATE_)?(anon_[A-Za-z0-9]+)_(\d+)_(.+)")
TEXT_ENTRY = re.compile(r"(.*?)(_LATE)?_(\d+)_(text|link)\.html")
IDS = re.compile(r"(?=_(\d+)_(\d+)_(.+))")  # user, attachment, file name; the matches may overlap
CLEARLY_NEARER = 0.5  # in summed log ratios


def match(paths: list[str], lab: str) -> dict[str, Match]:
    """Read `<name>[_LATE]_<user id>_<attachment id>_<file name>`, and its anonymous form."""
    names = {path: PurePosixPath(path).name for path in paths}
    readings = {path: _readings(name) for path, name in names.items()}
    sure = [found[0] for found in readings.values() if len(found) == 1]
    matches = {}
    for path, name in names.items():
        if anonymous := ANONYMOUS.fullmatch(name):
            reply = f"{name.removesuffix('.ipynb')}.html"
            receipt = Receipt("", bool(anonymous[1]), reply, int(anonymous[3]))
            matches[path] = Match(anonymous[2], anonymous[4], receipt)
        elif entry := TEXT_ENTRY.fullmatch(name):
            matches[path] = Match(entry[3], f"{entry[4]}.html", Receipt(entry[1], bool(entry[2])))
        elif ids := _likeliest(readings[path], sure):
            who = name[: ids.start()]
            reply = f"feedback_{ids[1]}_{ids[2]}_{lab}.html"  # Canvas reads the first two numbers
            receipt = Receipt(who.removesuffix("_LATE"), who.endswith("_LATE"), reply, int(ids[2]))
            matches[path] = Match(ids[1], ids[3], receipt)
    return matches


def _readings(name: str) -> list[re.Match[str]]:
    found = list(IDS.finditer(name))
    return [ids for ids in found if name[: ids.start()].endswith("_LATE")][:1] or found


def _likeliest(readings: list[re.Match[str]], sure: list[re.Match[str]]) -> re.Match[str] | None:
    """A name or a file name with digits can be read two ways. Real ids resemble the others."""
    if len(readings) < 2 or not sure:
        return readings[0] if len(readings) == 1 else None

    def distance(ids: re.Match[str]) -> float:
        return sum(
            abs(math.log1p(int(ids[i])) - math.log1p(statistics.median(int(s[i]) for s in sure)))
            for i in (1, 2)
        )

    best, second, *_ = sorted(readings, key=distance)
    return best if distance(second) - distance(best) > CLEARLY_NEARER else None


def import_file(
    grades: dict[str, float], names: dict[str, str], total: float, title: str, book: Sheet | None
) -> tuple[str, dict[str, str]]:
    """The file, and a remark on each student whose grade is not in it as it stands.

    With Canvas's own gradebook export, its column, its points and its students are used.
    """
    people = {student: [names[student], student, ""] for student in grades if student.isdigit()}
    possible = total
    if book:
        title, possible, people = _from_gradebook(book, title)
    rows = [["Student", "ID", "Section", title], ["    Points Possible", "", "", f"{possible:g}"]]
    for student in (student for student in grades if student in people):
        score = round(grades[student] * possible / total, 2)
        rows.append([*map(sheet.as_text, people[student]), f"{score:g}"])
    why = "Left out. Not in Canvas's gradebook." if book else "Left out. Not a Canvas user id."
    return sheet.write(rows), {student: why for student in grades if student not in people}


def _from_gradebook(book: Sheet, title: str) -> tuple[str, float, dict[str, list]]:
    key, section = book.find("ID"), book.find("Section")
    if key is None or section is None:
        raise book.lacks("ID and Section columns", "export the gradebook from Canvas")
    assignments = [i for i, name in enumerate(book.header) if re.search(r"\(\d+\)\s*$", name)]
    words = re.compile(rf"(?<!\w){re.escape(title.replace('_', ' '))}(?!\w)", re.IGNORECASE)
    named = [i for i in assignments if words.search(book.header[i].replace("_", " "))]
    exact = [i for i in named if book.header[i].rpartition("(")[0].strip() == title]
    if len(found := exact or named) != 1:
        choices = ", ".join(book.header[i] for i in assignments) or "none"
        raise CourseError(
            f"{len(found)} assignments in {book.path} match {title!r}: "
            f"name one with --column. It has {choices}."
        )
    column = found[0]
    # The label of the Points Possible row follows the user's language. That row has no ID.
    points = (sheet.number(row[column]) for row in book.rows if not row[key].strip())
    if not (possible := next(filter(None, points), None)):
        raise CourseError(f"{book.path} gives no Points Possible for {book.header[column]}.")
    people: dict[str, list] = {}
    logins = [i for i in map(book.find, ("SIS Login ID", "SIS User ID")) if i is not None]
    for row in book.rows:
        if student := row[key].strip().removesuffix(".0"):
            person = [", ".join(row[:key]), student, row[section]]
            people = dict.fromkeys((row[i].strip() for i in logins), person) | people
            people[student] = person
    return book.header[column].strip(), possible, people
