import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

import kendall_ext as ke
from helpers import reference as ref
from helpers.estimator_contract import scikit_learn_checks
from kendall_ext._kernel_methods import tuning
from kendall_ext._kernel_methods.held_out import Folds
from kendall_ext._kernel_methods.ridge_solvers import (
    exact_spectrum,
    solve_by_cholesky,
    solve_in_span,
    span_spectrum,
)
from kendall_ext._kernel_methods.span import Span
from kendall_ext._kernel_methods.targets import Sample


def regression(seed, n, noise=0.1, k=5, m=3):
    """Two smooth functions of shape, with unit variance, and noise."""
    X = ref.random_shapes(seed, n, k, m, spread=0.2)
    Z = ke.preshape(X)
    y = np.column_stack([np.linalg.norm(Z[:, 0] - Z[:, j], axis=1) for j in (1, 2)])
    y = (y - y.mean(axis=0)) / y.std(axis=0)
    return ref.reposed(X), y + noise * np.random.default_rng(seed + 1).normal(size=y.shape)


@pytest.mark.parametrize("m", [2, 3, 4])
@pytest.mark.parametrize("allow_reflection", [False, True])
def test_it_is_scikit_learns_kernel_ridge_on_the_invariants(m, allow_reflection):
    X, y = regression(0, 60, k=6, m=m)
    rho = ref.invariants(X, allow_reflection)
    model = ke.ShapeKernelRidge(
        alpha=0.03, gamma=7.0, fit_intercept=False, allow_reflection=allow_reflection
    )
    peer = KernelRidge(alpha=0.03, kernel="rbf", gamma=7.0).fit(rho[:40], y[:40])
    assert_allclose(model.fit(X[:40], y[:40]).predict(X[40:]), peer.predict(rho[40:]), atol=1e-10)


def test_the_intercept_is_not_penalised():
    X, y = regression(1, 60)
    model = ke.ShapeKernelRidge(alpha=2.0, kernel="linear").fit(X[:40], y[:40, 0] + 1000)
    rho = ref.invariants(X) / np.sqrt(model.kernel_divisor_)
    peer = Ridge(alpha=2.0).fit(rho[:40], y[:40, 0] + 1000)
    assert_allclose(model.predict(X[40:]), peer.predict(rho[40:]), atol=1e-9)


def refitted(K, y, weights, alpha, centered, groups):
    """Each group's predictions from the normal equations of the others."""
    expected = np.empty_like(y)
    for group in np.unique(groups):
        out = groups == group
        ridge = np.diag(alpha / weights[~out])
        system = np.pad(K[~out][:, ~out] + ridge, (0, 1), constant_values=centered)
        system[-1, -1] = not centered
        duals = np.linalg.solve(system, np.pad(y[~out], ((0, 1), (0, 0))))
        expected[out] = K[out][:, ~out] @ duals[:-1] + duals[-1]
    return expected


@given(
    st.integers(0, 999),
    st.booleans(),
    st.booleans(),
    st.sampled_from([0, 3, 8]),
    st.sampled_from([1e-3, 0.1, 30.0]),
    st.sampled_from([3, 14]),
)
def test_held_out_predictions_equal_refits(seed, centered, weighted, n_groups, alpha, rank):
    X, y = regression(seed, 14)
    rng = np.random.default_rng(seed)
    groups = np.r_[0, 1, rng.integers(0, n_groups, 12)] if n_groups else np.arange(14)
    weights = rng.uniform(0.2, 3, 14) if weighted else np.ones(14)
    sample = Sample(np.arange(14), X, y, weights, Folds(groups))
    spans = [Span(ke.ShapeKernelRidge()._kernel(5.0), X, weights, rank, seed, 1) for _ in range(2)]
    for span in spans:
        span.grow(rank)
    columns = ref.kernel_matrix(X, X[span.pivots], gamma=5.0)
    K = columns @ np.linalg.solve(columns[span.pivots], columns.T)
    expected = refitted(K, y, weights, alpha, centered, groups)

    whitening, moments = span.whitening(), span.sample_moments(y)
    for values, solution in [
        (K, solve_by_cholesky(K.copy(), y, alpha, centered, sample.folds, weights)),
        (columns, solve_in_span(span.features, whitening, moments, alpha, centered, sample)),
    ]:
        assert_allclose(solution.held_out, expected, atol=1e-8)
        fitted = values @ solution.coefficients + solution.intercept
        assert_allclose(solution.fitted, fitted, atol=1e-8)
    for spectrum in (
        exact_spectrum(K.copy(), sample, centered),
        span_spectrum(spans[0], sample, centered),
    ):
        found = np.stack(next(spectrum.predictions(np.array([1.0, alpha]))))
        assert_allclose(found[:, :, 1], [fitted, expected], atol=1e-8)


@pytest.mark.parametrize("fit_intercept", [False, True])
def test_leave_one_out_is_offered_where_it_equals_refits(fit_intercept):
    X, y = regression(2, 20)
    y = y[:, 0] + 5
    model = ke.ShapeKernelRidge(alpha=0.01, gamma=3.0, fit_intercept=fit_intercept)
    refits = [
        clone(model).fit(np.delete(X, i, 0), np.delete(y, i)).predict(X[i])[0] for i in range(20)
    ]
    assert_allclose(model._leave_one_out(X, y), refits, atol=1e-10)
    for options in ({"alpha": "auto"}, {"gamma": "auto"}, {"kernel": "linear"}):
        assert clone(model).set_params(**options)._leave_one_out(X, y) is None


@pytest.mark.parametrize("kernel", ["gaussian", "laplacian", "linear", "polynomial"])
def test_the_defaults_learn_and_the_chosen_values_give_the_same_model(kernel):
    X, y = regression(3, 300)
    model = ke.ShapeKernelRidge(kernel=kernel).fit(X[:150], y[:150])
    assert model.score(X[150:], y[150:]) > 0.95
    again = ke.ShapeKernelRidge(kernel=kernel, alpha=model.alpha_, gamma=model.gamma_ or "scale")
    assert_allclose(again.fit(X[:150], y[:150]).predict(X), model.predict(X), atol=1e-6)


def test_the_units_of_each_target_do_not_matter():
    X, y = regression(4, 80)
    scale, offset = np.array([1e-9, 1e6]), np.array([0, 1e9])
    plain, scaled = (ke.ShapeKernelRidge().fit(X, t).predict(X) for t in (y, y * scale + offset))
    assert_allclose((scaled - offset) / scale, plain, atol=1e-8)


def test_a_constant_target_is_predicted():
    X, _ = regression(4, 20)
    assert_allclose(ke.ShapeKernelRidge().fit(X, np.full(20, 3.0)).predict(X), 3)


def test_a_large_set_is_tuned_on_a_sample_and_fitted_whole(monkeypatch):
    monkeypatch.setattr(tuning, "_FEWEST_TUNED", 50)
    X, y = regression(5, 200)
    model = ke.ShapeKernelRidge().fit(X, y)
    fixed = ke.ShapeKernelRidge(alpha=model.alpha_, gamma=model.gamma_).fit(X, y)
    assert_array_equal(model.predict(X), fixed.predict(X))
    assert model.score(X, y) > 0.95


def test_replicates_are_found_and_do_not_cause_overfitting():
    X, y = regression(6, 260, noise=1.0)
    copies = np.tile(ke.preshape(X[:60]), (3, 1, 1))
    copies += 1e-3 * np.random.default_rng(0).normal(size=copies.shape)
    found = ke.find_replicates(copies)
    assert_array_equal(found, np.tile(np.arange(60), 3))
    once = ke.ShapeKernelRidge().fit(X[:60], y[:60]).score(X[60:], y[60:])
    thrice, singly = (
        ke.ShapeKernelRidge().fit(copies, np.tile(y[:60], (3, 1)), groups).score(X[60:], y[60:])
        for groups in (None, np.arange(180))
    )
    assert thrice > once - 0.02
    assert singly < once - 0.1


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"alpha": 0}, {}, "alpha must be 'auto' or a positive"),
        ({"alpha": "best"}, {}, "alpha must be 'auto' or a positive"),
        ({"gamma": "best"}, {}, "gamma must be 'auto', 'scale' or a number"),
        ({"alpha": 1e-300, "kernel": "linear"}, {}, "lost in the kernel matrix's rounding"),
        ({"alpha": 1e-18}, {}, "lost in the kernel matrix's rounding"),
        ({}, {"y": np.r_[np.zeros(7), np.nan, np.zeros(32)]}, "specimen 7"),
        ({}, {"y": np.zeros(39)}, r"y must have shape \(40,\)"),
        ({}, {"groups": np.zeros(40)}, "one group"),
        ({}, {"groups": [1, 2]}, r"groups must have shape \(40,\)"),
    ],
)
def test_bad_input_is_named(options, arguments, message):
    X, y = regression(0, 40)
    with pytest.raises(ValueError, match=message):
        ke.ShapeKernelRidge(**options).fit(X, **{"y": y, **arguments})


@pytest.mark.parametrize(("estimator", "check"), scikit_learn_checks(ke.ShapeKernelRidge()))
def test_scikit_learn_contract(estimator, check):
    check(estimator)
