"""Lab 1 as a whole: its printed numbers, its sample class, and checks that never raise."""

import tomllib

import numpy as np
import pytest
from numpy.testing import assert_allclose

from course_utils.labkit.core.answer import Answer
from course_utils.labkit.core.verdict import decide
from tests.checks.test_corpus import ROOT, answered, before, cells, questions, released

SAMPLES = tomllib.loads((ROOT / "course_utils/checks/huber/samples.toml").read_text("utf-8"))
QUESTIONS = questions("huber")
JUNK = [
    *(0, np.nan, True, "text", {}, {1}, [], object(), 10**400, 1j, [[1], [1, 2]]),
    *(np.full(2, np.inf), np.zeros((0, 2)), np.ones((150, 5)), np.ones((2, 2, 2))),
]


def test_model_answers_reproduce_the_numbers_of_the_original_handout():
    model = before("huber")["plot_delta"]
    assert_allclose(model["beta_star"], [0.468, 0.527, 1.375, -1.815, 1.739], atol=5e-4)
    for fit in ("beta_cvx", "beta_irls"):
        assert_allclose(model[fit], [0.462, 0.543, 1.338, -1.775, 1.732], atol=5e-4)
    assert_allclose(model["loss_hist_irls"][-1], 0.5309, atol=5e-5)
    errors = [model["comparison_table"][method][0] for method in ("ols", "subgradient", "irls")]
    assert_allclose(errors, [0.0252, 0.0197, 0.0007], atol=5e-5)


@pytest.mark.parametrize("name", QUESTIONS)
def test_model_answer_passes(name):
    namespace = answered("huber", name, {"old": "", "new": ""})
    assert QUESTIONS[name].verdict(namespace, "model").fraction == 1
    assert decide(released("huber", name), Answer(namespace, name)).fraction == 1


@pytest.mark.parametrize("slip", SAMPLES["slip"], ids=lambda slip: slip["cell"])
def test_each_sample_slip_runs_and_costs_points(slip):
    namespace = answered("huber", slip["cell"], slip)
    assert QUESTIONS[slip["cell"]].verdict(namespace, "sample").fraction < 1


def test_samples_cover_every_question():
    written = {name for name in cells("huber") if name.startswith("written_")}
    assert {slip["cell"] for slip in SAMPLES["slip"]} == set(QUESTIONS)
    assert {prose["cell"] for prose in SAMPLES["prose"]} == written


@pytest.mark.parametrize("name", [name for name in QUESTIONS if not name.startswith("plot_")])
def test_junk_results_earn_nothing(name):
    model = before("huber")["plot_delta"]
    for junk in JUNK:
        for result in (junk, (junk, junk), (junk,) * 4, {"ols": (junk, junk)}):
            for answer in (result, lambda *_, result=result: result):
                assert QUESTIONS[name].verdict({**model, name: answer}, "junk").fraction == 0


@pytest.mark.parametrize("name", ["comparison_table", "plot_fits", "plot_delta"])
def test_a_given_variable_overwritten_by_junk_costs_points(name):
    namespace = answered("huber", name, {"old": "", "new": ""})
    for junk in JUNK:
        assert QUESTIONS[name].verdict({**namespace, "X": junk}, "junk").fraction < 1


def test_a_gradient_that_is_zero_but_for_rounding_passes():
    namespace = answered("huber", "huber_gradient", {"old": "", "new": ""})
    assert QUESTIONS["huber_gradient"].verdict(namespace, "huber/student561").fraction == 1
