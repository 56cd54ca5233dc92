"""Lab 1's checks that need no answer: the properties of generated data, and a table's form."""

from collections.abc import Callable, Sequence
from statistics import NormalDist

import numpy as np

from .core.answer import Answer, wrong_shape
from .core.ladder import Contract
from .core.values import describe, numbers
from .core.verdict import RIGHT, Verdict, combine, scaled

METHODS = ("ols", "subgradient", "cvxpy", "irls")
DEFAULTS = (150, 5, 0.5, 20, 0)
RESULT = Contract(parts=dict.fromkeys(["X", "y", "beta_star", "outlier_idx"], 1.0))
Data = list[np.ndarray]


def generated_data(answer: Answer, seed: int, sigmas: Sequence[float]) -> Verdict:
    """Three separable parts. A right answer fails a statistical test about once in 10⁷ runs."""
    _generate(answer, 7, 1, 1.0, 0, seed)  # one feature and no outliers must work too
    samples = [(_generate(answer, 3000, 3, sigma, 1200, seed), sigma) for sigma in sigmas]
    beta_star = _generate(answer, 3, 200, 1.0, 1, seed)[2]
    parts = [
        (0.4, _first(lambda data, sigma: _model_fault(data, sigma, beta_star), samples)),
        (0.4, _first(_outlier_fault, samples)),
        (0.2, _seeding_fault(answer, seed)),
    ]
    return combine(scaled(fault, weight) for weight, fault in parts if fault)


def table_rows(answer: Answer) -> dict[str, np.ndarray]:
    """The pairs in `comparison_table`, for those of the methods that it has."""
    table = answer[answer.name]
    if not isinstance(table, dict):
        raise wrong_shape(f"`{answer.name}` should be a dict, but it is {describe(table)}.")
    rows = {}
    for method in filter(table.__contains__, METHODS):
        pair = numbers(table[method])
        if pair is None or pair.shape != (2,):
            found = describe(table[method])
            raise wrong_shape(f"The entry for {method!r} should be two numbers, but is {found}.")
        rows[method] = pair
    return rows


def table_form(answer: Answer) -> Verdict:
    """Right if the table has a pair of numbers for each method, whatever the numbers are."""
    rows = table_rows(answer)
    if missing := [repr(method) for method in METHODS if method not in rows]:
        reason = f"The table has no entry for {', '.join(missing)}."
        return Verdict(
            1 - len(missing) / len(METHODS),
            reason,
            "Spell the keys as the exercise does.",
            "missing method",
        )
    return RIGHT


def _generate(answer: Answer, *arguments: float) -> Data:
    n, d, _, n_outliers, _ = arguments or DEFAULTS
    result = RESULT.split(answer.call(*arguments))
    given = f"With n = {n}, d = {d} and n_outliers = {n_outliers}."
    data = []
    for (name, value), shape in zip(
        result.items(), [(n, d), (n,), (d,), (n_outliers,)], strict=True
    ):
        array = numbers(value)
        if array is None or (arguments and array.shape != shape):
            reason = f"Expected `{name}` to be numbers of shape {shape}, but it is"
            raise wrong_shape(f"{reason} {describe(value)}.", given)
        data.append(array)
    rows = np.asarray(result["outlier_idx"])
    if (
        arguments
        and rows.size
        and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n)
    ):
        raise wrong_shape("`outlier_idx` should hold integers from 0 to n − 1.", given)
    return [*data[:3], data[3].astype(int)]


def _first(
    fault: Callable[[Data, float], Verdict | None], samples: list[tuple[Data, float]]
) -> Verdict | None:
    return next(filter(None, (fault(*sample) for sample in samples)), None)


def _model_fault(data: Data, sigma: float, long_beta: np.ndarray) -> Verdict | None:
    X, y, beta_star, rows = data
    advice = "Its entries should be independent draws from N(0, 1)."
    independent = np.allclose(X.T @ X / len(X), np.eye(X.shape[1]), atol=0.2)
    if not (independent and _is_normal(X.ravel(), 1)):
        return Verdict(0, "`X` is not standard normal.", advice, "X not standard normal")
    if not _is_normal(long_beta, 1):
        return Verdict(0, "`beta_star` is not standard normal.", advice, "beta not standard normal")
    noise = np.delete(y - X @ beta_star, rows)
    if _is_normal(noise, sigma):
        return None
    reason = f"With sigma = {sigma:g}, the clean rows' noise has {_moments(noise)}."
    if _is_normal(noise, sigma**2):
        advice = "NumPy's `scale` is the standard deviation, not the variance."
        return Verdict(0, reason, advice, "variance as scale")
    advice = "Outside `outlier_idx`, y − Xβ* should be normal, with mean 0 and spread sigma."
    return Verdict(0, reason, advice, "wrong noise")


def _outlier_fault(data: Data, sigma: float) -> Verdict | None:
    X, y, beta_star, rows = data
    if len(np.unique(rows)) < len(rows):
        reason = "`outlier_idx` names some rows more than once."
        return Verdict(0, reason, "Sample without replacement.", "repeated outliers")
    if np.abs(np.sort(rows) / len(y) - np.linspace(0, 1, len(rows))).max() > 0.1:
        reason = "The outliers are bunched in one part of the data."
        return Verdict(0, reason, "Choose their rows at random.", "outliers not random")
    noise = (y - X @ beta_star)[rows]
    # The large noise may be added, or may replace the row's noise or its whole label.
    if _is_normal(noise, 10 * sigma) or _is_normal(y[rows], 10 * sigma):
        return None
    reason = f"With sigma = {sigma:g}, the outliers' noise has {_moments(noise)}."
    advice = "Each should get its own normal draw, with mean 0 and spread 10·sigma."
    return Verdict(0, reason, advice, "wrong outlier noise")


def _seeding_fault(answer: Answer, seed: int) -> Verdict | None:
    first, again, other = (_generate(answer, 60, 2, 0.5, 15, seed + step) for step in (0, 0, 1))
    advice = "Every random draw should come from one generator, made from `seed`."
    if not all(map(np.array_equal, first, again)):
        return Verdict(0, "The same seed gave different data.", advice, "not reproducible")
    if any(map(np.array_equal, first, other)):
        return Verdict(0, "Another seed repeated some of the data.", advice, "ignores seed")
    if not all(map(np.array_equal, _generate(answer), _generate(answer, *DEFAULTS))):
        reason = f"Calling it with no arguments differs from calling it with {DEFAULTS}."
        return Verdict(0, reason, "Keep the defaults, and treat 0 as a seed.", "wrong defaults")
    return None


def _is_normal(sample: np.ndarray, spread: float) -> bool:
    """Whether the spread and the deciles are those of N(0, spread²), to about six std. errors."""
    z, root_n = sample / spread, np.sqrt(len(sample))
    gaps = [np.mean(z < NormalDist().inv_cdf(p)) - p for p in np.arange(1, 10) / 10]
    return bool(abs(z.std() - 1) < 4.5 / root_n and np.abs(gaps).max() < 3.2 / root_n)


def _moments(sample: np.ndarray) -> str:
    return f"mean {sample.mean():.2g} and standard deviation {sample.std():.2g}"
