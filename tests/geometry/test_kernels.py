import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import kendall_ext as ke
from helpers import reference as ref

KERNELS = ["gaussian", "laplacian", "linear", "polynomial"]


@pytest.mark.parametrize("allow_reflection", [False, True])
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("m", range(1, 7))
def test_closed_form_equals_explicit_invariants(m, kernel, allow_reflection):
    options = {"kernel": kernel, "gamma": 1.7, "allow_reflection": allow_reflection}
    for k, n_x, n_y in [(2, 1, 1), (3, 3, 5), (m + 1, 9, 2), (9, 37, 43)]:
        X, Y = ref.random_shapes(1, n_x, k, m), ref.random_shapes(2, n_y, k, m)
        for other, reference in [(Y, Y), (None, X)]:
            K = ke.kernel_matrix(X, other, n_dim=m, **options)
            assert_allclose(K, ref.kernel_matrix(X, reference, **options), rtol=0, atol=1e-12)


@pytest.mark.parametrize(("k", "m"), [(700, 1), (450, 2), (300, 3), (210, 4), (60, 7), (55, 16)])
def test_many_landmarks_and_dimensions(k, m):
    X = ref.random_shapes(0, 35, k, m, spread=0.5)
    Z = ref.helmert_preshapes(X)
    M = np.einsum("ika,jkb->ijab", Z, Z)
    expected = 0.5 * (M**2).sum(axis=(2, 3)) + np.linalg.det(M)
    assert_allclose(ke.kernel_matrix(X, kernel="linear"), expected, rtol=0, atol=1e-14)


@given(st.integers(0, 999), st.integers(4, 10), st.integers(1, 5), st.sampled_from(KERNELS))
def test_gram_matrices_ignore_pose_and_are_positive_semidefinite(seed, k, m, kernel):
    X = ref.random_shapes(seed, 21, k, m)
    K = ke.kernel_matrix(X, kernel=kernel)
    assert_array_equal(K, K.T)
    assert np.linalg.eigvalsh(K)[0] > -1e-11
    assert_allclose(ke.kernel_matrix(ref.reposed(X, seed), X, kernel), K, rtol=0, atol=1e-11)


@pytest.mark.parametrize("m", [1, 2, 3, 4])
def test_mirror_images_differ_unless_allowed(m):
    X = ref.random_shapes(0, 6, 9, m)
    assert np.diag(ke.kernel_matrix(X, ref.mirrored(X))).max() < 0.999
    same = ke.kernel_matrix(X, ref.mirrored(X), allow_reflection=True)
    assert_allclose(np.diag(same), 1, rtol=0, atol=1e-12)


def test_the_planar_kernel_is_the_procrustes_gaussian():
    X = ref.random_shapes(0, 30, 8, 2)
    z = ref.helmert_preshapes(X) @ [1, 1j]
    expected = np.exp(-3 * (1 - np.abs(z.conj() @ z.T) ** 2))
    assert_allclose(ke.kernel_matrix(X, gamma=3), expected, rtol=0, atol=1e-13)


@pytest.mark.parametrize("size_weight", [0.0, 0.3])
@pytest.mark.parametrize("kernel", KERNELS[:2])
def test_scale_comes_from_the_reference_shapes_in_any_unit(kernel, size_weight):
    X, Y = (ref.reposed(ref.random_shapes(seed, 19, 6, 3), seed) for seed in (1, 2))
    gamma = 1 / ref.squared_distances(Y, Y, size_weight=size_weight).mean()
    gamma = gamma if kernel == "gaussian" else np.sqrt(gamma)
    expected = ref.kernel_matrix(X, Y, kernel, gamma, size_weight=size_weight)
    K = ke.kernel_matrix(1e200 * X, 1e200 * Y, kernel, size_weight=size_weight)
    assert_allclose(K, expected, rtol=0, atol=1e-12)


def scale_gamma(X):
    return -np.log(ke.kernel_matrix(X[:1], X)[0, 1]) / ke.distance(X[0], X[1], "embedding") ** 2


def test_scale_of_the_macaques():
    assert scale_gamma(ke.datasets.load_macaques()[0]) == pytest.approx(168.9, abs=0.05)


def test_scale_of_a_large_sorted_sample_counts_every_shape():
    X = ref.random_shapes(0, 5000, 6, 3, spread=0.01)
    X[2500:, 0] += 0.02
    X[-1] = ref.random_shapes(1, 1, 6, 3)  # One outlier carries much of the spread.
    assert scale_gamma(X) == pytest.approx(1 / (2 * ref.invariants(X).var(axis=0).sum()), rel=0.01)


@pytest.mark.parametrize("kernel", KERNELS[:2])
@pytest.mark.parametrize("m", [2, 3, 4])
@pytest.mark.parametrize("spread", [1e-3, 1e-5, 1e-8])
def test_tight_clusters_keep_their_digits(spread, m, kernel):
    X = ref.reposed(ref.random_shapes(0, 14, 7, m, spread))
    gamma = 1 / ref.squared_distances(X, X).mean() ** (1 if kernel == "gaussian" else 0.5)
    # The reference rounds ρ at 1e-16, which is 1e-16/spread of a distance.
    tolerance = 1e-10 + 3e-15 / spread
    expected = ref.kernel_matrix(X, X, kernel, gamma)
    assert_allclose(ke.kernel_matrix(X, kernel=kernel), expected, rtol=0, atol=tolerance)


def test_extreme_gamma_gives_the_limits():
    X = ref.random_shapes(0, 9, 5, 3)
    for kernel in KERNELS[:2]:
        assert_array_equal(ke.kernel_matrix(X, X.copy(), kernel, 1e308), np.eye(9))
        assert_array_equal(ke.kernel_matrix(X, X.copy(), kernel, 1e-300), np.ones((9, 9)))


def test_the_exponential_is_accurate_over_its_range():
    X = ref.random_shapes(0, 200, 5, 3)
    distances = ke.pairwise_distances(X[:100], X[100:], "embedding")
    for gamma in (0.01, 1.0, 30.0, 600.0):
        K = ke.kernel_matrix(X[:100], X[100:], "laplacian", gamma)
        assert_allclose(K, np.exp(-gamma * distances), rtol=1e-15)


def test_threads_and_tile_position_change_no_bit():
    X = ref.random_shapes(0, 1100, 8, 3, spread=0.2)
    K = ke.kernel_matrix(X[:300], X, n_jobs=1)
    for n_jobs in (2, 5):
        assert_array_equal(ke.kernel_matrix(X[:300], X, n_jobs=n_jobs), K)
        assert_array_equal(ke.kernel_matrix(X, n_jobs=n_jobs), ke.kernel_matrix(X, n_jobs=1))
    assert_array_equal(ke.kernel_matrix(X[7], X), K[7:8])
