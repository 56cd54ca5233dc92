"""Lab 2, exercises 6 and 7: the inner ball and the robust mean."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.random import Generator

from course_utils import reference
from course_utils.checks import Contract, Mistake, function_question
from course_utils.checks.rgd_sever.inputs import POINTS, Array, below_threshold
from course_utils.labkit.core.ladder import Inputs
from course_utils.labkit.rgd_examples import (
    in_any_order,
)

# Five columns are the fewest that show both an odd split and a second level of recursion.
CLOUD = np.arange(45.0).reshape(9, 5) ** 3 % 47
TIED = POINTS[[0, 1, 2, 4, 3, 3, 3]]  # as an attack's rows may be: one of three equal rows is kept


def _clouds(rng: Generator) -> Iterator[Inputs]:
    """Skewed and off centre. eps·n is 0 or a little short of a whole number, so rounding shows."""
    shapes = [(11, 1, 0.25, 1), (12, 2, 0.0, 1), (23, 2, 0.3, 1e-3), (99, 5, 0.2, 1e3)]
    for n, p, eps, scale in [*shapes, (138, 9, 0.1, 1), (202, 4, 0.45, 1)]:
        S = rng.exponential(size=(n, p)) @ rng.normal(size=(p, p)) + rng.normal(0, 3, p)
        yield {"S": scale * S, "eps": eps}


def _nearest(S: Array, distances: Array, eps: float) -> Array:
    return S[np.argsort(distances)[: len(S) - int(eps * len(S))]]


def _ball_around(centre: Callable[[Array], Array]) -> Callable[..., Array]:
    return lambda S, eps: _nearest(S, np.linalg.norm(S - centre(S), axis=1), eps)


def _within_threshold(keeps_ties: bool, S: Array, eps: float) -> Array:
    distances = np.linalg.norm(S - np.median(S, axis=0), axis=1)
    return S[below_threshold(distances, int(eps * len(S)), keeps_ties)]


inner_ball = function_question(
    "inner_ball",
    reference=reference.inner_ball,
    example=[{"S": POINTS, "eps": 0.37}, {"S": POINTS[:3], "eps": 0.0}, {"S": TIED, "eps": 0.4}],
    draw=_clouds,
    contract=Contract(view=in_any_order),
    mistakes=[
        Mistake(
            "centred on the mean",
            _ball_around(lambda S: S.mean(axis=0)),
            "The ball is centred on the mean.",
            "The outliers can drag the mean wherever they like. Which centre can they not?",
            credit=0.25,
        ),
        Mistake(
            "median of all entries",
            _ball_around(np.median),
            "The centre is one number, the median of all entries.",
            "Each column has its own median. Give `median` an axis.",
            credit=0.25,
        ),
        Mistake(
            "centred on the origin",
            _ball_around(np.zeros_like),
            "The ball is centred on the origin.",
            "Measure the distances from the coordinate-wise median.",
        ),
        Mistake(
            "one row too few",
            lambda S, eps: reference.inner_ball(S, (np.ceil(eps * len(S)) + 0.5) / len(S)),
            "It keeps one row too few.",
            "It is the number of rows to drop that is rounded down.",
            credit=0.5,
        ),
        Mistake(
            "keeps the farthest rows",
            lambda S, eps: _nearest(S, -np.linalg.norm(S - np.median(S, axis=0), axis=1), eps),
            "It keeps the rows farthest from the centre.",
            "`argsort` puts the smallest first.",
        ),
        *(
            Mistake(
                "threshold with ties",
                partial(_within_threshold, keeps_ties),
                f"Where rows are equally far out, it keeps too {'many' if keeps_ties else 'few'}.",
                "A threshold on the distance cannot split equal rows. Count the rows to keep.",
                credit=0.75,
            )
            for keeps_ties in (True, False)
        ),
        Mistake(
            "returns centred rows",
            lambda S, eps: reference.inner_ball(S, eps) - np.median(S, axis=0),
            "These are the right rows, with the median subtracted.",
            "Return them as they are in `S`.",
            credit=0.5,
        ),
        Mistake(
            "drops everything when there is nothing to drop",
            lambda S, eps: reference.inner_ball(S, eps) if int(eps * len(S)) else S[:0],
            "When no row is to be dropped, it drops them all.",
            "−0 is 0, so a slice that ends at `-0` is empty. Count the rows to keep instead.",
            credit=0.75,
        ),
    ],
)


def _mean_with(slip: str, S: Array, eps: float) -> Array:
    """The recursion, with one mistake made at every level."""
    kept, p = reference.inner_ball(S, eps), S.shape[1]
    mean = kept.mean(axis=0)
    if p == 1:
        return S.mean(axis=0) if slip == "untrimmed base" else mean
    spread = {"uncentred": kept, "all rows' spread": S - S.mean(axis=0)}.get(slip, kept - mean)
    order = np.linalg.eigh(spread.T @ spread).eigenvectors[:, :: 1 if slip == "bottom" else -1]
    V = order[:, : (p + (slip == "rounds up")) // 2]
    passed = {"all rows": S, "centred rows": kept - mean}.get(slip, kept)
    inside = V @ _mean_with(slip, passed @ V, eps)
    return inside + {"no rest": 0, "twice": mean}.get(slip, mean - mean @ V @ V.T)


robust_mean = function_question(
    "robust_mean",
    reference=reference.robust_mean,
    example={"S": CLOUD, "eps": 0.35},
    draw=_clouds,
    mistakes=[
        Mistake(
            "no recursion",
            lambda S, eps: reference.inner_ball(S, eps).mean(axis=0),
            "This is the plain mean of the inner ball.",
            "Outliers can hide inside the ball. Look again along the top directions.",
        ),
        Mistake(
            "bottom directions",
            partial(_mean_with, "bottom"),
            "It recurses on the directions of least variance.",
            "`eigh` puts the largest eigenvalues last; `svd` puts them first.",
            credit=0.5,
        ),
        Mistake(
            "not centred",
            partial(_mean_with, "uncentred"),
            "The directions come from rows that were not centred.",
            "A covariance measures spread about the mean.",
            credit=0.5,
        ),
        Mistake(
            "directions from all rows",
            partial(_mean_with, "all rows' spread"),
            "The directions come from all of `S`, trimmed rows included.",
            "After the first step, only the kept rows count.",
            credit=0.5,
        ),
        Mistake(
            "recurses on all rows",
            partial(_mean_with, "all rows"),
            "The recursion is given all of `S`, trimmed rows included.",
            "After the first step, only the kept rows count.",
            credit=0.5,
        ),
        Mistake(
            "recurses on centred rows",
            partial(_mean_with, "centred rows"),
            "The recursion is given centred rows, so the mean along the top directions is lost.",
            "Centre them only to find the directions. Project the kept rows as they are.",
            credit=0.5,
        ),
        Mistake(
            "other directions left out",
            partial(_mean_with, "no rest"),
            "The result is 0 in the directions that it does not recurse on.",
            "There, it should agree with the kept rows' plain mean.",
            credit=0.25,
        ),
        Mistake(
            "top directions counted twice",
            partial(_mean_with, "twice"),
            "The top directions are counted twice: by the recursion, and in the plain mean.",
            "Take from the plain mean only its part in the other directions.",
            credit=0.5,
        ),
        Mistake(
            "half rounded up",
            partial(_mean_with, "rounds up"),
            "For odd p it recurses on one direction too many.",
            "Half of p is rounded down.",
            credit=0.75,
        ),
        Mistake(
            "no trimming in one dimension",
            partial(_mean_with, "untrimmed base"),
            "When p = 1 it averages without trimming.",
            "The inner ball comes first, at every level.",
            credit=0.5,
        ),
    ],
)
