"""Workbooks, as a reader that shares no code with the writer sees them."""

import sys
import zipfile

import numpy as np
import pytest
from python_calamine import CalamineWorkbook

import kendall_ext as ke
from helpers.paths import DATA
from kendall_ext.cli import main
from kendall_ext.io import write_table

TEXTS = ["007", "=1+1", "{=A1}", "＝1", "-3", "'q", "1e5", "1-2", "TRUE", " a ", "a\nb", "ñ 标"]
TEXTS += ["mailto:a", "<r><t>a</t></r>", "<r>&</r>", "_x0041_", "a" * 32_767]


def cells(path):
    return (
        CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
    )


def test_text_stays_text(tmp_path):
    write_table(tmp_path / "a.XLSX", {"=id": TEXTS, "007": np.array(TEXTS)})
    assert cells(tmp_path / "a.XLSX") == [["=id", "007"], *([text, text] for text in TEXTS)]
    with zipfile.ZipFile(tmp_path / "a.XLSX") as book:
        assert b"<f" not in book.read("xl/worksheets/sheet1.xml")


def test_numbers_are_numbers_unless_excel_would_change_them(tmp_path):
    pairs = [(3, 3.0), (np.int8(-128), -128.0), (np.float32(0.5), 0.5), (np.True_, True)]
    pairs += [(0.1 + 0.2, 0.1 + 0.2), (np.nan, ""), (None, ""), (-np.inf, "-inf"), (b"a", "a")]
    pairs += [(10**15 - 1, 1e15 - 1), (10**15 + 1, "1000000000000001")]
    given, expected = zip(*pairs, strict=True)
    write_table(tmp_path / "a.xlsx", {"value": given})
    found = [value for (value,) in cells(tmp_path / "a.xlsx")[1:]]
    assert [(type(v), v) for v in found] == [(type(v), v) for v in expected]


def test_landmarks_keep_every_bit(tmp_path):
    random = np.random.default_rng(0)
    coords = random.normal(size=(40, 2, 3)) * 10.0 ** random.integers(-30, 30, (40, 2, 3))
    coords[3, 1] = np.nan
    ids = [f"{i:03}" for i in range(40)]
    path = tmp_path / "a.xlsx"
    ke.write_landmarks(path, coords, ids, table={"age": range(40)}, landmark_names=["a", "b"])
    header, *rows = cells(path)
    assert header == ["id", "age", "a_x", "a_y", "a_z", "b_x", "b_y", "b_z"]
    assert [row[:2] for row in rows] == [[name, age] for age, name in enumerate(ids)]
    found = [[np.nan if value == "" else value for value in row[2:]] for row in rows]
    assert np.array(found).tobytes() == coords.tobytes()


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: write_table(path, {"a": np.zeros(2**20)}), "1,048,575 rows"),
        (lambda path: write_table(path, {i: [1] for i in range(2**14 + 1)}), "16,384 columns"),
        (lambda path: write_table(path, {"a": ["😀" * 2**14]}), "32,767 characters"),
        (lambda path: write_table(path, {"a" * 2**15: [1]}), "32,767 characters"),
        (lambda path: ke.write_landmarks(path, np.ones((2**13, 2))), "not 16,385; write CSV"),
    ],
)
def test_excels_limits_are_refused_and_leave_the_old_file(tmp_path, write, message):
    (tmp_path / "a.xlsx").write_text("old")
    with pytest.raises(ValueError, match=message):
        write(tmp_path / "a.xlsx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_predict_writes_a_workbook(tmp_path):
    folder = DATA / "models/v1/command"
    data = ke.read_landmarks(folder / "specimens.csv")
    new, output = str(tmp_path / "new.tps"), str(tmp_path / "a.xlsx")
    ke.write_landmarks(new, data.coords[:2], ["007", "=1+1"])
    assert main(["predict", str(folder / "model.kem"), new, "--output", output]) == 0
    kinds = data.table["kind"]
    expected = [["id", "predicted"], ["007", kinds[0]], ["=1+1", kinds[1]]]
    assert [row[:2] for row in cells(output)] == expected


def test_predict_asks_for_the_extra_before_any_work(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "xlsxwriter", None)
    assert main(["predict", "absent.kem", "absent.tps", "--output", str(tmp_path / "a.xlsx")]) == 2
    assert "[xlsx]" in capsys.readouterr().err
