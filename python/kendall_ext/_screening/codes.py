"""Finds landmarks that hold a code for "missing", such as 9999 or 0 on every axis.

A real landmark can have such a value too: the origin of registered data, or a pixel by chance. So a
value counts as a code only where the specimen's other landmarks put that landmark somewhere else.
"""

import numpy as np

from .._support.arrays import Floats, Indices, Mask, present
from .entries import has_shape
from .learning import N_EXEMPLARS, robust_mean
from .matching import Matcher, median
from .reference import Reference
from .sampling import sample

_NINES = 10.0 ** np.arange(2, 10) - 1
_USUAL_CODES = np.concatenate([[0, -1, -9], _NINES, -_NINES])
_FEWEST_COINCIDENT = 3  # A closed outline repeats one point, but no shape has three at one place.
# A landmark that has one value in this share of the specimens is their common origin.
_ORIGIN_SHARE = 0.9
_REMOTE_RADII = 10  # No landmark lies so far from the rest, in their root mean square radius.
_MISFIT_FACTOR = 2  # Times the largest residual of the other landmarks, which noise seldom doubles.


def _usual_codes(shapes: Floats) -> Mask:
    """Which landmarks have one of the usual codes on every axis."""
    first = shapes[..., 0]
    found: Mask = first == shapes[..., -1]
    points = shapes[found]
    found[found] = (points == points[:, :1]).all(axis=1) & np.isin(points[:, 0], _USUAL_CODES)
    return found


def _coincident(values: Floats, candidates: Mask) -> Mask:
    """The candidates that share their value with too many others of the same specimen."""
    result = np.zeros_like(candidates)
    for code in np.unique(values[candidates]):
        same = candidates & (values == code)
        result |= same & (same.sum(axis=1, keepdims=True) >= _FEWEST_COINCIDENT)
    return result


def _remote(shapes: Floats, others: Floats) -> Mask:
    """Which landmarks lie far outside `others`, the same specimens with NaN for each candidate."""
    count = present(others).sum(axis=1)[:, None]
    with np.errstate(all="ignore"):
        centre = np.nansum(others, axis=1, keepdims=True) / count[..., None]
        radii = np.hypot.reduce(shapes - centre, axis=2, initial=0)
        size = np.hypot.reduce(np.where(present(others), radii, 0), axis=1, keepdims=True)
        result: Mask = (radii * np.sqrt(count) > _REMOTE_RADII * size) & (count > shapes.shape[2])
    return result


def _misfits(
    shapes: Floats, others: Floats, rows: Indices, reference: Reference | None, matcher: Matcher
) -> Floats:
    """For these rows, each landmark's residual as a multiple of the largest among `others`, when
    only those are fitted to the nearest exemplar. It is NaN where that cannot be told."""
    self_index = np.full(len(shapes), -1, np.intp)
    misfits = np.full((len(rows), shapes.shape[1]), np.nan)
    if reference is None:
        chosen = sample(np.flatnonzero(has_shape(others)), N_EXEMPLARS)
        if not len(chosen):
            return misfits
        mean = robust_mean(others[chosen], matcher)
        landmarks = np.flatnonzero(present(mean))
        mean = mean[landmarks]
        exemplars = matcher.fit(others[chosen][:, landmarks], mean).aligned
        self_index[chosen] = np.arange(len(chosen))
    else:
        mean, landmarks, exemplars = reference.mean, reference.landmarks, reference.exemplars
    shapes, others = shapes[rows][:, landmarks], others[rows][:, landmarks]
    templates = exemplars[matcher.nearest(others, mean, exemplars, self_index[rows]).template]
    fitted = present(others)
    residuals = matcher.residuals(shapes, templates, fitted)
    largest = np.where(fitted, residuals, 0).max(axis=1, keepdims=True)
    with np.errstate(all="ignore"):
        misfits[:, landmarks] = residuals / largest
    return misfits


def find_codes(shapes: Floats, reference: Reference | None, matcher: Matcher) -> Mask:
    """Which landmarks hold a code, (n, k)."""
    candidates = _usual_codes(shapes)
    rows = np.flatnonzero(candidates.any(axis=1))
    if not len(rows):
        return candidates
    coded = np.zeros_like(candidates)
    others = np.where(candidates[..., None], np.nan, shapes)
    coded[rows] = _remote(shapes[rows], others[rows]) & candidates[rows]
    coincident = _coincident(shapes[..., 0], candidates)
    if reference is None:
        plain = ~coincident.any(axis=1)
        seen = present(shapes[plain]).sum(axis=0)
        origin = (candidates[plain].sum(axis=0) >= _ORIGIN_SHARE * seen) & (seen > 0)
        candidates &= coded | ~origin
        others[:, origin] = np.where(coded[:, origin, None], np.nan, shapes[:, origin])
    coded |= coincident & candidates
    doubtful = candidates & ~coded
    rows = np.flatnonzero(doubtful.any(axis=1))
    if len(rows):
        # One decision for each landmark, since a code can fall near the true place by chance.
        misfits = _misfits(shapes, others, rows, reference, matcher)
        coded |= doubtful & (median(np.where(doubtful[rows], misfits, np.nan)) > _MISFIT_FACTOR)
    return coded
