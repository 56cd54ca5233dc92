"""Lay a student's work on the source's skeleton.

Locked cells come from the source. An answer is found by its id, else by what it defines, else by
its place. Whatever else the student wrote is kept where they wrote it.
"""

import re
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import takewhile

from rapidfuzz import fuzz, process

from course_utils.grading.notebook.lab import Cell, Notebook
from course_utils.grading.notebook.read import SubmittedCell, Unreadable
from course_utils.grading.notebook.statements import bound_names, statements
from course_utils.grading.notebook.step import Step

ALIKE = 90  # percent: prose this close to ours is ours, from another release or another editor
EDITED = 40  # percent: code this close to an absent cell, and in its place, is that cell
MAX_PROSE, MAX_LINES = 200_000, 5000
STARTED = re.compile(r"^labkit\.started\('.*'\)$", re.MULTILINE)  # a release adds it to a test


class OtherLab(Unreadable):
    """A sound notebook, but not this one."""


@dataclass
class Repaired:
    """A notebook that is fit to grade, and what a TA should know of how it was made so."""

    steps: list[Step] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_whole: bool = True  # False if most of the source's cells were not there

    @property
    def work(self) -> tuple[str, ...]:
        """All that the student wrote, to tell two files with the same work from two versions."""
        return tuple(step.text.strip() for step in self.steps if step.work)


def repair(notebook: Notebook, handed: list[SubmittedCell], lab: str) -> Repaired:
    """The source's cells with the student's work in them. Raises `OtherLab` if none fits."""
    slots = {cell: _slot(notebook, cell) for cell in handed}
    present = {slot for slot in slots.values() if slot is not None}
    is_whole = len(present) >= len(notebook.cells) / 2
    if not (is_whole or _has_our_answers(notebook, slots)):
        raise OtherLab(f"is not the {lab} lab: its cells belong to another notebook")
    layout = _Layout(notebook.cells, present)
    layout.sort(slots)
    for find in layout.find_by_definition, layout.find_by_place:
        for slot, cell in enumerate(notebook.cells):
            if cell.role == "answer":
                find(slot)
    notes = layout.notes
    if lost := [c.id for i, c in enumerate(notebook.cells) if _is_locked(c) and i not in present]:
        notes.append(f"Restored from the source: {_some(lost)}.")
    if not any(cell.ids[0] for cell in handed):
        notes.append("The cells had lost their ids, and were matched by their text.")
    return Repaired(layout.steps(), notes, is_whole)


@dataclass
class _Layout:
    """Where the student's cells go. A slot is the place of a cell in the source."""

    cells: tuple[Cell, ...]
    present: set[int]  # the slots whose cells were handed in
    answers: dict[int, SubmittedCell] = field(default_factory=dict)
    added: dict[SubmittedCell, int] = field(default_factory=dict)  # with the slot that each follows
    notes: list[str] = field(default_factory=list)

    def steps(self) -> list[Step]:
        placed = [
            (slot, Step(cell, self.answers.get(slot))) for slot, cell in enumerate(self.cells)
        ]
        placed += [(after, Step(None, work)) for work, after in self.added.items()]
        return [step for _, step in sorted(placed, key=lambda pair: pair[0])]

    def sort(self, slots: dict[SubmittedCell, int | None]) -> None:
        """Put the answers that have their id in their slots, and keep the student's other cells."""
        cells = self.cells
        known = [(handed, slot) for handed, slot in slots.items() if slot is not None]
        order = [slot for _, slot in known]
        runs = SequenceMatcher(None, order, range(len(cells)), False).get_matching_blocks()
        in_order = {known[run.a + i][0] for run in runs for i in range(run.size)}
        if moved := [cells[slot].label for handed, slot in known if handed not in in_order]:
            self.notes.append(f"Moved or copied: {_some(moved)}.")

        written = [handed for handed, slot in slots.items() if self._is_written(handed, slot)]
        for handed in sorted(written, key=lambda handed: handed not in in_order):
            if (slot := slots[handed]) is not None and _is_theirs(cells[slot]):
                self.answers.setdefault(slot, handed)

        after = -1
        for handed, slot in slots.items():
            after = slot if slot is not None and handed in in_order else after
            if handed not in written:
                is_copy = slot is not None and handed not in in_order and order.count(slot) > 1
                if is_copy and self._is_retyped(handed):
                    self.added[handed] = after
            elif slot is not None and self.answers.get(slot) is handed:
                self._answer(slot, handed)
            elif slot is None and (edited := self._edited(handed, after)) is not None:
                self.answers[edited], after = handed, edited
            elif slot is None or _is_theirs(cells[slot]):
                self.added[handed] = after
            else:
                self.notes.append(f"Edited, and replaced by the source's: {cells[slot].label}.")
                if own := _typed_into(cells[slot], handed):
                    above_test = cells[slot].role == "test" and handed in in_order
                    self.added[own] = after - 1 if above_test else after

    def find_by_definition(self, slot: int) -> None:
        """If the answer does not set the name that is asked for, take the last cell that does."""
        cell, own = self.cells[slot], self.answers.get(slot)
        if own and (cell.asks_for & bound_names(own.text) or _defines(own, cell)):
            return
        # Where two exercises ask for the same name, the answer to one is no answer to the other.
        others = [a for i, a in self.answers.items() if not self.cells[i].defines & cell.asks_for]
        found = [handed for handed in [*others, *self.added] if _defines(handed, cell)]
        if slot in self.present:  # its own cell is there, so prose that quotes code is only prose
            found = [handed for handed in found if handed.is_code]
        if not found:
            return
        best = max(reversed(found), key=lambda handed: (handed.is_code, _defines(handed, cell)))
        if own:  # what was under this id stays, as a cell of the student's own
            self.added[own] = slot - 1
        if self.added.pop(best, None) is None:  # it is another question's answer too
            code = [s.text for s in statements(best.text) if s.binds & cell.asks_for]
            best = replace(best, text="\n\n".join(code))
        self._answer(slot, best)
        self.present.add(slot)
        self.notes.append(f"{cell.id} was found in another cell, by its name.")

    def find_by_place(self, slot: int) -> None:
        """Take what stands between the question and its check, or just after them."""
        cell, own = self.cells[slot], self.answers.get(slot)
        if own and cell.is_code and statements(own.text):
            return
        first = max((other for other in self.present if other < slot), default=-1)
        checked = any(other.role == "test" for other in self.cells[slot + 1 : slot + 2])
        last = slot + 1 if checked else slot
        near = [handed for handed, after in self.added.items() if first <= after <= last]
        if not cell.is_code:  # prose may be typed in a code cell, but working code stays code
            near = [handed for handed in near if not _is_program(handed)]
        alike = [handed for handed in near if handed.is_code == cell.is_code]
        has_own_cell = own or (cell.is_code and slot in self.present)
        if not (found := alike if has_own_cell else alike or near):
            return
        self.notes.append(f"{cell.id} was found in another cell, by its place.")
        if cell.is_code:
            self.added.update(dict.fromkeys(found, slot - 1))
            found = found[-1:]
        for handed in found:
            del self.added[handed]
        found = [own, *found] if own else found
        pictures = {name: data for handed in found for name, data in handed.pictures.items()}
        text = "\n\n".join(handed.text for handed in found)
        parts = tuple(part for handed in found for part in handed.as_handed_in)
        self._answer(slot, replace(found[0], text=text, pictures=pictures, parts=parts))

    def _answer(self, slot: int, handed: SubmittedCell) -> None:
        """Put it in the slot, as a cell of that slot's type."""
        cell, text = self.cells[slot], handed.text
        if handed.is_code != cell.is_code:
            self.notes.append(f"{cell.id} was in a cell of the wrong type.")
            text = re.sub(r"(?m)^```\w*$", "", text) if cell.is_code else text
            parts = handed.as_handed_in
            handed = replace(handed, text=text[:MAX_PROSE], is_code=cell.is_code, parts=parts)
        self.answers[slot] = handed

    def _is_written(self, handed: SubmittedCell, slot: int | None) -> bool:
        """Whether it holds anything of the student's. An answer may well repeat a given cell."""
        is_answer = slot is not None and self.cells[slot].role == "answer"
        ours = (cell for cell in self.cells if cell.role == "answer" or not is_answer)
        released = handed.untouched or any(_same(cell.text, handed.text) for cell in ours)
        return bool(handed.text.strip()) and not released

    def _is_retyped(self, handed: SubmittedCell) -> bool:
        """Whether it is a given cell typed again, as one does to reset a variable."""
        given = (c for c in self.cells if c.is_code and c.role == "given" and not c.is_skipped)
        return not handed.ids[0] and any(_same(cell.text, handed.text) for cell in given)

    def _edited(self, handed: SubmittedCell, after: int) -> int | None:
        """The editable cell that this one was: once edited, a cell with no id looks absent."""
        absent = takewhile(lambda slot: slot not in self.present, range(after + 1, len(self.cells)))
        texts = {i: self.cells[i].text for i in absent if self.cells[i].is_editable}
        found = process.extractOne(handed.text, texts, scorer=fuzz.ratio, score_cutoff=EDITED)
        return found[2] if found and handed.is_code else None


def _slot(notebook: Notebook, handed: SubmittedCell) -> int | None:
    """The cell of the source that this one is, going by its id or its text."""
    for name in handed.ids:
        for slot, cell in enumerate(notebook.cells):
            if name in (cell.id, cell.released["id"]):
                return slot
    same = [slot for slot, cell in enumerate(notebook.cells) if _same(cell.text, handed.text)]
    if same or handed.is_code:
        return same[0] if len(same) == 1 and handed.text.strip() else None
    prose = {i: c.text for i, c in enumerate(notebook.cells) if not c.is_code and c.role == "given"}
    alike = process.extractOne(handed.text, prose, scorer=fuzz.ratio, score_cutoff=ALIKE)
    return alike[2] if alike else None


def _has_our_answers(notebook: Notebook, slots: dict[SubmittedCell, int | None]) -> bool:
    found = {notebook.cells[slot] for slot in slots.values() if slot is not None}
    answers = [cell for cell in notebook.cells if cell.role == "answer"]
    ours = sum(cell in found or any(_defines(h, cell) for h in slots) for cell in answers)
    foreign = sum(handed.was_answer and slot is None for handed, slot in slots.items())
    return ours > 0 and foreign <= 2 * ours


def _is_locked(cell: Cell) -> bool:
    return cell.role != "answer" and bool(cell.meta.get("grade_id"))


def _is_theirs(cell: Cell) -> bool:
    """Whether the student's version of this cell is the one that counts."""
    return cell.role == "answer" or cell.is_editable


def _is_program(handed: SubmittedCell) -> bool:
    code = statements(handed.text) if handed.is_code else ()
    return all(s.node for s in code) and any(s.binds or s.calls or s.alters for s in code)


def _typed_into(cell: Cell, handed: SubmittedCell) -> SubmittedCell | None:
    """What a student added to a locked cell, other than a new value for what that cell defines."""
    if cell.is_code:
        ours = {statement.text for statement in statements(cell.source) + statements(cell.text)}
        fixed = bound_names(cell.source)
        new = [s for s in statements(handed.text) if s.text not in ours]
        own = [s.text for s in new if s.binds - fixed or not s.binds]
    else:
        lines, own = cell.source.splitlines(), []
        for line in handed.text.splitlines()[:MAX_LINES]:
            alike = process.extractOne(line, lines, scorer=fuzz.ratio, score_cutoff=ALIKE)
            if not alike:
                own.append(line)
            elif line.startswith(alike[0]) and (appended := line[len(alike[0]) :].strip()):
                own.append(appended)
    text = "\n".join(own).strip()
    return replace(handed, text=text, is_code=cell.is_code) if text else None


def _defines(handed: SubmittedCell, cell: Cell) -> int:
    """How surely it sets a name that is asked for: 2 by a `def`, 1 by assigning, or else 0."""
    names = "|".join(map(re.escape, cell.asks_for))
    if names and re.search(rf"(?m)^def +({names})\b", handed.text):
        return 2
    return 1 if names and re.search(rf"(?m)^({names}) *=[^=]", handed.text) else 0


def _same(ours: str, theirs: str) -> bool:
    if "labkit.started" in theirs:
        theirs = STARTED.sub("", theirs)
    return len(theirs) < 2 * len(ours) + 100 and _spaced(ours) == _spaced(theirs)


@lru_cache(maxsize=4096)
def _spaced(text: str) -> str:
    return " ".join(text.split())


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
