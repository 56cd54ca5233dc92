"""Lab 1, section 2: the two losses and the gradient."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from course_utils.checks.huber.inputs import EXAMPLE, SLIP, regression, threshold
from course_utils.checks.question import Mistake, function_question
from course_utils.labkit.core.ladder import Contract, Inputs
from course_utils.reference import huber as reference
from course_utils.reference.huber import huber

POINT = {"beta": np.array([1.5, 0.25]), **EXAMPLE}  # one residual is exactly delta
DELTA = 1.5


def _points(rng: Generator, with_delta: bool = True) -> Iterator[Inputs]:
    # A square X lets a missing transpose run; one column lets a stray squeeze show.
    for n, d, unit in [(7, 3, 1), (4, 4, 1), (5, 1, 1), (30, 4, 1e-4), (30, 4, 1e4)]:
        point = {"beta": unit * rng.uniform(0.5, 2, d).round(2), **regression(rng, n, d, 1, unit)}
        yield {**point, "delta": threshold(rng, unit)} if with_delta else point
    yield {"beta": rng.uniform(0.5, 2, 2).round(2), **regression(rng, 12, 2)}


def _loss(formula: Callable[[np.ndarray, float], Any]) -> Callable[..., Any]:
    """A loss, from its formula in the residuals and delta."""
    return lambda beta, X, y, delta=1.0: formula(y - X @ beta, delta)


def _mean_with_tails(tail: Callable[[np.ndarray, float], Any]) -> Callable[..., Any]:
    return _loss(lambda r, delta: np.where(abs(r) <= delta, r**2 / 2, tail(r, delta)).mean())


def _gradient(slope: Callable[[np.ndarray, float], Any]) -> Callable[..., Any]:
    """A gradient, from what it takes h′ to be."""
    return lambda beta, X, y, delta=1.0: -slope(y - X @ beta, delta) @ X / len(y)


def _summed(loss: Callable[..., Any]) -> Mistake:
    return Mistake(
        "sum instead of mean",
        lambda beta, X, y, *delta: len(y) * loss(beta, X, y, *delta),
        "Your result is too large by a factor equal to the number of rows.",
        "The loss is a mean over the rows, so 1/n belongs in it and in its gradient.",
        SLIP,
    )


def _without_delta(function: Callable[..., Any]) -> Mistake:
    return Mistake(
        "ignores delta",
        lambda beta, X, y, delta=1.0: function(beta, X, y),
        "Your result is the one for δ = 1, whatever `delta` is.",
        "Use the argument both in the test on |r| and in the tails.",
    )


ols_loss = function_question(
    "ols_loss",
    reference=reference.ols_loss,
    example=POINT,
    draw=lambda rng: _points(rng, with_delta=False),
    mistakes=[
        _summed(reference.ols_loss),
        Mistake(
            "no factor 1/2",
            _loss(lambda r, _: np.mean(r**2)),
            "Your result is twice too large.",
            "Each row costs r²/2, so that it matches the middle of the Huber function.",
            SLIP,
        ),
        Mistake(
            "sum of squares",
            _loss(lambda r, _: r @ r),
            "Your result is the plain sum of squared residuals.",
            "Halve each square, and average over the rows.",
        ),
        Mistake(
            "squared after averaging",
            _loss(lambda r, _: r.mean() ** 2 / 2),
            "You averaged the residuals and then squared, so opposite errors cancel.",
            "Square first.",
        ),
    ],
)

huber_loss = function_question(
    "huber_loss",
    reference=reference.huber_loss,
    example={**POINT, "delta": DELTA},
    draw=_points,
    mistakes=[
        _summed(reference.huber_loss),
        _without_delta(reference.huber_loss),
        Mistake(
            "doubled",
            _loss(lambda r, delta: 2 * huber(r, delta).mean()),
            "Your result is twice too large.",
            "The middle piece is r²/2 here. Some texts, and CVXPY, double the whole function.",
            SLIP,
        ),
        Mistake(
            "tails without the offset",
            _mean_with_tails(lambda r, delta: delta * abs(r)),
            "Your tails are δ|r|, so the function jumps at ±δ.",
            "Both pieces must equal δ²/2 where they meet.",
        ),
        Mistake(
            "tails without the factor delta",
            _mean_with_tails(lambda r, delta: abs(r) - delta / 2),
            "Your tails have slope 1, which is right only for δ = 1.",
            "They should leave the parabola with the slope that it has at δ.",
        ),
        Mistake(
            "compares r, not |r|",
            _loss(lambda r, delta: np.where(r <= delta, r**2 / 2, huber(r, delta)).mean()),
            "Large negative residuals are still being squared.",
            "It is the size of a residual that is compared with δ.",
        ),
        Mistake(
            "not averaged",
            _loss(huber),
            "You return one loss for each row.",
            "The loss of a fit is a single number, their mean.",
        ),
    ],
)

huber_gradient = function_question(
    "huber_gradient",
    reference=reference.huber_gradient,
    contract=Contract(atol=1e-14),  # with one column, the rows' pulls may cancel exactly
    example={**POINT, "delta": DELTA},
    draw=_points,
    mistakes=[
        _summed(reference.huber_gradient),
        _without_delta(reference.huber_gradient),
        Mistake(
            "wrong sign",
            _gradient(lambda r, delta: -r.clip(-delta, delta)),
            "Your result has the wrong sign: it points downhill.",
            "With r = y − Xβ, what is the derivative of r in β?",
            SLIP,
        ),
        Mistake(
            "least-squares gradient",
            _gradient(lambda r, _: r),
            "This is the gradient of the squared loss.",
            "Beyond δ, a residual's pull should stop growing.",
        ),
        Mistake(
            "tails without the factor delta",
            _gradient(lambda r, delta: np.where(abs(r) <= delta, r, np.sign(r))),
            "In the tails you use a slope of ±1, which is right only for δ = 1.",
            "h′ is continuous: what value has it reached at r = δ?",
        ),
        Mistake(
            "tails without the sign",
            _gradient(lambda r, delta: np.where(abs(r) <= delta, r, delta)),
            "Large negative residuals pull the same way as large positive ones.",
            "The left tail slopes down.",
        ),
    ],
)
