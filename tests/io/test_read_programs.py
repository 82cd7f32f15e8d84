"""The files of digitising programs and pose trackers, workbooks and arrays."""

import json
import warnings

import numpy as np
import pytest
import xlsxwriter
from numpy.testing import assert_allclose, assert_array_equal

import kendall_ext as ke
from helpers.paths import DATA
from helpers.reading import read_text, read_with_flags, saved

CASES = DATA / "formats" / "layouts"
NAN = [np.nan, np.nan]
X = np.random.default_rng(0).normal(size=(5, 4, 2))
CATEGORY = {"id": 1, "name": "hare", "keypoints": ["nose", "ear"], "skeleton": [[1, 2]]}
COCO = {
    "images": [{"id": 4, "file_name": "field.jpg"}],
    "categories": [CATEGORY, {"id": 2, "name": "kite", "keypoints": ["beak"]}],
    "annotations": [
        {"id": 7, "image_id": 4, "category_id": 1, "keypoints": [1, 2, 2, 3, 4, 1]},
        {"id": 9, "image_id": 4, "category_id": 1, "keypoints": [5, 6, 2, 0, 0, 0]},
    ],
}
PERSON = {"pose_keypoints_2d": [1.5, 2, 0.9, 0, 0, 0], "face_keypoints_2d": []}
TEXTS = {
    **{
        name: (CASES / name).read_text()
        for name in ("deeplabcut_a.csv", "long_label_transposed_a.csv", "imagej_results_a.csv")
    },
    **{
        name: (CASES / name).read_text()
        for name in ("stereomorph_a.txt", "pts_a.pts", "meshlab_a.pp")
    },
    "face.pts": "version: 1\nn_points:  3\n{\n1.5 2.25\n3.5 4.25\n5.5 9.25\n}\n",
    "coco.json": json.dumps(COCO, indent=1),
    "openpose.json": json.dumps({"version": 1.3, "people": [PERSON]}, indent=1),
}
RESPELLINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\ufeff\n" + text.replace("\n", "\n\n"),
    "title": lambda text: "Voles of the north\n\n" + text,
    "upper": str.upper,
    "lower": str.lower,
    "tabs": lambda text: text.replace(",", "\t").replace("   ", "\t"),
    "german": lambda text: "".join(
        line if "<" in line and "<point" not in line else line.replace(",", ";").replace(".", ",")
        for line in text.splitlines(keepends=True)
    ),
}


@pytest.mark.parametrize(
    ("name", "respelling"),
    [(n, r) for n in TEXTS for r in list(RESPELLINGS)[: 3 if n.endswith("json") else None]],
)
def test_respelt_copies_agree(tmp_path, name, respelling):
    clean = read_text(tmp_path, TEXTS[name], name)
    assert_array_equal(
        read_text(tmp_path, RESPELLINGS[respelling](TEXTS[name]), name), clean.coords
    )


@pytest.mark.parametrize("name", TEXTS)
def test_damaged_copies_give_a_result_or_one_line(tmp_path, name):
    text, random = TEXTS[name], np.random.default_rng(len(name))
    pieces = ["", "\n", ",", "\t", '"', "<", ">", "[", "{}", "[]", "null", "NA", "1e999", "9" * 400]
    for trial in range(150):
        start, piece = random.integers(len(text)), pieces[random.integers(len(pieces))]
        rest = text[start + random.choice([0, 1, 5, 40]) :] if trial % 10 else ""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            try:
                outcome = read_text(tmp_path, text[:start] + piece + rest, name)
            except ValueError as error:
                outcome = str(error)
        if isinstance(outcome, str):
            assert outcome.startswith(str(tmp_path / name))
            assert "\n" not in outcome
        else:
            assert not np.isinf(outcome.coords).any()
            assert {len(outcome.ids), *map(len, outcome.table.values())} == {len(outcome)}


def test_deeplabcut_likelihoods():
    data = read_with_flags(CASES / "deeplabcut_a.csv", "--min-confidence 0.96")
    assert data.landmark_names == ("muzzle", "neck", "rump")
    assert_array_equal(data.confidence, [[0.99, 0.97, 0.95]] * 3)
    assert np.isnan(data.coords).all(axis=(0, 2)).tolist() == [False, False, True]
    some = ke.read_landmarks(CASES / "deeplabcut_a.csv", columns=["rump*", "neck_[xy]"])
    assert (some.landmark_names, some.confidence[0].tolist()) == (("rump", "neck"), [0.95, 0.97])


def test_deeplabcut_labels_of_several_animals(tmp_path):
    text = (
        "scorer,,,a,a,a,a,a,a,a,a,a,a\nindividuals,,,m,m,m,m,f,f,f,f,single,single\n"
        "bodyparts,,,tip,tip,ear,ear,tip,tip,ear,ear,door,door\ncoords,,,x,y,x,y,x,y,x,y,x,y\n"
        "labeled-data,day1,img0.png,1,2,3,4,5,6,,,9,9"
    )
    with pytest.warns(UserWarning, match="'door' belong to no animal"):
        data = read_text(tmp_path, text, "a.csv")
    assert_array_equal(data.coords, [[[1, 2], [3, 4]], [[5, 6], NAN]])
    assert data.ids[1] == "labeled-data/day1/img0.png:f"
    assert data.table["individual"].tolist() == ["m", "f"]


def test_imagej_points_of_a_stack_and_of_the_roi_manager(tmp_path):
    points = [f"{x}\t{x + 5}" for x in range(1, 7)]
    stack = [f"{i + 1}\t{point}\t{i // 3 + 1}" for i, point in enumerate(points)]
    rois = [f"{'ab'[i // 3]}.tif:00{i}\t{point}\t0\t0\t0\t0" for i, point in enumerate(points)]
    for header, rows, ids in (
        (" \tX\tY\tSlice", stack, ["1", "2"]),
        ("Label\tX\tY\tXM\tYM\tBX\tBY", rois, ["a.tif", "b.tif"]),
    ):
        data = read_text(tmp_path, "\n".join([header, *rows]), "Results.xls")
        assert (data.ids.tolist(), data.coords[1].tolist()) == (ids, [[4, 9], [5, 10], [6, 11]])


def test_coco(tmp_path):
    data = read_text(tmp_path, TEXTS["coco.json"])
    assert_array_equal(data.coords, [[[1, 2], [3, 4]], [[5, 6], NAN]])
    assert (data.ids.tolist(), data.confidence.tolist()) == (["7", "9"], [[2, 1], [2, 0]])
    assert (data.landmark_names, data.wireframe) == (("nose", "ear"), ((0, 1),))
    assert data.table["image"].tolist() == ["field.jpg"] * 2
    assert np.isnan(read_text(tmp_path, TEXTS["coco.json"], min_confidence=2)[0, 1]).all()
    results = [{"image_id": 4, "keypoints": [[1, 2, 0.5], [3, 4, 0.25]], "score": 0.75}]
    assert read_text(tmp_path, json.dumps(results)).table["score"].tolist() == [0.75]


def test_coco_categories_and_crowds(tmp_path):
    more = [
        {"category_id": 2, "keypoints": [1, 2, 2]},
        {"id": 3, "category_id": 1, "keypoints": [0] * 6},
    ]
    path = saved(tmp_path, json.dumps(COCO | {"annotations": COCO["annotations"] + more}))
    with pytest.raises(ValueError, match=r"'hare', 'kite'.*keypoints='hare'"):
        ke.read_landmarks(path)
    with pytest.warns(UserWarning, match="'3' have no keypoints"):
        assert read_with_flags(path, "--keypoints hare").ids.tolist() == ["7", "9"]


def test_openpose_frames(tmp_path):
    person = PERSON | {"hand_left_keypoints_2d": [7, 8, 0.5], "pose_keypoints_3d": [1, 2, 3, 1]}
    for frame, people in enumerate([[person], [], [person, person]]):
        saved(tmp_path, json.dumps({"people": people}), f"f{frame}.json")
    with pytest.raises(ValueError, match=r"'pose', 'hand_left', 'pose_3d'.*keypoints='pose'"):
        ke.read_landmarks(tmp_path)
    with pytest.warns(UserWarning, match="hold no specimen"):
        data = ke.read_landmarks(tmp_path, keypoints="pose")
    assert data.ids.tolist() == ["f0", "f2_1", "f2_2"]
    assert_array_equal(data.coords, [[[1.5, 2], NAN]] * 3)
    assert_array_equal(data.confidence, [[0.9, 0]] * 3)
    assert ke.read_landmarks(tmp_path / "f0.json", keypoints="pose_3d").shape == (1, 1, 3)


def test_a_skipped_meshlab_point_and_a_wireframe(tmp_path):
    data = read_text(tmp_path, TEXTS["meshlab_a.pp"].replace('"1" name="pt1"', '"0" name="tip"'))
    assert np.isnan(data.coords).all(axis=2).tolist() == [[False, True, False, False]]
    assert data.landmark_names == ("pt0", "tip", "pt2", "pt3")
    text = "[individuals]\n1\n[landmarks]\n2\n[dimensions]\n2\n[rawpoints]\n1 2\n3 4\n[wireframe]\n"
    assert read_text(tmp_path, text + "2 1").wireframe == ((1, 0),)
    with pytest.warns(UserWarning, match="line 11: .wireframe. is left out"):
        assert read_text(tmp_path, text + "2 3").wireframe == ()


def workbook(path, top=0, left=0, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(top + index, left, row)
    return path


@pytest.mark.parametrize(("top", "left"), [(0, 0), (3, 2)])
def test_a_workbook_with_coordinates_and_labels(tmp_path, top, left):
    ids = ["007", 7, "a,b", "é", 12]
    header = ["id", *(f"{axis}{i}" for i in range(4) for axis in "xy")]
    points = [header, *([name, *x.ravel()] for name, x in zip(ids, X, strict=True))]
    labels = [["id", "age"], *([name, 5 - i] for i, name in enumerate(ids[::-1]))]
    path = workbook(tmp_path / "a.xlsx", top, left, Empty=[], Points=points, Ages=labels)
    with pytest.raises(ValueError, match=r"'Points', 'Ages'.*--sheet Points"):
        read_with_flags(path)
    with pytest.raises(ValueError, match="labels_sheet="):
        ke.read_landmarks(path, sheet="points", labels=path)
    data = ke.read_landmarks(path, sheet="Points", labels=path, labels_sheet="Ages")
    assert_allclose(data.coords, X, rtol=1e-15)
    assert (data.ids.tolist(), data.table["age"].tolist()) == (list(map(str, ids)), [1, 2, 3, 4, 5])


def test_faults_in_a_workbook(tmp_path):
    rows = [["x1", "y1", "x2", "y2"], [1.234, 987, 2, 3], [1, "lost", 2, 3]]
    with pytest.raises(ValueError, match="line 5: 'lost'"):
        ke.read_landmarks(workbook(tmp_path / "a.xlsx", 2, Sheet=rows))
    assert ke.read_landmarks(workbook(tmp_path / "a.xlsx", Sheet=rows[:2]))[0, 0, 0] == 1.234
    with xlsxwriter.Workbook(tmp_path / "b.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises((ValueError, MemoryError), match="largest sheet"):
        ke.read_landmarks(tmp_path / "b.xlsx")


@pytest.mark.parametrize(
    ("array", "flags"),
    [
        (np.asfortranarray(X), ""),
        (X.transpose(1, 2, 0), "--rows landmarks"),
        (X.transpose(0, 2, 1).reshape(5, 8), "--order xxyy"),
    ],
)
def test_arrays(tmp_path, array, flags):
    np.save(tmp_path / "a.npy", array)
    if flags:
        with pytest.raises(ValueError, match=flags):
            read_with_flags(tmp_path / "a.npy")
    assert_array_equal(read_with_flags(tmp_path, flags).coords, X)


def test_arrays_that_are_no_shapes(tmp_path):
    np.save(tmp_path / "a.npy", np.dstack([X, X]))
    assert_array_equal(ke.read_landmarks(tmp_path / "a.npy", columns=[0, 1]).coords, X)
    for array, message in (
        (np.array([{}]), "pickle"),
        (X[0, 0], "shape"),
        (X + np.inf, "infinite"),
    ):
        np.save(tmp_path / "a.npy", array)
        with pytest.raises(ValueError, match=message):
            ke.read_landmarks(tmp_path / "a.npy")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.h5", "\x89HDF\0", "HDF5"),
        ("a.npz", "PK\3\4", "archive of NumPy"),
        ("a.dta", "<stata_dta>\0", "Stata"),
        ("a.obj", "v 1 2 3\nv 4 5 6", "a mesh"),
        ("a.txt", "ply\nformat ascii 1.0", "a mesh"),
        ("a.landmarkAscii", "# AmiraMesh 3D ASCII 2.0", "Amira"),
        ("a.json", '{"shapes": [], "imagePath": "a.jpg"}', "LabelMe"),
        ("a.xml", "<?xml version='1.0'?>\n<dataset>", "dlib"),
        ("a.pts", "Version 1.0\n3\nS0 1 2 3\n", "declares 3 points, but has 1"),
        ("a.pts", "n_points: 1\n{\n1 2", "between lines"),
        ("a.txt", TEXTS["stereomorph_a.txt"][:300], "cut short"),
    ],
)
def test_other_formats_and_cut_files_are_named(tmp_path, name, text, message):
    with pytest.raises(ValueError, match=message):
        read_text(tmp_path, text, name)
