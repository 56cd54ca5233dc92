"""Lay a student's work on the source's skeleton.

Locked cells come from the source. An answer is found by its id, else by what it defines, else by
its place. Whatever else the student wrote is kept where they wrote it.
"""

import re
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher

from rapidfuzz import fuzz, process

from course_utils.grading.notebook.lab import Cell, Notebook
from course_utils.grading.notebook.read import SubmittedCell, Unreadable
from course_utils.grading.notebook.statements import bound_names, statements

ALIKE = 90  # percent: prose this close to ours is ours, from another release or another editor
EDITED = 40  # percent: code this close to an absent cell, and in its place, is that cell
MAX_PROSE = 200_000


class OtherLab(Unreadable):
    """A sound notebook, but not this one."""


@dataclass(frozen=True, eq=False)
class Step:
    """A cell of the repaired notebook."""

    cell: Cell | None  # None for one that the student added
    work: SubmittedCell | None = None  # None for a cell that stands as it was released

    @property
    def text(self) -> str:
        """What stands in it: the student's text, or else the release's."""
        return self.work.text if self.work else self.cell.text if self.cell else ""

    @property
    def is_code(self) -> bool:
        """Whether it runs."""
        return self.cell.is_code if self.cell else bool(self.work and self.work.is_code)

    @property
    def has_new_code(self) -> bool:
        """Whether it has any statement that the release did not, comments aside."""
        if not self.work:
            return False
        released = statements(self.cell.text) if self.cell else ()
        return not {s.canonical for s in statements(self.text)} <= {s.canonical for s in released}

    @property
    def role(self) -> str:
        """Its cell's role, or "added"."""
        return self.cell.role if self.cell else "added"


@dataclass
class Repaired:
    """A notebook that is fit to grade, and what a TA should know of how it was made so."""

    steps: list[Step] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def work(self) -> tuple[str, ...]:
        """All that the student wrote, to tell two files with the same work from two versions."""
        return tuple(step.text.strip() for step in self.steps if step.work)


def repair(notebook: Notebook, handed: list[SubmittedCell], lab: str) -> Repaired:
    """The source's cells with the student's work in them. Raises `OtherLab` if none fits."""
    slots = {cell: _slot(notebook, cell) for cell in handed}
    _require_this_lab(notebook, slots, lab)
    notes: list[str] = []
    answers, added = _sort(notebook, slots, notes)
    present = sorted({slot for slot in slots.values() if slot is not None})
    for find in _by_definition, _by_place:
        for slot, cell in enumerate(notebook.cells):
            if cell.role == "answer":
                find(notebook, slot, present, answers, added, notes)
    if lost := [c.id for i, c in enumerate(notebook.cells) if _is_locked(c) and i not in present]:
        notes.append(f"Restored from the source: {_some(lost)}.")
    if not any(cell.ids[0] for cell in handed):
        notes.append("The cells had lost their ids, and were matched by their text.")

    steps = []
    for slot, cell in [(-1, None), *enumerate(notebook.cells)]:  # type: ignore[assignment]
        if cell:
            steps.append(Step(cell, answers.get(slot)))
        steps += [Step(None, work) for work, after in added.items() if after == slot]
    return Repaired(steps, notes)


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


def _require_this_lab(notebook: Notebook, slots: dict[SubmittedCell, int | None], lab: str) -> None:
    found = {notebook.cells[slot] for slot in slots.values() if slot is not None}
    answers = [cell for cell in notebook.cells if cell.role == "answer"]
    ours = sum(cell in found or any(_defines(h, cell) for h in slots) for cell in answers)
    foreign = sum(handed.was_answer and slot is None for handed, slot in slots.items())
    if len(found) < len(notebook.cells) / 2 and (ours == 0 or foreign > 2 * ours):
        raise OtherLab(f"is not the {lab} lab: its cells belong to another notebook")


def _sort(
    notebook: Notebook, slots: dict[SubmittedCell, int | None], notes: list[str]
) -> tuple[dict[int, SubmittedCell], dict[SubmittedCell, int]]:
    """The answers that have their id, and the student's other cells with the slot each follows."""
    known = [(handed, slot) for handed, slot in slots.items() if slot is not None]
    order = [slot for _, slot in known]
    runs = SequenceMatcher(None, order, range(len(notebook.cells)), False).get_matching_blocks()
    in_order = {known[run.a + i][0] for run in runs for i in range(run.size)}
    if moved := [notebook.cells[slot].label for handed, slot in known if handed not in in_order]:
        notes.append(f"Moved or copied: {_some(moved)}.")

    written = [handed for handed, slot in slots.items() if _is_written(notebook, handed, slot)]
    answers: dict[int, SubmittedCell] = {}
    for handed in sorted(written, key=lambda handed: handed not in in_order):
        if (slot := slots[handed]) is not None and _is_theirs(notebook.cells[slot]):
            answers.setdefault(slot, handed)

    added, after = {}, -1
    for handed, slot in slots.items():
        after = slot if slot is not None and handed in in_order else after
        if handed not in in_order and _is_retyped(notebook, handed, slot, order):
            added[handed] = after
        if handed not in written:
            continue
        if slot is not None and answers.get(slot) is handed:
            answers[slot] = _as_answer(notebook.cells[slot], handed, notes)
        elif slot is None and (edited := _edited(notebook, handed, after, set(order))) is not None:
            answers[edited], after = handed, edited
        elif slot is None or _is_theirs(notebook.cells[slot]):
            added[handed] = after
        else:
            notes.append(f"Edited, and replaced by the source's: {notebook.cells[slot].label}.")
            if own := _typed_into(notebook.cells[slot], handed):
                above_test = notebook.cells[slot].role == "test" and handed in in_order
                added[own] = after - 1 if above_test else after
    return answers, added


def _is_locked(cell: Cell) -> bool:
    return cell.role != "answer" and bool(cell.meta.get("grade_id"))


def _is_theirs(cell: Cell) -> bool:
    """Whether the student's version of this cell is the one that counts."""
    return cell.role == "answer" or cell.is_editable


def _is_written(notebook: Notebook, handed: SubmittedCell, slot: int | None) -> bool:
    """Whether it holds anything of the student's. An answer may well repeat a given cell."""
    is_answer = slot is not None and notebook.cells[slot].role == "answer"
    ours = (cell for cell in notebook.cells if cell.role == "answer" or not is_answer)
    released = handed.untouched or any(_same(cell.text, handed.text) for cell in ours)
    return bool(handed.text.strip()) and not released


def _is_retyped(
    notebook: Notebook, handed: SubmittedCell, slot: int | None, order: list[int]
) -> bool:
    """Whether it repeats a given cell that is there too, as one does to reset a variable."""
    if slot is None or order.count(slot) < 2 or handed.ids[0]:
        return False
    cell = notebook.cells[slot]
    return cell in notebook.code("given") and _same(cell.text, handed.text)


def _edited(notebook: Notebook, handed: SubmittedCell, after: int, taken: set[int]) -> int | None:
    """The editable cell that this one was: once edited, a cell with no id looks absent."""
    absent = {}
    for slot in range(after + 1, len(notebook.cells)):
        if slot in taken:
            break
        if handed.is_code and notebook.cells[slot].is_editable:
            absent[slot] = notebook.cells[slot].text
    found = process.extractOne(handed.text, absent, scorer=fuzz.ratio, score_cutoff=EDITED)
    return found[2] if found else None


def _typed_into(cell: Cell, handed: SubmittedCell) -> SubmittedCell | None:
    """What a student added to a locked cell, other than a new value for what that cell defines."""
    if cell.is_code:
        ours = {statement.text for statement in statements(cell.source) + statements(cell.text)}
        fixed = bound_names(cell.source)
        new = [s for s in statements(handed.text) if s.text not in ours]
        own = [s.text for s in new if s.binds - fixed or not s.binds]
    else:
        lines = cell.source.splitlines()
        own = [
            line
            for line in handed.text[:MAX_PROSE].splitlines()
            if not process.extractOne(line, lines, scorer=fuzz.ratio, score_cutoff=ALIKE)
        ]
    text = "\n".join(own).strip()
    return replace(handed, text=text, is_code=cell.is_code) if text else None


def _by_definition(
    notebook: Notebook,
    slot: int,
    present: list[int],
    answers: dict[int, SubmittedCell],
    added: dict[SubmittedCell, int],
    notes: list[str],
) -> None:
    cell = notebook.cells[slot]
    if slot in answers and cell.asks_for & bound_names(answers[slot].text):
        return
    # Where two exercises ask for the same name, the answer to one is no answer to the other.
    rivals = [i for i in answers if i != slot and notebook.cells[i].defines & cell.asks_for]
    candidates = [*(answers[i] for i in answers if i not in rivals), *added]
    if slot in present:  # its own cell is there, so prose that quotes code is only prose
        candidates = [
            handed for handed in candidates if handed.is_code or handed is answers.get(slot)
        ]
    found = [handed for handed in candidates if _defines(handed, cell)]
    if not found or answers.get(slot) in found:
        return
    best = max(reversed(found), key=lambda handed: handed.is_code)  # the last, and code if any
    if slot in answers:  # what was under this id stays, as a cell of the student's own
        added[answers[slot]] = slot - 1
    if added.pop(best, None) is None:  # it is another question's answer too
        own = [s.text for s in statements(best.text) if s.binds & cell.asks_for]
        best = replace(best, text="\n\n".join(own))
    answers[slot] = _as_answer(cell, best, notes)
    present.append(slot)
    notes.append(f"{cell.id} was found in another cell, by its name.")


def _by_place(
    notebook: Notebook,
    slot: int,
    present: list[int],
    answers: dict[int, SubmittedCell],
    added: dict[SubmittedCell, int],
    notes: list[str],
) -> None:
    """Take what stands between the question and its check, or just after them."""
    cell = notebook.cells[slot]
    if slot in answers and cell.is_code and statements(answers[slot].text):
        return
    first = max((other for other in present if other < slot), default=-1)
    checked = any(other.role == "test" for other in notebook.cells[slot + 1 : slot + 2])
    last = slot + 1 if checked else slot
    near = [handed for handed, after in added.items() if first <= after <= last]
    alike = [handed for handed in near if handed.is_code == cell.is_code]
    has_own_cell = slot in answers or (cell.is_code and slot in present)
    if not (found := alike if has_own_cell else alike or near):
        return
    notes.append(f"{cell.id} was found in another cell, by its place.")
    if cell.is_code:
        added.update(dict.fromkeys(found, slot - 1))
        found = found[-1:]
    for handed in found:
        del added[handed]
    found = [*filter(None, [answers.get(slot)]), *found]
    pictures = {name: data for handed in found for name, data in handed.pictures.items()}
    text = "\n\n".join(handed.text for handed in found)
    answers[slot] = _as_answer(cell, replace(found[0], text=text, pictures=pictures), notes)


def _as_answer(cell: Cell, handed: SubmittedCell, notes: list[str]) -> SubmittedCell:
    if handed.is_code == cell.is_code:
        return handed
    notes.append(f"{cell.id} was in a cell of the wrong type.")
    text = re.sub(r"^```\w*$", "", handed.text, flags=re.MULTILINE) if cell.is_code else handed.text
    return replace(handed, text=text[:MAX_PROSE], is_code=cell.is_code)


def _defines(handed: SubmittedCell, cell: Cell) -> bool:
    return any(
        re.search(rf"^(def +{name}\b|{name} *=[^=])", handed.text, re.MULTILINE)
        for name in map(re.escape, cell.asks_for)
    )


def _same(ours: str, theirs: str) -> bool:
    return len(theirs) < 2 * len(ours) + 100 and ours.split() == theirs.split()


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
