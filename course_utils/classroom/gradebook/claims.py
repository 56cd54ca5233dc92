"""Who has which answers open, so that markers are handed different ones, on any server."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection, delete, insert, select, update

from course_utils.classroom.gradebook import schema
from course_utils.classroom.gradebook.ledger import now
from course_utils.grading.notebook.lab import Place

LEASE = timedelta(minutes=5)  # an open page renews it every minute


@dataclass(frozen=True)
class Sitting:
    """One marker, in one browser tab."""

    id: str
    marker: str


def of_others(db: Connection, lab: str, place: Place, sitting: Sitting) -> dict[str, str]:
    """The students whose answer is open in another sitting, each with that marker's name."""
    table = schema.claim
    query = select(table).filter_by(lab=lab, **place._asdict())
    rows = db.execute(query.where(table.c.sitting != sitting.id, table.c.until > now()))
    return {row.student: row.marker for row in rows}


def take(db: Connection, lab: str, place: Place, sitting: Sitting, students: list[str]) -> None:
    """Hold these students' answers, in place of any that the sitting held."""
    release(db, sitting)
    claim = {"lab": lab, "sitting": sitting.id, "marker": sitting.marker, "until": now() + LEASE}
    if rows := [claim | place._asdict() | {"student": student} for student in students]:
        db.execute(insert(schema.claim), rows)


def renew(db: Connection, sitting: Sitting) -> None:
    """Hold on to the sitting's answers. Those that have lapsed may be someone else's by now."""
    held = update(schema.claim).filter_by(sitting=sitting.id).where(schema.claim.c.until > now())
    db.execute(held.values(until=now() + LEASE))


def release(db: Connection, sitting: Sitting) -> None:
    """Let go of the sitting's answers, and forget every claim that has lapsed."""
    table = schema.claim
    db.execute(delete(table).where((table.c.sitting == sitting.id) | (table.c.until <= now())))
