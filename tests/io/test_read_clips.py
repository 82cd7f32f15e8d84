"""Clips from wide and long tables, and from a file for each."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.model_selection import train_test_split

import kendall_ext as ke
from helpers.clips import actions, long_table, wide_table

CLIPS, Y, PEOPLE = actions(0, 4, k=3)
CLIPS = [clip[: 4 + i].round(3) for i, clip in enumerate(CLIPS)]
WIDE, LONG = wide_table(CLIPS, Y, PEOPLE), long_table(CLIPS, Y, PEOPLE)
LAYOUTS = pytest.mark.parametrize("table", [WIDE, LONG], ids=["wide", "long"])


@pytest.fixture
def read(tmp_path):
    def read(table, clip_column="clip", **options):
        table.to_csv(tmp_path / "clips.csv", index=False)
        return ke.read_landmarks(tmp_path / "clips.csv", clip_column=clip_column, **options)

    return read


def assert_clips(data, expected=CLIPS):
    assert len(data) == len(expected)
    for found, clip in zip(data, expected, strict=True):
        assert_array_equal(found, clip)


@LAYOUTS
def test_clips_come_with_their_labels_and_groups(table, read):
    data = read(table)
    assert_clips(data)
    assert data.ids.tolist() == ["c0", "c1", "c2", "c3"]
    assert list(data.table) == ["clip", "action", "person"]
    assert_array_equal(data.table["action"], Y)
    assert_array_equal(data.table["person"], PEOPLE)
    assert data.frames.ids[5] == "c1:1"
    assert_clips(read(table.drop(columns="frame")))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(seed=st.integers(0, 999), long=st.booleans())
def test_the_order_of_rows_does_not_matter(seed, long, tmp_path_factory):
    path = tmp_path_factory.mktemp("shuffled") / "clips.csv"
    (LONG if long else WIDE).sample(frac=1, random_state=seed).to_csv(path, index=False)
    data = ke.read_landmarks(path, clip_column="clip")[["c0", "c1", "c2", "c3"]]
    assert_clips(data)
    assert_array_equal(data.table["action"], Y)


@LAYOUTS
@pytest.mark.parametrize(
    ("heading", "spell"),
    [
        ("Frame No", lambda f: 5 * f + 95),
        ("time (s)", lambda f: round(f / 30, 3)),
        ("frame", lambda f: f"img{f + 8}.png"),
        ("timestamp", lambda f: f"12:00:0{f / 4}"),
    ],
)
def test_frames_are_ordered_however_they_are_written(table, heading, spell, read):
    table = table.assign(frame=table["frame"].map(spell)).rename(columns={"frame": heading})
    assert_clips(read(table[::-1])[::-1])


@LAYOUTS
def test_a_skipped_frame_is_missing(table, read):
    expected = [clip.copy() for clip in CLIPS]
    expected[3][2:4] = np.nan
    data = read(table[(table["clip"] != "c3") | ~table["frame"].isin([2, 3])])
    assert_clips(data, expected)
    assert_clips(data[[3, 0]], [expected[3], expected[0]])
    assert_clips(data.drop(clips="c0", landmarks=1), [clip[:, [0, 2]] for clip in expected[1:]])


def test_frames_without_a_detection_give_no_warning(read):
    table = WIDE.copy()
    table.iloc[:, 4:] += 10
    table.iloc[1, 4:], table.iloc[2, 4:] = np.nan, 0
    assert np.isfinite(ke.StackFrames().fit_transform(read(table))).all()


@LAYOUTS
def test_several_columns_may_name_a_clip(table, read):
    data = read(table.drop(columns="clip"), ["person", "action"])
    assert_clips(data)
    assert data.ids.tolist() == ["0:0", "0:1", "0:2", "1:0"]
    with pytest.raises(ValueError, match=r"twice; remove one.* tell such clips apart"):
        read(table, "action")


def test_a_column_that_varies_stays_with_the_frames(read):
    first_only = WIDE["action"].where(WIDE["frame"] == 0)
    data = read(WIDE.assign(action=first_only, heart=np.arange(len(WIDE)), time="noon"))
    assert_array_equal(data.table["action"], Y)
    assert "heart" not in data.table
    assert_array_equal(data.frames.table["heart"], np.arange(len(WIDE)))


def test_each_file_may_be_a_clip_with_labels_from_a_table(tmp_path):
    for i, clip in enumerate(CLIPS):
        np.save(tmp_path / f"take{i}.npy", clip)
    labels = tmp_path / "labels.csv"
    ke.io.write_table(labels, {"kind": Y[::-1], "file": [f"take{i}" for i in (3, 2, 1, 0)]})
    data = ke.read_landmarks(tmp_path, clip_column="file", labels=labels)
    assert_clips(data)
    assert_array_equal(data.table["kind"], Y)


def test_clips_of_one_name_in_two_files_stay_apart(tmp_path):
    for name in ("ann", "bo"):
        WIDE.to_csv(tmp_path / f"{name}.csv", index=False)
    data = ke.read_landmarks(tmp_path, clip_column="clip")
    assert_clips(data, CLIPS * 2)
    assert data.ids[[0, 4]].tolist() == ["ann:c0", "bo:c0"]


def test_clips_can_be_indexed_and_split(read):
    data = read(WIDE)
    assert_array_equal(data["c2"], CLIPS[2])
    assert_clips(data[data.table["action"] == 0], CLIPS[::3])
    assert_clips(data[:0], [])
    assert_clips(train_test_split(data, test_size=1, shuffle=False)[1], CLIPS[3:])


def changed(table, column, row, value):
    table = table.astype({column: object})
    table.loc[row, column] = value
    return table


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (WIDE, {"clip_column": "video"}, "none of the columns 'clip'.*clip_column='file'"),
        (WIDE, {"clip_column": 3}, "clip_column must be a name"),
        (WIDE, {"frame_column": "tick"}, "frame_column='tick' is none"),
        (WIDE, {"id_column": "clip"}, "leave out id_column"),
        (WIDE, {"clip_column": None, "frame_column": "frame"}, "needs clip_column"),
        (changed(WIDE, "clip", 3, ""), {}, "line 5: 'clip' is empty"),
        (changed(LONG, "frame", 3, "NA"), {}, "line 5: 'frame' is empty"),
        (changed(WIDE, "frame", 3, "3a"), {}, "'3a' is no number"),
        (changed(WIDE, "frame", 3, "1,003"), {}, "comma in the frames"),
        (changed(WIDE, "frame", 3, 10**9), {}, "'c0' jumps too far to frame '1000000000'"),
        (pd.concat([WIDE, WIDE[:1]]).drop(columns="frame"), {}, "'c0' comes back"),
        (LONG.drop(index=4, columns="frame"), {}, "'c0' has fewer rows for '1'"),
        (LONG.rename(columns={"joint": "where"}), {}, "'where' vary within a frame"),
        (LONG.drop(columns=["frame", "joint"]), {}, "name the frames' column"),
    ],
)
def test_what_is_unclear_is_refused(table, options, message, read):
    with pytest.raises(ValueError, match=message):
        read(table, **options)
