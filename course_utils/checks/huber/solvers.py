"""Lab 1, sections 3 and 4: subgradient descent and CVXPY."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from course_utils.checks.huber.inputs import EXAMPLE, SLIP, least_squares, regression, threshold
from course_utils.checks.question import Mistake, function_question, slips
from course_utils.labkit.core.ladder import Contract, Inputs
from course_utils.reference import huber as reference
from course_utils.reference.huber import huber, huber_gradient, huber_minimiser


def _descent(
    X: np.ndarray,
    y: np.ndarray,
    delta: float = 1.0,
    eta0: float = 0.1,
    n_iter: int = 500,
    *,
    decay: Callable[[int], float] = lambda t: (t + 1) ** -0.5,
    gradient: Callable[..., np.ndarray] = huber_gradient,
    loss: Callable[[np.ndarray, float], np.ndarray] = huber,
    kept: Callable[[np.ndarray], Any] = lambda path: path,
    scored: slice = slice(1, None),
) -> tuple[Any, np.ndarray]:
    """Subgradient descent, with a keyword for each place where answers differ."""
    path = np.zeros((n_iter + 1, X.shape[1]))
    for t in range(n_iter):
        path[t + 1] = path[t] - eta0 * decay(t) * gradient(path[t], X, y, delta)
    return kept(path), loss(y - path[scored] @ X.T, delta).mean(axis=1)


BEFORE = slice(-1)  # the loss may be taken before each step


_slip = partial(slips, _descent, [{}, {"scored": BEFORE}])


def _descents(rng: Generator) -> Iterator[Inputs]:
    # Steps are short enough to be stable, so that rounding errors do not grow.
    for n, d, unit, n_iter in [(8, 3, 1, 1), (20, 1, 1e-4, 6), (20, 4, 1e3, 12)]:
        yield {
            **regression(rng, n, d, 1, unit),
            "delta": threshold(rng, unit),
            "eta0": round(rng.uniform(0.3, 0.8), 2),
            "n_iter": n_iter,
        }
    yield regression(rng, 12, 2)


subgradient_descent_huber = function_question(
    "subgradient_descent_huber",
    reference=reference.subgradient_descent_huber,
    also_accept=[partial(_descent, scored=BEFORE)],
    contract=Contract(parts={"beta_hist": 0.7, "loss_hist": 0.3}),
    example={**EXAMPLE, "delta": 1.5, "eta0": 0.2, "n_iter": 3},
    draw=_descents,
    mistakes=[
        *_slip(
            "constant step",
            "Every step has size η₀.",
            "Step t should be shorter by a factor of √(t + 1).",
            decay=lambda t: 1,
        ),
        *_slip(
            "step decays as 1/t",
            "Your steps shrink as 1/(t + 1).",
            "The schedule has a square root.",
            decay=lambda t: 1 / (t + 1),
        ),
        *_slip(
            "schedule off by one",
            "Your first step has size η₀/√2.",
            "t counts from 0, so the first step has size η₀.",
            SLIP,
            decay=lambda t: (t + 2) ** -0.5,
        ),
        *(
            mistake
            for first, credit, reason in [
                (np.inf, 0, "Your first step is divided by √0, and the rest is not finite."),
                (1, SLIP, "After the first, your steps shrink as 1/√t."),
            ]
            for mistake in _slip(
                "divides by sqrt(t)",
                reason,
                "t counts from 0, so step t has size η₀/√(t + 1).",
                credit,
                decay=partial(lambda first, t: t**-0.5 if t else first, first),
            )
        ),
        *_slip(
            "steps uphill",
            "Your iterates climb the loss.",
            "Move against the gradient, and check that `huber_gradient` passes its self-check.",
            decay=lambda t: -((t + 1) ** -0.5),
        ),
        *_slip(
            "delta not passed on",
            "Your steps use δ = 1, whatever `delta` is.",
            "Pass it on to both the gradient and the loss.",
            gradient=lambda beta, X, y, delta: huber_gradient(beta, X, y),
        ),
        *_slip(
            "delta not passed on",
            "Your steps and your losses use δ = 1, whatever `delta` is.",
            "Pass it on to both the gradient and the loss.",
            gradient=lambda beta, X, y, delta: huber_gradient(beta, X, y),
            loss=lambda r, delta: huber(r, 1),
        ),
        *_slip(
            "delta not passed on",
            "Your losses use δ = 1, whatever `delta` is.",
            "Pass it on to the loss as well.",
            loss=lambda r, delta: huber(r, 1),
        ),
        *_slip(
            "start left out",
            "`beta_hist` lacks its first row.",
            "It begins with the starting point, so it has n_iter + 1 rows.",
            SLIP,
            kept=lambda path: path[1:],
        ),
        *_slip(
            "history holds one array",
            "Every row of `beta_hist` is the last iterate.",
            "`-=` changes an array in place, and your list holds that one array many times.",
            SLIP,
            kept=lambda path: path[[-1] * len(path)],
        ),
        *_slip(
            "one loss too many",
            "`loss_hist` has n_iter + 1 entries.",
            "Record one loss for each step, either before it or after it.",
            scored=slice(None),
        ),
    ],
)


def _programs(rng: Generator) -> Iterator[Inputs]:
    # Only two, as each costs the student a solve. The units stay where every solver is accurate.
    yield regression(rng, 15, 2)
    yield {**regression(rng, 30, 4, 5, 20), "delta": threshold(rng, 20)}


def _minimiser_at(used: Callable[[float], float]) -> Callable[..., np.ndarray]:
    return lambda X, y, delta=1.0: huber_minimiser(X, y, used(delta))


solve_huber_cvxpy = function_question(
    "solve_huber_cvxpy",
    reference=huber_minimiser,
    contract=Contract(
        rtol=0,
        atol=1e-3,
        must_call="cvxpy.Problem.solve",
        if_not_called="No problem is ever solved. Until one is, its variable's `.value` is None.",
    ),
    example={**EXAMPLE, "delta": 1.5},
    draw=_programs,
    mistakes=[
        Mistake(
            "ignores delta",
            _minimiser_at(lambda delta: 1),
            "This is the minimiser for δ = 1, whatever `delta` is.",
            "`cp.huber` takes the threshold as its second argument, `M`.",
        ),
        *(
            Mistake(
                "rescaled delta",
                _minimiser_at(partial(np.multiply, factor)),
                f"This is the minimiser for a threshold of {factor:g}·δ.",
                "CVXPY's factor of 2 scales the value of the loss. The threshold is still δ.",
                SLIP,
            )
            for factor in (0.5, 2)
        ),
        Mistake(
            "least squares",
            lambda X, y, delta=1.0: least_squares(X, y),
            "This is the least-squares fit.",
            "The objective should add up `cp.huber` of the residuals.",
        ),
        Mistake(
            "returns a column",
            lambda *inputs: huber_minimiser(*inputs)[:, None],
            "Your fit is right, but it has shape (d, 1).",
            "Make the variable a plain vector of length d.",
            SLIP,
        ),
    ],
)
