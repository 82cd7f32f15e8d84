from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import kendall_ext as ke
from helpers import reference as ref


def test_macaque_sizes_and_preshape_match_r_shapes():
    X, y = ke.datasets.load_macaques()
    assert X.shape == (18, 7, 3)
    assert list(y) == ["m"] * 9 + ["f"] * 9
    assert ke.centroid_size(X[0]) == pytest.approx(113.9148173930591, rel=1e-14)
    assert ke.preshape(X[0], helmert=True)[0, 0] == pytest.approx(0.6461313949194168, abs=1e-15)


@given(st.integers(0, 999), st.integers(2, 12), st.integers(1, 16))
def test_preshapes_follow_their_definition(seed, k, m):
    X = ref.random_shapes(seed, 3, k, m)
    centred = X - X.mean(axis=1, keepdims=True)
    sizes = np.linalg.norm(centred, axis=(1, 2))
    assert_allclose(ke.centroid_size(X, n_dim=m), sizes, rtol=1e-13)
    assert_allclose(ke.preshape(X, n_dim=m), centred / sizes[:, None, None], atol=1e-13)
    assert_allclose(ke.preshape(X, helmert=True, n_dim=m), ref.helmert_preshapes(X), atol=1e-13)


@pytest.mark.parametrize("allow_reflection", [False, True])
@pytest.mark.parametrize(
    ("k", "m"), [(2, 1), (6, 1), (9, 2), (3, 3), (4, 3), (13, 3), (9, 4), (9, 6), (19, 16)]
)
def test_invariants_equal_lapack_lu_determinants(k, m, allow_reflection):
    X = ref.random_shapes(k, 5, k, m)
    X[0, :, -1] *= m == 1  # A flat shape, whose pivots vanish.
    rho = ke.invariants(X, allow_reflection=allow_reflection)
    assert rho.shape == (5, comb(k, 2) + (0 if allow_reflection else comb(k - 1, m)))
    assert_allclose(rho, ref.invariants(X, allow_reflection), rtol=1e-10, atol=1e-15)


@pytest.mark.parametrize("power", [-1060, -700, 700, 1015])
def test_scaling_by_a_power_of_two_changes_no_bit(power):
    X = np.random.default_rng(0).integers(-200, 200, (4, 6, 3)).astype(float)
    assert_array_equal(ke.preshape(np.ldexp(X, power)), ke.preshape(X))


def test_a_huge_offset_costs_nothing():
    X = np.random.default_rng(0).integers(-50, 50, (4, 6, 3)).astype(float)
    assert_array_equal(ke.invariants(X + 1e15), ke.invariants(X))


def test_a_single_shape_gives_an_unbatched_result():
    x = ref.random_shapes(0, 1, 5, 2)[0]
    assert isinstance(ke.centroid_size(x), float)
    assert ke.preshape(x).shape == (5, 2)
    assert ke.invariants(x).shape == (16,)


def test_houses_follow_the_design():
    X, y = ke.datasets.make_houses(noise=0)
    assert X.shape == (400, 25, 3)
    assert_array_equal(np.bincount(y), [50] * 8)
    assert_allclose(X[50, [3, 8, 12, 24]], [[5, 10, 0], [5, 10, 20], [7.5, 8.5, 0], [0, 7, 10]])
    assert ke.distance(X[0], X[-1]) < 1e-15
    noisy = ke.datasets.make_houses()[0]
    assert np.std((noisy - X)[:50]) == pytest.approx(0.5, rel=0.05)
    assert_array_equal(noisy, ke.datasets.make_houses()[0])
