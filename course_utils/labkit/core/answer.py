"""A student's answer as a check sees it, in their own kernel or from the grader's judge."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .judge import judge_of
from .lines import student_line
from .verdict import NOT_STARTED, Outcome, Stop, Verdict


@dataclass(frozen=True)
class Answer:
    """The first rungs of the ladder, each of which raises `Stop` with its verdict."""

    namespace: Mapping[str, Any]
    name: str  # of the question, and of the function or variable that answers it

    def __getitem__(self, name: str) -> Any:
        try:
            return self.namespace[name]
        except KeyError:
            if name == self.name:
                raise Stop(NOT_STARTED) from None
            advice = "Finish and run the cells above."
            raise Stop(
                Verdict(0, f"`{name}` is not defined yet.", advice, Outcome.NOT_STARTED)
            ) from None

    def array(self, name: str) -> np.ndarray:
        """A given variable that should hold numbers. In grading, no answer can have changed it."""
        judge, value = judge_of(self.namespace), self[name]
        value = judge.given(name) if judge else value
        if (array := numbers(value)) is None:
            raise wrong_shape(f"`{name}` is {describe(value)}, where numbers should be.")
        return array

    def call(self, *arguments: Any) -> Any:
        """Call the student's function, on arguments that it is free to ruin."""
        function = self[self.name]
        if not callable(function):
            raise wrong_shape(f"`{self.name}` is {describe(function)}, not a function.")
        try:
            result = function(*arguments)
        except NotImplementedError as error:
            line = student_line(error)
            if line and line.function == self.name:
                raise Stop(NOT_STARTED) from None
            reason = f"It relies on an unfinished exercise. {line or ''}"
            raise Stop(Verdict(0, reason, mistake=Outcome.NOT_STARTED)) from None
        except Exception as error:
            reason = f"It raised {type(error).__name__}: {str(error)[:300]}"
            advice = f"{student_line(error) or ''} {_solver_advice(error)}".strip()
            raise Stop(Verdict(0, reason, advice, Outcome.RAISED)) from None
        if result is None:
            advice = "Does every path end in a `return`?"
            raise Stop(Verdict(0, "It returned nothing.", advice, Outcome.RETURNED_NOTHING))
        return result

    def kit(self, function: str, *arguments: Any) -> Any:
        """Call one of labkit's functions in the process where the student's code runs."""
        judge = judge_of(self.namespace)
        return (judge.resolve if judge else pkgutil.resolve_name)(f"labkit:{function}")(*arguments)


def numbers(value: Any) -> np.ndarray | None:
    """`value` as an array of real numbers, or None if it is something else."""
    try:
        array = np.real_if_close(np.asarray(value), tol=1e6)
    except (TypeError, ValueError):
        return None
    return array.astype(float) if array.dtype.kind in "iuf" else None


def describe(value: Any) -> str:
    """A few words on a value's type and shape, to follow "it is"."""
    array = numbers(value)
    if array is not None:
        return f"an array of shape {array.shape}" if array.ndim else "a single number"
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype.name} values"
    if isinstance(value, tuple | list):
        return f"a {type(value).__name__} of {len(value)} items"
    return "None" if value is None else f"of type {type(value).__name__}"


def wrong_shape(reason: str, advice: str = "") -> Stop:
    """The `Stop` to raise for a result that cannot be compared at all."""
    return Stop(Verdict(0, reason, advice, Outcome.WRONG_SHAPE))


def _solver_advice(error: Exception) -> str:
    if "solver" not in str(error).lower() or "not installed" not in str(error):
        return ""
    import cvxpy

    return f"Let CVXPY choose, or name an installed solver: {', '.join(cvxpy.installed_solvers())}."
