"""How the ladder shares out credit and chooses which mistake to name."""

import numpy as np
import pytest

from course_utils.checks import Contract, Mistake, function_question
from course_utils.labkit.core.frozen import freeze

power = function_question(
    "power",
    reference=lambda x, k=2: x**k,
    example={"x": 3.0, "k": 2},
    draw=lambda rng: [{"x": 2.0, "k": 3}, {"x": 5.0}],
    mistakes=[
        Mistake("raises", lambda x, k=2: 1 / 0, ""),
        Mistake("product", lambda x, k=2: x * k, "", credit=0.5),
    ],
)


def verdict_on(answer, question=power):
    return question.verdict({question.name: answer}, "seed")


def test_a_mistake_keeps_its_credit_only_if_it_explains_every_case():
    assert verdict_on(lambda x, k=2: x * k).fraction == 0.5
    partly = verdict_on(lambda x, k=2: x * k if x < 5 else 0)
    assert (partly.mistake, partly.fraction) == ("product", 0)


def test_a_mistake_that_a_passed_case_rules_out_is_not_named():
    assert verdict_on(lambda x, k=2: x**k if x < 5 else 10).mistake == "wrong value"


def test_a_wrong_value_shows_its_input_and_points_at_a_changed_default():
    verdict = verdict_on(lambda x, k=1: x**k)
    assert verdict.reason == "Expected the result to be 25, but it is 5."
    assert verdict.advice.startswith("With x = 5. This call leaves out k")


def test_each_right_part_earns_its_weight():
    extremes = function_question(
        "extremes",
        reference=lambda v: (v.min(), v.max()),
        example={"v": np.array([1.0, 2.0])},
        draw=lambda rng: [],
        contract=Contract(parts={"low": 3, "high": 1}),
    )
    assert verdict_on(lambda v: (min(v), 0), extremes).fraction == 0.75


def test_code_from_outside_labkit_cannot_be_frozen_into_a_release():
    with pytest.raises(TypeError, match="not part of labkit"):
        freeze({"reference": verdict_on})


def test_a_mistake_is_not_named_if_another_explains_the_result_as_well():
    question = function_question(
        "power",
        reference=lambda x: x**3,
        example={"x": 2.0},
        draw=lambda rng: [],
        mistakes=[
            Mistake("squared", lambda x: x**2, "Squared.", credit=0.5),
            Mistake("doubled", lambda x: 2 * x, "Doubled."),
            Mistake("quadrupled", lambda x: 4 * x, "Quadrupled."),
        ],
    )
    verdict = verdict_on(lambda x: 2 * x, question)
    assert (verdict.mistake, verdict.fraction) == ("wrong value", 0.5)
    assert question.flaws() == [
        "The mistake 'quadrupled' gives the right result.",
        "The mistakes 'squared' and 'doubled' give the same result.",
    ]


def test_a_large_failing_input_is_cut_down_to_one_that_can_be_typed():
    question = function_question(
        "largest",
        reference=np.max,
        example={"v": np.array([1.0, 2.0])},
        draw=lambda rng: [{"v": -np.arange(1, 999) / 7}],
    )
    verdict = verdict_on(lambda v: abs(v).max(), question)
    assert verdict.advice == "With v = [-0.143, -0.286, -0.429, -0.571]."
