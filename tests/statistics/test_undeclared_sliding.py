import numpy as np
import pytest
from numpy.testing import assert_allclose

import kendall_ext as ke
from helpers import covariation as sim
from helpers import reference as ref
from helpers.covariation import CURVES, FRONT, TOP
from kendall_ext.io import Landmarks

X = sim.outlines(np.random.default_rng(0), 30, smooth=True)
MIXED = np.random.default_rng(0).permutation(sim.K)
WAYS = {
    "declared": lambda shapes, **o: ke.integration_test(shapes, modules=TOP, curves=CURVES, **o),
    "modules": lambda shapes, **o: ke.integration_test(shapes, modules=TOP, **o),
    "unordered": lambda shapes, **o: ke.integration_test(shapes[:, MIXED], modules=TOP[MIXED], **o),
    "two blocks": lambda shapes, **o: ke.integration_test(shapes[:, TOP], shapes[:, ~TOP], **o),
}


@pytest.mark.parametrize("bending", [True, False])
def test_blocks_that_slid_together_hold_the_level(bending):
    rng = np.random.default_rng(0)
    samples = [sim.slid(sim.outlines(rng, 40, True, TOP), bending) for _ in range(500)]
    options = {"n_permutations": 19, "random_state": rng, "n_jobs": 1, "groups": np.arange(40)}
    rates = [
        np.mean([test(shapes, **options).pvalue <= 0.05 for shapes in samples])
        for test in WAYS.values()
    ]
    assert max(rates) <= 0.08


@pytest.mark.parametrize("bending", [True, False])
@pytest.mark.parametrize("test", WAYS.values(), ids=WAYS)
def test_a_shared_factor_is_found_in_slid_blocks(test, bending):
    rng = np.random.default_rng(1)
    shapes = sim.slid(X + 0.02 * rng.normal(size=(30, 1, 1)) * rng.normal(size=(sim.K, 2)), bending)
    result = test(ref.reposed(shapes), random_state=0)
    assert result.pvalue <= 0.01
    assert result.adjusted != result.statistic
    rows = [sim.tangent_rows(shapes[:, block]) for block in (TOP, ~TOP)]
    assert_allclose(result.statistic, sim.r_pls(*rows), 1e-8)


def test_blocks_that_slid_separately_are_tested():
    slider = ke.SlidingLandmarks(curves=[range(12)], criterion="procrustes")
    rng = np.random.default_rng(1)
    shapes = X + 0.02 * rng.normal(size=(30, 1, 1)) * rng.normal(size=(sim.K, 2))
    first, second = (slider.fit_transform(shapes[:, block]) for block in (TOP, ~TOP))
    assert ke.integration_test(first, second, random_state=0).pvalue <= 0.05


@pytest.mark.parametrize("decimals", [4, 15])
def test_blocks_that_were_superimposed_apart_are_refused_until_sliding_is_ruled_out(decimals):
    shapes = sim.slid(X)
    first, second = (ke.GPA().fit_transform(shapes[:, b]).round(decimals) for b in (TOP, ~TOP))
    for names, blocks in {
        "X and of Y": (first, second),
        "X": (ke.average_replicates(shapes[:, TOP], np.arange(30)), shapes[:, ~TOP]),
        "Y": (shapes[:, TOP], second + 5),
    }.items():
        with pytest.raises(ValueError, match=rf"specimens of {names} are.*curves=\[\].*modules="):
            ke.integration_test(*blocks)
    expected = sim.r_pls(sim.tangent_rows(first), sim.tangent_rows(second))
    assert_allclose(ke.integration_test(first, second, curves=[]).statistic, expected, 1e-8)


def test_noisy_sliding_is_found_on_a_thin_structure():
    # The curves' ends come first, as in many files, and the first points lie beside each other.
    ends = [0, 7, 8, 15, 16, 23]
    order = np.r_[ends, np.setdiff1d(np.arange(sim.K), ends)]
    mean = sim.BEAK[order]
    curves = np.argsort(order).reshape(3, 8)
    slider = ke.SlidingLandmarks(curves=curves.tolist(), tol=1e-2, n_jobs=1)

    def pvalue(rng, **options):
        shapes = slider.fit_transform(mean + 0.008 * rng.normal(size=(40, sim.K, 2)))
        return ke.integration_test(shapes, modules=mean[:, 1] > 0, **options).pvalue

    assert sim.rejections(pvalue, 300) <= 0.08


def test_the_curves_of_landmarks_count_as_declared():
    data = Landmarks(X, np.arange(30).astype(str), curves=((0, 12), (12, 24)))
    curves = [range(12), range(12, 24)]
    for test, name in ((ke.integration_test, "adjusted"), (ke.modularity_test, "relative")):
        expected = test(X, modules=FRONT, curves=curves, random_state=0)
        result = test(data, modules=FRONT, random_state=0)
        assert_allclose(getattr(result, name), getattr(expected, name), 1e-4)


def test_a_few_fixed_landmarks_keep_all_their_directions():
    for seed in range(10):
        shapes, modules = ref.random_shapes(seed, 50, 9, 2, 0.02), np.arange(9) < 4
        expected = ke.modularity_test(shapes, modules, 9, 0, curves=[])
        assert ke.modularity_test(shapes, modules, 9, 0).relative == expected.relative


def test_the_order_of_many_specimens_plays_no_part():
    rng = np.random.default_rng(0)
    shapes = sim.slid(sim.outlines(rng, 450, smooth=True))
    first, second = (
        ke.modularity_test(rows, FRONT, 99, 0) for rows in (shapes, 1e3 * rng.permutation(shapes))
    )
    assert_allclose([first.relative, first.pvalue], [second.relative, second.pvalue], 1e-6)


def test_a_block_that_sliding_leaves_empty_names_the_way_out():
    with pytest.raises(ValueError, match=r"block of 4 landmarks .* curves=\[\]"):
        ke.integration_test(sim.slid(X), modules=[range(3, 7), range(12, 24)])
