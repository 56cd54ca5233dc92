"""The study's figures, in the colours and markers of the labs. The oracle is in every panel."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from course_utils.labkit.core import style
from course_utils.labkit.rgd_figures import ATTACK_NAMES, look

from .experiments import ORIGINAL
from .summary import Summary

LABELS = {
    "param_error": "parameter error",
    "test_mse": "test MSE",
    "seconds": "CPU seconds per fit",
}
HEADLINE = ("ridge", "l2_filter", "sever", "rgd", "spectral_trim")
OTHER_LOOKS = {
    "huber": {"label": "Huber (Lab 1)", "color": style.BLUE, "marker": "o"},
    "sklearn_huber": {"label": "HuberRegressor", "color": style.ORANGE, "marker": "p", "ls": "-."},
    "sklearn_ransac": {"label": "RANSACRegressor", "color": style.PINK, "marker": "d", "ls": "-."},
}


def draw(folder: Path, summaries: Sequence[Summary]) -> None:
    """Save each experiment's figures in the folder, as PNG files."""
    for summary in summaries:
        for name, figure in _figures(summary).items():
            figure.savefig(folder / f"{name}.png", dpi=110)


def _figures(summary: Summary) -> dict[str, Figure]:
    name, methods = summary.experiment.name, summary.experiment.methods
    if name == "results":
        groups = [m for m in methods if m in ORIGINAL], [m for m in methods if m not in ORIGINAL]
        headline = [m for m in methods if m in HEADLINE] or methods
        return {"headline": _by_attack(summary, "param_error", [headline])} | {
            metric: _by_attack(summary, metric, [g for g in groups if g] or [[]])
            for metric in LABELS
        }
    if name == "diabetes":
        return {name: _by_attack(summary, "test_mse", [methods])}
    return {name: _tails(summary)} if name == "heavy_tails" else {}


def _by_attack(summary: Summary, metric: str, groups: Sequence[Sequence[str]]) -> Figure:
    """A column of panels for each attack, and a row for each group of methods."""
    attacks = summary.experiment.attacks
    figure = Figure(figsize=(11, 3.9 * len(groups)), layout="constrained")
    grid = figure.subplots(len(groups), len(attacks), squeeze=False)
    for panels, methods in zip(grid, groups, strict=True):
        for axes, attack in zip(panels, attacks, strict=True):
            _curves(axes, summary, methods, partial(summary.median, attack, metric=metric), 100)
            title = ATTACK_NAMES.get(attack, attack.replace("_", ": ").capitalize())
            axes.set(title=title, xlabel="ε in %")
        _label(panels, f"median {LABELS[metric]}")
    return figure


def _tails(summary: Summary) -> Figure:
    def error(percentile: int, dof: float, method: str) -> float:
        return float(np.percentile(summary.values("student_t", dof, method), percentile))

    figure = Figure(figsize=(11, 3.9), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, percentile, title in zip(
        panels, (50, 99), ("Median", "99th percentile"), strict=True
    ):
        _curves(axes, summary, summary.experiment.methods, partial(error, percentile), 1)
        axes.set(title=title, xlabel="degrees of freedom of the noise")
    _label(panels, LABELS["param_error"])
    return figure


def _curves(
    axes: Axes,
    summary: Summary,
    methods: Sequence[str],
    value: Callable[[float, str], float],
    per: int,
) -> None:
    """Levels, in units of 1/per, are evenly spaced: most of the sweep's are small."""
    levels = summary.experiment.levels
    for method in (*methods, "oracle"):
        options = OTHER_LOOKS.get(method) or look(method)
        if method == "ridge" and summary.experiment.lam == 0:
            options["label"] = "least squares"
        if method == "oracle":
            options["marker"] = "_"  # a grid of one level draws no line
        axes.plot([value(level, method) for level in levels], **options)
    axes.set_xticks(range(len(levels)), [f"{per * level:g}" for level in levels])
    axes.set_yscale("log")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.spines[["top", "right"]].set_visible(False)


def _label(panels: Sequence[Axes], ylabel: str) -> None:
    panels[0].set_ylabel(ylabel)
    panels[-1].legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
