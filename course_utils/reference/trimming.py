"""`spectral_trim`: least trimmed squares, started from SEVER's top gradient direction.

A heuristic with no proof. docs/study.md shows where it fails.
"""

import numpy as np
import scipy

from .filtering import drop_highest, filter_rows
from .filters import by_top_directions
from .geometry import crowding, leverages, remoteness
from .least_squares import MAD_TO_SD, Fit, Problem, robust_sd, typical
from .projections import top_projections

CORE = 0.55  # the share of the votes taken to be clean
CUTOFF = 3.4  # standard deviations within which a row agrees with a fit to a large table


def spectral_trim(problem: Problem) -> Fit:
    """The best fit to the rows that are not far out, and then to those that are, if they agree."""
    distance = remoteness(problem.X)
    near = distance <= 1
    if near.all():
        return _best_fit(problem)
    kept = near.copy()
    w, kept[near] = _best_fit(Problem(problem.X[near], problem.y[near], problem.lam))
    # The tail of a skewed column has labels that follow the fit. Corrupt rows seldom do.
    sizes, tail = np.abs(problem.residuals(w)), ~near & (distance <= 10)
    agreeing = tail & (sizes <= _reach(problem, kept, robust_sd(sizes[kept])))
    following = agreeing & (sizes < np.abs(problem.y - np.median(problem.y)))
    if following.sum() <= 0.75 * tail.sum():
        return w, kept
    return problem.ridge(kept | agreeing), kept | agreeing


def _best_fit(problem: Problem) -> Fit:
    """Of the fits grown from each start, the one that suits the voters best."""
    leverage, crowd = leverages(problem), crowding(problem)
    if not leverage.any():
        return np.zeros(problem.d), problem.all_rows
    # Any w can fit a tight cluster by giving up one direction, so its rows must not each have a
    # vote. They share their leverage, and they crowd each other. No row has more than one vote.
    votes = np.minimum(leverage / typical(leverage), 1 / crowd)

    def trimmed_loss(fit: Fit) -> float:
        sizes = np.abs(problem.residuals(fit[0]))
        return (votes * (sizes <= _quantile(sizes, votes, CORE))) @ sizes**2

    fits = [_grow(problem, votes, start) for start in _starts(problem, leverage)]
    w, rows = best = min(fits, key=trimmed_loss)
    crowded = crowd > 1
    if not crowded.any():
        return best
    rival_w, rival_rows = rival = _grow(problem, votes, ~crowded)
    if np.mean(crowded & rows & ~rival_rows) < 0.05:
        return min(best, rival, key=trimmed_loss)
    # They differ over a cluster. Trimming would hide the rows that were given up to fit it.
    cap = 6 * _quantile(np.abs(problem.residuals(rival_w)), votes, CORE)
    ours, theirs = (votes @ problem.residuals(v).clip(-cap, cap) ** 2 for v in (w, rival_w))
    return best if ours <= theirs else rival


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


def _grow(problem: Problem, votes: np.ndarray, start: np.ndarray) -> Fit:
    """Refit on the best-fitting rows, then readmit all that agree."""

    def core(w: np.ndarray, rows: np.ndarray) -> np.ndarray:
        sizes = np.abs(problem.residuals(w))
        return sizes <= _quantile(sizes, votes, CORE)

    def readmit(w: np.ndarray, rows: np.ndarray) -> np.ndarray:
        sizes = np.abs(problem.residuals(w))
        sd = MAD_TO_SD * _quantile(sizes[rows], votes[rows], 0.5)
        return (sizes <= _reach(problem, rows, sd)) | core(w, rows)

    _, rows = filter_rows(start, problem.ridge, core, n_rounds=5)
    return filter_rows(rows, problem.ridge, readmit, n_rounds=20)


def _reach(problem: Problem, rows: np.ndarray, sd: float) -> float:
    """The largest residual that agrees with a fit to `rows`, whose own have this robust `sd`.

    With few rows to spare, `sd` is uncertain, as in Student's t, for which a median is worth 37% of
    its rows. The fit is also nearer to its own rows than to others, by `spare / count`.
    """
    count = rows.sum()
    spare = max(count - problem.d, 1)
    cutoff = scipy.special.stdtrit(max(0.37 * spare, 6), scipy.special.ndtr(CUTOFF))
    rounding = 1e-11 * typical(problem.y)  # all that is left of an exact fit's residuals
    return max(cutoff * sd * count / spare, rounding)


def _quantile(sizes: np.ndarray, votes: np.ndarray, share: float) -> float:
    return float(np.quantile(sizes, share, weights=votes, method="inverted_cdf"))
