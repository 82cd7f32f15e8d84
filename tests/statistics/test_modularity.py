import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import kendall_ext as ke
from helpers import covariation as sim
from helpers import reference as ref
from helpers.covariation import CURVES, FRONT, TOP

X = sim.outlines(np.random.default_rng(0), 60, smooth=True)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.integers(0, 2**32),
    st.integers(4, 60),
    st.integers(8, 20),
    st.integers(1, 4),
    st.integers(2, 4),
)
def test_the_statistic_is_the_covariance_ratio(seed, n, k, m, count):
    rng = np.random.default_rng(seed)
    shapes, labels = ref.random_shapes(seed, n, k, m, 0.1), rng.permutation(np.arange(k) % count)
    rows = sim.tangent_rows(shapes)
    expected = sim.covariance_ratios(rows, labels, m)
    result = ke.modularity_test(ref.reposed(shapes), labels, 9)
    assert_allclose(result.table["cr"], expected, 1e-9)
    assert_allclose(result.statistic, np.mean(expected), 1e-9)
    tree, ids, tips, _ = sim.random_tree(rng, n)
    expected = sim.covariance_ratios(sim.whitened(rows, tips @ tips.T), labels, m)
    assert_allclose(
        ke.modularity_test(shapes, labels, 9, tree=tree, ids=ids).table["cr"], expected, 1e-9
    )


def test_it_is_the_usual_ratio_averaged_over_orientations():
    vectors, front, ratios = sim.tangent_rows(X).reshape(X.shape), np.repeat(FRONT, 2), []
    for angle in np.linspace(0, np.pi / 2, 16, endpoint=False):
        turn = [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
        squares = np.cov((vectors @ turn).reshape(60, -1).T) ** 2
        np.fill_diagonal(squares, 0)
        within = (front @ squares @ front) * (~front @ squares @ ~front)
        ratios.append(np.sqrt(front @ squares @ ~front / np.sqrt(within)))
    assert_allclose(ke.modularity_test(X, FRONT).statistic, np.mean(ratios), 1e-4)


def test_neither_threads_nor_pose_nor_copies_matter():
    def numbers(shapes, **options):
        result = ke.modularity_test(shapes, FRONT, random_state=0, **options)
        return result.statistic, result.relative, result.pvalue, result.z

    expected = numbers(X, n_jobs=1)
    assert numbers(X, n_jobs=3) == expected
    assert_allclose(numbers(ref.reposed(X) * 2.0**600), expected, 1e-5)
    groups = np.tile(np.arange(60), 2)
    assert_allclose(numbers(X[groups], groups=groups), expected, 1e-5)


@pytest.mark.parametrize("smooth", [False, True])
def test_a_large_sample_without_modules_has_the_expected_ratio(smooth):
    shapes = sim.outlines(np.random.default_rng(1), 20_000, smooth)
    for modules in (FRONT, TOP, np.arange(sim.K) // 8):
        assert ke.modularity_test(shapes, modules, 9).relative == pytest.approx(1, abs=0.02)


UNEVEN = np.random.default_rng(1).uniform(0.5, 2, (sim.K, 1))
NULLS = {
    "noise": lambda rng: sim.outlines(rng, 100),
    "smooth": lambda rng: sim.outlines(rng, 40, True),
    "uneven": lambda rng: sim.OUTLINE + UNEVEN * (sim.outlines(rng, 100, True) - sim.OUTLINE),
    "uneven error": lambda rng: (
        sim.outlines(rng, 100, True) + UNEVEN * (sim.outlines(rng, 100) - sim.OUTLINE)
    ),
    "slid noise": lambda rng: sim.slid(sim.outlines(rng, 40)),
    "slid to the least distance": lambda rng: sim.slid(sim.outlines(rng, 40, True), False),
    "slid smooth": lambda rng: sim.slid(sim.outlines(rng, 40, True)),
}


@pytest.mark.parametrize("draw", NULLS.values(), ids=NULLS)
def test_level(draw):
    assert sim.rejections(lambda rng, **o: ke.modularity_test(draw(rng), FRONT, **o).pvalue) <= 0.08


@pytest.mark.parametrize("modules", [sim.BEAK[:, 0] < 0.5, sim.BEAK[:, 1] > 0], ids=["tip", "side"])
def test_correlation_that_reaches_farther_in_one_direction_makes_no_modules(modules):
    def pvalue(rng, strength=0, **options):
        factors = rng.normal(size=(40, 2))[:, modules * 1, None] * rng.normal(size=(sim.K, 2))
        shapes = sim.beaks(rng, 40) + strength * factors
        return ke.modularity_test(shapes, modules, curves=[], **options).pvalue

    assert sim.rejections(pvalue) <= 0.08
    assert sim.rejections(lambda rng, **o: pvalue(rng, 0.002, **o), 10) >= 0.8
    large = sim.beaks(np.random.default_rng(0), 10_000)
    assert ke.modularity_test(large, modules, 9, curves=[]).relative == pytest.approx(1, abs=0.03)


def test_the_fitted_metric_does_not_depend_on_the_pose():
    shapes, tip = sim.beaks(np.random.default_rng(0), 60), sim.BEAK[:, 0] < 0.5
    first, second = (
        ke.modularity_test(X, tip, 9, curves=[]) for X in (shapes, ref.reposed(shapes))
    )
    assert_allclose(first.relative, second.relative, 1e-6)


@pytest.mark.parametrize("curves", [None, CURVES])
def test_power(curves):
    def pvalue(rng, **options):
        shapes = sim.slid(sim.outlines(rng, 150, smooth=True, modules=FRONT))
        return ke.modularity_test(shapes, FRONT, curves=curves, **options).pvalue

    assert sim.rejections(pvalue, 20) >= 0.9


def test_many_landmarks_are_all_in_the_statistic_and_sampled_for_the_pvalue():
    rng = np.random.default_rng(0)
    labels = np.arange(760) % 2
    shapes = ref.random_shapes(0, 20, 760, 2, 0.05)
    shapes += 0.05 * rng.normal(size=(20, 2))[:, labels, None] * rng.normal(size=(760, 2))
    result = ke.modularity_test(shapes, labels, 19, 0, curves=[])
    assert_allclose(
        result.statistic, sim.covariance_ratios(sim.tangent_rows(shapes), labels, 2), 1e-9
    )
    assert result.pvalue == 0.05


def test_the_table_names_the_pairs():
    table = ke.modularity_test(X, {"c": range(8), "a": range(8, 16), "b": set(range(16, 24))}).table
    assert (table["first"].tolist(), table["second"].tolist()) == (list("cca"), list("abb"))


@pytest.mark.parametrize(
    ("modules", "message"),
    [
        (FRONT[1:], "label for each of the 24 landmarks"),
        (np.zeros(24), "2 to 100 modules"),
        (["a"] * 23 + ["b"], "'b' has fewer than 2"),
        ([0] * 12 + [1] * 11 + [np.nan], "no label for landmark 23"),
        ([range(12), range(11, 24)], "landmark 11 in two modules"),
        ([range(12), range(13, 24)], "Landmark 12 is in none"),
        ([range(1, 13), range(13, 25)], "has landmark 24"),
        (2, "modules must be labels or lists"),
    ],
)
def test_faults_are_named(modules, message):
    with pytest.raises(ValueError, match=message):
        ke.modularity_test(X, modules)
