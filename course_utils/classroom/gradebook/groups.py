"""Who works with whom on each lab. A group's work is filed, graded and marked once."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from sqlalchemy import Connection, delete, insert, select

from course_utils.classroom.gradebook import schema
from course_utils.classroom.gradebook.directory import squeezed

EVERY_LAB = ""  # in place of a lab's name: the groups for any lab that has none of its own
PREFIX = "group-"


def group_id(name: str) -> str:
    """The id under which work is filed when it comes in under a group's name."""
    return PREFIX + re.sub(r"[^\w.-]+", "-", name)[:100]


def finder(teams: Iterable[str]) -> Callable[[str], str]:
    """A function from a name to the one group that has it, or else its letters and digits.

    An LMS may drop the rest. The function returns "" if no group has, or several have.
    """
    alike = defaultdict(list)
    for team in teams:
        alike[squeezed(team)].append(team)

    def find(name: str) -> str:
        found = alike.get(squeezed(name), []) if squeezed(name) else []
        if name in found:
            return name
        return found[0] if len(found) == 1 else ""

    return find


def read(db: Connection, lab: str) -> dict[str, str]:
    """The name of each student's group on the lab. It is empty for one who works alone."""
    query = select(*schema.group.c["student", "name"])
    for scope in lab, EVERY_LAB:
        if rows := db.execute(query.filter_by(lab=scope)).all():
            return {row.student: row.name for row in rows}
    return {}


def members(db: Connection, lab: str) -> dict[str, list[str]]:
    """The members of each of the lab's groups, in order, by the group's name."""
    found = defaultdict(list)
    for student, name in sorted(read(db, lab).items()):
        if name:
            found[name].append(student)
    return dict(found)


def assign(db: Connection, lab: str, groups: dict[str, str]) -> None:
    """Put these students in these groups on the lab. Everyone else stays where they were."""
    rows = [
        {"lab": lab, "student": s, "name": n[:128]} for s, n in (read(db, lab) | groups).items()
    ]
    db.execute(delete(schema.group).filter_by(lab=lab))
    if rows:
        db.execute(insert(schema.group), rows)
