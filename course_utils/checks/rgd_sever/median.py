"""Lab 2, exercise 9: the geometric median."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from course_utils import reference
from course_utils.checks import Contract, Mistake, Verdict, function_question
from course_utils.checks.rgd_sever.inputs import Array
from course_utils.labkit.core.answer import Answer
from course_utils.labkit.core.ladder import Inputs
from course_utils.labkit.core.verdict import Outcome
from course_utils.labkit.rgd_examples import mean_is_a_row, summed_distance

CROSS = np.array([[0.0, 0], [2, 1], [-2, -1], [1, -3], [-1, 3]])  # the mean is a row


def _medians(rng: Generator, small: float = 1e-3) -> Iterator[Inputs]:
    # The shapes are fixed, and only moved rigidly: how many steps Weiszfeld's method needs
    # varies wildly between shapes, and must not vary between students.
    shapes = np.random.default_rng(0)
    for n, p, scale in [(9, 2, 1), (20, 3, small), (40, 6, 1e3)]:
        P = shapes.normal(size=(n, p))
        P[: n // 4] += 40
        rotation = np.linalg.qr(rng.normal(size=(p, p))).Q
        yield {"P": scale * (P @ rotation + rng.normal(size=p))}
    yield {"P": CROSS + rng.integers(1, 9, 2)}


def _first_step(P: Array) -> Array:
    weights = 1 / (np.linalg.norm(P - P.mean(axis=0), axis=1) + 1e-12)
    return weights @ P / weights.sum()


def _unguarded(P: Array) -> Array:
    return np.full(P.shape[1], np.nan) if mean_is_a_row(P) else reference.geometric_median(P)


_median_question = partial(
    function_question,
    "geometric_median",
    reference=reference.geometric_median,
    example=[{"P": np.array([[0.0, 0], [4, 1], [1, 5], [-2, 2], [30, 20], [3, -4]])}, {"P": CROSS}],
    contract=Contract(rtol=1e-4, view=summed_distance),
    mistakes=[
        Mistake(
            "the mean",
            lambda P: P.mean(axis=0),
            "This is the mean, which minimises the sum of the squared distances.",
            "It is a good start. Now give far rows less weight, and repeat.",
        ),
        Mistake(
            "coordinate-wise median",
            lambda P: np.median(P, axis=0),
            "This is the coordinate-wise median.",
            "The geometric median is another point, and takes an iteration to find.",
        ),
        Mistake(
            "best row",
            lambda P: min(P, key=lambda row: np.linalg.norm(P - row, axis=1).sum()),
            "This is the best of the rows.",
            "The geometric median need not be a row.",
        ),
        Mistake(
            "one step only",
            _first_step,
            "This is where the first step lands.",
            "The weights depend on the point: recompute them at every step.",
            credit=0.25,
        ),
        Mistake(
            "divides by zero on a row",
            _unguarded,
            "When an iterate lands on a row of P, the result is not finite.",
            "That row's distance is 0. Keep the distances above some tiny number.",
            credit=0.75,
        ),
    ],
)
_any_units = _median_question(draw=_medians)
_ordinary_units = _median_question(draw=partial(_medians, small=1))


def _check_median(answer: Answer, rng: Generator) -> Verdict:
    verdict = _any_units.check(answer, rng)
    if verdict.mistake == Outcome.WRONG_VALUE and _ordinary_units.check(answer, rng).fraction == 1:
        reason = "It is right on ordinary data, but misses when the points are 0.001 apart."
        advice = "A tolerance or a guard must be tiny compared with the distances."
        return Verdict(0.5, reason, advice, "fails in small units")
    return verdict


geometric_median = replace(_any_units, check=_check_median)
