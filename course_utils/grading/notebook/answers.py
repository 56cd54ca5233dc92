"""Which answer a hand mark is about: a digest that changes just when the marked work does."""

import hashlib

from course_utils.grading.notebook.helpers import code_behind
from course_utils.grading.notebook.lab import Notebook
from course_utils.grading.notebook.read import SubmittedCell
from course_utils.grading.notebook.step import Step
from course_utils.grading.notebook.strays import belonging_to, beside, shows_photo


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
    """What a marker reads: the words of prose or the lines of code, and the attachments."""
    lines = [line.rstrip() for line in work.text.splitlines() if line.strip()]
    return lines if work.is_code else work.text.split(), work.pictures


def _marked(notebook: Notebook, steps: list[Step], step: Step, files: dict[str, bytes]) -> list:
    """The work that a mark on this step judges."""
    cell = step.cell
    assert cell
    answers = notebook.answers_of(cell) if cell.role == "test" else [cell]
    code = code_behind(steps, answers, cell, files) if cell.is_code else []
    if cell.role == "test" or cell.points is None:
        return code
    shown = {*belonging_to(step, steps), *(beside(step, steps) if cell.role == "answer" else ())}
    others = [other.work for other in steps if other.work and other in shown]
    if step.work:
        marked = [as_read(step.work), *code, *map(as_read, others)]
    else:
        marked = [as_read(work) for work in others]
    if step.work and (not step.is_code or shows_photo(step.work)):
        others.insert(0, step.work)
    return marked + [data for work in others for data in _other_pictures(work)]


def _other_pictures(work: SubmittedCell) -> list[str]:
    """The pictures that `as_read` lacks: files, saved outputs, and attachments with a namesake."""
    return [
        data
        for part in work.as_handed_in
        for data in [*part.pictures.values(), *part.files.values(), *part.saved]
        if data not in work.pictures.values()
    ]
