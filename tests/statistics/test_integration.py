from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import null_space

import kendall_ext as ke
from helpers import covariation as sim
from helpers import reference as ref
from helpers.covariation import CURVES, FRONT, TOP

X = sim.outlines(np.random.default_rng(0), 30, smooth=True)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(3, 60), st.integers(4, 30), st.integers(4, 30))
def test_the_statistic_is_r_pls(seed, n, k, other):
    a, b = ref.random_shapes(seed, n, k, 3, 0.1), ref.random_shapes(seed + 1, n, other, 2, 0.1)
    rows = sim.tangent_rows(a), sim.tangent_rows(b)
    result = ke.integration_test(ref.reposed(a), b, 1, curves=[])
    assert_allclose(result.statistic, sim.r_pls(*rows), 1e-9)
    tree, ids, tips, _ = sim.random_tree(np.random.default_rng(seed), n)
    expected = sim.r_pls(*(sim.whitened(block, tips @ tips.T) for block in rows))
    assert_allclose(ke.integration_test(a, b, 1, tree=tree, ids=ids).statistic, expected, 1e-9)


def test_the_pvalue_is_that_of_all_permutations():
    a, b = sim.tangent_rows(X[:6, FRONT]), sim.tangent_rows(X[:6, ~FRONT])
    for _ in range(8):
        a = a - np.average(a, axis=0, weights=1 / np.linalg.norm(a, axis=1))
    lengths = np.linalg.norm(a, axis=1, keepdims=True)
    units, roots, axes = np.linalg.svd(a / lengths, False)
    scores = a @ axes.T
    scores[:, 0] *= roots[1] / roots[0] / np.sqrt(3)  # A third of the five components is one.
    spreads = np.linalg.norm(scores, axis=1, keepdims=True) / (1 - np.abs(units[:, :1]) ** 3)
    a = a / np.minimum(spreads, lengths)
    a -= a.mean(axis=0)
    values = np.array([sim.r_pls(a, b[list(order)]) for order in permutations(range(6))])
    result = ke.integration_test(X[:6], n_permutations=9999, random_state=0, modules=FRONT)
    assert result.pvalue == pytest.approx(np.mean(values >= values[0]), abs=0.015)


def test_every_way_to_give_the_blocks_and_any_threads_agree():
    expected = ke.integration_test(X[:, FRONT], X[:, ~FRONT], random_state=0, n_jobs=1)
    lists = np.flatnonzero(FRONT), np.flatnonzero(~FRONT)
    for modules in (FRONT, np.where(FRONT, "b", "a"), lists, dict(zip("xy", lists, strict=True))):
        assert ke.integration_test(X, modules=modules, random_state=0, n_jobs=3) == expected


def test_related_specimens_count_once():
    groups = np.tile(np.arange(30), 3)
    result = ke.integration_test(X[groups], modules=FRONT, groups=groups, random_state=0)
    expected = ke.integration_test(X, modules=FRONT, random_state=0)
    assert_allclose([result.statistic, result.pvalue], [expected.statistic, expected.pvalue], 1e-8)


def test_sliding_and_each_blocks_motions_are_projected_out():
    mean, blocks = ke.frechet_mean(X), []
    for block in (TOP, ~TOP):
        own = mean[block]
        ignored = [own, own @ [[0, 1], [-1, 0]], own * 0 + [1, 0], own * 0 + [0, 1]]
        ignored += [np.outer(np.eye(sim.K)[j], mean[b] - mean[a])[block] for a, j, b in CURVES]
        rows = ke.log_map(own, X[:, block]).reshape(30, -1)
        blocks.append((rows - rows.mean(0)) @ null_space(np.reshape(ignored, (len(ignored), -1))))
    result = ke.integration_test(X, modules=TOP, curves=CURVES)
    assert_allclose(result.adjusted, sim.r_pls(*blocks), 1e-9)
    plain = ke.integration_test(X, modules=TOP)
    assert result.statistic == plain.statistic == plain.adjusted


def test_movement_within_a_surface_is_ignored():
    rng = np.random.default_rng(0)
    grid = np.mgrid[:8, :5, :1].reshape(3, -1).T.astype(float)
    inside = np.flatnonzero((grid[:, 0] % 7 > 0) & (grid[:, 1] % 4 > 0))
    shapes = grid + 0.01 * rng.normal(size=(40, 40, 3))
    shapes[:, inside, :2] += 0.05 * rng.normal(size=(40, 1, 1)) * rng.normal(size=(18, 2))
    options = {"modules": grid[:, 0] < 4, "random_state": 0}
    assert ke.integration_test(shapes, curves=[], **options).pvalue == 0.001
    assert ke.integration_test(shapes, surface=inside, **options).pvalue > 0.05


@pytest.mark.parametrize(
    "case", ["superimposed", "unequal spread", "outlier", "heavy tails", "tree"]
)
def test_level(case):
    tree, ids, tips, _ = sim.random_tree(np.random.default_rng(0), 32)

    def pvalue(rng, **options):
        shapes = sim.outlines(rng, 32)
        if case == "tree":
            shapes, options = sim.evolved(rng, tips), {**options, "tree": tree, "ids": ids}
        elif case == "superimposed":
            shapes = ke.GPA().fit_transform(shapes)
        else:
            spread = {
                "unequal spread": np.where(np.arange(32) < 8, 2, 1),
                "outlier": np.where(np.arange(32) < 1, 4, 1),
                "heavy tails": np.sqrt(3 / rng.chisquare(3, 32)),
            }[case]
            shapes = sim.OUTLINE + spread[:, None, None] * (shapes - sim.OUTLINE)
        return ke.integration_test(shapes, modules=FRONT, curves=[], **options).pvalue

    assert 0.02 <= sim.rejections(pvalue, 400) <= 0.08


def test_it_sees_a_small_cluster_that_differs_in_both_blocks():
    def pvalue(rng, **options):
        shapes = sim.outlines(rng, 32)
        shapes[:8] += 0.04 * rng.normal(size=(sim.K, 2))
        return ke.integration_test(shapes, modules=FRONT, **options).pvalue

    assert sim.rejections(pvalue, 20) == 1


def test_a_cluster_behind_stronger_components_costs_little_power():
    rng, lost = np.random.default_rng(0), []
    falling = np.arange(1, 13) ** -1.3
    modes = np.linalg.qr(rng.normal(size=(2, sim.K, 12)))[0].reshape(2, 12, 2, 12)
    for _ in range(100):
        scores = falling * rng.normal(size=(2, 36, 12))
        scores[:, :9] += 0.28 * rng.normal(size=(2, 1, 12))
        a, b = sim.OUTLINE[::2] + 0.05 * np.einsum("bnc,bkmc->bnkm", scores, modes)
        rows = sim.tangent_rows(a), sim.tangent_rows(b)
        plain = max(sim.r_pls(rows[0], rng.permutation(rows[1])) for _ in range(19))
        result = ke.integration_test(a, b, 19, rng, curves=[])
        lost.append(int(result.statistic > plain) - (result.pvalue <= 0.05))
    assert np.mean(lost) <= 0.05


class Named(np.ndarray):
    ids = None


def test_blocks_in_different_orders_are_refused():
    a, b = X[:, FRONT].view(Named), X[:, ~FRONT].view(Named)
    a.ids, b.ids = list(range(30)), [0, 2, 1, *range(3, 30)]
    with pytest.raises(ValueError, match="row 1 is '1' in X and '2' in Y"):
        ke.integration_test(a, b)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either a second block Y, or modules"),
        ({"Y": X[:29]}, "X has 30 specimens, but Y has 29"),
        ({"Y": X * (np.arange(30) != 7)[:, None, None]}, "Y: specimen 7"),
        ({"Y": X, "curves": CURVES}, "need all the landmarks in X"),
        ({"modules": np.arange(24) % 3}, "modules has 3 blocks"),
        ({"modules": [[0, 1], [2, 3, 4]]}, "shapes in X do not vary"),
        ({"modules": TOP, "curves": [[0, 1, 24]]}, "curves has landmark 24"),
        ({"modules": TOP, "curves": [0, 1, 2]}, "curves must list landmarks"),
        ({"modules": TOP, "surface": [0, 1]}, "surface needs 3 dimensions"),
        ({"modules": TOP, "groups": np.arange(30) % 2}, "2 unrelated specimens"),
        ({"modules": TOP, "groups": np.arange(30), "tree": "(a,b);"}, "groups cannot"),
    ],
)
def test_faults_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        ke.integration_test(X, **options)


def test_flat_rows_are_not_taken_for_numbers():
    with pytest.raises(ValueError, match="Y could be flat rows"):
        ke.integration_test(X.reshape(30, -1), X.reshape(30, -1), n_dim=2)
