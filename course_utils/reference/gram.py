"""XᵀX over a subset of the rows, which changes a little at a time."""

from collections.abc import Callable

import numpy as np


def exact_gram(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Shape (d, d): XᵀX over the mask `rows`."""
    block = X if rows.all() else X[rows]
    return block.T @ block


class Gram:
    """Keeps XᵀX from one subset to the next, and updates it where that is cheaper and safe.

    `form(rows)` forms XᵀX over any mask (n,) from nothing.
    """

    def __init__(self, n: int, form: Callable[[np.ndarray], np.ndarray]) -> None:
        self._form = form
        self._rows = np.zeros(n, dtype=bool)
        self._matrix = self._peak = np.zeros(0)

    def over(self, rows: np.ndarray) -> np.ndarray:
        """XᵀX (d, d) over the mask `rows`. The next call overwrites it."""
        changed = rows != self._rows
        update = changed.sum() < rows.sum()
        if update:
            for operation, subset in (np.add, changed & rows), (np.subtract, changed & ~rows):
                if subset.any():
                    operation(self._matrix, self._form(subset), out=self._matrix)
                    self._peak = np.maximum(self._peak, self._matrix.diagonal())
        # Taking huge rows away leaves their rounding error behind.
        if not update or np.any(self._peak > 1e6 * self._matrix.diagonal()):
            self._matrix = self._form(rows)
            self._peak = self._matrix.diagonal().copy()
        self._rows = rows.copy()
        return self._matrix
