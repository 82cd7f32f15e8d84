"""A layout is read only where the file establishes it, and otherwise the advice works."""

import json
import re
from contextlib import nullcontext

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kendall_ext as ke
from helpers.paths import DATA
from helpers.reading import read_text, read_with_flags, saved

CASES = DATA / "formats" / "layouts"
EXPECTED = json.loads((CASES / "expected.json").read_text())
# What the message must offer, as a keyword and as a flag.
ADVICE = {
    "csv_missing_code_no_hint_a.csv": ("missing=0", "--missing 0"),
    "r_array_transposed_a.csv": ("rows='landmarks'", "--rows landmarks"),
    "thousands_dot_in_tabs_a.tsv": ("decimal=','", "--decimal ,"),
    "two_coordinate_sets_a.csv": ("columns=range(1, 9)", "--columns 2-9"),
}
EDITS = {
    "empty_row_is_a_landmark_a.csv": ("\n,\n", "\nNA,NA\n"),
    "morphoj_first_row_blank_a.txt": ("s1" + "\t" * 6, "s1" + "\tNA" * 6),
}
X = np.array([[[1.5, 2.5], [7.5, 3.5], [4.5, 9.5]], [[1.25, 2.5], [8.5, 3.25], [4.75, 8.5]]])
A, B = (",".join(map(str, shape.ravel())) for shape in X)
ROWS = [f"{x},{y}" for x, y in X.reshape(-1, 2)]
FLAT = {"n_dim": 2, "order": "xyxy"}


def keywords(text):
    return eval(f"dict({text})")


def flags_of(options):
    return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in options.items())


def check(data, case):
    expected = np.array(case["coords"], dtype=float)
    assert (data.coords.shape, data.coords.dtype) == (expected.shape, expected.dtype)
    assert_allclose(data.coords, expected, rtol=1e-9)
    assert case["ids"] in (None, data.ids.tolist())
    if "some_table_column" in case:
        assert case["some_table_column"] in [c.astype(str).tolist() for c in data.table.values()]


@pytest.mark.parametrize("name", EXPECTED)
def test_case(name, tmp_path):
    case, path = EXPECTED[name], CASES / name
    options = case.get("options", {})
    if "error" in case:
        with pytest.raises(ValueError, match=f"{name}.*{case['error']}"):
            ke.read_landmarks(path, **options)
    elif name in ADVICE:
        keyword, flag = ADVICE[name]
        with pytest.raises((ValueError, UserWarning), match=re.escape(keyword)):
            ke.read_landmarks(path)
        with pytest.raises((ValueError, UserWarning), match=re.escape(flag)):
            read_with_flags(path)
        check(ke.read_landmarks(path, **keywords(keyword)), case)
        check(read_with_flags(path, flag), case)
    elif name in EDITS:
        with pytest.raises(ValueError, match="write NA in its cells"):
            ke.read_landmarks(path, **options)
        with pytest.warns(match="missing in 's1'") if "morphoj" in name else nullcontext():
            check(read_text(tmp_path, path.read_text().replace(*EDITS[name]), **FLAT), case)
    elif name == "last_column_is_size_a.txt":
        with pytest.raises(ValueError, match="with columns, counting from 0"):
            ke.read_landmarks(path, **options)
        check(ke.read_landmarks(path, columns=range(8), **FLAT), case)
        check(read_with_flags(path, f"--columns 1-8 {flags_of(FLAT)}"), case)
    else:
        check(ke.read_landmarks(path, **options), case)
        check(read_with_flags(path, flags_of(options)), case)


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        (f"a,{A}\nb,{B}", [("n_dim=2, order='xyxy'", "--n-dim 2 --order xyxy")]),
        (
            f"3,0,{A}\n8,1,{B}",
            [
                ("columns=range(2, 8)", "--columns 3-8"),
                ("n_dim=2, order='xyxy'", "--n-dim 2 --order xyxy"),
            ],
        ),
        (f",X.a,Y.a,X.b,Y.b,X.c,Y.c\ns,{A}\nt,{B}", [("rows='specimens'", "--rows specimens")]),
        (
            f"x1,y1,x2,y2,x3,y3,p_x1,p_y1,p_x2,p_y2\n{A},1,2,3,4\n{B},1,2,3,4",
            [("columns=range(0, 6)", "--columns 1-6")],
        ),
        (
            "\n".join([*ROWS[:3], "", *ROWS[3:]]),
            [("n_dim=2", "--n-dim 2"), ("n_landmarks=3", "--n-landmarks 3")],
        ),
        (
            "Id," + ",".join(f"RawCoord{i + 1}" for i in range(6)) + f"\na,{A}\nb,{B}",
            [("n_dim=2", "--n-dim 2")],
        ),
    ],
)
def test_following_the_advice_word_for_word(tmp_path, text, steps):
    path, options, flags = saved(tmp_path, text), {}, ""
    for keyword, flag in steps:
        with pytest.raises(ValueError, match=".*".join(map(re.escape, keyword.split(", o")))):
            ke.read_landmarks(path, **options)
        with pytest.raises(ValueError, match=".*".join(map(re.escape, flag.split(" --")))):
            read_with_flags(path, flags)
        options, flags = options | keywords(keyword), f"{flags} {flag}"
    assert_array_equal(ke.read_landmarks(path, **options).coords, X)
    assert_array_equal(read_with_flags(path, flags).coords, X)


def long(header, *columns):
    rows = zip(*columns, ROWS, strict=True)
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (
            long("Tier,Punkt,x,y", "aaabbb", "123123"),
            {"id_column": "Tier", "landmark_column": "Punkt"},
        ),
        (long("Tier,x,y", "111222"), {"id_column": "Tier"}),
        (long("Tier,x,y", "111222"), {"n_landmarks": 3}),
        (long("id,label,x,y", "123123", "aaabbb"), {"id_column": "label", "landmark_column": "id"}),
        (long(" ,Area,X,Y", "123123", "000000"), {"n_landmarks": 3}),
        (long("landmark,x,y", "123123"), {"n_landmarks": 3}),
        (long("", "aaabbb"), {"id_column": "column1"}),
    ],
)
def test_options_that_name_the_keys_of_a_long_table(tmp_path, text, options):
    path = saved(tmp_path, text)
    with pytest.raises(ValueError, match=".*".join(options)):
        ke.read_landmarks(path, 2)
    assert_array_equal(ke.read_landmarks(path, 2, **options).coords, X)
    assert_array_equal(read_with_flags(path, flags_of(options | {"n_dim": 2})).coords, X)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"id,age,size,a,b,c,d,e,f\ns,1.5,2.5,{A}\nt,2.5,3.5,{B}", "unclear which columns"),
        (f"id,PC1,PC2,V1,V2,V3,V4,V5,V6\ns,1.5,2.5,{A}\nt,2.5,3.5,{B}", "unclear which columns"),
        (f"V1,V2,V3,V4,V6,V7\n{A}\n{B}", "unclear which columns"),
        (f'"","1.1","2.1","1.2","2.2","1.3","2.3"\n"a",{A}\n"b",{B}', "unclear which columns"),
        (f"1.5,2.5,f,{A}\n2.5,3.5,m,{B}", "unclear which columns"),
        (f"7,{A},81.5\n9,{B},90.5", "whole numbers unlike the rest"),
        ("7,10,20,30,45\n9,11,21,33,41", "do not divide"),
        (f"{A}\n{B}\n{A.replace('1.5', '1.x')}", "line 3: '1.x' in column 1"),
        ("\n".join(["0,1", *ROWS]), "a header or a landmark"),
        ("\n".join(["x,y", ",", *ROWS]), "line 3: an empty row"),
    ],
)
def test_n_dim_and_order_do_not_settle_which_columns_are_coordinates(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read_text(tmp_path, text, **FLAT)


@pytest.mark.parametrize(
    ("columns", "flag"),
    [
        ("V*", "'V*'"),
        ("v1:v6", "V1:V6"),
        (range(2, 8), "3-8"),
        (slice(2, -1), "3,4,5-8"),
        (["V1", 3, "V3:V5", -2], "V1,4,V3:V6"),
        (np.arange(2, 8), "3-8"),
        (re.compile(r"^V\d"), "'V?'"),
    ],
)
def test_columns_by_name_pattern_or_position(tmp_path, columns, flag):
    path = saved(tmp_path, f"id,w1,V1,V2,V3,V4,V5,V6,w2\na,0.5,{A},f\nb,1.5,{B},m")
    python = ke.read_landmarks(path, columns=columns, **FLAT)
    for data in (python, read_with_flags(path, f"--columns {flag} {flags_of(FLAT)}")):
        assert_array_equal(data.coords, X)
        assert (data.ids.tolist(), list(data.table)) == (["a", "b"], ["w1", "w2"])


def test_columns_drop_z_join_sets_and_name_the_axes_of_a_long_table(tmp_path):
    text = "x1,y1,z1,v1,x2,y2,z2,v2\n1,2,3,0.5,4,5,6,1"
    data = read_text(tmp_path, text, columns="[xy]*")
    assert (data.coords.tolist(), data.confidence.tolist()) == ([[[1, 2], [4, 5]]], [[0.5, 1]])
    assert list(data.table) == ["z1", "z2"]
    left = read_with_flags(CASES / "two_coordinate_sets_a.csv", "--columns 'lh_*'")
    assert left.coords[0].tolist() == [[12.15, 72.85], [72.54, 46.14]]
    both = ke.read_landmarks(CASES / "two_coordinate_sets_a.csv", columns=["rh_*", "lh_*"])
    assert both.landmark_names == ("rh_0", "rh_1", "lh_0", "lh_1")
    assert both.coords[0, 2].tolist() == [12.15, 72.85]
    text = long("specimen,landmark,east,north", "aaabbb", "123123")
    assert_array_equal(read_text(tmp_path, text, n_dim=2, columns=["east", "north"]).coords, X)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "w*"}, "does not fit the 7 columns"),
        ({"columns": range(1, 9)}, "does not fit the 7 columns"),
        ({"columns": [1, 1]}, "twice"),
        ({"columns": [1.5]}, "takes headings"),
        ({"columns": []}, "empty"),
        ({"min_confidence": 0.5}, "no likelihood"),
        ({"curve_points": 5}, "no curves"),
        ({"curve_points": 2}, "at least 3"),
        ({"n_landmarks": 4}, "3 landmarks, but n_landmarks=4"),
        ({"n_jobs": 0}, "n_jobs must not be 0"),
    ],
)
def test_options_that_do_not_fit(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        read_text(tmp_path, f"id,x1,y1,x2,y2,x3,y3\na,{A}", **options)


def test_the_command_leaves_users_text_alone(tmp_path):
    with pytest.raises(ValueError, match=r"'see n_dim=3 and order=1' in column 2"):
        read_with_flags(saved(tmp_path, "x1,y1,x2,y2\n1,see n_dim=3 and order=1,3,4"))


def test_confidence_in_wide_and_long_tables(tmp_path):
    wide = "id,tip_x,tip_y,tip_visibility,ear_x,ear_y,ear_visibility\na,1,2,0.9,3,4,0.2"
    tall = "id,landmark,x,y,likelihood\na,tip,1,2,0.9\na,ear,3,4,0.2"
    for text in (wide, tall):
        data = read_text(tmp_path, text, min_confidence=0.9)
        assert_array_equal(data.coords, [[[1, 2], [np.nan, np.nan]]])
        assert (data.confidence.tolist(), data.table) == ([[0.9, 0.2]], {})


def test_zeros_that_are_data_give_no_warning(tmp_path):
    assert len(read_text(tmp_path, "x1,y1,x2,y2\n0,0,3,4\n0,0,5,6")) == 2
    assert len(read_text(tmp_path, "x1,y1,x2,y2\n0,0,3,4\n0,1,5,6")) == 2


@pytest.mark.parametrize(
    "text",
    [
        "LM=2\n1 2\n3 4\nID=a\nLM=2\n1 2\n3 4",
        "LM=2\n1 2\n3 4\nSCALE=0.0125\nID=a\nLM=2\n1 2\n3 4\nSCALE=0.01",
        "LM=5\n" + "10.500 20.250\n" * 4 + "10.500 2",
    ],
)
def test_a_tps_file_cut_in_a_number(tmp_path, text):
    with pytest.raises(ValueError, match="cut short; restore it, or end the line"):
        read_text(tmp_path, text)
    assert np.isfinite(read_text(tmp_path, text + "\n").coords).all()


@pytest.mark.parametrize(("counter", "images"), [("0101", "abab"), ("012301", "aaabbb")])
def test_replicates_are_named_by_their_images_and_share_a_label(tmp_path, counter, images):
    text = "".join(
        f"LM=2\n1 2\n3 4\nIMAGE={b}\nID={a}\n" for a, b in zip(counter, images, strict=True)
    )
    data = read_text(tmp_path, text, labels=saved(tmp_path, "id,kind\nb,B\na,A", "labels.csv"))
    assert ("".join(data.ids), "".join(data.table["tps_id"])) == (images, counter)
    assert "".join(data.table["kind"]) == images.upper()


def test_specimens_without_a_row_are_unlabelled(tmp_path):
    labels = saved(tmp_path, "id,sex,age\nb,f,3", "labels.csv")
    with pytest.warns(UserWarning, match="1 of 2 specimens have no row.*'a'"):
        data = read_text(tmp_path, f"id,x1,y1,x2,y2,x3,y3\na,{A}\nb,{B}", labels=labels)
    assert data.table["sex"].tolist() == ["", "f"]
    assert_array_equal(data.table["age"], [np.nan, 3])


def test_slicer_files_without_units_are_in_millimetres(tmp_path):
    markup = {"controlPoints": [{"position": [1, 2, 3]}]}
    saved(tmp_path, json.dumps({"markups": [markup]}), "a.json")
    saved(tmp_path, json.dumps({"markups": [markup | {"coordinateUnits": "um"}]}), "b.json")
    with pytest.raises(ValueError, match=r"in um, but .* is in mm"):
        ke.read_landmarks(tmp_path)
