"""Several files as one sample, and labels from a second table."""

import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kendall_ext as ke
from kendall_ext.io import compare_names


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, text):
    with open(name, "w", encoding="utf-8") as file:
        file.write(text)
    return name


def markups(name, labels, units="mm"):
    points = [{"label": label, "position": [i, 1, 2]} for i, label in enumerate(labels)]
    return save(
        name, json.dumps({"markups": [{"coordinateUnits": units, "controlPoints": points}]})
    )


def voles(*ids):
    return save("voles.tps", "".join(f"LM=2\n1 2\n3 4\nID={i}\nIMAGE={i}.jpg\n" for i in ids))


def test_a_folder_reads_in_natural_order_without_its_label_table():
    for name in ("s10", "s2", "S1"):
        markups(f"{name}.mrk.json", [f"{name}-1", f"{name}-2"])
    save("._s2.mrk.json", "junk")
    save("README.txt", "Three skulls.")
    data = ke.read_landmarks(".", labels=save("sex.csv", "id,sex\ns2,m\ns10,f\nS1,f"))
    assert (data.ids.tolist(), data.units) == (["S1", "s2", "s10"], "mm")
    assert data.table["sex"].tolist() == ["f", "m", "f"]


@pytest.mark.parametrize(
    ("first", "second", "units", "message"),
    [
        (["tip", "ear"], ["Ear", "Tip"], "mm", "landmark 0 is 'Ear', not 'tip' as in a.json"),
        (["a-1", "a-2"], ["b-2", "b-1"], "mm", "same order"),
        (["tip", "ear"], ["tip", "ear", "eye"], "mm", "3 landmarks in 3-D, but a.json has 2"),
        (["tip", "ear"], ["tip", "ear"], "um", "in um, but a.json is in mm"),
    ],
)
def test_files_that_disagree_are_not_stacked(first, second, units, message):
    with pytest.raises(ValueError, match=f"b.json: .*{message}"):
        ke.read_landmarks([markups("a.json", first), markups("b.json", second, units)])


def test_other_names_in_the_same_places_warn():
    with pytest.warns(UserWarning, match="matched by position"):
        ke.read_landmarks([markups("a.json", ["tip", "ear"]), markups("b.json", ["tip", "ohr"])])
    assert compare_names(["F-2", "F-3"], ["G-1", "G-2"]) is None
    assert compare_names(None, ["tip"]) is None


def test_scale_is_all_or_none_across_files():
    scaled = save("a.tps", "LM=2\n1 2\n3 4\nSCALE=2\nAge=3")
    with pytest.warns(UserWarning, match=r"1 of 2 specimens have none \('b'\)"):
        data = ke.read_landmarks([scaled, save("b.tps", "LM=2\n1 2\n3 4")])
    assert_array_equal(data.coords, [[[1, 2], [3, 4]]] * 2)
    assert_array_equal(data.scale, [2, np.nan])
    assert_array_equal(data.table["Age"], [3, np.nan])
    assert_array_equal(ke.read_landmarks([scaled, scaled]).coords, [[[2, 4], [6, 8]]] * 2)


@pytest.mark.parametrize(
    "text",
    [
        "id,sex\n7,m\n007,f\né,f",
        "id,sex\n7,m\n007,f\ne\u0301,f",
        "Voles, spring;;\n\nsex;Specimen ID;\nf;é;\n;;\nm;7;\nf;007;",
        "Name:,Ann\nid,sex\n7,m\n007,f\né,f",
        "Tier\tsex\n007\tf\né\tf\n7\tm",
        '"","Tier","sex"\n"1","7","m"\n"2","é","f"\n"3","007","f"',
        "image,sex\n7.jpg,m\né.jpg,f\n007.jpg,f",
    ],
)
def test_labels_join_by_id(text):
    data = ke.read_landmarks(voles("007", "7", "é"), labels=save("labels.csv", text))
    assert data.table["sex"].tolist() == ["f", "m", "f"]


@pytest.mark.parametrize(
    ("ids", "text", "message"),
    [
        ("ab", "id,sex\nA,f\nB,m", "no row for 'a', 'b', and no specimen for 'A', 'B'"),
        ("ab", "id,sex\na,f\nb,m\na,f", "line 4: several rows have the id 'a'"),
        ("aa", "id,sex\na,f", "several specimens have the id 'a'"),
        ("ab", "a,f\nb,m", "add a header"),
        ("ab", "sex\nf\nm", "two columns"),
        ("12", ",sex\n1,f\n2,m", "no row for '1', '2'"),
        ("ab", "id,image\na,x\nb,y", "another column 'image'"),
    ],
)
def test_labels_that_do_not_match_are_named(ids, text, message):
    with pytest.raises(ValueError, match=f"labels.csv.*{message}"):
        ke.read_landmarks(voles(*ids), labels=save("labels.csv", text))


def test_the_id_column_of_the_labels_can_be_named():
    labels = save("labels.csv", "id,Tier,sex\n1,b,m\n2,a,f")
    data = ke.read_landmarks(voles("a", "b"), labels=labels, labels_id_column="tier")
    assert data.table["sex"].tolist() == ["f", "m"]


def test_unused_rows_are_named_and_do_not_change_types():
    with pytest.warns(UserWarning, match="no specimen has the id 'c'"):
        data = ke.read_landmarks(voles("a"), labels=save("labels.csv", "id,age\nc,old\na,3"))
    assert data.table["age"].tolist() == [3]


@pytest.mark.parametrize("paths", [[], 3, [None], b"a.tps", "."])
def test_bad_paths(paths):
    with pytest.raises(ValueError, match=r"path|folder"):
        ke.read_landmarks(paths)
