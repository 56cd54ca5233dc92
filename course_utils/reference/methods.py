"""Every estimator behind one checked signature: `METHODS[name](X, y, lam, eps)` returns w (d,).

None fits an intercept, and none changes its arguments. Those that draw at random use a fixed seed.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from . import baselines, filters
from .descent import descend
from .least_squares import Fit, Problem, ridge
from .means import geometric_median
from .robust_gradient import RobustGradient
from .trimming import spectral_trim

Estimator = Callable[[Problem, float], Fit]
Method = Callable[[ArrayLike, ArrayLike, float, float], np.ndarray]

LARGEST = 1e60  # a squared gradient is a product of four entries, and must not overflow


def _ransac(problem: Problem, eps: float) -> Fit:
    """Ridge on 100 random halves, then on the inliers of the fit that has most."""
    X, y, n = problem.X, problem.y, problem.n
    rng = np.random.default_rng(0)
    threshold = np.median(np.abs(y - np.median(y)))
    halves = (rng.permutation(n) < n / 2 for _ in range(100))
    fits = (ridge(X[half], y[half], problem.lam) for half in halves)
    inliers = max((np.abs(problem.residuals(w)) <= threshold for w in fits), key=np.sum)
    rows = inliers if inliers.any() else problem.all_rows
    return problem.ridge(rows), rows


def _rgd_median_of_means(problem: Problem, eps: float) -> Fit:
    """Descent on the geometric median of the mean gradients of 50 random blocks."""
    order = np.random.default_rng(0).permutation(problem.n)
    blocks = [(problem.X[i], problem.y[i]) for i in np.array_split(order, min(50, problem.n))]

    def gradient(w: np.ndarray) -> np.ndarray:
        return geometric_median(np.array([(X @ w - y) @ X / len(y) for X, y in blocks]))

    return descend(problem, gradient), problem.all_rows


def _rgd(problem: Problem, eps: float) -> Fit:
    """It trims other rows at each step, and so sets none aside for good."""
    return descend(problem, RobustGradient(problem, eps)), problem.all_rows


def fit_with_rows(method: str, X: ArrayLike, y: ArrayLike, lam: float, eps: float) -> Fit:
    """What `METHODS[method]` returns, with a mask (n,) of the rows that it kept."""
    if method not in _ESTIMATORS:
        raise ValueError(f"method must be one of {', '.join(_ESTIMATORS)}; not {method!r}.")
    X, y = _numbers("X", X), _numbers("y", y)
    if X.ndim != 2 or X.size == 0:
        raise ValueError(f"X must have shape (n, d) with n, d ≥ 1, not {X.shape}.")
    if y.shape != (len(X),):
        raise ValueError(f"y must have shape ({len(X)},), a label for each row, not {y.shape}.")
    if not 0 <= lam < np.inf:
        raise ValueError(f"lam must be finite and at least 0, not {lam}.")
    if not 0 <= eps <= 0.5:
        raise ValueError(f"eps must lie in [0, 0.5], not {eps}.")
    return _ESTIMATORS[method](Problem(X, y, lam), eps)


def _weights(method: str, X: ArrayLike, y: ArrayLike, lam: float, eps: float) -> np.ndarray:
    return fit_with_rows(method, X, y, lam, eps)[0]


def _numbers(name: str, values: ArrayLike) -> np.ndarray:
    try:
        array = np.asarray(values)
        if np.iscomplexobj(array):
            raise TypeError("it is complex")
        array = np.asarray(array, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a dense array of real numbers: {error}.") from None
    if not np.vdot(array, array) <= LARGEST**2:  # one quick pass clears most data
        if not np.isfinite(array).all():
            raise ValueError(f"{name} contains NaN or infinity.")
        if np.abs(array).max() > LARGEST:
            raise ValueError(f"{name} has entries beyond ±{LARGEST:g}: rescale or clip them.")
    return array


_ESTIMATORS: dict[str, Estimator] = {
    "ridge": lambda problem, eps: (problem.ridge(problem.all_rows), problem.all_rows),
    "l2_filter": partial(filters.ridge_filter, score=filters.by_distance),
    "loss_filter": partial(filters.ridge_filter, score=filters.by_loss),
    "gradient_filter": partial(filters.ridge_filter, score=filters.by_gradient),
    "ransac": _ransac,
    "sever": partial(filters.ridge_filter, score=filters.by_top_directions),
    "rgd": _rgd,
    "sever_rgd": filters.sever_rgd,
    "sever_randomized": filters.sever_randomized,
    "sever_subspace": filters.sever_subspace,
    "rgd_median_of_means": _rgd_median_of_means,
    "spectral_trim": lambda problem, eps: spectral_trim(problem),
    "sklearn_huber": baselines.sklearn_huber,
    "sklearn_ransac": baselines.sklearn_ransac,
}
METHODS: dict[str, Method] = {name: partial(_weights, name) for name in _ESTIMATORS}
