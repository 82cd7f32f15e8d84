"""The nearest neighbours of those shapes that may have near-copies.

In many dimensions no exact search is much faster than comparing all pairs. So a large set is
screened first, and only the shapes with an unusually near neighbour are searched. A sample of the
others shows whether the study as a whole has repeats, however rough. If so, all are searched.
"""

from typing import NamedTuple

import numpy as np

from .. import _core
from .._support.arrays import Floats, Indices

LARGEST_SET = 16  # More digitisations than any protocol asks for.
FEWEST_SETS = 3  # Two tight sets are likelier two kinds of specimen than two individuals.
MOST_ROUNDS = 4  # Of measuring every specimen. More of them leave gaps.
WEAKEST_GAP = 0.85  # In many dimensions a slighter gap can be significant, but leaks little.
WEAKEST_GAP_OF_MANY = 0.35  # Beyond MOST_ROUNDS members, a looser set is likelier a subclass.
SAME = 1e-9  # A distance that rounding alone explains.
_NEIGHBORS = 24  # Those beyond the largest set show the dimension.
_FEWEST_TRIMMED = 8  # Gaps. Of fewer, none can be spared.
_MOST_COMPARED = 16_384  # With each shape, which keeps the time linear. The nearest come first.
_SAMPLE = 64
_GAP_LEVEL = 0.05  # Chance gives three shapes of the sample a gap at this level, ...
_MANY_GAPS = 12  # ... and this many once in 10,000 samples.
_MANY_IN_ORDER = 3  # Of the sample, with their nearest neighbour where a repeat would be filed.


class Neighborhoods(NamedTuple):
    rows: Indices  # The shapes that were searched, in order.
    distances: Floats  # For each of those, nearest first.
    neighbors: Indices
    typical: Floats  # The distances of all shapes, or of a random sample.

    def dimension(self, size: int) -> float:
        """Levina and Bickel's estimate, from the neighbours beyond a set of this size.

        Each shape's widest gap is left out, since it may end a larger set, which would hide this
        one. Of j equal exponential variables, the largest averages 1 + 1/2 + … + 1/j of them.
        """
        logs = np.log(self.typical[:, size - 1 :])
        ranks = np.arange(size, self.typical.shape[1])
        gaps = np.diff(logs, axis=1) * ranks
        sums, count = gaps.sum(axis=1), float(len(ranks))
        if count >= _FEWEST_TRIMMED:
            sums -= gaps.max(axis=1)
            count -= np.sum(1 / np.arange(1, count + 1))
        inverse = np.median(sums) / count
        return 1 / max(float(inverse), SAME)


def _has_repeats(sample: Neighborhoods, n: int) -> bool:
    """Whether many shapes have a gap after some neighbour, or neighbours follow the rows."""
    logs = np.diff(np.log(sample.distances), axis=1) * np.arange(1, _NEIGHBORS)
    gaps = logs[:, : LARGEST_SET - 1] * sample.dimension(2) > -np.log(_GAP_LEVEL)
    lags = np.abs(sample.neighbors[:, :1] - sample.rows[:, np.newaxis])
    rounds = np.arange(2, MOST_ROUNDS + 1)
    in_order = ((lags < rounds) | (lags * rounds == n)).any(axis=1)
    return bool(gaps.sum(axis=0).max() >= _MANY_GAPS or in_order.sum() >= _MANY_IN_ORDER)


def neighborhoods(shapes: Floats, equivalence: _core.Equivalence, n_threads: int) -> Neighborhoods:
    """By the embedding distance, among two or more shapes."""
    n, options = len(shapes), _core.DistanceOptions(_core.Metric.embedding, equivalence)
    index = _core.NeighborIndex(shapes, options, n_threads)

    def search(rows: Indices) -> Neighborhoods:
        found = index.query_members(rows, min(_NEIGHBORS, n - 1), _MOST_COMPARED, n_threads)
        distances = np.maximum(found.distances, SAME, out=found.distances)
        return Neighborhoods(rows, distances, found.indices, distances)

    closeness = index.closeness(n_threads)
    suspect = closeness <= max(WEAKEST_GAP * np.median(closeness), WEAKEST_GAP_OF_MANY)
    if suspect.all():
        return search(np.arange(n))
    sample = search(np.sort(np.random.default_rng(0).choice(n, _SAMPLE, replace=False)))
    if _has_repeats(sample, n):
        return search(np.arange(n))
    # The screen may notice only one member of a set, which then names the others.
    first = search(np.flatnonzero(suspect))
    gaps = first.distances[:, :-1] < WEAKEST_GAP * first.distances[:, 1:]
    before_gap = np.logical_or.accumulate(gaps[:, ::-1], axis=1)[:, ::-1]
    second = search(np.setdiff1d(first.neighbors[:, :-1][before_gap], first.rows))
    rows = np.concatenate([first.rows, second.rows])
    order = np.argsort(rows)
    return Neighborhoods(
        rows[order],
        np.concatenate([first.distances, second.distances])[order],
        np.concatenate([first.neighbors, second.neighbors])[order],
        sample.distances,
    )
