"""``kendall-ext analyze`` on made-up files that are laid out as published studies are."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import kendall_ext as ke
from kendall_ext.cli import main

# The table of lakes has a spare row, whose warning goes to the page.
pytestmark = pytest.mark.filterwarnings("always:.*those rows are unused")

LAKES = np.array(list("abcdef"))[np.arange(36) % 6]
IDS = [f"{lake}_{i:02}" for i, lake in enumerate(LAKES)]
FISH = ["in/fish.tps", "--id-pattern", "{lake}_{}", "--labels", "in/lakes.csv"]
FISH += ["--labels-by", "lake"]
SIDE = np.array([[-3, -1, 0.9], [-2.6, -0.2, 1], [-2, -1, 1.6], [0, -0.8, 2.2], [2, 0.8, 1.5]])
SKULL = np.r_[SIDE, SIDE * [1, 1, -1], [[1, 2, 0], [4, 0, 0], [-3.5, 0, 0]]]


@pytest.fixture(autouse=True)
def fish(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    random = np.random.default_rng(0)
    X = 3 * random.normal(size=(8, 2)) + 0.1 * random.normal(size=(36, 8, 2))
    X *= random.uniform(1, 2, (36, 1, 1))
    ke.write_landmarks("in/fish.tps", X, IDS)
    lakes = {"lake": list("abcdefg"), "basin": list("nnnssss"), "site": range(11, 18)}
    ke.io.write_table("in/lakes.csv", lakes | {"depth": np.arange(7) * 1.3})
    return X


@pytest.fixture
def analyze(capsys):
    def run(*words, status=0):
        assert main(["analyze", *words, "--permutations", "19"]) == status
        return "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("options", "warns"),
    [
        (["basin"], True),
        (["depth"], True),
        (["basin / lake"], False),
        (["depth + lake", "--random", "lake"], False),
        (["basin", "--group", "lake"], False),
        (["lake"], False),
    ],
)
def test_lakes_that_the_model_ignores_are_pointed_out(analyze, options, warns):
    assert ("give --group lake" in analyze(*FISH, "--formula", *options)) == warns


def test_codes_as_covariates_copies_and_pixels_are_pointed_out(analyze, fish):
    assert "Warning: site is a covariate" in analyze(*FISH, "--formula", "site")
    fish[3] = fish[0]
    ke.write_landmarks("in/fish.tps", fish, IDS, table={"image": [f"{i}.jpg" for i in IDS]})
    output = analyze(*FISH, "--formula", "basin")
    assert "copied by mistake: d_03" in output
    assert "sizes may be in pixels" in output


def test_whoever_is_left_out_is_listed(analyze):
    pytest.importorskip("dendropy")
    Path("t.tre").write_text("\ttree ONE = [&R] ((a:1,b:1):1,(c:1,d[&r={1,2}]:1):1,f:2);", "utf-8")
    output = analyze(
        *[*FISH, "--exclude", "a_0*,b_01", "--exclude", "site=16"],
        *["--tree", "t.tre", "--species", "lake", "--output", "out", "--report", "a.html"],
    )
    assert "Among 4 species" in output
    rows = Path("out/left_out.csv").read_text("utf-8-sig").splitlines()[1:]
    expected = {"a_00", "a_06", "b_01", *(name for name in IDS if name[0] in "ef")}
    assert sorted(row.split(",")[0] for row in rows) == sorted(expected)
    assert set(ke.read_landmarks("out/aligned.csv").ids) == set(IDS) - expected
    page = Path("a.html").read_text("utf-8")
    assert "Warning: lakes.csv" in page
    assert not re.search(r"\bin[/\\]lakes", page)


def test_tables_of_landmarks_outlast_dropping_some(analyze):
    rows = "".join(f"{i},bone {i % 3},L,{'AB'[i > 4]}\n" for i in range(8, 0, -1))
    Path("m.csv").write_text("lm,bone,side,module\n" + rows, "utf-8")
    common = [*FISH, "--drop-landmarks", "2", "--wireframe", "1-7:2-8"]
    found = analyze(*common, "--modules", "m.csv")
    assert found == analyze(*common, "--modules", "B=8-5", "--modules", "A=4,3,1")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--formula", "shape ~ lake"], "--formula takes only the right-hand side"),
        (["--formula", "basin + (1|lake)"], "in --random instead"),
        (["--formula", "lake", "--group", "lake"], "leave out --group."),
        (["--formula", "basin", "--random", "lake"], "--random must name"),
        (["--formula", "body mass"], "between backticks"),
        (["--individual", "basin", "--side", "lake"], "--side must have 2 values"),
        (["--random", "lake"], "needs --formula"),
        (["--tree", "t.tre", "--group", "lake"], "leave out --group"),
        (["--exclude", "lake=z"], "--exclude: no specimen has 'z'"),
    ],
)
def test_errors_name_flags(analyze, words, message):
    assert message in analyze(*FISH, *words, status=2)


def test_a_landmark_on_one_side_is_not_pressed_onto_the_midline(analyze):
    X = np.r_[SKULL, [[-1, 1, 1.8], [1, -1, 1.2]]]
    X = X + 0.03 * np.random.default_rng(1).normal(size=(20, 15, 3))
    ke.write_landmarks("a.csv", X, IDS[:20])
    assert "far from the midline: 14, 15" in analyze("a.csv", "--pairs", "1-5:6-10", status=2)
    output = analyze("a.csv", "--pairs", "auto", "--drop-landmarks", "14,15")
    assert re.search("found are (1:6|6:1), ", output)
    assert "Warning" not in output
    assert "Directional asymmetry is most" in analyze(*FISH, "--pairs", "1:2,3:4")


def test_the_page_folds_long_tables_and_aligns_numbers():
    from kendall_ext.cli.analyze.account import Account

    account = Account("t", [])
    account.table("short", {"first": ["<a>"], "second": ["b"], "ss": [3.575], "pvalue": [0.001]})
    account.table("long", {"ss": np.geomspace(139.5, 0.0274, 26)})
    account.write_page("a.html", [])
    short, long, code = Path("a.html").read_text("utf-8").split("<details>")
    assert "&lt;a&gt; – b</td><td>3.58</td><td>0.001</td>" in short
    assert ">139.50<" in long
    assert ">0.03<" in long
    assert "<pre>" in code


def labelled(ids, text, **options):
    ke.write_landmarks("a.tps", np.random.default_rng(0).normal(size=(len(ids), 3, 2)), ids)
    Path("l.csv").write_text(text, "utf-8")
    return ke.read_landmarks("a.tps", labels="l.csv", **options).table["y"].tolist()


@pytest.mark.parametrize(
    ("ids", "text", "options"),
    [
        (["a", "b", "a"], "id,y\nb,2\na,1\n", {"labels_by": "id"}),
        (["0", "1", "2"], "y,n\n1,5\n2,5\n1,6\n", {"labels_by": "order"}),
        (["0", "1", "2"], "id,y\n1,1\n2,2\n3,1\n", {"labels_by": "order"}),
        (["O_1", "O_2", "O_3"], "id,y\nO 3,1\nO 2,2\nO 1,1\n", {}),
        (["a.JPG", "b.tif", "c"], "id,y\nc,1\nb,2\na,1\n", {}),
        (
            ["T7_1", "T8_1_b", "T7_2"],
            "y,n\n2,8\n1,7\n",
            {"id_pattern": "T{n}_{}", "labels_by": "n"},
        ),
    ],
)
def test_other_ways_to_join_labels(ids, text, options):
    assert labelled(ids, text, **options) == [1, 2, 1]


@pytest.mark.parametrize(
    ("ids", "text", "options", "message"),
    [
        (["a", "a"], "id,y\na,1\n", {}, "labels_by='id'"),
        (["a", "b"], "id,y\nb,1\na,2\n", {"labels_by": "order"}, "give 'a' the row of 'b'"),
        (["a", "b"], "y,n\n1,2\n", {"labels_by": "order"}, "needs 2 rows below the header"),
        (["a.jpg", "a.png"], "id,y\na,1\n", {}, "has no row for"),
        (["a", "b"], "id,y\na,1\n", {"labels_by": "lake"}, "must be one of"),
        (["a_1", "b"], "id,y\na,1\n", {"id_pattern": "{p}_{q}"}, "does not fit 'b'"),
        (["a_1", "b"], "id,y\na,1\n", {"id_pattern": "{p}{q}"}, "text between them"),
    ],
)
def test_a_doubtful_join_is_refused(ids, text, options, message):
    with pytest.raises(ValueError, match=message):
        labelled(ids, text, **options)


@pytest.mark.parametrize("name", ["C.1.{:02}", "C000-{:03}"])
def test_pts_curves_of_unequal_length_are_resampled(name):
    for file, count in (("a.pts", 4), ("b.pts", 6), ("c.pts", 5)):
        along = [f"{x} 0 0" for x in np.linspace(0, 4, count)]
        along[2] = "9999 9999 9999" if file == "c.pts" else along[2]
        rows = ["S.1 0 0 0", "S.2 4 0 0", "S.3 0 1 1"]
        rows += [f"{name.format(i)} {point}" for i, point in enumerate(along)]
        Path(file).write_text("\n".join(["Version 1.0", str(len(rows)), *rows, ""]), "utf-8")
    files = ["a.pts", "b.pts", "c.pts"]
    with pytest.raises(ValueError, match="curve_points=20"):
        ke.read_landmarks(files, missing=9999)
    with pytest.warns(UserWarning, match="has gaps in 'c'"):
        data = ke.read_landmarks(files, curve_points=5, missing=9999)
    assert data.curves == ([0, 3, 4, 5, 1],)
    assert_allclose(data.coords[:, 3:, 0], [[1, 2, 3], [1, 2, 3], [np.nan] * 3])
    assert ke.read_landmarks(files, curve_points=0).shape == (3, 3, 3)


def test_a_damaged_first_link_is_not_taken_for_a_header(analyze):
    Path("w.csv").write_text("from,to\nn/a,2\n2,3\n", "utf-8")
    assert "w.csv, line 2" in analyze(*FISH, "--wireframe", "w.csv", status=2)
