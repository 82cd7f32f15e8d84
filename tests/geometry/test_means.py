"""The Fréchet mean, GPA and TangentSpace."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kendall_ext as ke
from helpers.estimator_contract import scikit_learn_checks
from helpers.reference import labelled_shapes, mirrored, random_shapes, reposed


@given(
    st.integers(0, 10**6), st.integers(1, 4), st.sampled_from([1e-9, 0.1, 1, None]), st.booleans()
)
def test_the_gradient_vanishes_at_the_mean_in_any_pose(seed, m, spread, mirror):
    X = random_shapes(seed, 21, 7, m, spread)
    weights = np.random.default_rng(seed).uniform(size=21)
    mean = ke.frechet_mean(X, weights, allow_reflection=mirror)
    logs = ke.log_map(mean, X, allow_reflection=mirror)
    assert np.linalg.norm(np.average(logs, axis=0, weights=weights)) < 1.01e-10
    assert_allclose(ke.align(mean, X[0], allow_reflection=mirror), mean, atol=1e-13)
    assert ke.distance(ke.frechet_mean(reposed(X), weights, allow_reflection=mirror), mean) < 1e-7


def test_weights_repeat_and_remove_specimens():
    X = random_shapes(0, 4, 6, 3, 0.4)
    repeated = ke.frechet_mean(X[[1, 1, 2, 3, 3, 3]])
    assert_allclose(ke.frechet_mean(X, np.array([0, 2, 1, 3]) * 5e307), repeated, atol=1e-9)
    assert_allclose(ke.frechet_mean(X[:2], [3, 1]), ke.geodesic(X[0], X[1], 0.25), atol=1e-9)
    assert_allclose(ke.frechet_mean(X[0]), ke.preshape(X[0]), atol=1e-15)
    for weights in ([0, 0, 0, 0], [1, -1, 1, 1], [1, 1]):
        with pytest.raises(ValueError, match="weights"):
            ke.frechet_mean(X, weights)


@pytest.mark.parametrize("model", [ke.GPA, ke.TangentSpace, ke.PGA])
def test_reflections_and_threads_change_nothing(model):
    X = random_shapes(1, 300, 10, 3, 0.3)
    flipped = np.concatenate([X[:150], mirrored(X[150:])])
    expected = model(allow_reflection=True, n_jobs=1).fit_transform(X)
    assert_allclose(model(allow_reflection=True).fit_transform(flipped), expected, atol=1e-9)
    assert_array_equal(model(allow_reflection=True, n_jobs=3).fit_transform(X), expected)
    with pytest.warns(ConvergenceWarning):
        model(max_iter=2).fit(X)


def test_an_unfinished_mean_warns_at_the_caller():
    with pytest.warns(ConvergenceWarning, match="max_iter") as caught:
        ke.frechet_mean(random_shapes(2, 9, 5, 3), max_iter=2)
    assert caught[0].filename == __file__


def test_the_planar_procrustes_mean_is_the_leading_eigenvector():
    X = random_shapes(3, 30, 6, 2, 0.8)
    z = ke.preshape(X) @ [1, 1j]
    leading = np.linalg.eigh(z.T @ z.conj())[1][:, -1]
    assert ke.distance(ke.GPA().fit(X).mean_, np.c_[leading.real, leading.imag]) < 1e-9


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_the_size_and_shape_mean_is_the_average_of_the_aligned(unit):
    X = reposed(random_shapes(4, 20, 6, 3, 0.3))
    model = ke.GPA(scale=False)
    aligned = model.fit_transform(X * unit) / unit
    assert_allclose(aligned.mean(axis=0), model.mean_ / unit, atol=1e-8)
    assert_allclose(ke.centroid_size(aligned), ke.centroid_size(X))


def test_gpa_aligns_new_specimens_as_it_did_the_training_ones():
    X = random_shapes(5, 20, 6, 3, 0.3)
    model = ke.GPA()
    aligned = model.fit_transform(X)
    assert_array_equal(model.transform(X[7]), aligned[7:8])
    assert_allclose(model.transform(reposed(X)), aligned, atol=1e-13)


def test_tangent_coordinates_keep_distances_from_the_mean_and_invert():
    X = reposed(random_shapes(6, 20, 6, 3, 0.5))
    model = ke.TangentSpace().fit(X[:12])
    flat = model.transform(X)
    assert_allclose(np.linalg.norm(flat, axis=1), ke.distance(X, model.mean_))
    assert ke.distance(model.inverse_transform(flat), X).max() < 1e-13
    assert len(model.get_feature_names_out()) == flat.shape[1]


def test_tangent_space_feeds_a_pipeline():
    X, y = labelled_shapes(7, 60, separation=0.3)
    pipeline = make_pipeline(ke.TangentSpace(), StandardScaler(), LogisticRegression())
    assert cross_val_score(pipeline, X, y, cv=3).mean() > 0.9


class FlatGPA(ke.GPA):
    """scikit-learn's checks compare tables."""

    def transform(self, X):
        return super().transform(X)[..., 0]


@pytest.mark.parametrize(("estimator", "check"), scikit_learn_checks(FlatGPA(), ke.TangentSpace()))
def test_scikit_learn_contract(estimator, check):
    check(estimator)
