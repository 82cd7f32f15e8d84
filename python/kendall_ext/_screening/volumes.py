"""Finds mirror images among 3-D shapes that vary widely, such as hands and poses.

A mirrored hand may be no farther from the exemplars than another gesture is. But fingers bend to
one side of the palm, so some tetrahedra of landmarks keep the sign of their volume in every
gesture, and only a mirror changes it.
"""

import numpy as np

from .. import _core
from .._support.arrays import Floats, Indices, Mask, present
from .matching import Matcher, mirror
from .reference import RESOLUTION, Reference

_FEWEST_LANDMARKS = 12  # With fewer, or with fewer exemplars, some volumes are steady by chance.
_FEWEST_EXEMPLARS = 20
_N_TRIED = 1000  # Random tetrahedra, of which the steadiest are kept.
_N_KEPT = 20
_REVERSED_SHARE = 0.9  # Of those. An unlike class reverses about half of them.
_LEAST_REVERSAL = 0.5  # Of the usual volume, since a flat specimen has either sign.
_LEAST_DEVIATIONS = 2.5  # Standard deviations from the usual volume.
_PLAIN_MIRROR = 2  # Outlier limits. So far from the mean, its mirror image shows by distance.
_BLOCK = 4096  # Specimens whose tetrahedra are held at once.


def _volumes(preshapes: Floats, corners: Indices) -> Floats:
    """Six times the signed volume of each tetrahedron in each shape."""
    x, y, z = (
        [axis[corners[:, j]] - axis[corners[:, 0]] for j in (1, 2, 3)]
        for axis in np.ascontiguousarray(preshapes.T)
    )
    return np.asarray(sum(x[j] * (y[j - 2] * z[j - 1] - y[j - 1] * z[j - 2]) for j in range(3))).T


def turned_inside_out(shapes: Floats, reference: Reference, matcher: Matcher) -> Mask:
    """Which complete specimens reverse the volumes that are steadiest among the exemplars."""
    mean, exemplars, (n, k, m) = reference.mean, reference.exemplars, shapes.shape
    result = np.zeros(n, bool)
    if m != 3 or k < _FEWEST_LANDMARKS or len(exemplars) < _FEWEST_EXEMPLARS:
        return result
    thickness = matcher.fit(mirror(mean)[np.newaxis], mean, reflect=False).distance[0]
    if thickness > _PLAIN_MIRROR * reference.limit:
        return result
    corners = np.random.default_rng(0).integers(k, size=(_N_TRIED, 4))
    known = _volumes(_core.preshape(exemplars, False, matcher.n_threads), corners)
    usual, scatter = known.mean(axis=0), known.std(axis=0) + RESOLUTION / k**1.5
    kept = np.argsort(-np.abs(usual) / scatter, kind="stable")[:_N_KEPT]
    corners, usual, scatter = corners[kept], usual[kept], scatter[kept]
    if not usual.all():  # The exemplars are flat.
        return result
    complete = np.flatnonzero(present(shapes).all(axis=1))
    for start in range(0, len(complete), _BLOCK):
        rows = complete[start : start + _BLOCK]
        volumes = _volumes(_core.preshape(shapes[rows], False, matcher.n_threads), corners)
        reversed_ = np.mean(volumes * usual < 0, axis=1) >= _REVERSED_SHARE
        rows, volumes = rows[reversed_], volumes[reversed_]
        result[rows] = (np.median(volumes / usual, axis=1) < -_LEAST_REVERSAL) & (
            np.median(np.abs(volumes - usual) / scatter, axis=1) > _LEAST_DEVIATIONS
        )
    return result
