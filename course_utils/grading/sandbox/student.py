"""Runs a student's notebook, a cell at a time, as the judge asks. Nothing here is trusted."""

import pkgutil
from collections.abc import Callable
from typing import Any

import numpy as np

from course_utils.grading.protocol import services
from course_utils.grading.protocol.names import last_value
from course_utils.grading.sandbox.screen import screen, show_figures
from course_utils.grading.sandbox.shell import Shell, describe
from course_utils.labkit.core.tables import is_table


class Student(services.Student):
    """The protocol has each method's contract."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._given: dict[str, Any] = {}
        self._pinned: dict[str, Any] = {}

    def run(
        self,
        text: str,
        code: str,
        author: services.Author,
        name: str,
        starting: Callable[[int], None],
        room: int,
        ignored_stderr: str,
    ) -> object:
        screen.reset(room)
        self._shell.ignored_stderr = ignored_stderr
        self.pin({})
        value = self._shell.run_as(author, text, code, name, starting)
        return last_value(value) if author == "test" else None

    def end(self) -> object:
        try:
            show_figures()
        except MemoryError:
            raise
        except Exception as error:  # such as a formula that cannot be typeset
            screen.add("error", describe(error))
        return screen.reset(0)

    def remember(self, names: list[str], restored: frozenset[str]) -> None:
        variables = self._shell.user_ns
        names = [*names, *restored & self._given.keys()]
        self._given |= {name: _copy(variables[name]) for name in names if name in variables}
        self._pinned |= {name: self._given[name] for name in restored & self._given.keys()}

    def pin(self, values: dict[str, Any]) -> None:
        self._pinned |= values
        self._shell.user_ns.update({name: _copy(value) for name, value in self._pinned.items()})

    def given(self, name: str) -> object:
        return [self._given[name]] if name in self._given else []

    def lookup(self, name: str) -> object:
        return [self._shell.user_ns[name]] if name in self._shell.user_ns else []

    def resolve(self, name: str) -> Any:
        return pkgutil.resolve_name(name)


def _copy(value: Any) -> Any:
    can_change = isinstance(value, np.ndarray | list | dict | set) or is_table(value)
    return value.copy() if can_change else value
