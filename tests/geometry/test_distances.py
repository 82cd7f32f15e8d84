import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import kendall_ext as ke
from helpers import reference as ref
from helpers.paths import DATA

METRICS = ["riemannian", "full_procrustes", "partial_procrustes", "embedding"]

# Awkward but legitimate pairs, with distances computed at 60 digits from the exact inputs.
HARD_PAIRS = json.loads((DATA / "hard_pairs.json").read_text())


@pytest.mark.parametrize("pair", HARD_PAIRS, ids=lambda pair: pair["name"])
def test_hard_pairs(pair):
    x, y = np.array(pair["x"]), np.array(pair["y"])
    for metric in METRICS:
        truth = pair[metric]
        assert abs(ke.distance(x, y, metric) - truth) < 1e-14
        assert abs(ke.distance(y, x, metric) - truth) < 1e-14
        D = ke.pairwise_distances([x, y], [x, y], metric)
        assert_allclose(D, [[0, truth], [truth, 0]], rtol=0, atol=1e-11)
        assert D[0, 0] == D[1, 1] == 0
    K = ke.kernel_matrix(x, y, "laplacian", gamma=10.0)
    assert abs(K[0, 0] - np.exp(-10 * pair["embedding"])) < 1e-10


@pytest.mark.parametrize("allow_reflection", [False, True])
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("k", "m"), [(5, 1), (6, 2), (3, 3), (40, 3), (7, 4), (4, 6), (18, 16)])
def test_distances_equal_the_svd_definition(k, m, metric, allow_reflection):
    X = ref.random_shapes(0, 11, k, m)
    Y = np.concatenate([ref.random_shapes(1, 11, k, m), X + 0.01, ref.mirrored(X)])
    expected = ref.distances(X, Y, metric, allow_reflection)
    options = {"metric": metric, "allow_reflection": allow_reflection, "n_dim": m}
    assert_allclose(ke.pairwise_distances(X, Y, **options), expected, rtol=0, atol=1e-11)
    assert_allclose(ke.distance(X, Y[:11], **options), np.diag(expected), rtol=0, atol=1e-13)
    assert_allclose(ke.distance(X[3], Y, **options), expected[3], rtol=0, atol=1e-13)
    assert_allclose(ke.distance(Y, X[3], **options), expected[3], rtol=0, atol=1e-13)


@given(
    seed=st.integers(0, 9999),
    k=st.sampled_from([4, 9, 60, 500]),
    m=st.integers(1, 5),
    spread=st.integers(-9, 0),
    thinness=st.lists(st.integers(-7, 0), min_size=5, max_size=5),
    allow_reflection=st.booleans(),
)
def test_the_fast_path_knows_when_it_is_inaccurate(seed, k, m, spread, thinness, allow_reflection):
    X = ref.random_shapes(seed, 24, k, m, 10.0**spread) * 10.0 ** np.array(thinness[:m])
    X[::3] = ref.mirrored(X[::3])
    X = ref.reposed(X, seed)
    first, second = np.triu_indices(len(X), 1)
    for metric in METRICS:
        D = ke.pairwise_distances(X, metric=metric, allow_reflection=allow_reflection)
        careful = ke.distance(X[first], X[second], metric, allow_reflection=allow_reflection)
        assert_allclose(D[first, second], careful, rtol=0, atol=1e-11)


@given(st.integers(0, 999), st.integers(4, 9), st.integers(2, 5), st.sampled_from(METRICS))
def test_distances_are_metrics_on_shapes(seed, k, m, metric):
    X = ref.random_shapes(seed, 12, k, m)
    D = ke.pairwise_distances(X, metric=metric)
    assert_array_equal(D, D.T)
    assert_array_equal(np.diag(D), 0)
    assert (D[:, None] <= D[:, :, None] + D[None] + 1e-11).all()
    assert_allclose(ke.pairwise_distances(ref.reposed(X, seed), X, metric), D, rtol=0, atol=1e-11)


def test_opposite_shapes_on_a_line_are_pi_apart():
    x = ref.random_shapes(0, 1, 5, 1)
    assert ke.pairwise_distances(x, -x)[0, 0] == pytest.approx(np.pi, abs=1e-15)
    assert ke.distance(x, -x, "full_procrustes")[0] == 1


@pytest.mark.parametrize("m", [3, 5])
def test_a_distance_does_not_depend_on_its_neighbours_in_the_tile(m):
    X = ref.random_shapes(0, 70, 7, m)
    X[::5] = X[0] + 1e-7 * X[::5]
    X[1::7, :, 1:] = 0
    D = ke.pairwise_distances(X, X.copy())
    assert_array_equal(ke.pairwise_distances(X[3:], X[::-1], n_jobs=5), D[3:, ::-1])
