"""Which of a notebook's statements a test needs, and in what order. Nothing here runs."""

import builtins
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import compress

from course_utils.grading.notebook.lab import Cell
from course_utils.grading.notebook.statements import Statement, draws, statements
from course_utils.grading.notebook.step import Step


@dataclass(frozen=True, order=True)
class Line:
    """A top-level statement, and where it stands."""

    place: tuple[int, int]  # its step's number, and its own within that
    step: Step = field(compare=False)
    code: Statement = field(compare=False)


class Index:
    """A notebook's code, by step and by name. A cell in `texts` is read with that text."""

    def __init__(self, steps: list[Step], texts: Mapping[Cell, str]) -> None:
        self.lines: dict[Step, list[Line]] = {}
        self.history: dict[str, list[Line]] = defaultdict(list)  # what sets or alters each name
        self.owners: dict[str, dict[int, Cell]] = defaultdict(dict)  # where the source sets it
        for number, step in enumerate(steps):
            cell = step.cell
            code = statements(texts.get(cell, step.text) if cell else step.text)
            self.lines[step] = [
                Line((number, i), step, s) for i, s in enumerate(code) if step.is_code
            ]
            if cell and (step.is_given or (step.is_code and step.role == "answer")):
                for name in cell.binds:
                    self.owners[name][number] = cell
        everything = [line for lines in self.lines.values() for line in lines]
        effects = {name: x.code.changes_when_called for x in everything for name in x.code.binds}
        for line in everything:
            called = () if line.code.is_function else line.code.calls & effects.keys()
            for name in line.code.binds.union(line.code.alters, *(effects[f] for f in called)):
                self.history[name].append(line)

    def lines_of(self, steps: Iterable[Step]) -> list[Line]:
        """These steps' lines, in order."""
        return [line for step in steps for line in self.lines[step]]

    def drawing_cells(self, own: list[Step]) -> list[Step]:
        """The added cells that draw, or call what does, or add to a figure of these answers'."""
        lines = self.lines_of(step for step in self.lines if step.work)
        drawing = [line for line in lines if draws(line.code.text)]
        painters = {name for line in drawing if line.code.is_function for name in line.code.binds}
        figures = {name for line in drawing if line.step in own for name in line.code.binds}
        return [
            line.step
            for line in lines
            if not (line.step.cell or line.code.is_function)
            and (line in drawing or line.code.reads & painters or line.code.changes & figures)
        ]


@dataclass
class Slice:
    """Some whole cells, and the lines that they need, in an order in which they can run."""

    index: Index
    test: Line  # stands for the test that it is for
    whole: set[Step]  # given cells are whole too
    lent: set[str]  # the names that stand-ins supply
    is_last: bool  # whether a name means the student's last word on it, or the nearest above
    order: list[Line] = field(default_factory=list)
    reads: dict[str, set[Step]] = field(default_factory=lambda: defaultdict(set))  # and by whom
    _begun: set[object] = field(default_factory=set)

    def add(self, line: Line, with_needs: bool = True) -> None:
        """Add the line after what it needs, with the rest of its cell if that is to be whole."""
        is_whole = line.step in self.whole or line.step.is_given
        self._add(self.index.lines[line.step] if is_whole else [line], with_needs)

    def supply(self, names: Iterable[str], asker: Line, reader: Line) -> None:
        """Add what gives these names to `reader`: `asker` itself, or a function that it calls."""
        for name in sorted(names):
            self.reads[name].add(reader.step)
            if name in self.lent or (name, asker) in self._begun:
                continue
            self._begun.add((name, asker))
            # An added cell ran after what stands above it. Only its functions look further.
            is_last = self.is_last and (asker.step.cell is not None or reader is not asker)
            for line in self._word(name, asker, reader, is_last):
                if line.step.is_given:
                    self.add(line)
                elif line.step is not asker.step or line.step not in self.whole:
                    self._add([line], with_needs=True)
                if line.code.is_function:
                    self.supply(line.code.reads, asker, line)

    def may_differ_from(self, in_place: list[Line], restored: frozenset[str]) -> bool:
        """Whether it has what those lines lack, or leaves out one that could be in the way."""
        kept, has_other_plots = set(self.order), any(not step.cell for step in self.whole)
        if has_other_plots or self.order != [line for line in in_place if line in kept]:
            return True
        for line in (line for line in in_place if line.step.work):
            touched = line.code.binds | line.code.alters
            is_scratch = not line.step.cell and not line.code.is_definition
            if line in kept and line.code.binds & restored and not line.code.is_import:
                return True
            if line not in kept and (is_scratch or touched & {*self.reads, "*"}):
                return True
        return False

    def _add(self, lines: list[Line], with_needs: bool) -> None:
        if tuple(lines) not in self._begun and not set(lines) <= set(self.order):
            self._begun.add(tuple(lines))
            for line in lines if with_needs else ():
                self.supply(line.code.reads_at_once, line, line)
            self.order += lines

    def _word(self, name: str, asker: Line, reader: Line, is_last: bool) -> list[Line]:
        """The line that gives `asker` this name, and those that then alter it.

        It is the nearest above, or else the first below. With `is_last` it is the last of all,
        unless the asker's own cell has set the name.
        """
        history = self._candidates(name, asker)
        # What is called must be a function, and an import outlasts a variable of the same name.
        if name in reader.code.calls or any(line.code.is_import for line in history):
            kept = (line.code.names_a_function or name not in line.code.binds for line in history)
            history = list(compress(history, kept)) or history
        starts = [line for line in history if name in line.code.binds - line.code.alters]
        nearest = [line for line in starts if line < asker][-1:]
        if nearest and (not is_last or nearest[0].step is asker.step):
            return [line for line in history if nearest[0] <= line < asker]
        if not starts:
            return [] if hasattr(builtins, name) else self.index.history["*"]
        first, *later = starts[-1:] if is_last else starts
        return [line for line in history if first <= line and not (later and later[0] <= line)]

    def _candidates(self, name: str, asker: Line) -> list[Line]:
        """Of the lines that set or alter the name, those that `asker` may mean."""
        # An added cell may stand anywhere, and is read as if it stood with the test.
        here = (asker if asker.step.cell else self.test).place[0]
        owners = self.index.owners[name]
        above = [cell for number, cell in owners.items() if number <= here]
        history = [x for x in self.index.history[name] if x < asker or x.step.role != "test"]
        if above:  # where the source sets it again, it means something else
            end = min((number for number in owners if number > here), default=float("inf"))
            history = [line for line in history if line.place[0] < end]
        if above and all(cell.role == "given" for cell in above):
            is_data = name in above[-1].defines
            so_far = (line for line in history if line.place[0] <= here or line.step is asker.step)
            return [
                line
                for line in so_far
                if line.step.is_given
                or line.step is asker.step
                or (is_data and _is_altered_in_source(name, line.step.cell))
            ]
        functions = [line for line in history if line.code.names_a_function]
        if any(name in cell.functions for cell in above):  # so `f = f(x)` is an accident
            return functions or history
        if hasattr(builtins, name) and not above:  # and so is `range = 3`
            return functions
        in_answers = [line for line in history if line.step.cell and line.place[0] <= here]
        if above and not self.is_last and any(name in x.code.binds for x in in_answers):
            return in_answers  # an exercise's variable is as its answer left it
        if above:  # and a loop elsewhere that counts with its name is no answer
            history = [
                x for x in history if x.step.cell or not (x.code.is_loop and name in x.code.binds)
            ]
        # A later exercise's variables are its own, and a skipped cell's are a last resort.
        near = [line for line in history if not _is_far(line, here)]
        return near if any(name in line.code.binds for line in near) else history


def slice_for(
    index: Index, test: Step, whole: list[Step], asked: set[str], lent: set[str], is_last: bool
) -> Slice:
    """The `whole` cells, the given cells above the test, and what they and its `asked` names need.

    A given cell that nothing needs still runs, as it may write a file, but nothing is added for it.
    """
    steps = list(index.lines)
    asker = Line((steps.index(test), -1), test, Statement("", None))

    def gather(needed: list[Line], idle: list[Line]) -> Slice:
        found = Slice(index, asker, set(whole), lent, is_last)
        for line in sorted({*needed, *idle}):
            found.add(line, with_needs=line in needed)
        found.supply(asked, asker, asker)
        return found

    # Once to learn what is needed, and again to put that in the notebook's order.
    given = index.lines_of(step for step in steps[: asker.place[0]] if step.is_given)
    return gather(gather(index.lines_of(whole), []).order, given)


def _is_altered_in_source(name: str, cell: Cell | None) -> bool:
    return bool(cell and name in cell.alters and not cell.is_skipped)


def _is_far(line: Line, here: int) -> bool:
    cell = line.step.cell
    return bool(cell and (cell.is_skipped or (line.place[0] > here and not line.code.is_function)))
