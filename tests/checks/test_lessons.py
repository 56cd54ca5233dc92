"""What the labs' prose claims of the mathematics, and what `choose_delta`'s measure assumes."""

import numpy as np
import pytest
from pytest import approx

from course_utils import reference
from course_utils.labkit import attacks, huber_goals, scipy_fit
from course_utils.reference import huber


def error(w, data):
    return np.linalg.norm(w - data.w_star)


def test_a_constant_step_arrives_in_14_steps_and_the_default_rule_not_in_500():
    X, y, *_ = huber.generate_data()
    best = huber.huber_loss(huber.huber_minimiser(X, y), X, y)
    curvature, beta, steps = np.linalg.eigvalsh(X.T @ X / len(X)).max(), np.zeros(5), 0
    while huber.huber_loss(beta, X, y) > best + 1e-6 and steps < 500:
        beta, steps = beta - huber.huber_gradient(beta, X, y) / curvature, steps + 1
    assert (curvature, steps) == (approx(1.31, abs=0.005), 14)
    assert huber.subgradient_descent_huber(X, y)[1][-1] - best == approx(0.03, abs=0.005)


@pytest.mark.parametrize(("delta", "spread"), [(0.2, 1), (1.345, 10), (5, 1000)])
def test_the_typical_error_is_that_of_real_fits(delta, spread):
    rng, n, d, squares = np.random.default_rng(0), 300, 4, []
    for _ in range(300):
        noise = rng.normal(0, np.where(np.arange(n) < huber_goals.SHARE * n, spread, 1))
        beta, _ = huber.irls_huber(rng.normal(size=(n, d)), noise, delta, tol=1e-4)
        squares.append(beta @ beta * n / d)
    assert np.mean(squares) ** 0.5 == approx(huber_goals.typical_error(delta, spread), rel=0.06)


def test_the_customary_delta_is_95_percent_efficient():
    assert huber_goals.typical_error(1.345, 1) ** -2 == approx(0.95, abs=0.001)


def test_huber_resists_this_cluster_at_any_eps_but_not_a_longer_one_nor_junk():
    def huber_error(data):
        fit = scipy_fit.huber_fit(data.X, data.y, 0.1345)
        assert fit == approx(huber.huber_minimiser(data.X, data.y, 0.1345), abs=1e-6)
        return error(fit, data)

    for eps in 0.05, 0.25, 0.4:
        errors = [huber_error(attacks.aligned(eps=eps, seed=seed)) for seed in range(5)]
        assert np.median(errors) == approx(0.13, abs=0.005)
    assert huber_error(attacks.aligned(eps=0.25, alpha=1)) > 1
    assert huber_error(attacks.high_variance(eps=0.25)) > 5


def test_rgd_s_fine_print():
    data = attacks.aligned(eps=0.25)
    undefended = error(reference.ridge(data.X, data.y, 0.3), data)
    assert error(reference.rgd(data.X, data.y, 0.3, 0.1), data) > 2 * undefended
    skewed = np.random.default_rng(0).exponential(size=(100_000, 1))
    assert reference.robust_mean(skewed, 0.1) == approx(0.74, abs=0.005)
