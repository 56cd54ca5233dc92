"""What markers change: marks and rubrics. Each function is one transaction, made or refused."""

from dataclasses import replace

from sqlalchemy import Connection

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import hand_marks, ledger, rubrics
from course_utils.classroom.gradebook.database import open_lab
from course_utils.classroom.gradebook.hand_marks import HandMark
from course_utils.classroom.gradebook.rubrics import Rubric
from course_utils.errors import CourseError
from course_utils.grading.notebook.lab import Lab, Place


class Overtaken(CourseError):
    """What the marker was looking at has changed since, so they must look again."""


def give(
    course: Course,
    lab: Lab,
    place: Place,
    students: list[str],
    mark: HandMark,
    over: str | None = None,
    rubric: Rubric | None = None,
) -> None:
    """Give these students one mark, for the answer that they share.

    Raises `Overtaken` unless `mark.answer` is the answer last graded, `over` (if given) is the
    digest of the mark in force, and `rubric` (needed with an adjustment) is still the question's.
    """
    with open_lab(course, lab.name, write=True) as db:
        if rubric and not _require_in_force(db, lab, place, rubric):
            rubrics.add(db, lab.name, place, rubric, mark.marker, ledger.now())
        entries = ledger.read(db, lab.name, students, lock=True, at=place)
        for student in dict.fromkeys(students):
            entry = entries[student]
            if not mark.answer or mark.answer != entry.grade.answer(place):
                raise Overtaken("This answer has changed since it was read.")
            ledger.record(db, lab.name, student, entry, entry.typed())
            present = entry.in_force(place, mark.out_of)
            if present.digest == mark.digest:  # as when a save is repeated for want of a reply
                continue
            if over not in (None, present.digest):
                who = present.marker or "Someone in the formgrader"
                raise Overtaken(f"{who} has marked this answer since it was read.")
            given = replace(mark, overrode=entry.grade.fraction(place), time=ledger.now())
            ledger.record(db, lab.name, student, entry, [(place, given)])
            ledger.mirror(db, entry)


def revise(course: Course, lab: Lab, place: Place, old: Rubric, new: Rubric, marker: str) -> int:
    """Replace a question's rubric, and return how many students' scores that changes.

    Raises `Overtaken` unless `old` is still its rubric.
    """
    changed = 0
    with open_lab(course, lab.name, write=True) as db:
        _require_in_force(db, lab, place, old)
        marked = hand_marks.students(db, lab.name, place)
        for student, entry in ledger.read(db, lab.name, marked, lock=True, at=place).items():
            ledger.record(db, lab.name, student, entry, entry.typed())
            before = entry.in_force(place, new.out_of).score
            entry.rubrics = entry.rubrics | {place: new}
            changed += entry.in_force(place, new.out_of).score != before
            ledger.mirror(db, entry)
        rubrics.add(db, lab.name, place, new, marker, ledger.now())
    return changed


def _require_in_force(db: Connection, lab: Lab, place: Place, rubric: Rubric) -> bool:
    """Refuse a rubric that differs from the stored one. Returns whether there is one."""
    stored = rubrics.read(db, lab.name).get(place)
    if stored and stored.scaled(rubric.out_of).digest != rubric.digest:
        raise Overtaken("The rubric has changed since it was read.")
    return stored is not None
