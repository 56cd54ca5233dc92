"""Lab 2, exercise 5: the filtering loop."""

from collections.abc import Callable, Iterator
from functools import partial

from numpy.random import Generator

from course_utils import reference
from course_utils.checks import Mistake, function_question
from course_utils.checks.rgd_sever.inputs import DATA, Array, below_threshold, regression
from course_utils.labkit.core.ladder import Inputs
from course_utils.labkit.rgd_examples import (
    toy_learner,
    toy_score,
)

TOYS = {"learner": toy_learner, "score": toy_score}
TIED = {
    name: rows[[0, 1, 2, 4, 5, 5]] for name, rows in DATA.items()
}  # the worst row is there twice


def _loops(rng: Generator) -> Iterator[Inputs]:
    yield {**regression(rng, 14, 2), **TOYS, "n_remove": 3, "n_rounds": 1}
    yield {**regression(rng, 30, 3), **TOYS, "n_remove": 4}
    yield {**regression(rng, 60, 4, 1e3), **TOYS, "n_remove": 7, "n_rounds": 6}
    yield {**regression(rng, 8, 2), **TOYS, "n_remove": 0, "n_rounds": 2}


def _loop_with(slip: str) -> Callable[..., Array]:
    """The reference, with its arguments bent so that it makes one mistake."""

    def loop(
        X: Array, y: Array, learner: Callable, score: Callable, n_remove: int, n_rounds: int = 4
    ) -> Array:
        run = partial(reference.filter_and_fit, X, y, learner)
        match slip:
            case "lowest":
                return run(lambda *fit: -score(*fit), n_remove, n_rounds)
            case "stale fit":
                return run(lambda w, *rows: score(learner(X, y), *rows), n_remove, n_rounds)
            case "at once":
                return run(score, n_remove * n_rounds, 1)
            case "no last fit":
                return run(score, n_remove, n_rounds - 1)
            case "four rounds":
                return run(score, n_remove, 4)
            case "keeps ties" | "drops ties":
                for _ in range(n_rounds):
                    keep = below_threshold(score(learner(X, y), X, y), n_remove, "keeps" in slip)
                    X, y = X[keep], y[keep]
                return learner(X, y)
        return run(score, n_remove, n_rounds) if n_remove else learner(X[:0], y[:0])

    return loop


filter_and_fit = function_question(
    "filter_and_fit",
    reference=reference.filter_and_fit,
    example=[
        {**DATA, **TOYS, "n_remove": 1, "n_rounds": 3},
        {**DATA, **TOYS, "n_remove": 0, "n_rounds": 2},
        {**TIED, **TOYS, "n_remove": 1, "n_rounds": 1},
    ],
    draw=_loops,
    mistakes=[
        Mistake(
            "drops the lowest scores",
            _loop_with("lowest"),
            "It drops the rows with the lowest scores.",
            "A high score is the suspicious one, and `argsort` puts those last.",
            credit=0.25,
        ),
        Mistake(
            "no last fit",
            _loop_with("no last fit"),
            "The result is the fit from before the last rows were dropped.",
            "After the last round, the learner has one more job.",
            credit=0.5,
        ),
        Mistake(
            "scores only once",
            _loop_with("at once"),
            "All the rows that it drops are chosen by the first round's scores.",
            "Each round fits and scores afresh, on the rows that are left.",
            credit=0.25,
        ),
        Mistake(
            "does not refit",
            _loop_with("stale fit"),
            "Every round scores with the first round's w.",
            "Call the learner again in each round, on the rows that are left.",
            credit=0.5,
        ),
        Mistake(
            "ignores n_rounds",
            _loop_with("four rounds"),
            "It runs four rounds, whatever `n_rounds` is.",
            credit=0.5,
        ),
        *(
            Mistake(
                "threshold with ties",
                _loop_with(slip),
                f"Where rows have equal scores, it drops too {amount}.",
                "A threshold on the score cannot split equal rows. Count the rows to keep.",
                credit=0.75,
            )
            for slip, amount in [("keeps ties", "few"), ("drops ties", "many")]
        ),
        Mistake(
            "n_remove = 0 drops everything",
            _loop_with("minus zero"),
            "With `n_remove = 0` it drops every row.",
            "−0 is 0, so a slice that ends at `-0` is empty. Count the rows to keep instead.",
            credit=0.75,
        ),
    ],
)
