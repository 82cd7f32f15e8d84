"""Finds landmarks that hold a code for "missing", such as 9999 or 0 on every axis.

A real landmark can have such a value too: the origin of registered data, or a pixel by chance. So a
value counts as a code only where the specimen's other landmarks put that landmark somewhere else.
"""

from typing import NamedTuple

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
_UNSURE_MISFIT_FACTOR = 5  # Against a reference that does not say which landmark is an origin.


class Codes(NamedTuple):
    coded: Mask  # (n, k)
    origins: Indices  # The landmarks whose fixed value is real.


def _coincident(values: Floats, candidates: Mask) -> Mask:
    """The candidates that share their value with too many others of the same specimen."""
    result = np.zeros_like(candidates)
    rows = np.flatnonzero(candidates.sum(axis=1) >= _FEWEST_COINCIDENT)
    owners, landmarks = candidates[rows].nonzero()
    keys = owners + 1j * values[rows[owners], landmarks]
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    result[rows[owners], landmarks] = counts[inverse] >= _FEWEST_COINCIDENT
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


def _candidates(shapes: Floats) -> tuple[Mask, Mask]:
    """The landmarks that may hold a code, and those among them that lie far outside the rest.

    Any value is a code if some specimen has it at a remote point, or at several but not all points.
    """
    values = shapes[..., 0]
    level: Mask = values == shapes[..., -1]
    points = shapes[level]
    level[level] = (points == points[:, :1]).all(axis=1) & np.isfinite(points[:, 0])
    if shapes.shape[2] == 1:
        level &= np.isin(values, _USUAL_CODES)
    rows = np.flatnonzero(level.any(axis=1))
    remote = np.zeros_like(level)
    if len(rows):
        some = level[rows]
        remote[rows] = some & _remote(shapes[rows], np.where(some[..., None], np.nan, shapes[rows]))
        partly = _coincident(values[rows], some) & ~some.all(axis=1, keepdims=True)
        level[level] = np.isin(
            values[level], np.r_[_USUAL_CODES, values[remote], values[rows][partly]]
        )
    return level, remote


def find_codes(shapes: Floats, reference: Reference | None, matcher: Matcher) -> Codes:
    """Find the codes against a reference, or else within the data."""
    candidates, coded = _candidates(shapes)
    origins = np.empty(0, np.intp)
    if not candidates.any():
        return Codes(coded, origins)
    values = shapes[..., 0]
    coincident = _coincident(values, candidates)
    if reference is None:
        plain = ~coincident.any(axis=1)
        seen = present(shapes[plain]).sum(axis=0)
        universal = (candidates[plain].sum(axis=0) >= _ORIGIN_SHARE * seen) & (seen > 0)
        # With one zero in each specimen, a majority will do: the others have theirs swapped.
        zeros = candidates[plain] & (values[plain] == 0)
        if np.sum(zeros.sum(axis=1) == 1) >= _ORIGIN_SHARE * len(zeros):
            universal |= 2 * zeros.sum(axis=0) > len(zeros)
        # Another fixed landmark shows registered or constructed data, where any value may be real.
        if not ((shapes == shapes[0]).all(axis=(0, 2)) & ~universal).any():
            coded |= candidates & universal & (values != 0)
        origins = np.flatnonzero(universal & ~coded[plain].any(axis=0))
    else:
        origins = reference.origins
    candidates[:, origins] &= coded[:, origins]
    coded |= coincident & candidates
    doubtful = candidates & ~coded
    rows = np.flatnonzero(doubtful.any(axis=1))
    if len(rows):
        others = np.where(candidates[..., None], np.nan, shapes)
        misfits = _misfits(shapes, others, rows, reference, matcher)
        unsure = reference is not None and reference.first_format
        # One decision for each landmark, since a code can fall near the true place by chance.
        typical = median(np.where(doubtful[rows], misfits, np.nan))
        coded |= doubtful & (typical > (_UNSURE_MISFIT_FACTOR if unsure else _MISFIT_FACTOR))
    return Codes(coded, origins)
