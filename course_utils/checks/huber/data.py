"""Lab 1, sections 1 and 6.1: the generated data and the table of results."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import Generator

from course_utils.checks.question import Question
from course_utils.labkit.core.answer import Answer, wrong_shape
from course_utils.labkit.core.verdict import Outcome, Verdict, combine
from course_utils.labkit.huber_checks import METHODS, generated_data, table_form, table_rows
from course_utils.reference.huber import huber_loss, ols_loss

SHAPES = {
    "X": "nd",
    "y": "n",
    "beta_star": "d",
    "outlier_idx": "k",
    "beta_hist_sgd": "td",
    "loss_hist_sgd": "s",
    "beta_cvx": "d",
    "beta_irls": "d",
    "beta_ols": "d",
}
FITS = dict(zip(METHODS, ["beta_ols", "beta_hist_sgd", "beta_cvx", "beta_irls"], strict=True))


def given(answer: Answer, *names: str) -> list[np.ndarray]:
    """Variables of the given cells, once it is sure that their shapes fit together."""
    arrays, sizes = [answer.array(name) for name in names], dict[str, int]()
    for name, array in zip(names, arrays, strict=True):
        axes = SHAPES[name]
        shape = tuple(map(sizes.setdefault, axes, array.shape))
        if array.ndim != len(axes) or array.shape != shape or not array.size:
            reason = f"`{name}` has shape {array.shape}, which does not fit the rest of the lab."
            raise wrong_shape(reason, "Mend the exercise that it comes from, or its later use.")
        if not np.isfinite(array).all():
            raise wrong_shape(f"`{name}` holds nan or inf.", "Mend the exercise that makes it.")
        if array.size > 1 and np.ptp(array) == 0:  # anything at all could be "computed" from it
            raise wrong_shape(f"All entries of `{name}` are equal.", "Mend the exercise behind it.")
    return arrays


def _check_data(answer: Answer, rng: Generator) -> Verdict:
    # Far from 1 on both sides, where a variance cannot pass for a standard deviation.
    sigmas = [round(rng.uniform(2, 4), 1), round(rng.uniform(0.002, 0.005), 4)]
    return generated_data(answer, int(rng.integers(1, 2**30)), sigmas)


def _check_table(answer: Answer, rng: Generator) -> Verdict:
    """Each of the eight numbers earns an equal share."""
    rows = table_rows(answer)
    X, y, beta_star, *fits = given(answer, "X", "y", "beta_star", *FITS.values())
    wrong = defaultdict(list)
    for method, fit in zip(FITS, fits, strict=True):
        if method in rows:
            beta = np.atleast_2d(fit)[-1]
            for column, name, advice, said in _row_faults(rows[method], beta, X, y, beta_star):
                wrong[column, name, advice].append(f"for {method!r} {said}")
    faults = [
        Verdict(1 - len(said) / 8, f"The {column} {'; '.join(said)}.", advice, name)
        for (column, name, advice), said in wrong.items()
    ]
    return combine([table_form(answer), *faults])


def _row_faults(
    pair: np.ndarray, beta: np.ndarray, X: np.ndarray, y: np.ndarray, beta_star: np.ndarray
) -> Iterator[tuple[str, str, str, str]]:
    """For each wrong number: its column, the mistake's name, the advice, and the two values."""
    error, loss = np.mean((beta - beta_star) ** 2), huber_loss(beta, X, y)
    total = len(beta) * error
    known_errors = [
        (total, "summed error", "Average the squared errors over the d coefficients."),
        (total**0.5, "error is a norm", "That is ‖β̂ − β*‖₂. Average the squared errors."),
        (error**0.5, "root of the error", "Take no square root."),
        (loss, "columns swapped", "The error comes first in each pair."),
        (2 * ols_loss(beta, X, y), "error of predictions", "Compare β̂ with β*, not Xβ̂ with y."),
    ]
    known_losses = [(ols_loss(beta, X, y), "squared loss", "Score every fit by the Huber loss.")]
    columns = [("β-error", error, known_errors), ("Huber loss", loss, known_losses)]
    close = partial(np.isclose, rtol=1e-4, atol=5.1e-5)  # four decimals are enough
    for got, (column, expected, known) in zip(pair, columns, strict=True):
        if not close(got, expected):
            named = [(name, advice) for value, name, advice in known if close(got, value)]
            name, advice = named[0] if len(named) == 1 else (Outcome.WRONG_VALUE, "")
            yield column, name, advice, f"should be {expected:.4g}, but is {got:.4g}"


generate_data = Question(
    "generate_data", _check_data, lambda: partial(generated_data, seed=1, sigmas=[3.0, 0.01])
)
comparison_table = Question("comparison_table", _check_table, lambda: table_form)
