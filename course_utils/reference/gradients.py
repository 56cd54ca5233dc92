"""Fast stand-ins for `sever_scores` and `robust_mean`, in float32.

Gradient i is rᵢ·‖xᵢ‖ times a unit row that never changes. Only those n lengths depend on w or on
the scale of the data, and they are rescaled in float64 first.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from .least_squares import Problem, typical

NARROW = 32  # with no more columns than this, it is quick enough to form the gradients
DRIFT = 0.5
MAX_AGE = 10


def top_projections(problem: Problem, w: np.ndarray, rows: np.ndarray, k: int = 1) -> np.ndarray:
    """Shape (rows.sum(), k): the centred gradients along their top k singular vectors."""
    lengths = problem.residuals(w) * problem.norms * rows
    unit = np.abs(lengths).max() or 1.0
    lengths /= unit
    lengths[np.abs(lengths) < 1e-12] = 0  # their squares would be subnormal, which is slow
    a, U, d = lengths.astype(np.float32), problem.directions, problem.d
    if d <= NARROW:
        G = a[rows, None] * U[rows]
        G -= G.mean(axis=0)
        return unit * (G @ _top_eigenvectors(G.T @ G, k)).astype(float)

    def project(v: np.ndarray) -> np.ndarray:
        along = (a * (U @ v.astype(np.float32))).astype(float)
        return (along - along.sum() / rows.sum()) * rows

    def scatter_times(v: np.ndarray) -> np.ndarray:
        # Adding v moves no eigenvector, and spares ARPACK a zero matrix, which it refuses.
        return (a * project(v).astype(np.float32)) @ U + 1e-9 * v

    scatter = scipy.sparse.linalg.LinearOperator((d, d), scatter_times, dtype=float)
    start = np.random.default_rng(0).standard_normal(d)
    V = scipy.sparse.linalg.eigsh(scatter, k, v0=start, ncv=2 * k + 8, tol=1e-6)[1]
    return unit * np.column_stack([project(v)[rows] for v in V.T])


@dataclass
class _Level:
    """One level of the recursion: the unit rows in its coordinates, and what it remembers."""

    U: np.ndarray  # (p, n), so that a median reads contiguous memory
    median: np.ndarray | None = None  # (p,)
    below: tuple[np.ndarray, "_Level"] | None = None  # eigenvectors (p, p // 2), and their level

    @cached_property
    def squares(self) -> np.ndarray:
        return np.einsum("ij,ij->j", self.U, self.U)


class RobustGradient:
    """w ↦ `robust_mean(sample_gradients(w, X, y), eps)`, for a w that moves a step at a time.

    Every call trims afresh at every level. But nearly all the cost is in the eigenvectors and the
    wide levels' medians, which change slowly. So those are kept until the residuals have moved by
    DRIFT times their size, or for MAX_AGE calls.
    """

    def __init__(self, problem: Problem, eps: float) -> None:
        self.problem, self.eps = problem, eps
        self._top = _Level(np.ascontiguousarray(problem.directions.T))
        self._anchor = np.full(problem.n, np.inf)
        self._unit, self._age = 1.0, 0

    def __call__(self, w: np.ndarray) -> np.ndarray:
        """The robust mean of the rows' gradients at w, shape (d,)."""
        residuals = self.problem.residuals(w)
        lengths = residuals * self.problem.norms
        self._age += 1
        if self._age >= MAX_AGE or typical(residuals - self._anchor) > DRIFT * typical(residuals):
            self._top.median = self._top.below = None
            self._anchor, self._unit, self._age = residuals, typical(lengths), 0
        a = np.clip(lengths / self._unit, -1e12, 1e12).astype(np.float32)
        return self._unit * self._mean(self._top, a, np.arange(len(a))).astype(float)

    def _mean(self, level: _Level, a: np.ndarray, index: np.ndarray) -> np.ndarray:
        """The robust mean (p,) of the gradients aᵢ·Uᵢ for i in `index`."""
        U, p, n = level.U, len(level.U), len(index)
        if level.median is None or p <= NARROW:
            G = _gather(U, a, index)
            G.partition(n // 2)
            level.median = G[:, n // 2].copy()
        # ‖g − median‖², less a term that all rows share.
        distances = a * (a * level.squares - 2 * (level.median @ U))
        count = n - int(self.eps * n)
        ball = np.sort(index[np.argpartition(distances[index], count - 1)[:count]])
        weights = np.zeros_like(a)
        weights[ball] = a[ball] / count
        mean = U @ weights
        if p == 1:
            return mean
        if level.below is None:
            centred = _gather(U, a, ball)
            centred -= mean[:, None]
            V = _top_eigenvectors(centred @ centred.T, p // 2)
            level.below = V, _Level(V.T @ U)
        V, below = level.below
        return mean + V @ (self._mean(below, a, ball) - mean @ V)


def _gather(U: np.ndarray, a: np.ndarray, index: np.ndarray) -> np.ndarray:
    G = U.take(index, axis=1)
    G *= a[index]
    return G


def _top_eigenvectors(matrix: np.ndarray, k: int) -> np.ndarray:
    return scipy.linalg.eigh(matrix, driver="evd", check_finite=False)[1][:, -k:]
