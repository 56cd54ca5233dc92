"""Two ways for an adversary to own a fraction eps of a regression's rows.

Students have this file, and the reference and the study draw their data from it too.
"""

import math
from typing import NamedTuple

import numpy as np

Seed = int | np.random.Generator


class Data(NamedTuple):
    """Clean rows have x ~ N(0, I) and y = x·w_star + N(0, sigma²). Corrupt rows come last."""

    X: np.ndarray  # (rows, d)
    y: np.ndarray  # (rows,)
    w_star: np.ndarray  # (d,)
    corrupt: np.ndarray  # (rows,), True on the adversary's rows


def high_variance(
    n: int = 1000, d: int = 30, eps: float = 0.1, sigma: float = 0.1, seed: Seed = 0
) -> Data:
    """Junk that points every way (Prasad et al., 2018): entries N(0, d²) and label 0.

    There are n rows in all, ⌊(1 − eps)·n⌋ of them clean, and w_star is all ones.
    """
    _check(n, d, eps, sigma)
    rng = np.random.default_rng(seed)
    w_star = np.ones(d)
    m = _ceil(eps * n)
    X, y = clean_rows(w_star, n - m, sigma, rng)
    return _append(X, y, w_star, d * rng.standard_normal((m, d)), label=0.0)


def aligned(
    n: int = 1000,
    d: int = 30,
    eps: float = 0.1,
    sigma: float = 0.1,
    seed: Seed = 0,
    alpha: float | None = None,
    beta: float | None = None,
) -> Data:
    """A tight cluster that pulls one way (Diakonikolas et al., 2019), with w_star ~ N(0, I/d).

    To n clean rows it appends m = ⌈eps·n/(1 − eps)⌉ rows yᵀX/(alpha·m) + 0.01·N(0, I), each with
    label −beta. alpha defaults to 10/√d, to two decimals, and beta to alpha.
    """
    _check(n, d, eps, sigma)
    alpha = round(10 / math.sqrt(d), 2) if alpha is None else alpha
    if not alpha > 0:
        raise ValueError(f"alpha must be positive, not {alpha}.")
    rng = np.random.default_rng(seed)
    w_star = rng.standard_normal(d) / math.sqrt(d)
    X, y = clean_rows(w_star, n, sigma, rng)
    m = _ceil(eps * n / (1 - eps))
    cluster = y @ X / (alpha * max(m, 1)) + 0.01 * rng.standard_normal((m, d))
    return _append(X, y, w_star, cluster, label=-(alpha if beta is None else beta))


ATTACKS = {"aligned": aligned, "high_variance": high_variance}


def clean_rows(
    w_star: np.ndarray, n: int, sigma: float = 0.1, seed: Seed = 0
) -> tuple[np.ndarray, np.ndarray]:
    """X (n, d) and y (n,) that no adversary has touched."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, len(w_star)))
    return X, X @ w_star + sigma * rng.standard_normal(n)


def _append(
    X: np.ndarray, y: np.ndarray, w_star: np.ndarray, rows: np.ndarray, label: float
) -> Data:
    corrupt = np.arange(len(X) + len(rows)) >= len(X)
    return Data(np.vstack([X, rows]), np.append(y, np.full(len(rows), label)), w_star, corrupt)


def _ceil(count: float) -> int:
    return math.ceil(round(count, 6))  # 0.07 * 5000 is 350.00000000000006


def _check(n: int, d: int, eps: float, sigma: float) -> None:
    if n < 2 or d < 1:
        raise ValueError(f"An attack needs n ≥ 2 rows and d ≥ 1 columns, not n = {n} and d = {d}.")
    if not 0 <= eps <= 0.5:
        raise ValueError(f"eps must lie in [0, 0.5], not {eps}.")
    if not sigma >= 0:
        raise ValueError(f"sigma must be at least 0, not {sigma}.")
