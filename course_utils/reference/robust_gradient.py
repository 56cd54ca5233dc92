"""A fast stand-in for `robust_mean` of the gradients, in float32.

As in `projections`, gradient i is a length aᵢ times a unit row that never changes.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .eigenvectors import top_eigenvectors
from .least_squares import Problem, typical

NARROW = 32  # a level with no more columns than this takes its median at every call
DRIFT = 1.0
MAX_AGE = 20


@dataclass
class _Level:
    """One level of the recursion: the unit rows in its coordinates, and what it remembers."""

    U: np.ndarray  # (p, n), so that a median reads contiguous memory
    toward_median: np.ndarray | None = None  # (n,): each unit row times the gradients' median
    below: tuple[np.ndarray, "_Level"] | None = None  # eigenvectors (p, p // 2), and their level

    @cached_property
    def squares(self) -> np.ndarray:
        return np.einsum("ij,ij->j", self.U, self.U)


class RobustGradient:
    """w ↦ `robust_mean(sample_gradients(w, X, y), eps)`, for a w that moves a step at a time.

    Every call trims afresh at every level. But nearly all the cost is in the eigenvectors and the
    wide levels' medians, which depend little on w. Those are kept for MAX_AGE calls, or until a
    typical gradient has changed by DRIFT. Lengths are in units of the current typical length, so
    that all shrinking together is no change.
    """

    def __init__(self, problem: Problem, eps: float) -> None:
        self.problem, self.eps = problem, eps
        self._top = _Level(np.ascontiguousarray(problem.directions.T))
        self._anchor = np.full(problem.n, np.inf)
        self._age = 0

    def __call__(self, w: np.ndarray) -> np.ndarray:
        """The robust mean of the rows' gradients at w, shape (d,)."""
        lengths = self.problem.residuals(w) * self.problem.norms
        unit = typical(lengths)
        a = np.clip(lengths / unit, -1e12, 1e12).astype(np.float32)
        self._age += 1
        if self._age >= MAX_AGE or typical(a - self._anchor) > DRIFT:
            self._top.toward_median = self._top.below = None
            self._anchor, self._age = a, 0
        return unit * self._mean(self._top, a, np.arange(len(a))).astype(float)

    def _mean(self, level: _Level, a: np.ndarray, index: np.ndarray) -> np.ndarray:
        """The robust mean (p,) of the gradients aᵢ·Uᵢ for i in `index`."""
        U, p, n = level.U, len(level.U), len(index)
        if level.toward_median is None or p <= NARROW:
            G = _gather(U, a, index)
            G.partition(n // 2)
            level.toward_median = G[:, n // 2] @ U
        # ‖g − median‖², less a term that all rows share.
        distances = a * (a * level.squares - 2 * level.toward_median)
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
            V = top_eigenvectors(centred @ centred.T, p // 2)
            level.below = V, _Level(V.T @ U)
        V, below = level.below
        return mean + V @ (self._mean(below, a, ball) - mean @ V)


def _gather(U: np.ndarray, a: np.ndarray, index: np.ndarray) -> np.ndarray:
    G = U.take(index, axis=1)
    G *= a[index]
    return G
