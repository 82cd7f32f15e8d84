"""Written files read back exactly, stay text in spreadsheets, and are never half there."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

import kendall_ext as ke
from helpers.paths import DATA
from kendall_ext.io import write_table

SUFFIXES = ["tps", "csv", "tsv", "xlsx"]
AWKWARD = ["=1+1", "-3", "@x", "+", "'=x", "''", "007", "NA", "a,b;c", '"q"', "#1", "LM =3", "ñ 标"]
TEXT = st.text("ab1 .,;\t'\"=-#éNA[]_xy", min_size=1, max_size=6).map(str.strip).filter(bool)
SHAPES = np.arange(12.0).reshape(2, 3, 2)


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    coords=arrays(
        float,
        st.sampled_from([(2, 3, 2), (2, 3, 3)]),
        elements=st.floats(allow_nan=False, allow_infinity=False).filter(
            lambda value: value != -1 and abs(value) not in (999, 9999)
        ),
    ),
    ids=st.lists(TEXT, min_size=2, max_size=2),
    notes=st.lists(TEXT, min_size=2, max_size=2),
    names=st.lists(TEXT, min_size=3, max_size=3, unique=True),
)
def test_round_trip(suffix, tmp_path_factory, coords, ids, notes, names):
    path = tmp_path_factory.getbasetemp() / f"round.{suffix}"
    coords[1, 0] = np.nan
    table = {"note": notes, "age": [3, -4], "mass": [0.1, np.nan]}
    ke.write_landmarks(path, coords, ids, table=table, landmark_names=names)
    data = ke.read_landmarks(path)
    assert data.coords.tobytes() == coords.tobytes()
    assert data.ids.tolist() == ids
    assert data.landmark_names == (None if suffix == "tps" else tuple(names))
    assert list(data.table) == list(table)
    for name, column in table.items():
        assert_array_equal(data.table[name], np.array(column), strict=True)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
@pytest.mark.parametrize("mark", [";", "|", ",", "\t"])
def test_separators_within_names_split_nothing(suffix, mark, tmp_path):
    names = ("a", "b", f"c{mark}x{mark}y{mark}d")
    ke.write_landmarks(tmp_path / f"a.{suffix}", SHAPES, landmark_names=names)
    data = ke.read_landmarks(tmp_path / f"a.{suffix}")
    assert data.landmark_names == names
    assert_array_equal(data.coords, SHAPES)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_awkward_text(suffix, tmp_path):
    path = tmp_path / f"a.{suffix}"
    ke.write_landmarks(path, np.ones((len(AWKWARD), 2, 2)), AWKWARD, table={"label": AWKWARD})
    data = ke.read_landmarks(path)
    assert data.ids.tolist() == data.table["label"].tolist() == AWKWARD


def test_names_that_look_numbered_keep_their_order(tmp_path):
    ke.write_landmarks(tmp_path / "a.csv", SHAPES, landmark_names=["F-2", "F-1", "F-3"])
    data = ke.read_landmarks(tmp_path / "a.csv")
    assert data.landmark_names == ("F-2", "F-1", "F-3")
    assert_array_equal(data.coords, SHAPES)


def test_curves_are_kept_and_scale_is_not_applied_twice(tmp_path):
    data = ke.read_landmarks(DATA / "formats/tps_curves_appended_and_scaled.tps")
    ke.write_landmarks(tmp_path / "a.tps", data)
    back = ke.read_landmarks(tmp_path / "a.tps")
    assert_array_equal(back.coords, data.coords)
    assert back.curves == ((3, 5), (5, 8))


@pytest.mark.parametrize(
    ("name", "coords", "options", "message"),
    [
        ("a.tps", SHAPES.clip(1) - 2, {}, "landmark 0 of specimen 'specimen_1' is -1"),
        ("a.tps", SHAPES, {"ids": ["a\nLM=3", "b"]}, "spans lines"),
        ("a.tps", SHAPES, {"table": {"Scale": [1, 2]}}, "cannot be a TPS key"),
        ("a.csv", SHAPES, {"ids": ["a ", "b"]}, "trim it"),
        ("a.csv", SHAPES, {"ids": ["a", ""]}, "id 1 is empty"),
        ("a.csv", SHAPES, {"ids": ["a"]}, r"shape \(1,\), not \(2,\)"),
        ("a.csv", SHAPES, {"table": {"x4": [1, 2], "y4": [1, 2]}}, "read as coordinates"),
        ("a.csv", SHAPES, {"landmark_names": ["a", "a", "b"]}, "3 different"),
        ("a.csv", np.where(SHAPES == 3, np.nan, SHAPES), {}, "only some axes"),
        ("a.csv", SHAPES + np.inf, {}, "infinite"),
        ("a.csv", np.ones((2, 5, 4)), {}, "2-D or 3-D"),
        ("a.nts", SHAPES, {}, "must end in"),
    ],
)
def test_a_refusal_leaves_the_old_file(tmp_path, name, coords, options, message):
    (tmp_path / name).write_text("old")
    with pytest.raises(ValueError, match=message):
        ke.write_landmarks(tmp_path / name, coords, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_minus_one_survives_in_csv(tmp_path):
    ke.write_landmarks(tmp_path / "a.csv", -np.ones((3, 2)))
    assert_array_equal(ke.read_landmarks(tmp_path / "a.csv").coords, -np.ones((1, 3, 2)))


def test_no_text_of_a_table_is_a_formula():
    stream = io.StringIO()
    write_table(stream, {"=id": ["=1+1", "-3", "@x", "\t=1", "a,b"], "p": [-3, 0.1, np.nan, 1, 2]})
    assert list(csv.reader(io.StringIO(stream.getvalue()))) == [
        ["'=id", "p"],
        ["'=1+1", "-3"],
        ["'-3", "0.1"],
        ["'@x", ""],
        ["'\t=1", "1"],
        ["a,b", "2"],
    ]


def test_a_written_table_joins_back(tmp_path):
    ke.write_landmarks(tmp_path / "a.tps", np.ones((len(AWKWARD), 2, 2)), AWKWARD)
    write_table(tmp_path / "b.csv", {"id": AWKWARD[::-1], "rank": np.arange(len(AWKWARD))[::-1]})
    data = ke.read_landmarks(tmp_path / "a.tps", labels=tmp_path / "b.csv")
    assert_array_equal(data.table["rank"], np.arange(len(AWKWARD)))


def test_columns_whose_names_are_spelt_alike_are_refused():
    with pytest.raises(ValueError, match="Two columns are called '1'"):
        write_table(io.StringIO(), {1: [1], "1": [2]})
