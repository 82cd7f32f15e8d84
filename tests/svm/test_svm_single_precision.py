"""Large problems take single-precision rows, and must still meet tol on the exact kernel."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import ConvergenceWarning

import kendall_ext as ke
from helpers import reference as ref

N = 2300  # Above the size up to which the solver takes plain steps in float64.


def sample(name):
    X, y = ref.labelled_shapes(3, N, k=5, m=2 if name == "2-D" else 3)
    if name == "flat":
        X[..., 2] = 0
    if name == "conflicting copies":
        X[1::2], y[1::2] = X[::2], np.where(np.arange(N // 2) % 5, y[::2], 1 - y[::2])
    if name == "outliers":
        X[::100] = np.random.default_rng(0).normal(size=X[::100].shape)
    return X, y


def check_gap(model, X, target, lower, upper, epsilon=0.0):
    """The gap from float64 predictions is the reported one, and the intercept lies within it."""
    decide = getattr(model, "decision_function", model.predict)
    beta = np.zeros(N)
    beta[model.support_] = model.dual_coef_[0]
    residual = target - decide(X)
    highest = (residual - epsilon * np.where(beta >= 0, 1, -1))[beta < upper].max()
    lowest = (residual - epsilon * np.where(beta > 0, 1, -1))[beta > lower].min()
    noise = 1e-13 * np.abs(beta).sum() + 1e-12
    assert max(highest - lowest, 0) == pytest.approx(np.max(model.gap_), abs=noise)
    assert min(highest, lowest) - noise <= 0 <= max(highest, lowest) + noise
    assert abs(beta.sum()) < noise
    return highest - lowest - noise


@pytest.mark.parametrize("tol", [1e-3, 1e-9])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("plain", {}),
        ("2-D", {"allow_reflection": True}),
        ("flat", {"size_weight": 0.01}),
        ("conflicting copies", {}),
        ("outliers", {}),
        ("plain", {"C": 1e-4}),
        ("plain", {"C": 1e3, "gamma": 0.01}),
        ("plain", {"gamma": 1e5}),
        ("plain", {"orientation_weight": 0.01}),
    ],
    ids=str,
)
def test_a_classifier_meets_its_tolerance(name, options, tol):
    X, y = sample(name)
    model = ke.ShapeSVC(tol=tol, **options).fit(X, y)
    assert check_gap(model, X, 2.0 * y - 1, model.C * (y - 1), model.C * y) < tol


@pytest.mark.parametrize("tol", [1e-3, 1e-9])
def test_a_regression_meets_its_tolerance(tol):
    X, y = sample("plain")
    model = ke.ShapeSVR(1.0, epsilon=0.2, tol=tol).fit(X, y)
    assert check_gap(model, X, y, -1, 1, 0.2) < tol


def test_an_exhausted_budget_reports_the_exact_gap():
    X, y = sample("plain")
    with pytest.warns(ConvergenceWarning):
        model = ke.ShapeSVC(max_iter=300).fit(X, y)
    assert_array_equal(model.n_iter_, [300])
    assert check_gap(model, X, 2.0 * y - 1, 10 * (y - 1), 10 * y) > model.tol


def test_threads_and_cache_change_no_bit_of_the_float64_steps_that_follow():
    X, y = sample("plain")
    first, *others = (
        ke.ShapeSVC(tol=1e-8, n_jobs=n_jobs, cache_size=cache_size).fit(X, y)
        for n_jobs, cache_size in [(1, 1024), (2, 1024), (5, 1)]
    )
    for other in others:
        for name in ("dual_coef_", "intercept_", "n_iter_", "gap_"):
            assert_array_equal(getattr(other, name), getattr(first, name))
