"""Lab 2, exercise 8: robust gradient descent."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from course_utils import reference
from course_utils.checks import Mistake, function_question
from course_utils.checks.rgd_sever.inputs import POINTS, Array, regression
from course_utils.labkit.core.ladder import Inputs


def _descents(rng: Generator) -> Iterator[Inputs]:
    yield {**regression(rng, 14, 2), "lam": 2.0, "eps": 0.2, "eta": 0.3, "n_iter": 1}
    yield {**regression(rng, 40, 4, 30), "lam": 900.0, "eps": 0.12, "eta": 2e-4, "n_iter": 5}
    # Small rows converge slowly, so that the 80th step still shows.
    yield {**regression(rng, 15, 1, 0.1), "lam": 0.02, "eps": 0.25}


def _rgd_with(slip: str) -> Callable[..., Array]:
    """The reference, with its arguments bent so that it makes one mistake."""

    def descend(
        X: Array, y: Array, lam: float, eps: float, eta: float = 0.5, n_iter: int = 80
    ) -> Array:
        right: Inputs = {"lam": lam, "eps": eps, "eta": eta, "n_iter": n_iter}
        bent: dict[str, Inputs] = {
            "plain mean": {"eps": 0.0},
            "no penalty": {"lam": 0.0},
            "summed penalty": {"lam": lam * len(y)},
            "penalty outside the step": {"lam": lam / eta},
            "uphill": {"eta": -eta},
            "one short": {"n_iter": n_iter - 1},
            "80 steps": {"n_iter": 80},
        }
        return reference.rgd(X, y, **right | bent[slip])

    return descend


rgd = function_question(
    "rgd",
    reference=reference.rgd,
    example={
        "X": POINTS / 4,
        "y": np.array([2, 1, 3.5, -9, 3, 0, 2.5, 1.5, 6, 4]),
        "lam": 2.0,
        "eps": 0.25,
        "eta": 0.15,
        "n_iter": 3,
    },
    draw=_descents,
    mistakes=[
        Mistake(
            "plain mean",
            _rgd_with("plain mean"),
            "This is ordinary gradient descent: no gradient is ever trimmed.",
            "Combine the gradients with `robust_mean`, and pass it `eps`.",
        ),
        Mistake(
            "no penalty",
            _rgd_with("no penalty"),
            "`lam` has no effect.",
            "The step has a second term, from the ridge penalty.",
            credit=0.5,
        ),
        Mistake(
            "penalty not divided by n",
            _rgd_with("summed penalty"),
            "The penalty is n times too strong.",
            "`lam` goes with the summed loss, but the gradients are averaged.",
            credit=0.5,
        ),
        Mistake(
            "penalty outside the step",
            _rgd_with("penalty outside the step"),
            "The penalty's term is not multiplied by `eta`.",
            "The step size scales both terms: check your brackets.",
            credit=0.5,
        ),
        Mistake(
            "steps uphill",
            _rgd_with("uphill"),
            "It steps along the gradient, which is uphill.",
            credit=0.25,
        ),
        Mistake(
            "one step short",
            _rgd_with("one short"),
            "It takes one step too few.",
            credit=0.75,
        ),
        Mistake(
            "ignores n_iter",
            _rgd_with("80 steps"),
            "It takes 80 steps, whatever `n_iter` is.",
            credit=0.5,
        ),
    ],
)
