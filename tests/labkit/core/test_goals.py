"""Questions that are graded on their outcome: credit, what is said, and what students are given."""

import json

import numpy as np
import pytest

from course_utils.checks import Goal, Problem, outcome_question
from course_utils.labkit.core.answer import Answer
from course_utils.labkit.core.frozen import freeze, thaw
from course_utils.labkit.core.verdict import Outcome, decide


def question(**goal):
    """Its measure is the result itself."""
    problems = [Problem({"a": 1.0}), Problem({"a": 100.0}, truth="secret", is_hard=True)]
    return outcome_question(
        "f",
        measure=lambda result, problem: result if result >= 0 else np.nan,
        goal=Goal("It is off by {}", **goal),
        example=problems,
        draw=lambda rng: problems,
    )


@pytest.mark.parametrize(
    ("goal", "fraction"),
    [
        ({"full": 101}, 1),
        ({"full": 51, "overall": "mean"}, 1),
        ({"full": 11, "overall": "geometric mean"}, 1),
        ({"full": 10, "zero": 10_000}, 2 / 3),
        ({"full": 11}, 0.5),  # on all but the hard problem
        ({"full": 0.1, "zero": 10}, 0.25),
        ({"full": 0.5}, 0),
    ],
)
def test_credit_follows_the_goal(goal, fraction):
    assert question(**goal).verdict({"f": abs}, "").fraction == pytest.approx(fraction)


def test_a_figure_that_is_no_number_earns_nothing():
    assert Goal("{}", full=1, zero=2).credit(np.nan) == 0


def test_a_shortfall_gives_the_figure_the_goal_and_the_worst_call():
    verdict = question(full=0.5).verdict({"f": abs}, "")
    assert verdict.reason == (
        "It is off by 100; the goal is 0.5 or less. "
        "It does worst with a = 100, where it returns 100."
    )
    assert verdict.result is None
    assert "meets the goal on the easier" in question(full=2).verdict({"f": abs}, "").reason


def test_only_a_figure_that_can_be_measured_enters_a_contest():
    contest = question(full=0.5, is_contest=True)
    assert contest.verdict({"f": abs}, "").result == pytest.approx(100)
    unmeasured = contest.verdict({"f": lambda a: -a}, "")
    assert (unmeasured.fraction, unmeasured.result) == (0, None)


def test_a_measure_that_students_do_not_have_leaves_a_check_of_form_and_no_secret():
    frozen = json.dumps(freeze(question(full=0.5).self_check()))
    assert "secret" not in frozen
    check = thaw(json.loads(frozen))
    assert decide(check, Answer({"f": abs}, "f")).fraction == 1
    assert decide(check, Answer({"f": str}, "f")).mistake == Outcome.WRONG_SHAPE


@pytest.mark.parametrize("goal", [{"full": 2, "zero": 1}, {"full": 0, "zero": 1}, {"overall": "x"}])
def test_a_goal_that_makes_no_sense_is_refused(goal):
    with pytest.raises(ValueError, match=r"full < zero|overall must be"):
        Goal("{}", **{"full": 1} | goal)
