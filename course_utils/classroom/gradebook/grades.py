"""The grader's results. Each is added after the last, so a student's history stays."""

from dataclasses import asdict, dataclass, field, fields
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, Text, cast, func, insert, select

from course_utils.classroom.gradebook import schema
from course_utils.classroom.gradebook.only import Only, among
from course_utils.grading.job import GradedNotebook, Mark
from course_utils.grading.notebook.lab import Place


@dataclass(frozen=True)
class Grade:
    """One grading of one student's lab."""

    # Digests of all that it was made from. With none, it is current for no work.
    work: str = ""
    source: str = ""
    grader: str = ""

    cause: str = ""  # why the work is unreadable, if it is
    notebooks: dict[str, GradedNotebook] = field(default_factory=dict)
    stamp: str = ""  # the copies in autograded/ are this grade's if they bear it
    unverified: bool = False  # it took on hand marks with no record of the answers they were for
    time: datetime | None = None  # in UTC

    def answer(self, place: Place) -> str:
        """The digest of the work that the cell covers; empty if that is not known."""
        notebook = self.notebooks.get(place.notebook)
        return notebook.answers.get(place.cell, "") if notebook else ""

    def mark(self, place: Place) -> Mark | None:
        """The grader's mark, if the cell was a question."""
        notebook = self.notebooks.get(place.notebook)
        return notebook.marks.get(place.cell) if notebook else None

    def fraction(self, place: Place) -> float | None:
        """The share of the cell's points that the grader gave, if it gave any."""
        mark = self.mark(place)
        return mark.fraction if mark else None


def add(db: Connection, lab: str, student: str, grade: Grade) -> None:
    """Make this the student's latest grade."""
    db.execute(insert(schema.grade), {"lab": lab, "student": student, **asdict(grade)})


def latest(db: Connection, lab: str, only: Only = None) -> dict[str, Grade]:
    """The latest grade of each student who has one, or of `only` these."""
    found = {}
    for row in db.execute(select(schema.grade).where(_is_latest(lab, only))).mappings().all():
        values = {column.name: row[column.name] for column in fields(Grade)}
        values["notebooks"] = {name: _notebook(data) for name, data in row["notebooks"].items()}
        found[row["student"]] = Grade(**values)
    return found


def in_turn(db: Connection, lab: str, only: Only = None) -> list[str]:
    """The students who have a grade, in the order in which they first got one."""
    table = schema.grade
    query = select(table.c.student).filter_by(lab=lab).where(among(table.c.student, only))
    return list(db.scalars(query.group_by(table.c.student).order_by(func.min(table.c.id))))


def stamps(db: Connection, lab: str, source: str) -> dict[str, str]:
    """The stamp of each student's latest grade, if that has scores, from this `Lab.digest`."""
    query = select(*schema.grade.c["student", "stamp"]).filter_by(source=source, cause="")
    return {row.student: row.stamp for row in db.execute(query.where(_is_latest(lab, None))).all()}


def mentioning(db: Connection, lab: str, answer: str, only: Only) -> list[str]:
    """Those whose latest grade has this answer's digest in it. No grade is parsed to find out."""
    has_it = cast(schema.grade.c.notebooks, Text).contains(answer)
    return list(db.scalars(select(schema.grade.c.student).where(_is_latest(lab, only), has_it)))


def _is_latest(lab: str, only: Only) -> ColumnElement[bool]:
    table = schema.grade
    last = select(func.max(table.c.id)).filter_by(lab=lab).where(among(table.c.student, only))
    return table.c.id.in_(last.group_by(table.c.student))


def _notebook(data: dict) -> GradedNotebook:
    marks = {cell: Mark(**mark) for cell, mark in data["marks"].items()}
    return GradedNotebook(data["file"], marks, data["answers"], data["notes"])
