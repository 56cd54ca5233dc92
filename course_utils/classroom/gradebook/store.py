"""Every change to a grade, other than those in `marking`. Each is made in one transaction."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, timedelta
from uuid import uuid4

from sqlalchemy import Connection

from course_utils.classroom import copies, copying
from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import (
    boxes,
    deadlines,
    earlier,
    evidence,
    grades,
    hand_marks,
    ledger,
    people,
    questions,
    rubrics,
    version1,
)
from course_utils.classroom.gradebook.database import open_lab
from course_utils.classroom.gradebook.evidence import Evidence
from course_utils.classroom.gradebook.grades import Grade
from course_utils.classroom.gradebook.ledger import Entry
from course_utils.classroom.gradebook.standing import Standing
from course_utils.classroom.submission import Submission
from course_utils.classroom.times import show_time
from course_utils.errors import CourseError
from course_utils.grading.job import Graded
from course_utils.grading.notebook.lab import Lab, Place
from course_utils.grading.notebook.read import Unreadable


def prepare(course: Course, lab: Lab, releasing: bool = False) -> list[str]:
    """Take in the formgrader's marks, then have the gradebook's questions follow the source.

    Call it before grading. It returns what a TA should know. Only a release can add a notebook:
    a draft in the source folder would otherwise score 0 for everyone.
    """
    unsettled = _unsettled(course, lab)  # first, so that no marker waits for the whole class
    with open_lab(course, lab.name, write=True) as db:
        released = questions.released(db, lab.name)
        if (new := [nb.file for nb in lab.notebooks if nb.name not in released]) and not releasing:
            raise CourseError(
                f"{', '.join(new)} has not been released with {lab.name}: move it out of the "
                f"source folder, or run `nbgrader generate_assignment {lab.name}`."
            )
        only = None if questions.have_changed(db, lab) else unsettled
        entries = ledger.read(db, lab.name, only, lock=True)
        for student, entry in entries.items():
            if entry.grade == Grade() and entry.typed():
                # Stock nbgrader graded this. Its copies show which answers the marks are for.
                entry.grade = Grade(notebooks=copies.read_stock(course, lab, student))
                grades.add(db, lab.name, student, entry.grade)
            ledger.record(db, lab.name, student, entry, entry.typed())
            # `nbgrader autograde` deletes a student's copies before `store` could see them.
            _keep_marked_answers(db, course, lab, course.submission(lab, student), entry)
        notices = _reweighted(lab, entries)
        _follow_renamed_notebooks(db, lab, released, entries)
        questions.sync(db, lab)
        for entry in ledger.read(db, lab.name, only, lock=True).values():
            ledger.mirror(db, entry)
    return notices


def store(course: Course, lab: Lab, work: Submission, graded: Graded) -> None:
    """Make this the student's grade. A hand mark stays in force if its answer is unchanged."""
    student, stamp = work.student, uuid4().hex
    if course.folder("autograded", lab.name, student).exists():
        with open_lab(course, lab.name, write=True) as db:  # apart, so no marker waits for the disk
            old = ledger.read(db, lab.name, student)[student]
            old.note(old.typed())
            _keep_marked_answers(db, course, lab, work, old)
    copies.write(course, lab, work, graded, stamp)  # until the commit, no grade bears this stamp
    grader, found = course.grader_digest(lab), Evidence()
    with suppress(Unreadable):
        found = copying.examine(lab, list(work.read(course.settings.notebook_mb).values()))
    grade = Grade(work.digest, lab.digest, grader, graded.cause, graded.notebooks, stamp)
    with open_lab(course, lab.name, write=True) as db:
        people.enrol(db, student)
        old = ledger.read(db, lab.name, student, lock=True)[student]
        ledger.record(db, lab.name, student, old, old.typed())
        renamed = _same_answers(old, grade, work)
        renamed |= version1.same_answers(course, lab, work, old, grade)
        for (place, before), after in renamed.items():
            hand_marks.rename_answer(db, lab.name, student, place, before, after)
        for place, box in old.boxes.items():
            if old.grade.answer(place) != grade.answer(place):
                boxes.renew(db, box)
        unverified = any(not before for _, before in renamed)
        grades.add(db, lab.name, student, replace(grade, unverified=unverified, time=ledger.now()))
        evidence.keep(db, lab.name, student, found)
        if not graded.cause:
            boxes.make(db, lab.name, student)
            deadlines.hand_over(db, lab.name, student)
        ledger.mirror(db, ledger.read(db, lab.name, student)[student], rescore=True)


def extend(course: Course, lab: Lab, student: str, days: float) -> None:
    """Move a student's deadline by this many days in all, before or after they hand in.

    They are days on the course's clocks, even if those change meanwhile.
    """
    with open_lab(course, lab.name, write=True) as db:
        extension = timedelta(days=days)
        if due := deadlines.read(db, lab.name, student)[student].due:
            later = show_time(due, course.zone) + extension
            extension = later.astimezone(UTC).replace(tzinfo=None) - due
        deadlines.extend(db, lab.name, student, extension)


def show_lateness(course: Course, lab: Lab, standings: list[Standing]) -> None:
    """Let nbgrader's own commands see these times and penalties. Ours never read them back."""
    lateness = {s.student: (s.handed_in, s.penalty) for s in standings if s.scores}
    with open_lab(course, lab.name, write=True) as db:
        deadlines.show(db, lab.name, lateness)


def _unsettled(course: Course, lab: Lab) -> list[str]:
    """Those with marks that are in the formgrader alone, or on work that has been replaced."""
    with open_lab(course, lab.name) as db:
        students = ledger.recorded(db, lab.name)
    return [
        student
        for student, entry in ledger.each(course, lab.name, students)
        if entry.typed() or _has_replaced_marked_work(course.submission(lab, student), entry)
    ]


def _has_replaced_marked_work(work: Submission, entry: Entry) -> bool:
    return any(entry.history.values()) and not work.has_digest(entry.grade.work)


def _keep_marked_answers(
    db: Connection, course: Course, lab: Lab, work: Submission, entry: Entry
) -> None:
    """Keep them if the student has handed in other work since they were graded."""
    if _has_replaced_marked_work(work, entry):
        earlier.keep(db, course, lab, work.student, entry)


def _same_answers(old: Entry, new: Grade, work: Submission) -> dict[tuple[Place, str], str]:
    """The marked answers that the new grade knows by another digest, though they are the same.

    That is all of them if the same files were graded, and any whose digest was never known.
    """
    found = {}
    for place, history in old.history.items():
        before, after = old.grade.answer(place), new.answer(place)
        is_same = work.has_digest(old.grade.work) or not before
        if is_same and after not in ("", before) and any(m.answer == before for m in history):
            found[place, before] = after
    return found


def _reweighted(lab: Lab, entries: dict[str, Entry]) -> list[str]:
    marked = {
        (place, box.points)
        for entry in entries.values()
        for place, box in entry.boxes.items()
        if box.manual_score is not None and box.points
    }
    notices = []
    for key, points in lab.questions.items():
        if any(place == lab.places[key] and before != points for place, before in marked):
            fate = "scaled" if points else "set aside"
            notices.append(f"{key} is now out of {points:g}: its hand marks were {fate}.")
    return notices


def _follow_renamed_notebooks(
    db: Connection, lab: Lab, released: set[str], entries: dict[str, Entry]
) -> None:
    """Marks in a notebook that goes move to a notebook that comes, if just one has their cell."""
    marked = {place for entry in entries.values() for place, had in entry.history.items() if had}
    gone = released - {notebook.name for notebook in lab.notebooks}
    fresh = [
        new for new in lab.places.values() if new.notebook not in released and new not in marked
    ]
    for old in (place for place in marked if place.notebook in gone):
        if len(found := [new for new in fresh if new.cell == old.cell]) == 1:
            hand_marks.move(db, lab.name, old, found[0])
            rubrics.move(db, lab.name, old, found[0])
