"""The typicality that a support vector classifier learns on request."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kendall_ext as ke
from helpers import reference as ref


@pytest.mark.parametrize("separation", [0.05, 0.3], ids=["overlapping", "apart"])
def test_about_5_in_100_genuine_shapes_are_below_5_percent(separation):
    flagged = []
    for seed in range(12):
        X, y = ref.labelled_shapes(seed, 500, 3, separation=separation)
        model = ke.ShapeSVC(with_typicality=True).fit(X[:100], y[:100])
        flagged.append(model.typicality(X[100:]) < 0.05)
    assert 0.02 < np.mean(flagged) < 0.07


@pytest.mark.parametrize("kind", [ke.ShapeSVC, ke.ShapeSVCCV])
def test_it_flags_noise_and_changes_no_score(kind):
    X, y = ref.labelled_shapes(0, 90, 3)
    model = kind(with_typicality=True).fit(X, y)
    assert (model.typicality(np.random.default_rng(0).normal(size=X.shape)) < 0.05).all()
    assert_array_equal(model.decision_function(X), kind().fit(X, y).decision_function(X))


def test_groups_are_held_out_together():
    X, y = ref.labelled_shapes(1, 440, 2)
    again, groups = ref.measured_again(X[:40], 5, error=0.5), np.tile(np.arange(40), 5)
    model = ke.ShapeSVC(with_typicality=True).fit(again, y[groups], groups=groups)
    assert np.mean(model.typicality(X[40:]) < 0.05) < 0.1


def test_a_specimen_without_weight_takes_no_part():
    X, y = ref.labelled_shapes(2, 60, 3)
    weights = np.arange(60) >= 10
    model = ke.ShapeSVC(with_typicality=True)
    expected = model.fit(X[10:], y[10:]).typicality(X)
    assert_array_equal(model.fit(X, y, weights).typicality(X), expected)
    with pytest.raises(ValueError, match="weight in every class"):
        model.fit(X, y, y > 0)


def test_it_must_be_asked_for():
    X, y = ref.labelled_shapes(3, 30)
    with pytest.raises(ValueError, match="with_typicality=True"):
        ke.ShapeSVC().fit(X, y).typicality(X)
