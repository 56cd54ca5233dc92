"""Lab 2, exercises 1 and 2: ridge regression and its gradients."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.random import Generator

from course_utils import reference
from course_utils.checks import Contract, Mistake, function_question
from course_utils.checks.rgd_sever.inputs import DATA, FIT, LAM, Array, fits, regression
from course_utils.labkit.core.ladder import Inputs


def _penalised(rng: Generator) -> Iterator[Inputs]:
    for n, d, scale, lam in [(6, 3, 1, 2), (9, 1, 1, 3), (4, 5, 1, 2), (40, 5, 30, 900)]:
        yield {**regression(rng, n, d, scale), "lam": lam * rng.uniform(1, 2)}
    yield {**regression(rng, 30, 3, 1e-3), "lam": 0.0}


def _ridge_with(penalty: Callable[[float, int], float]) -> Callable[..., Array]:
    return lambda X, y, lam: reference.ridge(X, y, penalty(lam, len(y)))


ridge = function_question(
    "ridge",
    reference=reference.ridge,
    example={**DATA, "lam": 3.0},
    draw=_penalised,
    contract=Contract(rtol=1e-5),
    mistakes=[
        Mistake(
            "no penalty",
            _ridge_with(lambda lam, n: 0),
            "This is plain least squares: `lam` has no effect.",
            "What does the penalty add to the gradient?",
        ),
        Mistake(
            "uses the notebook's LAM",
            _ridge_with(lambda lam, n: LAM),
            "It uses the notebook's `LAM`, whatever `lam` is.",
            "A function should work from its arguments.",
        ),
        Mistake(
            "penalty on the mean loss",
            _ridge_with(lambda lam, n: lam * n),
            "The penalty is n times too strong.",
            "Here it is added to the sum of the squared residuals, not to their mean.",
            credit=0.5,
        ),
        *(
            Mistake(
                "penalty off by a factor of 2",
                partial(lambda k, X, y, lam: reference.ridge(X, y, k * lam), factor),
                f"The penalty is {strength} as strong as it should be.",
                "Both terms are squares, so each brings a 2 to the gradient.",
                credit=0.5,
            )
            for factor, strength in [(2, "twice"), (0.5, "half")]
        ),
        Mistake(
            "penalty added to every entry",
            lambda X, y, lam: np.linalg.solve(X.T @ X + lam, X.T @ y),
            "`lam` is added to every entry of the matrix.",
            "NumPy broadcasts a number. Which entries does the penalty belong on?",
        ),
    ],
)


sample_gradients = function_question(
    "sample_gradients",
    reference=reference.sample_gradients,
    example=FIT,
    draw=fits,
    mistakes=[
        Mistake(
            "wrong sign",
            lambda *fit: -reference.sample_gradients(*fit),
            "Every entry has the wrong sign.",
            "A gradient points uphill. Which comes first, the prediction or the label?",
            credit=0.5,
        ),
        Mistake(
            "factor of 2",
            lambda *fit: 2 * reference.sample_gradients(*fit),
            "Every entry is twice too large.",
            "The loss has a ½ in it.",
            credit=0.5,
        ),
        Mistake(
            "divided by n",
            lambda w, X, y: reference.sample_gradients(w, X, y) / len(y),
            "Every entry is divided by the number of rows.",
            "Each row has its own loss. The averaging comes later.",
            credit=0.5,
        ),
        *(
            Mistake(
                "one gradient for all rows",
                partial(lambda f, *fit: f(reference.sample_gradients(*fit), axis=0), combine),
                f"This is the {combine.__name__} of the gradients, a single vector.",
                "The defences need to see the rows' gradients one by one, in shape (n, d).",
            )
            for combine in (np.mean, np.sum)
        ),
    ],
)
