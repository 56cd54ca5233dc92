"""Lab 1's figures with sliders. Every robust fit in them comes from a function passed in."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .core import style
from .core.explorer import explore, slider
from .huber_figures import ERROR, HUBER, OLS, TRUTH, WIDE, distance, least_squares, scatter

Function = Callable[..., Any]


def one_bad_label() -> None:
    """Least squares on twenty good points and one whose label you choose."""
    explore(
        lambda label: _one_bad_point(2.0, label, reach=2.5),
        label=slider("its label", range(-40, 41, 2), -14),
    )


def one_bad_row(irls: Function) -> None:
    """The same twenty points, and one whose feature you choose too."""
    explore(
        lambda feature, label: _one_bad_point(feature, label, reach=41, irls=irls),
        feature=slider("its feature", range(0, 41, 2), 30),
        label=slider("its label", range(-40, 41, 2), -30),
    )


def _one_bad_point(feature: float, label: float, reach: float, irls: Function | None = None) -> Any:
    good = np.linspace(-2, 2, 20)
    x = np.append(good, feature)
    y = np.append(2 * good + np.random.default_rng(3).normal(0, 0.4, 20), label)
    fits = [(2.0, TRUTH), (least_squares(x[:, None], y)[0], OLS)]
    if irls:
        fits.append((irls(x[:, None], y, 1.0, 500)[0][0], HUBER))
    figure, (whole, near) = style.subplots(1, 2, figsize=WIDE)
    for axes in (whole, near):
        scatter(axes, x, y, [20])
        _lines(axes, fits)
    whole.set(xlim=(-2.5, reach), ylim=(-43, 43), xlabel="x", ylabel="y", title="All 21 points")
    near.set(xlim=(-2.5, 2.5), ylim=(-6, 6), xlabel="x", title="Close up")
    figure.legend(*near.get_legend_handles_labels(), loc="outside right center")
    return figure


def _lines(axes: Any, fits: list[tuple[float, Any]]) -> None:
    for slope, look in fits:
        axes.axline((0, 0), slope=slope, **{**look, "label": f"{look['label']}: {slope:.2f}"})


def pull(loss: Function, gradient: Function) -> None:
    """What one row costs, and how hard it pulls, against its residual."""
    grid = np.linspace(-6, 6, 121)
    # With one row, x = 1 and a zero coefficient, the residual is the label.
    rows = [(np.zeros(1), np.ones((1, 1)), np.array([residual])) for residual in grid]

    def draw(delta: float) -> Any:
        costs = [loss(*row, delta) for row in rows]
        pulls = [-np.ravel(gradient(*row, delta))[0] for row in rows]
        figure, (left, right) = style.subplots(1, 2, figsize=WIDE)
        for axes, squared, robust in [(left, grid**2 / 2, costs), (right, grid, pulls)]:
            axes.axvspan(-delta, delta, color=style.SKY, alpha=0.15, label="|r| ≤ δ")
            axes.plot(grid, robust, **HUBER)
            axes.plot(grid, squared, **OLS)
        left.set(xlabel="residual r", ylabel="loss", title="What a row costs")
        right.set(xlabel="residual r", ylabel="slope of the loss", title="How hard it pulls")
        right.legend(loc="upper left")
        return figure

    explore(draw, delta=slider("δ", [0.1, 0.25, 0.5, 1, 1.5, 2, 3, 4, 6], 1))


def step_size(descent: Function, X: np.ndarray, y: np.ndarray, beta_star: np.ndarray) -> None:
    """The loss and the coefficients, step by step, for the η₀ that you choose."""

    def draw(eta0: float) -> Any:
        path, losses = map(np.asarray, descent(X, y, 1.0, eta0))
        figure, (left, right) = style.subplots(1, 2, figsize=WIDE)
        left.plot(losses, color=style.BLACK, linewidth=1)
        left.set(xlabel="iteration", ylabel="Huber loss", title=f"Final loss {losses[-1]:.4f}")
        left.set_ylim(bottom=0)
        for curve, true in zip(right.plot(path, linewidth=1), beta_star, strict=False):
            right.axhline(true, color=curve.get_color(), linestyle=":")
        right.set(xlabel="iteration", ylabel="coefficient", title="β, and β* dotted")
        return figure

    explore(draw, eta0=slider("η₀", [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100], 0.1))


def features(
    X: np.ndarray, y: np.ndarray, outlier_idx: Any, truth: Any, ols: Any, fit: Any
) -> None:
    """Partial residuals against the feature that you choose, with each fit's slope."""

    def draw(feature: int) -> Any:
        j = feature - 1
        figure, axes = style.subplots(figsize=(7.5, 3.8))
        others = np.delete(X, j, axis=1) @ np.delete(fit, j)
        scatter(axes, X[:, j], y - others, outlier_idx)
        _lines(axes, [(truth[j], TRUTH), (ols[j], OLS), (fit[j], HUBER)])
        axes.set(xlabel=f"feature {feature}", ylabel="partial residual")
        figure.legend(loc="outside right center")
        return figure

    count = X.shape[1]
    explore(draw, feature=slider("feature", range(1, count + 1), min(2, count)))


def contamination(generate_data: Function, irls: Function) -> None:
    """Both fits' errors on 30 fresh data sets, with as many outliers as you choose."""

    def draw(count: int) -> Any:
        errors = []
        for seed in range(30):
            X, y, truth = map(np.asarray, generate_data(150, 5, 0.5, count, seed)[:3])
            errors.append([distance(fit, truth) for fit in (least_squares(X, y), irls(X, y)[0])])
        figure, axes = style.subplots(figsize=(7.5, 3.4))
        for column, look, marker in zip(np.transpose(errors), (OLS, HUBER), "so", strict=True):
            label = f"{look['label']}: mean {column.mean():.2f}"
            axes.plot(column, marker, color=look["color"], label=label, markersize=5)
        axes.set(xlabel="seed", ylabel=ERROR, title=f"{count} outliers in 150 rows")
        axes.set_ylim(0, max(1.0, 1.05 * np.max(errors)))
        figure.legend(loc="outside right center")
        return figure

    explore(draw, count=slider("outliers", [0, 1, 2, 5, 10, 20, 40, 75, 110, 150], 20))
