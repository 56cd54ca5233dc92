"""The code that an answer stands on: its own, and the helpers that the student wrote for it."""

import ast

from course_utils.grading.notebook.lab import Cell, modules_among, scripts_among
from course_utils.grading.notebook.statements import (
    Statement,
    bound_names,
    canonical,
    free_names,
    imported_modules,
    statements,
    words,
)
from course_utils.grading.notebook.step import Step


def code_behind(
    steps: list[Step], answers: list[Cell], marked: Cell, files: dict[str, bytes]
) -> list[str]:
    """What decides how these answers fare at the `marked` cell, less comments and layout.

    What another exercise asks for is no helper, as that has a grade of its own.
    """
    cells = [step.cell for step in steps]
    end = cells.index(marked)
    written = [(i, s) for i, step in enumerate(steps) if step.work for s in _code_in(step)]
    own = [s for i, s in written if cells[i] in answers]
    ours = {name for cell in answers for name in cell.defines}
    theirs = {name for c in cells if c and c.role == "answer" for name in c.defines} - ours
    given = [s for step in steps if step.role == "given" for s in _code_in(step)]
    given_names = {name for statement in given for name in statement.binds}
    set_above = {
        name for step in steps[: end + 1] if step.is_code for name in bound_names(step.text)
    }
    between = range(cells.index(answers[-1]) + 1, end) if answers else range(0)

    def bears_on(needed: set[str], index: int, statement: Statement) -> bool:
        if statement.is_import and not statement.binds - given_names:
            return False
        if index > end and not statement.is_function:  # it counts only for want of any other
            needed = needed - set_above
        if index in between and statement.changes:  # as a plot may be carried on in the next cell
            return bool(statement.changes & {n for s in own for n in s.reads | s.binds})
        return bool(statement.binds & needed or statement.changes & (needed - given_names))

    asked = {name for cell in answers for name in cell.asks_for}
    tested = words(marked.source) & ours if answers else words(marked.source)
    needed, used = (asked | tested | set(free_names(own))) - theirs, set(own)
    while found := {s for i, s in written if s not in used and bears_on(needed, i, s)}:
        used |= found
        needed |= {name for statement in found for name in statement.reads} - theirs
    code = [statement.canonical for _, statement in written if statement in used]
    return code + _modules_behind("\n".join(code), files)


def _code_in(step: Step) -> list[Statement]:
    """Its statements, less bare strings, which are comments too."""
    return [
        statement
        for statement in (statements(step.text) if step.is_code else ())
        if not (isinstance(node := statement.node, ast.Expr) and type(node.value) is ast.Constant)
    ]


def _modules_behind(code: str, files: dict[str, bytes]) -> list[str]:
    """All the student's own Python files, if the code imports any of them."""
    packages = modules_among(files)
    if not (packages and packages & {name.partition(".")[0] for name in imported_modules(code)}):
        return []
    return [canonical(text) for _, text in sorted(scripts_among(files).items())]
