"""Finds landmarks that are out of order: a swapped pair, or a wholly different sequence."""

import numpy as np

from .._support.arrays import Floats, Indices, Mask, present
from .matching import Fit, Matcher, exchange, median, squared_norms
from .reference import FEWEST_FOR_SPREAD, GROSS_DISTANCE, RESOLUTION, Reference, small_sample_factor
from .sampling import sample

# A shuffled specimen lies several times as far from the mean as is usual. Distances end at π/2, so
# the excess that is asked for is capped.
_PERMUTED_FACTOR = 4
_PERMUTED_EXCESS = 0.6
_ORDINARY_FACTOR = 3  # Times the usual distance from the mean, for a specimen put back in order.

# Shuffling puts neighbours as far apart as any two landmarks, and keeps the profile. A hand that
# opens can do either, but seldom both.
_SHUFFLED_RATIO = 0.75
_PROFILE_FACTOR = 1.5  # Times the usual distance between sound shapes.
_UNRELATED_DISTANCE = 0.8  # A shuffled specimen is seldom nearer than this to any exemplar.
_N_NEIGHBORS = 2  # As along an outline or a limb.
_MOST_IN_TABLE = 64  # Landmarks, which is enough for a mean distance.
_BLOCK = 256  # Specimens whose tables are held at once.

# The vector between two landmarks is reversed if it is this many median deviations from the usual
# one, which noise does not reach, and this many times nearer to it once turned round.
_REVERSED_DEVIATIONS = 7
_REVERSED_GAIN = 3

# How many times nearer a repair must bring a specimen. The best of many repairs always helps a bit.
_SWAP_GAIN = 2.5
_ASSIGNMENT_GAIN = 3  # The best of all orders halves the distance between two unlike hands.
_SUPPORTED_GAIN = (
    2  # Where there is other evidence: a reversed vector, or a shift of all landmarks.
)
# A swap is also measured against the one exemplar that the repaired specimen is nearest to. Crossed
# fingers or legs gain little there, since the landmarks around the pair have moved with it.
_PAIRED_SHARE = 0.8  # What the swap must add to the squared distance, as a share of it, or
_PAIRED_LANDMARKS = 16  # as much as this many ordinary landmarks add, if that is less.
_CLEAR_PAIRED_GAIN = 2
_CLEAR_PAIRED_SUPPORT = 1.5  # The gain over the nearest exemplar that must go with a clear one.

# Among fewer landmarks, some order or some swap of a mirror image fits almost anything.
_FEWEST_FOR_SHIFT = 6
_FEWEST_FOR_SEARCH = 8
_FEWEST_FOR_WEAK_EVIDENCE = 12

_ASSIGNMENT_BUDGET = 2 * 10**7  # Pairs of landmarks over all searches, which take about a second.
_ASSIGNMENT_ROUNDS = 3  # Of matching and superimposing in turn. More seldom change the order.


def _distance_tables(shapes: Floats) -> Floats:
    """For each shape, the distances between a fixed sample of its landmarks."""
    points = shapes[:, sample(np.arange(shapes.shape[1]), _MOST_IN_TABLE)]
    result: Floats = np.sqrt(squared_norms(points[:, :, None] - points[:, None]))
    return result


def _neighbors_are_lost(aligned: Floats, mean: Floats) -> Mask:
    """Whether landmarks that are neighbours in the mean lie about as far apart as any two."""
    table = _distance_tables(mean[np.newaxis])[0]
    count = len(table)
    neighbors = np.argsort(table, axis=1, kind="stable")[:, 1 : 1 + _N_NEIGHBORS]
    lost = np.empty(len(aligned), bool)
    for start in range(0, len(aligned), _BLOCK):
        tables = _distance_tables(aligned[start : start + _BLOCK])
        near = tables[:, np.arange(count)[:, None], neighbors].mean(axis=(1, 2))
        overall = tables.sum(axis=(1, 2)) / (count * (count - 1))
        lost[start : start + _BLOCK] = near > _SHUFFLED_RATIO * overall
    return lost


def _profiles(shapes: Floats) -> Floats:
    """What no order of the landmarks changes: their sorted distances from the centroid, and the
    principal semi-axes. Two profiles differ by no more than about the distance of their shapes."""
    radii = np.sort(np.sqrt(squared_norms(shapes)))
    return np.concatenate([radii, np.linalg.svd(shapes, compute_uv=False)], axis=1)


def _shuffled(fit: Fit, mean: Floats, models: Floats, self_index: Indices, usual: float) -> Mask:
    """Which shapes have lost the mean's neighbours, but have the profile of one of the `models`
    other than themselves."""
    result: Mask = fit.distance > GROSS_DISTANCE
    if result.any():
        result[result] = _neighbors_are_lost(fit.aligned[result], mean)
    if result.any():
        expected = _profiles(models)
        for at, profile in zip(np.flatnonzero(result), _profiles(fit.aligned[result]), strict=True):
            close = (
                np.sqrt(squared_norms(expected - profile)) <= _PROFILE_FACTOR * usual + RESOLUTION
            )
            result[at] = (np.flatnonzero(close) != self_index[at]).any()
    return result


def _best_shifts(shapes: Floats, aligned: Floats, mean: Floats) -> Floats:
    """The shapes, each in the cyclic order, forwards or backwards, that is most like the mean.

    That order has the largest ‖meanᵀX‖, and one Fourier transform gives this for every shift.
    """
    k, m = mean.shape
    spectrum, target = np.fft.rfft(aligned, axis=1), np.fft.rfft(mean, axis=0)
    scores = np.zeros((len(shapes), 2, k))
    for axis in range(m):
        for way, factor in enumerate((target[:, [axis]].conj(), target[:, [axis]])):
            scores[:, way] += squared_norms(np.fft.irfft(spectrum * factor, k, axis=1))
    scores[:, 0, 0] = 0  # The order as it is.
    backwards, shift = np.divmod(scores.reshape(len(shapes), -1).argmax(axis=1)[:, None], k)
    order = (shift + (1 - 2 * backwards) * np.arange(k)) % k
    return np.take_along_axis(shapes, order[..., None], axis=1)


def out_of_sequence(shapes: Floats, mean: Floats, usual: float, matcher: Matcher) -> Mask:
    """Which shapes are far from the mean, but for the order of their landmarks.

    `usual` is the median distance from the mean. This still works when many share one order.
    """
    fit = matcher.fit(shapes, mean)
    result = _shuffled(fit, mean, mean[np.newaxis], np.full(len(shapes), -1), usual)
    result &= fit.distance > min(_PERMUTED_FACTOR * usual, usual + _PERMUTED_EXCESS)
    rows = np.flatnonzero(~result & (fit.distance > _SUPPORTED_GAIN * usual + RESOLUTION))
    if len(rows) and len(mean) >= _FEWEST_FOR_SHIFT:
        after = matcher.fit(_best_shifts(shapes[rows], fit.aligned[rows], mean), mean).distance
        result[rows] = (_SUPPORTED_GAIN * after < fit.distance[rows]) & (
            after < _ORDINARY_FACTOR * usual + RESOLUTION
        )
    return result


def find_sequences(
    shapes: Floats, distance: Floats, self_index: Indices, reference: Reference, matcher: Matcher
) -> Mask:
    """Which of these poorly fitting specimens are shifted, reversed or shuffled as a whole."""
    mean = reference.mean
    fit = matcher.fit(shapes, mean)
    result = _shuffled(fit, mean, reference.exemplars, self_index, reference.typical)
    result &= distance > np.clip(reference.limit, GROSS_DISTANCE, _UNRELATED_DISTANCE)
    if len(mean) >= _FEWEST_FOR_SHIFT:
        shifted = _best_shifts(shapes, fit.aligned, mean)
        after = matcher.nearest(shifted, mean, reference.exemplars, self_index).distance
        result |= (after < reference.limit) & (_SUPPORTED_GAIN * after < distance)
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


def swap_helps(before: Floats, after: Floats, k: int) -> Mask:
    """Whether undoing a swap brings specimens of k landmarks clearly nearer to one exemplar."""
    result: Mask = before**2 > (1 + min(_PAIRED_SHARE, _PAIRED_LANDMARKS / k)) * after**2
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
    # On a line, neighbours change places by noise alone.
    searches_widely = len(mean) >= _FEWEST_FOR_WEAK_EVIDENCE and mean.shape[1] > 1
    searches_widely &= not reference.first_format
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
        if searches_widely:
            suspect |= fit.distance[rows] > _CLEAR_PAIRED_SUPPORT * reference.typical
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
        found = explained | (backwards & improved)
        if not reference.first_format:
            paired = matcher.fit(shapes[rows], exemplars, after.template).distance
            clear = (paired > _CLEAR_PAIRED_GAIN * after.distance) & (
                after.distance < reference.limit
            )
            clear &= fit.distance[rows] > _CLEAR_PAIRED_SUPPORT * after.distance
            found &= swap_helps(paired, after.distance, len(mean))
            found |= clear & searches_widely
        found &= after.distance < distance[rows]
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
    fit: Fit, distance: Floats, wanted: Mask, reference: Reference, matcher: Matcher
) -> tuple[Indices, Mask]:
    """The `wanted` outliers that another order makes ordinary, and which of their landmarks move.

    `fit` is to their nearest exemplars. The order is the optimal assignment to that exemplar.
    """
    # Importing these takes longer than checking a sound file.
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    k = fit.aligned.shape[1]
    rows = np.flatnonzero(wanted)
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
    gain = _SUPPORTED_GAIN if reference.first_format else _ASSIGNMENT_GAIN
    ordinary = reference.limit if reference.first_format else reference.repair_limit
    explained = (after < ordinary) & (gain * after < distance[rows])
    explained &= moved.sum(axis=1) > 2  # A single pair has had the stricter test of a swap.
    return rows[explained], moved[explained]
