"""TPS files read back in geomorph, whose reader searches whole lines for words, and in ours."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import kendall_ext as ke
from kendall_ext.io import Landmarks

SHAPES = np.arange(24.0).reshape(2, 6, 2)
IDS = np.array(["a", "b"])
WORDS = ["ID", "IMAGE", "SCALE", "LM", "lm", "LM3", "comment", "POINTS", "x"]


def phrases(words):
    return st.lists(st.sampled_from(words), min_size=1, max_size=3).map("".join)


def as_geomorph(path):
    """The points, id and image of each specimen, by the rules that geomorph 4.1 follows."""
    lines = [line for line in path.read_text().splitlines() if "comment=" not in line.lower()]
    opener = "lm=" if any("lm=" in line.lower() for line in lines) else "lm3="
    starts = [i for i, line in enumerate(lines) if opener in line.lower()]

    def value(record, key):
        pieces = [piece for line in record if key in line for piece in line.split(f"{key}=")]
        return [*pieces, "nan"][1] if pieces else None

    for start, stop in zip(starts, [*starts[1:], None], strict=True):
        record = lines[start:stop]
        rows = [line.replace("NA", "nan").split() for line in record if "=" not in line]
        points = np.array(rows, float) * float(value(record, "SCALE") or 1)
        yield points, value(record, "ID"), value(record, "IMAGE")


def assert_reads_back(path, data):
    ke.write_landmarks(path, data)
    points, ids, images = zip(*as_geomorph(path), strict=True)
    assert_array_equal(points, data.coords)
    assert list(ids) == list(data.ids)
    if "image" in data.table:
        assert list(images) == list(data.table["image"])
    back = ke.read_landmarks(path)
    assert_array_equal(back.coords, data.coords)
    assert (list(back.ids), back.curves, back.scale) == (list(data.ids), data.curves, None)
    assert {k: list(v) for k, v in back.table.items()} == {
        k: list(v) for k, v in data.table.items()
    }


@pytest.mark.parametrize("m", [2, 3])
@pytest.mark.parametrize(
    ("ids", "table"),
    [
        (["a", "b"], {"siteID": [7, 8], "PHOTO_SCALE": [0.5, 2.0], "culm": [3, 4], "LM_3": [1, 2]}),
        (["a", "b"], {"note": ["HYBRID", "SCALE=2"], "comment": ["LM=3", "ID=4"]}),
        (["SCALE_1", "IMAGE_2"], {"film3": [1, 2], "image": ["HYBRID.png", "b.png"]}),
    ],
)
def test_words_of_the_format_in_names_and_values(tmp_path, m, ids, table):
    coords = np.arange(12.0 * m).reshape(2, 6, m)
    coords[0, 1] = coords[1, 5] = np.nan
    data = Landmarks(coords, np.array(ids), table, curves=((2, 4), (4, 6)))
    assert_reads_back(tmp_path / "a.tps", data)


@settings(max_examples=200)
@given(
    name=phrases([*WORDS, "="]),
    table=st.dictionaries(phrases(WORDS) | st.just("image"), phrases([*WORDS, "="]), max_size=3),
    m=st.sampled_from([2, 3]),
)
def test_anything_reads_back_or_is_refused(tmp_path_factory, name, table, m):
    table = {key: [text] for key, text in table.items() if key != "IMAGE"}
    data = Landmarks(np.arange(3.0 * m).reshape(1, 3, m), np.array([name]), table)
    path = tmp_path_factory.getbasetemp() / "words.tps"
    try:
        ke.write_landmarks(path, data)
    except ValueError:
        ke.write_landmarks(path.with_suffix(".csv"), data, table={})
        assert ke.read_landmarks(path.with_suffix(".csv")).ids.tolist() == [name]
    else:
        assert_reads_back(path, data)


@pytest.mark.parametrize(
    ("column", "text"),
    [
        ("id", "ID=3"),
        ("id", "comment=3"),
        ("id", "LM=3"),
        ("image", "IMAGE=3"),
        ("note", "film=3"),
        ("note", "LM3=3"),
    ],
)
def test_a_key_inside_a_value_is_refused_with_advice_that_works(tmp_path, column, text):
    def holding(text):
        table = {"id": IDS, column: np.array([text, "b"])}
        return Landmarks(SHAPES, table.pop("id"), table)

    with pytest.raises(ValueError, match=f"'{text}' for a key; put a blank before the ="):
        ke.write_landmarks(tmp_path / "a.tps", holding(text))
    assert_reads_back(tmp_path / "a.tps", holding(text.replace("=", " =")))


def test_an_id_and_an_image_that_name_each_other(tmp_path):
    data = Landmarks(SHAPES, np.array(["IMAGE1", "b"]), {"image": ["ID1", "b"]})
    with pytest.raises(ValueError, match="in lower case"):
        ke.write_landmarks(tmp_path / "a.tps", data)
    data.ids = np.array(["image1", "b"])
    assert_reads_back(tmp_path / "a.tps", data)


def test_an_ordinary_file_has_only_standard_lines(tmp_path):
    table = {"Image": ["-a.jpg"], "comment": ["no SCALE"]}
    ke.write_landmarks(tmp_path / "a.tps", [[1, 2], [np.nan, np.nan]], ["a"], table=table)
    expected = "LM=2\n1.0 2.0\nNA NA\nIMAGE=-a.jpg\nID=a\nCOMMENT=no SCALE\n"
    assert (tmp_path / "a.tps").read_text() == expected


def test_outlines_are_kept_unless_they_would_join_the_curves(tmp_path):
    data = Landmarks(SHAPES, IDS, curves=((2, 6),), outlines={1: [SHAPES[0]]})
    with pytest.raises(ValueError, match=r"data.curves = \(\)"):
        ke.write_landmarks(tmp_path / "a.tps", data)
    data.curves = ()
    ke.write_landmarks(tmp_path / "a.tps", data)
    back = ke.read_landmarks(tmp_path / "a.tps")
    assert_array_equal(back.coords, SHAPES)
    assert_array_equal(back.outlines[1], [SHAPES[0]])


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"curves": ((1, 3), (4, 6))}, "follow one another"),
        ({"curves": ((2, 5),)}, "end at point 6"),
        ({"outlines": {2: [SHAPES[0]]}}, "belong to a specimen"),
        ({"outlines": {0: [np.ones((2, 3))]}}, r"shape \(points, 2\)"),
        ({"table": {f"c{i}": [1, 2] for i in range(200)}}, "199 columns"),
    ],
)
def test_what_would_not_read_back_is_refused(tmp_path, parts, message):
    with pytest.raises(ValueError, match=message):
        ke.write_landmarks(tmp_path / "a.tps", Landmarks(SHAPES, IDS, **parts))


def test_the_most_columns_read_back(tmp_path):
    table = {f"c{i}": [1, 2] for i in range(199)}
    assert_reads_back(tmp_path / "a.tps", Landmarks(SHAPES, IDS, table))
