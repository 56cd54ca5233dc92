"""How the instructor's code runs apart from the student's, and still finds the student's names."""

import ast
import builtins
import numbers
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass
class Source:
    """Where a name comes from: an import of the source notebook's, or else the student process."""

    imports: dict[str, list[str]]  # a name, or "*", and the statements that import it
    defined: set[str]  # every name that the notebook's given cells and answers set
    lookup: Callable[[str], object]  # the student process's
    fetched: dict[str, Any] = field(default_factory=dict)  # clear it when their code has run
    _imported: dict[str, Any] = field(default_factory=dict)

    def find(self, name: str) -> Any:
        """Its value; an import is run here when first used. KeyError for a built-in, or nothing."""
        is_builtin = hasattr(builtins, name)
        if name not in self._imported and (name in self.imports or not is_builtin):
            for statement in self.imports.get(name) or self.imports.pop("*", []):
                exec(statement, self._imported)
        if name in self._imported:
            return self._imported[name]
        if is_builtin and name not in self.defined:
            raise KeyError(name)  # Python then takes this process's own
        if name not in self.fetched:
            found = self.lookup(name)
            if not (isinstance(found, list) and found):
                raise KeyError(name)
            self.fetched[name] = found[0]
        return self.fetched[name]

    def is_imported(self, name: str) -> bool:
        """Whether `find` took this name from an import."""
        return name in self._imported


class Namespace(dict[str, Any]):
    """Globals that fall back on a `Source`."""

    def __init__(self, source: Source, module: str) -> None:
        super().__init__(__name__=module)
        self.source = source

    def __missing__(self, name: str) -> Any:
        value = self.source.find(name)
        return self.setdefault(name, value) if self.source.is_imported(name) else value

    def __contains__(self, name: Any) -> bool:
        with suppress(KeyError):
            return self[name] is not self
        return False

    def run_test(self, statements: Iterable[str]) -> bool | float | None:
        """Run a test cell here, and return its `last_value`.

        Its helpers carry over to later tests, but never in place of the student's names.
        """
        self.source.fetched.clear()
        value = None
        try:
            for statement in statements:
                is_expression = [type(node) for node in ast.parse(statement).body] == [ast.Expr]
                code = compile(statement, "<test>", "eval" if is_expression else "exec")
                value = eval(code, self)
        finally:
            for name in self.source.defined:
                self.pop(name, None)
        return last_value(value)


def last_value(value: object) -> bool | float | None:
    """The value that a test ends in, if it is one that bears on the score."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    return float(value) if isinstance(value, numbers.Real) else None
