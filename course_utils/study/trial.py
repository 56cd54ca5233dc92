"""One unit of work: draw one data set, and fit and score each method on it."""

import time
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from course_utils.reference import METHODS, Data, aligned, ridge
from course_utils.reference.huber import irls_huber

from . import diabetes, scenarios
from .experiments import Experiment

SCENARIOS = scenarios.SCENARIOS | diabetes.SCENARIOS
METRICS = ("param_error", "test_mse", "seconds")


class Row(NamedTuple):
    """How one method did on one draw of the data."""

    attack: str
    level: float
    seed: int
    method: str
    param_error: float
    test_mse: float
    seconds: float  # the fit's CPU time, on one thread


@dataclass(frozen=True)
class Trial:
    """One draw of the data, and the methods still to be run on it."""

    experiment: Experiment
    attack: str
    level: float
    seed: int
    methods: tuple[str, ...]


def run_trial(trial: Trial) -> list[Row]:
    """A row for each method. All but its `seconds` depend on the trial alone."""
    experiment, rows = trial.experiment, []
    scenario = SCENARIOS[trial.attack]
    train, X_test, y_test = scenario(experiment.n, experiment.d, trial.level, trial.seed)
    eps = trial.level if experiment.level_name == "eps" else 0
    for method in trial.methods:
        _warm_up(method)
        start = time.process_time()
        w = _fit(method, train, experiment.lam, eps)
        seconds = time.process_time() - start
        error, mse = np.linalg.norm(w - train.w_star), np.mean((X_test @ w - y_test) ** 2)
        numbers = (float(f"{value:.6g}") for value in (error, mse, round(seconds, 5)))
        rows.append(Row(trial.attack, trial.level, trial.seed, method, *numbers))
    return rows


def _fit(method: str, data: Data, lam: float, eps: float) -> np.ndarray:
    X, y, _, corrupt = data
    if method == "oracle":
        return ridge(X[~corrupt], y[~corrupt], lam)
    if method == "huber":  # Lab 1's, whose δ = 1 suits noise of unit scale
        return irls_huber(X, y)[0]
    return METHODS[method](X, y, lam, eps)


@cache
def _warm_up(method: str) -> None:
    """A method's first call imports what it needs, which is no part of a fit's time."""
    _fit(method, aligned(n=100, d=40), lam=1, eps=0.1)
