"""Lab 1's two open exercises: the data that they are tried on, and how a result is measured."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from .core.goals import Problem
from .core.verdict import Stop, Verdict
from .scipy_fit import huber_fit

Seed = int | np.random.Generator

# choose_delta

SHARE = 0.05  # of the labels, which are `spread` times as noisy as the rest
NOISES = {  # by spread: what the data have, and the advice and the name for doing worst on them
    1: (
        "no outliers",
        "A δ far below the noise wastes what the clean rows know. How large is the noise?",
        "δ too small for clean data",
    ),
    10: (
        "outliers 10 times as large",
        "Measure the noise in a way that neither the signal nor the outliers inflate.",
        "δ off the scale of the noise",
    ),
    1000: (
        "outliers 1,000 times as large",
        "δ must follow the clean noise. Can such labels spoil the fit, or the average, "
        "by which you measure it?",
        "δ inflated by wild labels",
    ),
}
# The spread, σ's power of ten, and the coefficients' size in σs. They are mixed so that no fixed δ
# does well, and no fixed share of the size of y.
SETTINGS = [
    *((1, 0, 3), (1, 0, 30), (1, 1, 10), (1, 2, 3)),
    *((10, -2, 3), (10, 0, 10_000), (10, 2, 30)),
    *((1000, -3, 30), (1000, 2, 3)),
]


def noisy_data(seed: Seed) -> Iterator[Problem]:
    """Regressions with each kind of noise, in small units and in large."""
    rng, n = np.random.default_rng(seed), 300
    for spread, power, signal in SETTINGS:
        sigma = 10.0**power * round(rng.uniform(1, 5), 1)
        spreads = np.where(rng.permutation(n) < SHARE * n, spread, 1)
        X = rng.normal(size=(n, 4))
        y = sigma * (X @ rng.normal(0, signal, 4) + rng.normal(0, spreads))
        has, advice, mistake = NOISES[spread]
        about = f"on data with noise of σ = {sigma:g} and {has}"
        yield Problem({"X": X, "y": y}, 0.0, (sigma, spread), about, advice, mistake, spread > 10)


def excess_error(delta: float, problem: Problem) -> float:
    """The error that this δ gives on average over such data, divided by the best δ's."""
    if delta <= 0:
        raise Stop(Verdict(0, f"δ must be positive, but it is {delta:g}.", "", "δ not positive"))
    sigma, spread = problem.truth
    return typical_error(delta / sigma, spread) / least_error(spread)


def typical_error(delta: float, spread: float, share: float = SHARE) -> float:
    """The Huber fit's root-mean-square error on many rows, over that of OLS with no outliers.

    The noise is N(0, 1), but for a `share` that is N(0, spread²). The error is then
    √E[h′(noise)²] / P(|noise| ≤ δ) (Huber, 1964). One fit's own error would be mostly luck.
    """
    delta = min(max(delta, 1e-4), 1e6)  # beyond these nothing changes but the rounding
    pull = inside = 0.0
    for weight, sigma in (1 - share, 1), (share, spread):
        z = delta / sigma
        within, density = math.erf(z / 2**0.5), math.exp(-(z**2) / 2) / math.tau**0.5
        pull += weight * (sigma**2 * (within - 2 * z * density) + delta**2 * (1 - within))
        inside += weight * within
    return pull**0.5 / inside


@cache
def least_error(spread: float) -> float:
    """The `typical_error` of the best δ."""
    return min(typical_error(delta, spread) for delta in np.geomspace(0.1, 10, 200))


# break_huber

LARGEST = 1e100  # of an entry: its square must not overflow


def targets(seed: Seed) -> Iterator[Problem]:
    """Regressions to break, each with a target."""
    rng = np.random.default_rng(seed)
    for n, d, unit, reach in [(30, 1, 1, -8), (60, 4, 1, 8), (500, 3, 100, -80)]:
        X = unit * rng.normal(size=(n, d))
        y = X @ rng.uniform(1, 2, d) + rng.normal(0, 0.5, n)
        target, is_hard = round(reach * rng.uniform(0.7, 1.2), 1), unit > 1
        yield Problem(
            {"X": X, "y": y, "target": target},
            like=(X, y),
            about=f"on {n} rows with features of size {unit}, and the target {target:g}",
            advice="All the other rows pull back. What caps your row's pull, and what does not? "
            "And when your row is fitted exactly, what does that say of the first coefficient?",
            mistake="the fit misses the target",
            is_hard=is_hard,
        )


def miss(data: tuple[np.ndarray, np.ndarray], problem: Problem) -> float:
    """How far the first coefficient of the Huber fit to the new data is from the target."""
    (X, y), given = data, problem.inputs
    changed = np.sum((given["X"] != X).any(axis=1) | (given["y"] != y))
    if changed != 1:
        advice = "Change the features and the label of one row, and leave the rest in their places."
        raise Stop(Verdict(0, f"It changed {changed} rows.", advice, "not one row changed"))
    if max(abs(X).max(), abs(y).max()) > LARGEST:
        reason = f"It has an entry beyond {LARGEST:g}, which is too large to compute with."
        raise Stop(Verdict(0, reason, "A far smaller one will do.", "entries too large"))
    return abs(huber_fit(X, y)[0] - given["target"])
