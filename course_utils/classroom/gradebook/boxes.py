"""nbgrader's rows of scores and comments, which are the formgrader's boxes.

They mirror our tables. So a box that differs from the mark in force has been typed in since.
The formgrader saves to a row by its id. A row gets a new id when its mark or its answer is changed
from elsewhere, so a page that was open by then can no longer save over it.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from nbgrader.api import new_uuid
from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Table,
    bindparam,
    func,
    insert,
    select,
    update,
)

from course_utils.classroom.gradebook.hand_marks import HandMark
from course_utils.classroom.gradebook.only import Only, among
from course_utils.classroom.gradebook.schema import NBGRADER
from course_utils.grading.notebook.lab import Place

ASSIGNMENT, NOTEBOOK, CELL = NBGRADER["assignment"], NBGRADER["notebook"], NBGRADER["base_cell"]
SUBMISSION, SUBMITTED = NBGRADER["submitted_assignment"], NBGRADER["submitted_notebook"]
GRADE, COMMENT = NBGRADER["grade"], NBGRADER["comment"]
GRADE_CELL, TASK_CELL = NBGRADER["grade_cells"], NBGRADER["task_cells"]


class BoxedCell(NamedTuple):
    """One of nbgrader's rows for a cell. A written question has two, of different kinds."""

    place: Place
    kind: str
    points: float


@dataclass(slots=True)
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

    @property
    def is_empty(self) -> bool:
        """Whether it holds nothing of a person's."""
        return self.manual_score is None and self.extra_credit is None and not self.manual_comment

    def typed_over(self, mark: HandMark) -> dict[str, Any]:
        """The fields of the mark in force that have been changed here, with their new values."""
        score = self.manual_score if self.points else self.manual_score or None  # 0 of 0 is no mark
        typed: dict[str, Any] = {}
        if self.grade_id:
            typed |= {"score": score, "extra_credit": self.extra_credit}
        if self.comment_id:
            typed |= {"comment": self.manual_comment or None}
        return {name: value for name, value in typed.items() if _differ(value, getattr(mark, name))}


def read(
    db: Connection, lab: str, only: Only, lock: bool, at: Place | None
) -> dict[str, dict[Place, Box]]:
    """Each student's boxes. With `lock`, the formgrader's saves wait for this transaction's end."""
    found: dict[str, dict[Place, Box]] = defaultdict(dict)
    known, work = cells(db, lab, at), submitted(lab, only)
    owners = _owners(db, work)
    scores = "auto_score", "manual_score", "extra_credit", "needs_manual_grade"
    query = _rows(GRADE, known, work, lock, "id", *scores)
    for notebook, cell, row, *values in db.execute(query).all():
        found[owners[notebook]][known[cell].place] = Box(row, known[cell].points, *values)
    query = _rows(COMMENT, known, work, lock, "id", "manual_comment")
    for notebook, cell, row, text in db.execute(query).all():
        box = found[owners[notebook]].setdefault(known[cell].place, Box())
        box.comment_id, box.manual_comment = row, text
    return found


def cells(db: Connection, lab: str, at: Place | None = None) -> dict[str, BoxedCell]:
    """The lab's cells that have boxes, or the one `at` this place, by nbgrader's ids."""
    points = func.coalesce(GRADE_CELL.c.max_score, TASK_CELL.c.max_score, 0).label("points")
    query = select(*CELL.c["id", "name", "type"], NOTEBOOK.c.name.label("notebook"), points)
    query = query.join_from(ASSIGNMENT, NOTEBOOK).join(CELL).where(ASSIGNMENT.c.name == lab)
    for table in GRADE_CELL, TASK_CELL:
        query = query.outerjoin(table, table.c.id == CELL.c.id)
    if at:
        query = query.where(NOTEBOOK.c.name == at.notebook, CELL.c.name == at.cell)
    rows = db.execute(query)
    return {row.id: BoxedCell(Place(row.notebook, row.name), row.type, row.points) for row in rows}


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


def by_hand(
    db: Connection, lab: str, at: Place | None = None, overrides: bool = False
) -> dict[Place, dict[str, float | None]]:
    """The scores that the grader leaves to a person, by question and student; None until given.

    With `overrides`, also those that a person has given in place of the grader's.
    """
    known, work = cells(db, lab, at), submitted(lab, None)
    is_wanted: ColumnElement[bool] = GRADE.c.auto_score.is_(None)
    if overrides:
        is_wanted |= GRADE.c.manual_score.is_not(None)
    query = _rows(GRADE, known, work, False, "manual_score").where(is_wanted)
    found: dict[Place, dict[str, float | None]] = defaultdict(dict)
    owners = _owners(db, work)
    for notebook, cell, score in db.execute(query).all():
        found[known[cell].place][owners[notebook]] = score
    return found


def students(db: Connection, lab: str, only: Only = None) -> set[str]:
    """Those who have boxes."""
    query = select(SUBMISSION.c.student_id).join(ASSIGNMENT).where(ASSIGNMENT.c.name == lab)
    return set(db.scalars(query.where(among(SUBMISSION.c.student_id, only))))


def submitted(lab: str, only: Only) -> Select:
    """The query for the `id` and `student_id` of nbgrader's submitted notebooks."""
    query = select(SUBMITTED.c.id, SUBMISSION.c.student_id).join_from(ASSIGNMENT, SUBMISSION)
    query = query.join(SUBMITTED).where(ASSIGNMENT.c.name == lab)
    query = query.where(SUBMITTED.c.notebook_id.in_(select(NOTEBOOK.c.id)))  # for the index's sake
    return query.where(among(SUBMISSION.c.student_id, only))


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


def _owners(db: Connection, work: Select) -> dict[str, str]:
    return {row.id: row.student_id for row in db.execute(work).all()}


def _rows(table: Table, cells: dict, work: Select, lock: bool, *columns: str) -> Select:
    """By both parts of the table's index. Left to join, SQLite may read every row of every lab."""
    query = select(*table.c["notebook_id", "cell_id", *columns]).where(table.c.cell_id.in_(cells))
    query = query.where(table.c.notebook_id.in_(work.with_only_columns(SUBMITTED.c.id)))
    return query.with_for_update() if lock else query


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
