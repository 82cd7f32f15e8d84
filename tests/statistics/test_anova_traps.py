"""Input that would run, and give a misleading answer."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import kendall_ext as ke
from helpers.reference import random_shapes, reposed
from helpers.simulation import Study, assert_level, rejections

X = reposed(random_shapes(0, 24, 6, 2, 0.3))
SEX = ["f", "m"] * 12


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([*SEX[:-1], "M"], r"'M' \(specimen 23\) and 'm' .* only in case"),
        ([*SEX[:-1], "?"], "is missing for specimen 23"),
        ([f"{i % 5},5" for i in range(24)], "numbers as text, as for specimen 0"),
        ([f"{i % 5}.5" for i in range(23)] + ["NA"], r"specimen 23 \('NA'\)"),
    ],
)
def test_a_stray_entry_is_no_level_unless_declared(values, message):
    with pytest.raises(ValueError, match=message):
        ke.shape_anova(X, "x", {"x": values})
    for formula, column in (("C(x)", values), ("x", pd.Categorical(values))):
        assert ke.shape_anova(X, formula, {"x": column}).table["df"][0] == len(set(values)) - 1


def test_a_stray_space_makes_no_new_individual():
    with pytest.raises(ValueError, match="only in spaces"):
        ke.average_replicates(X, [*SEX[:-1], "m "])


def test_a_table_in_another_order_is_refused():
    ids = [f"s{i}" for i in range(24)]
    table = pd.DataFrame({"id": ids, "sex": SEX})
    ke.shape_anova(X, "sex", table, ids=ids)
    for moved in (table.sort_values("id"), table.set_index("id").sort_index()):
        with pytest.raises(ValueError, match=r"specimen 2 is 's2', but its .* has 's10'"):
            ke.shape_anova(X, "sex", moved, ids=ids)


def test_sizes_that_an_alignment_left_are_no_allometry():
    aligned = ke.GPA().fit_transform(X)
    d = ke.distance(X, ke.frechet_mean(X))[:, None, None]
    for shapes in (aligned.round(3), aligned * np.cos(d), aligned * np.hypot(1, np.sin(d))):
        with pytest.raises(ValueError, match="all have one size"):
            ke.shape_anova(shapes, "log_size")
    with pytest.raises(ValueError, match="would do nothing"):
        ke.two_sample_test(aligned[:12], aligned[12:], "mmd", size_weight=1)


def test_another_unit_is_not_corrected_as_growth():
    shapes = ke.preshape(X) * np.linspace(1, 2, 24)[:, None, None]
    model = ke.AllometryCorrection().fit(shapes)
    for factor in (0.1, 10):
        with pytest.raises(ValueError, match="specimen 0 has the size"):
            model.transform(factor * shapes)


def test_a_growth_series_in_order_of_size_is_no_video():
    study = Study(0, 6)
    age = np.sort(study.rng.uniform(-1, 1, (2, 60))).reshape(120, 1, 1)
    shapes = ke.preshape(study.shapes(study.noise(120) + 60 * age * study.noise(1))) * np.exp(age)
    assert ke.find_replicates(shapes, labels=np.arange(120) < 60).max() < 60
    apart = range(60), range(60, 120)
    found, expected = (
        ke.two_sample_test(shapes[:60], shapes[60:], random_state=0, groups=groups)
        for groups in (None, apart)
    )
    assert found == expected


def test_comparisons_made_together_match_the_test_of_a_term():
    data = {"sex": SEX, "site": np.repeat(list("abcdef"), 4)}
    fit = ke.shape_anova(X, "log_size + site + sex", data, random_state=0)
    pair = fit.pairwise("sex")
    assert pair["raw_pvalue"][0] == fit.pvalue[2]
    assert_allclose(pair["z"][0], fit.table["z"][2], atol=1e-9)

    # The same contrast, as a term of its own beside the rest of the factor.
    site = data["site"]
    coded = {"rest": np.where(site == "b", "a", site), "gap": (site == "a") - 1.0 * (site == "b")}
    alone = ke.shape_anova(X, "log_size + rest + sex + gap", data | coded, random_state=0)
    assert_allclose(fit.pairwise("site")["z"][0], alone.table["z"][3], atol=1e-9)


def slid(rng, spreads, criterion, jitter, bend=0.0):
    """Symmetric outlines with smooth noise, whose points are unevenly spaced and then slid."""
    n, places = len(spreads), np.arange(20)
    t = np.pi * places / 10 + jitter * rng.normal(size=(n, 20)) * (places % 5 != 0)
    waves = np.stack([f(j * t) / j for j in range(1, 5) for f in (np.cos, np.sin)], axis=-1)
    noise = waves @ (spreads[:, None, None] * rng.normal(0, 0.03, (n, 8, 2)))
    outlines = np.stack([np.cos(t), 1.6 * np.sin(t) + bend * np.cos(2 * t)], axis=-1) + noise
    curves = [np.arange(first, first + 6) % 20 for first in range(0, 20, 5)]
    return ke.SlidingLandmarks(curves=curves, criterion=criterion).fit_transform(outlines)


@pytest.mark.parametrize("criterion", ["bending", "procrustes"])
def test_the_spacing_of_slid_points_is_no_directional_asymmetry(criterion):
    def pvalue(study, bend):
        shapes = slid(study.rng, np.ones(20), criterion, 0.08, bend)
        pairs = [[i, 20 - i] for i in range(1, 10)]
        options = {"pairs": pairs, "n_permutations": 39, "random_state": study.rng}
        return ke.symmetry_anova(shapes, range(20), **options).pvalue[1]

    assert_level(rejections(lambda study: pvalue(study, 0), 60, 3), 60)
    assert rejections(lambda study: pvalue(study, 0.05), 10, 3) >= 0.8


def test_james_holds_its_level_on_slid_points():
    def pvalue(study):
        shapes = slid(study.rng, np.repeat([2, 1], [30, 60]), "procrustes", 0.08)
        return ke.two_sample_test(shapes[:30], shapes[30:], "james", 39, study.rng).pvalue

    assert_level(rejections(pvalue, 100, 3), 100)


@pytest.mark.parametrize("unpaired", [0, 10])
def test_james_holds_its_level_when_pairs_differ_in_spread(unpaired):
    def pvalue(study):
        shared = 3 * study.noise(10 + unpaired)
        first = study.shapes(2 * (shared[:10] + study.noise(10)))
        second = study.shapes(shared + study.noise(10 + unpaired))
        groups = range(10), range(10 + unpaired)
        return ke.two_sample_test(first, second, "james", 39, study.rng, groups=groups).pvalue

    assert_level(rejections(pvalue, 200, 9), 200)
