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
        '"V1" "V2" "V3"\n'
        + "".join(f'"jaw, left {i}" {i} {i + 1} {i + 2}\n' for i in range(4, 17)),
        "".join(f"{i:.18e} {i + 1:.18e} {i + 2:.18e}\n" for i in range(4, 17)),
    ],
)
def test_a_list_and_a_table_give_the_same_curves(run, table):
    Path("sliders.csv").write_text(table)
    for curves in ("4-18", "18-4", "sliders.csv"):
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
        ("--curves 4-8 --curves 1,5,2", "--curves has landmark 5 between 1 and 2, .* 4 and 6"),
        ("--curves 4,5,5,6 --drop-landmarks 1", "--curves has landmark 5 twice"),
        ("--surface 4-8", "--surface needs landmarks in 3 dimensions"),
        ("--outline-starts match", "needs a closed outline"),
    ],
)
def test_bad_curves_and_pairs_are_named(run, options, message):
    Path("bad.csv").write_text("a,b,c\n0,1,2\n")
    assert re.search(message, run(f"classify arches.csv --label kind {options}", 2))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (",a,b,c\n1,4,5,6\n2,5,,7\n", "line 3: .*needs 3 landmarks"),
        ("4,5,x\n5,6,7\n", "line 1: .*no landmark is called 'x'"),
        ("before,slide,after,curve\n4,5,6,1\n9,10,11,2\n", "4 columns of numbers"),
    ],
)
def test_a_faulty_table_is_not_read_as_another(run, table, message):
    Path("bad.csv").write_text(table)
    assert re.search(message, run("classify arches.csv --label kind --curves bad.csv", 2))


def test_coincident_neighbours_get_advice_that_works(run):
    shapes = arches(0)
    shapes[5, 9] = shapes[5, 8]
    write_tps("double.tps", shapes)
    command = "classify double.tps --label kind"
    for dropped in ("", "--drop-landmarks 1"):
        output = run(f"{command} {dropped}", 2)
        assert re.search(
            "specimen a5 has landmarks 9 and 10, .*--curve-points.*--slide none", output
        )
    run(f"{command} --curve-points 15")
    run(f"{command} --slide none")


def test_wrong_pairs_are_named_from_1(run):
    half = np.array([[1, 0], [2, 1], [1.5, 3], [0.5, 5]])
    shapes = np.r_[half, half * [-1, 1]] + np.random.default_rng(0).normal(0, 0.01, (40, 8, 2))
    ke.write_landmarks("skulls.csv", shapes, table={"kind": KINDS})
    output = run("classify skulls.csv --label kind --pairs 1-4:8-5", 2)
    assert re.search("landmark 1 mirrors landmark 5. Landmarks in no pair .* --pairs auto", output)


def write_outlines(path, seed, arbitrary):
    """Two kinds of lobed outline, each with its own number of points and scale."""
    rng = np.random.default_rng(seed)
    with open(path, "w") as file:
        for i, kind in enumerate(KINDS):
            t = np.linspace(0, 2 * np.pi, rng.integers(150, 250), endpoint=False)
            if arbitrary:
                t = rng.choice([-1, 1]) * t + rng.uniform(0, 2 * np.pi)
            a, b = rng.normal([0.3, 0.15 + 0.03 * kind], 0.003)
            radius = 1 + a * np.cos(2 * t) + b * np.sin(3 * t + 1)
            rows = "".join(
                f"{x} {y}\n" for x, y in zip(radius * np.cos(t), radius * np.sin(t), strict=True)
            )
            file.write(f"LM=0\nOUTLINES=1\nPOINTS={len(t)}\n{rows}ID=a{i}\nKIND={kind}\n")
            file.write(f"SCALE={rng.uniform(1, 1.1)}\n")


OUTLINES = "classify o.tps --label kind --model knn --curve-points 24 --independent"


def test_arbitrary_starts_are_matched(run):
    write_outlines("o.tps", 0, arbitrary=True)
    output = run(OUTLINES)
    assert "best matches the mean outline" in output
    assert accuracy(output) == 100
    assert "fail the checks" in run(f"{OUTLINES} --outline-starts keep", 2)


def test_anatomical_starts_are_kept(run):
    write_outlines("o.tps", 0, arbitrary=False)
    assert "where they were traced from" in run(OUTLINES)
    assert "best matches" in run(f"{OUTLINES} --outline-starts match")


def test_the_starts_of_a_table_are_matched_on_request(run):
    write_outlines("o.tps", 0, arbitrary=True)
    coords = ke.read_landmarks("o.tps", curve_points=60).coords
    ke.write_landmarks("o.csv", coords, table={"kind": KINDS})
    options = "--model knn --independent --curves 1-60,1 --outline-starts match"
    assert accuracy(run(f"classify o.csv --label kind {options}")) == 100


def test_new_outlines_are_matched_as_the_training_set_was(run):
    write_outlines("o.tps", 0, arbitrary=True)
    write_outlines("new.tps", 1, arbitrary=True)
    run(f"{OUTLINES} --save m.kem")
    assert predicted(run("predict m.kem new.tps")) == list(KINDS)


def test_predict_counts_landmarks_from_1(run):
    run("classify arches.tps --label kind --save m.kem")
    shapes = arches(1)
    shapes[5, 9] = shapes[5, 8]
    write_tps("new.tps", shapes)
    assert "specimen a5 has landmarks 9 and 10" in run("predict m.kem new.tps", 1)
