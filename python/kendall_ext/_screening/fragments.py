"""Withdraws the findings that a specimen owes only to its gaps.

A small part of a shape varies more, for its size, than the whole does, and has fewer landmarks to
average over. Limits that were learnt from whole shapes would call a sound fragment faulty.
"""

import numpy as np

from .._support.arrays import Floats, Indices, Mask, present
from .diagnosis import Diagnosis
from .entries import has_shape
from .matching import Matcher
from .reference import FEWEST_FOR_SPREAD, Reference, outlier_limit
from .sampling import sample

_MOST_SPACINGS = 64  # Exemplars whose nearest is found for each pattern: enough for quartiles.


def _limit(exemplars: Floats, reflect: bool, matcher: Matcher) -> float:
    """The outlier limit that these exemplars would set among themselves."""
    some = sample(np.arange(len(exemplars)), _MOST_SPACINGS)
    distances = matcher.distances(exemplars[some], exemplars, reflect)
    distances[np.arange(len(some)), some] = np.inf
    return outlier_limit(distances.min(axis=1))[1]


def _ordinary_as_parts(
    shapes: Floats, self_index: Indices, reference: Reference, reflect: bool, matcher: Matcher
) -> tuple[Mask, Mask]:
    """Which specimens need no repair, and which are no outliers, once the limits are widened as
    those of the exemplars are when they are cut down to the same landmarks."""
    distance, widening = np.full(len(shapes), np.inf), np.ones(len(shapes))
    whole = _limit(reference.exemplars, reflect, matcher)
    patterns, codes = np.unique(present(shapes), axis=0, return_inverse=True)
    for code, visible in enumerate(patterns):
        parts, rows = reference.exemplars[:, visible], np.flatnonzero(codes == code)
        if not has_shape(parts).all():
            continue
        widening[rows] = _limit(parts, reflect, matcher) / whole
        distances = matcher.distances(shapes[rows][:, visible], parts, reflect)
        distances[self_index[rows, np.newaxis] == np.arange(len(parts))] = np.inf
        distance[rows] = distances.min(axis=1)
    wider = widening > 1
    return (
        wider & (distance <= widening * reference.repair_limit),
        wider & (distance <= widening * reference.limit),
    )


def excuse_fragments(
    shapes: Floats,
    diagnosis: Diagnosis,
    self_index: Indices,
    reference: Reference,
    reflect: bool,
    matcher: Matcher,
) -> Diagnosis:
    """The diagnosis, less its findings on specimens whose present landmarks are ordinary."""
    mirrored, swaps, outliers = diagnosis
    flagged = mirrored | (swaps[:, 0] >= 0)
    flagged[list(outliers)] = True
    rows = np.flatnonzero(flagged)
    rows = rows[~present(shapes[rows]).all(axis=1)]
    if not len(rows) or reference.first_format or len(reference.exemplars) < FEWEST_FOR_SPREAD:
        return diagnosis
    sound, inlying = _ordinary_as_parts(shapes[rows], self_index[rows], reference, reflect, matcher)
    mirrored, swaps = mirrored.copy(), swaps.copy()
    mirrored[rows[sound]], swaps[rows[sound]] = False, -1
    excused = set(rows[inlying].tolist())
    return Diagnosis(mirrored, swaps, {i: o for i, o in outliers.items() if i not in excused})
