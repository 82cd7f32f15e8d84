"""Column names of data frames."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kendall_ext._support.frames import coordinate_columns


@pytest.mark.parametrize(
    ("names", "n_dim", "expected"),
    [
        ("x0 x1 x2 y0 y1 y2", 2, [[0, 3], [1, 4], [2, 5]]),
        ("x10 y10 x2 y2", None, [[2, 3], [0, 1]]),
        ("id tip_x tip_y tip_visibility ear_x ear_y ear_visibility", 2, [[1, 2], [4, 5]]),
        ("x1 y1 z1 v1 x2 y2 z2 v2", 3, [[0, 1, 2], [4, 5, 6]]),
        ("Year Xnas Ynas Xbre Ybre Xopi Yopi", None, [[1, 2], [3, 4], [5, 6]]),
        ("sex nasx nasy brex brey opix opiy", None, [[1, 2], [3, 4], [5, 6]]),
        ("Id RawCoord1 RawCoord2 RawCoord3 RawCoord4", 2, [[1, 2], [3, 4]]),
    ],
)
def test_names_that_establish_a_layout(names, n_dim, expected):
    assert coordinate_columns(names.split(), n_dim).tolist() == expected


def test_the_levels_of_a_name_are_one_heading():
    names = [("net", part, axis) for part in ("tip", "ear") for axis in ("x", "y", "likelihood")]
    assert coordinate_columns(names, 2).tolist() == [[0, 1], [3, 4]]


@pytest.mark.parametrize(
    "names",
    [range(6), "x0 x1 x2 x3", "pga0 pga1 pga2 pga3", "V1 V2 V3 V4", "x y z", "xmin ymin xmax ymax"],
)
def test_names_that_say_nothing(names):
    assert coordinate_columns(names.split() if isinstance(names, str) else names, 2) is None


@pytest.mark.parametrize(
    ("names", "n_dim", "message"),
    [
        ("x1 y1 z1 x2 y2 z2", 2, "name 3 axes, but n_dim=2"),
        ("x1 y1 x2 y2 x3", 2, "landmark '3' has no y column"),
        ("x1 z1 x2 z2", 2, "has no y column"),
        ("l_x1 l_y1 l_x2 l_y2 r_x1 r_y1 r_x2 r_y2", 2, "several sets"),
        ("x1 y1 x2 y2 tip_x tip_y", 2, "'tip_x', 'tip_y' are not named like"),
        ("Xa Ya Xb Yb Xc Yc Xopi Yopl", 2, "'Xopi', 'Yopl' are not named like"),
        ("x y x.1 y.1 x.2 y.2", 2, "may be a landmark"),
        ("RawCoord1 RawCoord2 RawCoord3 RawCoord4", 3, "4 coordinates, but n_dim=3"),
    ],
)
def test_contradictions_are_named(names, n_dim, message):
    with pytest.raises(ValueError, match=f"^Y: .*{message}"):
        coordinate_columns(names.split(), n_dim, "Y")


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.permutations(range(36)), st.sampled_from(["{a}{i}", "LM{i}{a}", "{i}.{a}", "p_{a}{i}"]))
def test_the_order_of_numbered_columns_does_not_matter(order, style):
    names = np.array([style.format(a=axis, i=i) for i in range(12) for axis in "xyz"])
    shuffled = names[order]
    assert (shuffled[coordinate_columns(shuffled, 3)].ravel() == names).all()
