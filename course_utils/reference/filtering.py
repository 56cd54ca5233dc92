"""The one filtering loop, and the exact scores by which it ranks rows."""

from collections.abc import Callable

import numpy as np

from .least_squares import Fit, sample_gradients

Learner = Callable[[np.ndarray, np.ndarray], np.ndarray]
Score = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def filter_rows(
    rows: np.ndarray,
    fit: Callable[[np.ndarray], np.ndarray],
    cull: Callable[[np.ndarray, np.ndarray], np.ndarray],
    n_rounds: int,
) -> Fit:
    """Alternate `w = fit(rows)` and `rows = cull(w, rows)`, until a round drops nothing.

    `rows` is a mask (n,), so that a learner can reuse its work from the round before.
    Returns the last fit and the rows that it saw.
    """
    w = fit(rows)
    for _ in range(n_rounds):
        survivors = cull(w, rows)
        if np.array_equal(survivors, rows):
            break
        rows = survivors
        w = fit(rows)
    return w, rows


def drop_highest(rows: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    """The mask `rows` without its `count` highest scorers, given one score for each row in it."""
    survivors = rows.copy()
    survivors[np.flatnonzero(rows)[np.argsort(-np.asarray(scores), kind="stable")[:count]]] = False
    return survivors


def filter_and_fit(
    X: np.ndarray, y: np.ndarray, learner: Learner, score: Score, n_remove: int, n_rounds: int = 4
) -> np.ndarray:
    """Each round, fit and drop the `n_remove` highest scorers. Returns a fit (d,) on the rest."""
    if n_remove < 0 or n_rounds * n_remove >= len(y):
        raise ValueError(f"Cannot drop {n_rounds} rounds of {n_remove} from {len(y)} rows.")
    return filter_rows(
        np.ones(len(y), dtype=bool),
        lambda rows: learner(X[rows], y[rows]),
        lambda w, rows: drop_highest(rows, score(w, X[rows], y[rows]), n_remove),
        n_rounds,
    )[0]


def l2_scores(w: np.ndarray, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Shape (n,): each row's distance from the mean row."""
    return np.linalg.norm(X - X.mean(axis=0), axis=1)


def sever_scores(w: np.ndarray, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Shape (n,): ((gᵢ − ḡ)·v)², v the top right singular vector of the centred gradients."""
    G = sample_gradients(w, X, y)
    G -= G.mean(axis=0)
    return (G @ np.linalg.eigh(G.T @ G).eigenvectors[:, -1]) ** 2
