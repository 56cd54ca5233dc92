"""The study's filters: each is the one filtering loop, with its own score and learner."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .descent import descend
from .filtering import drop_highest, filter_rows
from .least_squares import Fit, Problem, robust_sd
from .projections import top_projections
from .quick_ridge import QuickRidge
from .robust_gradient import RobustGradient

# (problem, w, rows) to one score for each row in the mask.
RowScore = Callable[[Problem, np.ndarray, np.ndarray], np.ndarray]


def ridge_filter(problem: Problem, eps: float, score: RowScore) -> Fit:
    """Four rounds around ridge, each of which drops its int(eps/2·n) highest scorers."""
    learner = QuickRidge(problem)
    w, rows = _fixed_rounds(problem, eps, score, learner.fit)
    return learner.refine(w, rows), rows


def by_distance(problem: Problem, w: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each kept row's squared distance from the kept rows' mean."""
    return _squared_distances(problem, np.ones(problem.n), rows)


def by_loss(problem: Problem, w: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each kept row's squared residual at w."""
    return problem.residuals(w)[rows] ** 2


def by_gradient(problem: Problem, w: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The squared distance of each kept row's gradient from their mean."""
    return _squared_distances(problem, problem.residuals(w), rows)


def by_top_directions(problem: Problem, w: np.ndarray, rows: np.ndarray, k: int = 1) -> np.ndarray:
    """The squared length of each kept row's centred gradient in their top k directions."""
    return np.sum(top_projections(problem, w, rows, k) ** 2, axis=1)


def sever_subspace(problem: Problem, eps: float) -> Fit:
    """SEVER, scoring on the top ten directions at once (at most half of them)."""
    k = min(10, (problem.d + 1) // 2)
    return ridge_filter(problem, eps, partial(by_top_directions, k=k))


def sever_rgd(problem: Problem, eps: float) -> Fit:
    """SEVER's loop with RGD as its learner."""

    def fit(rows: np.ndarray) -> np.ndarray:
        # No warm start: where 80 steps from zero fall short, that is part of the method's error.
        subset = Problem(problem.X[rows], problem.y[rows], problem.lam)
        return descend(subset, RobustGradient(subset, eps))

    return _fixed_rounds(problem, eps, by_top_directions, fit)


def sever_randomized(problem: Problem, eps: float) -> Fit:
    """While the top direction varies too much, drop every score above a uniform random threshold.

    The theory is told how much clean gradients vary. Here the bound is twice what Gaussian rows
    with the typical residual would give, and at most 2·eps·n rows go, as in fixed-round SEVER.
    """
    rng = np.random.default_rng(0)
    budget = min(int(2 * eps * problem.n), _spare_rows(problem))

    def cull(w: np.ndarray, rows: np.ndarray) -> np.ndarray:
        scores = by_top_directions(problem, w, rows)
        sigma = robust_sd(problem.residuals(w)[rows])
        top_eigenvalue = problem.variance * (1 + np.sqrt(problem.d / len(scores))) ** 2
        if scores.mean() <= 2 * sigma**2 * top_eigenvalue:
            return rows
        above = np.sum(scores >= rng.uniform(0, scores.max()))
        return drop_highest(rows, scores, min(above, budget - np.sum(~rows)))

    return filter_rows(problem.all_rows, problem.ridge, cull, n_rounds=budget)


def _fixed_rounds(
    problem: Problem, eps: float, score: RowScore, fit: Callable[[np.ndarray], np.ndarray]
) -> Fit:
    """Four rounds that each drop int(eps/2·n) rows, or fewer where four would leave too few."""
    count = int(eps / 2 * problem.n)
    return filter_rows(
        problem.all_rows,
        fit,
        lambda w, rows: drop_highest(rows, score(problem, w, rows), count),
        n_rounds=min(4, _spare_rows(problem) // count) if count else 0,
    )


def _spare_rows(problem: Problem) -> int:
    """How many rows a filter may drop and still have something to fit."""
    return problem.n - max(1, min(problem.d, problem.n // 4))


def _squared_distances(problem: Problem, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """‖weightᵢ·xᵢ − their mean‖² over `rows`."""
    vectors = problem.X[rows]
    vectors *= weights[rows, None]
    vectors -= vectors.mean(axis=0)
    return np.einsum("ij,ij->i", vectors, vectors)
