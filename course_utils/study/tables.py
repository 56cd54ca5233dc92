"""The study's tables: tables.md to read, and medians.csv for Lab 2's explorer."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from course_utils.errors import CourseError

from .store import csv_lines
from .summary import Summary
from .trial import METRICS

Published = dict[tuple[str, float, str], float]  # (attack, eps, method) to parameter error


def write_tables(folder: Path, summaries: Sequence[Summary]) -> None:
    """The first summary is the sweep's, which is set beside published.csv if the folder has one."""
    sweep, *extras = summaries
    sections = ["# The study's tables\n\nWritten by `course study`.\n"]
    sections += _sweep(sweep, _published(folder / "published.csv"))
    for summary in extras:
        table = {"heavy_tails": _tails, "diabetes": _diabetes}.get(summary.experiment.name, _stress)
        sections.append(table(summary))
    (folder / "tables.md").write_text("\n".join(sections), encoding="utf-8")
    (folder / "medians.csv").write_text(medians_csv(sweep), encoding="utf-8")


def medians_csv(sweep: Summary) -> str:
    """The text of a CSV with each metric's median, by attack, ε and method."""
    experiment = sweep.experiment
    cells = product(experiment.attacks, experiment.levels, ("oracle", *experiment.methods))
    rows = [(*cell, *(f"{sweep.median(*cell, m):.4g}" for m in METRICS)) for cell in cells]
    return csv_lines([("attack", "eps", "method", *METRICS), *rows])


def _sweep(sweep: Summary, published: Published) -> Iterator[str]:
    attacks, levels = sweep.experiment.attacks, sweep.experiment.levels
    methods = ("oracle", *sweep.experiment.methods)

    def beside(attack: str, eps: float, method: str) -> str:
        theirs = published.get((attack, eps, method))
        return f"{sweep.median(attack, eps, method):.3g}" + (f" ({theirs:.3g})" if theirs else "")

    columns = list(product(attacks, levels[-3:]))
    yield _table(
        sweep,
        "Median parameter error at the largest ε",
        ["method", *(f"{attack} {eps:g}" for attack, eps in columns)],
        ([f"`{m}`", *(f"{sweep.median(*cell, m):.3g}" for cell in columns)] for m in methods),
    )
    for attack in attacks:
        yield _table(
            sweep,
            f"Median parameter error, `{attack}`"
            + (", published in brackets" if published else ""),
            ["ε", *methods],
            ([f"{eps:g}", *(beside(attack, eps, m) for m in methods)] for eps in levels),
        )
    if cells := [cell for cell in product(attacks, levels, methods) if cell in published]:
        far = [cell for cell in cells if abs(sweep.median(*cell) / published[cell] - 1) > 0.3]
        yield _table(
            sweep,
            f"The {len(far)} of {len(cells)} cells more than 30% from the published error",
            ["attack", "ε", "method", "median (published)", "each seed"],
            (
                [a, f"{eps:g}", f"`{m}`", beside(a, eps, m), _listed(sweep.values(a, eps, m))]
                for a, eps, m in far
            ),
        )


def _tails(summary: Summary) -> str:
    levels = summary.experiment.levels

    def errors(dof: float, method: str) -> str:
        return _listed(np.percentile(summary.values("student_t", dof, method), [50, 99]), " / ")

    return _table(
        summary,
        "Student-t noise: median / 99th percentile of the parameter error",
        ["method", *(f"ν = {dof:g}" for dof in levels)],
        (
            [f"`{method}`", *(errors(dof, method) for dof in levels)]
            for method in ("oracle", *summary.experiment.methods)
        ),
    )


def _stress(summary: Summary) -> str:
    levels = summary.experiment.levels

    def ratios(attack: str, eps: float) -> list[str]:
        ours, sever = (summary.over_oracle(attack, eps, m) for m in ("spectral_trim", "sever"))
        return [f"{np.median(ours):.2f} ({ours.max():.2f})", f"{np.median(sever):.2f}"]

    return _table(
        summary,
        "`spectral_trim`'s error over the oracle's: median (worst seed), then SEVER's median",
        ["data", *(text for eps in levels for text in (f"ε = {eps:g}", "SEVER"))],
        (
            [f"`{attack}`", *(text for eps in levels for text in ratios(attack, eps))]
            for attack in summary.experiment.attacks
        ),
    )


def _diabetes(summary: Summary) -> str:
    attacks, (clean, *levels) = summary.experiment.attacks, summary.experiment.levels
    columns = [(attacks[0], clean), *product(attacks, levels)]
    names = [f"{attack.removeprefix('diabetes_')} {eps:g}" for attack, eps in columns[1:]]
    return _table(
        summary,
        "Diabetes data: median test MSE, where the best constant scores about 1",
        ["method", "clean", *names],
        (
            [f"`{m}`", *(f"{summary.median(*cell, m, 'test_mse'):.2f}" for cell in columns)]
            for m in ("oracle", *summary.experiment.methods)
        ),
    )


def _published(path: Path) -> Published:
    if not path.exists():
        return {}
    try:
        rows = csv.DictReader(path.read_text("utf-8").splitlines())
        return {(r["attack"], float(r["eps"]), r["method"]): float(r["param_error"]) for r in rows}
    except (KeyError, TypeError, ValueError):
        raise CourseError(f"{path} needs an attack, eps, method and param_error a row.") from None


def _listed(values: np.ndarray, separator: str = ", ") -> str:
    return separator.join(f"{value:.3g}" for value in values)


def _table(summary: Summary, title: str, header: list[str], rows: Iterable[list[str]]) -> str:
    experiment = summary.experiment
    size = f"n = {experiment.n}, d = {experiment.d}, seeds = {experiment.seeds}."
    lines = ["| " + " | ".join(row) + " |" for row in (header, ["---"] * len(header), *rows)]
    return "\n".join([f"## {title}", "", size, "", *lines, ""])
