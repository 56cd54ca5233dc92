"""Synthetic data for every experiment: `SCENARIOS[name](n, d, level, seed)`.

The level is ε, except under `student_t`, where it is the degrees of freedom.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from course_utils.labkit.attacks import Data, aligned, clean_rows, high_variance

SIGMA = 0.1
TEST_ROWS = 2000


class Sample(NamedTuple):
    """What the methods see, and clean rows that they do not."""

    train: Data
    X_test: np.ndarray
    y_test: np.ndarray


Scenario = Callable[[int, int, float, int], Sample]
# (X, y, w_star, rng) of the rows that the adversary owns, to the X and y that it puts there.
Rewrite = Callable[
    [np.ndarray, np.ndarray, np.ndarray, np.random.Generator], tuple[np.ndarray, np.ndarray]
]


def _attacked(
    attack: Callable[..., Data], sigma: float, n: int, d: int, eps: float, seed: int
) -> Sample:
    return _with_test_rows(attack(n, d, eps, sigma, seed), sigma, seed)


def _student_t(n: int, d: int, dof: float, seed: int) -> Sample:
    """No adversary. The oracle sees the noise, and leaves out the rows where it exceeds 3."""
    X, y, w_star, _ = aligned(n, d, eps=0, sigma=0, seed=seed)
    noise = np.random.default_rng([seed, 1]).standard_t(dof, n)
    return _with_test_rows(Data(X, y + noise, w_star, np.abs(noise) > 3), 0, seed)


def _rewritten(rewrite: Rewrite, n: int, d: int, eps: float, seed: int) -> Sample:
    """Clean data with ‖w_star‖ near 1, in which the adversary rewrites rows chosen at random."""
    X, y, w_star, _ = aligned(n, d, eps=0, sigma=SIGMA, seed=seed)
    rng = np.random.default_rng([seed, 1])
    owned = rng.permutation(n) < eps * n
    X[owned], y[owned] = rewrite(X[owned], y[owned], w_star, rng)
    return _with_test_rows(Data(X, y, w_star, owned), SIGMA, seed)


def _second_model(
    X: np.ndarray, y: np.ndarray, w_star: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    return X, y + X @ (_unit(w_star, rng) - w_star)


def _long_rows(
    X: np.ndarray, y: np.ndarray, w_star: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Rows just too short to be dropped for their length, which fit another w exactly."""
    return 2.5 * X, 2.5 * X @ (w_star + _unit(w_star, rng))


def _shifted_rows(
    X: np.ndarray, y: np.ndarray, w_star: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Rows moved one way, which fit a w that is only 2σ off in that direction."""
    direction = _unit(w_star, rng)
    shift = np.sqrt(len(w_star)) * direction
    return X + shift, y + shift @ w_star + 2 * SIGMA * (X + shift) @ direction


def _clusters(
    X: np.ndarray, y: np.ndarray, w_star: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Ten tight clusters on ordinary rows, so no one direction shows them all; labels 10σ high."""
    rows = X[np.arange(len(X)) % 10] + 0.01 * rng.standard_normal(X.shape)
    return rows, rows @ w_star + 10 * SIGMA


def _unit(like: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    direction = rng.standard_normal(like.shape)
    return direction / np.linalg.norm(direction)


def _with_test_rows(train: Data, sigma: float, seed: int) -> Sample:
    rng = np.random.default_rng([seed, 2])
    return Sample(train, *clean_rows(train.w_star, TEST_ROWS, sigma, rng))


_REWRITES: dict[str, Rewrite] = {
    "flipped_labels": lambda X, y, w_star, rng: (X, -y),
    "second_model": _second_model,
    "nudged_labels": lambda X, y, w_star, rng: (X, y + 2 * SIGMA * np.sign(X[:, 0])),
    "long_rows": _long_rows,
    "shifted_rows": _shifted_rows,
    "ten_clusters": _clusters,
}
SCENARIOS: dict[str, Scenario] = {
    "aligned": partial(_attacked, aligned, SIGMA),
    "high_variance": partial(_attacked, high_variance, SIGMA),
    "aligned_noisy": partial(_attacked, aligned, 10 * SIGMA),
    **{name: partial(_rewritten, rewrite) for name, rewrite in _REWRITES.items()},
    "student_t": _student_t,
}
