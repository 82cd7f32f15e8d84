"""Curves and outlines of unequal length, resampled while reading."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kendall_ext as ke
from helpers.reading import read_text, read_with_flags, saved


def record(name, curve, outline="0 0\n4 0\n4 4\n0 4"):
    blocks = [f"POINTS={len(text.splitlines())}\n{text}" for text in (curve, outline)]
    return f"LM=1\n9 9\nCURVES=1\n{blocks[0]}\nOUTLINES=1\n{blocks[1]}\nID={name}\nSCALE=2\n"


def shapes(landmarks, kind="scaled", **curves):
    def matrix(name, rows, named):
        lines = "".join("\t".join(map(str, row)) + "\n" for row in rows)
        return f"<{name} type=matrix rownames={named} nrow={len(rows)} >\n{lines}</{name}>\n"

    points = matrix(f"landmarks.{kind}", [(name, *p) for name, p in landmarks.items()], "TRUE")
    traces = "".join(matrix(name, rows, "FALSE") for name, rows in curves.items())
    return f"<shapes>\n{points}<curves.{kind} type=list>\n{traces}</curves.{kind}>\n</shapes>"


UNEQUAL = record("a", "1 1\n5 1") + record("b", "1 1\n2 1\n3 1\n3 3")
LANDMARKS = {"tip": (1, 1), "eye": (3, 7), "base": (7, 1)}


def test_tps_curves_and_outlines(tmp_path):
    path = saved(tmp_path, UNEQUAL)
    with pytest.raises(ValueError, match="--curve-points 20"):
        read_with_flags(path)
    assert read_with_flags(path, "--curve-points 20").shape == (2, 41, 2)
    data = read_with_flags(path, "--curve-points 3,4")
    assert data.curves == ([1, 2, 3], [4, 5, 6, 7, 4])
    assert_allclose(data[1] / 2, [[9, 9], [1, 1], [3, 1], [3, 3], [0, 0], [4, 0], [4, 4], [0, 4]])
    assert_array_equal(data.outlines[1][0], data[1, 4:])
    assert ke.read_landmarks(path, curve_points=[0, 3]).curves == ([1, 2, 3, 1],)


def test_curves_that_differ_between_files(tmp_path):
    saved(tmp_path, record("a", "1 1\n5 1"), "a.tps")
    saved(tmp_path, record("b", "1 1\n2 1\n5 1"), "b.tps")
    with pytest.raises(ValueError, match="curve_points=20"):
        ke.read_landmarks(tmp_path)
    data = ke.read_landmarks(tmp_path, curve_points=20)
    assert_allclose(data["a"], data["b"])


def test_faulty_curves(tmp_path):
    with pytest.warns(UserWarning, match="'curve 0' is absent or has gaps in 'c'"):
        data = read_text(tmp_path, UNEQUAL + record("c", "1 1\n-1 -1\n3 3"), curve_points=3)
    assert np.isnan(data["c"]).all(axis=1).tolist() == [False] + [True] * 3 + [False] * 3
    with pytest.raises(ValueError, match="'curve 0' of specimen 'c' has no length"):
        read_text(tmp_path, UNEQUAL + record("c", "1 1\n1 1"), curve_points=3)
    with pytest.raises(ValueError, match="3 counts, but the curves are 'curve 0', 'outline 0'"):
        read_text(tmp_path, UNEQUAL, curve_points=[3, 3, 3])


def test_stereomorph_curves_end_at_their_landmarks(tmp_path):
    free = [(3, 7), (3, 10)]
    saved(tmp_path, shapes(LANDMARKS, jaw=[(1, 1), (2, 1), (7, 1)], horn=free), "a.txt")
    backward = dict(reversed(LANDMARKS.items()))
    saved(tmp_path, shapes(backward, horn=free, jaw=[(1.01, 1), (7, 1)]), "b.txt")
    with pytest.warns(UserWarning, match="'jaw', 'horn' are read only with .*curve_points=20"):
        assert ke.read_landmarks(tmp_path).shape == (2, 3, 2)
    assert ke.read_landmarks(tmp_path, curve_points=0).shape == (2, 3, 2)
    data = ke.read_landmarks(tmp_path, curve_points=[4, 3])
    assert data.curves == ([0, 3, 4, 2], [1, 5, 6])
    assert data.landmark_names == ("tip", "eye", "base", "jaw_1", "jaw_2", "horn_1", "horn_2")
    assert_allclose(data[:, 3:], [[[3, 1], [5, 1], [3, 8.5], [3, 10]]] * 2)


def test_stereomorph_files_that_differ(tmp_path):
    saved(tmp_path, shapes({"base": (7, 1), "tip": (1, 1)}), "a.txt")
    saved(tmp_path, shapes(LANDMARKS), "b.txt")
    with pytest.warns(UserWarning, match="missing in 'a'"):
        assert_array_equal(ke.read_landmarks(tmp_path)["a"], [[1, 1], [np.nan] * 2, [7, 1]])
    saved(tmp_path, shapes(LANDMARKS, "pixel"), "a.txt")  # Its y runs the other way.
    with pytest.raises(ValueError, match=r"a\.txt: it is in pixels"):
        ke.read_landmarks(tmp_path)


def test_a_curve_that_is_drawn_backward_is_named(tmp_path):
    for name in "abc":
        jaw = [(1, 1), (7, 1)][:: -1 if name == "c" else 1]
        saved(tmp_path, shapes(LANDMARKS, jaw=jaw), f"{name}.txt")
    with pytest.warns(UserWarning, match="'jaw' does not (start at 'tip'|end at 'base') in 'c'"):
        assert ke.read_landmarks(tmp_path, curve_points=3).curves == ([0, 3, 2],)
