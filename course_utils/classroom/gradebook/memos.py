"""What takes seconds to work out from a lab's source, kept until the source changes."""

from typing import Any, Literal

from sqlalchemy import delete, insert, select

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import schema
from course_utils.classroom.gradebook.database import open_lab

Kind = Literal["autotests", "vetting"]


def recall(course: Course, lab: str, kind: Kind, made_from: str) -> Any:
    """The JSON value that was kept, or None if there is none that was made from this."""
    with open_lab(course, lab) as db:
        query = select(schema.memo.c.value).filter_by(lab=lab, kind=kind, made_from=made_from)
        return db.scalar(query)


def keep(course: Course, lab: str, kind: Kind, made_from: str, value: Any) -> None:
    """Keep a JSON value, in place of the lab's last of this kind."""
    with open_lab(course, lab, write=True) as db:
        db.execute(delete(schema.memo).filter_by(lab=lab, kind=kind))
        db.execute(insert(schema.memo).values(lab=lab, kind=kind, made_from=made_from, value=value))
