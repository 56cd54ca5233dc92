"""The two attacks do what they say."""

import json
import subprocess
import sys

import numpy as np
import pytest

from course_utils.reference import ATTACKS, aligned, high_variance, ridge
from tests.toy import ROOT


@pytest.mark.parametrize("attack", ATTACKS)
@pytest.mark.parametrize("eps", [0, 0.07, 0.5])
def test_the_adversary_owns_eps_and_the_rest_is_clean(attack, eps):
    X, y, w_star, corrupt = ATTACKS[attack](5000, 6, eps, sigma=0.3)
    assert corrupt.mean() == pytest.approx(eps, abs=1.9e-4)
    assert np.std((X @ w_star - y)[~corrupt]) == pytest.approx(0.3, rel=0.05)


@pytest.mark.parametrize("attack", ATTACKS)
def test_students_draw_the_reference_s_data_from_the_same_seed(attack):
    """The released copy runs in an interpreter of its own, as a student's does."""
    code = f"from labkit import attacks; print(attacks.{attack}(9, 2, seed=1).X.tolist())"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT / "release/rgd_sever")
    assert np.array_equal(json.loads(printed), ATTACKS[attack](9, 2, seed=1).X)
    assert not np.array_equal(json.loads(printed), ATTACKS[attack](9, 2, seed=2).X)


def test_junk_has_spread_d_and_label_zero():
    X, y, _, corrupt = high_variance(d=20)
    assert X[corrupt].std() == pytest.approx(20, rel=0.05)
    assert not y[corrupt].any()


@pytest.mark.parametrize(("beta", "zero"), [(None, True), (5.0, False)])
def test_the_aligned_attack_drives_ridge_to_zero_when_alpha_is_beta(beta, zero):
    X, y, _, _ = aligned(alpha=2.0, beta=beta)
    assert (np.linalg.norm(ridge(X, y, 0.3)) < 0.01) == zero


@pytest.mark.parametrize("bad", [{"eps": 0.6}, {"n": 0}, {"sigma": -1}, {"alpha": 0}])
def test_a_bad_setting_is_named(bad):
    with pytest.raises(ValueError, match=rf"\b{next(iter(bad))}\b"):
        aligned(**bad)


def test_the_aligned_attack_s_truth_has_about_unit_length():
    assert np.linalg.norm(aligned(20, 900).w_star) == pytest.approx(1, rel=0.1)
