"""Lab 1's given figures. Every robust fit in them comes from a function passed in."""

import timeit
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from . import huber_goals
from .core import style

WIDE = (9.0, 3.4)
CLEAN = {"color": style.GREY, "s": 14, "alpha": 0.6, "linewidths": 0}
OUTLIER = {"color": style.BLACK, "s": 30, "marker": "x"}
OLS = {"color": style.VERMILION, "linestyle": "--", "label": "OLS"}
HUBER = {"color": style.BLUE, "label": "Huber"}
TRUTH = {"color": style.BLACK, "linestyle": ":", "linewidth": 1.2, "label": "truth"}
ERROR = "distance from β*"


def scatter(axes: Any, x: np.ndarray, y: np.ndarray, outlier_idx: Any) -> None:
    """Draw y against x, with another marker on the rows in `outlier_idx`."""
    bad = np.isin(np.arange(len(x)), outlier_idx)
    axes.scatter(x[~bad], y[~bad], label="clean", **CLEAN)
    axes.scatter(x[bad], y[bad], label="outlier", **OUTLIER)


def distance(beta: Any, beta_star: Any) -> float:
    """‖beta − beta_star‖₂."""
    return float(np.linalg.norm(np.subtract(beta, beta_star)))


def least_squares(X: Any, y: Any) -> np.ndarray:
    """The ordinary least-squares fit, shape (d,)."""
    return np.linalg.pinv(X) @ y


def where_are_the_outliers(
    X: np.ndarray, y: np.ndarray, beta_star: np.ndarray, outlier_idx: np.ndarray
) -> None:
    """The labels as we see them, and the noise that only a simulation can show."""
    _, (seen, hidden) = style.subplots(1, 2, figsize=WIDE, sharey=True)
    scatter(seen, X[:, 0], y, outlier_idx)
    seen.set(xlabel="first feature", ylabel="y", title="The labels")
    scatter(hidden, X[:, 0], y - X @ beta_star, outlier_idx)
    hidden.set(xlabel="first feature", ylabel="y − Xβ*", title="The noise alone")
    hidden.legend()


def race(
    descent: Callable[..., Any],
    irls: Callable[..., Any],
    X: Any,
    y: Any,
    constant_step: Sequence[float] = (),
) -> None:
    """How far each method's loss is above the best that any of them reaches.

    `constant_step` enters one more runner: the losses of gradient descent with a fixed step.
    """
    runs = {
        "subgradient, η₀ = 0.1": (descent(X, y, 1.0, 0.1)[1], style.ORANGE, "--"),
        "subgradient, η₀ = 1": (descent(X, y, 1.0, 1.0)[1], style.GREEN, "-."),
        "IRLS": (irls(X, y)[1], style.BLUE, "o-"),
    }
    if len(constant_step):
        runs["constant step 1/C"] = (constant_step, style.BLACK, "s-")
    best = min(np.min(losses) for losses, *_ in runs.values())
    figure, axes = style.subplots(figsize=(8.0, 3.6))
    for name, (losses, colour, line) in runs.items():
        gaps = np.maximum(np.subtract(losses, best), 1e-12)
        [arrived] = np.nonzero(gaps < 1e-6)
        if len(arrived):
            label = f"{name}\nwithin 10⁻⁶ after {arrived[0] + 1}"
        else:
            label = f"{name}\n{gaps[-1]:.2g} above after {len(gaps)}"
        axes.loglog(np.arange(len(gaps)) + 1, gaps, line, color=colour, label=label, markersize=3)
    axes.set(xlabel="iteration", ylabel="loss above the best (floor: 10⁻¹²)")
    figure.legend(loc="outside right center", labelspacing=1)


def table(rows: Mapping[str, Sequence[float]]) -> None:
    """Show `comparison_table`."""
    print(f"{'method':<14}{'mean squared β-error':>22}{'Huber loss':>14}")
    for method, (error, loss) in rows.items():
        print(f"{method:<14}{error:>22.4f}{loss:>14.4f}")


def stopwatch(**solvers: Callable[[], Any]) -> None:
    """The quickest of three runs of each solver, on this computer."""
    for name, solve in solvers.items():
        seconds = min(timeit.repeat(solve, number=1, repeat=3))
        print(f"{name:<14}{1000 * seconds:>8.1f} ms")


def delta_on_average(generate_data: Callable[..., Any], irls: Callable[..., Any]) -> None:
    """The error against δ, averaged over 40 data sets, with and without outliers."""
    deltas = np.geomspace(0.02, 30, 14)
    curves = {}  # worked out first, so that an unfinished exercise leaves no empty figure
    for n_outliers in (20, 0):
        drawn = [generate_data(150, 5, 0.5, n_outliers, seed)[:3] for seed in range(40)]
        sets = [tuple(map(np.asarray, data)) for data in drawn]
        huber = [[distance(irls(X, y, delta)[0], b) for X, y, b in sets] for delta in deltas]
        curves[n_outliers] = huber, [distance(least_squares(X, y), b) for X, y, b in sets]
    _, panels = style.subplots(1, 2, figsize=WIDE)
    for axes, (n_outliers, (huber, ols)) in zip(panels, curves.items(), strict=True):
        axes.semilogx(deltas, np.mean(huber, axis=1), marker="o", markersize=4, **HUBER)
        axes.axhline(np.mean(ols), **OLS)
        axes.set(xlabel="δ", ylabel=f"mean {ERROR}", title=f"{n_outliers or 'No'} outliers")
        axes.set_xticks([0.1, 1, 10], ["0.1", "1", "10"])
        axes.set_ylim(0, 1.15 * axes.get_ylim()[1])
    panels[0].legend(loc="center left")


def your_delta(choose_delta: Callable[..., Any]) -> None:
    """The typical error against δ/σ, with the customary δ and those that `choose_delta` picks."""
    picks = defaultdict(list)
    for problem in huber_goals.noisy_data(0):
        sigma, spread = problem.truth
        picks[spread].append(float(choose_delta(*problem.inputs.values())) / sigma)
    grid = np.geomspace(0.03, 30, 100)
    figure, panels = style.subplots(1, len(picks), figsize=WIDE, sharey=True)
    for axes, (spread, chosen) in zip(panels, picks.items(), strict=True):
        shown = np.clip(chosen, grid[0], grid[-1])
        curve, dots = (
            [huber_goals.typical_error(at, spread) / huber_goals.least_error(spread) for at in ats]
            for ats in (grid, shown)
        )
        axes.semilogx(grid, curve, color=style.BLUE)
        axes.axvline(1.345, **{**TRUTH, "label": "δ = 1.345σ"})
        yours = {"color": style.VERMILION, "label": "yours (at the edge, if beyond it)"}
        axes.plot(shown, np.minimum(dots, 1.5), "o", clip_on=False, **yours)
        axes.set(xlabel="δ / σ", ylim=(0.97, 1.5))
        axes.set_title(huber_goals.NOISES[spread][0].capitalize(), fontsize="medium")
        axes.set_xticks([0.1, 1, 10], ["0.1", "1", "10"])
    panels[0].set_ylabel("error over the best δ's")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)


def breakdown(irls: Callable[..., Any], X: np.ndarray, y: np.ndarray, beta_star: Any) -> None:
    """Corrupt three rows, ever more wildly: first their labels, then their features."""
    sizes = np.geomspace(1, 1000, 13)
    factors = [np.where(np.arange(len(y)) < 3, size, 1) for size in sizes]
    attacks = {
        "Three labels multiplied": [(X, factor * y) for factor in factors],
        "Three rows of X multiplied": [(factor[:, None] * X, y) for factor in factors],
    }
    huber = {
        title: [distance(irls(*data, 1.0, 500)[0], beta_star) for data in sets]
        for title, sets in attacks.items()
    }
    _, panels = style.subplots(1, 2, figsize=WIDE, sharey=True)
    for axes, (title, sets) in zip(panels, attacks.items(), strict=True):
        axes.loglog(sizes, [distance(least_squares(*data), beta_star) for data in sets], **OLS)
        axes.loglog(sizes, huber[title], marker="o", markersize=4, **HUBER)
        axes.axhline(distance(0, beta_star), **{**TRUTH, "label": "guessing β = 0"})
        axes.set(xlabel="factor", title=title)
    panels[0].set_ylabel(ERROR)
    panels[1].legend(loc="upper left")
