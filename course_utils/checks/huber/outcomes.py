"""Lab 1's exercises 7c and 8, which any method may answer."""

from functools import partial

import scipy.optimize  # noqa: F401  (the measure imports it late, which each judge would repeat)

from course_utils.checks import Goal, outcome_question
from course_utils.labkit.huber_goals import excess_error, miss, noisy_data, targets

choose_delta = outcome_question(
    "choose_delta",
    measure=excess_error,
    # A δ near 0 scores 1.21, and the luckiest constant 1.18: they must earn nothing.
    goal=Goal(
        "On average its error is {} times the best δ's", full=1.15, zero=1.17, overall="mean"
    ),
    example=partial(noisy_data, 0),
    draw=noisy_data,
)

break_huber = outcome_question(
    "break_huber",
    measure=miss,
    goal=Goal("The first coefficient of the Huber fit misses the target by up to {}", full=0.01),
    example=partial(targets, 0),
    draw=targets,
)
