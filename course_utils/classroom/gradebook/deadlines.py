"""When work was due, and when it came. nbgrader's own rows hold all of it that they can."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from course_utils.classroom.gradebook import boxes, schema
from course_utils.classroom.gradebook.boxes import ASSIGNMENT, SUBMISSION, SUBMITTED
from course_utils.classroom.gradebook.only import Only, among


@dataclass
class Timing:
    """One student's, in UTC."""

    due: datetime | None
    extension: timedelta | None = None
    handed_in: datetime | None = None  # as last stored; the submission's own file outranks it

    def seconds_late(self, time: datetime | None) -> float | None:
        """How late work from this time is; None if that, or the deadline, is not known."""
        if not (self.due and time):
            return None
        return max(0, (time - self.due - (self.extension or timedelta())).total_seconds())


def read(db: Connection, lab: str, only: Only = None) -> dict[str, Timing]:
    """Any student's timing on the lab, or that of `only` these."""
    assignment, due = db.execute(select(*ASSIGNMENT.c["id", "duedate"]).filter_by(name=lab)).one()
    found: dict[str, Timing] = defaultdict(lambda: Timing(due))
    work = select(SUBMISSION).filter_by(assignment_id=assignment)
    for row in db.execute(work.where(among(SUBMISSION.c.student_id, only))):
        found[row.student_id] = Timing(due, row.extension, row.timestamp)
    in_advance = select(schema.extension).filter_by(lab=lab)
    for row in db.execute(in_advance.where(among(schema.extension.c.student, only))):
        timing = found[row.student]
        timing.extension = timing.extension or timedelta(seconds=row.seconds)
    return found


def waiting(db: Connection) -> list[str]:
    """The students who have an extension for a lab that they have not handed in."""
    return list(db.scalars(select(schema.extension.c.student)))


def set_due(db: Connection, lab: str, due: datetime) -> None:
    """Set the lab's deadline, in UTC."""
    db.execute(update(ASSIGNMENT).filter_by(name=lab).values(duedate=due))


def extend(db: Connection, lab: str, student: str, extension: timedelta) -> None:
    """Set the student's extension, in place of any other, whether or not they have handed in."""
    db.execute(delete(schema.extension).filter_by(lab=lab, student=student))
    assignment = select(ASSIGNMENT.c.id).filter_by(name=lab).scalar_subquery()
    work = update(SUBMISSION).filter_by(assignment_id=assignment, student_id=student)
    if not db.execute(work.values(extension=extension or None)).rowcount:
        row = {"lab": lab, "student": student, "seconds": extension.total_seconds()}
        db.execute(insert(schema.extension), row)


def hand_over(db: Connection, lab: str, student: str) -> None:
    """Move an extension that was given in advance onto the submission, which there now is."""
    in_advance = select(schema.extension.c.seconds).filter_by(lab=lab, student=student)
    if (seconds := db.scalar(in_advance)) is not None:
        extend(db, lab, student, timedelta(seconds=seconds))


def show(db: Connection, lab: str, lateness: dict[str, tuple[datetime | None, float]]) -> None:
    """Copy each student's time and penalty to nbgrader's rows, for its own commands to see.

    nbgrader adds up its notebooks' penalties, so the first one bears it all.
    """
    query = boxes.submitted(lab, list(lateness)).order_by(SUBMITTED.c.notebook_id)
    query = query.add_columns(*SUBMISSION.c["id", "timestamp"], SUBMITTED.c.late_submission_penalty)
    times, penalties, charged = [], [], set()
    for notebook, student, submission, old_time, old_penalty in db.execute(query):
        time, penalty = lateness[student]
        if student in charged:
            penalty = 0
        charged.add(student)
        if time != old_time:
            times.append({"row": submission, "timestamp": time})
        if penalty != (old_penalty or 0):
            penalties.append({"row": notebook, "late_submission_penalty": penalty or None})
    for table, rows in (SUBMISSION, times), (SUBMITTED, penalties):
        if rows:
            db.execute(update(table).where(table.c.id == bindparam("row")), rows)
