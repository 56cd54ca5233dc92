"""Lab 1's four plots, judged on the data drawn."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction

import numpy as np

from course_utils.checks.crowds import FEW, singled_out
from course_utils.checks.huber.data import given
from course_utils.checks.huber.inputs import SLIP
from course_utils.checks.huber.irls import irls_variant
from course_utils.checks.labels import CLEAN, CORRUPT, not_swapped
from course_utils.checks.question import plot_question
from course_utils.labkit.core.answer import Answer
from course_utils.labkit.core.drawing import Panel, Series, series_in
from course_utils.labkit.core.verdict import RIGHT, Outcome, Stop, Verdict, combine
from course_utils.reference.huber import huber, huber_minimiser, irls_huber

DELTAS = np.array([0.1, 0.5, 1, 2, 5])
ROUNDING = 6e-4  # a number copied from the notebook's output has three decimals


def _same(got: np.ndarray, expected: np.ndarray) -> bool:
    return got.shape == expected.shape and np.allclose(got, expected, rtol=1e-6, atol=1e-9)


def _pieces(panels: list[Panel], curve: Callable[..., np.ndarray], *parameters: float) -> list[str]:
    """The labels of the series that draw the curve, if together they take it from −4 to 4."""
    covered, labels = [np.array([-4.0, 4.0])], []
    for series in series_in(panels):
        x, y = (series[axis][np.isfinite(series["y"])] for axis in ("x", "y"))
        if len(x) and _same(y, curve(x, *parameters)):
            if series["kind"] == "line" and len(x) < 40:  # a straight stretch needs only its ends
                between = np.linspace(x[:-1], x[1:], 41).ravel()
                on_it = np.isclose(
                    np.linspace(y[:-1], y[1:], 41).ravel(), curve(between, *parameters)
                )
                x = np.append(x, between[on_it])
            covered.append(x.clip(-4, 4))
            labels.append(series["label"])
    return labels if np.diff(np.sort(np.concatenate(covered))).max() < 0.25 else []


def _huber_function(answer: Answer, panels: list[Panel]) -> Verdict:
    curves = {delta: _pieces(panels, huber, delta) for delta in (0.5, 1, 2)}
    found = {f"h for δ = {delta:g}": labels for delta, labels in curves.items()}
    found["|r|"] = _pieces(panels, np.abs)
    missing = [name for name, shown in found.items() if not shown]
    if not missing:
        named = {rf"(?<![\d.]){delta}(\.0)?(?![\d.])": texts for delta, texts in curves.items()}
        return not_swapped(named | {r"\|r\||abs|l_?1": found["|r|"]})
    known: list[tuple[Callable[..., np.ndarray], str, str]] = [
        (lambda r, delta: 2 * huber(r, delta), "doubled", "Yours are twice too high."),
        (
            lambda r, delta: np.where(abs(r) <= delta, r**2 / 2, delta * abs(r)),
            "tails without the offset",
            "Yours jump at ±δ, where the two pieces should meet.",
        ),
        (
            lambda r, delta: np.where(r <= delta, r**2 / 2, huber(r, delta)),
            "compares r, not |r|",
            "Yours stay quadratic on the left. They should be symmetric.",
        ),
        (
            lambda r, delta: np.where(abs(r) <= delta, r**2 / 2, delta * (r - delta / 2)),
            "tails without |r|",
            "Yours go negative on the left. They should be symmetric.",
        ),
    ]
    seen = [(name, advice) for curve, name, advice in known if _pieces(panels, curve, 2)]
    if len(seen) != 1 or curves[2]:
        seen = [("missing curve", "Check the formula, over the whole of `r`.")]
    [(name, advice)] = seen
    reason = f"These curves are missing or wrong: {', '.join(missing)}."
    return Verdict(1 - len(missing) / len(found), reason, advice, name)


def _convergence(answer: Answer, panels: list[Panel]) -> Verdict:
    [losses] = given(answer, "loss_hist_sgd")
    reason = "No curve shows the whole of `loss_hist_sgd`."
    verdict = Verdict(0, reason, "Plot its values as they are.", "wrong curve")
    curves = [(series["x"], series["y"]) for series in series_in(panels)]
    if dots := [(x[0], y[0]) for x, y in curves if len(x) == 1]:  # drawn one at a time
        curves.append(tuple(np.transpose(dots)))
    for x, y in [*curves, *((x, base**y) for x, y in curves for base in (10, math.e))]:
        # A log axis has no place for iteration 0, and the start's loss may be put in front.
        if _same(y, losses) or _same(y, losses[1:]) or _same(y[1:], losses):
            if any(_same(x, np.arange(len(x)) + first) for first in (0, 1, 2)):
                return RIGHT
            reason = "The losses are right, but they are not drawn against the iteration."
            verdict = Verdict(SLIP, reason, "Count the steps along the x axis.", "wrong x values")
        elif _same(x, losses):
            reason = "The loss is on the x axis."
            verdict = Verdict(SLIP, reason, "The iteration goes across.", "axes swapped")
    return verdict


def _rows_by_style(panels: list[Panel], x: np.ndarray, y: np.ndarray | None) -> list[set[int]]:
    """The rows of (x, y) that are drawn as markers, grouped by shape and by whole appearance.

    With no `y`, any height will do.
    """
    groups = defaultdict(set)
    for series in series_in(panels):
        if series["kind"] == "markers" and len(series["x"]) <= FEW * len(x):
            hits = abs(series["x"][:, None] - x) < 1e-7
            if y is not None:
                hits &= abs(series["y"][:, None] - y) < 1e-7
            if FEW * hits.sum() < len(hits):  # it met them among many other points
                continue
            for point, row in np.argwhere(hits):
                look = series["colours"][point].tobytes(), series["sizes"][point]
                for style in (series["marker"], (series["marker"], look)):
                    groups[style].add(int(row))
    return list(groups.values())


def _slope(series: Series) -> float:
    """nan, unless the points lie on one straight line."""
    x, y = series["x"] - series["x"].mean(), series["y"] - series["y"].mean()
    slope = (x @ y) / (x @ x)
    return float(slope) if _same(y, slope * x) else np.nan


def _fits(answer: Answer, panels: list[Panel]) -> Verdict:
    X, y, outlier_idx, beta_star, ols, irls, path = given(
        answer, "X", "y", "outlier_idx", "beta_star", "beta_ols", "beta_irls", "beta_hist_sgd"
    )
    everyone, outliers = set(range(len(y))), set(outlier_idx.astype(int).tolist())
    # Raw labels, or partial residuals under any of the lab's coefficients.
    removed = [np.zeros_like(ols), irls, ols, beta_star, path[-1]]
    removed += _cvxpy_fit(answer, irls)
    views = [_rows_by_style(panels, X[:, 0], y - X[:, 1:] @ beta[1:]) for beta in removed]
    plotted = any(set().union(*groups) == everyone for groups in views)
    if not plotted:  # their heights are wrong, and the outliers may still be marked
        views.append(_rows_by_style(panels, X[:, 0], None))
    marked = any(outliers in groups or everyone - outliers in groups for groups in views)

    slopes = np.array([_slope(series) for series in series_in(panels)])
    labels = np.array([series["label"] for series in series_in(panels)])
    for is_ignored in labels == "", True:  # in a fan of lines, only a few that are named count
        if len(np.unique(slopes[np.isfinite(slopes)].round(6))) > FEW:
            slopes = np.where(is_ignored, np.nan, slopes)
    is_ols = abs(slopes - ols[0]) < ROUNDING
    is_huber = (abs(slopes - irls[0]) < ROUNDING) | (abs(slopes - path[-1, 0]) < ROUNDING)
    own_line = is_huber.any() and (is_ols | is_huber).sum() > is_ols.any()

    points = "Draw each row's partial residual against its first feature."
    line = "A line's slope is its fit's first coefficient, with the other features held fixed."
    parts = [
        (0.3, plotted, "wrong points", "The data points are missing or wrong.", points),
        (0.2, marked, "outliers not marked", "The rows in `outlier_idx` do not stand out.", ""),
        (0.25, is_ols.any(), "no OLS line", "No straight line shows the OLS fit.", line),
        (0.25, own_line, "no Huber line", "No straight line shows the Huber fit.", line),
    ]
    faults = [Verdict(1 - share, why, tip, name) for share, ok, name, why, tip in parts if not ok]
    names = {"ols|least": labels[is_ols].tolist(), "huber|irls": labels[is_huber].tolist()}
    counts = {CORRUPT: len(outliers), CLEAN: len(y) - len(outliers), "data|all|rows|points": len(y)}
    dots = [series for series in series_in(panels) if series["kind"] == "markers"]
    kinds = {name: [s["label"] for s in dots if len(s["x"]) == n] for name, n in counts.items()}
    return combine(faults) if faults else not_swapped(names, {name: [] for name in names} | kinds)


def _cvxpy_fit(answer: Answer, like: np.ndarray) -> list[np.ndarray]:
    """`beta_cvx`, if it is usable: this plot does not depend on that exercise."""
    try:
        return [fit for fit in given(answer, "beta_cvx") if fit.shape == like.shape]
    except Stop:
        return []


def _points_by_delta(panels: list[Panel]) -> Iterator[np.ndarray]:
    """Each series as (delta, height) pairs. Where its tick names a number, that is its delta."""
    for panel in panels:
        names = {
            x: re.findall(r"\d+/[1-9]\d*|\d*\.?\d+", text) for x, text in panel["xticks"].items()
        }
        ticks = np.array([(x, float(Fraction(found[-1]))) for x, found in names.items() if found])
        for series in panel["series"]:
            yield np.c_[series["x"], series["y"]]
            if "log" in panel["xlabel"].lower() or "ln" in panel["xlabel"]:
                yield from (np.c_[base ** series["x"], series["y"]] for base in (10, math.e, 2))
            if len(ticks):
                away = abs(series["x"][:, None] - ticks[:, 0])
                yield np.c_[ticks[away.argmin(axis=1), 1], series["y"]][away.min(axis=1) < 0.45]


def _delta(answer: Answer, panels: list[Panel]) -> Verdict:
    X, y, beta_star = given(answer, "X", "y", "beta_star")
    points = list(_points_by_delta(panels))

    def shown(heights: np.ndarray) -> np.ndarray:
        return singled_out(
            points,
            lambda x: abs(x[:, None] - DELTAS) < 1e-6,
            lambda y: abs(y[:, None] - heights) < ROUNDING,
        )

    # With a small delta, 50 solves may stop short, and where depends on the start.
    solvers = [
        lambda delta: irls_huber(X, y, delta)[0],
        lambda delta: irls_variant(X, y, delta, warm=True)[0],
        lambda delta: huber_minimiser(X, y, delta),
    ]
    found = np.zeros(len(DELTAS), dtype=bool)
    for solve in solvers:
        try:
            errors = np.linalg.norm([solve(delta) - beta_star for delta in DELTAS], axis=1)
        except np.linalg.LinAlgError:
            reason = "The columns of `X` are not independent, so there is no single fit to draw."
            return Verdict(0, reason, "Mend `generate_data` first.", Outcome.WRONG_VALUE)
        found |= shown(errors)
        if found.all():
            return RIGHT

    if shown(errors**2).all() or shown(errors**2 / len(beta_star)).all():
        return Verdict(SLIP, "Your errors are squared.", "Plot ‖β̂ − β*‖₂ itself.", "squared error")
    if shown(errors[DELTAS == 1]).all():
        return Verdict(0, "Every fit used δ = 1.", "Pass each δ to IRLS.", "delta not passed on")
    for series in series_in(panels):
        if series["y"].shape == errors.shape and np.allclose(series["y"], errors, atol=ROUNDING):
            reason = "The errors are right, but the x axis does not show δ."
            return Verdict(SLIP, reason, "Plot them against the values of δ.", "wrong x values")
    missing = ", ".join(f"{delta:g}" for delta in DELTAS[~found])
    reason = f"‖β̂ − β*‖₂ is missing or wrong for δ = {missing}."
    advice = (
        "Fit the lab's own `X` and `y`, measure from `beta_star`, and draw one value for each δ."
    )
    return Verdict(float(found.mean()), reason, advice, Outcome.WRONG_VALUE)


plot_huber_function = plot_question("plot_huber_function", _huber_function)
plot_convergence = plot_question("plot_convergence", _convergence)
plot_fits = plot_question("plot_fits", _fits)
plot_delta = plot_question("plot_delta", _delta)
