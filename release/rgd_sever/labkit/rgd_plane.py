"""Lab 2 in two dimensions, where everything can be seen. Every fit is the student's own."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import attacks
from .core import style
from .core.explorer import explore, slider
from .rgd_figures import ATTACK_NAMES, buttons

LAM, EPS = 0.3, 0.2
CLEAN = {"color": style.SKY, "marker": "o", "s": 12, "linewidths": 0, "label": "clean"}
CORRUPT = {"color": style.VERMILION, "marker": "x", "s": 22, "linewidths": 1, "label": "corrupt"}
TRUTH = {"color": style.BLACK, "marker": "*", "s": 170, "zorder": 4}
PLAIN = {"color": style.ORANGE, "marker": "s", "s": 60, "edgecolors": style.BLACK, "zorder": 5}
ROBUST = {"color": style.GREEN, "marker": "D", "s": 45, "edgecolors": style.BLACK, "zorder": 6}


# Each figure is opened only after the student's functions have run, so that an unfinished
# exercise leaves no empty figure behind.


def explore_attacks(ridge: Callable) -> None:
    """Both attacks: where the rows lie, and what they do to the fit."""

    def draw(eps: float) -> Any:
        toys = {attack: _toy(attack, eps) for attack in ATTACK_NAMES}
        fits = [np.asarray(ridge(toy.X, toy.y, LAM)) for toy in toys.values()]
        figure, grid = style.subplots(2, 2, figsize=(9, 6.2))
        for (rows, labels), attack, w in zip(grid.T, toys, fits, strict=True):
            X, y, w_star, corrupt = toys[attack]
            _cloud(rows, X, corrupt, "feature")
            error = np.linalg.norm(w - w_star)
            rows.set_title(f"{ATTACK_NAMES[attack]}: {corrupt.sum()} rows, error {error:.2f}")
            unit = w_star / np.linalg.norm(w_star)
            _points(labels, np.c_[X @ unit, y], corrupt)
            labels.axline((0, 0), slope=w_star @ unit, color=style.BLACK, ls=":", label="truth")
            labels.axline((0, 0), slope=w @ unit, color=style.ORANGE, lw=2, label="your ridge")
            labels.set(xlabel="position of the row along w*", ylabel="label y", ylim=(-5, 5))
        return _legend(figure, labels)

    explore(draw, eps=slider("ε", [0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4], 0.1))


def show_gradients(ridge: Callable, sample_gradients: Callable) -> None:
    """Each row's gradient at the ridge fit, with the clean rows' mean and the mean of all."""
    clouds = {}
    for attack in ATTACK_NAMES:
        X, y, _, corrupt = _toy(attack, EPS)
        clouds[attack] = np.asarray(sample_gradients(np.asarray(ridge(X, y, LAM)), X, y)), corrupt
    figure, panels = style.subplots(1, 2, figsize=(9, 4.6))
    for axes, (attack, (G, corrupt)) in zip(panels, clouds.items(), strict=True):
        near = np.abs(G).max(axis=1) < 8
        _cloud(axes, G[near], corrupt[near], "gradient, entry")
        axes.scatter(*G[~corrupt].mean(axis=0), **TRUTH, label="mean of the clean gradients")
        axes.scatter(*G.mean(axis=0), **PLAIN, label="mean of all")
        beyond = np.sum(corrupt & ~near)
        axes.set_title(ATTACK_NAMES[attack] + (f" ({beyond} more out of view)" if beyond else ""))
    _legend(figure, axes)


def explore_filters(
    ridge: Callable, filter_and_fit: Callable, l2_scores: Callable, sever_scores: Callable
) -> None:
    """The rows that each score has dropped after some rounds."""

    def run(toy: attacks.Data, score: Callable, n_rounds: int) -> tuple[Any, np.ndarray]:
        """The fit, and a mask of the rows that it was made from."""
        seen = [toy.X]

        def learner(X: np.ndarray, y: np.ndarray) -> np.ndarray:
            seen.append(np.asarray(X))
            return np.asarray(ridge(X, y, LAM))

        w = filter_and_fit(toy.X, toy.y, learner, score, int(EPS / 2 * len(toy.y)), n_rounds)
        return w, np.isin(toy.X[:, 0], seen[-1][:, 0])

    def draw(attack: str, n_rounds: int) -> Any:
        X, _, w_star, corrupt = toy = _toy(attack, EPS)
        scores = {"ℓ₂ filter": l2_scores, "SEVER": sever_scores}
        runs = {name: run(toy, score, n_rounds) for name, score in scores.items()}
        figure, panels = style.subplots(1, 2, figsize=(9, 4.8))
        for axes, (name, (w, kept)) in zip(panels, runs.items(), strict=True):
            _cloud(axes, X, corrupt, "feature", kept)
            left = f"{corrupt[kept].sum()} of {corrupt.sum()} corrupt rows left"
            axes.set_title(f"{name}: error {np.linalg.norm(w - w_star):.2f}\n{left}")
        return _legend(figure, axes)

    explore(draw, attack=buttons("attack", ATTACK_NAMES), n_rounds=slider("rounds", range(1, 7), 4))


def explore_ball(inner_ball: Callable) -> None:
    """A cluster of outliers at a chosen distance, and whether the inner ball excludes it."""
    noise, corrupt = np.random.default_rng(0).standard_normal((300, 2)), np.arange(300) >= 240

    def draw(distance: float) -> Any:
        S = np.where(corrupt[:, None], np.array([distance, 0]) + 0.15 * noise, noise)
        ball = np.asarray(inner_ball(S, EPS))
        figure, axes = style.subplots(figsize=(8, 4.6))
        axes.update_datalim([(8.5, 0)])  # the view stays still as the cluster moves
        _cloud(axes, S, corrupt, "coordinate", np.isin(S[:, 0], ball[:, 0]))
        axes.scatter(0, 0, **TRUTH, label="true mean")
        axes.scatter(*S.mean(axis=0), **PLAIN, label="mean of all")
        axes.scatter(*ball.mean(axis=0), **ROBUST, label="mean of the ball")
        plain, trimmed = (np.linalg.norm(rows.mean(axis=0)) for rows in (S, ball))
        axes.set_title(f"Error of the mean: {plain:.2f} for all rows, {trimmed:.2f} for the ball")
        return _legend(figure, axes)

    explore(draw, distance=slider("distance", [step / 2 for step in range(17)], 6))


def show_descent(ridge: Callable, rgd: Callable) -> None:
    """RGD's first steps through the plane of weights."""
    runs = {}
    for attack in ATTACK_NAMES:
        X, y, w_star, _ = _toy(attack, EPS)
        steps = [rgd(X, y, LAM, EPS, 0.5, n_iter) for n_iter in range(1, 31)]
        runs[attack] = np.array([[0, 0], *steps]), ridge(X, y, LAM), w_star
    figure, panels = style.subplots(1, 2, figsize=(9, 4.2))
    for axes, (attack, (path, w_ridge, w_star)) in zip(panels, runs.items(), strict=True):
        axes.plot(*path.T, ".-", color=style.GREEN, zorder=6, label="your RGD: 30 steps from 0")
        axes.scatter(*w_star, **TRUTH, label="w*")
        axes.scatter(*w_ridge, **PLAIN, label="your ridge")
        axes.set(xlabel="weight 1", ylabel="weight 2", title=ATTACK_NAMES[attack])
        axes.axis("equal")
    _legend(figure, axes)


def _toy(attack: str, eps: float) -> attacks.Data:
    if attack == "aligned":
        return attacks.aligned(200, 2, eps, seed=5, alpha=3.0)
    data = attacks.high_variance(200, 2, eps)
    data.X[data.corrupt] *= 3  # the junk's spread is d, which for d = 2 would hardly show
    return data


def _points(axes: Any, points: np.ndarray, corrupt: np.ndarray) -> None:
    axes.scatter(*points[~corrupt].T, **CLEAN)
    axes.scatter(*points[corrupt].T, **CORRUPT)


def _cloud(
    axes: Any, points: np.ndarray, corrupt: np.ndarray, name: str, kept: np.ndarray | None = None
) -> None:
    """Points on axes of equal scale, so that distances can be read. Those not kept are grey."""
    if kept is not None:
        hollow = {"color": "none", "edgecolors": style.GREY, "s": 14, "label": "clean, dropped"}
        axes.scatter(*points[~kept & ~corrupt].T, **hollow)
        faded = CORRUPT | {"color": style.GREY, "label": "corrupt, dropped"}
        axes.scatter(*points[~kept & corrupt].T, **faded)
        points, corrupt = points[kept], corrupt[kept]
    _points(axes, points, corrupt)
    axes.set(xlabel=f"{name} 1", ylabel=f"{name} 2")
    axes.axis("equal")


def _legend(figure: Any, axes: Any) -> Any:
    entries = axes.get_legend_handles_labels()
    figure.legend(*entries, loc="outside lower center", ncols=4, frameon=False)
    return figure
