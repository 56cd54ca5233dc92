"""One question's answers that are for a person to mark: which are the same, and which are alike."""

import html
import re
import sys
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from course_utils.classroom import copies
from course_utils.classroom.desk.context import Question
from course_utils.classroom.gradebook import boxes, grades
from course_utils.classroom.gradebook.database import open_lab
from course_utils.grading.notebook.answers import digest

OPENING = 160  # characters of an answer that stand for it in a list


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


@dataclass(frozen=True)
class Paper:
    """One student's answer in the pile."""

    student: str
    score: float | None  # by hand; None while it waits
    gist: Gist


def read(question: Question) -> dict[str, Paper]:
    """The answers that wait for a person or have had one, by student, if they can be shown."""
    course, lab = question.course, question.lab
    with open_lab(course, lab.name) as db:
        scores = boxes.scores(db, lab.name, question.place)
        stamps = grades.stamps(db, lab.name, lab.digest)
    pile = {}
    for student in sorted((scores.keys() & stamps.keys()) - course.excluded):
        automatic, by_hand = scores[student]
        is_for_a_person = automatic is None or by_hand is not None
        if is_for_a_person and (gist := _gist(question, student, stamps[student])):
            pile[student] = Paper(student, by_hand, gist)
    return pile


def waiting(pile: dict[str, Paper], like: str, skipped: list[str]) -> list[Paper]:
    """Those still to mark: the most like this student's first, and the skipped last, in turn."""
    turns = {student: turn for turn, student in enumerate(skipped, 1)}

    def rank(paper: Paper) -> tuple[int, float]:
        likeness = paper.gist.likeness(pile[like].gist) if like in pile else 0
        return turns.get(paper.student, 0), -likeness

    return sorted((paper for paper in pile.values() if paper.score is None), key=rank)


def work_of(question: Question, student: str, stamp: str) -> list[dict[str, Any]]:
    """The cells that a marker reads; none unless the copy is from the grade with this stamp."""
    copy = copies.cells_if_of(question.course, question.lab, student, question.notebook, stamp)
    return copies.work_on(question.cell, question.notebook, copy)


@lru_cache(maxsize=10_000)  # a grade's copy never changes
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
