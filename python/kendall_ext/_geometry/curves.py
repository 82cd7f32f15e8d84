"""Points at equal distances along a curve."""

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import Floats, as_floats
from .._support.parameters import flag, integer


def resample_curve(points: ArrayLike, n_points: int, closed: bool = False) -> Floats:
    """Place points at equal arc lengths along the straight segments between `points`.

    Parameters
    ----------
    points : array-like of shape (p, m)
        The curve in order, in any dimension. Points may repeat.
    n_points : int
        How many points to return. geomorph's ``digit.curves`` counts only those between the ends:
        its ``nPoints`` is ``n_points - 2``, or ``n_points - 1`` for a closed curve.
    closed : bool, default=False
        Whether a last segment leads back to the first point.

    Returns
    -------
    ndarray of shape (n_points, m)
        It starts at the first point. An open curve ends at the last; a closed one stops one step
        short of its start.
    """
    curve = as_floats(points, "points")
    closed = flag(closed, "closed")
    n_points = integer(n_points, "n_points", minimum=3 if closed else 2)
    if curve.ndim != 2 or len(curve) < 2 or curve.shape[1] < 1:
        raise ValueError(f"points must be (p, m) with at least 2 points, got shape {curve.shape}.")
    if not np.isfinite(curve).all():
        first = np.argmin(np.isfinite(curve).all(axis=1))
        raise ValueError(f"points: point {first} is NaN or infinity.")
    return _core.resample_curve(curve, n_points, closed)
