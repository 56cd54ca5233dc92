"""Keep nbgrader's rows for a lab's notebooks and cells equal to the source, even with work in."""

import json
from typing import Any

from nbformat import from_dict
from nbgrader import api
from nbgrader.utils import compute_checksum, is_locked
from sqlalchemy import Connection, delete, select
from sqlalchemy.orm import Session

from course_utils.classroom.gradebook import boxes
from course_utils.classroom.gradebook.boxes import (
    ASSIGNMENT,
    COMMENT,
    GRADE,
    NOTEBOOK,
    SUBMITTED,
    BoxedCell,
)
from course_utils.grading.notebook.lab import Lab, Notebook, Place


def labs(db: Connection) -> list[str]:
    """The names of the labs that have been released."""
    return sorted(set(db.scalars(select(ASSIGNMENT.c.name).join(NOTEBOOK))))


def released(db: Connection, lab: str) -> set[str]:
    """The names of the lab's notebooks, as the gradebook has them."""
    query = select(NOTEBOOK.c.name).join(ASSIGNMENT).where(ASSIGNMENT.c.name == lab)
    return set(db.scalars(query))


def have_changed(db: Connection, lab: Lab) -> bool:
    """Whether `sync` would add or remove a box, or change a question's points."""
    wanted = {
        BoxedCell(Place(notebook.name, name), kind.__name__, columns.get("max_score", 0))
        for notebook in lab.notebooks
        for (kind, name), columns in _cell_rows(notebook).items()
        if kind is not api.SourceCell
    }
    return set(boxes.cells(db, lab.name).values()) != wanted


def sync(db: Connection, lab: Lab) -> None:
    """The boxes of a cell that is gone are deleted, so record what was typed in them first.

    A submission gets the boxes of a new cell when it is next graded.
    """
    with Session(db) as session:
        assignment = session.scalars(select(api.Assignment).filter_by(name=lab.name)).one()
        old = {row.name: row for row in assignment.notebooks}
        for notebook in lab.notebooks:
            row = old.pop(notebook.name, None) or api.Notebook(name=notebook.name)
            session.add(row)
            row.assignment, row.kernelspec = assignment, json.dumps(notebook.metadata["kernelspec"])
            _sync_cells(session, row, _cell_rows(notebook))
        for row in old.values():
            _sync_cells(session, row, {})
            session.execute(delete(SUBMITTED).filter_by(notebook_id=row.id))
            session.delete(row)
        session.flush()


def _sync_cells(session: Session, notebook: Any, wanted: dict[tuple[type, str], dict]) -> None:
    cells = [*notebook.grade_cells, *notebook.solution_cells, *notebook.task_cells]
    old = {(type(row), row.name): row for row in [*cells, *notebook.source_cells]}
    for (kind, name), columns in wanted.items():
        row = old.pop((kind, name), None) or kind(name=name, notebook=notebook)
        for column, value in columns.items():
            setattr(row, column, value)
        session.add(row)
    for row in old.values():
        for table in GRADE, COMMENT:
            session.execute(delete(table).filter_by(cell_id=row.id))
        session.delete(row)


def _cell_rows(notebook: Notebook) -> dict[tuple[type, str], dict]:
    """The rows that nbgrader's own release would write, by their table and name."""
    rows: dict[tuple[type, str], dict] = {}
    for cell in notebook.cells:
        kind = cell.released["cell_type"]
        if cell.points is not None:
            table = api.TaskCell if cell.meta.get("task") else api.GradeCell
            rows[table, cell.id] = {"max_score": cell.points, "cell_type": kind}
        if cell.role == "answer":
            rows[api.SolutionCell, cell.id] = {}
        if "checksum" in cell.meta and kind != "raw":
            text = cell.text if cell.role == "answer" else cell.source
            whole = from_dict(cell.released | {"source": text})
            rows[api.SourceCell, cell.id] = {
                "source": text,
                "checksum": compute_checksum(whole),
                "cell_type": kind,
                "locked": is_locked(whole),
            }
    return rows
