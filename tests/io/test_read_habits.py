"""Habits of saving landmarks that a reader must not trip over, each in a small made-up file."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kendall_ext as ke
from helpers.reading import read_text, read_with_flags, saved

X = np.array([[[1.5, 2.5], [7.5, 3.5], [4.5, 9.5]], [[1.25, 2.5], [8.5, 3.25], [4.75, 8.5]]])
A, B = (",".join(map(str, shape.ravel())) for shape in X)
POINTS = [f"{x},{y}" for x, y in X.reshape(-1, 2)]
FLAT = {"n_dim": 2, "order": "xyxy"}


def tall(header, starts):
    return "\n".join([header, *(f"{a},{b}" for a, b in zip(starts, POINTS, strict=True))])


def test_a_row_of_names_above_the_numbered_header(tmp_path):
    text = f"ID,Xtip,Ytip,Xear,Year,Xjaw,Yjaw\nID,X1,Y1,X2,Y2,X3,Y3\na,{A}\nb,{B}"
    data = read_text(tmp_path, text)
    assert_array_equal(data.coords, X)
    assert data.ids.tolist() == ["a", "b"]
    with pytest.raises(ValueError, match=r"line 2: '\?'"):
        read_text(tmp_path, f"id,x1,y1,x2,y2,x3,y3\nc,?,?,?,?,?,?\na,{A}")


@pytest.mark.parametrize("ids", [["a", "b"], ["a", "a"]])
def test_an_id_in_the_first_row_of_each_specimen(tmp_path, ids):
    starts = [f"{ids[0]},f", ",", ",", f"{ids[1]},m", ",", ","]
    data = read_text(tmp_path, tall("specimen,sex,x,y", starts))
    assert_array_equal(data.coords, X)
    assert (data.ids.tolist(), data.table["sex"].tolist()) == (ids, ["f", "m"])


def test_ids_at_uneven_steps_are_not_filled_down(tmp_path):
    with pytest.raises(ValueError, match="line 3: the specimen is empty"):
        read_text(tmp_path, tall("specimen,x,y", ["a", "", "", "", "b", ""]))


@pytest.mark.parametrize("start", ["", "3,", "left,"])
def test_a_landmark_at_the_origin_is_no_class(tmp_path, start):
    data = read_text(tmp_path, f"{start}0.0,0.0,{A}\n{start}0.0,0.0,{B}", **FLAT)
    assert_array_equal(data.coords, np.pad(X, [(0, 0), (1, 0), (0, 0)]))


def test_whole_coordinates_beside_the_origin_are_no_class_either(tmp_path):
    assert read_text(tmp_path, "0.0,0.0,3,4,5,6\n0.0,0.0,4,4,7,6", **FLAT).shape == (2, 3, 2)


def test_the_advice_allows_for_a_row_for_each_landmark(tmp_path):
    rows = X.transpose(1, 0, 2).reshape(3, 4)
    np.savetxt(tmp_path / "a.csv", rows, delimiter=",")
    np.save(tmp_path / "a.npy", rows)
    for path in (tmp_path / "a.csv", tmp_path / "a.npy"):
        with pytest.raises(ValueError, match=r"--order xyxy.*--rows landmarks"):
            read_with_flags(path)
        data = read_with_flags(path, "--n-dim 2 --order xyxy --rows landmarks")
        assert_array_equal(data.coords, X)


def test_coefficients_are_no_confidence(tmp_path):
    data = read_text(tmp_path, f"x1,y1,x2,y2,x3,y3,C1,C2,C3,C4\n{A},0.1,0.2,0.3,0.4")
    assert (data.confidence, list(data.table)) == (None, ["C1", "C2", "C3", "C4"])


def test_several_specimens_in_one_imagej_image(tmp_path):
    path = saved(tmp_path, tall(" ,Label,Area,X,Y", [f"{i + 1},tray.tif,0" for i in range(6)]))
    assert ke.read_landmarks(path).ids.tolist() == ["tray.tif"]
    assert_array_equal(ke.read_landmarks(path, n_landmarks=3).coords, X)


def test_the_summary_rows_of_imagej_are_no_specimen(tmp_path):
    points = X.reshape(-1, 2)
    text = tall(" ,Label,X,Y", [f"{i + 1}," for i in range(6)])
    for i, name in enumerate(["Mean", "SD", "Min", "Max"]):
        x, y = (np.mean, np.std, np.min, np.max)[i](points, axis=0)
        text += f"\n{i + 7},{name},{x:.3f},{y:.3f}"
    with pytest.raises(ValueError, match="line 8: 'Mean' sums up"):
        read_text(tmp_path, text, n_landmarks=2)


def test_a_specimen_without_points_needs_no_scale(tmp_path):
    text = "LM=2\nNA NA\nNA NA\nID=a\nSCALE=0\nLM=2\n2 4\n6 8\nID=b\nSCALE=0.5\n"
    with pytest.warns(UserWarning, match="every landmark is missing in 'a'"):
        assert read_text(tmp_path, text)[1].tolist() == [[1, 2], [3, 4]]


def test_text_in_a_workbook_reads_back_as_text(tmp_path):
    table = {"site": ["1", "2"], "region": ["NA", "EU"], "note": ["'=x", "=x"]}
    ke.write_landmarks(tmp_path / "a.xlsx", X, ["'007", "007"], table=table)
    data = ke.read_landmarks(tmp_path / "a.xlsx")
    assert {name: column.tolist() for name, column in data.table.items()} == table
    assert data.ids.tolist() == ["'007", "007"]


def test_ids_that_come_back_are_not_merged_unasked(tmp_path):
    text = tall("specimen,x,y", "aaabbb")
    path = saved(tmp_path, text + text.removeprefix("specimen,x,y"))
    with pytest.raises(ValueError, match=r"--n-landmarks 3 if each.*--n-landmarks 6 if all"):
        read_with_flags(path)
    data = read_with_flags(path, "--n-landmarks 3")
    assert "".join(data.ids) == "abab"
    assert_array_equal(data.coords, np.tile(X, (2, 1, 1)))
    assert_array_equal(ke.read_landmarks(path, n_landmarks=6).coords, np.tile(X, (1, 2, 1)))


def test_labels_that_count_from_one_do_not_join_specimens_that_count_from_zero(tmp_path):
    labels = saved(tmp_path, "id,sex\n2,m\n1,f", "labels.csv")
    with pytest.raises(ValueError, match="counts from 1, but the specimens from 0"):
        read_text(tmp_path, f"id,x1,y1,x2,y2,x3,y3\n0,{A}\n1,{B}", labels=labels)
