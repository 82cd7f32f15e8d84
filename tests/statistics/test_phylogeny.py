from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import kendall_ext as ke
from helpers import covariation as sim
from helpers import reference as ref
from helpers.paths import ROOT


def multivariate_k(rows, C):
    n, weights = len(C), np.linalg.solve(C, np.ones(len(C)))
    residuals = rows - weights @ rows / weights.sum()
    ratio = np.sum(residuals**2) / np.sum(sim.whitened(rows, C) ** 2)
    return ratio * (n - 1) / (np.trace(C) - n / weights.sum())


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(3, 30), st.integers(4, 20), st.integers(2, 4))
def test_signal_and_ancestors_follow_the_dense_formulas(seed, n, k, m):
    tree, ids, tips, forks = sim.random_tree(np.random.default_rng(seed), n)
    X = ref.reposed(ref.random_shapes(seed, n, k + m, m, spread=0.1))
    space = ke.TangentSpace().fit(X)
    rows, C = space.transform(X), tips @ tips.T
    assert_allclose(
        ke.phylogenetic_signal(X, tree, ids, 1).statistic, multivariate_k(rows, C), 1e-9
    )

    # Universal kriging of the forks from the tips.
    cross, ones = forks @ tips.T, np.ones((n, 1))
    right = np.c_[cross, np.ones(len(forks))]
    solution = np.linalg.solve(np.block([[C, ones], [ones.T, 0]]), right.T).T
    variances = np.sum(forks**2, axis=1) - np.sum(solution * right, axis=1)
    rate = np.sum(sim.whitened(rows, C) ** 2) / (n - 1)
    found = ke.ancestral_shapes(X, tree, ids)
    assert_allclose(found.shapes, space.inverse_transform(solution[:, :n] @ rows), atol=1e-9)
    assert_allclose(found.errors**2, rate * variances, 1e-9)
    assert_allclose(found.depths, np.sum(forks**2, axis=1), atol=1e-12)
    assert_allclose(found.depths[found.common_ancestor(ids[0], ids[1])], C[0, 1], atol=1e-12)


def test_simulated_species_give_the_values_of_geomorph():
    """The file has K from physignal and the ancestors from gm.prcomp, of geomorph 4.1.0."""
    with np.load(ROOT / "tests" / "data" / "geomorph_signal.npz") as case:
        species = case["X"], str(case["tree"]), case["ids"]
        assert_allclose(ke.phylogenetic_signal(*species).statistic, case["K"], 1e-4)
        assert ke.distance(ke.ancestral_shapes(*species).shapes, case["ancestors"]).max() < 1e-4


def test_the_pvalue_is_that_of_all_permutations():
    rng = np.random.default_rng(1)
    tree, ids, tips, _ = sim.random_tree(rng, 6)
    X = sim.evolved(rng, tips)
    rows, C = sim.tangent_rows(X), tips @ tips.T
    values = np.array([multivariate_k(rows[list(order)], C) for order in permutations(range(6))])
    exact = np.mean(values >= values[0] - 1e-12)
    assert ke.phylogenetic_signal(X, tree, ids, 9999, 0).pvalue == pytest.approx(exact, abs=0.01)


def test_level_and_power():
    tree, ids, tips, _ = sim.random_tree(np.random.default_rng(0), 15)

    def rate(draw, runs):
        return sim.rejections(
            lambda rng, **o: ke.phylogenetic_signal(draw(rng), tree, ids, **o).pvalue, runs
        )

    assert 0.02 <= rate(lambda rng: sim.outlines(rng, 15), 400) <= 0.08
    assert rate(lambda rng: sim.evolved(rng, tips), 20) == 1


def test_neither_order_nor_threads_nor_units_matter():
    rng = np.random.default_rng(2)
    tree, ids, tips, _ = sim.random_tree(rng, 60)
    X, order = sim.evolved(rng, tips), rng.permutation(60)
    result = ke.phylogenetic_signal(X, tree, ids, random_state=0, n_jobs=1)
    assert result == ke.phylogenetic_signal(X, tree, ids, random_state=0, n_jobs=3)
    shuffled = ref.reposed(X[order]) * 2.0**-600, tree, np.array(ids)[order]
    assert_allclose(ke.phylogenetic_signal(*shuffled).statistic, result.statistic, 1e-9)
    ancestors = ke.ancestral_shapes(X, tree, ids).shapes
    assert ke.distance(ke.ancestral_shapes(*shuffled).shapes, ancestors).max() < 1e-8


def test_a_star_has_no_signal_to_test():
    result = ke.phylogenetic_signal(
        ref.random_shapes(0, 4, 5, 2, 0.1), "(a:1,b:1,c:1,d:1);", list("abcd")
    )
    assert (result.statistic, result.pvalue, result.z) == (pytest.approx(1), 1, 0)


def test_ancestors_are_laid_out_as_the_pruned_tree():
    class Named(np.ndarray):
        ids = ("d", "a", "b", "c")

    X = ref.random_shapes(0, 4, 5, 2, 0.1).view(Named)
    found = ke.ancestral_shapes(X, "(((a:0,b:1)ab:1,x:1)lost:1,(c:1,d:1)cd:3)root;")
    assert found.labels.tolist() == ["root", "ab", "cd"]
    assert (found.parents.tolist(), found.tip_parents.tolist()) == ([-1, 0, 0], [2, 1, 1, 2])
    assert [found.common_ancestor(*names) for names in ("ab", "bc", "d")] == [1, 0, 2]
    assert ke.distance(found.shapes[1], X[1]) < 1e-9  # No time has passed since.
    assert found.errors[1] == 0
    with pytest.raises(ValueError, match="no species 'x'"):
        found.common_ancestor("a", "x")


def test_the_pvalue_of_signal_does_not_depend_on_the_order_of_the_rows():
    rng = np.random.default_rng(0)
    tree, ids, _, _ = sim.random_tree(rng, 20)
    shapes, order = sim.outlines(rng, 20), rng.permutation(20)
    first = ke.phylogenetic_signal(shapes, tree, ids, random_state=0)
    second = ke.phylogenetic_signal(shapes[order], tree, np.array(ids)[order], random_state=0)
    assert (first.pvalue, first.z) == pytest.approx((second.pvalue, second.z), rel=1e-6)
