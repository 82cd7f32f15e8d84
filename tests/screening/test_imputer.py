import pickle

import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator
from sklearn.pipeline import make_pipeline

import kendall_ext as ke
from helpers.estimator_contract import scikit_learn_checks
from helpers.reference import labelled_shapes, random_shapes, reposed

KERNELS = {1: "cubic", 2: "thin_plate_spline", 3: "linear", 4: "linear"}


@pytest.mark.parametrize("m", KERNELS)
def test_agrees_with_scipy_and_keeps_what_is_present(m):
    X = reposed(random_shapes(m, 40, 14, m, spread=0.05))
    imputer = pickle.loads(pickle.dumps(ke.LandmarkImputer().fit(X)))
    rng = np.random.default_rng(0)
    X[rng.random((40, 14)) < 0.15] = np.nan
    X[rng.random(X.shape) < 0.03] = np.nan
    filled = imputer.transform(X)
    there = ~np.isnan(X)
    assert np.array_equal(filled[there], X[there])
    for i, c in np.ndindex(40, m):
        known = there[i, :, c]
        spline = RBFInterpolator(imputer.mean_[known], X[i, known, c], kernel=KERNELS[m], degree=1)
        np.testing.assert_allclose(filled[i, :, c], spline(imputer.mean_), atol=1e-7)


@pytest.mark.parametrize("case", ["plain", "flat", "collinear", "repeated landmark"])
def test_a_copy_of_the_mean_is_restored(case):
    shape = random_shapes(0, 1, 9, 3)[0]
    shape *= {"flat": [1, 1, 0], "collinear": [1, 0, 0]}.get(case, 1)
    if case == "repeated landmark":
        shape[8] = shape[2]
    truth = reposed(np.tile(shape, (5, 1, 1)))
    X = truth.copy()
    X[0, [2, 4]] = X[1, 5] = np.nan
    np.testing.assert_allclose(ke.LandmarkImputer().fit_transform(X), truth, atol=1e-6)


def test_hopeless_specimens_are_named():
    shape = np.array([[0, 0], [1, 0], [2, 0], [3, 0], [1, 2], [2, -1.0]])
    imputer = ke.LandmarkImputer().fit(shape[None])
    X = np.array([shape, shape])
    X[1, 4:] = np.nan
    with pytest.raises(ValueError, match=r"specimen 1 .* collinear"):
        imputer.transform(X)
    with pytest.raises(ValueError, match="no complete specimen"):
        imputer.fit(X[1:])
    X[1, 2:] = np.nan
    with pytest.raises(ValueError, match="specimen 1 has only 2"):
        imputer.transform(X)
    X[1, 0] = np.inf
    for method in (imputer.fit, imputer.transform):
        with pytest.raises(ValueError, match="specimen 1 has infinity"):
            method(X)


def test_flat_rows_in_a_pipeline():
    X, y = labelled_shapes(0, 40, k=8, separation=0.5, spread=0.05)
    X[::3, 2] = np.nan
    rows = X.reshape(40, -1)
    model = make_pipeline(ke.LandmarkImputer(n_dim=3), ke.ShapeKNeighborsClassifier(n_dim=3))
    assert model.fit(rows, y).score(rows, y) == 1
    expected = ke.LandmarkImputer().fit_transform(X).reshape(40, -1)
    assert np.array_equal(model[0].transform(rows), expected)
    assert len(model[0].get_feature_names_out()) == 24


@pytest.mark.parametrize(("estimator", "check"), scikit_learn_checks(ke.LandmarkImputer()))
def test_scikit_learn_contract(estimator, check):
    check(estimator)
