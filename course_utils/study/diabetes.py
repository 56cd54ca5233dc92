"""Real data with injected corruption: scikit-learn's diabetes table (Efron et al., 2004)."""

from functools import cache, partial

import numpy as np

from course_utils.reference import Data, ridge
from course_utils.reference.least_squares import robust_spread

from .scenarios import Sample, Scenario


def centre_robustly(X: np.ndarray, X_new: np.ndarray) -> np.ndarray:
    """`X_new` on the median and spread of X's columns, with a column of ones for the intercept."""
    centre = np.median(X, axis=0)
    spread = robust_spread(X - centre)
    return np.column_stack([(X_new - centre) / spread, np.ones(len(X_new))])


def _sample(attack: str, n: int, d: int, eps: float, seed: int) -> Sample:
    """n random patients to train on, the first ε of them rewritten; the rest are the test set."""
    rng = np.random.default_rng(seed)
    X_all, y_all = _table()
    train, test = np.split(rng.permutation(len(y_all)), [n])
    X, y, m = X_all[train], y_all[train], round(eps * n)
    clean = np.arange(n) >= m
    mean, sd = X[clean].mean(axis=0), X[clean].std(axis=0)
    if attack == "labels":
        y[:m] += 5
    elif attack == "junk":
        X[:m] = mean + 10 * sd * rng.standard_normal((m, d))
        y[:m] = y[clean].mean()
    elif attack == "aligned":  # as in the study, with α = β = 3
        pull = (y[clean] - y[clean].mean()) @ (X[clean] - mean) / (3 * max(m, 1))
        X[:m] = mean + pull + 0.01 * sd * rng.standard_normal((m, d))
        y[:m] = y[clean].mean() - 3
    Z, Z_test, level = centre_robustly(X, X), centre_robustly(X, X_all[test]), np.median(y)
    # Nobody knows the true w, so least squares on the clean rows stands in for it.
    w_star = ridge(Z[clean], y[clean] - level, 0)
    return Sample(Data(Z, y - level, w_star, ~clean), Z_test, y_all[test] - level)


@cache
def _table() -> tuple[np.ndarray, np.ndarray]:
    """X (442, 10) in its raw units, and y over its standard deviation: a constant scores MSE 1."""
    from sklearn.datasets import load_diabetes

    X, y = load_diabetes(return_X_y=True, scaled=False)
    return X, y / y.std()


SCENARIOS: dict[str, Scenario] = {
    f"diabetes_{attack}": partial(_sample, attack) for attack in ("labels", "junk", "aligned")
}
