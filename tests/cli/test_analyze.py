"""``kendall-ext analyze``, on made-up studies whose truth is known."""

import base64
import csv
import os
import re
import runpy
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import ConvexHull

import kendall_ext as ke
from helpers import reference as ref
from kendall_ext.cli import main

SIDE = np.array([[-3, -1, 0.5], [-2.6, -0.2, 1], [-2, -1, 1.6], [0, -0.8, 2.2], [2, 0.8, 1.5]])
SKULL = np.r_[SIDE, SIDE * [1, 1, -1], [[1, 2, 0], [4, 0, 0], [-3.5, 0, 0]]]
AWKWARD = "<b>=\"'$x$ 湖"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def analyze(capsys):
    def run(*words, status=0):
        assert main(["analyze", *words, "--permutations", "99"]) == status
        return "".join(capsys.readouterr())

    return run


def table(name):
    with Path("out", f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    return dict(zip(header, zip(*rows, strict=True), strict=True))


def numbers(name, column):
    return np.array([float(cell) for cell in table(name)[column] if cell not in ("", "NA")])


def ids(n):
    return [f"s{i:02}" for i in range(n)]


def write_fish(lakes=("a", "b", "c", "d", "e", "f"), **changes):
    """Shape depends on size and on the lake, and the lakes lie in two basins."""
    random, lake = np.random.default_rng(0), np.arange(48) % 6
    size, base = random.uniform(1, 3, 48), 3 * random.normal(size=(8, 2))
    X = base + 0.1 * (random.normal(size=(48, 8, 2)) + random.normal(size=(6, 8, 2))[lake])
    X = size[:, None, None] * (
        X + 0.3 * np.multiply.outer(np.log(size), random.normal(size=(8, 2)))
    )
    columns = {"basin": np.where(lake < 3, "north", "south"), "lake": np.array(lakes)[lake]}
    ke.write_landmarks("fish.tps", X, ids(48))
    ke.io.write_table("lakes.csv", {"id": ids(48), **columns | changes})
    return X, columns


FISH = ["fish.tps", "--labels", "lakes.csv", "--formula", "log_size + basin / lake"]


def test_a_nested_study_gives_the_librarys_numbers_and_keeps_text_as_text(analyze, tmp_path):
    X, columns = write_fish(lakes=(AWKWARD, *"bcdef"))
    files = [str(tmp_path / "fish.tps"), *FISH[1:], "--color", "lake", "--wireframe", "1-7:2-8"]
    output = analyze(*files, "--output", "out", "--report", "out/study.html", "--seed", "3")
    fit = ke.shape_anova(X, FISH[-1], columns, n_permutations=99, random_state=3)
    assert_allclose(numbers("anova", "ss"), fit.table["ss"])
    assert_array_equal(numbers("anova", "pvalue"), fit.pvalue)
    assert_allclose(numbers("pairwise_basin", "distance"), fit.pairwise("basin")["distance"])
    assert_allclose(
        numbers("disparity_basin", "variance"), fit.disparity("basin").table["variance"]
    )
    assert_allclose(numbers("scores", "PC1"), ke.PGA().fit_transform(X)[:, 0], atol=1e-9)
    aligned = ke.read_landmarks("out/aligned.csv")
    assert ke.distance(aligned, X).max() < 1e-7
    assert_array_equal(aligned.table["lake"], columns["lake"])
    assert "basin is tested against basin:lake" in output

    page = Path("out/study.html").read_text("utf-8")
    assert "<b>" not in page
    assert tmp_path.name not in page
    assert "with the seed 3" in page
    svgs = [base64.b64decode(svg) for svg in re.findall(r'base64,([^"]+)"', page)]
    assert sorted(svgs) == sorted(path.read_bytes() for path in Path("out").glob("*.svg"))
    assert AWKWARD in [node.text for node in ElementTree.parse("out/morphospace.svg").iter()]
    again = runpy.run_path("out/analysis.py")
    assert_array_equal(again["anova"].pvalue, fit.pvalue)


def test_faulty_and_unlabelled_specimens_are_left_out_by_name(analyze):
    X, columns = write_fish()
    columns["lake"][7] = ""
    write_fish(lake=columns["lake"])
    X[3] *= [1, -1]
    X[5, 2] = np.nan
    ke.write_landmarks("fish.tps", X, ids(48))
    output = analyze(*FISH)
    assert "fail the checks (--keep-flagged uses them): s03" in output
    assert "lack a value of lake: s07" in output
    assert "1 missing landmarks" in output
    assert re.search(r"Residuals +39 ", output)


def test_size_is_tested_within_groups(analyze):
    random, big = np.random.default_rng(1), np.arange(40) % 2
    X = 3 * random.normal(size=(8, 2)) + 0.1 * random.normal(size=(40, 8, 2))
    X += 0.3 * np.multiply.outer(big, random.normal(size=(8, 2)))
    X = ke.preshape(X) * (1 + big + 0.1 * random.normal(size=40))[:, None, None]
    ke.write_landmarks("a.csv", X, ids(40), table={"kind": np.array(["x", "y"])[big]})
    outputs = analyze("a.csv"), analyze("a.csv", "--formula", "kind")
    pooled, within = (float(re.search(r"accounts for (.*)%", text)[1]) for text in outputs)
    assert pooled > 50
    assert within < 3


def test_sizes_in_two_units_are_not_analysed(analyze):
    X, _ = write_fish()
    X[:12] *= 1000
    ke.write_landmarks("fish.tps", X, ids(48))
    assert "not tested, since some specimens seem to be in another unit" in analyze("fish.tps")
    assert "--formula has log_size, but some" in analyze(*FISH, status=2)


def test_skulls_measured_twice_with_symmetry_modules_and_a_mesh(analyze):
    trimesh = pytest.importorskip("trimesh")
    random, who = np.random.default_rng(2), np.arange(60) % 30
    X = SKULL + 0.12 * random.normal(size=(30, 13, 3))[who] + 0.02 * random.normal(size=(60, 13, 3))
    X[:, 0, 1] += 0.25
    X[4, 1] = np.nan
    X = ref.reposed(X, resize=False)
    columns = {"skull": np.array(ids(30))[who], "day": np.where(np.arange(60) < 30, "mon", "tue")}
    ke.write_landmarks("skulls.csv", X, ids(60), table=columns)
    trimesh.Trimesh(X[1], ConvexHull(X[1]).simplices).export("s01.ply")
    output = analyze(
        *["skulls.csv", "--individual", "skull", "--round", "day", "--pairs", "1-5:6-10"],
        *["--modules", "face=1-3,13", "--modules", "vault=4,5,11,12", "--mesh", "s01.ply"],
        *["--output", "out"],
    )
    assert "means of the 30 individuals" in output
    assert "One side is used" in output
    assert table("asymmetry")["term"] == ("individual", "side", "individual:side", "Residuals")
    assert numbers("asymmetry", "pvalue")[1] == 0.01
    assert float(re.search(r"repeatability is ([\d.]+):", output)[1]) > 0.9
    aligned = ke.read_landmarks("out/aligned.csv")
    half, modules = aligned.coords[:, [0, 1, 2, 3, 4, 10, 11, 12]], list("aaabbbba")
    options = {"modules": modules, "n_permutations": 99, "random_state": 0}
    tests = ke.modularity_test(half, **options), ke.integration_test(half, **options)
    assert_allclose(numbers("modularity", "statistic"), [t.statistic for t in tests], rtol=1e-6)
    assert_array_equal(numbers("modularity", "pvalue"), [t.pvalue for t in tests])
    assert tests[0].pvalue > 0.05
    assert list(aligned.ids) == ids(30)
    assert np.abs(ke.BilateralSymmetry().fit(aligned).asymmetry(aligned)).max() < 1e-9
    assert {"mesh.svg", "pls.svg"} <= set(os.listdir("out"))


def test_left_and_right_wings_are_averaged(analyze):
    random, who = np.random.default_rng(3), np.arange(40) // 2
    X = 3 * random.normal(size=(7, 2)) + 0.1 * random.normal(size=(20, 7, 2))[who]
    X += 0.02 * random.normal(size=X.shape)
    X[::2] *= [1, -1]
    ke.write_landmarks("wings.csv", X, np.array(ids(20))[who], table={"wing": ["L", "R"] * 20})
    output = analyze("wings.csv", "--side", "wing")
    assert "together with measurement error" in output
    assert "means of the 20 individuals" in output


def test_species_on_a_tree(analyze):
    tips = [f"({2 * i}x:1,{2 * i + 1}x:1):3" for i in range(6)]
    Path("tree.nwk").write_text(f"({','.join(tips)});", "utf-8")
    random, tip = np.random.default_rng(4), np.arange(36) % 12
    X = 3 * random.normal(size=(7, 2)) + 0.3 * random.normal(size=(6, 7, 2))[tip // 2]
    X = ref.reposed(X + 0.1 * random.normal(size=X.shape))
    columns = {"species": np.array([f"{i}x" for i in tip]), "diet": np.where(tip % 2, "a", "b")}
    ke.write_landmarks("a.csv", X, ids(36), table=columns)
    analyze(
        "a.csv",
        "--tree",
        "tree.nwk",
        "--species",
        "species",
        "--formula",
        "diet",
        "--output",
        "out",
    )
    means = ke.average_replicates(X, columns["species"])
    signal = ke.phylogenetic_signal(means, "tree.nwk", np.unique(columns["species"]))
    assert numbers("phylogenetic_signal", "statistic") == pytest.approx([signal.statistic])
    fit = ke.shape_anova(X, "diet", columns, tree="tree.nwk", ids=columns["species"])
    assert_allclose(numbers("anova", "ss"), fit.table["ss"])
    assert Path("out/phylomorphospace.svg").exists()


def test_outlines_from_arbitrary_starts(analyze):
    random, lines = np.random.default_rng(5), []
    for i in range(16):
        t = np.linspace(0, 2 * np.pi, 80 + i, endpoint=False) + random.uniform(0, 6)
        radius = 1 + 0.3 * np.cos(2 * t) + (0.15 + 0.05 * (i % 2)) * np.sin(3 * t + 1)
        radius += 0.01 * random.normal(size=3) @ np.cos(np.outer([4, 5, 6], t))
        points = [f"{r * np.cos(a)} {r * np.sin(a)}" for r, a in zip(radius, t, strict=True)]
        lines += ["LM=0", "OUTLINES=1", f"POINTS={len(t)}", *points, f"ID=o{i}", f"KIND=k{i % 2}"]
    Path("a.tps").write_text("\n".join(lines), "utf-8")
    output = analyze("a.tps", "--curve-points", "30", "--formula", "KIND", "--output", "out")
    assert "by Procrustes distance" in output
    assert numbers("anova", "r2")[0] > 0.5
    assert_allclose(runpy.run_path("out/analysis.py")["scores"][:, 0], numbers("scores", "PC1"))


@pytest.mark.parametrize(
    "text",
    [
        "module\n" + "front\n" * 4 + "back\n" * 4,
        "part,note\nFront,ok\n" + "front,ok\n" * 3 + "back,ok\n" * 4,
        "module,lm,side\n" + "".join(f"{'AB'[i > 4]},{i},{'LR'[i % 2]}\n" for i in range(8, 0, -1)),
        "Modules of the fish\n\nlandmark;module\n"
        + "".join(f"{i};{'front' if i < 5 else 'back'}\n" for i in range(8, 0, -1)),
        '"","x"\n' + "".join(f'"{i}","{"AB"[i > 4]}"\n' for i in range(1, 9)),
    ],
)
def test_modules_from_a_table(analyze, text):
    write_fish()
    Path("modules.csv").write_text(text, "utf-8")
    found = analyze("fish.tps", "--modules", "modules.csv")
    expected = analyze("fish.tps", "--modules", "1-4", "--modules", "5-8")
    assert re.search(r" CR +(\S+)", found.split("counts too")[1])[1] in expected


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--formula", "depth"], "names 'depth', which is not a column"),
        (["--color", "depth"], "--color: no column is called 'depth'"),
        (["--species", "lake"], "needs --tree"),
        (["--round", "lake"], "--round needs several measurements"),
        (["--modules", "1-4"], "at least two modules"),
        (["--modules", "1-4", "--modules", "4-8"], "names landmarks twice: 4"),
        (["--modules", "lakes.csv"], "one full row for each of the 8 landmarks"),
        (["--wireframe", "1:9"], "no landmark 9"),
        (["--report", "lakes.csv"], "would replace an input"),
        (["--output", "lakes.csv"], "is a file"),
        (["--seed", "-1"], "--seed must be an integer from 0"),
    ],
)
def test_a_bad_option_is_named_and_nothing_is_written(analyze, words, message):
    write_fish()
    assert message in analyze(*FISH[:3], "--output", "out", *words, status=2)
    assert sorted(os.listdir()) == ["fish.tps", "lakes.csv"]
