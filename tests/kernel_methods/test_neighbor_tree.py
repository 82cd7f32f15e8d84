"""The tree must give the very answer of a search through all pairs, whatever the shapes are."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import kendall_ext as ke
from helpers import reference as ref
from kendall_ext import _core

METRICS = ["riemannian", "full_procrustes", "partial_procrustes", "embedding"]
N = 833  # Enough for a tree, and one more than its whole leaves hold.


def awkward_shapes(seed, k, m, spread):
    """Clusters of unlike shapes, some flat or collinear, with copies and mirror images."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(6, k, m)) * rng.random((6, 1, m))
    modes = rng.normal(size=(4, k, m))
    X = centres[rng.integers(6, size=N + 20)]
    X = X + spread * np.tensordot(rng.normal(size=(len(X), 4)), modes, 1)
    X += 0.1 * spread * rng.normal(size=X.shape)
    X[::11, :, 1:] = 0
    X[::7, :, 2:] = 0
    X[::5, :, 0] *= -1
    X[rng.integers(len(X), size=100)] = X[rng.integers(10, size=100)]
    return X


def check(X, queries, n_neighbors, **options):
    model = ke.ShapeKNeighborsClassifier(n_neighbors, **options).fit(X, np.arange(len(X)) % 2)
    D = ke.pairwise_distances(queries, X, **options)
    order = np.argsort(D, axis=1, kind="stable")[:, :n_neighbors]
    distances, indices = model.kneighbors(queries)
    assert_array_equal(indices, order)
    assert_array_equal(distances, np.take_along_axis(D, order, axis=1))
    assert_array_equal(model.kneighbors(queries[-1])[1], order[-1:])


@pytest.mark.parametrize("allow_reflection", [False, True])
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("k", "m"), [(6, 1), (3, 2), (9, 2), (3, 3), (4, 3), (12, 3), (8, 4)])
def test_every_metric_and_dimension(k, m, metric, allow_reflection):
    X = awkward_shapes(k, k, m, 0.1)
    check(X[:N], X[N - 20 :], 7, metric=metric, allow_reflection=allow_reflection)


@settings(max_examples=60, deadline=None)
@given(
    st.integers(0, 2**16),
    st.sampled_from([(2, 1), (2, 3), (5, 2), (7, 3), (50, 3), (4, 6)]),
    st.sampled_from([0, 1e-9, 1e-6, 1e-3, 0.1, 10]),
    st.sampled_from([1, 2, 9, 40, 70, N]),
    st.sampled_from(METRICS),
    st.booleans(),
)
def test_any_spread_and_count(seed, layout, spread, n_neighbors, metric, allow_reflection):
    X = awkward_shapes(seed, *layout, spread)
    check(X[:N], X[N - 3 : N + 3], n_neighbors, metric=metric, allow_reflection=allow_reflection)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("k", "m", "spread"), [(15, 3, 0.05), (15, 3, 100), (30, 2, 100)])
def test_shapes_without_structure_and_foreign_queries(k, m, spread, metric):
    X = ref.random_shapes(0, 3020, k, m, spread=spread)
    queries = np.concatenate([X[2990:], ref.random_shapes(1, 10, k, m)])
    for n_neighbors, mirror in [(3, False), (3, True), (100, False)]:
        check(X[:3000], queries, n_neighbors, metric=metric, allow_reflection=mirror)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("m", [2, 3])
@pytest.mark.parametrize("spread", [1e-7, 1e-3, 0.1])
def test_single_precision_rules_out_no_neighbour(spread, m, metric):
    X = awkward_shapes(1, 6, m, spread)  # Too few for a tree, but enough for the sieve.
    check(X[:752], X[750:], 1, metric=metric, allow_reflection=m == 3 and spread > 0.01)


def test_each_shape_leaves_itself_out_with_any_number_of_threads():
    X = awkward_shapes(0, 8, 3, 0.1)[:N]
    D = ke.pairwise_distances(X, X.copy())
    np.fill_diagonal(D, np.inf)
    for n_jobs in (1, 3):
        model = ke.ShapeKNeighborsClassifier(12, n_jobs=n_jobs).fit(X, np.arange(N) % 2)
        assert_array_equal(model.kneighbors()[1], np.argsort(D, axis=1, kind="stable")[:, :12])


def test_members_are_checked():
    index = _core.NeighborIndex(
        ref.random_shapes(0, 9, 4, 2),
        _core.DistanceOptions(_core.Metric.riemannian, _core.Equivalence(False)),
        1,
    )
    with pytest.raises(ValueError, match="members must be from 0 to 8, got 9"):
        index.query_members(np.array([9]), 2, None, 1)


@pytest.mark.parametrize("instruction_set", ["baseline", "avx2"])
def test_other_instruction_sets(instruction_set):
    program = """
import numpy as np, kendall_ext as ke
from kendall_ext import _core
rng = np.random.default_rng(0)
for m, spread in [(2, 0.1), (3, 0.1), (3, 10)]:
    X = rng.normal(size=(7, m)) + spread * rng.normal(size=(1530, 7, m))
    options = _core.DistanceOptions(_core.Metric.riemannian, _core.Equivalence(False))
    found = _core.NeighborIndex(X[30:], options, 1).query(X[:30], 5, 1)
    assert (found.distances == np.sort(ke.pairwise_distances(X[:30], X[30:]))[:, :5]).all()
"""
    environment = {**os.environ, "KENDALL_EXT_ISA": instruction_set}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
