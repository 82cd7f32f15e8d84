"""Resampling by arc length."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import make_interp_spline

from kendall_ext._geometry.curves import resample_curve

SQUARE = [[0, 0], [2, 0], [2, 2], [0, 2]]


def test_a_square():
    assert_allclose(resample_curve(SQUARE, 5), [[0, 0], [1.5, 0], [2, 1], [1.5, 2], [0, 2]])
    ring = [[0, 0], [1, 0], [2, 0], [2, 1], [2, 2], [1, 2], [0, 2], [0, 1]]
    assert_allclose(resample_curve(SQUARE, 8, closed=True), ring)
    assert_allclose(resample_curve([*SQUARE, SQUARE[0]], 8, closed=True), ring)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.integers(2, 30), st.integers(1, 4), st.integers(3, 50))
def test_laws(seed, p, m, n_points):
    random = np.random.default_rng(seed)
    curve = random.normal(size=(p, m))
    points = resample_curve(curve, n_points)
    arc = np.r_[0, np.hypot.reduce(np.abs(np.diff(curve, axis=0)), axis=1).cumsum()]
    expected = make_interp_spline(arc / arc[-1], curve, k=1)(np.linspace(0, 1, n_points))
    assert_allclose(points, expected, atol=1e-9)
    assert_array_equal(points[[0, -1]], curve[[0, -1]])
    assert_allclose(resample_curve(curve[::-1], n_points)[::-1], points, atol=1e-9)
    assert_allclose(resample_curve(curve.repeat(2, axis=0), n_points), points, atol=1e-9)
    turn = np.linalg.qr(random.normal(size=(m, m)))[0]
    assert_allclose(
        resample_curve(3 * curve @ turn + 1, n_points), 3 * points @ turn + 1, atol=1e-9
    )


@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_extreme_units(unit):
    points = resample_curve(np.multiply(SQUARE, unit), 7)
    assert_allclose(points / unit, resample_curve(SQUARE, 7), atol=1e-12)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1, 2], [1, 2]], 5), "no length"),
        (([[1, 2]], 5), "at least 2 points"),
        (([1, 2, 3], 5), r"\(p, m\)"),
        (([[1, 2], [np.nan, 2]], 5), "point 1 is NaN"),
        ((SQUARE, 1), "n_points"),
        ((SQUARE, 2, True), "n_points"),
        ((SQUARE, 5, "yes"), "closed"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        resample_curve(*arguments)
