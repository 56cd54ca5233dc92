"""Make two students of the gradebook one, with all their grades, marks and extensions."""

from sqlalchemy import Connection, delete, select, update

from course_utils.classroom.gradebook import deadlines, ledger, people, questions, schema
from course_utils.classroom.gradebook.boxes import COMMENT, GRADE, SUBMISSION, SUBMITTED

HISTORY = schema.grade, schema.hand_mark, schema.claim, schema.lms_id
ONE_EACH = schema.earlier_answer, schema.group, schema.evidence  # the student is part of the key


def merge(db: Connection, old: str, new: str) -> None:
    """All that was `old`'s becomes `new`'s, and `old` is gone.

    A hand mark belongs to its answer, so it counts if that is the answer that `new` has.
    """
    people.enrol(db, new, people.names(db, [old]).get(old, ""))
    extensions = {}
    for lab in questions.labs(db):
        for student in old, new:
            entry = ledger.read(db, lab, student, lock=True)[student]
            ledger.record(db, lab, student, entry, entry.typed())
        extensions[lab] = max(deadlines.extension(db, lab, student) for student in (old, new))
    _move_submissions(db, old, new)
    for table in HISTORY:
        db.execute(update(table).filter_by(student=old).values(student=new))
    for table in ONE_EACH:
        for row in db.execute(select(*table.primary_key).filter_by(student=old)).mappings().all():
            if not db.execute(select(table).filter_by(**{**row, "student": new})).first():
                db.execute(update(table).filter_by(**row).values(student=new))
    for table in *ONE_EACH, schema.extension:
        db.execute(delete(table).filter_by(student=old))
    db.execute(delete(people.STUDENT).filter_by(id=old))
    for lab, extension in extensions.items():
        if extension:
            deadlines.extend(db, lab, new, extension)
        ledger.mirror(db, ledger.read(db, lab, new)[new])


def _move_submissions(db: Connection, old: str, new: str) -> None:
    """nbgrader's rows only mirror ours, so where both have some, those of `old` can go."""
    taken = db.scalars(select(SUBMISSION.c.assignment_id).filter_by(student_id=new)).all()
    spare = select(SUBMISSION.c.id).filter_by(student_id=old)
    spare_ids = db.scalars(spare.where(SUBMISSION.c.assignment_id.in_(taken))).all()
    notebooks = select(SUBMITTED.c.id).where(SUBMITTED.c.assignment_id.in_(spare_ids))
    for table in GRADE, COMMENT:
        db.execute(delete(table).where(table.c.notebook_id.in_(notebooks)))
    db.execute(delete(SUBMITTED).where(SUBMITTED.c.assignment_id.in_(spare_ids)))
    db.execute(delete(SUBMISSION).where(SUBMISSION.c.id.in_(spare_ids)))
    db.execute(update(SUBMISSION).filter_by(student_id=old).values(student_id=new))
