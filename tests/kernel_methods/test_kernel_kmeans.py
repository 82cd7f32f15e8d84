import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

import kendall_ext as ke
from helpers import reference as ref
from helpers.estimator_contract import scikit_learn_checks


@given(st.integers(0, 999), st.integers(1, 12), st.sampled_from(["gaussian", "polynomial"]))
def test_the_objective_never_rises_and_ends_at_a_fixed_point(seed, n_clusters, kernel):
    X = ref.random_shapes(seed, 60, 4, 2 + seed % 2, spread=0.4)
    model = ke.ShapeKernelKMeans(n_clusters, kernel=kernel, n_init=1, random_state=seed).fit(X)
    assert (np.diff(model.inertia_path_) < 0).all()
    K = ref.kernel_matrix(X, X, kernel, model.gamma_) / (model.kernel_divisor_ or 1)
    weights = np.eye(n_clusters)[model.labels_] / np.bincount(model.labels_)
    squared = np.diag(K)[:, None] - 2 * K @ weights + np.diag(weights.T @ K @ weights)
    assert_allclose(model.transform(X) ** 2, squared, atol=1e-10)
    assert_array_equal(model.labels_, squared.argmin(axis=1))
    assert_array_equal(model.predict(X), model.labels_)
    assert_allclose([model.inertia_, -model.score(X)], squared.min(axis=1).sum())


def test_the_linear_kernel_does_as_well_as_k_means_on_the_invariants():
    X, _ = ref.labelled_shapes(0, 200, n_classes=4, separation=0.2)
    model = ke.ShapeKernelKMeans(4, kernel="linear").fit(X)
    peer = KMeans(4, n_init=10, tol=0, random_state=0).fit(ref.invariants(X))
    assert_allclose(model.inertia_ * model.kernel_divisor_, peer.inertia_, rtol=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_it_recovers_the_houses_when_size_counts(seed):
    X, y = ke.datasets.make_houses(random_state=seed)
    model = ke.ShapeKernelKMeans(8, size_weight=1, random_state=seed).fit(
        ref.reposed(X, resize=False)
    )
    assert_array_equal(model.labels_, y)
    assert_array_equal(model.predict(model.cluster_centers_), np.arange(8))


def test_centres_are_the_mean_shapes_facing_one_way():
    X, _ = ref.labelled_shapes(1, 90, n_classes=3, separation=0.2, spread=0.05)
    model = ke.ShapeKernelKMeans(3).fit(X)
    centers = model.cluster_centers_
    means = [ke.frechet_mean(X[model.labels_ == c]) for c in range(3)]
    assert ke.distance(centers, means).max() < 1e-9
    assert_allclose(ke.align(centers, centers[0]), centers, atol=0.02)


@pytest.mark.parametrize("n_clusters", [2, 5, 12])
def test_no_cluster_is_empty_even_with_too_few_distinct_shapes(n_clusters):
    X = ref.random_shapes(0, 3, 5, 2)[np.arange(12) % 3]
    assert len(set(ke.ShapeKernelKMeans(n_clusters).fit_predict(X))) == n_clusters


def test_restarts_help_and_threads_change_nothing():
    X = ref.random_shapes(2, 400, 5, 3)
    one, serial, parallel = (
        ke.ShapeKernelKMeans(n_init=n_init, n_jobs=n_jobs).fit(X)
        for n_init, n_jobs in [(1, 1), (20, 1), (20, 3)]
    )
    assert serial.inertia_ < one.inertia_
    assert_array_equal(serial.inertia_path_, parallel.inertia_path_)


def test_limits_are_reported():
    X = ref.random_shapes(2, 300, 5, 3)
    with pytest.warns(ConvergenceWarning, match="max_iter=1") as caught:
        ke.ShapeKernelKMeans(max_iter=1).fit(X)
    assert caught[0].filename == __file__
    with pytest.raises(ValueError, match="n_clusters must be from 1 to n_samples=5"):
        ke.ShapeKernelKMeans(6).fit(X[:5])


@pytest.mark.parametrize(("estimator", "check"), scikit_learn_checks(ke.ShapeKernelKMeans(3)))
def test_scikit_learn_contract(estimator, check):
    check(estimator)
