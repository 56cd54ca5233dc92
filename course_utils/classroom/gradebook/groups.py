"""Who works with whom on each lab. A group's work is filed, graded and marked once."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from sqlalchemy import Connection, Select, delete, insert, select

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
    return {row.student: row.name for row in db.execute(_rows(db, lab))}


def members(db: Connection, lab: str, of: str | None = None) -> dict[str, list[str]]:
    """The members of each of the lab's groups, in order, by the group's name.

    With `of`, a member's id or the group's own, it leaves the other groups out.
    """
    query, names = _rows(db, lab), schema.group.c.name
    if of is not None:
        own = query.with_only_columns(names).filter_by(student=of).correlate(None)
        # Its id has a hyphen for whatever it cannot hold of its name, and may be cut short.
        pattern = f"{of.removeprefix(PREFIX).replace('-', '%')}%" if of.startswith(PREFIX) else ""
        query = query.where(names.in_(own) | names.like(pattern))
    found = defaultdict(list)
    for student, name in sorted(db.execute(query).all()):
        if name:
            found[name].append(student)
    return {name: team for name, team in found.items() if of in (None, group_id(name), *team)}


def assign(db: Connection, lab: str, groups: dict[str, str]) -> None:
    """Put these students in these groups on the lab. Everyone else stays where they were."""
    rows = [
        {"lab": lab, "student": s, "name": n[:128]} for s, n in (read(db, lab) | groups).items()
    ]
    db.execute(delete(schema.group).filter_by(lab=lab))
    if rows:
        db.execute(insert(schema.group), rows)


def _rows(db: Connection, lab: str) -> Select:
    query = select(*schema.group.c["student", "name"])
    has_its_own = db.execute(query.filter_by(lab=lab).limit(1)).first()
    return query.filter_by(lab=lab if has_its_own else EVERY_LAB)
