"""Decides which specimens are mirrored, swapped, outlying or copies of another."""

from typing import NamedTuple

import numpy as np

from .._support.arrays import Floats, Indices
from .._support.arrays import Mask, present
from .matching import Fit, Matcher, exchange
from .reference import FEWEST_FOR_SPREAD, Reference, reversed_pairs

_SAME = 1e-11  # The largest difference between two copies of one unit-size shape.
_MATCHING_BUDGET = 2 * 10**7  # Pairs of landmarks, over all searches for a better order.


class Oddity(NamedTuple):
    distance: float  # To the nearest exemplar.
    landmarks: Indices  # Those out of order, or else those that fit much the worst.
    reordered: bool  # Another order of its landmarks makes it ordinary.
    mismatched: bool  # It is reordered, or beyond all likeness.


class Diagnosis(NamedTuple):
    mirrored: Mask
    swaps: Indices  # (n, 2), or −1.
    oddities: dict[int, Oddity]  # The specimens that are far from every exemplar.


def first_copies(aligned: Floats, there: Mask) -> Indices:
    """For each specimen, the first one with the same shape and gaps, found by one sort."""
    rows = aligned.reshape(len(aligned), -1)
    weights = np.sin(np.arange(1.0, rows.shape[1] + 1) ** 2)
    keys = rows @ weights
    order = np.argsort(keys)
    close = np.flatnonzero(np.diff(keys[order]) <= _SAME * len(weights))
    a, b = order[close], order[close + 1]
    same = (np.abs(rows[a] - rows[b]) <= _SAME).all(axis=1) & (there[a] == there[b]).all(axis=1)
    opens = np.ones(len(rows), bool)
    opens[close[same] + 1] = False
    first = np.empty(len(rows), np.intp)
    first[order] = np.minimum.reduceat(order, np.flatnonzero(opens))[np.cumsum(opens) - 1]
    return first


def _find_swaps(
    shapes: Floats, fit: Fit, own: Indices, reference: Reference, matcher: Matcher
) -> tuple[Indices, Floats, Mask]:
    """The swapped pairs, and each specimen's distance and handedness with its pair put back."""
    mean, exemplars = reference.mean, reference.exemplars
    swaps = np.full((len(shapes), 2), -1, np.intp)
    distance, reflected = fit.distance.copy(), fit.reflected.copy()
    if len(exemplars) < FEWEST_FOR_SPREAD - 1:
        return swaps, distance, reflected
    # With fewer landmarks, an exchange cannot be told from a mirror image.
    enough = present(shapes).sum(axis=1) >= shapes.shape[2] + 2
    odd = fit.distance > reference.strained
    for templates, choice, rows in (
        (mean[np.newaxis], np.zeros_like(own), np.flatnonzero(enough)),
        (exemplars, fit.template, np.flatnonzero(enough & odd)),
    ):
        if not len(rows):
            continue
        pairs = matcher.swaps(shapes[rows], templates, choice[rows])
        rows, pairs = rows[pairs[:, 0] >= 0], pairs[pairs[:, 0] >= 0]
        if not len(rows):
            continue
        backwards = reversed_pairs(shapes[rows], pairs, mean, exemplars, matcher)
        suspect = backwards | odd[rows]
        rows, pairs, backwards = rows[suspect], pairs[suspect], backwards[suspect]
        if not len(rows):
            continue
        after = matcher.nearest(exchange(shapes[rows], pairs), mean, exemplars, own[rows])
        cured = (after.distance < reference.limit) & (2.5 * after.distance < fit.distance[rows])
        eased = after.distance < np.clip(0.5 * fit.distance[rows], reference.limit, reference.far)
        found = (cured | (backwards & eased)) & (after.distance < distance[rows])
        # Among few landmarks, a mirror image and a swap together explain too much by chance.
        found &= ~after.reflected | (cured & (len(mean) >= 8)) | (len(mean) >= 12)
        rows = rows[found]
        swaps[rows], distance[rows] = pairs[found], after.distance[found]
        reflected[rows] = after.reflected[found]
    return swaps, distance, reflected


def _describe(
    shapes: Floats, distance: Floats, choice: Indices, reference: Reference, matcher: Matcher
) -> list[Oddity]:
    """Tell specimens whose landmarks are out of order from ones that are merely unusual."""
    # Importing these takes longer than checking a sound file.
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    k = shapes.shape[1]
    fit = matcher.fit(shapes, reference.exemplars, choice)
    misfit = np.sum((fit.aligned - reference.exemplars[choice]) ** 2, axis=2)
    marks = misfit > max(0.3, 3 / k) * misfit.sum(axis=1, keepdims=True)
    far = distance > reference.far
    shuffled = np.zeros(len(shapes), bool)
    rows = np.flatnonzero(~far)
    rows = rows[np.argsort(-distance[rows], kind="stable")[: max(1, _MATCHING_BUDGET // k**2)]]
    if len(rows) and k >= 8:  # A few points fit anything in some order.
        aligned, order = fit.aligned[rows], np.tile(np.arange(k), (len(rows), 1))
        for _ in range(3):
            for at, template in enumerate(reference.exemplars[choice[rows]]):
                step = linear_sum_assignment(cdist(template, aligned[at], "sqeuclidean"))[1]
                aligned[at], order[at] = aligned[at, step], order[at, step]
            aligned, after, _, _ = matcher.fit(aligned, reference.exemplars, choice[rows])
        moved = order != np.arange(k)
        cured = (after < reference.limit) & (2 * after < distance[rows]) & (moved.sum(axis=1) > 2)
        shuffled[rows[cured]], marks[rows[cured]] = True, moved[cured]
    marks[far] = False
    return [
        Oddity(float(gap), np.flatnonzero(mark), bool(wrong), bool(wrong or beyond))
        for gap, mark, wrong, beyond in zip(distance, marks, shuffled, far, strict=True)
    ]


def diagnose(
    shapes: Floats, fit: Fit, own: Indices, reference: Reference, reflect: bool, matcher: Matcher
) -> Diagnosis:
    """Judge specimens from `fit`, their fit to the nearest exemplar of either handedness."""
    swaps, distance, reflected = _find_swaps(shapes, fit, own, reference, matcher)
    mirrored = np.zeros(len(shapes), bool)
    rows = np.flatnonzero(reflected)
    if len(rows) and not reflect:
        repaired = exchange(shapes[rows], swaps[rows])
        direct = matcher.nearest(repaired, reference.mean, reference.exemplars, own[rows], False)
        better = direct.distance > np.maximum(2 * distance[rows], 1e-3)
        unusual = direct.distance > reference.strained
        if reference.mean.size <= 10:  # In so small a space, a chance likeness is common.
            spread = np.median(matcher.fit(reference.exemplars, reference.mean).distance)
            unusual &= direct.distance > 2 * spread
        mirrored[rows] = better & unusual & (distance[rows] < reference.far)
        # A doubtful mirror image of a sound shape is at worst an outlier.
        cap = np.where(distance[rows] < reference.limit, reference.far, np.inf)
        distance[rows] = np.where(mirrored[rows], distance[rows], np.minimum(direct.distance, cap))
    rows = np.flatnonzero((distance > reference.limit) & (swaps[:, 0] < 0))
    oddities = []
    if len(rows):
        oddities = _describe(shapes[rows], distance[rows], fit.template[rows], reference, matcher)
    return Diagnosis(mirrored, swaps, dict(zip(rows.tolist(), oddities, strict=True)))
