"""What was seen in each student's latest work that may bear on copying."""

from dataclasses import asdict, dataclass, field

from sqlalchemy import Connection, delete, insert, select

from course_utils.classroom.gradebook import schema


@dataclass(frozen=True)
class Evidence:
    """It is for a person to weigh, and never changes a grade."""

    ours: list[str] = field(default_factory=list)  # a sentence on each thing that only staff had
    writing: dict[str, str] = field(default_factory=dict)  # their long answers, by `Lab.key`


def keep(db: Connection, lab: str, student: str, found: Evidence) -> None:
    """Keep this in place of what the student's earlier work showed."""
    db.execute(delete(schema.evidence).filter_by(lab=lab, student=student))
    db.execute(insert(schema.evidence), {"lab": lab, "student": student, **asdict(found)})


def ours(db: Connection, lab: str, only: str | None) -> dict[str, list[str]]:
    """`Evidence.ours` of each student, or of `only` that one."""
    query = select(*schema.evidence.c["student", "ours"]).filter_by(lab=lab)
    rows = db.execute(query if only is None else query.filter_by(student=only))
    return {row.student: row.ours for row in rows}


def writing(db: Connection, lab: str) -> dict[str, dict[str, str]]:
    """`Evidence.writing` of each student."""
    rows = db.execute(select(*schema.evidence.c["student", "writing"]).filter_by(lab=lab))
    return {row.student: row.writing for row in rows}
