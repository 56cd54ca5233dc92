"""Marked answers that a resubmission replaces, kept so that a marker can compare the two."""

from typing import Any

from sqlalchemy import Connection, insert, select

from course_utils.classroom import copies
from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import schema
from course_utils.classroom.gradebook.ledger import Entry
from course_utils.grading.notebook.lab import Lab, Place


def keep(db: Connection, course: Course, lab: Lab, student: str, entry: Entry) -> None:
    """Keep each answer that bears a mark, if the graded copy is still there to take it from."""
    for notebook in lab.notebooks:
        copy = copies.cells_if_of(course, lab, student, notebook, entry.grade.stamp)
        for cell in notebook.cells if copy else ():
            place = Place(notebook.name, cell.id)
            answer = entry.grade.answer(place)
            if entry.is_marked(place) and recall(db, lab.name, student, place, answer) is None:
                row = {"lab": lab.name, "student": student, "answer": answer, **place._asdict()}
                cells = copies.work_on(cell, notebook, copy)
                db.execute(insert(schema.earlier_answer), row | {"cells": cells})


def recall(
    db: Connection, lab: str, student: str, place: Place, answer: str
) -> list[dict[str, Any]] | None:
    """The cells of the answer with this digest; None if it was not kept."""
    whose = {"lab": lab, "student": student, "answer": answer, **place._asdict()}
    return db.scalar(select(schema.earlier_answer.c.cells).filter_by(**whose))
