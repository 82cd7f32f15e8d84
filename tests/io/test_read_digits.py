"""Numbers of many digits are rounded as Python rounds them."""

from decimal import Decimal

import numpy as np
from numpy.testing import assert_array_equal

import kendall_ext as ke


def test_long_numbers_are_correctly_rounded(tmp_path):
    rng = np.random.default_rng(0)
    values = (rng.normal(size=6000) * 10.0 ** rng.integers(-3, 19, 6000)).tolist()
    cells = [repr(value) for value in values]
    for value, digits in zip(values, rng.integers(15, 23, 6000), strict=True):
        middle = (Decimal(value) + Decimal(np.nextafter(value, np.inf))) / 2
        cells.append(f"{middle:.{max(digits - len(str(int(abs(middle)))), 1)}f}")
    cells += ["9007199254740993", "9007199254740992.999", "4503599627370497.5", "9" * 19]
    cells += ["0.0000000000000000", "." + "9" * 19, "1.000000000000000000", "." + "0" * 18 + "1"]
    cells += ["0.1234567890123456789012345", "0.12345678901234567e3", "2" + "0" * 19, "1.5"]
    rows = "\n".join(map(",".join, np.reshape(cells, (-1, 6))))
    path = tmp_path / "digits.csv"
    path.write_text(f"x1,y1,x2,y2,x3,y3\n{rows}", encoding="utf-8")
    assert_array_equal(ke.read_landmarks(path).coords.ravel(), [float(cell) for cell in cells])
