"""Which answer a hand mark is about: a digest that changes just when the marked work does."""

import hashlib
from itertools import takewhile

from course_utils.grading.notebook.helpers import code_behind
from course_utils.grading.notebook.lab import Notebook
from course_utils.grading.notebook.read import SubmittedCell
from course_utils.grading.notebook.repair import Step
from course_utils.grading.notebook.statements import prose_words

SHORT, LONG = 5, 20  # words in comments that may be an answer: in a new cell, and among other code


def digests(notebook: Notebook, steps: list[Step], files: dict[str, bytes]) -> dict[str, str]:
    """A digest for each cell that can carry a hand mark or a comment, by its id.

    `files` are the student's others, of which a module may be part of an answer.
    """
    return {
        step.cell.id: digest(_marked(notebook, steps, step, files))
        for step in steps
        if step.cell and step.cell.can_be_marked
    }


def digest(parts: list) -> str:
    """A short digest of plain values. Stored marks name their answer by it: never change it."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def as_read(work: SubmittedCell) -> tuple[list[str], dict[str, str]]:
    """What a marker reads: the words of prose or the lines of code, and the pictures."""
    lines = [line.rstrip() for line in work.text.splitlines() if line.strip()]
    return lines if work.is_code else work.text.split(), work.pictures


def may_be_prose(step: Step) -> bool:
    """Whether a written answer may have strayed here, perhaps into a comment or a string."""
    if not (step.work and step.is_code):
        return step.role == "added"
    if step.cell:
        return prose_words(step.text) - prose_words(step.cell.text) >= LONG
    return prose_words(step.text) >= SHORT


def _marked(notebook: Notebook, steps: list[Step], step: Step, files: dict[str, bytes]) -> list:
    """The work that a mark on this step judges."""
    cell = step.cell
    assert cell
    answers = notebook.answers_of(cell) if cell.role == "test" else [cell]
    code = code_behind(steps, answers, cell, files) if cell.is_code else []
    if cell.role == "test" or cell.points is None:
        return code
    if step.work:
        return [as_read(step.work), *code]
    # A task, or a blank. A marker looks at what follows it, and at prose anywhere.
    below = steps[steps.index(step) + 1 :]
    if cell.role == "given":
        near = set(takewhile(lambda s: not s.cell or s.cell.points is None, below))
    else:
        near = set(filter(may_be_prose, takewhile(lambda s: not s.cell, below)))
    far = {s for s in steps if may_be_prose(s) and (not s.is_code or prose_words(s.text) >= LONG)}
    return [as_read(s.work) for s in steps if s.work and (s in near or s in far)]
