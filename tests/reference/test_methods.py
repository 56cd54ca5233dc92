"""`METHODS`: equal to the plain contracts, safe on anyone's data, and robust where it claims."""

from functools import partial

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose

from course_utils import reference as ref
from course_utils.reference import ATTACKS, METHODS, geometry
from course_utils.reference.least_squares import Problem
from course_utils.reference.projections import top_projections
from course_utils.reference.quick_ridge import QuickRidge
from course_utils.reference.robust_gradient import RobustGradient

OURS = [name for name in METHODS if not name.startswith("sklearn")]
LAM = 0.3

pytestmark = pytest.mark.filterwarnings("error")


def error(method, data, eps):
    return norm(METHODS[method](data.X, data.y, LAM, eps) - data.w_star)


def oracle_error(data):
    X, y, w_star, corrupt = data
    return norm(ref.ridge(X[~corrupt], y[~corrupt], LAM) - w_star)


def gradient_scores(w, X, y):
    return ref.l2_scores(w, ref.sample_gradients(w, X, y), y)


@pytest.mark.parametrize("attack", ATTACKS)
@pytest.mark.parametrize("d", [10, 70])
@pytest.mark.parametrize(
    ("method", "score"),
    [
        ("l2_filter", ref.l2_scores),
        ("loss_filter", lambda w, X, y: (X @ w - y) ** 2),
        ("gradient_filter", gradient_scores),
        ("sever", ref.sever_scores),
    ],
)
def test_a_tuned_filter_drops_the_rows_that_the_plain_one_does(attack, d, method, score):
    X, y, _, _ = ATTACKS[attack](400, d, 0.1)
    plain = ref.filter_and_fit(X, y, partial(ref.ridge, lam=LAM), score, int(0.05 * len(y)))
    assert_allclose(METHODS[method](X, y, LAM, 0.1), plain, atol=1e-8)


@pytest.mark.parametrize("attack", ATTACKS)
def test_tuned_rgd_errs_as_much_as_the_plain_one(attack):
    samples = [ATTACKS[attack](400, 40, 0.1, seed=seed) for seed in range(3)]
    plain = [norm(ref.rgd(data.X, data.y, LAM, 0.1) - data.w_star) for data in samples]
    tuned = [error("rgd", data, 0.1) for data in samples]
    assert np.mean(tuned) == pytest.approx(np.mean(plain), rel=0.1)


def test_the_hybrid_errs_as_much_as_the_plain_one():
    data = ref.high_variance(400, 10, 0.1)
    learner = partial(ref.rgd, lam=LAM, eps=0.1)
    plain = ref.filter_and_fit(data.X, data.y, learner, ref.sever_scores, 20)
    assert error("sever_rgd", data, 0.1) == pytest.approx(norm(plain - data.w_star), rel=0.15)


def test_a_fresh_fast_robust_mean_is_the_exact_one():
    X, y, w_star, _ = ref.high_variance(299, 9, eps=0.1)
    eps = 4.5 / 299  # drops four rows a level, so that each median is of an odd count
    exact = ref.robust_mean(ref.sample_gradients(w_star / 2, X, y), eps)
    assert_allclose(RobustGradient(Problem(X, y, 0), eps)(w_star / 2), exact, atol=1e-4)


def test_lanczos_finds_the_top_subspace():
    X, y, w_star, corrupt = ref.aligned(300, 70)
    G = ref.sample_gradients(-w_star, X[~corrupt], y[~corrupt])
    U, singular, _ = np.linalg.svd(G - G.mean(axis=0), full_matrices=False)
    fast = top_projections(Problem(X, y, 0), -w_star, ~corrupt, k=3)
    assert_allclose(norm(fast, axis=1), norm(U[:, :3] * singular[:3], axis=1), atol=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_lanczos_finds_a_direction_that_only_the_short_gradients_have(seed):
    X = np.zeros((400, 70))
    X[:41, 1:], X[41:, 0] = np.random.default_rng(seed).normal(size=(41, 69)), 1
    X[41:] *= 1.2 * norm(X[:41], 2) / norm(X[41:])
    X, y, w = np.vstack([X, -X]), np.ones(800), np.zeros(70)
    fast = top_projections(Problem(X, y, 0), w, y > 0)[:, 0]
    assert_allclose(fast**2, ref.sever_scores(w, X, y), atol=1e-2)


def changed(array, index, value):
    array[index] = value
    return array


WIDE_TABLES = {
    "plain": lambda X, y: (X, y),
    "exact": lambda X, y: (X, X.sum(axis=1)),
    "no signal": lambda X, y: (X, 0 * y),
    "tiny": lambda X, y: (1e-50 * X, y),
    "huge": lambda X, y: (1e50 * X, y),
    "column that underflows": lambda X, y: (X * changed(np.ones(70), 0, 1e-22), y),
    "repeated column": lambda X, y: (X[:, [0, *range(69)]], y),
    "nearly repeated column": lambda X, y: (changed(X, np.s_[:, 0], X[:, 1] + X[:, 0] / 500), y),
    "huge rows": lambda X, y: (changed(X, np.s_[:5], 1e12 * X[:5]), y),
    "huge labels": lambda X, y: (X, changed(y, np.s_[:5], 1e30)),
    "fewer rows than columns": lambda X, y: (X[:50], y[:50]),
}


@pytest.mark.parametrize("table", WIDE_TABLES)
def test_float32_costs_the_quick_ridge_no_accuracy(table):
    X, y = WIDE_TABLES[table](*ref.aligned(300, 70, eps=0)[:2])
    learner, rows = QuickRidge(Problem(X, y, 0)), np.arange(len(y)) >= 5
    learner.fit(np.ones(len(y), dtype=bool))
    exact = ref.ridge(X[rows], y[rows], 0)
    assert_allclose(learner.refine(learner.fit(rows), rows), exact, rtol=1e-7)


def test_an_ordinary_wide_table_needs_no_exact_fit(monkeypatch):
    data = ref.high_variance(400, 70)
    monkeypatch.delattr(Problem, "ridge")
    assert error("sever", data, 0.1) < 2 * oracle_error(data)


def test_huge_rows_leave_no_trace_once_dropped():
    X, y, _, corrupt = ref.high_variance(200, 5)
    X[corrupt] *= 1e12
    problem = Problem(X, y, LAM)
    problem.ridge(problem.all_rows)
    assert_allclose(problem.ridge(~corrupt), ref.ridge(X[~corrupt], y[~corrupt], LAM))


@pytest.mark.parametrize("method", OURS)
@pytest.mark.parametrize("scale", [2.0**-70, 2.0**70])
def test_rescaling_x_rescales_the_fit(method, scale):
    X, y, _, _ = ref.aligned(100, 4)
    scaled = METHODS[method](scale * X, y, LAM * scale**2, 0.1)
    assert_allclose(scaled * scale, METHODS[method](X, y, LAM, 0.1), atol=1e-6)


@pytest.mark.parametrize("method", OURS)
@pytest.mark.parametrize(
    "attack",
    [ref.high_variance, partial(ref.aligned, alpha=0.45), partial(ref.aligned, alpha=0.05)],
)
def test_nothing_diverges_when_half_the_rows_are_corrupt(method, attack):
    data = attack(200, 8, 0.5)
    assert error(method, data, 0.5) < 3 * norm(data.w_star)


@pytest.mark.parametrize("method", OURS)
def test_degenerate_data_gets_a_bounded_fit_and_is_left_unchanged(method):
    A = np.random.default_rng(0).normal(size=(12, 34))
    for X in A, A[:1], A[:, :1], A[:, [0, 0, 1]], 0 * A, 1 + 0 * A:
        y = X.sum(axis=1)
        X.flags.writeable = y.flags.writeable = False
        assert norm(METHODS[method](X, y, 0, 0.5)) < 1000


@pytest.mark.parametrize("method", METHODS)
def test_clean_data_is_fitted_even_as_lists(method):
    if method not in OURS:
        pytest.importorskip("sklearn")
    X, y, w_star, _ = ref.aligned(200, 3, eps=0)
    assert norm(METHODS[method](X.tolist(), y.tolist(), LAM, 0) - w_star) < 0.05


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"X": [1, 2]}, r"X must have shape \(n, d\)"),
        ({"y": [[1], [2]]}, r"y must have shape \(2,\)"),
        ({"y": [1, 2, 3]}, r"y must have shape \(2,\)"),
        ({"X": [[1], [np.nan]]}, "X contains NaN"),
        ({"y": [1, -np.inf]}, "y contains NaN or infinity"),
        ({"X": [[1], [1e200]]}, "rescale"),
        ({"X": [["a"], ["b"]]}, "X must be a dense array of real numbers"),
        ({"y": [1j, 2]}, "complex"),
        ({"lam": -1}, "lam must"),
        *(({"eps": eps}, r"eps must lie in \[0, 0.5\]") for eps in (-0.1, 0.51, np.nan)),
    ],
)
def test_bad_input_is_named(bad, message):
    for method in METHODS.values():
        with pytest.raises(ValueError, match=message):
            method(**{"X": [[1], [2]], "y": [1, 2], "lam": 1, "eps": 0.1} | bad)


@pytest.mark.parametrize(
    ("method", "attack"),
    [
        ("sever_randomized", "aligned"),
        ("sever_randomized", "high_variance"),
        ("sever_subspace", "high_variance"),
    ],
)
def test_the_variants_of_sever_come_near_the_oracle(method, attack):
    data = ATTACKS[attack](eps=0.1)
    assert error(method, data, 0.1) < 1.5 * oracle_error(data)


@pytest.mark.parametrize("method", ["ransac", "rgd_median_of_means"])
def test_a_few_wild_labels_do_not_move(method):
    data = ref.aligned(400, 3, eps=0)
    data.y[:3] = 1000
    assert error(method, data, 0) < 0.05 < 1 < error("ridge", data, 0)


@pytest.mark.parametrize("attack", ATTACKS)
@pytest.mark.parametrize("eps", [0, 0.1, 0.25, 0.4])
@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_spectral_trim_matches_the_oracle_on_shuffled_rescaled_rows(attack, eps, scale):
    data = ATTACKS[attack](eps=eps)
    order = np.random.default_rng(0).permutation(len(data.y))
    w = METHODS["spectral_trim"](scale * data.X[order], scale * data.y[order], LAM * scale**2, 0)
    assert norm(w - data.w_star) <= (1.25 if eps else 1.05) * oracle_error(data)


def test_spectral_trim_is_not_outvoted_by_a_cluster_tighter_than_the_noise():
    data = ref.aligned(1000, 100, eps=0.25, sigma=0.5)
    assert error("spectral_trim", data, 0) <= 1.25 * oracle_error(data)


def test_spectral_trim_s_votes_and_first_cut_do_not_depend_on_the_coordinates():
    X, y, _, corrupt = ref.high_variance(200, 5)
    assert_allclose(geometry.leverages(Problem(X, y, 0)), np.diag(X @ np.linalg.pinv(X)))
    assert_allclose(geometry.remoteness(X + 100), geometry.remoteness(X))
    assert not METHODS["spectral_trim"](0 * X, y, LAM, 0).any()
    assert geometry.remoteness(X)[~corrupt].max() <= 1


def test_randomized_sever_leaves_clean_data_alone_and_keeps_to_its_budget(monkeypatch):
    X, y, _, _ = ref.aligned(300, 40, eps=0)
    assert_allclose(METHODS["sever_randomized"](X, y, LAM, 0.2), ref.ridge(X, y, LAM))
    sizes, fit = [], Problem.ridge
    monkeypatch.setattr(Problem, "ridge", lambda p, rows: sizes.append(rows.sum()) or fit(p, rows))
    error("sever_randomized", ref.high_variance(500, 10, eps=0.3), eps=0.05)
    assert min(sizes) == 450


def test_the_fast_robust_mean_starts_afresh_after_a_long_move():
    X, y, w_star, _ = ref.aligned(400, 40, eps=0)
    used, fresh = (RobustGradient(Problem(X, y, 0), 0.1) for _ in range(2))
    used(3 * w_star)
    assert_allclose(used(-w_star), fresh(-w_star))


def test_ransac_judges_inliers_by_the_spread_of_the_labels_and_not_their_size():
    rng = np.random.default_rng(0)
    X = rng.normal(100, 1, (200, 1))
    y = X[:, 0] + 0.1 * rng.normal(size=200)
    y[:3] += [20, 20, 1000]
    assert_allclose(METHODS["ransac"](X, y, 0, 0), ref.ridge(X[3:], y[3:], 0), atol=3e-4)
