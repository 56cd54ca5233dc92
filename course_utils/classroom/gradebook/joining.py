"""Give students' grades, marks and extensions to others: on one lab, or for good.

`heirs` has the id that each old one goes to. A whole class may be joined at once, to a late roster.
"""

from collections import Counter
from datetime import timedelta

from sqlalchemy import Connection, Table, bindparam, delete, select, update

from course_utils.classroom.gradebook import (
    deadlines,
    ledger,
    people,
    questions,
    schema,
)
from course_utils.classroom.gradebook.boxes import ASSIGNMENT, COMMENT, GRADE, SUBMISSION, SUBMITTED


def merge(db: Connection, heirs: dict[str, str]) -> None:
    """All that was each old id's becomes its heir's, and the old ids are gone."""
    if not heirs:
        return
    names = people.names(db, _everyone(heirs))
    for old, new in heirs.items():
        if new not in names:
            people.enrol(db, new, names.get(old, ""))
    for lab in questions.labs(db):
        move(db, lab, heirs)
        extensions = _extensions(db, lab, _everyone(heirs))
        for old, new in heirs.items():
            if extensions[old] > extensions[new]:
                extensions[new] = extensions[old]
                deadlines.extend(db, lab, new, extensions[new])
    for table in schema.lms_id, schema.group:
        _move_rows(db, table, heirs)
    db.execute(delete(schema.extension).where(schema.extension.c.student.in_(heirs)))
    db.execute(delete(people.STUDENT).where(people.STUDENT.c.id.in_(heirs)))


def move(db: Connection, lab: str, heirs: dict[str, str]) -> None:
    """Each old id's grades and marks on the lab become its heir's. All keep their own extensions.

    A hand mark belongs to its answer, so it counts if that is the answer that the heir has.
    """
    extensions = _extensions(db, lab, _everyone(heirs))
    mixed = _mixed(db, lab, heirs)
    for student, entry in ledger.read(db, lab, mixed, lock=True).items():
        ledger.record(db, lab, student, entry, entry.typed())
    _move_submissions(db, lab, heirs)
    for table in schema.grade, schema.hand_mark, schema.claim:
        rows = update(table).filter_by(lab=lab, student=bindparam("old"))
        db.execute(rows, [{"old": old, "student": new} for old, new in heirs.items()])
    for table in schema.earlier_answer, schema.evidence:
        _move_rows(db, table, heirs, lab=lab)
    for pair in heirs.items():
        if any(extensions[student] for student in pair):
            for student in pair:
                deadlines.extend(db, lab, student, extensions[student])
    for entry in ledger.read(db, lab, [heirs.get(s, s) for s in mixed]).values():
        ledger.mirror(db, entry)


def _everyone(heirs: dict[str, str]) -> list[str]:
    return [*heirs, *heirs.values()]


def _mixed(db: Connection, lab: str, heirs: dict[str, str]) -> list[str]:
    """Those whose records are about to meet another's. The rest only change their name."""
    recorded = ledger.recorded(db, lab, _everyone(heirs))
    counts = Counter(heirs.get(student, student) for student in recorded)
    return [student for student in recorded if counts[heirs.get(student, student)] > 1]


def _extensions(db: Connection, lab: str, students: list[str]) -> dict[str, timedelta]:
    timings = deadlines.read(db, lab, students)
    return {student: timings[student].extension or timedelta() for student in students}


def _move_rows(db: Connection, table: Table, heirs: dict[str, str], **which: str) -> None:
    """Where a table has room for only one of two rows, the heir's stands."""
    key = [column.name for column in table.primary_key if column.name != "student"]
    query = select(table.c.student, *table.c[*key]).filter_by(**which)
    rows = db.execute(query.where(table.c.student.in_(_everyone(heirs)))).all()
    taken, moves = set(map(tuple, rows)), []
    for old, *rest in rows:
        if old in heirs and (heirs[old], *rest) not in taken:
            taken.add((heirs[old], *rest))
            was = {f"old_{name}": value for name, value in zip(key, rest, strict=True)}
            moves.append(was | {"old_student": old, "student": heirs[old]})
    if moves:
        is_the_row = (table.c[name] == bindparam(f"old_{name}") for name in ("student", *key))
        db.execute(update(table).where(*is_the_row), moves)
    db.execute(delete(table).filter_by(**which).where(table.c.student.in_(heirs)))


def _move_submissions(db: Connection, lab: str, heirs: dict[str, str]) -> None:
    """nbgrader's rows only mirror ours, so if the heir has some too, the old ones can go."""
    query = select(*SUBMISSION.c["student_id", "id"]).join(ASSIGNMENT)
    query = query.where(ASSIGNMENT.c.name == lab, SUBMISSION.c.student_id.in_(_everyone(heirs)))
    held, moves, spare = {row.student_id: row.id for row in db.execute(query)}, [], []
    for old, new in heirs.items():
        if old in held and new in held:
            spare.append(held[old])
        elif old in held:
            held[new] = held[old]
            moves.append({"row": held[old], "student_id": new})
    if moves:
        db.execute(update(SUBMISSION).filter_by(id=bindparam("row")), moves)
    if spare:
        notebooks = select(SUBMITTED.c.id).where(SUBMITTED.c.assignment_id.in_(spare))
        for table in GRADE, COMMENT:
            db.execute(delete(table).where(table.c.notebook_id.in_(notebooks)))
        db.execute(delete(SUBMITTED).where(SUBMITTED.c.assignment_id.in_(spare)))
        db.execute(delete(SUBMISSION).where(SUBMISSION.c.id.in_(spare)))
