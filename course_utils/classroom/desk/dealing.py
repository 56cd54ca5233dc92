"""Hand a marker an answer, with all those identical to it, and hold them against other markers."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from course_utils.classroom.desk.context import Question
from course_utils.classroom.desk.pile import Pile, work_of
from course_utils.classroom.gradebook import claims, ledger
from course_utils.classroom.gradebook.claims import Sitting
from course_utils.classroom.gradebook.database import open_lab
from course_utils.classroom.gradebook.hand_marks import HandMark
from course_utils.classroom.gradebook.ledger import Entry
from course_utils.classroom.gradebook.standing import is_current
from course_utils.errors import CourseError


@dataclass(frozen=True)
class Dealt:
    """An answer on a marker's desk."""

    students: list[str]  # all who gave it and have the same mark; the rest is about the first
    entry: Entry
    cells: list[dict[str, Any]]
    precedent: HandMark | None  # a mark that an identical answer has, if this one waits for one
    holder: str  # another marker who has it open, if there is one


def deal_next(
    question: Question, sitting: Sitting, pile: Pile, like: str, skipped: list[str]
) -> Dealt | None:
    """The first in `Pile.waiting` that no one else has; None if there is none."""
    lab, waiting = question.lab.name, pile.waiting(like, skipped)
    with open_lab(question.course, lab, write=True) as db:
        others = claims.of_others(db, lab, question.place, sitting)
        held = {gist.fingerprint for student in others if (gist := pile.gist(student))}
        for student in waiting:
            if not (gist := pile.gist(student)) or gist.fingerprint in held:
                continue
            dealt = _deal(db, question, student, pile, others)
            if dealt and _waits(question, dealt.entry):  # the pile was read a moment ago
                claims.take(db, lab, question.place, sitting, dealt.students)
                return dealt
        claims.release(db, sitting)
    return None


def deal(question: Question, sitting: Sitting, student: str, pile: Pile | None) -> Dealt:
    """This student's answer, marked or not, with any in the pile that are identical to it."""
    lab = question.lab.name
    with open_lab(question.course, lab, write=True) as db:
        others = claims.of_others(db, lab, question.place, sitting)
        if not (dealt := _deal(db, question, student, pile, others)):
            raise CourseError(
                f"This student has no graded copy of their latest work: run `course grade {lab}`."
            )
        claims.take(db, lab, question.place, sitting, [] if dealt.holder else dealt.students)
    return dealt


def _deal(
    db: Connection, question: Question, student: str, pile: Pile | None, others: dict[str, str]
) -> Dealt | None:
    entry = _entries(db, question, [student]).get(student)
    if not (entry and (cells := work_of(question, student, entry.grade.stamp))):
        return None
    mark = entry.in_force(question.place, question.points)
    students, precedent = [student], None
    twins = pile.twins(db, student, mark.answer) if pile else []
    for twin, theirs in _entries(db, question, twins).items():
        if theirs.grade.answer(question.place) != mark.answer:
            continue
        their_mark = theirs.in_force(question.place, question.points)
        if their_mark.digest == mark.digest:
            students.append(twin)
        elif their_mark.score is not None and not _is_exception(their_mark, entry):
            precedent = their_mark if _waits(question, entry) else None
    holder = next((others[one] for one in students if one in others), "")
    return Dealt(students, entry, cells, precedent, holder)


def _entries(db: Connection, question: Question, students: list[str]) -> dict[str, Entry]:
    """The entries of those whose grade is current, with what was typed in the formgrader."""
    course, lab, found = question.course, question.lab, {}
    entries = ledger.read(db, lab.name, students)
    for student in students:
        entry = entries[student]
        entry.note(entry.typed())
        if is_current(lab, course.submission(lab, student), entry):
            found[student] = entry
    return found


def _is_exception(mark: HandMark, twin: Entry) -> bool:
    """Whether a marker gave it apart from this identical answer, which was there at the time."""
    return bool(mark.marker and mark.time and twin.grade.time and twin.grade.time < mark.time)


def _waits(question: Question, entry: Entry) -> bool:
    by_hand = entry.in_force(question.place, question.points).score
    return by_hand is None and entry.grade.fraction(question.place) is None
