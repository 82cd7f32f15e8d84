"""classify and predict on tables of clips."""

import csv
import re

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

import kendall_ext as ke
from helpers.clips import actions, long_table, wide_table
from kendall_ext.cli import main

CLIPS, Y, PEOPLE = actions(0, 42, dawdle=True)
NAMES = np.array(["wave", "clap", "push"])[Y]
TRAIN = "classify train.csv --label action --group person --clip-column clip --n-frames 6"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    wide_table(CLIPS[:36], NAMES, PEOPLE).to_csv("train.csv", index=False)

    def run(command):
        return main(command.split()), *capsys.readouterr()

    return run


def with_faults(clips):
    """The second clip has no detection, the third lacks a landmark, and the fourth some frames."""
    clips = [clip.copy() for clip in clips]
    clips[1][:], clips[2][:, 0], clips[3][5:8] = 0, np.nan, np.nan
    return clips


@pytest.mark.parametrize("model", ["discriminant", "svm", "knn"])
def test_clips_are_classified_saved_and_predicted(model, run):
    wide_table(with_faults(CLIPS[:36]), NAMES, PEOPLE).to_csv("train.csv", index=False)
    status, out, _ = run(f"{TRAIN} --model {model} --save m.kem")
    assert status == 0
    assert "35 clips of 2" in out
    assert "Left out: specimen c1 is a clip without a detection" in out
    assert float(re.search(rf"{model} +([\d.]+)%", out)[1]) > 85

    new = long_table(with_faults(CLIPS[36:]), NAMES[36:], PEOPLE[36:])
    new.drop(columns="action").to_csv("new.csv", index=False)
    status, out, err = run("predict m.kem new.csv")
    rows = list(csv.DictReader(out.splitlines()))
    assert status == 1
    assert "not labelled: specimen c1" in err
    assert [row["id"] for row in rows] == [f"c{i}" for i in range(6)]
    assert [row["predicted"] for row in rows] == ["wave", "", "push", "wave", "clap", "push"]
    assert "missing" in rows[2]["note"]


def test_the_command_scores_as_python_does(run):
    noisy = np.where(np.arange(36) % 5 == 0, "wave", NAMES[:36])
    wide_table(CLIPS[:36], noisy, PEOPLE).to_csv("train.csv", index=False)
    out = run(f"{TRAIN.removesuffix(' --n-frames 6')} --report r.html")[1]
    data = ke.read_landmarks("train.csv", clip_column="clip")
    own = make_pipeline(ke.StackFrames(), ke.ShapeDiscriminant())
    for model in ("discriminant", own):
        found = ke.evaluate_classifier(data, noisy, model, groups=data.table["person"])
        assert re.search(rf"discriminant +{found.accuracy:.1%}", out)


def test_a_model_from_python_labels_a_file_for_each_clip(run):
    model = make_pipeline(ke.StackFrames(6), ke.ShapeSVC()).fit(CLIPS[:36], NAMES[:36])
    ke.save(model, "m.kem")
    np.save("take.npy", CLIPS[37])
    np.save("fewer.npy", CLIPS[37][:, :5])
    assert "give --clip-column" in run("predict m.kem take.npy")[2]
    assert run("predict m.kem take.npy --clip-column file")[1].splitlines()[1] == "take,clap,"
    assert "trained on 6 in 2-D" in run("predict m.kem fewer.npy --clip-column file")[2]
    ke.save(ke.ShapeSVC().fit(CLIPS[0], np.arange(len(CLIPS[0])) % 2), "poses.kem")
    assert "labels single shapes" in run("predict poses.kem take.npy --clip-column file")[2]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{TRAIN} --label frame", "--label: clip 'c0' has both '0' and '1'"),
        (f"{TRAIN} --n-frames 1", "--n-frames must be an integer from 2"),
        (f"{TRAIN} --pairs 1:2", "--pairs cannot be used with clips"),
        (f"{TRAIN} --clip-column take", "--clip-column take is none of the columns"),
        ("classify train.csv --label action --n-frames 4", "--n-frames needs --clip-column"),
    ],
)
def test_wrong_options_are_named(command, message, run):
    status, _, err = run(command)
    assert status == 2
    assert message in err
