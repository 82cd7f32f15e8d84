"""Curves and pairs in `classify` and `predict`."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kendall_ext as ke
from helpers import reference as ref
from kendall_ext.cli import main

KINDS = np.arange(40) % 2


def arches(seed, n_points=15):
    """Two kinds of arch whose points are spaced carelessly, after three fixed landmarks."""
    rng = np.random.default_rng(seed)
    shapes = []
    for kind in KINDS:
        t = np.cumsum(np.r_[0, rng.uniform(0.5, 1.5, n_points - 1)])
        x = 2 * t / t[-1] - 1
        y = (1 - x**2) * (1 + 0.04 * kind + 0.005 * rng.normal())
        shapes.append([[-1, -0.5], [1, -0.5], [0, -0.8], *zip(x, y, strict=True)])
    return ref.reposed(np.array(shapes) + rng.normal(0, 1e-3, (40, n_points + 3, 2)), seed)


def write_tps(path, shapes):
    def rows(points):
        return "".join(f"{x} {y}\n" for x, y in points)

    Path(path).write_text(
        "".join(
            f"LM=3\n{rows(s[:3])}CURVES=1\nPOINTS={len(s) - 3}\n{rows(s[3:])}ID=a{i}\nKIND={kind}\n"
            for i, (s, kind) in enumerate(zip(shapes, KINDS, strict=True))
        )
    )


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_tps("arches.tps", arches(0))
    ke.write_landmarks("arches.csv", arches(0), table={"kind": KINDS})

    def command(line, status=0):
        found = main(line.split())
        out, err = capsys.readouterr()
        assert found == status, err
        return out + err

    return command


def accuracy(output):
    return float(re.search(r"^  knn +([\d.]+)%", output, re.M)[1])


def predicted(output):
    return [int(row["predicted"]) for row in csv.DictReader(io.StringIO(output))]


def test_the_curves_of_a_file_slide_and_are_stored(run):
    output = run("classify arches.tps --label kind --model knn --save m.kem --report r.html")
    assert "13 semilandmarks slide" in output
    assert accuracy(output) > 95
    assert accuracy(run("classify arches.tps --label kind --model knn --slide none")) < 80
    new = arches(1)
    new[0, 9] = np.nan
    ke.write_landmarks("new.csv", new)
    assert np.mean(predicted(run("predict m.kem new.csv")) == KINDS) > 0.95


@pytest.mark.parametrize(
    "table",
    [
        '"","before","slide","after"\n'
        + "".join(f'"{i}",{i},{i + 1},{i + 2}\n' for i in range(4, 17)),
        "sliders\r\n\r\n" + "".join(f"{i + 2};{i + 1},0;{i}\r\n" for i in range(4, 17)),
        "".join(f"{i}  {i + 1} {i + 2}\n" for i in range(4, 17)),
    ],
)
def test_a_list_and_a_table_give_the_same_curves(run, table):
    Path("sliders.csv").write_text(table)
    for curves in ("4-18", "sliders.csv"):
        run(f"classify arches.csv --label kind --model knn --curves {curves} --save m.kem")
        assert_array_equal(ke.load("m.kem")[0].curves_[:, 1], np.arange(4, 17))


def test_new_curves_are_resampled_as_the_training_set_was(run):
    run("classify arches.tps --label kind --curve-points 12 --save m.kem")
    write_tps("new.tps", arches(2, 16))
    ke.write_landmarks("new.csv", ke.read_landmarks("new.tps", curve_points=12).coords)
    assert predicted(run("predict m.kem new.tps")) == predicted(run("predict m.kem new.csv"))
    assert np.mean(predicted(run("predict m.kem new.tps")) == KINDS) > 0.9


@pytest.mark.parametrize("pairs", ["auto", "1-3:4-6", "pairs.txt"])
def test_pairs_give_the_symmetric_part(run, pairs):
    rng = np.random.default_rng(0)
    half = np.array([[1, 0], [2, 1], [1.5, 3]]) + rng.normal(0, 0.01, (40, 3, 2))
    half[:, 0, 1] += 0.1 * KINDS
    shapes = np.concatenate([half, ref.mirrored(half), np.tile([[0, -1], [0, 4]], (40, 1, 1))], 1)
    shapes[:, 6, 0] += rng.normal(0, 0.1, 40)
    Path("pairs.txt").write_text("left\tright\n1\t4\n2\t5\n3\t6\n")
    ke.write_landmarks("skulls.csv", ref.reposed(shapes), table={"kind": KINDS})
    output = run(f"classify skulls.csv --label kind --model knn --pairs {pairs} --save m.kem")
    assert accuracy(output) == 100
    assert_array_equal(ke.load("m.kem")[0].pairs_, [[0, 3], [1, 4], [2, 5]])
    assert predicted(run("predict m.kem skulls.csv")) == list(KINDS)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--curves 4-19", "no landmark 19 among the 18"),
        ("--curves 0-5", "count upward from 1"),
        ("--curves 4,5", "needs two ends"),
        ("--curves bad.csv", "bad.csv, line 2: .*count upward from 1"),
        ("--pairs 1:2,2:3", "landmark 2 is named 2 times"),
        ("--pairs 1-2:3", "must be like 3:4"),
    ],
)
def test_bad_curves_and_pairs_are_named(run, options, message):
    Path("bad.csv").write_text("a,b,c\n0,1,2\n")
    assert re.search(message, run(f"classify arches.csv --label kind {options}", 2))
