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
        places = {cell: Place(notebook.name, cell.id) for cell in notebook.cells}
        marked = {cell: place for cell, place in places.items() if entry.is_marked(place)}
        copy = marked and copies.cells_if_of(course, lab, student, notebook, entry.grade.stamp)
        for cell, place in marked.items() if copy else ():
            answer = entry.grade.answer(place)
            if not recall(db, lab.name, student, place, answer):
                cells = copies.work_on(cell, notebook, copy or [])
                row = {"lab": lab.name, "student": student, "answer": answer, "cells": cells}
                db.execute(insert(schema.earlier_answer), row | place._asdict())


def recall(
    db: Connection, lab: str, student: str, place: Place, answer: str
) -> list[dict[str, Any]]:
    """The cells of the answer with this digest; none if it was not kept."""
    whose = {"lab": lab, "student": student, "answer": answer, **place._asdict()}
    return db.scalar(select(schema.earlier_answer.c.cells).filter_by(**whose)) or []
