"""Lab 2's challenge: the attacks that `defend` meets, and how a fit is measured."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import attacks
from .core.goals import OVERALL, Problem

LEVELS = (0.05, 0.25, 0.4)  # of ε, in the scoreboard and the self-check


def rounds(seed: attacks.Seed = 0, levels: tuple[float, ...] = LEVELS) -> Iterator[Problem]:
    """Each attack at each ε, disguised so that nothing can be read off from how it was made."""
    rng = np.random.default_rng(seed)
    for name, attack in attacks.ATTACKS.items():
        for eps in levels:
            X, y, w_star, corrupt = attack(n=500, eps=eps, seed=rng)
            oracle = np.linalg.norm(np.linalg.lstsq(X[~corrupt], y[~corrupt])[0] - w_star)
            # Or the corrupt labels are all equal, and the same in every round.
            y = y + corrupt * rng.normal(rng.uniform(-1, 0), 0.1, len(y))
            sign = -1 if levels.index(eps) % 2 else 1
            y, w_star = sign * y, sign * w_star
            order = rng.permutation(len(y))  # or the corrupt rows come last
            turn = np.linalg.qr(rng.normal(size=(len(w_star), len(w_star)))).Q  # or w* is all ones
            yield Problem(
                {"X": X[order] @ turn, "y": y[order]},
                like=np.zeros_like(w_star),
                truth=(w_star @ turn, oracle),
                about=f"under `{name}` at ε = {eps:g}",
                advice="Which of this lab's methods held there, and what did it need to be told?",
            )


def times_the_oracle(w: Any, problem: Problem) -> float:
    """The parameter error of w, divided by that of least squares on the clean rows."""
    w_star, oracle = problem.truth
    return float(np.linalg.norm(w - w_star) / oracle)


def scoreboard(estimator: Callable[[np.ndarray, np.ndarray], Any]) -> None:
    """Print the error of `estimator(X, y)` over the oracle's in each round, and overall."""
    ratios = {p.about: times_the_oracle(estimator(*p.inputs.values()), p) for p in rounds()}
    ratios["overall (the geometric mean)"] = OVERALL["geometric mean"](list(ratios.values()))
    for about, ratio in ratios.items():
        print(f"{about.replace('`', ''):34}{ratio:8.2f} × the oracle's error")
