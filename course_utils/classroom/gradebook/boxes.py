"""nbgrader's rows of scores and comments, which are the formgrader's boxes.

They mirror our tables. So a box that differs from the mark in force has been typed in since.
The formgrader saves to a row by its id. A row gets a new id when its mark or its answer is changed
from elsewhere, so a page that was open by then can no longer save over it.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from nbgrader.api import new_uuid
from sqlalchemy import Connection, Select, Table, bindparam, func, insert, select, update

from course_utils.classroom.gradebook.hand_marks import HandMark
from course_utils.classroom.gradebook.schema import NBGRADER
from course_utils.grading.notebook.lab import Place

ASSIGNMENT, NOTEBOOK, CELL = NBGRADER["assignment"], NBGRADER["notebook"], NBGRADER["base_cell"]
SUBMISSION, SUBMITTED = NBGRADER["submitted_assignment"], NBGRADER["submitted_notebook"]
GRADE, COMMENT = NBGRADER["grade"], NBGRADER["comment"]
GRADE_CELL, TASK_CELL = NBGRADER["grade_cells"], NBGRADER["task_cells"]


@dataclass
class Box:
    """What nbgrader holds on one cell of one student's. A cell may lack either of the two rows."""

    grade_id: str | None = None
    points: float = 0
    auto_score: float | None = None
    manual_score: float | None = None
    extra_credit: float | None = None
    needs_manual_grade: bool = False

    comment_id: str | None = None
    manual_comment: str | None = None

    def typed_over(self, mark: HandMark) -> dict[str, Any]:
        """The fields of the mark in force that have been changed here, with their new values."""
        score = self.manual_score if self.points else self.manual_score or None  # 0 of 0 is no mark
        typed: dict[str, Any] = {}
        if self.grade_id:
            typed |= {"score": score, "extra_credit": self.extra_credit}
        if self.comment_id:
            typed |= {"comment": self.manual_comment or None}
        return {name: value for name, value in typed.items() if _differ(value, getattr(mark, name))}


def read(db: Connection, lab: str, only: str | None, lock: bool) -> dict[str, dict[Place, Box]]:
    """Each student's boxes. With `lock`, the formgrader's saves wait for this transaction's end."""
    points = func.coalesce(GRADE_CELL.c.max_score, TASK_CELL.c.max_score, 0)
    scores = "auto_score", "manual_score", "extra_credit", "needs_manual_grade"
    grades = _of_lab(GRADE, lab, only, lock).add_columns(points, *GRADE.c[scores])
    for table in GRADE_CELL, TASK_CELL:
        grades = grades.outerjoin(table, table.c.id == CELL.c.id)
    found: dict[str, dict[Place, Box]] = defaultdict(dict)
    for student, notebook, cell, *values in db.execute(grades):
        found[student][Place(notebook, cell)] = Box(*values)
    comments = _of_lab(COMMENT, lab, only, lock).add_columns(COMMENT.c.manual_comment)
    for student, notebook, cell, row, text in db.execute(comments):
        box = found[student].setdefault(Place(notebook, cell), Box())
        box.comment_id, box.manual_comment = row, text
    return found


def show(db: Connection, contents: list[tuple[Box, float | None, HandMark]]) -> None:
    """Put an automatic score and a hand mark in each box. Only what differs is written."""
    grades, comments = [], []
    for box, automatic, mark in contents:
        row = {
            "auto_score": automatic,
            "manual_score": mark.score,
            "extra_credit": mark.extra_credit,
            "needs_manual_grade": automatic is None and mark.score is None,
        }
        if box.grade_id and any(_differ(value, getattr(box, name)) for name, value in row.items()):
            is_overtaken = box.typed_over(mark).keys() - {"comment"}
            row_id = new_uuid() if is_overtaken else box.grade_id
            grades.append(row | {"row": box.grade_id, "id": row_id})
        if box.comment_id and (box.manual_comment or None) != mark.comment:
            comments.append(
                {"manual_comment": mark.comment, "row": box.comment_id, "id": new_uuid()}
            )
    for table, rows in (GRADE, grades), (COMMENT, comments):
        if rows:
            db.execute(update(table).where(table.c.id == bindparam("row")), rows)


def renew(db: Connection, box: Box) -> None:
    """Give the box's rows new ids, as it now stands beside another answer."""
    for table, row in (GRADE, box.grade_id), (COMMENT, box.comment_id):
        db.execute(update(table).filter_by(id=row).values(id=new_uuid()))


def scores(db: Connection, lab: str, place: Place) -> dict[str, tuple[float | None, float | None]]:
    """Each student's automatic score and score by hand, on one question."""
    query = _of_lab(GRADE, lab, None, lock=False)
    query = query.where(NOTEBOOK.c.name == place.notebook, CELL.c.name == place.cell)
    query = query.with_only_columns(SUBMISSION.c.student_id, *GRADE.c["auto_score", "manual_score"])
    return {student: (automatic, by_hand) for student, automatic, by_hand in db.execute(query)}


def make(db: Connection, lab: str, student: str) -> None:
    """Give the student a submission with every box that it lacks, empty."""
    assignment = db.scalar(select(ASSIGNMENT.c.id).filter_by(name=lab))
    submission = _row(db, SUBMISSION, assignment_id=assignment, student_id=student)
    for notebook in db.scalars(select(NOTEBOOK.c.id).filter_by(assignment_id=assignment)).all():
        work = _row(db, SUBMITTED, assignment_id=submission, notebook_id=notebook)
        for table, other_kind in (GRADE, "SolutionCell"), (COMMENT, "GradeCell"):
            lacking = select(CELL.c.id).where(
                CELL.c.notebook_id == notebook,
                CELL.c.type != other_kind,
                CELL.c.id.not_in(select(table.c.cell_id).filter_by(notebook_id=work)),
            )
            if rows := [{"cell_id": cell, "notebook_id": work} for cell in db.scalars(lacking)]:
                db.execute(insert(table), rows)


def _of_lab(table: Table, lab: str, only: str | None, lock: bool) -> Select:
    query = (
        select(SUBMISSION.c.student_id, NOTEBOOK.c.name, CELL.c.name, table.c.id)
        .join_from(ASSIGNMENT, SUBMISSION)
        .join(SUBMITTED, SUBMITTED.c.assignment_id == SUBMISSION.c.id)
        .join(NOTEBOOK, NOTEBOOK.c.id == SUBMITTED.c.notebook_id)
        .join(table, table.c.notebook_id == SUBMITTED.c.id)
        .join(CELL, CELL.c.id == table.c.cell_id)
        .where(ASSIGNMENT.c.name == lab)
        .where(CELL.c.notebook_id == NOTEBOOK.c.id)  # always so, but it lets an index be used
    )
    if only is not None:
        query = query.where(SUBMISSION.c.student_id == only)
    return query.with_for_update(of=table) if lock else query


def _row(db: Connection, table: Table, **columns: Any) -> str:
    """The id of the row with these values, which is made if there is none."""
    found = db.scalar(select(table.c.id).filter_by(**columns))
    if found is None:
        db.execute(insert(table), columns | {"id": (found := new_uuid())})
    return found


def _differ(one: object, other: object) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        return not math.isclose(one, other, rel_tol=1e-6)  # a database may keep single precision
    return one != other
