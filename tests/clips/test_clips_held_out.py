"""Clips in `leave_one_out`, and where shapes are wanted."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline

import kendall_ext as ke


def random_clips(lengths):
    random = np.random.default_rng(0)
    pose = random.normal(size=(6, 2))
    return [pose + 0.1 * random.normal(size=(length, 6, 2)) for length in lengths]


@pytest.mark.parametrize("form", ["ragged", "array", "flat"])
def test_leave_one_out_takes_clips(form):
    clips = random_clips([7] * 24 if form == "array" else range(5, 29))
    clips[3][2], clips[4][1:3, 0] = 0, np.nan
    y, person = np.arange(24) % 2, np.arange(24) // 6
    stack = ke.StackFrames(4, travel=1, spacing="time", gain=2, exponent=1, mirror=False, n_dim=2)
    model = make_pipeline(stack, ke.ShapeSVC())
    expected = cross_val_predict(model, clips, y, groups=person, cv=LeaveOneGroupOut())
    if form == "flat":
        clips = [clip.reshape(len(clip), -1) for clip in clips]
    X = np.array(clips) if form == "array" else clips
    assert_array_equal(ke.leave_one_out(model, X, y, groups=person), expected)


def test_copies_of_a_clip_are_held_out_with_it():
    clips, y = 2 * random_clips(range(5, 21)), np.arange(32) % 2
    model = make_pipeline(ke.StackFrames(4), ke.ShapeKNeighborsClassifier(1))
    assert np.mean(ke.leave_one_out(model, clips, y) == y) < 0.85


@pytest.mark.parametrize("lengths", [[5, 5, 5, 5], [5, 6, 7, 8]])
def test_a_model_of_shapes_says_what_to_do_with_clips(lengths):
    with pytest.raises(ValueError, match="StackFrames turns clips into shapes"):
        ke.ShapeDiscriminant().fit(random_clips(lengths), [0, 1, 0, 1])
