"""The instructor's notebooks, as the grader needs them."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from course_utils.errors import CourseError
from course_utils.grading.notebook.statements import (
    bound_names,
    imported_modules,
    statements,
    words,
)

Role = Literal["answer", "test", "given"]
HEADING = re.compile(r"^```.*?^```|^#{2,6} +([^\n]+)", re.MULTILINE | re.DOTALL)
POINTS = re.compile(r" *[(\[][^()\[\]]*\d *(points?|pts?|marks?)\b[^()\[\]]*[)\]]", re.IGNORECASE)


class Place(NamedTuple):
    """A cell of a lab. nbgrader's ids are unique only within a notebook."""

    notebook: str
    cell: str


@dataclass(frozen=True, eq=False)
class Cell:
    """A cell of a source notebook, beside what a student gets of it."""

    source: str  # with its model answer or hidden tests
    released: dict[str, Any]  # the cell as a student receives it
    pictures: dict[str, str] = field(default_factory=dict)  # the source's attachments
    generated: bool = False  # whether AUTOTEST wrote some of it

    @cached_property
    def meta(self) -> dict[str, Any]:
        """nbgrader's metadata; empty for a cell that it knows nothing of."""
        return self.released["metadata"].get("nbgrader", {})

    @property
    def tags(self) -> list[str]:
        """Its Jupyter cell tags."""
        return self.released["metadata"].get("tags", [])

    @cached_property
    def id(self) -> str:
        """nbgrader's id, or else Jupyter's. A cell of a copy that nbgrader made may have none."""
        return self.meta.get("grade_id") or self.released.get("id", "")

    @property
    def label(self) -> str:
        """Words by which staff can find it: its nbgrader id, or else how it starts."""
        start = self.text.strip().partition("\n")[0][:40]
        return self.meta.get("grade_id") or f"the cell that starts {start!r}"

    @property
    def text(self) -> str:
        """What a student sees in it."""
        return self.released["source"]

    @cached_property
    def is_code(self) -> bool:
        """Whether it is a code cell."""
        return self.released["cell_type"] == "code"

    @cached_property
    def role(self) -> Role:
        """An answer is the student's to write, and a test judges code. A task counts as given."""
        if self.meta.get("solution"):
            return "answer"
        return "test" if self.meta.get("grade") and self.is_code else "given"

    @cached_property
    def points(self) -> float | None:
        """None unless the cell is a question: a test, or something to be marked by hand."""
        graded = self.meta.get("grade") or self.meta.get("task")
        return float(self.meta.get("points", 0)) if graded else None

    @property
    def can_be_marked(self) -> bool:
        """Whether it can carry a hand mark or a comment."""
        return self.role != "given" or self.points is not None

    @cached_property
    def is_skipped(self) -> bool:
        """Whether grading leaves this given cell out."""
        return self.role == "given" and "skip-execution" in self.tags

    @property
    def is_intended(self) -> bool:
        """Whether the instructor says that it may show an answer, or give a blank its points."""
        return "intended" in self.tags

    @property
    def is_editable(self) -> bool:
        """Whether it is given code that is not read-only, so that a student's edits count."""
        return self.is_code and self.role == "given" and not self.meta.get("locked")

    @cached_property
    def asks_for(self) -> set[str]:
        """The names that an answer must define: the functions in its stub, and its id."""
        if not (self.is_code and self.role == "answer"):
            return set()
        given = {statement.text for statement in statements(self.source)}
        stubs = [s for s in statements(self.text) if s.is_function and s.text not in given]
        return {name for s in stubs for name in s.binds} | ({self.id} & self.binds)

    @cached_property
    def binds(self) -> set[str]:
        """The names that the source sets here."""
        return bound_names(self.source)

    @cached_property
    def defines(self) -> set[str]:
        """The names that the source sets here, other than by importing."""
        return {name for s in statements(self.source) if not s.is_import for name in s.binds}

    @cached_property
    def functions(self) -> set[str]:
        """The names that the source sets here with a `def`."""
        return {name for s in statements(self.source) if s.is_function for name in s.binds}

    @cached_property
    def lends(self) -> set[str]:
        """The functions that an answer must define. The model's can stand in for these alone."""
        return self.asks_for & self.functions

    @cached_property
    def alters(self) -> set[str]:
        """The names whose values the source changes here, without setting them afresh."""
        return {name for statement in statements(self.source) for name in statement.alters}


@dataclass(frozen=True, eq=False)
class Notebook:
    """A source notebook, with its header and footer in place."""

    name: str  # without ".ipynb"
    cells: tuple[Cell, ...]
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def file(self) -> str:
        """The name of its file."""
        return f"{self.name}.ipynb"

    @cached_property
    def questions(self) -> dict[str, float]:
        """The points of each cell that has some to give, by its id."""
        return {cell.id: cell.points for cell in self.cells if cell.points is not None}

    @cached_property
    def titles(self) -> dict[str, str]:
        """What people call each question: the heading above it, such as "Exercise 2: `ridge`".

        Its id follows a heading that several share, and stands alone where there is none.
        """
        heading, headings = "", {}
        for cell in self.cells:
            if cell.role == "given" and not cell.is_code:
                heading = [heading, *filter(None, HEADING.findall(cell.text))][-1]
            if cell.points is not None:
                headings[cell.id] = POINTS.sub("", heading).replace("**", "").strip(" #")
        uses, titles = Counter(headings.values()), {}
        for name, heading in headings.items():
            short = name.removeprefix("check_")
            shared = f"{heading} ({short})" if heading else short
            titles[name] = heading if heading and uses[heading] == 1 else shared
        return titles

    def code(self, *roles: Role) -> list[Cell]:
        """The code cells with these roles that grading runs, in order."""
        return [c for c in self.cells if c.is_code and c.role in roles and not c.is_skipped]

    @cached_property
    def plain_tests(self) -> list[Cell]:
        """The tests that run in the student's process, as in nbgrader.

        The others use `course_utils`, which only the judge may import.
        """
        ours, plain = {"course_utils"}, []
        for test in self.code("test"):
            modules = {name.partition(".")[0] for name in imported_modules(test.source)}
            uses = modules | (_reads(test) - test.binds)
            if uses & ours or (".grade(" in test.source and "globals" in test.source):
                imports = (s for s in statements(test.source) if "course_utils" in s.text)
                ours |= {name for statement in imports for name in statement.binds}
            else:
                plain.append(test)
        return plain

    @cached_property
    def judged_tests(self) -> list[Cell]:
        """The tests that run in the judge alone: questions, and our own checks."""
        return [test for test in self.code("test") if test not in self.plain_tests]

    @cached_property
    def lasting_tests(self) -> list[Cell]:
        """The plain tests that mean the same at the end, as no cell below changes their names."""
        found, set_below = [], set[str]()
        for cell in reversed(self.code("given", "answer", "test")):
            if cell.role != "test":
                set_below |= cell.defines | (cell.alters - self.imported)
            elif cell in self.plain_tests:
                answered = {name for answer in self.answers_of(cell) for name in answer.defines}
                if set_below.isdisjoint(answered | (_reads(cell) - cell.binds)):
                    found.append(cell)
        return found[::-1]

    @cached_property
    def given_variables(self) -> set[str]:
        """The names that given cells set, and that no model answer sets or changes."""
        given = {name for cell in self.code("given") for name in cell.binds}
        answered = {name for cell in self.code("answer") for name in cell.binds | cell.alters}
        return given - (answered - self.imported)

    @cached_property
    def imported(self) -> set[str]:
        """The names that given cells import."""
        return {name for cell in self.code("given") for name in cell.binds - cell.defines}

    def answers_of(self, test: Cell) -> list[Cell]:
        """The answers that a test is about.

        That is the one that it is named for. Otherwise it is the one just above it, and those
        whose names it uses, itself or through given cells.
        """
        return self._answers[test]

    @cached_property
    def _answers(self) -> dict[Cell, list[Cell]]:
        return {test: self._trace(test) for test in self.code("test")}

    def _trace(self, test: Cell) -> list[Cell]:
        earlier = [cell for cell in self.cells[: self.cells.index(test)] if cell.is_code]
        answers = [cell for cell in earlier if cell.role == "answer"]
        if named := [cell for cell in answers if test.id == f"check_{cell.id}"]:
            return named
        mentioned = words(test.source)
        used = {cell for cell in answers if cell.asks_for & mentioned or cell is earlier[-1]}
        needed = _reads(test) - test.binds
        for cell in reversed(earlier):
            if found := needed & cell.defines:
                needed -= found
                if cell.role == "answer":
                    used.add(cell)
                else:
                    needed |= _reads(cell)
        return [cell for cell in answers if cell in used]

    def stand_ins_for(self, test: Cell) -> frozenset[Cell]:
        """The earlier answers that the model's may replace, without doing this test's exercise."""
        own = self.answers_of(test)
        if not own:
            return frozenset()
        found, redefined = set(), set[str]()
        earlier = set(self.cells[: self.cells.index(own[-1])]) - set(own)
        for cell in reversed(self.cells[: self.cells.index(test)]):
            if cell.lends and cell in earlier and not cell.asks_for & redefined:
                found.add(cell)
            if cell.is_code and cell.role != "test":
                redefined |= cell.defines
        return frozenset(found)


@dataclass(frozen=True, eq=False)
class Lab:
    """An nbgrader assignment: its notebooks, in the order that they run, and its other files."""

    name: str
    notebooks: tuple[Notebook, ...]
    files: dict[str, bytes] = field(default_factory=dict)  # by path from the lab's folder
    digest: str = ""  # of all in it that can change a grade, and so of no prose
    replaceable: frozenset[str] = frozenset()  # the files of which a student's own version counts
    ignored_stderr: str = ""  # a pattern for what a test may write there and still pass

    def key(self, notebook: str, cell: str) -> str:
        """What a cell is called in exports and reports: its id, after its notebook's if need be."""
        return cell if len(self.notebooks) == 1 else f"{notebook}/{cell}"

    def label(self, notebook: Notebook, cell: Cell) -> str:
        """Words by which staff can find a cell."""
        return cell.label if len(self.notebooks) == 1 else f"{cell.label} of {notebook.file}"

    def notebook(self, name: str) -> Notebook:
        """The notebook with this name. Raises `CourseError` if the source no longer has it."""
        for notebook in self.notebooks:
            if notebook.name == name:
                return notebook
        raise CourseError(f"{self.name} has no {name}.ipynb now: run `course grade {self.name}`.")

    @cached_property
    def places(self) -> dict[str, Place]:
        """Every cell that can carry a mark or a comment, by its `key`."""
        return {
            self.key(notebook.name, cell.id): Place(notebook.name, cell.id)
            for notebook in self.notebooks
            for cell in notebook.cells
            if cell.can_be_marked
        }

    @cached_property
    def questions(self) -> dict[str, float]:
        """The points of every question, by its `key`."""
        return {
            self.key(notebook.name, cell): points
            for notebook in self.notebooks
            for cell, points in notebook.questions.items()
        }

    @cached_property
    def titles(self) -> dict[str, str]:
        """What people call every question, by its `key`. Code is in backticks, maths in dollars."""
        return {
            self.key(notebook.name, cell): self.key(notebook.name, title)
            for notebook in self.notebooks
            for cell, title in notebook.titles.items()
        }

    @property
    def total(self) -> float:
        """The points of all its questions."""
        return sum(self.questions.values())

    @property
    def title(self) -> str:
        """Its notebook's first heading; its name, if there is none or it has several notebooks."""
        prose = "\n".join(cell.text for cell in self.notebooks[0].cells if not cell.is_code)
        heading = re.search(r"^# +(.+)", prose, re.MULTILINE)
        return heading[1] if heading and len(self.notebooks) == 1 else self.name

    @cached_property
    def modules(self) -> frozenset[str]:
        """What the cells that grading runs import, and what the Python files beside them do."""
        cells = (c for nb in self.notebooks for c in nb.code("given", "answer", "test"))
        code = [*(cell.source for cell in cells), *self.scripts]
        return frozenset(module for text in code for module in imported_modules(text))

    @cached_property
    def own_modules(self) -> frozenset[str]:
        """The names under which its own files can be imported, ahead of any installed package."""
        return modules_among(self.files)

    @property
    def scripts(self) -> list[str]:
        """The text of the Python files beside the notebooks."""
        return list(scripts_among(self.files).values())

    @property
    def takes_files(self) -> bool:
        """Whether a student's other files lie beside their notebook as it runs, as in nbgrader."""
        return not any(notebook.judged_tests for notebook in self.notebooks)


def scripts_among(files: dict[str, bytes]) -> dict[str, str]:
    """The text of the Python files, by path."""
    return {n: data.decode(errors="replace") for n, data in files.items() if n.endswith(".py")}


def modules_among(files: dict[str, bytes]) -> frozenset[str]:
    """The top-level names under which the Python files can be imported."""
    paths = (name.removesuffix(".py") for name in files if name.endswith(".py"))
    return frozenset(path.partition("/")[0] for path in paths)


def _reads(cell: Cell) -> set[str]:
    return {name for statement in statements(cell.source) for name in statement.reads}
