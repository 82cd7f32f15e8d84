import numpy as np
import pytest

import kendall_ext as ke
from helpers.reference import random_shapes, reposed
from helpers.symmetric import symmetric_shape
from kendall_ext._geometry.mirror import check_pairs, find_pairs, mirrored


@pytest.mark.parametrize("m", [2, 3, 4])
@pytest.mark.parametrize("n_midline", [0, 3])
@pytest.mark.parametrize("round_", [False, True])
def test_pairs_are_found_in_any_pose(m, n_midline, round_):
    for seed in range(4):
        shape, pairs = symmetric_shape(seed, 7, n_midline, m)
        if round_:  # Its principal axes say nothing.
            shape = np.linalg.svd(shape - shape.mean(axis=0), full_matrices=False)[0]
        noise = 1e-3 * np.random.default_rng(seed).normal(size=shape.shape)
        found = find_pairs(reposed((shape + noise)[None], seed)[0]).tolist()
        assert sorted(found) in (sorted(pairs.tolist()), sorted(pairs[:, ::-1].tolist()))


def test_a_flat_shape_is_not_paired_with_itself():
    shape, pairs = symmetric_shape(0, m=2)
    found = find_pairs(reposed(np.pad(shape, ((0, 0), (0, 1)))[None])[0])
    assert set(map(frozenset, found)) == set(map(frozenset, pairs))


def test_doubtful_means_are_refused():
    for shape in [*random_shapes(0, 10, 12, 2), *random_shapes(0, 3, 300, 3)]:
        with pytest.raises(ValueError, match="not symmetric"):
            find_pairs(shape)
    with pytest.raises(ValueError, match="more than one plane"):
        find_pairs(np.array([[0, 0], [2, 0], [2, 1], [0, 1.0]]))
    shape, pairs = symmetric_shape(0, 40)
    with pytest.raises(ValueError, match="no clear partner for landmark 84"):
        find_pairs(np.vstack([shape, shape[pairs[0, 0]] + 0.1]))


def test_the_mirrored_copy_of_a_symmetric_shape_is_that_shape():
    shape, pairs = symmetric_shape(0)
    X = reposed(np.array([shape, shape]))
    assert ke.distance(X, mirrored(X, pairs)).max() < 1e-7
    assert np.array_equal(mirrored(mirrored(X, pairs), pairs), X)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([[0, 1], [2, 6]], "pair 1 names landmark 6, but"),
        ([[-1, 1]], "landmark -1"),
        ([[0.5, 1]], "landmark 0.5"),
        ([[np.nan, 1]], "landmark nan"),
        ([[2, 2]], "landmark 2 twice"),
        ([[0, 1], [2, 3], [4, 1]], "landmark 1 is in both pair 0 and pair 2"),
        *[(bad, "pairs must be") for bad in ([], [0, 1], [[0, 1], [2]], [["a", "b"]], "all", None)],
    ],
)
def test_bad_pairs_are_named(pairs, message):
    with pytest.raises(ValueError, match=message):
        check_pairs(pairs, 6)
