"""Lab 1's exercises 7c and 8, which any method may answer."""

from contextlib import suppress
from functools import partial

import numpy as np

from course_utils.checks import Goal, outcome_question
from course_utils.labkit.huber_goals import excess_error, miss, noisy_data, targets
from course_utils.labkit.scipy_fit import huber_fit
from course_utils.reference.huber import irls_huber

SOLVES = 100
PRECISE = 1e12  # with larger features, rounding can make IRLS settle on the wrong fit


def _quick_fit(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """`huber_fit`, by IRLS wherever that settles: SciPy's solver is slow to import and to run."""
    with suppress(np.linalg.LinAlgError):
        beta, losses = irls_huber(X, y, n_iter=SOLVES, tol=1e-7)
        if len(losses) < SOLVES and abs(X).max() < PRECISE:
            return beta
    return huber_fit(X, y)


choose_delta = outcome_question(
    "choose_delta",
    measure=excess_error,
    # A δ near 0 scores 1.21, and the luckiest constant 1.18: they must earn nothing.
    goal=Goal(
        "On average its error is {} times the best δ's", full=1.15, zero=1.17, overall="mean"
    ),
    example=partial(noisy_data, 0),
    draw=noisy_data,
)

break_huber = outcome_question(
    "break_huber",
    measure=miss,
    goal=Goal("The first coefficient of the Huber fit misses the target by up to {}", full=0.01),
    example=partial(targets, 0),
    draw=partial(targets, fit=_quick_fit),
)
