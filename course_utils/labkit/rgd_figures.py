"""Lab 2's figures of results: errors by dimension, by ε and by quantile."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .core import style

Curves = Mapping[str, Any]  # method → its values

ATTACK_NAMES = {"aligned": "Aligned cluster", "high_variance": "High-variance junk"}
LOOKS = {  # method → its name, colour, marker and line
    "oracle": ("oracle", style.BLACK, "", ":"),
    "ridge": ("ridge", style.GREY, "s", "-"),
    "l2_filter": ("ℓ₂ filter", style.ORANGE, "^", "-"),
    "sever": ("SEVER", style.BLUE, "o", "-"),
    "rgd": ("RGD", style.GREEN, "D", "-"),
    "huber": ("Huber", style.VERMILION, "h", "--"),
    "sever_rgd": ("hybrid", style.PINK, "v", "-"),
    "spectral_trim": ("spectral trim", style.VERMILION, "*", "-"),
    "loss_filter": ("loss filter", style.ORANGE, "x", "--"),
    "gradient_filter": ("gradient filter", style.SKY, "+", "--"),
    "ransac": ("RANSAC", style.GREY, "P", "--"),
    "sever_randomized": ("SEVER, randomised", style.BLUE, "<", "--"),
    "sever_subspace": ("SEVER, subspace", style.SKY, ">", "-"),
    "rgd_median_of_means": ("RGD, median of means", style.GREEN, "X", "--"),
    "sklearn_huber": ("scikit-learn's Huber", style.VERMILION, "h", "--"),
    "sklearn_ransac": ("scikit-learn's RANSAC", style.PINK, "p", "--"),
}


def look(method: str) -> dict[str, Any]:
    """Options for `plot`. A method that is not listed gets a look of its own from its name."""
    code = sum(method.encode())
    colour = [style.PINK, style.VERMILION, style.BLACK][code % 3]
    other = method.replace("_", " "), colour, "12348hpd"[code % 8], "-."
    return dict(zip(["label", "color", "marker", "ls"], LOOKS.get(method, other), strict=True))


def buttons(name: str, options: Mapping[str, str]) -> Any:
    """A control with a row to itself, that picks one key, each shown by its value."""
    import ipywidgets

    return ipywidgets.ToggleButtons(
        description=name,
        options=[(label, key) for key, label in options.items()],
        layout={"width": "98%"},
    )


def show_dimensions(dimensions: Sequence[int], errors: Curves) -> None:
    """The error of each estimate of a mean, as the dimension grows."""
    _, axes = style.subplots()
    for (name, values), marker in zip(errors.items(), "os^Dv", strict=False):
        axes.plot(dimensions, values, marker=marker, label=name)
    axes.set_xscale("log")
    axes.set_xticks(dimensions, map(str, dimensions))
    axes.minorticks_off()
    axes.set(xlabel="dimension p", ylabel="distance from the true mean", ylim=(0, None))
    axes.legend()


def show_tournament(errors: Mapping[str, Mapping[float, Curves]]) -> None:
    """`errors[attack][eps][method]` holds the error on each seed."""
    figure, panels = style.subplots(1, len(errors), figsize=(9.5, 4), sharey=True)
    for axes, (attack, sweep) in zip(panels, errors.items(), strict=True):
        eps_grid = list(sweep)
        for method in sweep[eps_grid[0]]:
            runs = [found[method] for found in sweep.values()]
            low, median, high = np.percentile(runs, [0, 50, 100], axis=1)
            [line] = axes.plot(eps_grid, median, **look(method))
            axes.fill_between(eps_grid, low, high, color=line.get_color(), alpha=0.13, lw=0)
        axes.set(title=ATTACK_NAMES[attack], xlabel="corrupt fraction ε", xticks=eps_grid)
    panels[0].set(yscale="log", ylabel="parameter error")
    figure.legend(handles=panels[0].lines, loc="outside right center", frameon=False)


def show_tails(errors: Curves) -> None:
    """How often each method's error exceeds a level."""
    _, axes = style.subplots()
    for (name, values), line in zip(errors.items(), ["-", "--", ":"], strict=False):
        median, worst = np.percentile(values, [50, 99])
        label = f"{name}\nmedian {median:.2f}, 99th percentile {worst:.2f}"
        axes.ecdf(values, complementary=True, ls=line, label=label)
    axes.set(xscale="log", xlabel="parameter error", ylabel="share of runs with a larger error")
    axes.legend(labelspacing=1)
