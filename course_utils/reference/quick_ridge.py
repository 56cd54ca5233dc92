"""A fast stand-in for a filter's few ridge fits, whose main cost is to form XᵀX once."""

import operator
from functools import partial, reduce

import numpy as np
import scipy
from numpy.linalg import norm

from .gram import Gram, exact_gram
from .least_squares import Problem, cholesky, typical

NARROW = 64  # with no more columns than this, there is little to save
BLOCK = 1500  # rows at a time, which stay in the cache
MAX_ERROR = 1e-4  # the share of its length by which a step may miss
MAX_STEPS = 5


class QuickRidge:
    """`problem.ridge`, by Newton's steps from the last fit, with most of XᵀX formed in float32.

    The gradient is exact, so rounding only makes a step miss by a tiny share of its length. Where
    that share would not be tiny, as with nearly collinear columns, `problem.ridge` takes over.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._gram = Gram(problem.n, self._rough_gram)
        self._w = np.zeros(problem.d)
        self._blur = np.zeros(problem.d)  # the rounding and underflow so far, in each column of XᵀX
        self._probe = np.random.default_rng(0).standard_normal(problem.d)
        self._factor: np.ndarray | None = None
        self._usable = problem.d > NARROW

    def fit(self, rows: np.ndarray) -> np.ndarray:
        """The fit (d,) to the rows in the mask, close enough to rank them by."""
        if self._usable:
            self._factor = cholesky(self._gram.over(rows), self.problem.lam)
            self._usable = self._factor is not None and self._step_error() <= MAX_ERROR
        for _ in range(MAX_STEPS if self._usable else 0):
            before = self.problem.residuals(self._w) * rows
            self._w = self.refine(self._w, rows)
            after = self.problem.residuals(self._w) * rows
            # What a step missed by is small beside the residuals, unless the step dwarfed them.
            if norm(after - before) <= 100 * norm(after):
                return self._w
        self._usable = False
        return self.problem.ridge(rows)

    def refine(self, w: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """One more step from w, on the rows of the last `fit`, which squares its relative error."""
        if not self._usable:
            return w
        problem = self.problem
        return w - self._solve((problem.residuals(w) * rows) @ problem.X + problem.lam * w)

    def _rough_gram(self, rows: np.ndarray) -> np.ndarray:
        """XᵀX over `rows`. Long rows stay in float64: their rounding would drown the others."""
        problem, unit = self.problem, typical(self.problem.norms)
        short = rows & (problem.norms <= 4 * unit)
        gram = exact_gram(problem.X, rows & ~short)
        self._blur += 1e-16 * gram.diagonal()
        if short.any():
            blocks = np.array_split(np.flatnonzero(short), short.sum() // BLOCK + 1)
            rough = reduce(operator.iadd, (self._float32_gram(index, unit) for index in blocks))
            gram += np.float64(unit**2) * rough
            self._blur += unit**2 * (1e-7 * rough.diagonal().astype(float) + 1e-30)
        return gram

    def _float32_gram(self, index: np.ndarray, unit: float) -> np.ndarray:
        block = self.problem.directions[index]
        block *= (self.problem.norms[index, None] / unit).astype(np.float32)
        return block.T @ block

    def _step_error(self) -> float:
        """How far errors of the size of `_blur`, in a random pattern, would move a unit step."""
        size = np.sqrt(self._blur)
        return float(norm(size * self._solve(size * self._probe)))

    def _solve(self, vector: np.ndarray) -> np.ndarray:
        """As `cho_solve`, which is several times slower on a single vector."""
        solve = partial(scipy.linalg.blas.dtrsv, self._factor, lower=True)
        return solve(solve(vector), trans=True)
