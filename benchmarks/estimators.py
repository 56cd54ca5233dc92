"""How much faster `METHODS` is than Lab 2's model answers, and whether its errors match theirs."""

import argparse
import json
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from course_utils import reference
from course_utils.reference import METHODS, Data
from course_utils.reference.descent import N_ITER
from course_utils.study.experiments import Experiment, sweep
from course_utils.study.scenarios import SCENARIOS

NOTEBOOK = Path(__file__).parents[1] / "source/rgd_sever/rgd_sever.ipynb"
STUDY = sweep()
SMALL = sweep(n=1000, d=100)  # the study's shape, and wide enough to use every shortcut
TUNED = ("sever", "rgd", "sever_rgd")
# The most by which a tuned error may exceed the plain one: in any cell, and over all cells.
# SEVER must drop the very same rows. RGD never settles, so any rounding moves its last step.
LIMITS = {"sever": (1e-6, 1e-6), "rgd": (0.15, 0.05), "sever_rgd": (0.15, 0.05)}


def model_answers() -> SimpleNamespace:
    """The functions that the notebook's answer cells define."""
    names: dict[str, Any] = {"np": np}
    for cell in json.loads(NOTEBOOK.read_text("utf-8"))["cells"]:
        if cell["metadata"].get("nbgrader", {}).get("grade_id") in reference.__all__:
            exec("".join(cell["source"]), names)
    return SimpleNamespace(**names)


def draw(size: Experiment, attack: str, eps: float, seed: int = 0) -> Data:
    return SCENARIOS[attack](size.n, size.d, eps, seed).train


def plain_fit(code: Any, method: str, data: Data, lam: float, eps: float) -> np.ndarray:
    """`method`, put together from the nine functions of `code` as a student would."""
    ridge, rgd = partial(code.ridge, lam=lam), partial(code.rgd, lam=lam, eps=eps)
    if method == "rgd":
        return rgd(data.X, data.y)
    learner, count = ridge if method == "sever" else rgd, int(eps / 2 * len(data.y))
    return code.filter_and_fit(data.X, data.y, learner, code.sever_scores, count)


def cpu_seconds(call: Callable[[], object], clock: Callable[[], float]) -> float:
    """The median of as many calls as start within three seconds."""
    times, end = [], time.process_time() + 3
    while time.process_time() < end:
        start = clock()
        call()
        times.append(clock() - start)
    return float(np.median(times))


class Shortened:
    """`code` whose RGD takes only `steps` steps, with a clock that counts those it skipped."""

    def __init__(self, code: Any, steps: int) -> None:
        self._steps, self._rgd, self._skipped = steps, code.rgd, 0.0
        self.code = SimpleNamespace(**vars(code) | {"rgd": self._short_rgd})

    def clock(self) -> float:
        return time.process_time() + self._skipped

    def _short_rgd(self, *arguments: Any, **options: Any) -> np.ndarray:
        start = time.process_time()
        w = self._rgd(*arguments, **options, n_iter=self._steps)
        self._skipped += (time.process_time() - start) * (N_ITER / self._steps - 1)
        return w


def compare_speed(code: Any, size: Experiment, attack: str, methods: list[str], steps: int) -> None:
    eps, short = 0.1, Shortened(code, steps)
    data = draw(size, attack, eps)
    print(f"{attack}, n = {size.n}, d = {size.d}, ε = {eps}: CPU seconds on one thread")
    if steps < N_ITER:
        print(f"Plain RGD is timed for {steps} of its {N_ITER} steps, and scaled up.")
    print(f"{'method':15}{'baseline':17}{'plain':>9}{'tuned':>9}{'ratio':>8}")
    plain: dict[str, float] = {}
    for method, baseline in [*zip(methods, methods, strict=True), ("spectral_trim", "sever")]:
        slow = plain[baseline] = plain.get(baseline) or cpu_seconds(
            partial(plain_fit, short.code, baseline, data, size.lam, eps), short.clock
        )
        fast = cpu_seconds(partial(METHODS[method], *data[:2], size.lam, eps), time.process_time)
        print(f"{method:15}{'plain ' + baseline:17}{slow:9.2f}{fast:9.3f}{slow / fast:7.1f}×")


def compare_errors(
    code: Any, size: Experiment, method: str, cells: list[tuple[str, float]], seeds: int
) -> bool:
    """Print the tuned error over the plain one, by attack and ε. Returns whether LIMITS hold."""

    def errors(data: Data, eps: float) -> np.ndarray:
        tuned = METHODS[method](data.X, data.y, size.lam, eps)
        plain = plain_fit(code, method, data, size.lam, eps)
        return np.linalg.norm([tuned - data.w_star, plain - data.w_star], axis=1)

    print(f"{method}, n = {size.n}, d = {size.d}: tuned / plain error, over {seeds} seed(s)")
    ratios = []
    for attack, eps in cells:
        tuned, plain = gmean([errors(draw(size, attack, eps, seed), eps) for seed in range(seeds)])
        ratios.append(tuned / plain)
        print(f"  {attack:15}ε = {eps:<6g}{tuned:.4f} / {plain:.4f} = {ratios[-1]:.3f}", flush=True)
    excess = np.array([np.max(ratios), gmean(ratios)]) - 1
    passed = bool(np.all(excess <= LIMITS[method]))
    for name, value, limit in zip(("worst", "overall"), excess, LIMITS[method], strict=True):
        print(f"  {name} {value:+.2%}, against a limit of {100 * limit:+g}%")
    print("  passed" if passed else "  FAILED")
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    option = parser.add_argument
    option("--methods", nargs="+", choices=TUNED, default=list(TUNED))
    option("--attack", nargs="+", choices=[name for name in SCENARIOS if name != "student_t"])
    option("--rows", type=int, nargs="+", metavar="K", help="use K times the study's rows")
    option("--steps", type=int, default=1, help="time only so many of plain RGD's steps")
    option("--errors", action="store_true", help="compare errors, and exit 1 if ours are higher")
    option("--eps", type=float, nargs="+", default=[0.05, 0.1, 0.25], help="the grid for --errors")
    option("--seeds", type=int, default=2, help="how many seeds for --errors")
    option("--exact", action="store_true", help="the float64 reference stands in for the notebook")
    args = parser.parse_args()
    if min(args.steps, args.seeds, *args.rows or ()) < 1:
        parser.error("--rows, --steps and --seeds must be at least 1")

    code = reference if args.exact else model_answers()
    sizes = [sweep(n=k * STUDY.n) for k in args.rows or ()]
    with threadpool_limits(1):  # importing scipy.stats has loaded SciPy's own BLAS
        if not args.errors:
            defaults = [STUDY, sweep(n=10 * STUDY.n)]
            for size, attack in product(sizes or defaults, args.attack or ["high_variance"]):
                compare_speed(code, size, attack, args.methods, args.steps)
            return
        cells = list(product(args.attack or [*STUDY.attacks, "second_model"], args.eps))
        results = [
            compare_errors(code, size, method, cells, args.seeds)
            for method in args.methods
            for size in sizes or [STUDY if method == "sever" else SMALL]
        ]
    raise SystemExit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
