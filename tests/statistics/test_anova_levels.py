"""How often the tests of shape_anova reject, on simulated studies."""

import numpy as np
import pytest

import kendall_ext as ke
from helpers.linear import random_tree
from helpers.simulation import assert_level, rejections

COUNT = 200


def fit(study, noise, formula, data, **options):
    shapes = study.shapes(noise)
    return ke.shape_anova(
        shapes, formula, data, n_permutations=39, random_state=study.rng, **options
    )


def unequal_groups(study, effect):
    g = np.repeat(range(3), [5, 10, 25])
    noise = study.noise(40, np.where(g == 0, 2, 1)) + effect * study.noise(3)[g]
    result = fit(study, noise, "C(g)", {"g": g})
    return result.pvalue[0], result.pairwise("g")["pvalue"].min()


def unequal_cells(study, effect):
    cell, x = np.repeat(range(4), [6, 10, 8, 16]), study.rng.normal(size=40)
    noise = study.noise(40, np.where(cell, 1, 2)) + x[:, None, None] * study.noise(1)
    data = {"a": cell < 2, "b": cell % 2 == 0, "x": x}
    return fit(study, noise + effect * study.noise(4)[cell], "x + a * b", data).pvalue[1:]


def nested(study, effect):
    lake = np.repeat(range(12), [3, 9, 5, 7, 3, 3, 9, 5, 6, 4, 3, 5])
    basin = (lake < 5).astype(int)
    x = study.rng.normal(size=len(lake)) + basin
    noise = study.noise(len(lake)) + study.noise(12)[lake] + x[:, None, None] * study.noise(1)
    data = {"x": x, "basin": basin, "lake": lake}
    result = fit(study, noise + effect * study.noise(2)[basin], "x + C(basin) / C(lake)", data)
    return result.pvalue[1], result.pairwise("basin")["pvalue"][0]


def families(study, effect):
    family = np.repeat(range(18), [2, 3, 4] * 6)
    between, within = (family < 6).astype(int), np.arange(54) % 2
    noise = study.noise(18)[family] + study.noise(54)
    noise += effect * (study.noise(2)[between] + study.noise(2)[within])
    return fit(study, noise, "a + b", {"a": between, "b": within}, groups=family).pvalue


def random_slopes(study, effect):
    animal, x = np.repeat(range(10), 5), study.rng.normal(size=50)
    slopes = 0.5 * (study.noise(10)[animal] + effect * study.noise(1))
    noise = study.noise(50) + x[:, None, None] * slopes
    return fit(study, noise, "x * C(animal)", {"x": x, "animal": animal}, random="animal").pvalue[0]


def brownian(study, effect):
    tree, covariance = random_tree(study.rng, 20)
    factor = np.linalg.cholesky(covariance)
    x = factor @ study.rng.normal(size=20)
    noise = np.tensordot(factor, study.noise(20), 1) + effect * x[:, None, None] * study.noise(1)
    return fit(study, noise, "x", {"x": x}, tree=tree, ids=[f"t{i}" for i in range(20)]).pvalue


def disparities(study, effect):
    g = np.repeat(range(3), [5, 10, 30])
    noise = study.noise(45, 1 + effect * (g == 1)) + study.noise(3)[g]
    return fit(study, noise, "C(g)", {"g": g}).disparity("g").pairwise["pvalue"].min()


@pytest.mark.parametrize(
    "design",
    [unequal_groups, unequal_cells, nested, families, random_slopes, brownian, disparities],
)
def test_the_level_holds_and_an_effect_is_found(design):
    assert_level(rejections(lambda study: design(study, 0), COUNT, 40), COUNT)
    assert np.all(rejections(lambda study: design(study, 1.5), 20, 40) >= 0.8)


def test_a_group_of_one_is_given_the_others_spread():
    def pvalue(study, effect):
        alone = np.arange(60) == 0
        return fit(study, study.noise(60, 1 + effect * alone), "alone", {"alone": alone}).pvalue

    assert_level(rejections(lambda study: pvalue(study, 0), COUNT, 8), COUNT)
    assert rejections(lambda study: pvalue(study, 5), 20, 8) >= 0.7


def test_slopes_hold_their_level_when_a_small_group_varies_more():
    def pvalue(study):
        small = np.arange(30) < 5
        data = {"small": small, "x": study.rng.normal(size=30)}
        noise = study.noise(30, np.where(small, 3, 1))
        return fit(study, noise, "x * small", data, groups=np.arange(30)).pvalue[2]

    assert_level(rejections(pvalue, 1000, 5), 1000)
