"""The discriminant's "auto" for reflection, size and orientation."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kendall_ext as ke
from helpers import reference as ref
from kendall_ext._selection.advice import what_would_help

AUTO = {"allow_reflection": "auto", "size_weight": "auto", "orientation_weight": "auto"}
BASE = np.random.default_rng(0).normal(size=(2, 7, 2))


def sample(seed, n, cue=None, separation=0.03):
    """Two classes that overlap in shape, and may differ in one thing more."""
    random, y = np.random.default_rng(seed), np.arange(n) % 2
    X = BASE[0] + separation * y[:, None, None] * BASE[1] + 0.1 * random.normal(size=(n, 7, 2))
    angles = 0.3 * random.normal(size=n) + (cue == "orientation_weight") * np.pi * y
    sizes = np.exp(0.1 * random.normal(size=n) + (cue == "size_weight") * 0.4 * y)
    X = ((X @ [1, 1j]) * (sizes * np.exp(1j * angles))[:, None]).view(float).reshape(n, 7, 2)
    return X, y


def chosen(model):
    return [name for name in AUTO if getattr(model, f"{name}_")]


@pytest.mark.parametrize("cue", ["size_weight", "orientation_weight"])
def test_what_tells_the_classes_apart_is_chosen(cue, tmp_path):
    (X, y), (new, truth) = sample(1, 150, cue), sample(2, 500, cue)
    model = ke.ShapeDiscriminant(**AUTO).fit(X, y)
    assert chosen(model) == [cue]
    assert model.score(new, truth) > 0.95 > 0.8 > ke.ShapeDiscriminant().fit(X, y).score(new, truth)
    told = ke.ShapeDiscriminant(**{cue: getattr(model, f"{cue}_")}).fit(X, y)
    ke.save(model, tmp_path / "m.kem")
    for other in told, ke.load(tmp_path / "m.kem"):
        assert_array_equal(other.predict_proba(new), model.predict_proba(new))
    assert list(what_would_help(X, y, np.arange(150))) == [cue]
    assert what_would_help(X, y, np.arange(150), **{cue: 0.1}) == {}


def test_reflection_is_allowed_for_a_left_handed_person_and_not_when_it_is_the_class():
    X, y = ref.labelled_shapes(0, 200, n_classes=4, k=8, m=2, separation=0.4, spread=0.1)
    person = np.random.default_rng(1).integers(5, size=200)
    flipped = person == 0
    X[flipped] = ref.mirrored(X[flipped])
    assert ke.ShapeDiscriminant(allow_reflection="auto").fit(X, y, person).allow_reflection_
    assert not ke.ShapeDiscriminant(allow_reflection="auto").fit(X, flipped).allow_reflection_


@pytest.mark.parametrize("cue", ["size_weight", "orientation_weight"])
def test_two_people_are_enough_for_a_decisive_cue(cue):
    person = np.arange(80) // 40
    for seed in range(5):
        X, y = sample(seed, 80, cue)
        y[:4] = 1 - y[:4]  # One of them gains less than the other.
        assert cue in chosen(ke.ShapeDiscriminant(**AUTO).fit(X, y, person))


@pytest.mark.parametrize("groups", [None, np.arange(60) // 30], ids=["alone", "two people"])
@pytest.mark.parametrize("separation", [0, 0.06, 1])
def test_irrelevant_cues_are_rarely_chosen(separation, groups):
    samples = [sample(seed, 60, None, separation) for seed in range(30)]
    models = [ke.ShapeDiscriminant(**AUTO).fit(X, y, groups) for X, y in samples]
    assert sum(bool(chosen(model)) for model in models) <= 2


def test_a_size_that_only_tells_recordings_apart_is_not_chosen():
    random, recording = np.random.default_rng(0), np.arange(240) % 12
    X, y = sample(3, 240)
    X = ke.preshape(X) * np.exp(random.normal(size=12))[recording, None, None]
    assert ke.ShapeDiscriminant(size_weight="auto").fit(X, y, recording).size_weight_ == 0


def test_the_choice_does_not_depend_on_the_unit():
    X, y = sample(1, 100, "size_weight")
    weights = [ke.ShapeDiscriminant(**AUTO).fit(unit * X, y).size_weight_ for unit in (1, 1e3)]
    assert weights[0] == pytest.approx(weights[1]) != 0


def test_what_cannot_count_stays_out():
    X, y = sample(1, 60, "size_weight")
    assert chosen(ke.ShapeDiscriminant(**AUTO).fit(ke.GPA().fit_transform(X), y)) == []
    assert chosen(ke.ShapeDiscriminant(kernel="linear", **AUTO).fit(X, y)) == []


def test_mirrored_copies_do_not_leak_through_leave_one_out():
    X = ref.random_shapes(0, 20, 7, 2, spread=0.2)
    y = np.tile(np.arange(20) % 2, 2)
    model = ke.ShapeDiscriminant(allow_reflection="auto")
    assert np.mean(ke.leave_one_out(model, np.r_[X, ref.mirrored(X)], y) == y) < 0.8


def test_other_words_and_other_estimators_are_refused():
    X, y = sample(1, 20)
    with pytest.raises(ValueError, match="size_weight must be 'auto' or a number, got 'yes'"):
        ke.ShapeDiscriminant(size_weight="yes").fit(X, y)
    with pytest.raises(ValueError, match="size_weight must be a number, got 'auto'"):
        ke.ShapeSVC(size_weight="auto").fit(X, y)
