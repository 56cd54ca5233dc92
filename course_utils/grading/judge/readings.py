"""The ways to read a notebook for one test, so that an accident costs nothing. Nothing here runs.

They are tried in order until one passes:

1. **In place**: top to bottom, with the test where it stands.
2. **As it ends**: with the student's last word on each name, and any plot that they drew elsewhere.
3. **Alone**: this answer, and only what it needs.

The last two start afresh, keep given variables as given, and have stand-ins for earlier functions.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

from course_utils.grading.judge.needs import Index, Slice, slice_for
from course_utils.grading.notebook.lab import Cell, Notebook
from course_utils.grading.notebook.statements import bound_names, free_names, statements, words
from course_utils.grading.notebook.step import Step, model_steps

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
        for step in self._above(test) if test else self.steps:
            if step.cell and step.cell in runaways:
                refusals = map(RUNAWAY.format, sorted(runaways[step.cell]))
                parts.append(Part(step, "\n".join(refusals)))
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
        in_place = self._index.lines_of(filter(self._runs, self._above(test)))
        is_new = bool(stand_ins) or found.may_differ_from(in_place, restored)
        return Reading(name, tuple(self._parts(found)), stand_ins, restored, is_new, is_last_resort)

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
        own, above = self.notebook.answers_of(test), self._above(test)
        cells = [self.step_of[cell] for cell in own]
        if test in self.notebook.judged_tests:
            is_plot = not any(cell.asks_for for cell in own)
            if is_plot and name == "as it ends":
                cells = [step for step in cells if step.work] + self._index.drawing_cells(cells)
            if not any(cell.lends for cell in own):  # its check may read any given variable
                cells += [step for step in above if step.is_given]
        # The answer's earlier tests may leave something behind for this one.
        tests = [
            t for t in self.notebook.plain_tests if set(self.notebook.answers_of(t)) & set(own)
        ]
        cells += [step for step in above if step.cell in tests and step.cell in self.texts]
        asked = set(free_names(statements(test.source))).union(*(cell.asks_for for cell in own))
        lent = {function for cell in replaced for function in cell.lends}
        return slice_for(self._index, self.step_of[test], cells, asked, lent, name == "as it ends")

    def _parts(self, found: Slice) -> Iterator[Part]:
        for step, group in groupby(found.order, lambda line: line.step):
            lines = list(group)
            some = Part(step, "\n".join(line.code.text for line in lines))
            yield self.part(step) if lines == self._index.lines[step] else some

    def _above(self, test: Cell) -> list[Step]:
        return self.steps[: self.steps.index(self.step_of[test])]

    def _used_by_model(self, test: Cell) -> set[Cell | None]:
        return {part.step.cell for part in self.model.apart("alone", test, frozenset()).parts}

    def _restorable(self, test: Cell) -> frozenset[str]:
        """A plain test may be asking whether an answer changed a given variable, so those stay."""
        notebook = self.notebook
        kept = [words(plain.source) for plain in notebook.plain_tests]
        if test in notebook.plain_tests:
            kept += [bound_names(self.step_of[cell].text) for cell in notebook.answers_of(test)]
        return frozenset(notebook.given_variables.difference(*kept))
