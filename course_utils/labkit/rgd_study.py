"""The stored results of the full-size study, and ways to look at them."""

import csv
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from .core import style
from .core.explorer import explore
from .rgd_figures import ATTACK_NAMES, LOOKS, buttons, look

RESULTS = Path(__file__).with_name("study_results.csv")
METRICS = {"param_error": "parameter error", "test_mse": "test MSE", "seconds": "seconds per fit"}
LAB_METHODS = ["ridge", "l2_filter", "sever", "rgd", "sever_rgd"]
WHAT_IT_DOES = {
    "ridge": "no defence",
    "l2_filter": "drops the rows farthest from the mean row",
    "sever": "drops rows by the gradients' top direction",
    "rgd": "descends along a robust mean of the gradients",
    "sever_rgd": "SEVER, with RGD as its learner",
    "spectral_trim": "keeps the rows that agree; is not told ε",
    "loss_filter": "drops the largest residuals",
    "gradient_filter": "drops gradients far from their mean",
    "ransac": "the best of 100 fits to random halves",
    "sever_randomized": "cuts at random until the variance is low",
    "sever_subspace": "scores on ten directions at once",
    "rgd_median_of_means": "the descent of section 7",
    "sklearn_huber": "Lab 1's loss, with δ from the data",
    "sklearn_ransac": "the best of many fits to d + 1 rows",
}


def explore_study() -> None:
    """Switch the attack and the metric, and tick the methods to show."""
    from ipywidgets import Checkbox

    stored = dict.fromkeys(row["method"] for row in _rows(RESULTS))
    methods = [method for method in {**LOOKS, **stored} if method in stored and method != "oracle"]

    def draw(attack: str, metric: str, **ticked: bool) -> Any:
        return _figure([attack], metric, [method for method in methods if ticked[method]])

    def box(method: str) -> Any:
        line = ": ".join(filter(None, [look(method)["label"], WHAT_IT_DOES.get(method)]))
        ticked = method in LAB_METHODS
        return Checkbox(ticked, description=line, indent=False, layout={"width": "32em"})

    choices = {"attack": buttons("attack", ATTACK_NAMES), "metric": buttons("metric", METRICS)}
    explore(draw, **choices, **{method: box(method) for method in methods})


def show_study(methods: Sequence[str]) -> None:
    """The parameter error of these methods under both attacks."""
    _figure(list(ATTACK_NAMES), "param_error", methods)


def curve(attack: str, method: str, metric: str) -> dict[float, float]:
    """The stored median at each ε, in order."""
    rows = (row for row in _rows(RESULTS) if (row["attack"], row["method"]) == (attack, method))
    return dict(sorted((float(row["eps"]), float(row[metric])) for row in rows))


@cache
def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def _figure(attacks: Sequence[str], metric: str, methods: Sequence[str]) -> Any:
    figure, [panels] = style.subplots(1, len(attacks), figsize=(10, 4.2), squeeze=False)
    for axes, attack in zip(panels, attacks, strict=True):
        grid = list(curve(attack, "oracle", metric))
        for method in [*methods, "oracle"]:
            values = curve(attack, method, metric)
            # Most values of ε are small, so each gets an equal share of the axis.
            axes.plot([grid.index(eps) for eps in values], list(values.values()), **look(method))
        axes.set_xticks(range(len(grid)), [f"{100 * eps:g}" for eps in grid])
        axes.set(title=ATTACK_NAMES[attack], xlabel="ε in % (uneven steps)", yscale="log")
    panels[0].set_ylabel(METRICS[metric])
    figure.legend(handles=panels[0].lines, loc="outside right center", frameon=False)
    return figure
