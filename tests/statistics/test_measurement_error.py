import numpy as np
import pytest
from numpy.testing import assert_allclose

import kendall_ext as ke
from helpers.linear import extra_ss, indicators
from helpers.reference import reposed
from helpers.simulation import Study, assert_level, rejections

WHO, ROUND = np.repeat(np.arange(12), 3)[2:-1], np.tile(np.arange(3), 12)[2:-1]


def measured(study, individuals=3.0, bias=0.0):
    error = study.noise(len(WHO), 1 + (ROUND == 2)) + bias * study.noise(3)[ROUND]
    return study.shapes(individuals * study.noise(12)[WHO] + error)


def test_the_table_is_that_of_a_two_way_model():
    X = reposed(measured(Study(0, 7), bias=1))
    logs, who, rounds = ke.TangentSpace().fit_transform(X), indicators(WHO), indicators(ROUND)
    result = ke.measurement_error(X, WHO, ROUND, random_state=0)
    error = np.sum(logs**2) - extra_ss(logs, [], [who, rounds])
    expected = [extra_ss(logs, [rounds], [who]), extra_ss(logs, [who], [rounds]), error]
    assert result.table["term"].tolist() == ["individual", "round", "Residuals"]
    assert result.table["df"].tolist() == [11, 2, 19]
    assert_allclose(result.table["ss"], expected, rtol=1e-9)
    assert_allclose(result.statistic, expected[0] / 11 / (error / 19), rtol=1e-9)
    assert (result.table["pvalue"][:2] < 0.01).all()


def test_repeatability_is_the_planted_share_of_variance():
    study, who = Study(0, 7), np.repeat(np.arange(600), np.arange(600) % 3 + 1)
    X = study.shapes(2 * study.noise(600)[who] + study.noise(len(who)))
    assert abs(ke.measurement_error(X, who, n_permutations=9).repeatability - 0.8) < 0.015


@pytest.mark.parametrize("k", [4, 40])
def test_the_levels_hold(k):
    def pvalues(study):
        options = {"n_permutations": 39, "random_state": study.rng}
        alike = ke.measurement_error(measured(study, 0, 1), WHO, ROUND, **options)
        unbiased = ke.measurement_error(measured(study), WHO, ROUND, **options)
        return alike.pvalue, unbiased.table["pvalue"][1]

    assert_level(rejections(pvalues, 200, k), 200)


def test_averages_are_frechet_means_of_mean_size():
    X, names = reposed(measured(Study(0, 7))), np.array(list("lkjihgfedcba"))[WHO]
    for mean, name in zip(ke.average_replicates(X, names), np.unique(names), strict=True):
        own = X[names == name]
        assert_allclose(mean, ke.frechet_mean(own) * ke.centroid_size(own).mean(), atol=1e-8)
    assert_allclose(
        ke.distance(ke.average_replicates(np.repeat(X[::3], 2, axis=0)), X[::3]), 0, atol=1e-9
    )


def test_bad_designs_are_named():
    X = measured(Study(0, 7))
    for groups, rounds, message in [
        (range(len(X)), None, "more than once"),
        (WHO, WHO % 2, "rounds is confounded"),
        (WHO, 0 * WHO, "rounds must have 2"),
        (np.where(WHO == 1, np.nan, WHO), None, "groups is missing for specimen 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            ke.measurement_error(X, groups, rounds)
