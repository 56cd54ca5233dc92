"""Read a class list, and make its people the gradebook's."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import groups, people
from course_utils.classroom.gradebook.directory import Directory, differ, squeezed
from course_utils.classroom.gradebook.people import ROSTER, TYPED, Id, Person
from course_utils.classroom.intake import join, kinds
from course_utils.classroom.intake.lms import Lms
from course_utils.classroom.intake.sheet import Row, Sheet
from course_utils.classroom.names import require_student_id
from course_utils.classroom.submission import contents_digest
from course_utils.errors import CourseError

ID = "id", "student_id"
GROUP = "group", "group_name", "team"
NO_GROUP = {
    "",
    "na",
    "none",
    "null",
    "nan",
    "nogroup",
    "noteam",
    "tbd",
    "alone",
    "solo",
    "individual",
}


@dataclass
class Enrolled:
    """What became of a class list."""

    students: dict[Person, str] = field(default_factory=dict)  # our id for each of its rows
    new: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    is_first: bool = False  # whether there was no roster before it


def read_people(sheet: Sheet, lab: str = "", lms: Lms | None = None) -> list[Person]:
    """The people in nbgrader's student CSV, or in an LMS's export. Raises on a clash."""
    lms = lms or kinds.author_of(sheet)
    if not (lms or sheet.has(*ID)):
        raise sheet.lacks("id column", "give nbgrader's student CSV, or an LMS's export as it came")
    rows = ((row, lms.person(row, lab) if lms else _person(row)) for row in sheet)
    found = [replace(person, group=_group(row)) for row, person in rows if person]
    if not found:
        raise CourseError(f"{sheet.path} lists no one.")
    found = list(dict.fromkeys(found))
    for column in "id", "lms_user_id":
        counts = Counter(getattr(person, column).casefold() for person in found)
        if twice := [value for value, count in counts.items() if value and count > 1]:
            raise CourseError(f"{sheet.path} has different rows with the {column} {twice[0]}.")
    return found


def enrol(db: Connection, course: Course, rows: list[Person]) -> Enrolled:
    """Add these people, or bring them up to date, and join to each the work that is theirs.

    No one is removed. A row of nbgrader's CSV keeps its id. A row of an LMS's gets the id of
    whoever it is in the roster already, and its own if it is no one.
    """
    known, outcome = people.read(db), Enrolled(is_first=not people.has_roster(db))
    listed = {student: person for student, person in known.items() if person.is_listed}
    _identify(rows, known, listed, outcome)
    entries = [_entry(row, student, known) for row, student in outcome.students.items()]
    outcome.new = [entry.id for entry in entries if entry.is_listed and entry.id not in listed]
    _make_way(db, course, [entry for entry in entries if entry.is_listed])
    _follow_new_ids(db, course, listed, outcome)
    for entry in entries:
        people.describe(db, entry)
    outcome.notices += join.join_to_roster(db, course)
    return outcome


def set_groups(db: Connection, course: Course, enrolled: Enrolled, labs: list[str]) -> None:
    """Put people in their rows' groups: for these labs, or with none for every lab.

    A lab that has work in keeps the groups that it had, unless there was no roster before and its
    work looks like these groups'.
    """
    chosen = {student: row.group for row, student in enrolled.students.items()}
    for lab in labs:
        groups.assign(db, lab, chosen)
    if labs:
        return
    for lab in course.labs():
        had = dict.fromkeys(chosen, "") | groups.read(db, lab)
        if had == had | chosen:
            continue
        if not course.students_in("submitted", lab):
            groups.assign(db, lab, chosen)
        elif enrolled.is_first and _is_group_work(course, lab, chosen):
            groups.assign(db, lab, chosen)
            enrolled.notices.append(
                f"{lab} has work in, which now counts for its group. If it was done alone, give "
                f"a roster whose groups are empty, with --lab {lab}."
            )
        else:
            groups.assign(db, lab, had)
            enrolled.notices.append(
                f"{lab} has work in, so it keeps its groups. To change them, add --lab {lab}."
            )
    groups.assign(db, groups.EVERY_LAB, chosen)


def _is_group_work(course: Course, lab: str, chosen: dict[str, str]) -> bool:
    """Whether most of the groups that have work in have one version of it, and not one each."""
    versions = defaultdict(set)
    for student in course.students_in("submitted", lab):
        if team := chosen.get(student):
            versions[team].add(contents_digest(course.folder("submitted", lab, student)))
    return 2 * sum(len(found) > 1 for found in versions.values()) < max(len(versions), 1)


def _identify(
    rows: list[Person], known: dict[str, Person], listed: dict[str, Person], outcome: Enrolled
) -> None:
    """Give each row our id, or a notice of why it can have none."""
    joined = {v: person.id for person in known.values() for k, v in person.ids if k == TYPED}
    for row, found in zip(rows, Directory(listed.values()).find_all(rows), strict=True):
        student = joined.get(row.id, row.id) if row.id_of(ROSTER) else found.student or row.id
        if not row.id_of(ROSTER) and not found.student and (found.tie or student in listed):
            whom = " or ".join(found.tie or [student])
            outcome.notices.append(
                f"Left out {row.name or row.id}, who may be {whom} or not. "
                "List them in nbgrader's CSV, with their lms_user_id."
            )
        elif not student:
            outcome.notices.append(f"Left out {row.name}, who has no id and no email address.")
        else:
            outcome.students[row] = require_student_id(student)


def _follow_new_ids(
    db: Connection, course: Course, listed: dict[str, Person], outcome: Enrolled
) -> None:
    """Join anyone who was listed before to the row of nbgrader's CSV that gives them another id."""
    rows = {
        row.id: row for row, student in outcome.students.items() if row.id_of(ROSTER) == student
    }
    directory, heirs = Directory(rows.values()), {}
    for student in sorted(listed.keys() - outcome.students.values()):
        found = directory.find(listed[student])
        if found.is_sure and not differ(listed[student], rows[found.student]):
            heirs[student] = found.student
    conflicts = join.join_all(db, course, heirs)
    outcome.notices += (conflicts.get(old, f"{old} is now {new}.") for old, new in heirs.items())


def _make_way(db: Connection, course: Course, entries: list[Person]) -> None:
    """Move work off an id that is about to be someone else's: Canvas's 1002 need not be ours."""
    directory, taken = Directory(entries), {entry.id for entry in entries}
    for stray in join.unlisted(db, course):
        if (
            stray.id in taken
            and stray.id_of("Canvas")
            and directory.find(stray).student != stray.id
        ):
            join.join(db, course, stray.id, f"canvas-{stray.id}")


def _group(row: Row) -> str:
    return "" if squeezed(name := row.get(*GROUP)) in NO_GROUP else name


def _person(row: Row) -> Person:
    if not (student := row.id(*ID)):
        cells = ", ".join(filter(None, map(str.strip, row.cells)))
        raise CourseError(f"{row.sheet.path} has a row with no id: {cells}.")
    first, last = row.get("first_name"), row.get("last_name", "surname", "name", "full_name")
    email, lms_user_id = row.get("email", "email_address"), row.id("lms_user_id")
    return Person(student, first, last, email, lms_user_id, people.ids(roster=student))


def _entry(row: Person, student: str, known: dict[str, Person]) -> Person:
    """The row as the gradebook is to have it. A name in two parts is better than one in one."""
    if student in known and known[student].first_name and not row.first_name:
        row = replace(row, last_name="")
    is_only_a_participant = student == row.id_of("Moodle")
    own = frozenset() if is_only_a_participant else {Id(ROSTER, student)}
    return replace(row, id=student, ids=row.ids | own)
