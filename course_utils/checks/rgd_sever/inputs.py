"""Inputs that several of Lab 2's questions share."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from course_utils.labkit.core.ladder import Inputs

Array = np.ndarray

LAM = 0.3  # as in the notebook's set-up cell
DATA = {
    "X": np.array([[1, 2], [3, -1], [0, 1], [-2, 1], [4, 3], [1, -2], [2, 0.5]]),
    "y": np.array([4.0, 4, -2, 1, -3, 9, 3]),
}
FIT = {"w": np.array([0.5, -1.0]), **DATA}
# Ten points in the plane, one of them far out.
POINTS = np.array(
    [[5, 7, 3, 25, 6, 2, 9, 4.5, 8, 1], [-3, -1.5, -5, 8, -0.5, -3.5, 0, -5.5, -4, -7]]
).T


def regression(rng: Generator, n: int, d: int, scale: float = 1.0) -> Inputs:
    """Off centre, so that forgetting to centre shows."""
    X = rng.normal(0.5, 1, (n, d))
    return {"X": scale * X, "y": scale * (X @ rng.normal(size=d) + rng.normal(1, 1, n))}


def fits(rng: Generator) -> Iterator[Inputs]:
    """Regressions of several sizes and scales, each with a `w` to evaluate at."""
    for n, d, scale in [(6, 3, 1), (5, 1, 1), (12, 4, 1e-3), (30, 6, 1e3)]:
        yield {"w": rng.normal(size=d), **regression(rng, n, d, scale)}


def below_threshold(scores: Array, n_drop: int, keeps_ties: bool) -> Array:
    """The rows that a threshold keeps: all but the `n_drop` highest, unless there are ties."""
    ranked = np.append(np.sort(scores), np.inf)
    n_keep = len(scores) - n_drop
    return scores <= ranked[n_keep - 1] if keeps_ties else scores < ranked[n_keep]
