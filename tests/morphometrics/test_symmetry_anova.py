import numpy as np
import pytest
from numpy.testing import assert_allclose

import kendall_ext as ke
from helpers.linear import extra_ss, indicators
from helpers.reference import mirrored, reposed
from helpers.simulation import Study, assert_level, rejections

PAIRS = [[0, 1], [2, 3], [4, 5]]
ORDER = [1, 0, 3, 2, 5, 4, *range(6, 12)]
WHO = np.repeat(np.arange(12), 2)
WINGS, SIDES = np.repeat(np.arange(10), 4), np.tile([0, 0, 1, 1], 10)


def relabelled(X):
    return mirrored(X)[:, ORDER]


def skulls(rng, m, symmetric=0.0, directional=0.0, individual=1.0):
    """Twelve individuals, digitised twice. Their own noise is alike in all directions."""

    def part(n, sign):
        noise = rng.normal(size=(n, 12, m))
        return noise + sign * relabelled(noise)

    own = symmetric * part(12, 1) + individual * rng.normal(size=(12, 12, m))
    return part(1, 1) + 0.01 * (own[WHO] + directional * part(1, -1) + rng.normal(size=(24, 12, m)))


def two_way(X, who, sides):
    logs = ke.TangentSpace().fit_transform(X)
    a, b, ab = indicators(who), indicators(sides), indicators(who, sides)
    ss = [extra_ss(logs, [], [a]), extra_ss(logs, [a], [b]), extra_ss(logs, [a, b], [ab])]
    return np.array([*ss, np.sum(logs**2) - sum(ss)])


@pytest.mark.parametrize("m", [2, 3])
def test_object_symmetry_is_the_anova_of_specimens_and_their_mirror_images(m):
    X, who = reposed(skulls(np.random.default_rng(0), m, 2, 1))[1:], WHO[1:]
    result = ke.symmetry_anova(X, who, pairs=PAIRS, random_state=0)
    ss = two_way(np.concatenate([X, relabelled(X)]), np.tile(who, 2), np.repeat([0, 1], 23))
    assert result.table["term"].tolist() == ["individual", "side", "individual:side", "Residuals"]
    assert result.table["df"].tolist() == [11, 1, 11, 22]
    assert_allclose(result.table["ss"], ss, rtol=1e-9)
    squares = ss / result.table["df"]
    assert_allclose(result.statistic, squares[:3] / squares[[2, 2, 3]], rtol=1e-9)
    assert (result.pvalue < 0.01).all()
    assert_allclose(23 / 2 * np.sum(result.directional**2), ss[1], rtol=1e-9)
    assert_allclose(np.bincount(who) / 2 @ result.fluctuating**2, ss[2], rtol=1e-9)


def test_matching_sides_may_be_mirrored_or_not_and_unbalanced():
    study = Study(0, 9)
    X = study.shapes(
        3 * study.noise(10)[WINGS]
        + 2 * study.noise(20)[2 * WINGS + SIDES]
        + study.noise(40)
        + 3 * study.noise(2)[SIDES]
    )
    X, who, sides = X[1:], WINGS[1:], SIDES[1:]
    for shapes in (X, reposed(np.where(sides[:, None, None], mirrored(X), X))):
        result = ke.symmetry_anova(shapes, who, sides=np.array(["L", "R"])[sides], random_state=0)
        assert_allclose(result.table["ss"], two_way(X, who, sides), rtol=1e-9)
        assert (result.pvalue < 0.02).all()


def test_without_replicates_fluctuating_asymmetry_is_not_tested():
    table = ke.symmetry_anova(skulls(np.random.default_rng(0), 2)[::2], pairs=PAIRS).table
    assert table["df"].tolist() == [11, 1, 11]
    assert np.isnan(table["pvalue"]).tolist() == [False, False, True]


@pytest.mark.parametrize("m", [2, 3])
def test_the_levels_hold_for_an_object(m):
    def pvalues(study):
        options = {"pairs": PAIRS, "n_permutations": 39, "random_state": study.rng}
        uneven = ke.symmetry_anova(skulls(study.rng, m), WHO, **options)
        even = ke.symmetry_anova(skulls(study.rng, m, 3, 1, 0), WHO, **options)
        return *uneven.pvalue[:2], even.pvalue[2]

    assert_level(rejections(pvalues, 200, 4), 200)


def test_the_levels_hold_for_matching_sides():
    def pvalues(study):
        def test(effects):
            X = study.shapes(effects + study.noise(40, 1 + SIDES))
            return ke.symmetry_anova(
                X, WINGS, sides=SIDES, n_permutations=39, random_state=study.rng
            )

        uneven = test(study.noise(20)[2 * WINGS + SIDES])
        return *uneven.pvalue[:2], test(study.noise(10)[WINGS] + study.noise(2)[SIDES]).pvalue[2]

    assert_level(rejections(pvalues, 200, 30), 200)


def test_bad_designs_are_named():
    X = skulls(np.random.default_rng(0), 2)
    for options, message in [
        ({}, "either pairs"),
        ({"pairs": [[0, 1], [1, 2]]}, "landmark 1 is in both"),
        ({"sides": np.arange(24) % 3}, "sides must have 2 values"),
        ({"sides": list("LL" + "LR" * 11)}, "Individual 0 has no specimen of side 'R'"),
    ]:
        with pytest.raises(ValueError, match=message):
            ke.symmetry_anova(X, WHO, **options)
