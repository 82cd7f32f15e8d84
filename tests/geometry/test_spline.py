"""The thin-plate spline, against SciPy and the textbook's bordered system."""

import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import RBFInterpolator

import kendall_ext as ke
from helpers.semilandmarks import bending_matrix
from kendall_ext import _core


def pair(k, m, seed=0):
    rng = np.random.default_rng(seed)
    source = 3 * rng.normal(size=(k, m)) + 10
    return source, source + np.sin(source[:, ::-1]), 4 * rng.normal(size=(300, m)) + 10


# The factorisation works in tiles of 96.
@pytest.mark.parametrize(("k", "m"), [(8, 1), (3, 2), (30, 2), (97, 2), (96, 3), (250, 3), (20, 5)])
def test_matches_independent_solutions(k, m):
    source, target, points = pair(k, m)
    spline = ke.ThinPlateSpline(source, target)
    kernel = {1: "cubic", 2: "thin_plate_spline"}.get(m, "linear")
    expected = RBFInterpolator(source, target, kernel=kernel, degree=1)(points)
    assert_allclose(spline.transform(points), expected, atol=1e-8)
    energy = np.trace(target.T @ bending_matrix(source) @ target)
    assert spline.bending_energy == pytest.approx(energy, rel=1e-7, abs=1e-10)
    matrix = bending_matrix(np.sqrt(k) * ke.preshape(source))
    assert_allclose(_core.bending_matrix(source, 0).matrix, matrix, atol=1e-9 * (1 + matrix.max()))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(6, 40), st.integers(2, 4), st.integers(0, 1000))
def test_interpolates_and_keeps_affine_maps(k, m, seed):
    source, target, points = pair(k, m, seed)
    assert_allclose(ke.ThinPlateSpline(source, target).transform(source), target, atol=1e-9)
    matrix = np.random.default_rng(seed).normal(size=(m, m))
    affine = ke.ThinPlateSpline(source, source @ matrix + 5)
    assert_allclose(affine.transform(points), points @ matrix + 5, atol=1e-8)
    assert affine.bending_energy < 1e-15


@pytest.mark.parametrize("unit", [2.0**-600, 2.0**600])
def test_extreme_units(unit):
    source, target, points = pair(12, 2)
    plain, scaled = (ke.ThinPlateSpline(source * u, target * u) for u in (1, unit))
    assert_allclose(scaled.transform(points * unit) / unit, plain.transform(points))
    assert scaled.bending_energy == pytest.approx(plain.bending_energy)


def test_a_flat_source_gives_the_spline_of_its_plane():
    source, target, points = pair(15, 2)
    plane = np.linalg.qr(np.random.default_rng(1).normal(size=(3, 2)))[0].T
    tilted = ke.ThinPlateSpline(source @ plane, target @ plane)
    expected = ke.ThinPlateSpline(source, target).transform(points) @ plane
    assert_allclose(tilted.transform(points @ plane), expected, atol=1e-9)
    with pytest.raises(ValueError, match="only 2 of 3 dimensions, and row 0 of points"):
        tilted.transform(points @ plane + np.cross(*plane))


def test_coincident_landmarks_need_one_target():
    source, target, points = pair(10, 2)
    twice = [*range(10), 3]
    expected = ke.ThinPlateSpline(source, target).transform(points)
    doubled = ke.ThinPlateSpline(source[twice], target[twice])
    assert_allclose(doubled.transform(points), expected, atol=1e-6)
    with pytest.raises(ValueError, match="Landmarks 3 and 10 coincide in source"):
        ke.ThinPlateSpline(source[twice], np.r_[target, target[:1]])


def test_layouts_threads_and_pickling_change_no_bit():
    source, target, points = pair(400, 3)
    spline = ke.ThinPlateSpline(source, target, n_jobs=1)
    expected = spline.transform(points)
    assert_array_equal(ke.ThinPlateSpline(source, target, n_jobs=3).transform(points), expected)
    source += 1  # The spline has its own copy.
    assert_array_equal(pickle.loads(pickle.dumps(spline)).transform(points), expected)
    assert_array_equal(spline.transform(points.reshape(10, 30, 3)), expected.reshape(10, 30, 3))
    assert_array_equal(spline.transform(points[7]), expected[7])
    assert spline.transform(points[:0]).shape == (0, 3)


def test_warping_allocates_no_array_but_the_result():
    source, target, _ = pair(50, 3)
    spline, points = ke.ThinPlateSpline(source, target), np.ones((100_000, 3))
    tracemalloc.start()
    spline.transform(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.1 * points.nbytes


def test_bad_input_is_named():
    source, target, points = pair(6, 2)
    gap = np.where(np.arange(6)[:, None] == 4, np.nan, source)
    for arguments, message in [
        ((source, target[:5]), "target has 5 landmarks"),
        ((gap, target), "source has NaN or infinity in row 4"),
        ((source, gap), "target has NaN or infinity in row 4"),
        ((source[None], target), "source must be one"),
        ((source[:1], target[:1]), "source needs at least 2"),
        ((0 * source, target), "source has no shape"),
        ((source[:, :0], target), "source must have from 1 to 16"),
    ]:
        with pytest.raises(ValueError, match=message):
            ke.ThinPlateSpline(*arguments)
    for bad in (gap, points[:, :1], 1.0, 1e300 * points):
        with pytest.raises(ValueError, match="points"):
            ke.ThinPlateSpline(source, target).transform(bad)
