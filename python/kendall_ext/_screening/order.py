"""Finds landmarks that are out of order: a swapped pair, or a wholly different sequence."""

import numpy as np

from .._support.arrays import Floats, Indices, Mask, present
from .matching import Fit, Matcher, exchange, median
from .reference import FEWEST_FOR_SPREAD, GROSS_DISTANCE, RESOLUTION, Reference, small_sample_factor

# A permuted specimen keeps the mean's sorted radii to within the usual scatter, yet lies several
# times as far from the mean as is usual. Distances end at π/2, so the excess asked for is capped.
_RADII_FACTOR = 2
_PERMUTED_FACTOR = 4
_PERMUTED_EXCESS = 0.6

# The vector between two landmarks is reversed if it is this many median deviations from the usual
# one, which noise does not reach, and this many times nearer to it once turned round.
_REVERSED_DEVIATIONS = 7
_REVERSED_GAIN = 3

# How many times nearer a repair must bring a specimen. The best of many repairs always helps a bit.
_SWAP_GAIN = 2.5
_SUPPORTED_GAIN = 2  # Where there is other evidence: a reversed vector, or a whole new order.

# Among fewer landmarks, some order or some swap of a mirror image fits almost anything.
_FEWEST_FOR_SEARCH = 8
_FEWEST_FOR_WEAK_EVIDENCE = 12

_ASSIGNMENT_BUDGET = 2 * 10**7  # Pairs of landmarks over all searches, which take about a second.
_ASSIGNMENT_ROUNDS = 3  # Of matching and superimposing in turn. More seldom change the order.


def permuted(shapes: Floats, mean: Floats, usual: float, matcher: Matcher) -> Mask:
    """Which complete shapes are far from the mean, yet have its set of distances from the centre.

    `usual` is the median distance from the mean.
    """
    fit = matcher.fit(shapes, mean)
    radii, expected = (np.sort(np.linalg.norm(x, axis=-1)) for x in (fit.aligned, mean))
    alike = np.linalg.norm(radii - expected, axis=1) <= _RADII_FACTOR * usual + RESOLUTION
    limit = max(GROSS_DISTANCE, min(_PERMUTED_FACTOR * usual, usual + _PERMUTED_EXCESS))
    result: Mask = alike & (fit.distance > limit)
    return result


def reversed_pairs(
    shapes: Floats, pairs: Indices, mean: Floats, exemplars: Floats, matcher: Matcher
) -> Mask:
    """Whether the vector between each specimen's pair is the usual one, but backwards.

    Unlike a distance to the nearest exemplar, this still works when many share one swap.
    """
    repaired = matcher.fit(exchange(shapes, pairs), mean).aligned
    rows = np.arange(len(shapes))
    vectors = repaired[rows, pairs[:, 0]] - repaired[rows, pairs[:, 1]]
    distinct, which = np.unique(pairs @ [len(mean), 1], return_inverse=True)
    a, b = np.divmod(distinct, len(mean))
    usual = mean[a] - mean[b]
    others = exemplars[:, a] - exemplars[:, b]
    scatter = median(np.linalg.norm(others - median(others), axis=2))[which]
    scatter = scatter * small_sample_factor(len(exemplars)) + RESOLUTION / np.sqrt(len(mean))
    wrong, right = (np.linalg.norm(sign * vectors - usual[which], axis=1) for sign in (-1, 1))
    result: Mask = (wrong > _REVERSED_DEVIATIONS * scatter) & (wrong > _REVERSED_GAIN * right)
    return result


def find_swaps(
    shapes: Floats, fit: Fit, self_index: Indices, reference: Reference, matcher: Matcher
) -> tuple[Indices, Floats, Mask]:
    """The swapped pairs, and each specimen's distance and handedness with its pair put back."""
    mean, exemplars = reference.mean, reference.exemplars
    swaps = np.full((len(shapes), 2), -1, np.intp)
    distance, reflected = fit.distance.copy(), fit.reflected.copy()
    if len(exemplars) < FEWEST_FOR_SPREAD - 1:
        return swaps, distance, reflected
    # With fewer landmarks, an exchange cannot be told from a mirror image.
    enough = present(shapes).sum(axis=1) >= shapes.shape[2] + 2
    poor_fit = fit.distance > reference.repair_limit
    for templates, choice, rows in (
        (mean[np.newaxis], np.zeros_like(self_index), np.flatnonzero(enough)),
        (exemplars, fit.template, np.flatnonzero(enough & poor_fit)),
    ):
        if not len(rows):
            continue
        pairs = matcher.swaps(shapes[rows], templates, choice[rows])
        rows, pairs = rows[pairs[:, 0] >= 0], pairs[pairs[:, 0] >= 0]
        if not len(rows):
            continue
        backwards = reversed_pairs(shapes[rows], pairs, mean, exemplars, matcher)
        suspect = backwards | poor_fit[rows]
        rows, pairs, backwards = rows[suspect], pairs[suspect], backwards[suspect]
        if not len(rows):
            continue
        after = matcher.nearest(exchange(shapes[rows], pairs), mean, exemplars, self_index[rows])
        explained = (after.distance < reference.limit) & (
            _SWAP_GAIN * after.distance < fit.distance[rows]
        )
        improved = after.distance < np.clip(
            fit.distance[rows] / _SUPPORTED_GAIN, reference.limit, reference.mismatch_limit
        )
        found = (explained | (backwards & improved)) & (after.distance < distance[rows])
        found &= (
            ~after.reflected
            | (explained & (len(mean) >= _FEWEST_FOR_SEARCH))
            | (len(mean) >= _FEWEST_FOR_WEAK_EVIDENCE)
        )
        rows = rows[found]
        swaps[rows], distance[rows] = pairs[found], after.distance[found]
        reflected[rows] = after.reflected[found]
    return swaps, distance, reflected


def find_reorderings(
    fit: Fit, distance: Floats, reference: Reference, matcher: Matcher
) -> tuple[Indices, Mask]:
    """The outliers that another order of their landmarks makes ordinary, and which landmarks move.

    `fit` is to their nearest exemplars. The order is the optimal assignment to that exemplar.
    """
    # Importing these takes longer than checking a sound file.
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    k = fit.aligned.shape[1]
    rows = np.flatnonzero(~(distance > reference.mismatch_limit))
    rows = rows[np.argsort(-distance[rows], kind="stable")[: max(1, _ASSIGNMENT_BUDGET // k**2)]]
    if not len(rows) or k < _FEWEST_FOR_SEARCH:
        return rows[:0], np.zeros((0, k), bool)
    aligned, order = fit.aligned[rows], np.tile(np.arange(k), (len(rows), 1))
    for _ in range(_ASSIGNMENT_ROUNDS):
        for at, template in enumerate(reference.exemplars[fit.template[rows]]):
            step = linear_sum_assignment(cdist(template, aligned[at], "sqeuclidean"))[1]
            aligned[at], order[at] = aligned[at, step], order[at, step]
        aligned, after, _, _ = matcher.fit(aligned, reference.exemplars, fit.template[rows])
    moved = order != np.arange(k)
    explained = (after < reference.limit) & (_SUPPORTED_GAIN * after < distance[rows])
    explained &= moved.sum(axis=1) > 2  # A single pair has had the stricter test of a swap.
    return rows[explained], moved[explained]
