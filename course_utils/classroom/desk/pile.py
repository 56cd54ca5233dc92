"""One question's answers that are for a person to mark: which are the same, and which are alike."""

import html
import re
import sys
from dataclasses import dataclass
from functools import lru_cache
from itertools import filterfalse, islice
from typing import Any

from sqlalchemy import Connection

from course_utils.classroom import copies
from course_utils.classroom.desk.context import Question
from course_utils.classroom.gradebook import boxes, grades
from course_utils.classroom.gradebook.database import open_lab
from course_utils.grading.notebook.answers import digest

OPENING = 160  # characters of an answer that stand for it in a list
AT_A_TIME = 100  # graded copies that are read ahead while a marker waits


@dataclass(frozen=True)
class Gist:
    """Enough of an answer to compare it with others."""

    fingerprint: str  # of all that a marker is shown, pictures and output too
    words: frozenset[str]
    opening: str

    def likeness(self, other: "Gist") -> float:
        """The share of their words that the two have in common."""
        shared = len(self.words & other.words)
        return shared / (len(self.words) + len(other.words) - shared or 1)


class Pile:
    """The answers that wait for a person or have had one, as of now.

    A graded copy is read only when its answer is wanted, and a few more at each `waiting`. So a
    question opens at once in a class of any size.
    """

    def __init__(self, question: Question) -> None:
        lab, place = question.lab, question.place
        with open_lab(question.course, lab.name) as db:
            scores = boxes.by_hand(db, lab.name, place, overrides=True)[place]
            self._stamps = grades.stamps(db, lab.name, lab.digest)
        students = sorted((scores.keys() & self._stamps.keys()) - question.course.excluded)
        self.scores = {student: scores[student] for student in students}  # None while one waits
        self._question, self._gists = question, _gists_of(question)

    @property
    def left(self) -> list[str]:
        """Those whose answers are still to mark."""
        return [student for student, score in self.scores.items() if score is None]

    def gist(self, student: str) -> Gist | None:
        """None if the student has no answer in the pile that can be shown."""
        if student not in self.scores:
            return None
        stamp = self._stamps[student]
        if not self._is_read(student):
            self._gists[student, stamp] = _gist(self._question, student, stamp)
        return self._gists[student, stamp]

    def waiting(self, like: str, skipped: list[str]) -> list[str]:
        """Those still to mark: the most like this student's first, and the skipped last."""
        turns, last = {student: turn for turn, student in enumerate(skipped, 1)}, self.gist(like)
        for student in islice(filterfalse(self._is_read, self.left), AT_A_TIME):
            self.gist(student)

        def rank(student: str) -> tuple[int, float]:
            gist = self._gists.get((student, self._stamps[student]))
            return turns.get(student, 0), -gist.likeness(last) if gist and last else 0

        return sorted(self.left, key=rank)

    def twins(self, db: Connection, student: str, answer: str) -> list[str]:
        """The others who show a marker just what this student does, whose `answer` this is."""
        if not (own := self.gist(student)):
            return []
        unread = list(filterfalse(self._is_read, self.scores))
        for other in grades.mentioning(db, self._question.lab.name, answer, unread):
            self.gist(other)
        gists = ((s, self.gist(s)) for s in filter(self._is_read, self.scores) if s != student)
        return [other for other, gist in gists if gist and gist.fingerprint == own.fingerprint]

    def _is_read(self, student: str) -> bool:
        return (student, self._stamps[student]) in self._gists


def work_of(question: Question, student: str, stamp: str) -> list[dict[str, Any]]:
    """The cells that a marker reads; none unless the copy is from the grade with this stamp."""
    copy = copies.cells_if_of(question.course, question.lab, student, question.notebook, stamp)
    return copies.work_on(question.cell, question.notebook, copy)


@lru_cache(maxsize=8)
def _gists_of(question: Question) -> dict[tuple[str, str], Gist | None]:
    """Those read so far, by student and stamp. A grade's copy never changes."""
    return {}


def _gist(question: Question, student: str, stamp: str) -> Gist | None:
    if not (cells := work_of(question, student, stamp)):
        return None
    shown = [("".join(cell["source"]), cell.get("outputs")) for cell in cells]
    # A task or a test may be judged on more than is shown, so no two are taken to be the same.
    whose = "" if question.cell.role == "answer" else student
    text = " ".join(" ".join(map(_text, cells)).split())
    words = frozenset(map(sys.intern, re.findall(r"\w+", text.casefold())))
    return Gist(digest([shown, whose]), words, text[:OPENING])


def _text(cell: dict[str, Any]) -> str:
    source = "".join(cell["source"])
    return source if cell["cell_type"] == "code" else html.unescape(re.sub("<[^>]*>", "", source))
