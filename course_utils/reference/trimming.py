"""`spectral_trim`: least trimmed squares, started from SEVER's top gradient direction.

A heuristic with no proof. docs/study.md shows where it fails.
"""

import numpy as np

from .filtering import drop_highest, filter_rows
from .filters import by_top_directions
from .least_squares import MAD_TO_SD, Fit, Problem, typical
from .projections import top_projections

CORE = 0.55  # the share of the votes taken to be clean
CUTOFF = 3.5  # robust standard deviations within which a row is readmitted


def spectral_trim(problem: Problem) -> Fit:
    """Of the fits grown from five starts, the one with the least trimmed loss."""
    near = _near_rows(problem.X)
    if not near.all():
        problem = Problem(problem.X[near], problem.y[near], problem.lam)
    leverage = _leverage(problem)
    if not leverage.any():
        return np.zeros(problem.d), near
    # Near-copies of a row share its leverage. So a tight cluster, which any w can fit by giving up
    # one direction, votes as one row. The cap keeps long rows from outvoting the rest.
    votes = np.minimum(leverage / typical(leverage), 1)
    candidates = [_grow(problem, votes, start) for start in _starts(problem, leverage)]
    w, rows = min(candidates, key=lambda candidate: candidate[0])[1]
    kept = near.copy()
    kept[near] = rows
    return w, kept


def _near_rows(X: np.ndarray) -> np.ndarray:
    """A mask of the rows within about three median distances of the coordinate-wise median."""
    distances = np.linalg.norm(X - np.median(X, axis=0), axis=1)
    reach = 3 + 4 / X.shape[1]  # in few dimensions, clean rows often lie beyond three
    return distances <= reach * (np.median(distances) or np.inf)


def _leverage(problem: Problem) -> np.ndarray:
    """Shape (n,): xᵢᵀ(XᵀX)⁺xᵢ."""
    eigenvalues, V = np.linalg.eigh(problem.gram.over(problem.all_rows))
    spanned = eigenvalues > 1e-12 * eigenvalues[-1]
    whitened = problem.X @ (V[:, spanned] / np.sqrt(eigenvalues[spanned]))
    return np.einsum("ij,ij->i", whitened, whitened)


def _starts(problem: Problem, leverage: np.ndarray) -> list[np.ndarray]:
    """What SEVER leaves; all rows; either half along its direction; the half of least leverage."""
    everything, n = problem.all_rows, problem.n
    along = top_projections(problem, problem.ridge(everything), everything)[:, 0]
    _, severed = filter_rows(
        everything,
        problem.ridge,
        lambda w, rows: drop_highest(rows, by_top_directions(problem, w, rows), n // 8),
        n_rounds=4,
    )
    halves = [drop_highest(everything, score, n // 2) for score in (along, -along, leverage)]
    return [severed, everything, *halves]


def _grow(problem: Problem, votes: np.ndarray, start: np.ndarray) -> tuple[float, Fit]:
    """Refit on the best-fitting rows, then readmit all that agree. Returns (trimmed loss, fit)."""
    rounding = 1e-11 * typical(problem.y)  # all that is left of an exact fit's residuals

    def size_at(share: float, w: np.ndarray, rows: np.ndarray) -> float:
        sizes = np.abs(problem.residuals(w)[rows])
        return float(np.quantile(sizes, share, weights=votes[rows], method="inverted_cdf"))

    def core(w: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.abs(problem.residuals(w)) <= size_at(CORE, w, problem.all_rows)

    def readmit(w: np.ndarray, rows: np.ndarray) -> np.ndarray:
        reach = max(CUTOFF * MAD_TO_SD * size_at(0.5, w, rows), rounding)
        return (np.abs(problem.residuals(w)) <= reach) | core(w, rows)

    _, rows = filter_rows(start, problem.ridge, core, n_rounds=5)
    w, rows = filter_rows(rows, problem.ridge, readmit, n_rounds=20)
    return (votes * core(w, rows)) @ problem.residuals(w) ** 2, (w, rows)
