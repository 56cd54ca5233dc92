"""What Lab 2's self-checks need besides numbers: a toy learner and score, and ways to compare."""

from typing import Any

import numpy as np

from .core.values import describe, numbers


def toy_learner(X: Any, y: Any) -> np.ndarray:
    """A rough slope for each column. It takes rows in any order, and survives having none."""
    X, y = _rows("learner(X, y)", X, y)
    return (y @ X + 1) / (np.sum(X * X, axis=0) + 1)


def toy_score(w: Any, X: Any, y: Any) -> np.ndarray:
    """A score of either sign that, like the lab's own, depends on which rows are left."""
    X, y = _rows("score(w, X, y)", X, y)
    slopes = numbers(w)
    if slopes is None or slopes.shape != X.shape[1:]:
        raise ValueError(f"score(w, X, y) needs w of shape {X.shape[1:]}, not {describe(w)}.")
    excess = y - X @ slopes
    return excess * (1 + np.abs(y - y.sum() / max(len(y), 1)))


def _rows(call: str, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    rows, labels = numbers(X), numbers(y)
    if rows is None or labels is None or rows.ndim != 2 or labels.shape != rows.shape[:1]:
        raise ValueError(
            f"{call} needs X of shape (n, d) and y of shape (n,), "
            f"but X is {describe(X)} and y is {describe(y)}."
        )
    return rows, labels


def in_any_order(rows: np.ndarray, inputs: dict[str, Any]) -> np.ndarray:
    """The rows, sorted: a `Contract.view` under which their order does not count."""
    return np.array(sorted(rows.tolist()))


def summed_distance(point: np.ndarray, inputs: dict[str, Any]) -> np.ndarray:
    """What a geometric median minimises. Where the mean is a row, only whether it is finite."""
    P = inputs["P"]
    total = np.sqrt(np.square(P - point).sum(axis=1)).sum()
    return np.array(np.isfinite(total) if mean_is_a_row(P) else total, dtype=float)


def mean_is_a_row(P: np.ndarray) -> bool:
    """Whether the mean of P (n, p) is one of its rows, so that Weiszfeld's method starts on it."""
    return P.mean(axis=0).tolist() in P.tolist()
