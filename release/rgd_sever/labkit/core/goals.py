"""Judging a function by how well it does, where there is no one right result to compare with."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .answer import Answer, wrong_shape
from .ladder import Inputs, require_unchanged
from .values import describe, numbers, show
from .verdict import RIGHT, Stop, Verdict

SHORT = "short of the goal"  # the mistake, where a problem has no name of its own for it
WITHOUT_THE_HARD = 0.5  # the credit for meeting the goal on all but the hard problems
OVERALL: dict[str, Callable[[Any], Any]] = {
    "worst": np.max,
    "mean": np.mean,
    "geometric mean": lambda figures: np.prod(np.power(figures, 1 / len(figures))),
}


@dataclass(frozen=True)
class Problem:
    """One call to try. The student's function gets the `inputs`, and nothing else of this."""

    inputs: Inputs
    like: Any = 0.0  # numbers of the shape that the result must have; a tuple if it has parts
    truth: Any = None  # whatever else the measure needs to know
    about: str = ""  # words that follow "It does worst", such as "on 500 rows"
    advice: str = ""  # for an answer that falls short, and does worst here
    mistake: str = SHORT  # what the class report then calls it
    is_hard: bool = False


@dataclass(frozen=True)
class Goal:
    """What a figure earns: all at `full` or below, and nothing at `zero` or above.

    In between, the credit falls evenly with the figure's logarithm. With no `zero`, there is no
    in between.
    """

    says: str  # a sentence without its full stop, with {} for the figure
    full: float
    zero: float | None = None
    overall: str = "worst"  # how the problems' figures make one: a key of `OVERALL`
    is_contest: bool = False  # whether the class report lists the best figures

    def __post_init__(self) -> None:
        if self.overall not in OVERALL:
            raise ValueError(f"overall must be one of {list(OVERALL)}, not {self.overall!r}.")
        if self.zero is not None and not 0 < self.full < self.zero:
            raise ValueError(f"A goal needs 0 < full < zero, not {self.full} and {self.zero}.")

    def credit(self, figure: float) -> float:
        """The fraction of the points that this overall figure earns."""
        if figure <= self.full:
            return 1.0
        if self.zero is None or not figure < self.zero:  # nan too earns nothing
            return 0.0
        return float(np.log(self.zero / figure) / np.log(self.zero / self.full))


# How far a result is from ideal, the lower the better. It may raise `Stop` for a broken rule.
Measure = Callable[[Any, Problem], float]
Problems = Iterable[Problem] | Callable[[], Iterable[Problem]]  # or a function that makes them


def rounded(figure: float) -> str:
    """A figure as people are shown it, to three significant digits."""
    return f"{figure:#.3g}".removesuffix(".")


def listed(problems: Problems) -> list[Problem]:
    """The problems themselves, however they were given."""
    return list(problems() if callable(problems) else problems)


def check_outcome(answer: Answer, problems: Problems, measure: Measure, goal: Goal) -> Verdict:
    """The goal's credit for the function's overall figure, and where it does worst."""
    problems, overall = listed(problems), OVERALL[goal.overall]
    try:
        results = [_solve(answer, problem) for problem in problems]
        with np.errstate(all="ignore"):
            figures = np.array(list(map(measure, results, problems)), dtype=float)
    except Stop as stop:  # on a hard problem alone, that is no worse than falling short
        easier = [problem for problem in problems if not problem.is_hard]
        if len(easier) in (0, len(problems)):
            raise
        on_easier = check_outcome(answer, easier, measure, goal).fraction
        return replace(stop.verdict, fraction=WITHOUT_THE_HARD * on_easier)
    figures[np.isnan(figures)] = np.inf
    figure = float(overall(figures))
    said = goal.says.format(rounded(figure))
    ranked = figure if goal.is_contest and np.isfinite(figure) else None
    if goal.credit(figure) == 1:
        return Verdict(1.0, f"{said}.", result=ranked)

    worst = int(np.argmax(figures))
    problem = problems[worst]
    reason = f"{said}; the goal is {goal.full:g} or less. {_does_worst(problem, results[worst])}"
    credit, easy = goal.credit(figure), figures[[not other.is_hard for other in problems]]
    if len(easy):
        on_easy = goal.credit(overall(easy))
        credit = max(credit, WITHOUT_THE_HARD * on_easy)
        if on_easy == 1:
            reason += " It meets the goal on the easier problems."
    return Verdict(credit, reason, problem.advice, problem.mistake, result=ranked)


def check_form(answer: Answer, problems: Problems) -> Verdict:
    """Right if each call returns finite numbers of the right shape, however good they are."""
    for problem in listed(problems):
        _solve(answer, problem)
    return RIGHT


def _does_worst(problem: Problem, result: Any) -> str:
    inputs = ", ".join(f"{name} = {show(value)}" for name, value in problem.inputs.items())
    returned = f", where it returns {result:.3g}" if isinstance(result, float) else ""
    return f"It does worst {problem.about or f'with {inputs}'}{returned}."


def _solve(answer: Answer, problem: Problem) -> Any:
    """The function's result as a float or an array, or a tuple of them."""
    passed = deepcopy(problem.inputs)
    result = answer.call(*passed.values())
    require_unchanged(passed, problem.inputs)
    if not isinstance(problem.like, tuple):
        return _finite(result, problem.like, "the result")
    if not isinstance(result, tuple | list) or len(result) != len(problem.like):
        found = describe(result)
        raise wrong_shape(f"It should return {len(problem.like)} things, but returns {found}.")
    parts = enumerate(zip(result, problem.like, strict=True), 1)
    return tuple(_finite(part, like, f"item {n} of the result") for n, (part, like) in parts)


def _finite(value: Any, like: Any, name: str) -> float | np.ndarray:
    array = numbers(value)
    if array is None or array.shape != np.shape(like):
        raise wrong_shape(f"Expected {name} to be {describe(like)}, but it is {describe(value)}.")
    if not np.isfinite(array).all():
        raise wrong_shape(f"There is nan or inf in {name}.")
    return array if array.ndim else float(array)
