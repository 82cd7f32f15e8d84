from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import kendall_ext as ke
from helpers import reference as ref
from helpers.reference import labelled_shapes, mirrored, random_shapes, reposed


def cloud(n=60, k=12, m=3):
    return reposed(random_shapes(1, n, k, m, spread=0.04))


def found(report, *kinds):
    return [finding.index for finding in report.of_kind(*kinds)]


@pytest.mark.parametrize("m", [1, 2, 3, 5])
@pytest.mark.parametrize("n", [1, 2, 4, 30, 400])
def test_sound_data_has_no_grave_finding(n, m):
    assert not any(finding.grave for finding in ke.check_landmarks(cloud(n, m=m)))


def test_each_fault_is_named():
    X = cloud()
    X[3] = mirrored(X[3])
    X[5, [2, 9]] = X[5, [9, 2]]
    X[7, 4, 1] = np.nan
    X[9] = 1.0
    X[11, 6, 0] = np.inf
    X[13] = reposed(X[1:2], 5)[0]
    X[15] = X[15, np.random.default_rng(0).permutation(12)]
    X[17, 8] += 0.2 * ke.centroid_size(X[17]) * np.array([1, 0, 0])
    X[19, :, 2] = 0
    ids = [f"s{i}" for i in range(59)] + ["s0"]
    data = SimpleNamespace(coords=X, ids=ids, landmark_names=list("abcdefghijkl"))
    report = ke.check_landmarks(data)
    assert [(f.kind, f.id, f.landmarks, f.other) for f in report] == [
        ("degenerate", "s9", (), None),
        ("degenerate", "s11", (6,), None),
        ("degenerate", "s19", (), None),
        ("mismatched", "s15", (), None),
        ("mirrored", "s3", (), None),
        ("swapped", "s5", (2, 9), None),
        ("missing", "s7", (4,), None),
        ("duplicate", "s13", (), 1),
        ("repeated_id", "s0", (), 0),
        ("outlier", "s17", (8,), None),
    ]
    assert "specimen s5 has landmarks c and j swapped." in str(report)


@pytest.mark.parametrize("m", [2, 3])
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_a_large_mirrored_minority_among_unlike_classes(m, gaps):
    X, y = labelled_shapes(2, 600, 6, k=15, m=m, separation=0.6, spread=0.05)
    flipped = np.sort(np.argsort(y, kind="stable")[np.arange(600) % 20 < 9])
    X[flipped] = mirrored(X[flipped])
    X[np.random.default_rng(0).random((600, 15)) < gaps] = np.nan
    assert found(ke.check_landmarks(X), "mirrored", "swapped") == flipped.tolist()
    assert not found(ke.check_landmarks(X, allow_reflection=True), "mirrored")


@pytest.mark.parametrize("thickness", [0, 0.02])
def test_flat_shapes_have_no_handedness(thickness):
    X = random_shapes(0, 300, 8, 3, spread=0.03)
    X[..., 2] = thickness * np.random.default_rng(1).normal(size=(300, 8))
    assert not any(finding.grave for finding in ke.check_landmarks(reposed(X)))


@pytest.mark.parametrize("k", [7, 1000])
def test_a_swap_that_many_share(k):
    X = reposed(random_shapes(1, 40, k, 3, spread=0.01))
    X[:8, [1, 5]] = X[:8, [5, 1]]
    swaps = [(f.index, f.landmarks) for f in ke.check_landmarks(X).of_kind("swapped")]
    assert swaps == [(i, (1, 5)) for i in range(8)]


def test_one_new_specimen_against_a_reference():
    X, y = labelled_shapes(3, 330, 10, k=12, separation=0.5, spread=0.05)
    reference = ke.check_landmarks(X[:300]).reference
    stored = {name: np.asarray(value).tolist() for name, value in reference.items()}
    assert ke.check_landmarks(X[300:], reference=stored).ok
    assert ke.check_landmarks(mirrored(X[-1]), reference=stored).counts == {"mirrored": 1}
    assert ke.check_landmarks(X[-1, ::-1], reference=stored).counts == {"mismatched": 1}
    with pytest.raises(ValueError, match="the reference has 12 landmarks"):
        ke.check_landmarks(X[:, :5], reference=stored)
    with pytest.raises(ValueError, match="reference must be"):
        ke.check_landmarks(X, reference={**stored, "mean": 1})
    with pytest.raises(ValueError, match="ids has 10 values"):
        ke.check_landmarks(X, y[:10])


def test_a_landmark_that_nobody_has_and_extreme_units():
    X = cloud()
    X[:, 0] = np.nan
    X[4, [3, 7]] = X[4, [7, 3]]
    for scale in (1e-200, 1, 1e200):
        assert [f.landmarks for f in ke.check_landmarks(scale * X) if f.grave] == [(3, 7)]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    arrays(
        float,
        st.tuples(array_shapes(min_dims=2, max_dims=2, max_side=9), st.integers(1, 3)).map(
            lambda sides: (*sides[0], sides[1])
        ),
        elements=st.sampled_from([0, 1, -1, 2, 0.3, 7, np.nan, np.nan, np.inf]),
    )
)
def test_any_array_gives_a_report(X):
    report = ke.check_landmarks(X)
    assert found(report, "missing") == np.flatnonzero(np.isnan(X).any(axis=(1, 2))).tolist()
    assert ke.check_landmarks(X, reference=report.reference).n_specimens == len(X)


@pytest.mark.parametrize(("copies", "grouped"), [(2, False), (4, False), (12, True)])
def test_replicates_do_not_make_other_specimens_outliers(copies, grouped):
    X = ref.random_shapes(0, 70, 10, 3, spread=0.05)
    owners = np.r_[np.repeat(np.arange(30), copies), 30:40]
    measured = X[owners] + 1e-3 * np.random.default_rng(0).normal(size=X[owners].shape)
    report = ke.check_landmarks(measured, groups=owners if grouped else None)
    assert not report.findings
    assert not ke.check_landmarks(X[40:], reference=report.reference).findings
    assert ke.check_landmarks(X[40:] * [1, -1, 1], reference=report.reference).counts == {
        "mirrored": 30
    }
