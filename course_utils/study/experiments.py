"""What the study runs: the sweep, and the smaller experiments around it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec

from course_utils.errors import CourseError
from course_utils.reference import ATTACKS, METHODS

from . import diabetes
from .scenarios import SCENARIOS, SIGMA

EPS_GRID = (*(percent / 100 for percent in range(11)), 0.25, 0.5)
ORIGINAL = (
    "ridge",
    "l2_filter",
    "loss_filter",
    "gradient_filter",
    "ransac",
    "sever",
    "rgd",
    "sever_rgd",
)
BASELINES = ("sklearn_huber", "sklearn_ransac")


@dataclass(frozen=True)
class Experiment:
    """Every method on every (attack, level, seed). Its rows go to `<name>.csv`."""

    name: str
    n: int
    d: int
    lam: float
    seeds: int
    attacks: tuple[str, ...]
    levels: tuple[float, ...]
    methods: tuple[str, ...]  # the oracle is always run as well
    level_name: str = "eps"


def sweep(
    n: int | None = None,
    d: int | None = None,
    seeds: int | None = None,
    methods: Sequence[str] | None = None,
    eps: Sequence[float] | None = None,
    quick: bool = False,
) -> Experiment:
    """The RGD-against-SEVER sweep. What is not given is as in the full study, or the quick one."""
    n = (400 if quick else 5000) if n is None else n
    d = (20 if quick else 500) if d is None else d
    seeds = (1 if quick else 3) if seeds is None else seeds
    eps = eps or ((0, 0.05, 0.1, 0.25) if quick else EPS_GRID)
    for name, value, least in ("n", n, 10), ("d", d, 1), ("seeds", seeds, 1):
        if value < least:
            raise CourseError(f"{name} must be at least {least}, not {value}.")
    for level in eps:
        if not 0 <= level <= 0.5:
            raise CourseError(f"eps must lie in [0, 0.5], not {level}.")
    levels = tuple(sorted(set(map(float, eps))))
    return Experiment("results", n, d, _lam(d), seeds, tuple(ATTACKS), levels, _methods(methods))


def extras(quick: bool = False) -> list[Experiment]:
    """Heavy tails, data built against `spectral_trim` at two sizes, and real data."""
    tails = Experiment(
        "heavy_tails",
        n=1000,
        d=10,
        lam=0,
        seeds=500,
        attacks=("student_t",),
        levels=(1.5, 2.0, 3.0, 10.0),
        methods=("ridge", "huber", "rgd_median_of_means"),
        level_name="dof",
    )
    stress = Experiment(
        "stress_classroom",
        n=1000,
        d=30,
        lam=_lam(30),
        seeds=20,
        attacks=tuple(name for name in SCENARIOS if name not in tails.attacks),
        levels=(0.0, 0.1, 0.2, 0.3, 0.4),
        methods=("sever", "spectral_trim"),
    )
    stress_full = replace(
        stress, name="stress_full", n=5000, d=500, lam=_lam(500), seeds=3, levels=(0.2, 0.4)
    )
    real = Experiment(
        "diabetes",
        n=300,
        d=10,
        lam=1,
        seeds=20,
        attacks=tuple(diabetes.SCENARIOS),
        levels=(0.0, 0.1, 0.2, 0.3),
        methods=("ridge", "sever", "rgd", "spectral_trim", *BASELINES),
    )
    small = [tails, stress, real] if find_spec("sklearn") else [tails, stress]
    if quick:
        return [replace(each, seeds=1, levels=each.levels[::3]) for each in small]
    return [*small, stress_full]


def _lam(d: int) -> float:
    return round(d * SIGMA**2, 6)


def _methods(asked: Sequence[str] | None) -> tuple[str, ...]:
    available = [name for name in METHODS if name not in BASELINES or find_spec("sklearn")]
    for name in asked or ():
        if name not in (*METHODS, "oracle"):
            raise CourseError(f"There is no method {name!r}. Choose from {', '.join(METHODS)}.")
        if name in BASELINES and name not in available:
            raise CourseError(f"{name} needs scikit-learn: `pip install scikit-learn`.")
    return tuple(name for name in available if not asked or name in asked)
