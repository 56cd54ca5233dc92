"""scikit-learn's robust regressors, to measure ours against. Needs the `baselines` extra."""

import warnings
from types import ModuleType
from typing import Any

from .least_squares import Fit, Problem


def sklearn_huber(problem: Problem, eps: float) -> Fit:
    """`HuberRegressor` with its defaults, its light penalty included, but no intercept."""
    return _fit(_models().HuberRegressor(fit_intercept=False), problem).coef_, problem.all_rows


def sklearn_ransac(problem: Problem, eps: float) -> Fit:
    """`RANSACRegressor` around the study's ridge, on its usual samples of d + 1 rows."""
    models = _models()
    ransac = models.RANSACRegressor(
        models.Ridge(problem.lam, fit_intercept=False),
        min_samples=min(problem.d + 1, problem.n),
        random_state=0,
    )
    _fit(ransac, problem)
    return ransac.estimator_.coef_, ransac.inlier_mask_


def _models() -> ModuleType:
    try:
        from sklearn import linear_model
    except ImportError:
        raise ImportError("This method needs scikit-learn: `pip install scikit-learn`.") from None
    return linear_model


def _fit(model: Any, problem: Problem) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # on corrupt data it often stops at its iteration limit
        return model.fit(problem.X, problem.y)
