"""All that the judge may ask of a confined process.

Any reply from a process that has run a student's code may be forged, so the judge checks its type
before it uses it.
"""

from collections.abc import Callable
from typing import Any, Literal, Protocol

from course_utils.grading.protocol.confinement import Way

# Whose code a cell is. The student's own carries on after a statement fails; ours stops there.
Author = Literal["student", "given", "test"]


class Confined(Protocol):
    """What any confined process does, whatever its job."""

    def put(self, name: str, content: bytes) -> None:
        """Write a file in the scratch folder."""

    def extend(self, name: str, content: bytes) -> None:
        """Add to that file, as one message may not hold all of it."""

    def confine(self, way: Way, limits: dict[str, Any], view: dict[str, Any]) -> dict[str, Any]:
        """Shut the process in. These are the fields of `Limits` and a `View`, and of a `Proof`."""

    def written(self) -> object:
        """The files that have been made or changed in the folder since, by path."""


class Student(Protocol):
    """The process in which a student's notebook runs."""

    def run(
        self,
        text: str,
        code: str,
        author: Author,
        name: str,
        starting: Callable[[int], None],
        room: int,
        ignored_stderr: str,
    ) -> object:
        """Run `code`, the Python that the cell's `text` stands for, as a kernel would.

        It keeps up to `room` bytes of what the cell shows. `name` is the cell's id, or empty.
        `starting` is told the number of each statement but the first, before it runs. The first
        error is raised at the end. For a test, the result is its `last_value`, and writing to
        stderr is an error, unless that fits the pattern `ignored_stderr`.
        """

    def end(self) -> object:
        """Draw the cell's figures, and return all that it showed as [kind, content] pairs."""

    def remember(self, names: list[str], restored: frozenset[str]) -> None:
        """Keep these variables as the given cell that has just run left them, and `pin` some."""

    def pin(self, values: dict[str, Any]) -> None:
        """Have every later cell and test start with these values, and those pinned before."""

    def given(self, name: str) -> object:
        """A list of the value that `remember` kept under this name; empty if there is none."""

    def lookup(self, name: str) -> object:
        """A list of the value of this global variable; empty if there is none."""

    def resolve(self, name: str) -> Any:
        """The function with this `module:name`."""


class Assistant(Protocol):
    """The process in which the instructor's code meets a student's values, and none of their code.

    It is confined because that code may well open a path, or evaluate a string, that it is given.
    """

    def connect(
        self, ours: dict[str, list[str]], defined: set[str], lookup: Callable[[str], object]
    ) -> None:
        """Say where names come from: these are the arguments of a `names.Source`."""

    def forget(self) -> None:
        """Drop the student's values that were looked up so far, as they may have changed."""

    def define(self, statements: list[str], names: set[str]) -> dict[str, Callable[..., Any]]:
        """Run a cell's definitions from the model answers, and return the functions so named."""

    def repeat(self, statements: list[str]) -> object:
        """Run a plain test, and raise what it raises. The result is its `last_value`."""


def names(*protocols: type) -> list[str]:
    """The services that these protocols list."""
    return [name for kind in protocols for name in vars(kind) if not name.startswith("_")]
