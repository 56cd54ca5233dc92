"""The statements to run for each step, so that a name which the student's kernel had is there.

A run leaves out some test cells and slow given cells, and students run their cells in any order.
"""

import builtins
from collections import Counter
from collections.abc import Iterator, Mapping

from course_utils.grading.notebook.lab import Cell
from course_utils.grading.notebook.repair import Step
from course_utils.grading.notebook.statements import Statement, as_python, statements

MAX_CHAIN = 10  # of borrowed statements that each need another

Program = dict[Step, tuple[Statement, ...]]


def program(steps: list[Step], tests: Mapping[Cell, str], any_order: bool) -> Program:
    """What each step runs. Only these `tests` do, with this text.

    The student's work borrows what it lacks from the cells above it that are left out. With
    `any_order`, it also borrows from their own cells below, where a later version of the function
    asked for replaces the answer's.
    """
    code = [step for step in steps if step.is_code]
    own = [s for step in code if step.work and any_order for s in statements(step.text)]
    spare = {name: statement for statement in reversed(own) for name in statement.binds}
    # A name that two cells of the source set has two meanings, and no last word.
    times_set = Counter(name for step in code if step.cell for name in step.cell.defines)
    functions = (statement for statement in own if statement.is_function)
    latest = {name: s for s in functions for name in s.binds if times_set[name] == 1}
    known: set[str] = set()

    def borrow(needy: tuple[Statement, ...], depth: int = 0) -> Iterator[Statement]:
        for name in sorted({name for statement in needy for name in statement.reads}):
            found = spare.get(name if name in spare or hasattr(builtins, name) else "*")
            if found and name not in known and depth < MAX_CHAIN:
                known.update([name, *found.binds])
                yield from borrow((found,), depth + 1)
                yield found

    plan = {}
    for step in code:
        cell, written = step.cell, statements(step.text)
        if cell and (cell.is_skipped or (cell.role == "test" and cell not in tests)):
            spare |= {name: statement for statement in written for name in statement.binds}
            continue
        if cell and step.work:
            redefined = (latest[name] for name in sorted(cell.asks_for & latest.keys()))
            written += tuple(statement for statement in redefined if statement not in written)
        known.update(name for statement in written for name in statement.binds)
        if step.work:
            plan[step] = (*borrow(written), *written)
        elif cell:  # ours, which runs just as it would in a kernel
            plan[step] = statements(as_python(tests.get(cell, cell.text)))
    return plan


def source_of(code: list[Statement], text: str) -> str:
    """Python with just these statements. It is the cell's own `text`, where that is the same."""
    whole = as_python(text)
    if all(statement.node for statement in code) and tuple(code) == statements(whole):
        return whole
    # What is not Python still takes its turn, to raise its error.
    lines = (s.text if s.node else f"compile({s.text!r}, 'your cell', 'exec')" for s in code)
    return "\n".join(lines) + (";" if text.rstrip().endswith(";") else "")
