"""What a student sees from a self-check, and what Validate does."""

import numpy as np
import pytest

from course_utils.checks import huber
from course_utils.labkit.core import selfcheck
from course_utils.labkit.core.frozen import freeze
from course_utils.reference.huber import ols_loss


@pytest.fixture(autouse=True)
def release(monkeypatch):
    frozen = {"ols_loss": freeze(huber.ols_loss.self_check())}
    monkeypatch.setattr(selfcheck, "examples", lambda: frozen)


def run_check(**notebook):
    exec("check('ols_loss')", {"check": selfcheck.check, **notebook})


@pytest.mark.parametrize(
    ("notebook", "start"),
    [
        ({}, "○ ols_loss  Not started."),
        ({"ols_loss": ols_loss}, "✓ ols_loss"),
        ({"ols_loss": lambda *given: 2 * ols_loss(*given)}, "✗ ols_loss  Your result is twice"),
    ],
)
def test_verdict_is_printed(notebook, start, capsys):
    run_check(**notebook)
    assert capsys.readouterr().out.startswith(start)


def test_a_failure_points_to_the_failing_function_that_it_calls(monkeypatch, capsys):
    monkeypatch.setattr(selfcheck, "_failing", {"residuals"})
    run_check(ols_loss=eval("lambda *given: residuals()", {"residuals": float}))
    assert "It calls `residuals`, which fails its own" in capsys.readouterr().out


def test_validate_fails_only_where_the_self_check_fails(monkeypatch):
    monkeypatch.setenv("NBGRADER_VALIDATING", "1")
    run_check(ols_loss=ols_loss)
    with pytest.raises(selfcheck.SelfCheckFailed, match="Not started"):
        run_check()


def test_a_harmless_division_by_zero_does_not_warn(recwarn):
    run_check(ols_loss=lambda *given: min(ols_loss(*given), 1 / np.float64(0)))
    assert not recwarn
