"""`Landmarks` as an array, and choosing among its specimens and landmarks."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split

import kendall_ext as ke
from helpers.reading import read_with_flags
from kendall_ext.cli import main
from kendall_ext.io import Landmarks

X, SEX = ke.datasets.load_macaques()
SKULLS = Landmarks(
    X,
    np.array([f"s{i}" for i in range(18)]),
    {"sex": SEX, "row": np.arange(18)},
    tuple("abcdefg"),
    scale=np.arange(18.0),
    curves=((1, 4), (4, 7)),
    outlines={3: [X[3]]},
    confidence=X[:, :, 0],
    wireframe=((0, 1), (2, 6)),
)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.integers(-18, 17)), st.lists(st.integers(0, 6), unique=True))
def test_every_attribute_follows_the_choice(rows, points):
    part = SKULLS[rows, points]
    assert_array_equal(part.coords, X[rows][:, points])
    assert_array_equal(part.confidence, part.coords[:, :, 0])
    assert part.ids.tolist() == [f"s{i}" for i in part.table["row"]] == [f"s{i % 18}" for i in rows]
    assert_array_equal(part.scale, part.table["row"])
    assert list(part.outlines) == [i for i, row in enumerate(rows) if row % 18 == 3]
    names = part.landmark_names
    curves = [[name for name in curve if name in names] for curve in ("bcd", "efg")]
    assert [[names[i] for i in c] for c in part.curve_indices] == [c for c in curves if len(c) > 1]
    lines = [pair for pair in ("ab", "cg") if set(pair) <= set(names)]
    assert [names[a] + names[b] for a, b in part.wireframe] == lines


def test_masks_names_and_single_indices():
    assert set(SKULLS[SEX[0] == SEX].table["sex"]) == {SEX[0]}
    assert_array_equal(SKULLS[["s2", "s0"], ["g", "a"]].coords, X[[2, 0]][:, [6, 0]])
    for key in (3, -1, np.s_[:, 2], np.s_[..., :2], np.s_[1, 2, 0], None, np.s_[2:5, ...]):
        assert_array_equal(np.asarray(SKULLS[key]), X[key], strict=True)
    assert_array_equal(SKULLS["s4", "b"], X[4, 1])
    assert_array_equal(list(SKULLS), X)
    assert not np.shares_memory(np.array(SKULLS), X)
    assert not np.shares_memory(SKULLS[:].coords, X)


def test_drop():
    part = SKULLS.drop(specimens="s0", landmarks=["a", 2])
    assert (part.shape, part.curves) == ((17, 5, 3), ((0, 2), (2, 5)))
    ring = replace(SKULLS, curves=([3, 4, 5, 6, 3],))
    assert ring.drop(landmarks=3).curves == ([3, 4, 5, 3],)


@pytest.mark.parametrize("key", [18, [True], [0.5], np.s_[:, 7], "s99", np.s_[:, ["z"]]])
def test_bad_indices(key):
    with pytest.raises(LookupError, match=r"specimen|landmark"):
        SKULLS[key]


def test_it_goes_into_functions_estimators_and_splitters():
    assert_array_equal(ke.centroid_size(SKULLS), ke.centroid_size(X))
    assert_array_equal(
        cross_val_score(ke.ShapeSVC(), SKULLS, SEX, cv=3),
        cross_val_score(ke.ShapeSVC(), X, SEX, cv=3),
    )
    train, test = train_test_split(SKULLS, random_state=0)
    assert_array_equal(test.coords, X[test.table["row"]])
    search = GridSearchCV(ke.ShapeSVC(), {"C": [1, 10]}, cv=2).fit(train, train.table["sex"])
    assert_array_equal(search.predict(test), search.predict(test.coords))


def test_the_command_drops_landmarks(tmp_path, capsys):
    path, model = tmp_path / "a.csv", str(tmp_path / "a.kem")
    ke.write_landmarks(path, X, table={"sex": SEX}, landmark_names=list("abcdefg"))
    assert_array_equal(read_with_flags(path, "--drop-landmarks 1,3-4,G"), X[:, [1, 4, 5]])
    for flag, message in (
        ("8", "no landmark 8 among the 7"),
        ("z", "called 'z'"),
        ("1-5", "at least 3"),
    ):
        with pytest.raises(ValueError, match=f"--drop-landmarks.*{message}"):
            read_with_flags(path, f"--drop-landmarks {flag}")

    ke.write_landmarks(path, X, landmark_names=list("2345679"))
    assert_array_equal(read_with_flags(path, "--drop-landmarks 2,9"), X[:, 1:6])

    ke.write_landmarks(path, X, table={"sex": SEX})
    assert read_with_flags(path, "--drop-landmarks 2-5").landmark_names == ("1", "6", "7")
    drop = ["--drop-landmarks", "2"]
    assert (
        main(["classify", str(path), "--label", "sex", "--model", "knn", "--save", model, *drop])
        == 0
    )
    capsys.readouterr()
    assert main(["predict", model, str(path), *drop]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 19
    assert main(["predict", model, str(path)]) == 2
