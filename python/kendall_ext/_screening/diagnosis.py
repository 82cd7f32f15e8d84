"""Decides which specimens are mirrored, swapped, out of order or outlying."""

from typing import NamedTuple

import numpy as np

from .._support.arrays import Floats, Indices, Mask
from .matching import Fit, Matcher, exchange, mirror
from .order import find_reorderings, find_sequences, find_swaps
from .reference import FEWEST_FOR_SPREAD, RESOLUTION, Peers, Reference
from .sampling import sample

_MIRROR_GAIN = 2  # How many times better a mirror image must fit. Nearly flat shapes gain less.
_WITNESS_GAIN = 1.5  # The same among the exemplars that were not turned over, which are fewer.
# Where the shapes vary widely, a mirror image may be no outlier. A clearer gain then suffices,
# among enough landmarks and with no credit for a fit that is much closer than usual.
_CLEAR_MIRROR_GAIN = 2.5
_FEWEST_FOR_CLEAR_GAIN = 12
_CLOSE_FIT = 0.8
_BULK_SHARE = 0.2  # Of the exemplars. So many do not resemble a mirror image by chance.
_COMPANY_GAIN = 2  # How much nearer than any exemplar another specimen must be, to vouch for one.
_MOST_COMPANIONS = 200  # That are searched, which keeps the cost linear.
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
    mismatched: bool  # Its landmarks are out of order, or it is beyond the extreme limit.


class Diagnosis(NamedTuple):
    mirrored: Mask
    swaps: Indices  # (n, 2), or −1.
    outliers: dict[int, Outlier]  # The specimens that are far from every exemplar.


def _describe(
    shapes: Floats,
    distance: Floats,
    choice: Indices,
    wrong: Mask,
    reference: Reference,
    matcher: Matcher,
) -> list[Outlier]:
    """Tell specimens whose landmarks are out of order from ones that are merely unusual.

    Those that are `wrong` are already known to be mismatched.
    """
    fit = matcher.fit(shapes, reference.exemplars, choice)
    residuals = np.sum((fit.aligned - reference.exemplars[choice]) ** 2, axis=2)
    share = max(_DOMINANT_SHARE, _DOMINANT_FACTOR / shapes.shape[1])
    blamed = residuals > share * residuals.sum(axis=1, keepdims=True)
    blamed[wrong] = False
    mismatched = wrong.copy()
    rows, moved = find_reorderings(fit, distance, ~wrong, reference, matcher)
    mismatched[rows], blamed[rows] = True, moved
    return [
        Outlier(float(distance[i]), np.flatnonzero(blamed[i]), bool(mismatched[i]))
        for i in range(len(shapes))
    ]


def _fits_the_bulk(shapes: Floats, exemplars: Floats, mean: Floats, matcher: Matcher) -> Mask:
    """Whether each specimen's mirror image is much nearer to many exemplars, not just to one."""
    fit = matcher.fit(shapes, mean)
    filled = np.where(fit.reflected[:, None, None], mirror(fit.aligned), fit.aligned)
    rank = min(max(1, int(_BULK_SHARE * len(exemplars))), len(exemplars) - 1)
    direct, opposite = (
        np.partition(matcher.distances(x, exemplars, False), rank)[:, rank]
        for x in (filled, mirror(filled))
    )
    result: Mask = direct > _MIRROR_GAIN * opposite
    return result


def _find_mirrored(
    shapes: Floats,
    distance: Floats,
    peers: Peers,
    rows: Indices,
    reference: Reference,
    matcher: Matcher,
) -> tuple[Mask, Floats]:
    """Of specimens whose mirror image is at `distance` from an exemplar: which are mirrored, and
    their distance as they are."""
    mean, exemplars, self_index = reference.mean, reference.exemplars, peers.self_index[rows]
    direct = matcher.nearest(shapes, mean, exemplars, self_index, False).distance
    better = direct > np.maximum(_MIRROR_GAIN * distance, RESOLUTION)
    better &= distance < reference.mismatch_limit
    unusual = direct > reference.repair_limit
    if mean.size <= _FEW_COORDINATES:
        unusual &= direct > _CLOUD_FACTOR * np.median(matcher.fit(exemplars, mean).distance)
    if reference.first_format or not better.any():
        return better & unusual, direct
    if len(mean) >= _FEWEST_FOR_CLEAR_GAIN:
        unusual |= direct > _CLEAR_MIRROR_GAIN * np.maximum(
            distance, _CLOSE_FIT * reference.typical
        )
    # Exemplars that were turned over would vouch for each other, so the rest must bear them out.
    witnesses = exemplars[~peers.turned] if not peers.turned.all() else exemplars
    if peers.turned.any():
        unknown = np.full(len(shapes), -1, np.intp)
        near, far = (
            matcher.nearest(x, mean, witnesses, unknown, False).distance
            for x in (mirror(shapes), shapes)
        )
        unusual &= far > _WITNESS_GAIN * near
    if mean.size > _FEW_COORDINATES and len(witnesses) >= FEWEST_FOR_SPREAD:
        doubtful = np.flatnonzero(better & ~unusual)
        if len(doubtful):
            unusual[doubtful] = _fits_the_bulk(shapes[doubtful], witnesses, mean, matcher)
    return better & unusual, direct


def _in_company(shapes: Floats, distance: Floats, mean: Floats, matcher: Matcher) -> Mask:
    """Which of these remote specimens lie near another that is no copy, as in a rare class."""
    filled = matcher.fit(shapes, mean).aligned
    apart = matcher.distances(
        filled, filled[sample(np.arange(len(filled)), _MOST_COMPANIONS)], True
    )
    close = (apart > RESOLUTION) & (_COMPANY_GAIN * apart < distance[:, None])
    return np.asarray(close.any(axis=1))


def diagnose(
    shapes: Floats, fit: Fit, peers: Peers, reference: Reference, reflect: bool, matcher: Matcher
) -> Diagnosis:
    """Judge specimens from `fit`, their fit to the nearest exemplar of either handedness."""
    swaps, distance, reflected = find_swaps(shapes, fit, peers.self_index, reference, matcher)
    mirrored = np.zeros(len(shapes), bool)
    rows = np.flatnonzero(reflected)
    if len(rows) and not reflect:
        repaired = exchange(shapes[rows], swaps[rows])
        mirrored[rows], direct = _find_mirrored(
            repaired, distance[rows], peers, rows, reference, matcher
        )
        # A doubtful mirror image of a sound shape is at worst an outlier.
        cap = np.where(distance[rows] < reference.limit, reference.mismatch_limit, np.inf)
        distance[rows] = np.where(mirrored[rows], distance[rows], np.minimum(direct, cap))

    shuffled = np.zeros(len(shapes), bool)
    rows = np.flatnonzero((distance > reference.repair_limit) & (swaps[:, 0] < 0))
    if len(rows) and not reference.first_format:
        shuffled[rows] = find_sequences(
            shapes[rows], distance[rows], peers.self_index[rows], reference, matcher
        )
    outlying = distance > np.maximum(reference.limit, peers.class_limit)
    rows = np.flatnonzero((outlying | shuffled) & (swaps[:, 0] < 0))
    if not len(rows):
        return Diagnosis(mirrored, swaps, {})
    extreme = (distance[rows] > reference.extreme_limit) & ~peers.rare[rows]
    if peers.can_vouch and extreme.any():
        extreme[extreme] = ~_in_company(
            shapes[rows[extreme]], distance[rows[extreme]], reference.mean, matcher
        )
    wrong = shuffled[rows] | extreme
    outliers = _describe(
        shapes[rows], distance[rows], fit.template[rows], wrong, reference, matcher
    )
    return Diagnosis(mirrored, swaps, dict(zip(rows.tolist(), outliers, strict=True)))
