"""StackFrames with fixed settings: its values, its gaps, and its input."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

import kendall_ext as ke
from helpers.clips import actions, stacked
from helpers.estimator_contract import scikit_learn_checks

CLIPS, Y, PEOPLE = actions(0, 12)
CLIP = CLIPS[0]
SETTINGS = {"travel": 0.5, "spacing": "path", "gain": 3, "exponent": 0.5}
MODEL = ke.StackFrames(5, **SETTINGS).fit(CLIPS)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    m=st.integers(1, 4),
    n_frames=st.integers(2, 50),
    travel=st.sampled_from([0, 0.3, 1]),
    spacing=st.sampled_from(["time", "path"]),
    gain=st.floats(0.5, 9),
    exponent=st.floats(0.2, 1),
)
def test_it_agrees_with_numpy(m, n_frames, travel, spacing, gain, exponent):
    clips = actions(m, 3, m=m, wander=0.1)[0]
    options = {"travel": travel, "spacing": spacing, "gain": gain, "exponent": exponent}
    model = ke.StackFrames(n_frames, **options).fit(clips)
    expected = [
        stacked(c, n_frames, **options, typical_motion=model.typical_motion_) for c in clips
    ]
    assert_allclose(model.transform(clips), expected, atol=1e-10)


def test_without_labels_the_frames_are_stacked_as_recorded():
    assert_allclose(ke.StackFrames(len(CLIP)).fit_transform([CLIP])[0], CLIP.reshape(-1, 2))


@pytest.mark.parametrize("unit", [2.0**-600, 3.0, 2.0**600])
def test_the_result_follows_the_camera_and_the_unit(unit):
    turn = np.array([[0.6, 0.8], [-0.8, 0.6]])
    found = MODEL.transform([(clip @ turn + 5) * unit for clip in CLIPS])
    assert_allclose(found / unit, MODEL.transform(CLIPS) @ turn + 5, atol=1e-10)


@pytest.mark.parametrize("m", [1, 2, 3, 5])
def test_mirroring_gives_every_clip_the_handedness_of_most(m):
    clips = actions(m, 12, k=9, m=m)[0]
    clips[4][:, 2] = np.nan
    seen = [clip * np.r_[-1 if i % 4 == 0 else 1, np.ones(m - 1)] for i, clip in enumerate(clips)]
    found = ke.StackFrames(4, mirror=True).fit_transform(seen)
    expected = ke.StackFrames(4).fit_transform(clips)
    assert_allclose(found - found[:, :1], expected - expected[:, :1], atol=1e-12)


def test_path_spacing_ignores_pauses():
    model = ke.StackFrames(spacing="path").fit(CLIPS)
    paused = np.repeat(CLIP, 1 + 9 * (np.arange(len(CLIP)) % 7 == 0), axis=0)
    assert_allclose(model.transform(paused), model.transform(CLIP), atol=1e-12)


@pytest.mark.parametrize("length", [1, 4])
def test_a_still_clip_repeats_its_pose(length):
    assert_allclose(MODEL.transform(CLIP[[0] * length])[0], np.tile(CLIP[0], (5, 1)), atol=1e-7)


@pytest.mark.parametrize("nothing", [np.nan, 0.0, -1.0])
def test_frames_without_a_detection_are_trimmed_and_bridged(nothing):
    whole = CLIP.copy()
    whole[4:9] = np.linspace(whole[4], whole[8], 5)
    lost = np.pad(whole, [(2, 3), (0, 0), (0, 0)], constant_values=nothing)
    lost[7:10] = nothing
    assert_allclose(MODEL.transform(lost), MODEL.transform(whole), atol=1e-12)


def test_a_hidden_landmark_follows_the_rest():
    walk = CLIP[0] + np.random.default_rng(0).normal(size=(20, 1, 2)).cumsum(axis=0)
    hidden = walk.copy()
    hidden[:6, 0] = hidden[8:12, 1, 0] = hidden[14:, 5] = np.nan
    assert_allclose(ke.StackFrames(20).fit_transform([hidden])[0], walk.reshape(-1, 2), atol=1e-12)


def test_a_landmark_that_never_shows_stays_missing():
    hidden = CLIP.copy()
    hidden[:, [0, 3]] = np.nan
    found = MODEL.transform(hidden).reshape(5, 6, 2)
    rest = stacked(CLIP[:, [1, 2, 4, 5]], 5, **SETTINGS, typical_motion=MODEL.typical_motion_)
    assert np.isnan(found[:, [0, 3]]).all()
    assert_allclose(found[:, [1, 2, 4, 5]].reshape(-1, 2), rest, atol=1e-12)


def test_every_container_gives_the_same_shapes():
    block = np.array([clip[:20] for clip in CLIPS])
    expected, flat = MODEL.transform(list(block)), block.reshape(12, 20, -1)
    header = [f"{axis}{j}" for j in range(6) for axis in "xy"]
    tables = [pd.DataFrame(rows, columns=header).iloc[:, ::-1] for rows in flat]
    series = pd.Series(list(block), index=range(5, 17))
    for X in (block, np.asfortranarray(block), block.tolist(), series, tables):
        assert_array_equal(MODEL.transform(X), expected)
    with_dim = ke.StackFrames(5, **SETTINGS, n_dim=2).fit(CLIPS)
    for X in (flat, list(flat), block):
        assert_array_equal(with_dim.transform(X), expected)
    assert_array_equal(with_dim.transform(block[3]), expected[3:4])


def test_the_thread_count_changes_nothing():
    one, two = (ke.StackFrames(**SETTINGS, n_jobs=j).fit_transform(CLIPS * 100) for j in (1, 2))
    assert_array_equal(one, two)


@pytest.mark.parametrize(
    ("clip", "message"),
    [
        (CLIP * 0, "without a detection"),
        (CLIP * np.nan, "without a detection"),
        (CLIP[:0], "without any landmark"),
        (np.where(np.arange(6)[:, None] == 4, np.inf, CLIP), "infinity at landmark 4"),
        (CLIP[:, :5], "5 landmarks in 2 dimensions"),
        (CLIP[0], r"shape \(6, 2\)"),
        (np.full(CLIP.shape, "x"), "must hold numbers"),
        ([CLIP[0], CLIP[1, :4]], "frame 1 has shape"),
    ],
)
def test_a_bad_clip_is_named(clip, message):
    for call in (ke.StackFrames().fit, MODEL.transform):
        with pytest.raises(ke.SpecimenError, match=f"specimen 7 .*{message}"):
            call([*CLIPS[:7], clip, *CLIPS[8:]])


@pytest.mark.parametrize(
    "X", [[], 3.0, None, "text", CLIP, CLIP[0], np.empty((0, 4, 6, 2)), pd.DataFrame(CLIP[0])]
)
def test_what_holds_no_clips_is_refused(X):
    with pytest.raises(ValueError, match=r"\bX\b"):
        ke.StackFrames().fit(X)


def test_new_clips_need_the_landmarks_of_a_fit():
    with pytest.raises(ValueError, match="training set has 6 in 2"):
        MODEL.transform([CLIP[:, :4]])
    with pytest.raises(NotFittedError):
        ke.StackFrames().transform(CLIPS)


@pytest.mark.parametrize(
    ("name", "values"),
    {
        "n_frames": [1, 2.5, "auto"],
        "travel": [-1, np.nan, "far"],
        "spacing": ["even", 1],
        "gain": [0, np.inf, None],
        "exponent": [0, 1.5],
        "mirror": [1, "yes"],
        "n_dim": [0, 1.5],
        "n_jobs": [0],
        "allow_reflection": ["no"],
    }.items(),
)
def test_a_bad_setting_is_named(name, values):
    for value in values:
        with pytest.raises(ValueError, match=name):
            ke.StackFrames(**{name: value}).fit(CLIPS, Y)


class RowsAsClips(ke.StackFrames):
    """Reads each row of scikit-learn's tables as a movement of landmarks on a line."""

    def _compile(self):
        self.n_features_in_ = self.n_landmarks_ - 2  # The checks' adapter adds two landmarks.
        return super()._compile()

    def _clips(self, X, fitted):
        X = (self._new_shapes if fitted else self._training_shapes)(X)[..., 0]
        return super()._clips(np.stack([X, X / 2], axis=1), fitted)


@pytest.mark.parametrize(("model", "check"), scikit_learn_checks(RowsAsClips(2)))
def test_scikit_learns_contract(model, check):
    check(model)
