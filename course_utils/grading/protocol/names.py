"""How the instructor's code runs apart from the student's, and still finds the student's names."""

import ast
import builtins
import numbers
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np


class Source:
    """Where a name comes from: a statement of the source notebook's, or else the student process.

    `ours` has the statements that set a name, or "*". `defined` is every name that the given cells
    and answers set, and `lookup` is the student process's.
    """

    def __init__(
        self, ours: dict[str, list[str]], defined: set[str], lookup: Callable[[str], object]
    ) -> None:
        self.defined = defined
        self.fetched: dict[str, Any] = {}  # clear it when the student's code has run
        self._waiting, self._lookup = dict(ours), lookup
        self._own = Namespace(self, "given")

    def find(self, name: str) -> Any:
        """Its value; our statements run when first needed. KeyError for a built-in, or nothing."""
        is_builtin = hasattr(builtins, name)
        if not self.is_ours(name) and (name in self._waiting or not is_builtin):
            for statement in self._waiting.pop(name if name in self._waiting else "*", []):
                exec(statement, self._own)
        if self.is_ours(name):
            return self._own[name]
        if is_builtin and name not in self.defined:
            raise KeyError(name)  # Python then takes this process's own
        if name not in self.fetched:
            found = self._lookup(name)
            if not (isinstance(found, list) and found):
                raise KeyError(name)
            self.fetched[name] = found[0]
        return self.fetched[name]

    def is_ours(self, name: str) -> bool:
        """Whether a statement of the source's has set this name here."""
        return dict.__contains__(self._own, name)


class Namespace(dict[str, Any]):
    """Globals that fall back on a `Source`."""

    def __init__(self, source: Source, module: str) -> None:
        super().__init__(__name__=module)
        self.source = source

    def __missing__(self, name: str) -> Any:
        value = self.source.find(name)
        return self.setdefault(name, value) if self.source.is_ours(name) else value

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
