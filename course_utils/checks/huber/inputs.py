"""The regressions that Lab 1's functions are tried on."""

import numpy as np
from numpy.random import Generator

from course_utils.labkit.core.ladder import Inputs

# Row 2 is an outlier. Row 3 has a residual of exactly 0 whatever beta is.
EXAMPLE: Inputs = {
    "X": np.array([[1.0, 2], [2, -1], [-1, 1], [0, 0], [3, 1], [-2, -2]]),
    "y": np.array([3.5, 0.5, 6, 0, 4, -3]),
}
SLIP = 0.5  # the credit for the right method with one small slip, such as a constant factor


def regression(rng: Generator, n: int, d: int, x_unit: float = 1, y_unit: float = 1) -> Inputs:
    """Well-conditioned X and y, with outliers on both sides, measured in the given units."""
    X = np.linalg.qr(rng.standard_normal((n, d)))[0] * np.sqrt(n) + rng.uniform(-0.3, 0.3, (n, d))
    y = X @ rng.uniform(0.5, 2, d) + 0.5 * rng.standard_normal(n)
    y[:3] += rng.uniform(6, 12, 3) * [1, 1, -1]
    return {"X": x_unit * X.round(2), "y": y_unit * y.round(2)}


def threshold(rng: Generator, y_unit: float = 1) -> float:
    """A delta that is clearly not the default, and that the outliers of `regression` exceed."""
    return y_unit * round(rng.uniform(0.4, 0.8), 2)


def least_squares(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The ordinary least-squares fit, shape (d,)."""
    return np.linalg.lstsq(X, y)[0]
