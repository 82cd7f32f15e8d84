"""Shared errors, codes and units are found, and sound samples are left alone."""

import subprocess
import sys
from argparse import Namespace

import numpy as np
import pytest

import kendall_ext as ke
from helpers.faults import grave, hands, named, skulls
from helpers.reference import labelled_shapes, mirrored, reposed
from kendall_ext.cli import check
from kendall_ext.cli.arguments import build_parser

FIRST_FORMAT = ("landmarks", "n_landmarks", "mean", "exemplars", "typical", "limit")


def checked(X, stored, m=3):
    """Within the data, or against a reference of other such skulls."""
    reference = ke.check_landmarks(skulls(60, m=m)).reference if stored else None
    return ke.check_landmarks(X, reference=reference)


def test_a_code_that_two_macaques_share():
    X, _ = ke.datasets.load_macaques()
    X[:2, 3] = 9999
    report = ke.check_landmarks(X)
    assert grave(report) == [("coded", 0), ("coded", 1)]
    assert report.findings[0].message == (
        "specimen 0 has the code 9999 at landmark 3 (from 0); if that means missing, give "
        "read_landmarks missing=9999."
    )


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("code", [0, -1, 9999, -999, -12345])
@pytest.mark.parametrize(("count", "points"), [(1, 1), (25, 2), (1, 13), (30, 14), (2, 15)])
def test_codes_are_named(count, points, code, stored):
    X = skulls(m=2)
    X[:count, :points] = code
    report = checked(X, stored, m=2)
    if points == 15:
        assert named(report, "degenerate") == [(i, ()) for i in range(count)]
    if points < 15 or code != -12345:
        assert named(report, "coded") == [(i, tuple(range(points))) for i in range(count)]
    assert all(f"missing={code}." in f.message for f in report.of_kind("coded"))
    assert {kind for kind, _ in grave(report)} <= {"coded", "degenerate"}


@pytest.mark.parametrize("code", [-1, 9999])
def test_a_landmark_that_is_coded_in_every_specimen(code):
    X = skulls()
    X[:, 4] = code
    assert named(ke.check_landmarks(X), "coded") == [(i, (4,)) for i in range(40)]


def test_real_points_at_a_code_are_not_reported():
    X = skulls()
    centred = X - X[:, :1]
    report = ke.check_landmarks(centred)
    assert report.ok
    assert all(ke.check_landmarks(x, reference=report.reference).ok for x in centred)
    X[:5], X[5] = centred[:5], X[5] - X[5, 7] + 999
    X[5, 7] = 999
    assert ke.check_landmarks(X).ok
    centred[3, 9] = 0
    assert named(ke.check_landmarks(centred), "coded") == [(3, (9,))]


def test_a_swapped_origin_does_not_make_that_of_the_others_a_code():
    X = skulls()
    X -= X[:, :1]
    X[:7, [0, 5]] = X[:7, [5, 0]]
    assert {index for _, index in grave(ke.check_landmarks(X))} == set(range(7))


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("error", [60, 1e4, 1e200])
@pytest.mark.parametrize(("count", "points"), [(1, 1), (4, 1), (12, 3)])
def test_a_displacement_that_several_share(count, points, error, stored):
    X = skulls()
    X[:count, :points, 0] += error
    report = checked(X, stored)
    assert named(report, "displaced") == [(i, tuple(range(points))) for i in range(count)]
    assert len(report) == count
    assert len(ke.check_landmarks(X[:count], reference=report.reference)) == count


def test_labels_tell_a_trait_from_an_error():
    X, y = ke.GPA().fit_transform(skulls(45)).reshape(45, 15, 3), np.repeat(["a", "b"], [40, 5])
    X[40:, 2, 0] += 0.5
    assert ke.check_landmarks(X, labels=y).ok
    X[:3, 2, 0] += 0.5
    assert grave(ke.check_landmarks(X, labels=y)) == [("displaced", i) for i in range(3)]


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("factor", [10, 0.1, 1000])
@pytest.mark.parametrize("count", [1, 15])
def test_a_batch_in_another_unit(count, factor, stored):
    X = skulls()
    X[:count] *= factor
    X[0, :6] = np.nan
    report = checked(X, stored)
    assert named(report, "rescaled") == [(i, ()) for i in range(count)]
    assert not grave(report)


def test_a_whole_file_in_another_unit_shows_against_a_reference():
    assert checked(10 * skulls(), True).counts == {"rescaled": 40}
    assert checked(10 * skulls()[0], True).counts == {"rescaled": 1}


def test_real_ranges_of_size_are_quiet():
    rng, X = np.random.default_rng(0), skulls()
    for _ in range(10):
        growth, stages = 30 ** rng.random(40), 2.5 ** rng.integers(4, size=40)
        for sizes in (growth, stages, rng.choice([1, 4], 40), rng.lognormal(0, 0.8, 40)):
            assert "rescaled" not in ke.check_landmarks(X * sizes[:, None, None]).counts


def test_a_class_of_another_size_must_also_have_another_shape():
    y = np.repeat([0, 1], [30, 10])
    assert ke.check_landmarks(np.r_[skulls(30), 10 * skulls(10, seed=2)], labels=y).ok
    X = skulls() * 10.0 ** y[:, None, None]
    assert ke.check_landmarks(X, labels=y).counts == {"rescaled": 10}


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("sizes", [(40, 5), (20, 2), (20, 1)])
def test_lopsided_samples_of_hands_seldom_raise_a_grave_alarm(sizes, labelled):
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], sizes) if labelled else None
    samples = (np.concatenate([hands(rng, n) for n in sizes]) for _ in range(60))
    assert np.mean([bool(grave(ke.check_landmarks(X, labels=y))) for X in samples]) <= 0.05


def test_swaps_and_mirror_images_are_found_among_hands():
    rng, found = np.random.default_rng(1), []
    for _ in range(30):
        X = np.r_[hands(rng, 40), hands(rng, 5)]
        X[0] = mirrored(X[0])
        X[1, [4, 13]] = X[1, [13, 4]]
        faults = grave(ke.check_landmarks(X))
        found.append([("mirrored", 0) in faults, ("swapped", 1) in faults])
    assert (np.mean(found, axis=0) >= 0.9).all()


def test_labels_keep_a_rare_class_from_being_outliers():
    X = np.r_[skulls(2000), skulls(4, seed=2)]
    assert ke.check_landmarks(X).counts == {"outlier": 4}
    assert ke.check_landmarks(X, labels=[None, np.nan, ""] + ["a"] * 1997 + ["b"] * 4).ok


@pytest.mark.parametrize(
    ("kind", "fault"),
    [
        ("mirrored", mirrored),
        ("swapped", lambda X: X[:, [9, *range(1, 9), 0, *range(10, 15)]]),
        ("mismatched", lambda X: np.roll(X, 1, axis=1)),
        ("mismatched", lambda X: X[:, np.random.default_rng(0).permutation(15)]),
    ],
)
def test_labels_do_not_excuse_a_faulty_class(kind, fault):
    X, y = labelled_shapes(0, 60, 4, k=15, separation=0.08, spread=0.04)
    X[y == y[0]] = fault(X[y == y[0]])
    assert grave(ke.check_landmarks(X, labels=y)) == [(kind, i) for i in np.flatnonzero(y == y[0])]


def test_outlines_that_start_one_place_late():
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    outline = np.c_[2 * np.cos(angles), np.sin(angles) + 0.3 * np.cos(2 * angles)]
    X = outline + np.random.default_rng(0).normal(0, 0.01, (30, 40, 2))
    X[:4] = np.roll(X[:4], 1, axis=1)
    assert grave(ke.check_landmarks(X)) == [("mismatched", i) for i in range(4)]


def test_a_reference_of_the_first_format_keeps_its_findings_and_gains_new_ones():
    X = skulls(60)
    whole = ke.check_landmarks(X[10:]).reference
    reference = {name: whole[name] for name in FIRST_FORMAT}
    X[0], X[1, 3], X[2, 5, 0] = mirrored(X[0]), 9999, -9999
    report = ke.check_landmarks(X[:10], reference=reference)
    assert grave(report) == [
        ("coded", 1),
        ("displaced", 2),
        ("mismatched", 1),
        ("mismatched", 2),
        ("mirrored", 0),
    ]
    assert report.reference.keys() == reference.keys()


def test_the_wording_of_the_command_counts_from_one():
    X = skulls()
    X[0, 2], X[7] = -1, X[6]
    report = ke.check_landmarks(X, [*[""] * 38, "a", "a"], wording="command")
    assert [f.message for f in report] == [
        "specimen 1 has the code -1 at landmark 3 (from 1); if that means missing, give "
        "--missing -1.",
        "specimen 8 has the shape of specimen 7.",
        "specimen a at position 40 has the id of the one at position 39.",
    ]
    assert named(report, "coded") == [(0, (2,))]
    with pytest.raises(ValueError, match="wording must be"):
        ke.check_landmarks(X, wording="R")
    with pytest.raises(ValueError, match="labels has 2 values"):
        ke.check_landmarks(X, labels=[0, 1])


def write_table(path, X, y):
    header = ",".join(f"{axis}{j}" for j in range(X.shape[1]) for axis in "xyz")
    lines = [f"s{i},{y[i]}," + ",".join(map(str, x.ravel())) for i, x in enumerate(X)]
    path.write_text("\n".join([f"id,taxon,{header}", *lines]))
    return str(path)


def test_the_command_uses_a_column_of_labels(tmp_path, capsys):
    path = write_table(tmp_path / "a.csv", np.r_[skulls(), skulls(1, seed=2)], ["a"] * 40 + ["b"])
    arguments = vars(build_parser().parse_args(["check", path]))
    assert check.run(Namespace(**arguments)) == 1
    assert check.run(Namespace(**{**arguments, "label": "Taxon"})) == 0
    assert capsys.readouterr().out.endswith("Found 1 outlier.\n")


def test_the_command_checks_a_sound_file_without_scipy(tmp_path):
    path = write_table(tmp_path / "a.csv", skulls(), ["a"] * 40)
    script = (
        "import sys; from kendall_ext.cli import main; main(['check', sys.argv[1]]); "
        "assert not {'scipy', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True, capture_output=True)


def fishes(seed, n):
    """Long outlines, so that neighbouring landmarks make up a small part."""
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    outline = np.column_stack([4 * np.cos(angles), np.sin(angles) + 0.3 * np.cos(2 * angles)])
    return reposed(outline + np.random.default_rng(seed).normal(0, 0.02, (n, 40, 2)))


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("n_visible", [5, 8, 14])
def test_sound_fragments_are_only_incomplete(stored, n_visible):
    X = fishes(0, 100)
    for i in range(20):
        X[i, np.roll(np.arange(40) >= n_visible, 2 * i)] = np.nan
    reference = ke.check_landmarks(X[20:]).reference if stored else None
    report = ke.check_landmarks(X[:20] if stored else X, reference=reference)
    assert not grave(report)
    assert report.counts["missing"] == 20
    assert report.counts.get("outlier", 0) <= 1


def test_faulty_fragments_are_still_found():
    X = fishes(1, 60)
    X[:3, 14:] = np.nan
    X[0] = mirrored(X[:1])[0]
    X[1, [3, 9]] = X[1, [9, 3]]
    X[2, 6] += 0.1 * ke.centroid_size(X[2, :14])
    found = {(f.kind, f.index) for f in ke.check_landmarks(X) if f.kind != "missing"}
    assert found == {("mirrored", 0), ("swapped", 1), ("outlier", 2)}
