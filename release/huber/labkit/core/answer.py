"""A student's answer as a check sees it, in their own kernel or from the grader's judge."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .causes import raised
from .judge import judge_of
from .values import describe, numbers
from .verdict import Outcome, Stop, Verdict


@dataclass(frozen=True)
class Answer:
    """The first rungs of the ladder, each of which raises `Stop` with its verdict."""

    namespace: Mapping[str, Any]
    name: str  # of the question, and of the function or variable that answers it

    def __getitem__(self, name: str) -> Any:
        try:
            return self.namespace[name]
        except KeyError:
            raise self._undefined(name) from None

    def array(self, name: str) -> np.ndarray:
        """A variable that should hold numbers. In grading, a given one is as it was given."""
        value = self[name]
        if (array := numbers(value)) is None:
            raise wrong_shape(f"`{name}` is {describe(value)}, where numbers should be.")
        return array

    def call(self, *arguments: Any, may_be_none: bool = False) -> Any:
        """Call the student's function, on arguments that it is free to ruin."""
        function = self[self.name]
        if not callable(function):
            raise wrong_shape(f"`{self.name}` is {describe(function)}, not a function.")
        try:
            result = function(*arguments)
        except Exception as error:
            raise Stop(raised(error)) from None
        return result if may_be_none else self.returned(result)

    def returned(self, result: Any) -> Any:
        """The function's result, so long as there is one."""
        if result is None:
            advice = "Its result is None. Does every path end in a `return`, with a value?"
            raise Stop(Verdict(0, "It returned nothing.", advice, Outcome.RETURNED_NOTHING))
        return result

    def kit(self, function: str, *arguments: Any) -> Any:
        """Call one of labkit's functions in the process where the student's code runs."""
        judge = judge_of(self.namespace)
        return (judge.resolve if judge else pkgutil.resolve_name)(f"labkit:{function}")(*arguments)

    def _undefined(self, name: str) -> Stop:
        if name == self.name:
            advice = "Is that the name in your answer? If so, run its cell and the cells above."
        else:
            advice = "Finish and run the cells above."
        reason = f"`{name}` is not defined."
        return Stop(Verdict(0, reason, advice, Outcome.NOT_STARTED, missing=name))


def wrong_shape(reason: str, advice: str = "") -> Stop:
    """The `Stop` to raise for a result that cannot be compared at all."""
    return Stop(Verdict(0, reason, advice, Outcome.WRONG_SHAPE))
