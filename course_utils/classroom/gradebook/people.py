"""Who is in the class, and whose each id of an LMS's is."""

from sqlalchemy import Connection, insert, select

from course_utils.classroom.gradebook import schema

STUDENT = schema.NBGRADER["student"]


def names(db: Connection, only: list[str] | None = None) -> dict[str, str]:
    """Everyone whom the gradebook knows, or `only` these, with their name, which may be empty."""
    query = select(STUDENT.c.id, STUDENT.c.first_name, STUDENT.c.last_name)
    rows = db.execute(query if only is None else query.where(STUDENT.c.id.in_(only)))
    return {student: " ".join(filter(None, parts)) for student, *parts in rows}


def enrol(db: Connection, student: str, name: str = "") -> None:
    """Add a student, unless they are known."""
    if db.scalar(select(STUDENT.c.id).filter_by(id=student)) is None:
        name = name.replace("<", "‹").replace(">", "›")  # the formgrader would take them for HTML
        db.execute(insert(STUDENT), {"id": student, "last_name": name[:128] or None})


def by_lms_id(db: Connection, lms: str) -> dict[str, str]:
    """The student whom each of this LMS's ids is known to mean."""
    rows = db.execute(select(schema.lms_id).filter_by(lms=lms))
    return {row.id: row.student for row in rows}


def link(db: Connection, lms: str, lms_id: str, student: str) -> None:
    """Record whose an id is. The first record stands."""
    if db.scalar(select(schema.lms_id.c.id).filter_by(lms=lms, id=lms_id)) is None:
        db.execute(insert(schema.lms_id), {"lms": lms, "id": lms_id, "student": student})
