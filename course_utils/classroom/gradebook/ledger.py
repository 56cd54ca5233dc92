"""All that is stored on a student's lab, with what has been typed in the formgrader since."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from sqlalchemy import Connection

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import boxes, grades, hand_marks, rubrics
from course_utils.classroom.gradebook.boxes import Box
from course_utils.classroom.gradebook.database import open_lab
from course_utils.classroom.gradebook.grades import Grade
from course_utils.classroom.gradebook.hand_marks import HandMark, History
from course_utils.classroom.gradebook.only import Only
from course_utils.classroom.gradebook.rubrics import Rubric
from course_utils.grading.notebook.lab import Place

BATCH = 200  # students. While SQLite is being read, a marker's save must wait


@dataclass
class Entry:
    """One student's part of the gradebook, on one lab."""

    grade: Grade = field(default_factory=Grade)  # the latest, whether or not it is still current
    history: History = field(default_factory=lambda: defaultdict(list))
    boxes: dict[Place, Box] = field(default_factory=dict)
    rubrics: dict[Place, Rubric] = field(default_factory=dict)  # the lab's, as stored

    def in_force(self, place: Place, points: float) -> HandMark:
        """The hand mark on the answer that was last graded, out of these points."""
        return self.mark_on(self.grade.answer(place), place, points)

    def mark_on(self, answer: str, place: Place, points: float) -> HandMark:
        """The latest hand mark on any answer. Its rubric items count for what they weigh today."""
        mark = hand_marks.in_force(self.history.get(place, []), answer, points)
        if mark.adjustment is None or place not in self.rubrics:
            return mark
        score = self.rubrics[place].scaled(points).score(mark.rubric_items, mark.adjustment)
        return replace(mark, score=score)

    def is_marked(self, place: Place) -> bool:
        """Whether a person has ever said anything of the answer that was last graded."""
        return any(mark.answer == self.grade.answer(place) for mark in self.history[place])

    def typed(self) -> list[tuple[Place, HandMark]]:
        """The marks that are in the formgrader's boxes and not yet in the history."""
        found = []
        for place, box in self.boxes.items():
            if box.is_empty and not self.history.get(place):
                continue
            mark = self.in_force(place, box.points)
            if changes := box.typed_over(mark):
                if "score" in changes:
                    changes |= {"rubric_items": [], "adjustment": None}
                    changes |= {"overrode": self.grade.fraction(place)}
                changes |= {"out_of": box.points, "marker": "", "time": now()}
                found.append((place, replace(mark, **changes)))
        return found

    def note(self, marks: list[tuple[Place, HandMark]]) -> None:
        """Add marks to this copy of the history. The gradebook is not touched."""
        for place, mark in marks:
            self.history[place].append(mark)


def read(
    db: Connection, lab: str, only: Only = None, lock: bool = False, at: Place | None = None
) -> dict[str, Entry]:
    """Each student's entry as stored, and an empty one for anyone else. To write, pass `lock`.

    If it is `at` one cell, it has no other's box or history.
    """
    stored = rubrics.read(db, lab)
    entries: dict[str, Entry] = defaultdict(lambda: Entry(rubrics=stored))
    if only == []:
        return entries
    for student, found in boxes.read(db, lab, only, lock, at).items():
        entries[student].boxes = found
    for student, grade in grades.latest(db, lab, only).items():
        entries[student].grade = grade
    for student, history in hand_marks.read(db, lab, only, at).items():
        entries[student].history = history
    return entries


def recorded(db: Connection, lab: str, only: Only = None) -> list[str]:
    """The students who have a grade or boxes on the lab, by id."""
    return sorted({*boxes.students(db, lab, only), *grades.in_turn(db, lab, only)})


def each(
    course: Course, lab: str, students: list[str], at: Place | None = None
) -> Iterator[tuple[str, Entry]]:
    """As `read`, a few at a time. The gradebook is not held while the caller works on them."""
    for start in range(0, len(students), BATCH):
        batch = students[start : start + BATCH]
        with open_lab(course, lab) as db:
            entries = read(db, lab, batch, at=at)
        yield from ((student, entries[student]) for student in batch)


def record(
    db: Connection, lab: str, student: str, entry: Entry, marks: list[tuple[Place, HandMark]]
) -> None:
    """Add marks to the history, both stored and in the entry."""
    hand_marks.add(db, lab, student, marks)
    entry.note(marks)


def mirror(db: Connection, entry: Entry, rescore: bool = False) -> None:
    """Have the boxes show the marks in force, and with `rescore` the entry's automatic scores.

    Whatever was typed in them must have been recorded first, in this same transaction.
    """
    contents = []
    for place, box in entry.boxes.items():
        mark, automatic = entry.grade.mark(place), box.auto_score
        if rescore:
            automatic = mark.score(box.points) if mark else None
        contents.append((box, automatic, entry.in_force(place, box.points)))
    boxes.show(db, contents)


def now() -> datetime:
    """The time as the gradebook keeps it: in UTC, with no zone."""
    return datetime.now(UTC).replace(tzinfo=None)
