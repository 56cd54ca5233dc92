"""`RobustRegressor`: scikit-learn's contract, any units, and the rows that it sets aside."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression
from sklearn.utils.estimator_checks import check_estimator

from course_utils.reference import METHODS, aligned
from course_utils.reference.estimator import RobustRegressor

COEF, INTERCEPT = np.array([2e-4, -300.0, 5.0]), 1000.0
KEEPING_ALL = ("ridge", "rgd", "rgd_median_of_means", "sklearn_huber")


def table(noise=0.1):
    """A large column, a small one, and a flag that is seldom set."""
    rng = np.random.default_rng(0)
    X = np.column_stack(
        [rng.normal(5e5, 1e4, 200), rng.normal(0.2, 0.01, 200), rng.random(200) < 0.1]
    )
    return X, X @ COEF + INTERCEPT + noise * rng.standard_normal(200)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")  # for the array API
@pytest.mark.parametrize(
    "options", [{}, {"fit_intercept": False}, {"method": "sever"}, {"method": "rgd"}], ids=str
)
def test_it_passes_scikit_learn_s_checks(options):
    check_estimator(RobustRegressor(**options))


def test_it_finds_the_fit_and_names_the_corrupt_rows():
    X, y = table()
    y[5:25] += 40
    X[100:120, 0] *= 10
    X[150] = [5e5 + 1e6, 0.2, 0]  # far out, though it agrees with the rest
    y[150] = X[150] @ COEF + INTERCEPT
    model = RobustRegressor().fit(X, y)
    assert_allclose([*model.coef_, model.intercept_], [*COEF, INTERCEPT], rtol=0.02)
    assert list(model.set_aside_) == [*range(5, 25), *range(100, 120), 150]


@pytest.mark.parametrize(("n", "d"), [(15, 2), (36, 6), (60, 20)])
def test_a_small_table_loses_its_corrupt_rows_and_no_others(n, d):
    X, y, _, _ = aligned(n, d, eps=0)
    assert RobustRegressor().fit(X, y).inlier_mask_.all()
    y[:3] += 5
    assert list(RobustRegressor().fit(X, y).set_aside_) == [0, 1, 2]


def test_the_tail_of_a_skewed_column_is_kept():
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(300, 2))
    assert len(RobustRegressor().fit(X, X.sum(axis=1) + rng.normal(size=300)).set_aside_) <= 2


@pytest.mark.parametrize("kind", ["measurements", "flags"])
def test_a_tight_cluster_near_the_data_is_set_aside(kind):
    rng = np.random.default_rng(0)
    X, y = load_diabetes(return_X_y=True, scaled=False)
    if kind == "flags":
        X = 1.0 * (rng.random((300, 4)) < [0.1, 0.2, 0.3, 0.5])
        y = X.sum(axis=1) + 0.3 * rng.normal(size=300)
    m, uphill = len(y) // 5, np.sign((y - y.mean()) @ X)
    X[:m] = X.mean(axis=0) + X.std(axis=0) * (2 * uphill + 0.01 * rng.normal(size=X[:m].shape))
    y[:m] = y.mean() - 2 * y.std()
    kept = RobustRegressor().fit(X, y).inlier_mask_
    assert not kept[:m].any() and kept[m:].mean() > 0.98


def test_identical_rows_that_cost_the_others_nothing_are_kept():
    X, y, _, _ = aligned(300, 4, eps=0)
    X[:90], y[:90] = 0, 5
    model = RobustRegressor().fit(np.column_stack([X, y == 5]), y)
    assert model.inlier_mask_.mean() > 0.98


def test_an_exact_fit_sets_nothing_aside():
    model = RobustRegressor().fit(*table(noise=0))
    assert_allclose(model.coef_, COEF)
    assert model.inlier_mask_.all()


@pytest.mark.parametrize("method", [m for m in METHODS if m not in (*KEEPING_ALL, "sever_rgd")])
def test_the_fit_is_least_squares_on_the_rows_that_it_says_it_kept(method):
    X, y = load_diabetes(return_X_y=True, scaled=False)
    y[:40] += 500
    model = RobustRegressor(method).fit(X, y)
    kept = LinearRegression().fit(X[model.inlier_mask_], y[model.inlier_mask_])
    assert len(model.set_aside_) > 0
    assert_allclose(model.predict(X), kept.predict(X), atol=1e-6)


@pytest.mark.parametrize("method", KEEPING_ALL)
def test_a_method_that_drops_no_row_names_none(method):
    assert RobustRegressor(method).fit(*table()).inlier_mask_.all()


@pytest.mark.parametrize(("fit_intercept", "shift"), [(True, 77), (False, 0)])
def test_units_do_not_matter(fit_intercept, shift):
    X, y = table()
    y[:30] += 40
    other = (X + shift) * [1e-9, -1e9, 1e6]
    one, two = (RobustRegressor(lam=1, fit_intercept=fit_intercept) for _ in range(2))
    one.fit(X, y), two.fit(other, 1e-7 * (y + shift))
    assert_allclose(1e7 * two.predict(other) - shift, one.predict(X))
    assert_array_equal(one.set_aside_, two.set_aside_)
    assert (one.intercept_ != 0) == fit_intercept


def test_constant_and_repeated_columns_of_a_frame_do_no_harm():
    X, y = table()
    frame = pd.DataFrame(X, columns=list("abc")).assign(one=1, again=X[:, 1], c=X[:, 2] > 0)
    model = RobustRegressor().fit(frame, pd.Series(y))
    assert model.score(frame, y) > 0.99 and model.feature_names_in_[-1] == "again"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "trim"}, "one of ridge, .*not 'trim'"),
        ({"eps": 10}, "eps"),
        ({"lam": -1}, "lam"),
    ],
)
def test_a_bad_setting_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        RobustRegressor(**options).fit(*table())


def test_only_the_estimator_needs_scikit_learn():
    code = (
        "import sys; sys.modules['sklearn'] = None; from course_utils.reference import METHODS;"
        "print(METHODS['spectral_trim']([[1]], [2], 0, 0)); import course_utils.reference.estimator"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "[2.]\n" and "pip install --upgrade scikit-learn" in done.stderr
