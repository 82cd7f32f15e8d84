"""Decides which specimens are mirrored, swapped, out of order or outlying."""

from typing import NamedTuple

import numpy as np

from .._support.arrays import Floats, Indices, Mask
from .matching import Fit, Matcher, exchange
from .order import find_reorderings, find_swaps
from .reference import RESOLUTION, Reference

_MIRROR_GAIN = 2  # How many times better a mirror image must fit. Nearly flat shapes gain less.
# With so few coordinates a chance likeness is common, so a mirrored specimen must also lie outside
# the whole cloud: at this multiple of the exemplars' median distance from the mean.
_FEW_COORDINATES = 10
_CLOUD_FACTOR = 2
# A message names a landmark that has this share of the squared residual, and this many fair shares.
_DOMINANT_SHARE = 0.3
_DOMINANT_FACTOR = 3


class Outlier(NamedTuple):
    distance: float  # To the nearest exemplar.
    landmarks: Indices  # Those out of order, or else those that fit much the worst.
    reordered: bool  # Another order of its landmarks makes it ordinary.
    mismatched: bool  # It is reordered, or beyond the mismatch limit.


class Diagnosis(NamedTuple):
    mirrored: Mask
    swaps: Indices  # (n, 2), or −1.
    outliers: dict[int, Outlier]  # The specimens that are far from every exemplar.


def _describe(
    shapes: Floats, distance: Floats, choice: Indices, reference: Reference, matcher: Matcher
) -> list[Outlier]:
    """Tell specimens whose landmarks are out of order from ones that are merely unusual."""
    fit = matcher.fit(shapes, reference.exemplars, choice)
    residuals = np.sum((fit.aligned - reference.exemplars[choice]) ** 2, axis=2)
    share = max(_DOMINANT_SHARE, _DOMINANT_FACTOR / shapes.shape[1])
    blamed = residuals > share * residuals.sum(axis=1, keepdims=True)
    far = distance > reference.mismatch_limit
    reordered = np.zeros(len(shapes), bool)
    rows, moved = find_reorderings(fit, distance, reference, matcher)
    reordered[rows], blamed[rows] = True, moved
    blamed[far] = False
    return [
        Outlier(float(distance[i]), np.flatnonzero(blamed[i]), bool(reordered[i]), bool(wrong))
        for i, wrong in enumerate(reordered | far)
    ]


def diagnose(
    shapes: Floats,
    fit: Fit,
    self_index: Indices,
    reference: Reference,
    reflect: bool,
    matcher: Matcher,
) -> Diagnosis:
    """Judge specimens from `fit`, their fit to the nearest exemplar of either handedness."""
    swaps, distance, reflected = find_swaps(shapes, fit, self_index, reference, matcher)
    mirrored = np.zeros(len(shapes), bool)
    rows = np.flatnonzero(reflected)
    if len(rows) and not reflect:
        repaired = exchange(shapes[rows], swaps[rows])
        direct = matcher.nearest(
            repaired, reference.mean, reference.exemplars, self_index[rows], False
        )
        better = direct.distance > np.maximum(_MIRROR_GAIN * distance[rows], RESOLUTION)
        unusual = direct.distance > reference.repair_limit
        if reference.mean.size <= _FEW_COORDINATES:
            spread = np.median(matcher.fit(reference.exemplars, reference.mean).distance)
            unusual &= direct.distance > _CLOUD_FACTOR * spread
        mirrored[rows] = better & unusual & (distance[rows] < reference.mismatch_limit)
        # A doubtful mirror image of a sound shape is at worst an outlier.
        cap = np.where(distance[rows] < reference.limit, reference.mismatch_limit, np.inf)
        distance[rows] = np.where(mirrored[rows], distance[rows], np.minimum(direct.distance, cap))
    rows = np.flatnonzero((distance > reference.limit) & (swaps[:, 0] < 0))
    outliers = []
    if len(rows):
        outliers = _describe(shapes[rows], distance[rows], fit.template[rows], reference, matcher)
    return Diagnosis(mirrored, swaps, dict(zip(rows.tolist(), outliers, strict=True)))
