import pickle

import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator
from sklearn.pipeline import make_pipeline

import kendall_ext as ke
from helpers.estimator_contract import scikit_learn_checks
from helpers.reference import labelled_shapes, random_shapes, reposed
from helpers.symmetric import symmetric_sample

KERNELS = {1: "cubic", 2: "thin_plate_spline", 3: "linear", 4: "linear"}


@pytest.mark.parametrize("m", KERNELS)
def test_agrees_with_scipy_and_keeps_what_is_present(m):
    X = reposed(random_shapes(m, 40, 14, m, spread=0.05))
    imputer = pickle.loads(pickle.dumps(ke.LandmarkImputer(method="spline").fit(X)))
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
@pytest.mark.parametrize("method", ["spline", "regression"])
def test_a_copy_of_the_mean_is_restored(case, method):
    shape = random_shapes(0, 1, 9, 3)[0]
    shape *= {"flat": [1, 1, 0], "collinear": [1, 0, 0]}.get(case, 1)
    if case == "repeated landmark":
        shape[8] = shape[2]
    truth = reposed(np.tile(shape, (5, 1, 1)))
    X = truth.copy()
    X[0, [2, 4]] = X[1, 5] = np.nan
    filled = ke.LandmarkImputer(method=method).fit_transform(X)
    np.testing.assert_allclose(filled, truth, atol=1e-6)


def test_hopeless_specimens_are_named():
    shape = np.array([[0, 0], [1, 0], [2, 0], [3, 0], [1, 2], [2, -1.0]])
    imputer = ke.LandmarkImputer().fit(shape[None])
    X = np.array([shape, shape])
    X[1, 4:] = np.nan
    with pytest.raises(ValueError, match=r"specimen 1 .* collinear"):
        imputer.transform(X)
    with pytest.raises(ValueError, match="landmark 4 is missing from every specimen"):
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


@pytest.mark.parametrize("method", ["spline", "regression"])
def test_one_pass_names_all_hopeless_specimens_and_completes_the_rest(method):
    X = random_shapes(0, 30, 8, 3, spread=0.05)
    X[:, :4] = np.arange(4.0)[:, None]
    imputer = ke.LandmarkImputer(method=method).fit(X)
    X = X[:7]
    X[[0, 2, 6], 0] = X[1, 4:] = X[3, 2:] = X[5] = np.nan
    X[4, 1, 1] = np.inf
    filled, faults = imputer._complete(X)
    assert [fault.index for fault in faults] == [1, 3, 4, 5]
    for fault, words in zip(faults, ["collinear", "only 2", "infinity", "only 0"], strict=True):
        assert words in fault.reason
        np.testing.assert_array_equal(filled[fault.index], X[fault.index])
    assert np.array_equal(filled[[0, 2, 6]], imputer.transform(X[[0, 2, 6]]))


def test_the_default_regresses_given_enough_specimens():
    X = random_shapes(0, 10, 8, 2, spread=0.05)
    assert ke.LandmarkImputer().fit(X).method_ == "regression"
    assert ke.LandmarkImputer().fit(X[:9]).method_ == "spline"


@pytest.mark.parametrize("method", ["spline", "regression"])
@pytest.mark.parametrize("pairs", [None, "auto", "table"])
def test_a_saved_imputer_gives_the_same_answers(method, pairs, tmp_path):
    X, table = symmetric_sample(0, 20)
    X[::2, table[0, 0]] = np.nan
    imputer = ke.LandmarkImputer(method=method, pairs=table if pairs == "table" else pairs).fit(X)
    ke.save(imputer, tmp_path / "imputer.kem")
    assert np.array_equal(ke.load(tmp_path / "imputer.kem").transform(X), imputer.transform(X))


@pytest.mark.parametrize(("estimator", "check"), scikit_learn_checks(ke.LandmarkImputer()))
def test_scikit_learn_contract(estimator, check):
    check(estimator)
