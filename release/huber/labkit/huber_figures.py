"""Lab 1's given figures. Every robust fit in them comes from a function passed in."""

import timeit
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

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


def race(descent: Callable[..., Any], irls: Callable[..., Any], X: Any, y: Any) -> None:
    """How far each method's loss is above the best that any of them reaches."""
    runs = {
        "subgradient, η₀ = 0.1": (descent(X, y, 1.0, 0.1)[1], style.ORANGE, "--"),
        "subgradient, η₀ = 1": (descent(X, y, 1.0, 1.0)[1], style.GREEN, "-."),
        "IRLS": (irls(X, y)[1], style.BLUE, "o-"),
    }
    best = min(np.min(losses) for losses, *_ in runs.values())
    figure, axes = style.subplots(figsize=(8.0, 3.6))
    for name, (losses, colour, line) in runs.items():
        gaps = np.maximum(np.subtract(losses, best), 1e-12)
        axes.loglog(np.arange(len(gaps)) + 1, gaps, line, color=colour, label=name, markersize=4)
    axes.set(xlabel="iteration", ylabel="loss above the best (floor: 10⁻¹²)")
    figure.legend(loc="outside right center")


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
