"""Give one student's grades, marks and extensions to another: on one lab, or for good."""

from sqlalchemy import Connection, Table, delete, select, update

from course_utils.classroom.gradebook import deadlines, ledger, people, questions, schema
from course_utils.classroom.gradebook.boxes import ASSIGNMENT, COMMENT, GRADE, SUBMISSION, SUBMITTED


def merge(db: Connection, old: str, new: str) -> None:
    """All that was `old`'s becomes `new`'s, and `old` is gone."""
    people.enrol(db, new, people.names(db, [old]).get(old, ""))
    labs = questions.labs(db)
    extensions = {lab: max(deadlines.extension(db, lab, s) for s in (old, new)) for lab in labs}
    for lab in labs:
        move(db, lab, old, new)
        if extensions[lab]:
            deadlines.extend(db, lab, new, extensions[lab])
    db.execute(update(schema.lms_id).filter_by(student=old).values(student=new))
    _move_rows(db, schema.group, new, student=old)
    db.execute(delete(schema.extension).filter_by(student=old))
    db.execute(delete(people.STUDENT).filter_by(id=old))


def move(db: Connection, lab: str, old: str, new: str) -> None:
    """`old`'s grades and marks on the lab become `new`'s. Each keeps their own extension.

    A hand mark belongs to its answer, so it counts if that is the answer that `new` has.
    """
    extensions = {student: deadlines.extension(db, lab, student) for student in (old, new)}
    for student in old, new:
        entry = ledger.read(db, lab, student, lock=True)[student]
        ledger.record(db, lab, student, entry, entry.typed())
    _move_submission(db, lab, old, new)
    for table in schema.grade, schema.hand_mark, schema.claim:
        db.execute(update(table).filter_by(lab=lab, student=old).values(student=new))
    for table in schema.earlier_answer, schema.evidence:
        _move_rows(db, table, new, lab=lab, student=old)
    if any(extensions.values()):
        for student, extension in extensions.items():
            deadlines.extend(db, lab, student, extension)
    ledger.mirror(db, ledger.read(db, lab, new)[new])


def _move_rows(db: Connection, table: Table, new: str, **whose: str) -> None:
    """For a table with the student in its key. Where both have a row, that of `new` stands."""
    for row in db.execute(select(*table.primary_key).filter_by(**whose)).mappings().all():
        if not db.execute(select(table).filter_by(**{**row, "student": new})).first():
            db.execute(update(table).filter_by(**row).values(student=new))
    db.execute(delete(table).filter_by(**whose))


def _move_submission(db: Connection, lab: str, old: str, new: str) -> None:
    """nbgrader's rows only mirror ours, so if both have some, those of `old` can go."""
    of_lab = select(SUBMISSION.c.id).join(ASSIGNMENT).where(ASSIGNMENT.c.name == lab)
    theirs, ours = (db.scalar(of_lab.where(SUBMISSION.c.student_id == s)) for s in (old, new))
    if not ours:
        db.execute(update(SUBMISSION).filter_by(id=theirs).values(student_id=new))
    elif theirs:
        notebooks = select(SUBMITTED.c.id).filter_by(assignment_id=theirs)
        for table in GRADE, COMMENT:
            db.execute(delete(table).where(table.c.notebook_id.in_(notebooks)))
        db.execute(delete(SUBMITTED).filter_by(assignment_id=theirs))
        db.execute(delete(SUBMISSION).filter_by(id=theirs))
