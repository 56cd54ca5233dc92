"""Lab 1, section 5: IRLS, whose contract has several honest readings and a stopping rule."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, product
from typing import Any

import numpy as np
from numpy.linalg import norm
from numpy.random import Generator

from course_utils.checks.huber.inputs import EXAMPLE, SLIP, least_squares, regression, threshold
from course_utils.checks.question import function_question, slips
from course_utils.labkit.core.answer import Answer
from course_utils.labkit.core.ladder import Contract, Inputs
from course_utils.labkit.core.verdict import Verdict
from course_utils.reference import huber as reference
from course_utils.reference.huber import huber_loss, huber_weights, weighted_least_squares

UPDATE = 0.7  # the share for the right weights and system, wherever the loop stops
READINGS = [
    {"stale": stale, "warm": warm, "scored": scored}
    for stale, warm, scored in product([False, True], [False, True], [slice(1, None), slice(None)])
]


def _iterates(
    X: np.ndarray,
    y: np.ndarray,
    delta: float,
    warm: bool,
    weights: Callable[[np.ndarray, float], np.ndarray] = huber_weights,
) -> Iterator[np.ndarray]:
    """The start, which is least squares if `warm`, and then the result of each solve."""
    beta = least_squares(X, y) if warm else np.zeros(X.shape[1])
    while True:
        yield beta
        beta = weighted_least_squares(X, y, weights(y - X @ beta, delta))


def irls_variant(
    X: np.ndarray,
    y: np.ndarray,
    delta: float = 1.0,
    n_iter: int = 50,
    tol: float = 1e-6,
    *,
    warm: bool = False,
    scored: slice = slice(1, None),
    stale: bool = False,  # on stopping early, return the iterate before: it is within tol
    late: bool = False,  # on stopping early, leave before the loss is recorded
    weights: Callable[[np.ndarray, float], np.ndarray] = huber_weights,
    size: Callable[[np.ndarray], Any] = norm,
    loss: Callable[..., float] = huber_loss,
    watches_loss: bool = False,  # stop when the loss has hardly moved
) -> tuple[np.ndarray, list[float]]:
    """IRLS, with a keyword for each place where answers differ."""
    iterates = _iterates(X, y, delta, warm, weights)
    path, stopped = [next(iterates)], False
    while len(path) <= n_iter and not stopped:
        path.append(next(iterates))
        old, new = ([loss(b, X, y, delta)] if watches_loss else b for b in path[-2:])
        stopped = size(np.subtract(new, old)) < tol
    recorded = path[:-1] if late and stopped else path
    return path[-2 if stale and stopped else -1], [loss(b, X, y, delta) for b in recorded[scored]]


_slip = partial(slips, irls_variant, READINGS)


def _steps(inputs: Inputs, count: int) -> np.ndarray:
    """The first changes in beta from each start: (2, count, d)."""
    X, y, delta = inputs["X"], inputs["y"], inputs.get("delta", 1.0)
    paths = [list(islice(_iterates(X, y, delta, warm), count + 1)) for warm in (False, True)]
    return np.diff(paths, axis=1)


def _clear_of(tol: float, steps: np.ndarray) -> bool:
    """No step is so close to `tol` that rounding, or a guard, could decide when to stop."""
    return bool(np.all(np.abs(norm(steps, axis=-1) / tol - 1) > 0.01))


def _stopping_test(rng: Generator, warm: bool, factor: float) -> Inputs:
    """A `tol` so near the length of the third step that any other norm falls on its other side."""
    while True:
        inputs = {**regression(rng, 20, 4), "delta": threshold(rng)}
        steps = _steps(inputs, 8)
        third = steps[int(warm), 2]
        tol = float(f"{factor * norm(third):.4g}")
        first_chance = np.all(np.abs(steps[int(warm), :2]).max(axis=1) > 1.1 * tol)
        if first_chance and np.abs(third).max() < 0.9 * norm(third) and _clear_of(tol, steps):
            return {**inputs, "n_iter": 8, "tol": tol}


def _default_tol_test(rng: Generator) -> Inputs:
    """Converges so gently that a tolerance ten times larger or smaller stops elsewhere."""
    while True:
        inputs = regression(rng, 12, 3)
        steps = _steps(inputs, 20)
        decades = np.floor(np.log10(norm(steps, axis=-1)))
        if all({-6, -7} <= set(row) for row in decades) and _clear_of(1e-6, steps):
            return inputs


def _default_n_iter_test(rng: Generator) -> Inputs:
    """Labels that dwarf delta, so that 50 solves are not enough."""
    while True:
        inputs = regression(rng, 30, 4, 1, 100)
        if norm(_steps(inputs, 50), axis=-1).min() > 1e-5:
            return inputs


def _problems(rng: Generator) -> Iterator[Inputs]:
    for n, d, x_unit, y_unit, n_iter in [(8, 1, 1, 1, 1), (20, 3, 0.01, 0.02, 3)]:
        inputs = {**regression(rng, n, d, x_unit, y_unit), "delta": threshold(rng, y_unit)}
        if _clear_of(1e-12, _steps(inputs, n_iter)):
            yield {**inputs, "n_iter": n_iter, "tol": 1e-12}
    for warm, factor in product([False, True], [0.97, 1.03]):
        yield _stopping_test(rng, warm, factor)
    yield _default_tol_test(rng)
    yield _default_n_iter_test(rng)


_whole = function_question(
    "irls_huber",
    reference=reference.irls_huber,
    also_accept=[partial(irls_variant, **reading) for reading in READINGS],
    contract=Contract(parts={"beta": UPDATE, "loss_hist": 1 - UPDATE}, rtol=1e-5),
    example=[
        # From either start, each other norm stops at another solve in one of these.
        {**EXAMPLE, "y": sign * EXAMPLE["y"], "delta": delta, "n_iter": 8, "tol": tol}
        for sign, delta, tol in [(1, 1.5, 0.01), (1, 1.5, 1.45), (-1, 0.6, 0.003)]
    ],
    draw=_problems,
    mistakes=[
        *_slip(
            "weights not capped",
            "Rows with |r| < δ get weights above 1.",
            "Inside the threshold every row has weight 1.",
            weights=lambda r, delta: delta / (np.abs(r) + 1e-8),
        ),
        *_slip(
            "weights squared",
            "Each weight is applied twice.",
            "Scaling the rows of X and y by w weights their squares by w². Scale by √w.",
            weights=lambda r, delta: huber_weights(r, delta) ** 2,
        ),
        *(
            mistake
            for weights in (
                lambda r, delta: np.where(r <= delta, 1, delta / np.maximum(r, delta)),
                lambda r, delta: np.where(abs(r) <= delta, 1, np.sign(r) * huber_weights(r, delta)),
            )
            for mistake in _slip(
                "weights without abs",
                "Rows with large negative residuals get the wrong weight.",
                "Use |r|, both in the comparison with δ and in the weight.",
                weights=weights,
            )
        ),
        *_slip(
            "weights ignore delta",
            "Your weights use δ = 1, whatever `delta` is.",
            "The argument belongs both in the test on |r| and in the weight.",
            weights=lambda r, delta: huber_weights(r, 1),
        ),
        *_slip(
            "divides by a zero residual",
            "A residual of exactly 0 turns your fit into nan.",
            "Such a row is inside the threshold: give it weight 1 without working out 0/0.",
            SLIP,
            weights=lambda r, delta: r.clip(-delta, delta) / r,
        ),
        *_slip(
            "never stops early",
            "It always runs all `n_iter` solves.",
            "Leave the loop once β has moved by less than `tol`.",
            size=lambda step: np.inf,
        ),
        *_slip(
            "stops after one solve",
            "It always stops after the first solve.",
            "Is β overwritten before you measure how far it moved?",
            size=lambda step: 0,
        ),
        *(
            mistake
            for change in (
                {"size": partial(norm, ord=1)},
                {"size": partial(norm, ord=np.inf)},
                {"size": lambda step: step @ step},
                {"watches_loss": True},
            )
            for mistake in _slip(
                "stops on another norm",
                "It stops after the wrong number of solves.",
                "Compare `tol` with ‖Δβ‖₂ itself: not its square, its largest entry, a sum, "
                "or the change in the loss.",
                **change,
            )
        ),
        *_slip(
            "delta not passed on",
            "Your losses use δ = 1, whatever `delta` is.",
            "Pass it on to the loss as well.",
            loss=lambda beta, X, y, delta: huber_loss(beta, X, y),
        ),
        *(
            mistake
            for change in ({"scored": slice(-1)}, {"scored": slice(1, -1)}, {"late": True})
            for mistake in _slip(
                "last loss missing",
                "`loss_hist` lacks the loss after the last solve.",
                "Record the loss of the new β straight after each solve, and only then decide "
                "whether to stop.",
                **change,
            )
        ),
    ],
)

# Two solves, which no stopping rule would cut short: the weights and the system alone.
_TWO_SOLVES = {"n_iter": 2, "tol": 1e-12}
_update = function_question(
    "irls_huber",
    reference=reference.irls_huber,
    also_accept=[partial(irls_variant, warm=True)],
    contract=Contract(parts={"beta": 1, "loss_hist": 0}, rtol=1e-5),
    example={**EXAMPLE, "delta": 1.5, **_TWO_SOLVES},
    draw=lambda rng: [{**regression(rng, 20, 3), "delta": threshold(rng), **_TWO_SOLVES}],
)


def _check(answer: Answer, rng: Generator) -> Verdict:
    """A wrong stopping rule spoils both results, but the right update still earns its share."""
    verdict = _whole.check(answer, rng)
    if verdict.fraction < UPDATE and _update.check(answer, rng).fraction == 1:
        advice = f"On ordinary data your first two solves are right. {verdict.advice}"
        return replace(verdict, fraction=UPDATE, advice=advice, deductions=())
    return verdict


irls_huber = replace(_whole, check=_check)
