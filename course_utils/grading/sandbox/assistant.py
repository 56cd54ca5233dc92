"""Runs stand-ins and repeats plain tests, in a confined process that no student code enters."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from course_utils.grading.protocol import services
from course_utils.grading.protocol.names import Namespace, Source


class Assistant(services.Assistant):
    """The protocol has each method's contract."""

    def connect(
        self, ours: dict[str, list[str]], defined: set[str], lookup: Callable[[str], object]
    ) -> None:
        self._source = Source(ours, defined, lookup)
        self._tests = Namespace(self._source, "__main__")
        self._model = Namespace(self._source, "model")  # not __main__, whose lines are quoted

    def forget(self) -> None:
        self._source.fetched.clear()

    def define(self, statements: list[str], names: set[str]) -> dict[str, Callable[..., Any]]:
        for statement in statements:
            with suppress(Exception):  # the stand-in then cannot serve, and no retry passes
                exec(statement, self._model)
        return {name: f for name in names if callable(f := self._model.get(name))}

    def repeat(self, statements: list[str]) -> object:
        return self._tests.run_test(statements)
