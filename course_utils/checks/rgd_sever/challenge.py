"""Lab 2's challenge: a defence that is not told ε."""

from functools import cache

from course_utils.checks import Goal, Problem, outcome_question
from course_utils.labkit.rgd_challenge import rounds, times_the_oracle

SECRET = 0x5D1F_93C4_7AE2_608B_41F7_C93E  # students have `rounds`, so this must be hard to guess


@cache
def _hidden_rounds() -> list[Problem]:
    """The same for every student, so that no one is ranked higher for an easier draw."""
    return list(rounds(SECRET, levels=(0.07, 0.22, 0.38)))


defend = outcome_question(
    "defend",
    measure=times_the_oracle,
    goal=Goal(
        "Its error is {} times the oracle's",
        full=1.2,
        zero=6,
        overall="geometric mean",
        is_contest=True,
    ),
    example=rounds,
    draw=lambda rng: _hidden_rounds(),
)
