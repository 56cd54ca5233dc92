"""The ladder that every function climbs, in the self-check and in the hidden tests alike.

Not started → raised → returned nothing → wrong type or shape → changed its arguments →
a known mistake, by name → a wrong value, with an input that shows it.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from .answer import Answer, wrong_shape
from .values import TYPEABLE, agree, describe, first_difference, is_same_kind, numbers, show, size
from .verdict import RIGHT, Outcome, Stop, Verdict, combine, scaled

Inputs = dict[str, Any]  # in the signature's order; leave out the last ones to test their defaults


@dataclass(frozen=True)
class Case:
    """One call to try, with what right and wrong answers return for it."""

    inputs: Inputs
    readings: Iterable[Any]  # the result of each accepted reading; a list may have any length
    # Each known mistake's result: None if it raises, or a function that works it out when needed.
    mistakes: Sequence[Any] = ()


@dataclass(frozen=True)
class Contract:
    """How a function's result is compared with the reference's.

    For a function that returns a fit and its losses, of which the first is worth twice the second:

        Contract(parts={"beta": 2, "losses": 1}, rtol=1e-4)
    """

    # The name and weight of each item of the tuple that it returns. Each earns its share alone.
    parts: dict[str, float] = field(default_factory=lambda: {"the result": 1.0})
    rtol: float = 1e-6  # relative to the largest expected entry
    atol: float = 0.0
    view: Callable[[Any, Inputs], Any] | None = None  # compare this of each part instead
    must_call: str = ""  # a dotted name, such as "cvxpy.Problem.solve"
    if_not_called: str = ""  # the advice for an answer that does not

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
        """Whether one part of a result is as expected. A view is given numbers as an array."""
        if self.view and is_same_kind(got, expected):
            pair = [numbers(got), numbers(expected)]
            if pair[0] is None or not isinstance(expected, np.ndarray | list | float | int):
                pair = [got, expected]
            got, expected = (self.view(value, inputs) for value in pair)
        elif self.view:
            return False
        return agree(got, expected, self.rtol, self.atol)

    def matches(self, got: Any, expected: Any, inputs: Inputs) -> bool:
        """Whether two whole results agree in every part."""
        pairs = zip(self.split(got).values(), self.split(expected).values(), strict=True)
        return all(self.agrees(*pair, inputs) for pair in pairs)


@dataclass(frozen=True)
class Attempt:
    """What the student's function did in one case."""

    case: Case
    result: Any
    expected: Any  # under the first reading
    wrong: list[str]  # the parts that match no reading

    @property
    def is_typeable(self) -> bool:
        """Whether its inputs are small enough to show."""
        return all(size(value) <= TYPEABLE for value in self.case.inputs.values())


def check_function(
    answer: Answer,
    contract: Contract,
    mistakes: Sequence[Verdict],
    cases: Iterable[Case],
    smaller: Callable[[Inputs], Iterable[Case]] = lambda inputs: (),
) -> Verdict:
    """A part earns its weight if it is right in every case.

    `smaller` gives cut-down versions of a case. They are tried only to find an input to show.
    """
    attempts = [_try_case(answer, contract, case) for case in cases]
    wrong = [part for part in contract.parts if any(part in a.wrong for a in attempts)]
    if not wrong:
        return RIGHT
    shares = {part: contract.parts[part] / sum(contract.parts.values()) for part in wrong}
    earned = round(1 - sum(shares.values()), 12)
    # A known mistake comes first, as it may also explain a wrong shape.
    known = _known_mistakes(contract, mistakes, attempts)
    if len({(verdict.mistake, verdict.reason) for verdict in known}) == 1:
        return replace(known[0], fraction=max(known[0].fraction, earned))

    def cut_down(failed: list[Attempt]) -> Iterator[Attempt]:
        for case in (case for attempt in failed for case in smaller(attempt.case.inputs)):
            with suppress(Stop):
                yield _try_case(answer, contract, case)

    faults = []
    for part, share in shares.items():
        failed = [attempt for attempt in attempts if part in attempt.wrong]
        small = (a for a in chain(failed, cut_down(failed)) if part in a.wrong and a.is_typeable)
        shown = next(small, failed[0])
        fault = _contrast(contract, shown, part, attempts[0].case.inputs)
        faults.append(scaled(fault, share))
    return replace(combine(faults), fraction=max([earned, *(v.fraction for v in known)]))


def require_unchanged(passed: Inputs, inputs: Inputs) -> None:
    """Raise `Stop` if a call has changed `passed`, its copy of the inputs."""
    advice = "The caller still needs it. `-=`, `.sort()`, `[…] =` and the like work in place."
    for name, value in inputs.items():
        if isinstance(value, Collection) and not agree(passed[name], value):
            raise Stop(Verdict(0, f"It changed `{name}`.", advice, Outcome.CHANGED_ARGUMENTS))


def _try_case(answer: Answer, contract: Contract, case: Case) -> Attempt:
    inputs, passed = case.inputs, deepcopy(case.inputs)
    calls = contract.must_call and answer.kit("count_calls", contract.must_call)
    result = answer.call(*passed.values(), may_be_none=True)
    if contract.must_call and answer.kit("count_calls", contract.must_call) == calls:
        reason = f"It never calls `{contract.must_call}`, which the exercise is about."
        raise Stop(Verdict(0, reason, contract.if_not_called, f"did not call {contract.must_call}"))
    readings = iter(case.readings)
    expected = next(readings)
    got = contract.split(result if expected is None else answer.returned(result))
    require_unchanged(passed, inputs)

    wrong = list(got)
    for reading in chain([expected], readings):
        parts = contract.split(reading)
        wrong = [part for part in wrong if not contract.agrees(got[part], parts[part], inputs)]
        if not wrong:
            break
    return Attempt(case, result, expected, wrong)


def _known_mistakes(
    contract: Contract, mistakes: Sequence[Verdict], attempts: list[Attempt]
) -> list[Verdict]:
    """The mistakes that explain the attempts best, all equally well.

    As one match may be chance, each must explain the first failure, every success, and half of all
    the failures. It keeps its credit only if it explains them all.
    """

    def explains(index: int, attempt: Attempt) -> bool:
        known = attempt.case.mistakes[index]
        known = known() if callable(known) else known
        return known is not None and contract.matches(attempt.result, known, attempt.case.inputs)

    first, *later = (attempt for attempt in attempts if attempt.wrong)
    needed = [first, *(attempt for attempt in attempts if not attempt.wrong)]
    found = [
        (sum(not explains(index, attempt) for attempt in later), verdict)
        for index, verdict in enumerate(mistakes)
        if all(explains(index, attempt) for attempt in needed)
    ]
    fewest = min((misses for misses, _ in found), default=0)
    best = [verdict for misses, verdict in found if misses == fewest <= (len(later) + 1) / 2]
    return [replace(verdict, fraction=0) for verdict in best] if fewest else best


def _contrast(contract: Contract, attempt: Attempt, part: str, all_inputs: Inputs) -> Verdict:
    """One part of a result beside what it should be, with the call's inputs."""
    got, expected = contract.split(attempt.result)[part], contract.split(attempt.expected)[part]
    inputs = attempt.case.inputs
    given = "With " + ", ".join(f"{name} = {show(value)}" for name, value in inputs.items()) + "."
    if omitted := list(all_inputs)[len(inputs) :]:
        given += f" This call leaves out {', '.join(omitted)}: are the defaults as they were?"
    array, target = numbers(got), numbers(expected)
    are_numbers = array is not None and target is not None and array.ndim == target.ndim
    if are_numbers and isinstance(expected, list) and len(got) != len(expected):
        reason = f"Expected {len(expected)} entries in {part}, but there are {len(got)}."
    elif not is_same_kind(got, expected):
        reason = f"Expected {part} to be {describe(expected)}, but it is {describe(got)}."
        return wrong_shape(reason, given).verdict
    else:
        if max(size(expected), size(got)) > 12 and not contract.view:
            place, got, expected = first_difference(got, expected, contract.rtol, contract.atol)
            part = f"{place} of {part}" if place else part
        reason = f"Expected {part} to be {show(expected)}, but it is {show(got)}."
    return Verdict(0, reason, given, Outcome.WRONG_VALUE)
