"""Sliding along curves."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize

import kendall_ext as ke
from helpers.reference import mirrored, reposed
from helpers.semilandmarks import bending_matrix, on_polyline, outlines, share_left
from kendall_ext.io import Landmarks

criteria = pytest.mark.parametrize("criterion", ["bending", "procrustes"])


@criteria
@pytest.mark.parametrize("m", [2, 3])
@pytest.mark.parametrize("kind", ["open", "closed", "four arcs", "ring"])
def test_two_samplings_lose_95_per_cent_of_their_difference(kind, m, criterion):
    options = {"closed": kind != "open", "every": 20 if kind == "four arcs" else None}
    (first, curves), (second, _) = (outlines(10, 80, m, spacing_seed=s, **options) for s in (1, 2))
    if kind == "ring":
        curves = [[*curves[0], 1]]
    model = ke.SlidingLandmarks(curves=curves, criterion=criterion)
    assert share_left(model, reposed(first), reposed(second, seed=1)) < 0.05


def test_digitising_noise_on_dense_points_does_not_become_long_slides():
    (first, curves), (second, _) = (
        outlines(6, 400, spacing_seed=seed, every=200, noise=0.003) for seed in (1, 2)
    )
    assert share_left(ke.SlidingLandmarks(curves=curves), first, second) < 0.3


@criteria
def test_reaches_the_minimum_that_a_general_optimiser_finds(criterion):
    X, curves = outlines(6, 21, spacing_seed=1, closed=False, every=10)
    model = ke.SlidingLandmarks(curves=curves, criterion=criterion).fit(X)
    sliders, matrix = model.curves_[:, 1], bending_matrix(model.mean_)

    def cost(shape):
        if criterion == "procrustes":
            return ke.distance(shape, model.mean_) ** 2
        return np.trace(shape.T @ matrix @ shape)

    def placed(places):
        shape = X[0].copy()
        shape[sliders] = np.transpose([np.interp(places, range(21), axis) for axis in X[0].T])
        return shape

    best = minimize(lambda places: cost(placed(places)) / cost(X[0]), sliders).fun
    assert best < 0.6
    assert cost(model.transform(X[0])) / cost(X[0]) == pytest.approx(best, abs=0.01)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 10_000),
    m=st.sampled_from([2, 3]),
    noise=st.sampled_from([0, 0.01, 0.05]),
    criterion=st.sampled_from(["bending", "procrustes"]),
)
def test_points_stay_on_their_curve_and_in_order(seed, m, noise, criterion):
    X, curves = outlines(6, 30, m, spacing_seed=seed, every=15, noise=noise)
    X = reposed(X, seed)
    model = ke.SlidingLandmarks(curves=curves, criterion=criterion)
    slid = model.fit_transform(X)
    assert_array_equal(slid[:, [0, 15]], X[:, [0, 15]])
    for before, after in zip(X, slid, strict=True):
        for curve in curves:
            distances, places = on_polyline(after[curve], before[curve])
            assert distances.max() < 1e-12 * np.abs(before).max()
            assert np.all(np.diff(places) > 0)


@pytest.mark.parametrize("ring", [False, True])
def test_points_that_are_pulled_past_each_other_keep_their_order(ring):
    X, (curve,) = outlines(8, 40, spacing_seed=1)
    model = ke.SlidingLandmarks(curves=[curve + [1] * ring], criterion="procrustes").fit(X)
    dented = X[0].copy()
    dented[14:27] *= -0.1
    places = on_polyline(model.transform(dented), dented[curve])[1]
    gaps = np.diff(np.r_[places, places[0]]) % 40
    assert gaps.sum() == pytest.approx(40)
    assert 0.01 < gaps.min() < 0.1


@criteria
def test_points_do_not_drift_together(criterion):
    X, (curve,) = outlines(30, 40, spacing_seed=1, noise=0.003)
    model = ke.SlidingLandmarks(curves=[[*curve, 1]], criterion=criterion, tol=1e-8)
    slid = model.fit_transform(X)
    places = np.array([on_polyline(b, a[curve])[1] for a, b in zip(X, slid, strict=True)])
    slides = (places - np.arange(40) + 20) % 40 - 20
    assert np.abs(slides.mean(axis=0)).max() < 0.2 * slides.std()
    assert ke.distance(model.mean_, ke.GPA().fit(slid).mean_) < 0.002


def test_every_spelling_of_the_curves_gives_the_same_bits():
    X, curves = outlines(5, 24, spacing_seed=1, every=8)
    model = ke.SlidingLandmarks(curves=curves)
    expected = model.fit_transform(X)
    rows = np.random.default_rng(0).permutation(model.curves_)
    rows[::2] = rows[::2, ::-1].copy()
    for spelling in (rows, rows.astype(float), [c[::-1] for c in curves], [*curves, *rows]):
        assert_array_equal(ke.SlidingLandmarks(curves=spelling).fit_transform(X), expected)


def test_a_curve_may_end_on_a_slider_of_another():
    X, _ = outlines(5, 24, spacing_seed=1)
    curves = [list(range(13)), [6, *range(13, 24), 0]]
    slid = ke.SlidingLandmarks(curves=curves).fit_transform(X)
    assert np.flatnonzero((slid == X).all(axis=(0, 2))).tolist() == [0, 12]
    assert on_polyline(slid[0, 13:], X[0, curves[1]])[0].max() < 1e-12


def test_the_curves_of_a_file_are_the_default():
    X, _ = outlines(5, 24, spacing_seed=1)
    data = Landmarks(X, np.arange(5).astype(str), curves=((2, 4), (4, 14), (14, 24)))
    expected = ke.SlidingLandmarks(curves=[range(4, 14), range(14, 24)]).fit_transform(X)
    assert_array_equal(ke.SlidingLandmarks().fit_transform(data), expected)
    assert ke.SlidingLandmarks(curves=[[0, 1, 2]]).fit(data).curves_.tolist() == [[0, 1, 2]]
    with pytest.raises(ValueError, match="No landmarks would slide"):
        ke.SlidingLandmarks().fit(X)


@criteria
def test_pose_units_and_mirroring_do_not_matter(criterion):
    X, curves = outlines(6, 30, 3, spacing_seed=1, every=10)
    model = ke.SlidingLandmarks(curves=curves, criterion=criterion, allow_reflection=True)
    expected = model.fit_transform(X)
    assert_allclose(model.transform(mirrored(X)), mirrored(expected), atol=1e-9)
    assert_allclose(model.fit_transform(reposed(X)), reposed(expected), atol=1e-8)
    for unit in (2.0**-600, 2.0**600):
        assert_allclose(model.fit_transform(X * unit) / unit, expected, atol=1e-9)


@criteria
def test_points_on_straight_lines_take_the_spacing_of_the_mean(criterion):
    X = np.zeros((5, 7, 2))
    X[..., 0] = np.arange(7) + np.pad(np.random.default_rng(0).uniform(-0.4, 0.4, (5, 5)), 1)[1:-1]
    slid = ke.SlidingLandmarks(curves=[range(7)], criterion=criterion).fit_transform(X)
    assert np.ptp(slid, axis=0).max() < 1e-4


def test_a_curve_may_start_on_a_copy_of_a_landmark():
    (first, curves), (second, _) = (outlines(6, 80, spacing_seed=s, every=20) for s in (1, 2))
    copied = [*range(80), 0, 20]
    assert (
        share_left(ke.SlidingLandmarks(curves=curves), first[:, copied], second[:, copied]) < 0.05
    )


@pytest.mark.parametrize(
    ("curves", "message"),
    [
        ([[0, 1, 2], [3, 4, 12]], r"curves\[1\] has the index 12, but .* from 0 to 11"),
        ([[-1, 0, 1]], r"curves\[0\] has the index -1"),
        ([[0, 5]], r"curves\[0\] has 2 landmarks"),
        ([[0, 1, 1, 2]], "landmark 1 twice in a row"),
        ([[0, 1, 0]], "landmark 0 on both sides of landmark 1"),
        (
            [[0, 1, 2], [5, 1, 6]],
            "landmark 1 between 5 and 6, but it already slides between 0 and 2",
        ),
        ([0, 1, 2], r"curves\[0\] must be a sequence"),
        ([[0, 1.5, 2]], r"curves\[0\] must be a sequence"),
        ([[0, np.nan, 2]], r"curves\[0\] must be a sequence"),
        ([[0, [1], 2]], r"curves\[0\] must be a sequence"),
        ([[True, False, True]], r"curves\[0\] must be a sequence"),
        ("0,1,2", "curves must be a list"),
    ],
)
def test_bad_curves_are_named(curves, message):
    with pytest.raises(ValueError, match=message):
        ke.SlidingLandmarks(curves=curves).fit(outlines(3, 12, spacing_seed=1)[0])


@pytest.mark.parametrize(
    ("landmarks", "message"),
    [
        (slice(4, 9), "specimen 2 has a curve of zero length, from landmark 4 to landmark 8"),
        (slice(5, 7), "specimen 2 has landmarks 5 and 6, neighbours on a curve, that coincide"),
    ],
)
def test_collapsed_curves_are_named(landmarks, message):
    X, curves = outlines(4, 12, spacing_seed=1, every=4)
    model = ke.SlidingLandmarks(curves=curves).fit(X)
    X[2, landmarks] = X[2, 5]
    for call in (model.fit, model.transform):
        with pytest.raises(ke.SpecimenError, match=message):
            call(X)
