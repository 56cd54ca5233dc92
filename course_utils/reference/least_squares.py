"""Ridge regression, on all rows or on a changing subset, and its per-sample gradients."""

from functools import cached_property

import numpy as np
import scipy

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
        self._rows = ~self.all_rows
        self._gram = np.zeros((self.d, self.d))
        self._peak = np.zeros(self.d)

    def residuals(self, w: np.ndarray) -> np.ndarray:
        """Xw − y for every row, shape (n,)."""
        return self.X @ w - self.y

    def ridge(self, rows: np.ndarray) -> np.ndarray:
        """The ridge fit to the rows in the mask, shape (d,)."""
        return _solve(self.gram(rows), (self.y * rows) @ self.X, self.lam)

    def gram(self, rows: np.ndarray) -> np.ndarray:
        """XᵀX (d, d) over `rows`, by updating the last one where that is cheaper and safe."""
        changed = rows != self._rows
        update = changed.sum() < rows.sum()
        if update:
            for operation, subset in (np.add, changed & rows), (np.subtract, changed & ~rows):
                if subset.any():
                    block = self.X[subset]
                    self._gram = operation(self._gram, block.T @ block)
                    self._peak = np.maximum(self._peak, self._gram.diagonal())
        # Taking huge rows away leaves their rounding error behind.
        if not update or np.any(self._peak > 1e6 * self._gram.diagonal()):
            block = self.X if rows.all() else self.X[rows]
            self._gram = block.T @ block
            self._peak = self._gram.diagonal()
        self._rows = rows.copy()
        return self._gram

    @cached_property
    def norms(self) -> np.ndarray:
        """‖xᵢ‖, shape (n,)."""
        return np.sqrt(np.einsum("ij,ij->i", self.X, self.X))

    @cached_property
    def directions(self) -> np.ndarray:
        """xᵢ/‖xᵢ‖, shape (n, d). Unit rows fit in float32 whatever the scale of X."""
        inverse = 1 / np.where(self.norms > 0, self.norms, 1)
        return np.multiply(self.X, inverse[:, None], out=np.empty(self.X.shape, np.float32))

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


def _solve(gram: np.ndarray, moment: np.ndarray, lam: float) -> np.ndarray:
    """Solve (gram + lam·I)·w = moment; where that is singular, the shortest best w."""
    matrix = gram.copy()
    np.fill_diagonal(matrix, gram.diagonal() + lam)
    factor, failed = scipy.linalg.lapack.dpotrf(matrix.T, lower=True, clean=False)
    if failed or np.any(factor.diagonal() ** 2 < 1e-13 * matrix.diagonal()):
        return np.linalg.lstsq(matrix, moment)[0]
    return scipy.linalg.cho_solve((factor, True), moment, check_finite=False)
