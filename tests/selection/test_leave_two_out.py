"""The discriminant's leave-one-out in closed form."""

from importlib import import_module

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import kendall_ext as ke
from helpers import reference as ref
from kendall_ext._kernel_methods import leave_two_out, tuning
from kendall_ext._kernel_methods.held_out import Folds
from kendall_ext._kernel_methods.ridge_solvers import exact_spectrum, solve_by_cholesky
from kendall_ext._kernel_methods.targets import Sample
from kendall_ext._selection.refits import refit


def by_refits(model, X, y, groups):
    labels = np.empty_like(y)
    for code in np.unique(groups):
        out = groups == code
        labels[out] = refit(model, X, y, groups, np.flatnonzero(~out)).predict(X[out])
    return labels


@pytest.fixture
def no_refits(monkeypatch):
    monkeypatch.setattr(import_module("kendall_ext._selection.leave_one_out"), "refit", None)


@given(st.integers(0, 999), st.sampled_from([6, 1000]), st.sampled_from([1e-3, 1.0]))
def test_taking_out_a_fold_equals_a_regression_without_it(seed, n_groups, alpha):
    X = ref.random_shapes(seed, 20, 6, 3, spread=0.2)
    groups = np.r_[0, 0, 1, 1, 2, 2, np.random.default_rng(seed).integers(0, n_groups, 14)]
    Y, K = np.eye(2)[np.arange(20) % 2], ref.kernel_matrix(X, X, gamma=5.0)
    sample = Sample(np.arange(20), X, Y, np.ones(20), Folds(groups))
    maker = exact_spectrum(K.copy(), sample, True).maker(np.array([7.0, alpha]))
    split = leave_two_out._Split.of(sample, groups[-1])
    found = leave_two_out._Smoother(maker, sample, maker.times(slice(None), Y)).without(split)
    kept = split.kept
    fit = solve_by_cholesky(K[np.ix_(kept, kept)], Y[kept], alpha, True, Folds(groups[kept]))
    predicted = K[np.ix_(split.out, kept)] @ fit.coefficients + fit.intercept
    for table, expected in zip(found, (fit.fitted, fit.held_out, predicted), strict=True):
        assert_allclose(table[:, 1], expected, atol=1e-8)


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize(
    "options", [{}, {"gamma": 9.0, "priors": [1, 3, 2]}, {"gamma": 9.0, "alpha": 0.1}], ids=str
)
def test_the_labels_are_those_of_refits(no_refits, options, size):
    X, y = ref.labelled_shapes(0, 60, n_classes=3)
    model, groups, names = (
        ke.ShapeDiscriminant(**options),
        np.arange(60) // size,
        np.array([*"cab"]),
    )
    found = ke.leave_one_out(model, X, names[y], groups=groups)
    assert 0.4 < np.mean(found == names[y]) < 0.95
    assert_array_equal(found, by_refits(model, X, names[y], groups))


def test_a_class_of_one_is_refitted():
    X, y = ref.labelled_shapes(1, 30)
    y[7] = 2
    model = ke.ShapeDiscriminant(gamma=9.0)
    assert_array_equal(ke.leave_one_out(model, X, y), by_refits(model, X, y, np.arange(30)))


@pytest.mark.parametrize("n_centers", [None, 12])
def test_a_specimens_own_label_never_reaches_its_prediction(no_refits, n_centers):
    X, y = ref.random_shapes(0, 30, 6, 3, spread=0.1), np.arange(30) % 3
    model = ke.ShapeDiscriminant(priors=[1, 1, 1], n_centers=n_centers)
    groups = np.arange(30) // 2
    before = ke.leave_one_out(model, X, y, groups=groups)
    for code in range(0, 15, 3):
        out = groups == code
        after = ke.leave_one_out(model, X, np.where(out, (y + 1) % 3, y), groups=groups)
        assert_array_equal(after[out], before[out])


@pytest.mark.parametrize("n_centers", [None, 15])
def test_null_labels_give_chance_when_only_a_sample_is_tuned_on(no_refits, monkeypatch, n_centers):
    monkeypatch.setattr(tuning, "_FEWEST_TUNED", 20)
    y, model = np.arange(60) % 2, ke.ShapeDiscriminant(n_centers=n_centers)
    samples = (ref.random_shapes(seed, 60, 7, 3, spread=0.05) for seed in range(15))
    assert 0.43 < np.mean([ke.leave_one_out(model, X, y) == y for X in samples]) < 0.57
