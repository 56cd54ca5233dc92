"""Ridge regression, on all rows or on a changing subset, and its per-sample gradients."""

from functools import cached_property, partial

import numpy as np
import scipy

from .gram import Gram, exact_gram

MAD_TO_SD = 1.4826  # a Gaussian's standard deviation over its median absolute deviation

Fit = tuple[np.ndarray, np.ndarray]  # w (d,), and a mask (n,) of the rows that it was fitted to


def ridge(X: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
    """The w (d,) that minimises ‖Xw − y‖² + lam·‖w‖², for X (n, d) and y (n,)."""
    return _solve(X.T @ X, X.T @ y, lam)


def sample_gradients(w: np.ndarray, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Shape (n, d): row i is the gradient in w of (xᵢ·w − yᵢ)²/2."""
    return (X @ w - y)[:, None] * X


class Problem:
    """One ridge regression, with the work that fits on subsets of its rows can share.

    A subset is a boolean mask (n,), called `rows` throughout.
    """

    def __init__(self, X: np.ndarray, y: np.ndarray, lam: float) -> None:
        self.X, self.y, self.lam = X, y, lam
        self.n, self.d = X.shape
        self.all_rows = np.ones(self.n, dtype=bool)
        self.gram = Gram(self.n, partial(exact_gram, X))
        self._w, self._residuals = np.zeros(self.d), -y

    def residuals(self, w: np.ndarray) -> np.ndarray:
        """Xw − y for every row, shape (n,). The last answer is kept, so do not change it."""
        if not np.array_equal(w, self._w):
            self._w, self._residuals = w.copy(), self.X @ w - self.y
        return self._residuals

    def ridge(self, rows: np.ndarray) -> np.ndarray:
        """The ridge fit to the rows in the mask, shape (d,)."""
        return _solve(self.gram.over(rows), (self.y * rows) @ self.X, self.lam)

    @cached_property
    def norms(self) -> np.ndarray:
        """‖xᵢ‖, shape (n,)."""
        return np.sqrt(np.vecdot(self.X, self.X))

    @cached_property
    def directions(self) -> np.ndarray:
        """xᵢ/‖xᵢ‖, shape (n, d). Unit rows fit in float32 whatever the scale of X."""
        inverse = 1 / np.where(self.norms > 0, self.norms, 1)
        with np.errstate(all="ignore"):  # it is quicker to round first, and then redo the extremes
            U = self.X.astype(np.float32)
            U *= inverse.astype(np.float32)[:, None]
        extreme = (inverse < 1e-20) | (inverse > 1e20)
        U[extreme] = self.X[extreme] * inverse[extreme, None]
        return U

    @cached_property
    def variance(self) -> float:
        """The mean square entry of a typical row, which half the rows cannot inflate."""
        return typical(self.norms) ** 2 / self.d


def typical(values: np.ndarray) -> float:
    """The lower median of the non-zero magnitudes, or 1 if there are none: a unit to divide by."""
    sizes = np.abs(values[values != 0])
    middle = (len(sizes) - 1) // 2
    return float(np.partition(sizes, middle)[middle]) if len(sizes) else 1.0


def robust_sd(residuals: np.ndarray) -> float:
    """The standard deviation that zero-mean Gaussian residuals of this median size would have."""
    return MAD_TO_SD * float(np.median(np.abs(residuals)))


def robust_spread(deviations: np.ndarray) -> np.ndarray:
    """Shape (d,): a positive unit for each column of (n, d), which a few wild rows cannot move.

    That is its `robust_sd`; or, for a column that is mostly 0, the size of its other entries.
    """
    return np.array([robust_sd(column) or typical(column) for column in deviations.T])


def cholesky(gram: np.ndarray, lam: float) -> np.ndarray | None:
    """The lower factor of gram + lam·I, or None if that is singular to within rounding."""
    matrix, diagonal = gram.copy(), gram.diagonal() + lam
    np.fill_diagonal(matrix, diagonal)
    factor, failed = scipy.linalg.lapack.dpotrf(matrix.T, lower=True, clean=False, overwrite_a=True)
    return None if failed or np.any(factor.diagonal() ** 2 < 1e-13 * diagonal) else factor


def _solve(gram: np.ndarray, moment: np.ndarray, lam: float) -> np.ndarray:
    """Solve (gram + lam·I)·w = moment; where that is singular, the shortest best w."""
    factor = cholesky(gram, lam)
    if factor is None:
        return np.linalg.lstsq(gram + lam * np.eye(len(gram)), moment)[0]
    return scipy.linalg.cho_solve((factor, True), moment, check_finite=False)
