"""Agreement with R's shapes package on macaque (3-D) and ape (planar) skulls.

The data file gives the credits. R works at the Procrustes mean and we at the Fréchet mean, which
sets the tolerances of the percentages and statistics.
"""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import kendall_ext as ke
from helpers.paths import DATA

FIGURES = json.loads((DATA / "r_shapes.json").read_text())


@pytest.fixture(params=["macaques", "apes"])
def study(request):
    figures = FIGURES[request.param]
    if request.param == "macaques":
        return *ke.datasets.load_macaques(), figures
    return np.array(figures["landmarks"]), np.array(figures["group"]), figures


def test_procrustes_mean(study):
    X, _, figures = study
    mean = ke.GPA().fit(X).mean_
    assert ke.distance(mean, figures["mean"]) < 1e-10
    assert_allclose(ke.distance(X, mean), figures["rho"], rtol=0, atol=1e-10)


def test_percentages_of_variance(study):
    X, _, figures = study
    assert_allclose(100 * ke.PGA(5).fit(X).explained_variance_ratio_, figures["percent"], atol=0.05)


@pytest.mark.parametrize("method", ["goodall", "hotelling", "james"])
def test_two_sample_statistics(study, method):
    X, groups, figures = study
    for test in figures["tests"]:
        result = ke.two_sample_test(*(X[groups == name] for name in test["groups"]), method, 9)
        assert_allclose(result.statistic, test[method[0].upper()], rtol=0.01)
