"""Who is in the class, and what each LMS calls them."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from course_utils.classroom.gradebook import schema
from course_utils.classroom.gradebook.only import Only, among

STUDENT = schema.NBGRADER["student"]

# The kinds of id, besides each LMS's own, which goes by the LMS's name.
LOGIN, NUMBER = "login", "number"  # a username; the institution's number for a student
ROSTER = "roster"  # their own id, which shows that `course roster` has listed them
TYPED = "typed"  # what a person has called them, as in the name of an emailed file
GUESSED = "?"  # ends the kind of an id that only a name has joined to them. It finds no one


class Id(NamedTuple):
    """Something by which a person is known elsewhere."""

    kind: str
    value: str


@dataclass(frozen=True)
class Person:
    """A student as the gradebook, a row of a roster or a download has them. Any part may be empty.

    One who is not from the gradebook has the `id` that they would get if no one matched them.
    """

    id: str
    first_name: str = ""
    last_name: str = ""  # or the whole name, where it comes in one piece
    email: str = ""
    lms_user_id: str = ""  # nbgrader's column, which does not say what kind of id it holds
    ids: frozenset[Id] = frozenset()
    group: str = ""  # only in a roster

    @property
    def name(self) -> str:
        """Their whole name."""
        return f"{self.first_name} {self.last_name}".strip()

    @property
    def is_listed(self) -> bool:
        """Whether staff have listed them. The others are known only from work that came in."""
        return bool(self.first_name or self.email or self.lms_user_id or self.id_of(ROSTER))

    def id_of(self, kind: str) -> str:
        """Their id of this kind, if they have one."""
        return min((value for own, value in self.ids if own == kind), default="")


def ids(**values: str) -> frozenset[Id]:
    """The ids among these that are not empty, by kind."""
    return frozenset(Id(kind, value) for kind, value in values.items() if value)


def read(db: Connection, only: Only = None) -> dict[str, Person]:
    """Everyone whom the gradebook knows, or `only` these."""
    known, query = defaultdict(set), select(*schema.lms_id.c["lms", "id", "student"])
    for kind, value, student in db.execute(query.where(among(schema.lms_id.c.student, only))):
        known[student].add(Id(kind, value))
    query = select(*STUDENT.c["id", "first_name", "last_name", "email", "lms_user_id"])
    rows = db.execute(query.where(among(STUDENT.c.id, only)))
    return {
        student: Person(student, first or "", last or "", email or "", lms or "", frozenset(own))
        for student, first, last, email, lms in rows
        for own in [known[student]]
    }


def owners(db: Connection, known_as: list[Id]) -> list[str]:
    """The students who have these ids."""
    table = schema.lms_id
    queries = (select(table.c.student).filter_by(lms=kind, id=value) for kind, value in known_as)
    return list(filter(None, map(db.scalar, queries)))


def has_roster(db: Connection) -> bool:
    """Whether `course roster` has listed anyone who is still known."""
    table = schema.lms_id
    listed = select(table).filter_by(lms=ROSTER).join(STUDENT, STUDENT.c.id == table.c.student)
    return db.execute(listed.limit(1)).first() is not None


def names(db: Connection, only: list[str]) -> dict[str, str]:
    """The names of those of these students whom the gradebook knows. One may be empty."""
    query = select(*STUDENT.c["id", "first_name", "last_name"]).where(STUDENT.c.id.in_(only))
    return {student: " ".join(filter(None, parts)) for student, *parts in db.execute(query)}


def enrol(db: Connection, student: str, name: str = "") -> None:
    """Add a student, unless they are known."""
    if db.scalar(select(STUDENT.c.id).filter_by(id=student)) is None:
        db.execute(insert(STUDENT), {"id": student, "last_name": _stored(name) or None})


def describe(db: Connection, person: Person) -> None:
    """Add a person, or bring their entry up to date. What is empty here stays as it was."""
    enrol(db, person.id)
    columns = {"email": _stored(person.email), "lms_user_id": person.lms_user_id}
    values: dict[str, str | None] = {name: value for name, value in columns.items() if value}
    if person.name:
        values["first_name"] = _stored(person.first_name) or None
        values["last_name"] = _stored(person.last_name) or None
    if values:
        db.execute(update(STUDENT).filter_by(id=person.id).values(values))
    link(db, person.id, person.ids)


def link(db: Connection, student: str, known_as: frozenset[Id], is_sure: bool = True) -> None:
    """Record that these ids are this student's, and no one else's."""
    table = schema.lms_id
    for kind, value in known_as:
        db.execute(
            delete(table).where(table.c.lms.in_([kind, kind + GUESSED]), table.c.id == value)
        )
        row = {"lms": kind if is_sure else kind + GUESSED, "id": value, "student": student}
        db.execute(insert(table), row)


def unlink(db: Connection, student: str) -> None:
    """Forget all that this student is known as."""
    db.execute(delete(schema.lms_id).filter_by(student=student))


def _stored(text: str) -> str:
    return text.replace("<", "‹").replace(">", "›")[:128]  # the formgrader would take them for HTML
