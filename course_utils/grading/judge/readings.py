"""The ways to read a notebook for one test, so that an accident costs nothing. Nothing here runs.

They are tried in order until one passes:

1. **In place**: top to bottom, with the test where it stands.
2. **As it ends**: with the student's last word on each name, and any plot that they drew elsewhere.
3. **Alone**: this answer, and only what it needs.

The last two start afresh, keep given variables as given, and have stand-ins for earlier functions.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

from course_utils.grading.judge.needs import Index, Line, Slice
from course_utils.grading.notebook.lab import Cell, Notebook
from course_utils.grading.notebook.repair import Step, model_steps
from course_utils.grading.notebook.statements import (
    Statement,
    bound_names,
    draws,
    free_names,
    statements,
    words,
)

Name = Literal["in place", "as it ends", "alone"]
RUNAWAY = "def {0}(*_, **__):\n    raise TimeoutError('{0} hit a limit, so it is not run again')"


class Part(NamedTuple):
    """Code to run as one cell: all of a step's, or some of its statements."""

    step: Step
    text: str


@dataclass(frozen=True)
class Reading:
    """What a fresh process runs before a test. Readings are equal if they run the same."""

    name: Name = field(compare=False)
    parts: tuple[Part, ...]
    stand_ins: frozenset[Cell] = frozenset()  # the answers whose functions are the model's
    restored: frozenset[str] = frozenset()  # the given variables that each cell starts with
    is_new: bool = field(default=True, compare=False)  # whether it can differ from in place
    is_last_resort: bool = field(default=False, compare=False)  # it replaces answers that passed


class Readings:
    """A notebook's readings. The only tests that run are those in `texts`, with that text."""

    def __init__(self, notebook: Notebook, steps: list[Step], texts: Mapping[Cell, str]) -> None:
        self.notebook, self.steps, self.texts = notebook, steps, texts
        self.step_of = {step.cell: step for step in steps}

    def part(self, step: Step) -> Part:
        """The whole step."""
        return Part(step, self.texts.get(step.cell, step.text) if step.cell else step.text)

    def in_place(self, test: Cell | None, runaways: Mapping[Cell, set[str]]) -> Reading:
        """All above the test; with None, the whole notebook.

        After a test in `runaways`, those functions only raise, or each use would hit the limit too.
        """
        parts = []
        for step in self.steps[: self.steps.index(self.step_of[test])] if test else self.steps:
            if step.cell and step.cell in runaways:
                parts.append(
                    Part(step, "\n".join(map(RUNAWAY.format, sorted(runaways[step.cell]))))
                )
            elif self._runs(step):
                parts.append(self.part(step))
        return Reading("in place", tuple(parts))

    def retries(self, test: Cell, charged: frozenset[Cell]) -> Iterator[Reading]:
        """The other readings, in order. `charged` answers have lost points already."""
        earlier = self.notebook.stand_ins_for(test)
        yield self.apart("as it ends", test, earlier & charged)
        yield self.apart("alone", test, earlier & charged)
        if test in self.notebook.judged_tests:  # a plain test may be those answers' only check
            yield self.apart("alone", test, earlier, is_last_resort=True)

    def apart(
        self, name: Name, test: Cell, replaced: frozenset[Cell], is_last_resort: bool = False
    ) -> Reading:
        """A reading from a fresh start, with stand-ins for those of `replaced` that it may have."""
        found = self._slice(name, test, replaced)
        # A stand-in that the student calls in place of an exercise would be doing it for them.
        called = {n for n, readers in found.reads.items() if any(step.work for step in readers)}
        unwritten = {c for c in replaced if c.lends & called and not self.step_of[c].is_attempted}
        if barred := unwritten and unwritten - self._used_by_model(test):
            replaced -= barred
            found = self._slice(name, test, replaced)
        stand_ins = frozenset(cell for cell in replaced if cell.lends & found.reads.keys())
        restored = self._restorable(test)
        parts = []
        for step, group in groupby(found.order, lambda line: line.step):
            lines = list(group)
            some = Part(step, "\n".join(line.code.text for line in lines))
            parts.append(self.part(step) if lines == self._index.lines[step] else some)
        is_new = bool(stand_ins) or self._differs_from_in_place(found, test, restored)
        return Reading(name, tuple(parts), stand_ins, restored, is_new, is_last_resort)

    @cached_property
    def model(self) -> "Readings":
        """The readings of the model answers."""
        return Readings(self.notebook, model_steps(self.notebook), self.texts)

    @cached_property
    def _index(self) -> Index:
        return Index(self.steps, self.texts)

    def _runs(self, step: Step) -> bool:
        is_theirs = step.is_code and step.role in ("answer", "added")
        return is_theirs or step.is_given or step.cell in self.texts

    def _slice(self, name: Name, test: Cell, replaced: frozenset[Cell]) -> Slice:
        notebook, end = self.notebook, self.steps.index(self.step_of[test])
        own, above = notebook.answers_of(test), self.steps[:end]
        cells = [self.step_of[cell] for cell in own]
        is_judged = test in notebook.judged_tests
        if name == "as it ends" and is_judged and not any(cell.asks_for for cell in own):
            cells = [step for step in cells if step.work] + self._drawing_cells(cells)
        # The answer's earlier tests may leave something behind for this one.
        tests = (s for s in above if s.role == "test" and s.cell and s.cell in self.texts)
        cells += [s for s in tests if s.cell and set(notebook.answers_of(s.cell)) & set(own)]
        given = [step for step in above if step.is_given]
        if is_judged and not any(cell.lends for cell in own):
            cells += given  # the check of a table or a plot may read any given variable
        asked = set(free_names(statements(test.source)))
        asked |= {n for cell in own for n in cell.asks_for}
        lent = {n for cell in replaced for n in cell.lends}
        asker = Line((end, -1), self.step_of[test], Statement("", None))

        def gather(lines: list[Line], idle: list[Line]) -> Slice:
            found = Slice(self._index, asker, set(cells), lent, name == "as it ends")
            for line in sorted({*lines, *idle}):
                found.add(line, with_needs=line in lines)
            found.supply(asked, asker, asker)
            return found

        # Once to learn what is needed, and again to put that in the notebook's order. The other
        # given cells run too, in case they write a file, but nothing is fetched for their sake.
        needed = gather(self._lines(cells), []).order
        return gather(needed, self._lines(given))

    def _lines(self, steps: Iterable[Step]) -> list[Line]:
        return [line for step in steps for line in self._index.lines[step]]

    def _drawing_cells(self, own: list[Step]) -> list[Step]:
        """The added cells that draw, or call what does, or add to a figure of the answer's."""
        lines = self._lines(step for step in self.steps if step.work)
        drawing = [line for line in lines if draws(line.code.text)]
        painters = {name for line in drawing if line.code.is_function for name in line.code.binds}
        added = (line for line in lines if not line.step.cell and not line.code.is_function)
        figures = {name for line in self._lines(own) if line in drawing for name in line.code.binds}
        return [
            line.step
            for line in added
            if line in drawing or line.code.reads & painters or line.code.changes & figures
        ]

    def _used_by_model(self, test: Cell) -> set[Cell | None]:
        return {part.step.cell for part in self.model.apart("alone", test, frozenset()).parts}

    def _restorable(self, test: Cell) -> frozenset[str]:
        """A plain test may be asking whether an answer changed a given variable, so those stay."""
        notebook = self.notebook
        kept = [words(plain.source) for plain in notebook.plain_tests]
        if test in notebook.plain_tests:
            kept += [bound_names(self.step_of[cell].text) for cell in notebook.answers_of(test)]
        return frozenset(notebook.given_variables.difference(*kept))

    def _differs_from_in_place(self, found: Slice, test: Cell, restored: frozenset[str]) -> bool:
        """Whether it has what the notebook lacks there, or leaves out what could be in the way."""
        above = self.steps[: self.steps.index(self.step_of[test])]
        ran = self._lines(filter(self._runs, above))
        kept = set(found.order)
        has_other_plots = any(step.cell is None for step in found.whole)
        if has_other_plots or found.order != [line for line in ran if line in kept]:
            return True
        for line in (line for line in ran if line.step.work):
            touched = line.code.binds | line.code.alters
            is_scratch = not line.step.cell and not line.code.is_definition
            if line in kept and line.code.binds & restored and not line.code.is_import:
                return True
            if line not in kept and (is_scratch or touched & {*found.reads, "*"}):
                return True
        return False
