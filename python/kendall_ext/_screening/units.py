"""Finds specimens that were measured in another unit than the rest.

Size is no part of shape, and sound data can span a wide range of it. Another unit shows as a
cluster of sizes that a wide, empty gap parts from the others or, where the range is too wide
for a gap, as a step in the order of the file. Sizes here are natural logarithms.
"""

import math

import numpy as np

from .. import _core
from .._support.arrays import Floats, Indices, Mask, present
from .matching import Matcher
from .reference import small_sample_factor
from .sampling import classes, sample

_LEAST_GAP = math.log(2)  # Between neighbouring sizes. A continuous range leaves no such gap.
# Between the medians of two clusters: a factor of 10, less what real differences may take off it.
# Stages of growth, the sexes and distances from a camera come in smaller steps.
_LEAST_STEP = math.log(6)
_LEAST_DEVIATIONS = 5  # Standard deviations within the clusters. A long tail does not jump so far.
_FEWEST_FOR_SCATTER = 3  # In the main cluster.
_MOST_COMPARED = 50  # Shapes on each side, which is enough for a median distance.

_LEAST_UNIT = math.log(10)  # The smallest change of unit that is sought.
_SHORTEST_BATCH = 8  # A few small specimens in a row may be the tip of a shoot, or one litter.
_BATCH_DEVIATIONS = 2.5  # Standard deviations within the batch and the rest.
_BATCH_ROUNDS = 2  # The batch draws the median toward it, so that is taken again without it.
# A step, unlike a trend in sorted data, shows between the few specimens on either side of it.
_AROUND_STEP = 5
_LEAST_JUMP = math.log(3)


def log_sizes(shapes: Floats, mean: Floats, n_threads: int) -> Floats:
    """Centroid sizes. One with gaps is scaled up by what those take from the unit-size mean."""
    observed = present(shapes)
    rows = np.flatnonzero(~observed.all(axis=1))
    if not len(rows):
        return np.log(_core.centroid_size(shapes, n_threads))
    sizes = []
    for whole in (shapes, np.broadcast_to(mean, shapes.shape)):
        weights = (observed / observed.sum(axis=1, keepdims=True))[..., None]
        centre = np.sum(np.where(weights > 0, whole, 0) * weights, axis=1, keepdims=True)
        sizes.append(np.log(_core.centroid_size(np.where(weights > 0, whole, centre), n_threads)))
    result: Floats = sizes[0] - sizes[1]
    return result


def _clusters(sizes: Floats) -> Indices:
    """A code for each size, which rises at each step to another unit."""
    ordered = np.sort(sizes)
    parts = np.split(ordered, np.flatnonzero(np.diff(ordered) > _LEAST_GAP) + 1)
    largest = max(map(len, parts))
    if len(parts) == 1 or largest < _FEWEST_FOR_SCATTER:
        return np.zeros(len(sizes), np.intp)
    variance = sum(len(part) * part.var() for part in parts) / (len(sizes) - len(parts))
    scatter = small_sample_factor(largest) * math.sqrt(variance)
    steps = np.diff([np.median(part) for part in parts])
    starts = np.array([part[0] for part in parts[1:]])
    return np.searchsorted(
        starts[steps > max(_LEAST_STEP, _LEAST_DEVIATIONS * scatter)], sizes, "right"
    )


def find_other_units(sizes: Floats, known: Floats | None) -> Floats:
    """For each specimen in another unit, the logarithm of its cluster's factor; else 0.

    The right unit is that of the `known` sizes of a reference, or else of the largest cluster.
    """
    pooled = sizes if known is None else np.concatenate([sizes, known])
    codes = _clusters(pooled)
    counts = np.bincount(codes if known is None else codes[len(sizes) :])
    # Of two equal clusters, the one that comes first in the file counts as right.
    main = codes[np.argmax(counts[codes] == counts.max())] if known is None else counts.argmax()
    right = [main] if known is None else np.flatnonzero(counts)
    factors = np.zeros(len(pooled))
    for code in set(range(codes.max() + 1)) - set(right):
        factors[codes == code] = np.median(pooled[codes == code]) - np.median(pooled[codes == main])
    return factors[: len(sizes)]


def _best_run(scores: Floats) -> slice:
    """The consecutive scores with the largest sum."""
    sums = np.r_[0, np.cumsum(scores)]
    end = int(np.argmax(sums - np.minimum.accumulate(sums)))
    return slice(int(sums[: end + 1].argmin()), end)


def _larger_batch(sizes: Floats, known: Floats | None) -> Floats:
    """As `find_batch`, for a batch that is larger than the rest."""
    factors, rest = np.zeros(len(sizes)), sizes if known is None else known
    for _ in range(_BATCH_ROUNDS):
        # The log-likelihood ratio of the two units, bounded so that no one specimen decides.
        excess = sizes - np.median(rest) - _LEAST_UNIT / 2
        run = _best_run(np.clip(excess, -_LEAST_UNIT / 2, _LEAST_UNIT / 2))
        batch, rest = sizes[run], np.delete(sizes, run) if known is None else known
        if min(len(batch), len(rest)) < _SHORTEST_BATCH:
            return factors
    step = batch.mean() - rest.mean()
    scatter = np.r_[batch - batch.mean(), rest - rest.mean()].std()
    edges = (
        (batch[:_AROUND_STEP], sizes[: run.start][-_AROUND_STEP:]),
        (batch[-_AROUND_STEP:], sizes[run.stop :][:_AROUND_STEP]),
    )
    abrupt = all(own.mean() - other.mean() > _LEAST_JUMP for own, other in edges if len(other))
    if abrupt and step > max(_LEAST_STEP, _BATCH_DEVIATIONS * scatter):
        factors[run] = step
    return factors


def find_batch(sizes: Floats, known: Floats | None) -> Floats:
    """As `find_other_units`, for one run of consecutive specimens whose sizes overlap the rest."""
    if len(sizes) < _SHORTEST_BATCH:
        return np.zeros(len(sizes))
    larger = _larger_batch(sizes, known)
    smaller = -_larger_batch(-sizes, None if known is None else -known)
    # Without a reference, each of two parts may be a batch beside the other. The shorter is named.
    return min(larger, smaller, key=lambda found: np.count_nonzero(found) or np.inf)


def truly_of_another_size(
    shapes: Floats, flagged: Mask, labels: Indices, limit: float, matcher: Matcher
) -> Mask:
    """The members of classes that differ from the rest as a whole, both in size and in shape."""
    result = np.zeros_like(flagged)
    rest = shapes[sample(np.flatnonzero(~flagged), _MOST_COMPARED)]
    for members in classes(labels, 1):
        if flagged[members].all():
            distances = matcher.distances(shapes[sample(members, _MOST_COMPARED)], rest, True)
            result[members] = np.median(distances.min(axis=1)) > limit
    return result
