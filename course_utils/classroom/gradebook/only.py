"""Reading some students' rows, so that work on a few never costs as much as work on the class."""

from sqlalchemy import ColumnElement, true

Only = str | list[str] | None  # one student, several, or everyone


def among(student: ColumnElement, only: Only) -> ColumnElement[bool]:
    """The condition that a column of students' ids has one of these."""
    if only is None:
        return true()
    return student == only if isinstance(only, str) else student.in_(only)
