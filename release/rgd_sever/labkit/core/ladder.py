"""The ladder that every function climbs, in the self-check and in the hidden tests alike.

Not started → raised → returned nothing → wrong type or shape → changed its arguments →
a known mistake, by name → a wrong value, with an input that shows it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .answer import Answer, describe, numbers, wrong_shape
from .verdict import RIGHT, Outcome, Stop, Verdict

Inputs = dict[str, Any]  # in the signature's order; leave out the last ones to test their defaults


@dataclass(frozen=True)
class Case:
    """One call to try, with what right and wrong answers return for it."""

    inputs: Inputs
    readings: Iterable[Any]  # the result of each accepted reading; a list may have any length
    # Each known mistake, in the same order in every case, and the result that it gives: None if it
    # raises, or a function that works the result out when it is needed.
    mistakes: Sequence[tuple[Verdict, Any]]


@dataclass(frozen=True)
class Contract:
    """How a result is compared with a reading's."""

    parts: dict[str, float] = field(default_factory=lambda: {"the result": 1.0})  # name: weight
    rtol: float = 1e-6  # relative to the largest expected entry
    atol: float = 0.0
    view: Callable[[np.ndarray, Inputs], Any] | None = None  # compare this of each part instead
    must_call: str = ""  # a dotted name, such as "cvxpy.Problem.solve"

    def split(self, result: Any) -> dict[str, Any]:
        """The result's parts by name. Raises `Stop` if it has another number of them."""
        if len(self.parts) == 1:
            return dict.fromkeys(self.parts, result)
        if not isinstance(result, tuple | list) or len(result) != len(self.parts):
            raise wrong_shape(
                f"It should return {len(self.parts)} things, {' and '.join(self.parts)}, "
                f"but its result is {describe(result)}."
            )
        return dict(zip(self.parts, result, strict=True))

    def agrees(self, got: Any, expected: Any, inputs: Inputs) -> bool:
        """Whether both are numbers of one shape, and equal within the tolerance."""
        got, expected = numbers(got), numbers(expected)
        if got is None or expected is None or got.shape != expected.shape:
            return False
        if self.view:
            got, expected = self.view(got, inputs), self.view(expected, inputs)
        scale = np.max(np.abs(expected), initial=0, where=np.isfinite(expected))
        return np.allclose(got, expected, 0, self.atol + self.rtol * scale, equal_nan=True)


@dataclass(frozen=True)
class Attempt:
    """What the student's function did in one case."""

    case: Case
    got: dict[str, Any]  # by part
    expected: dict[str, Any]  # under the first reading
    wrong: list[str]  # the parts that match no reading


def check_function(answer: Answer, contract: Contract, cases: Iterable[Case]) -> Verdict:
    """A part earns its weight if it is right in every case."""
    attempts = [_try_case(answer, contract, case) for case in cases]
    wrong = {part for attempt in attempts for part in attempt.wrong}
    if not wrong:
        return RIGHT
    first = next(attempt for attempt in attempts if attempt.wrong)
    part, inputs = first.wrong[0], first.case.inputs
    # A known mistake comes first, as it may also explain a wrong shape.
    verdict = _known_mistake(contract, attempts, wrong)
    verdict = verdict or _contrast(part, first.got[part], first.expected[part], inputs)
    if omitted := list(attempts[0].case.inputs)[len(inputs) :]:
        note = f"This call leaves out {', '.join(omitted)}: are the defaults as they were?"
        verdict = replace(verdict, advice=f"{verdict.advice} {note}")
    earned = sum(weight for part, weight in contract.parts.items() if part not in wrong)
    return replace(verdict, fraction=max(verdict.fraction, earned / sum(contract.parts.values())))


def _try_case(answer: Answer, contract: Contract, case: Case) -> Attempt:
    inputs = case.inputs
    passed = {name: v.copy() if isinstance(v, np.ndarray) else v for name, v in inputs.items()}
    calls = contract.must_call and answer.kit("count_calls", contract.must_call)
    got = contract.split(answer.call(*passed.values()))

    for name, value in inputs.items():
        if isinstance(value, np.ndarray) and not np.array_equal(value, passed[name]):
            advice = "The caller still needs it. `-=` and slice assignment work in place."
            raise Stop(Verdict(0, f"It changed `{name}`.", advice, Outcome.CHANGED_ARGUMENTS))
    if contract.must_call and answer.kit("count_calls", contract.must_call) == calls:
        reason = f"It never calls `{contract.must_call}`, which the exercise is about."
        raise Stop(Verdict(0, reason, mistake=f"did not call {contract.must_call}"))

    wrong, first = list(got), None
    for reading in map(contract.split, case.readings):
        first = first or reading
        wrong = [part for part in wrong if not contract.agrees(got[part], reading[part], inputs)]
        if not wrong:
            break
    assert first, "a question needs a reference"
    return Attempt(case, got, first, wrong)


def _known_mistake(contract: Contract, attempts: list[Attempt], parts: set[str]) -> Verdict | None:
    """The mistake that explains the first failure and every success, as one match may be chance.

    It keeps its credit only if it explains the later failures too.
    """

    def explains(index: int, attempt: Attempt) -> bool:
        result = attempt.case.mistakes[index][1]
        result = result() if callable(result) else result
        if result is None:
            return False
        known = contract.split(result)
        compared = attempt.wrong or parts
        return all(contract.agrees(attempt.got[p], known[p], attempt.case.inputs) for p in compared)

    first, *later = (attempt for attempt in attempts if attempt.wrong)
    needed = [first, *(attempt for attempt in attempts if not attempt.wrong)]
    likely = None
    for index, (verdict, _) in enumerate(first.case.mistakes):
        if all(explains(index, attempt) for attempt in needed):
            if all(explains(index, attempt) for attempt in later):
                return verdict
            likely = likely or replace(verdict, fraction=0)
    return likely


def _contrast(part: str, got: Any, expected: Any, inputs: Inputs) -> Verdict:
    given = "With " + ", ".join(f"{name} = {_show(value)}" for name, value in inputs.items()) + "."
    array, target = numbers(got), np.asarray(expected, dtype=float)
    any_length = isinstance(expected, list) and array is not None and array.ndim == target.ndim
    if array is None or not (any_length or array.shape == target.shape):
        reason = f"Expected {part} to be {describe(expected)}, but it is {describe(got)}."
        return wrong_shape(reason, given).verdict
    if array.shape != target.shape:
        reason = f"Expected {len(target)} entries in {part}, but there are {len(array)}."
    elif target.size > 12:
        worst = np.unravel_index(np.argmax(np.abs(array - target)), target.shape)
        place = [int(i) for i in worst]
        reason = f"Expected {target[worst]:.7g} at {place} of {part}, but it is {array[worst]:.7g}."
    else:
        reason = f"Expected {part} to be {_show(target)}, but it is {_show(array)}."
    return Verdict(0, reason, given, Outcome.WRONG_VALUE)


def _show(value: Any) -> str:
    if callable(value):
        return getattr(value, "__name__", "a function")
    if not isinstance(value, np.ndarray):
        return f"{value:.7g}" if isinstance(value, float) else repr(value)
    if value.size > 30:
        return describe(value)
    return f"[{', '.join(map(_show, value))}]" if value.ndim else f"{value:.7g}"
