"""How StackFrames chooses its settings, alone and in pipelines."""

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_array_equal
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline

import kendall_ext as ke
from helpers.clips import actions


def chosen(model):
    return model.travel_, model.spacing_, model.gain_, model.exponent_


PLAIN = (1, "time", 1, 1)


def test_pauses_lead_to_path_spacing():
    assert ke.StackFrames().fit(*actions(0, 72, dawdle=True)).spacing_ == "path"


def test_drift_leads_to_centring_unless_travel_is_the_class():
    clips, y, people = actions(1, 72, wander=0.3)
    assert ke.StackFrames().fit(clips, y, people).travel_ == 0
    clips, y, people = actions(1, 72)
    speeds = np.random.default_rng(0).integers(2, size=72)
    walks = [
        c + s * np.linspace(0, 1, len(c))[:, None, None] for c, s in zip(clips, speeds, strict=True)
    ]
    assert ke.StackFrames().fit(walks, speeds, people).travel_ > 0


def test_small_movements_of_unlike_people_get_a_large_gain():
    clips, y, people = actions(2, 54, amplitude=0.05, build=0.3)
    assert ke.StackFrames().fit(clips, y, people).gain_ >= 5
    assert ke.StackFrames(gain=2).fit(clips, y, people).gain_ == 2


def test_clips_are_mirrored_unless_the_side_is_the_class():
    clips, y, people = actions(4, 54, build=0.2)
    sides = np.random.default_rng(0).choice([-1, 1], 54, p=[0.2, 0.8])
    seen = [clip * [side, 1] for clip, side in zip(clips, sides, strict=True)]
    assert ke.StackFrames().fit(seen, y, people).mirror_
    assert not ke.StackFrames().fit(seen, sides, people).mirror_
    assert not ke.StackFrames().fit(clips, y, people).mirror_


def test_numbers_are_a_target_too():
    clips, y, people = actions(1, 72, wander=0.3)
    assert ke.StackFrames().fit(clips, y + np.linspace(0, 0.1, 72), people).travel_ == 0


def test_without_anything_to_hold_out_the_stack_is_plain():
    clips, y, _ = actions(0, 12, dawdle=True)
    assert chosen(ke.StackFrames().fit(clips[:5], y[:5])) == PLAIN
    assert chosen(ke.StackFrames().fit(clips, y, np.zeros(12))) == PLAIN


def test_clips_that_each_lack_a_landmark_still_tune():
    clips, y, people = actions(1, 72, k=8, wander=0.3)
    for i, clip in enumerate(clips):
        clip[:, i % 2] = np.nan
    assert ke.StackFrames().fit(clips, y, people).travel_ == 0


def test_labels_and_groups_must_match_the_clips():
    clips, y, people = actions(0, 12)
    with pytest.raises(ValueError, match="y has 11"):
        ke.StackFrames().fit(clips, y[1:])
    with pytest.raises(ValueError, match="groups must have shape"):
        ke.StackFrames().fit(clips, y, people[1:])


def test_a_pipeline_learns_actions_and_nothing_from_noise():
    clips, y, people = actions(3, 72, dawdle=True, wander=0.1)
    noise = np.random.default_rng(0).permutation(y)
    model = make_pipeline(ke.StackFrames(8), ke.ShapeDiscriminant())
    with sklearn.config_context(enable_metadata_routing=True):
        real, null = (
            cross_val_score(model, clips, labels, cv=GroupKFold(3), params={"groups": people})
            for labels in (y, noise)
        )
    assert real.mean() > 0.9
    assert null.mean() < 0.5


def test_a_saved_pipeline_answers_alike(tmp_path):
    clips, y, _ = actions(0, 24, dawdle=True)
    model = make_pipeline(ke.StackFrames(6), ke.ShapeDiscriminant()).fit(clips, y)
    ke.save(model, tmp_path / "actions.kem")
    assert_array_equal(ke.load(tmp_path / "actions.kem").predict(clips), model.predict(clips))
    assert model[0].typical_length_ == int(np.median([len(clip) for clip in clips]))
