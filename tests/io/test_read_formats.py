"""Each format's traps, as the files in data/formats and as short texts."""

import json
import subprocess
import sys
import warnings
from contextlib import nullcontext

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

import kendall_ext as ke
from helpers.paths import DATA

CASES = DATA / "formats"
EXPECTED = json.loads((CASES / "expected.json").read_text())
GOOD = [name for name, case in EXPECTED.items() if "error" not in case]
TWO = np.array([[[1.5, 2], [3, 4]], [[5, 6], [7, 8.25]]])
FCSV = "# Markups fiducial file version = 5.4\n# CoordinateSystem = {}\n"


@pytest.fixture
def read(tmp_path):
    def read(text, name="sample.txt", **options):
        (tmp_path / name).write_bytes(text.encode())
        return ke.read_landmarks(tmp_path / name, **options)

    return read


def check_case(name, path):
    with pytest.warns(UserWarning, match="SCALE") if "on_some" in name else nullcontext():
        data = ke.read_landmarks(path)
    expected = np.array(EXPECTED[name]["coords"], dtype=float)
    assert data.coords.shape == expected.shape
    assert_allclose(data.coords, expected, rtol=1e-9)
    if EXPECTED[name]["ids"] is not None:
        assert data.ids.tolist() == EXPECTED[name]["ids"]


@pytest.mark.parametrize("name", EXPECTED)
def test_case(name):
    if name in GOOD:
        check_case(name, CASES / name)
    else:
        with pytest.raises(ValueError, match=rf"{name}, line \d+: .*{EXPECTED[name]['error']}"):
            ke.read_landmarks(CASES / name)


@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n\n"), ("utf-8", " \t\n")],
)
@pytest.mark.parametrize("name", GOOD)
def test_case_saved_another_way_under_another_name(name, encoding, line_end, tmp_path):
    text = (CASES / name).read_bytes().decode("cp1252").replace("\r\n", "\n").rstrip()
    (tmp_path / "saved.dat").write_bytes(text.replace("\n", line_end).encode(encoding))
    check_case(name, tmp_path / "saved.dat")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("start", ["", "# é\n", "'ü\n"])
def test_accents_survive(encoding, start, tmp_path):
    (tmp_path / "a.tps").write_bytes(f"{start}LM=2\n1 2\n3 4\nID=cañada €".encode(encoding))
    assert ke.read_landmarks(tmp_path / "a.tps").ids.tolist() == ["cañada €"]


@pytest.mark.parametrize(
    "text",
    [
        "Voles\nLM=2 a\n+1.5 2.\n3e+000 4\nLM=2\n5 6\n7 8,25\nIMAGE=b\nSCALE=\ncurves=0",
        "LM=0\nCURVES=1\nPOINTS=2\n1.5 2\n3 4\nID=a\nLM=0\nID=b\nCURVES=1\nPOINTS=2\n5 6\n7 8.25",
        "1 2L 4L 0\na b\nx1 y1 x2 y2\n1.5 2 3\n4 5 6 7 8.25",
        "'note\n1 2e 4 0 DIM = 2\n1,5 2 3 4 a\n5 6 7 8,25 b",
        "[names]\na\nb\n[INDIVIDUALS]\n2\n[landmarks]\n2\n[dimensions]\n2\n"
        "[rawpoints]\n1.5 2\n3 4\n'b\n5 6\n7 8.25",
        "id,x1,x2,y1,y2\na,1.5,3,2,4\nb,5,7,6,8.25",
        "Y02,X02,X01,Y01,Specimen ID\n4,3,1.5,2,a\n8.25,7,5,6,b",
        "Tier|LM0x|LM0y|LM1x|LM1y\na|1.5|2|3|4\nb|5|6|7|8.25",
        "sep=;\nVoles, x and y;;\n\nID;x1 (mm);y1 (mm);x2 (mm);y2 (mm);;\n;;;\na;1,5;2;3;4;;\n"
        "# checked\nb; 5 ;6;7;8,25;;\n;;;;;;\n",
        '"id","x_1","y_1","x_2","y_2"\r"a","1,5","2","3","4"\r"b","5","6","7","8,25"',
        '"x1" "y1" "x2" "y2"\n"a" 1.5 2 3 4\n"b" 5 6 7 8.25',
        "Id\tRawCoord1\tRawCoord2\tRawCoord3\tRawCoord4\na\t1.5\t2\t3\t4\nb\t5\t6\t7\t8.25",
        "specimen,lm,x,y\na,2,3,4\nb,1,5,6\nb,2,7,8.25\na,1,1.5,2",
        "wing,landmark,x,y\na,1.0,1.5,2\na,2.0,3,4\nb,1.0,5,6\nb,2.0,7,8.25",
        "id,X,Y\na,1.5,2\na,3,4\nb,5,6\nb,7,8.25",
    ],
)
def test_layouts_of_the_same_two_specimens(read, text):
    data = read(text)
    assert_array_equal(data.coords, TWO)
    assert data.ids.tolist() == ["a", "b"]
    assert data.landmark_names is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("LM=1000000000\n1 2\nID=a", "line 1: specimen 'a' declares the count"),
        ("LM=99999999\n1 2\nID=a", "declares 99999999 rows but has 1"),
        ("LM=1\n1 2\n3 4\nID=a", "line 3: specimen 'a' has more rows"),
        ("LM=2\r\n1 2\r\n3 4 5\r\n", "line 3: specimen 0 has the row '3 4 5'"),
        ("LM=2\n1 2\n3 inf\n", "'inf' where a number"),
        ("LM=2\n1 2\n3 1e999\n", "'1e999' where a number"),
        ("LM=1\n1 2\nLM=2\n1 2\n3 4\nID=b", "'b' has 2 landmarks, but the first has 1"),
        ("LM=1\n1 2\nLM3=1\n1 2 3", "is 3-D"),
        ("ID=a\nLM=1\n1 2", "before the first LM="),
        ("LM=1\n1 2\nSCALE=-1", "SCALE '-1'"),
        ("LM=1\n1 1e300\nSCALE=1e300", "overflow"),
        ("LM=0\nCURVES=2\nPOINTS=1\n1 2", "lacks 1 of the POINTS="),
        (
            "LM=0\nCURVES=2\nPOINTS=1\n1 2\nPOINTS=2\n1 2\n3 4\n"
            "LM=0\nCURVES=2\nPOINTS=2\n1 2\n3 4\nPOINTS=1\n1 2\n",
            r"curves of 2\+1 points, but the first has 1\+2",
        ),
        ("1 1000000000 1000000000 0 dim=2\n1 2", "but the file has 2"),
        ("1 1 6 0\n1 2 3 4 5 6", "give n_dim"),
        ("3 2 2 0\n1 2 3 4", "type 3"),
        ("1 1 4 0\n1 2\n3 four", "line 3: 'four'"),
        ("1 2L 4 0\na b\n1 2 3 4\n5 6 7 8\n9 1 2 3\n", "the file has 12"),
        ("1 2L 4 0\na b\n1 2 3 4\n5 6 7 8\n9 1 2 3\n5\n", "the file has 13"),
        (
            "[individuals]\n1\n[landmarks]\n1000000000\n[dimensions]\n2\n[rawpoints]\n1 2",
            "line 7: .* needs 1000000000 rows",
        ),
        (FCSV.format(2) + "1,1,2,3", "system '2' is unknown"),
        ('{"markups": [{"type": "Curve"}, {"type": "Fiducial"}]}', "markup=0 to 1"),
        ('{"markups": [{"controlPoints": [{"position": [1, 2]}]}]}', "three numbers"),
        ('{"markups": [' + "[" * 100_000, "JSON"),
        ("id,x1,y1,x2,y2,x3\na,1,2,3,4,5", "line 1: landmark '3' has no y column"),
        ("id,x1,y1,x2,y2,X2\na,1,2,3,4,5", "'X2' comes twice"),
        ("id,x,y,x.1,y.1,x.2,y.2\na,1,2,3,4,5,6", "'x', 'y' may be a landmark"),
        ("x1,y1,x2,y2,p_x1,p_y1,p_x2,p_y2\n1,2,3,4,5,6,7,8", "several sets"),
        ("id,x1,y1,x2,y2\na,1,2,3,4\nb,1,2,3", "line 3: .*'b' has 4 cells"),
        ("id,x1,y1,x2,y2\n7,1,2,3,4,5", "line 2: .* has 6 cells"),
        ("a,1,2,3,4\nid,x1,y1,x2,y2\nb,1,2,3,4", "line 1: data come before"),
        ("id,x1,y1,x2,y2\na,1,2,3,4\nb,1,2,3,4\nTotal,2,4,6,8", "line 4: 'Total' sums up"),
        ("id;x1;y1;x2;y2\na;1.234;987;2;3", "line 2: '1.234' may have"),
        ("id\tx1\ty1\tx2\ty2\na\t1,234\t987\t2\t3", "line 2: '1,234' may have"),
        ("id;x1;y1;x2;y2\na;1.5;2.5;3.5;4\nb;1,234;2;3;4", "line 3: '1,234' has another"),
        (
            "Tier,Punkt,x,y\na,1,1,2\na,2,3,4",
            "give id_column and, if there is one, landmark_column",
        ),
        ("label,l,p,s\na,1,2,3\nb,1,2,3\nSum,2,4,6", "line 4: 'Sum' sums up"),
        ("id,lm,x,y\n1,1,1,2\n2,2,3,4", "cannot be 2 specimens"),
        ("id,x,y\na,1,2\na,3,4\nb,5,6", "'b' has 1 rows"),
        ("id,lm,x,y\na,ear,1,2\na,eye,3,4\nb,Ear,1,2\nb,eye,3,4", "look like one landmark"),
        ("a,1,2,3,4\nb,5,6,7,8", "give n_dim=2, and order="),
        ("PK\3\4\0\0", "no workbook"),
        ("\0\1\2", "not text"),
        ("", "no landmarks found"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals_are_one_line_that_names_the_file(read, text, message):
    with pytest.raises(ValueError, match=f"sample.txt.*{message}") as caught:
        read(text)
    assert "\n" not in str(caught.value)


def test_tps_metadata_curves_and_outlines(read):
    data = read(
        "LM=1\n1 2\nCURVES=1\nPOINTS=2\n3 4\nNA NA\nOUTLINES=1\nPOINTS=1\n5 6\n"
        "ID=007 \nCOMMENTS=LM=3, ID=x\nIMAGE=C:\\a b.jpg\nAge=3\nSCALE=2"
    )
    assert_array_equal(data.coords, [[[2, 4], [6, 8], [np.nan, np.nan]]])
    assert (data.ids.tolist(), data.curves, data.scale.tolist()) == (["007"], ((1, 3),), [2])
    assert_array_equal(data.outlines[0], [[[10, 12]]])
    table = {name: column.tolist() for name, column in data.table.items()}
    assert table == {"comment": ["LM=3, ID=x"], "image": ["C:\\a b.jpg"], "Age": [3]}


def test_a_restarting_counter_gives_way_to_images():
    data = ke.read_landmarks(CASES / "tps_windows1252_repeated_id.tps")
    assert data.ids.tolist() == ["cañada_0.jpg", "cañada_1.jpg"]
    assert data.table["tps_id"].tolist() == ["0", "0"]


def test_missing_codes(read):
    text = "LM=3\n-1 -1\n9999 9999\n9999 1"
    with pytest.warns(UserWarning, match="missing=9999"):
        read(text)
    data = read(text, missing=9999, minus_one_missing=False)
    assert_array_equal(data.coords, [[[-1, -1], [np.nan, np.nan], [9999, 1]]])
    assert np.isnan(read("x1,y1,x2,y2\n1,NA,3,4").coords[0, 0]).all()


def test_options_settle_what_a_table_leaves_open(read):
    blocks = "a,1.5,3,2,4\nb,5,7,6,8.25"
    for header in ("", "name,V1,V2,V3,V4\n", ",0,1,2,3\n"):
        data = read(header + blocks, "a.csv", n_dim=2, order="xxyy")
        assert_array_equal(data.coords, TWO)
        assert data.ids.tolist() == ["a", "b"]
    with pytest.raises(ValueError, match="order="):
        read(blocks, "a.csv", n_dim=2)
    morphoj = "vole a\t1.5\t2\t3\t4\nvole b\t5\t6\t7\t8.25"
    assert_array_equal(read(morphoj, n_dim=2, order="xyxy").coords, TWO)
    assert_array_equal(read("1.5 2\n3 4\n", n_dim=2).coords, TWO[:1])
    grouped = "id;x1;y1;x2;y2\na;1.234;987;2;3"
    assert read(grouped, decimal=",").coords[0, 0, 0] == 1234
    assert read(grouped, decimal=".").coords[0, 0, 0] == 1.234
    long = "Punkt,Tier,x,y\n1,a,1.5,2\n2,a,3,4\n1,b,5,6\n2,b,7,8.25"
    assert_array_equal(read(long, id_column="tier", landmark_column="Punkt").coords, TWO)
    with pytest.raises(ValueError, match="2 dimensions, but n_dim=3"):
        read("LM=1\n1 2", n_dim=3)


def test_other_columns_keep_their_meaning(read):
    data = read(
        "id;plot;age;mass;code;sex;count;x1;y1;x2;y2\n"
        "007;03;3;1.021,5;1.1;f;1,234;1;2;3;4\n7;4;-4;NA;1.10;NA;987;1;2;3;4"
    )
    assert data.ids.tolist() == ["007", "7"]
    assert_array_equal(data.table.pop("mass"), [1021.5, np.nan])
    assert {name: column.tolist() for name, column in data.table.items()} == {
        "plot": ["03", "4"],
        "age": [3, -4],
        "code": ["1.1", "1.10"],
        "sex": ["f", ""],
        "count": ["1,234", "987"],
    }


def test_named_landmarks_and_columns_that_only_look_like_them(read):
    data = read("id,tip_X,tip_Y,earX,earY\na,1.5,2,3,4")
    assert data.landmark_names == ("tip", "ear")
    with pytest.warns(UserWarning, match="'utm_x', 'utm_y' are in .table"):
        data = read("utm_x,utm_y,LM1x,LM1y,LM2x,LM2y,LM3x,LM3y\n8,9,1,2,3,4,5,6")
    assert_array_equal(data.coords, [[[1, 2], [3, 4], [5, 6]]])


def test_an_absent_row_of_a_long_table_keeps_its_slot(read):
    with pytest.warns(UserWarning, match="missing in 'a'"):
        data = read("id,sex,landmark,x,y\na,f,ear,3,4\nb,m,tip,5,6\nb,,ear,7,8")
    assert_array_equal(data.coords, [[[np.nan, np.nan], [3, 4]], [[5, 6], [7, 8]]])
    assert (data.landmark_names, data.table["sex"].tolist()) == (("tip", "ear"), ["f", "m"])


def test_morphologika_labels_and_spaced_dta_names(read):
    data = ke.read_landmarks(CASES / "morphologika_spaced_names_extra_sections.txt")
    assert (data.table["group"].tolist(), data.table["Age"].tolist()) == (
        ["north", "south"],
        [3, 5],
    )
    data = read("1 2L 4 1 9999 Dim=2\nvole 1\nvole 2\n\n1.5 2\n3 4\n5 6\n7 8.25")
    assert data.ids.tolist() == ["vole 1", "vole 2"]


@pytest.mark.parametrize(
    "text",
    [
        "# Fiducial List file\ntip,1,2,3,1,1\near,4,5,6,1,1",
        "label,r,a,s,defined\ntip,1,2,3,1\near,4,5,6,1",
        "label,l,p,s\ntip,-1,-2,3\near,-4,-5,6",
        '{"markups": [{"coordinateSystem": "RAS", "controlPoints": [{"label": "tip", '
        '"position": [1, 2, 3]}, {"label": "ear", "position": [4, 5, 6]}]}]}',
    ],
)
def test_slicer_files_come_back_in_lps(read, text):
    data = read(text)
    assert_array_equal(data.coords, [[[-1, -2, 3], [-4, -5, 6]]])
    assert (data.ids.tolist(), data.landmark_names) == (["sample"], ("tip", "ear"))


def test_numbers_round_as_python_rounds_them(read):
    random = np.random.default_rng(1)
    values = random.normal(size=4000) * 10.0 ** random.integers(-6, 16, 4000)
    cells = [f"{value:.{i % 19}{'fffe'[i % 4]}}" for i, value in enumerate(values)]
    expected = np.array([float(cell) for cell in cells]).tobytes()
    rows = "\n".join(f"{x} {y}" for x, y in zip(cells[::2], cells[1::2], strict=True))
    assert read(f"LM=2000\n{rows}").coords.tobytes() == expected
    assert read("x;y\n" + rows.replace(" ", ";").replace(".", ",")).coords.tobytes() == expected


def test_a_large_table_with_line_ends_inside_quotes(read):
    """It is read in parts, some of which start inside a cell that looks like rows."""
    coords = np.random.default_rng(0).normal(size=(16_000, 2, 2))
    note = "z,z,1,2,3,4\n" * 20 + "end"
    rows = [
        f'{i},"{note}",' + ",".join(map(repr, x.ravel().tolist())) for i, x in enumerate(coords)
    ]
    text = "\n".join(["id,note,x1,y1,x2,y2", *rows])
    with threadpool_limits(1):  # One thread takes 4 MB at a time, and this is more.
        data = read(text)
    assert_array_equal(data.coords, coords)
    assert_array_equal(read(text).coords, coords)
    assert data.ids.tolist() == [str(i) for i in range(len(coords))]
    assert set(data.table["note"]) == {note}
    with pytest.raises(ValueError, match=f"line {1 + len(coords) * 21}: '.*x' in column 6"):
        read(text + "x")


@pytest.mark.parametrize("name", EXPECTED)
def test_mutations_give_a_result_or_a_value_error(name, tmp_path):
    original = (CASES / name).read_bytes()
    random = np.random.default_rng(len(original))
    pieces = [b"", b"\n", b"\r", b",", b";", b"\t", b'"', b"=", b" ", b"-", b"0", b"1e308", b"NA"]
    pieces += [b"\xff", b"\xc2\xb2", b"[", b"{}", b"null", b"#", b"9" * 30, b"x1", b"LM=2\n"]
    for trial in range(100):
        content = original
        for _ in range(random.integers(1, 4)):
            start, source = random.integers(len(content) + 1, size=2)
            piece = pieces[random.integers(len(pieces))] if trial % 4 else content[source:][:30]
            content = content[:start] + piece + content[start + random.choice([0, 1, 5, 40]) :]
        (tmp_path / name).write_bytes(content[: random.integers(999)] if trial < 10 else content)
        options = {"n_dim": 2, "order": "xxyy"} if trial % 5 == 0 else {}
        outcome = read_or_refuse(tmp_path / name, options)
        if isinstance(outcome, str):
            assert outcome.startswith(str(tmp_path / name))
            assert len(outcome.splitlines()) == 1
        else:
            assert outcome.coords.ndim == 3
            assert not np.isinf(outcome.coords).any()
            assert {len(outcome.ids), *map(len, outcome.table.values())} == {len(outcome)}


def read_or_refuse(path, options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        try:
            return ke.read_landmarks(path, **options)
        except ValueError as error:
            return str(error)


def test_reading_loads_no_heavy_library():
    code = (
        "import sys, kendall_ext as ke; ke.read_landmarks(sys.argv[1]);"
        "print(*{'sklearn', 'scipy', 'pandas'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, CASES / "csv_x_block_then_y_block.csv"]
    assert subprocess.run(command, capture_output=True, check=True).stdout.strip() == b""


def test_fcsv_gains_no_point_from_a_title_or_a_line_end_in_a_label(read):
    header = "# Markups fiducial file version = 4.11\n# CoordinateSystem = LPS\n"
    rows = '1,1,2,3,0,0,0,1,1,1,0,"nasal\ntip",,\n2,4,5,6.25,0,0,0,1,1,1,0,chin,,\n'
    data = read("Skull 12,,,,,,,,,,,,,\n" + header + rows)
    assert data.coords.tolist() == [[[1, 2, 3], [4, 5, 6.25]]]
    assert data.landmark_names == ("nasal\ntip", "chin")
    with pytest.raises(ValueError, match="line 5"):
        read(header + rows.partition("25")[0])


def test_fcsv_loses_no_point_to_a_quote_that_is_never_closed(read):
    rows = ['1,1,2,3,0,0,0,1,1,1,0,a,"5 inch,', "2,4,5,6,0,0,0,1,1,1,0,b,,"]
    data = read(
        "\n".join(["# Markups fiducial file version = 4.11", "# CoordinateSystem = LPS", *rows])
    )
    assert data.coords.tolist() == [[[1, 2, 3], [4, 5, 6]]]


def test_a_landmark_named_in_another_style_is_not_dropped_silently(read):
    with pytest.warns(UserWarning, match="'tip_x', 'tip_y' are in .table"):
        read("id,x1,y1,x2,y2,tip_x,tip_y\na,1,2,3,4,5,6\n")


def test_labels_that_look_the_same_are_one_class(read):
    data = read("id,sex,x1,y1,x2,y2\na,m\u00e2le,1,2,3,4\nb,ma\u0302le,1,2,3,5\n")
    assert data.table["sex"].tolist() == ["mâle", "mâle"]
