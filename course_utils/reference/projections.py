"""A fast stand-in for `sever_scores`, in float32.

Gradient i is rᵢ·‖xᵢ‖ times a unit row that never changes. Only those n lengths depend on w or on
the scale of the data, and they are rescaled in float64 first.
"""

from dataclasses import dataclass

import numpy as np

from .eigenvectors import lanczos, top_eigenvectors
from .least_squares import Problem

NARROW = 64  # with no more columns than this, it is quickest to form the gradients


def top_projections(problem: Problem, w: np.ndarray, rows: np.ndarray, k: int = 1) -> np.ndarray:
    """Shape (rows.sum(), k): the centred gradients along their top k singular vectors.

    There may be fewer columns, if the gradients span fewer than k directions.
    """
    lengths = problem.residuals(w) * problem.norms * rows
    unit = np.abs(lengths).max() or 1.0
    lengths /= unit
    lengths[np.abs(lengths) < 1e-12] = 0  # their squares would be subnormal, which is slow
    a, U = lengths.astype(np.float32), problem.directions
    if problem.d <= NARROW:
        G = a[rows, None] * U[rows]
        G -= G.mean(axis=0)
        return unit * (G @ top_eigenvectors(G.T @ G, k)).astype(float)
    gradients = _Gradients(U, a, rows.sum())
    V = lanczos(gradients.scatter_times, gradients.guess(k), k, tolerance=1e-6)
    return unit * np.column_stack([gradients.along(v)[rows] for v in V.T]).astype(float)


@dataclass
class _Gradients:
    """The vectors aᵢ·Uᵢ, which are never formed. All but `count` have been dropped, and are 0."""

    U: np.ndarray  # (n, d)
    a: np.ndarray  # (n,)
    count: int

    def along(self, v: np.ndarray) -> np.ndarray:
        """Shape (n,): each one's distance from their mean, in the direction v."""
        products = self.a * (self.U @ v.astype(np.float32))
        return products - float(products.sum(dtype=float) / self.count)

    def scatter_times(self, v: np.ndarray) -> np.ndarray:
        """Shape (d,): GᵀG·v, for the centred gradients G."""
        return ((self.a * self.along(v)) @ self.U).astype(float)

    def guess(self, k: int) -> np.ndarray:
        """Shape (d,): a start for Lanczos, from the longest tenth, which often decide it alone."""
        n, d = self.U.shape
        longest = np.argpartition(-np.abs(self.a), n // 10)[: n // 10 + 1]
        few = _Gradients(self.U[longest], self.a[longest], self.count)
        rng = np.random.default_rng(0)
        anywhere = rng.standard_normal((d,))
        top = lanczos(few.scatter_times, anywhere, k, tolerance=3e-4).sum(axis=1)
        # Lanczos never finds a direction that its start lacks, so mix in some of the others.
        short = self.a.copy()
        short[longest] = 0
        others = (short * rng.standard_normal(n, dtype=np.float32)) @ self.U
        share = (short @ short) / (self.a @ self.a or 1)
        return top + (1e-3 + share**2) * others / (np.linalg.norm(others) or 1)
