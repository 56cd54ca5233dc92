"""Which answer a hand mark is about: a digest that changes just when the marked work does."""

import ast
import hashlib
from collections.abc import Iterator

from course_utils.grading.notebook.lab import Cell, Notebook
from course_utils.grading.notebook.read import SubmittedCell
from course_utils.grading.notebook.repair import Step
from course_utils.grading.notebook.statements import Statement, bound_names, prose_words, statements


def digests(notebook: Notebook, steps: list[Step]) -> dict[str, str]:
    """A digest for each cell that can carry a hand mark or a comment, by its id."""
    return {
        step.cell.id: digest(_marked(notebook, steps, step))
        for step in steps
        if step.cell and (step.role != "given" or step.cell.points is not None)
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
        return prose_words(step.text) - prose_words(step.cell.text) >= 20
    return prose_words(step.text) >= 5


def _marked(notebook: Notebook, steps: list[Step], step: Step) -> list:
    """The work that a mark on this step judges."""
    cell = step.cell
    assert cell
    if cell.role == "test":
        return _code_behind(steps, notebook.answers_of(cell), cell)
    if cell.is_code and cell.points is None:
        return _code_behind(steps, [cell], cell)
    if step.work:
        helpers = _code_behind(steps, [cell], cell) if cell.is_code else []
        return [as_read(step.work), *helpers]
    # A task, or a blank: a marker looks at what follows it, and at prose anywhere.
    near = set(_until_next_question(steps, step)) if cell.role == "given" else set()
    return [as_read(s.work) for s in steps if s.work and (s in near or may_be_prose(s))]


def _until_next_question(steps: list[Step], start: Step) -> Iterator[Step]:
    for step in steps[steps.index(start) + 1 :]:
        if step.cell and step.cell.points is not None:
            return
        yield step


def _code_behind(steps: list[Step], answers: list[Cell], marked: Cell) -> list[str]:
    """The answers' code and the student's own helpers for it, less comments and layout.

    Another exercise's function is no helper, as it has a grade of its own.
    """
    written = [(step, s) for step in steps if step.work and step.is_code for s in _parse(step)]
    used = {s for step, s in written if step.cell in answers}
    others = {name for s in steps if s.cell and s.cell not in answers for name in s.cell.asks_for}
    needed = {name for cell in answers for name in cell.asks_for}
    if not answers:
        needed = {name for s in statements(marked.source) for name in s.reads}
    given = {name for step in steps if step.role == "given" for name in bound_names(step.text)}
    continuation = _continuation(steps, answers, marked)
    while True:
        needed = (needed | {name for s in used for name in s.reads | s.binds}) - others
        found = {
            s
            for step, s in written
            if (s.binds & needed and (step.role != "answer" or s.is_definition))
            or (step.role == "added" and s.changes & (needed - given))
            or (step in continuation and s.changes & needed)
        }
        if found <= used:
            return [s.canonical for _, s in written if s in used]
        used |= found


def _parse(step: Step) -> list[Statement]:
    """Its statements, less bare strings, which are comments too."""
    return [
        statement
        for statement in statements(step.text)
        if not (isinstance(node := statement.node, ast.Expr) and type(node.value) is ast.Constant)
    ]


def _continuation(steps: list[Step], answers: list[Cell], marked: Cell) -> list[Step]:
    """The cells added between an answer and its test, where a plot may be carried on."""
    cells = [step.cell for step in steps]
    between = steps[cells.index(answers[-1]) : cells.index(marked)] if answers else []
    return [step for step in between if step.role == "added"]
