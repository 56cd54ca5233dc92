"""A cell of the source with the student's work in it, or one that they added."""

from dataclasses import dataclass
from functools import cached_property

from course_utils.grading.notebook.lab import Cell, Notebook
from course_utils.grading.notebook.read import SubmittedCell
from course_utils.grading.notebook.statements import Statement, statements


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
    def is_given(self) -> bool:
        """Whether it is a given cell that grading runs."""
        return bool(
            self.cell and self.is_code and self.role == "given" and not self.cell.is_skipped
        )

    @cached_property
    def new_code(self) -> list[Statement]:
        """The statements that the release did not have, comments aside."""
        released = {s.canonical for s in statements(self.cell.text)} if self.cell else set()
        return [s for s in statements(self.text) if self.work and s.canonical not in released]

    @property
    def is_attempted(self) -> bool:
        """Whether its new code uses any name. `pass` and `return 0` only hold a place."""
        return any(s.node is None or s.uses_a_name for s in self.new_code)

    @property
    def role(self) -> str:
        """Its cell's role, or "added"."""
        return self.cell.role if self.cell else "added"


def model_steps(notebook: Notebook) -> list[Step]:
    """The notebook as if a student had typed in the model answers."""
    steps = []
    for cell in notebook.cells:
        is_theirs = cell.role == "answer" or (cell.is_editable and cell.source != cell.text)
        steps.append(Step(cell, SubmittedCell(cell.source, cell.is_code) if is_theirs else None))
    return steps
