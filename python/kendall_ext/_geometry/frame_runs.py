"""Recognises rows that are consecutive frames of a video, and cuts them into runs.

Along a motion, the distance between two rows rises with their lag, from the first lag on. Between
specimens that are merely sorted it starts flat, and neighbours are not much nearer than strangers.

Where frames were skipped the rise is slight, but a frame still lies between the one before and the
one after: those two are the farthest pair of the three. Among specimens that are sorted into
groups, or groups of groups, that holds for at most half of the rows, and without order for a third.
"""

from typing import NamedTuple

import numpy as np

from .. import _core
from .._support.arrays import Floats, Indices, Mask

_LAGS = (1, 2, 4, 8)  # Each is compared with its double.
_FEWEST_PAIRS = 30  # For a median that chance does not move by a rise's worth.
_MOST_PAIRS = 1000  # More would not change it.
# These three are shares of the median distance between unrelated rows.
_SLOW = 0.25  # The step of a real video is 0.03 to 0.2, unless it skips frames.
# Steps this short are repeats of one object even if they lead nowhere. The wings of bees that are
# sorted by species have 0.14.
_STILL = 0.12
_CUT = 0.5  # A step this long starts another recording, if it is also ...
_JUMP = 4.0  # ... this many usual steps.
# The least rises from lag 1 to 2 and from 2 to 4. Noise has 1, a random walk 1.41 and a line 2.
_SLOW_RISES = (1.05, 1.05)
_FAST_RISES = (
    1.5,
    1.15,
)  # Long steps must be nearly straight, as species in a tree's order are not.
_WHOLE_RISE = 1.6  # Over all lags.
_CLEAR_Z = 2.5  # Standard deviations above a half, for the share of rows that lie between.
# A first look at 100 rows, with laxer bounds than _SLOW and _CLEAR_Z, dismisses most data.
_GLANCE = (100, 0.35, -1.5)
_ROUNDING = 1e-9  # Added to distances, so that copies have a rise of 1.
_FEWEST_RECORDINGS = 3  # One each for the outer test, the inner test and training.
_LARGEST_SHARE = 0.6  # Of its class. Holding out a larger recording leaves too little to learn.
_RUNS_PER_CLASS = 5  # Where recordings must be cut: one for each fold of a cross-validation.
_MOST_TRACKS = 4  # People or animals in one video, whose rows take turns.
_LONGEST_RUN = 300  # Ten seconds. The cost of holding a run out grows with its square.


class Recordings(NamedTuple):
    firsts: Indices  # For each row, the first row of its recording.
    move: bool  # Whether the shape changes along them, as in a video.


def _firsts(opens: Mask) -> Indices:
    return np.maximum.accumulate(np.where(opens, np.arange(len(opens)), 0))


def _thinned(rows: Indices, most: int = _MOST_PAIRS) -> Indices:
    """A bounded sample, out of step with any period of the rows."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def _median(values: Floats) -> float:
    return float(np.sort(values)[len(values) // 2])


def find_recordings(
    shapes: Floats,
    labels: Indices,
    equivalence: _core.Equivalence,
    n_threads: int,
    order: Indices | None = None,
) -> Recordings | None:
    """Stretches of rows with one label and no jump, or None if the rows are in no sequence.

    With an `order`, the result is that for ``shapes[order]`` and ``labels[order]``.
    """
    n, options = len(shapes), _core.DistanceOptions(_core.Metric.embedding, equivalence)
    row_at = np.arange(n) if order is None else order
    labels = labels[row_at]

    def apart(starts: Indices, ends: Indices) -> Floats:
        return _core.distance(shapes[row_at[starts]], shapes[row_at[ends]], options, n_threads)

    def rise(starts: Indices, lag: int) -> float:
        near, far = (apart(starts, starts + step) + _ROUNDING for step in (lag, 2 * lag))
        return _median(far / near)

    def look(most: int) -> tuple[float, Floats, float, float]:
        """The usual step, the distances between unrelated rows, the rise from lag 1 to 2, and by
        how many standard deviations more than half of the rows within a class lie between."""
        rows = _thinned(np.arange(n - 2), most)
        ends = np.concatenate([rows + 1, rows + 2, rows + 2, (rows + n // 2) % n])
        starts = np.concatenate([rows, rows + 1, rows, rows])
        first, second, both, far = apart(starts, ends).reshape(4, -1)
        inner = (labels[rows] == labels[rows + 1]) & (labels[rows] == labels[rows + 2])
        signs = np.sign(both - np.maximum(first, second) - _ROUNDING)[inner]
        between = signs.sum() / np.sqrt(len(signs)) if len(signs) >= _FEWEST_PAIRS else -np.inf
        return (
            _median(first),
            far,
            _median((both + _ROUNDING) / (first + _ROUNDING)),
            float(between),
        )

    if n < _FEWEST_PAIRS + 2:
        return None
    for most, slowest, least_z in (_GLANCE, (_MOST_PAIRS, _SLOW, _CLEAR_Z)):
        step, unrelated, first_rise, between = look(most)
        spread = _median(unrelated)
        if step >= slowest * spread and between <= least_z and first_rise < _FAST_RISES[0]:
            return None
    slow = step < _SLOW * spread
    # One stray frame is no cut: the rows on either side of it must be far apart too.
    cut = max(_CUT * spread, _JUMP * step)
    ordered = shapes if order is None else shapes[order]
    opens = _core.distance(ordered[:-1], ordered[1:], options, n_threads) > cut
    across = _core.distance(ordered[:-2], ordered[2:], options, n_threads) > cut
    opens[1:] &= across
    opens[:-1] &= across
    firsts = _firsts(np.r_[True, opens | (labels[1:] != labels[:-1])])

    rises = []
    for lag in _LAGS:
        starts = np.flatnonzero(firsts[: -2 * lag] == firsts[2 * lag :])
        if len(starts) >= _FEWEST_PAIRS:
            rises.append(rise(_thinned(starts), lag))
    move = between > _CLEAR_Z or (
        len(rises) >= 2
        and bool(np.greater(rises[:2], _SLOW_RISES if slow else _FAST_RISES).all())
        and (bool(np.cumprod(rises).max() > _WHOLE_RISE) or (slow and between > 0))
    )
    # Between two tight kinds in no order, half of the steps are short, as are half of all pairs.
    still = step < _STILL * spread and step < _CUT * np.quantile(unrelated, 0.25)
    return Recordings(firsts, move) if move or still else None


def frame_runs(firsts: Indices, labels: Indices) -> Indices:
    """The first row of each row's run. A recording is cut only if its class has too few others."""
    starts, recording, lengths = np.unique(firsts, return_inverse=True, return_counts=True)
    owners = labels[starts]
    shares = lengths / np.bincount(labels)[owners]
    whole = (np.bincount(owners)[owners] >= _FEWEST_RECORDINGS) & (shares <= _LARGEST_SHARE)
    pieces = np.where(whole, 1, np.ceil(_RUNS_PER_CLASS * shares))
    pieces = np.maximum(pieces, np.ceil(lengths / _LONGEST_RUN)).astype(np.intp)
    piece = (np.arange(len(labels)) - firsts) * pieces[recording] // lengths[recording]
    return _firsts(np.r_[True, (np.diff(piece) != 0) | (np.diff(firsts) != 0)])


def runs_of_tracks(
    shapes: Floats, labels: Indices, equivalence: _core.Equivalence, n_threads: int
) -> Indices | None:
    """As `frame_runs`, for a video that has a row for each of a few tracks in every frame."""
    rows = np.arange(len(shapes))
    for tracks in range(2, _MOST_TRACKS + 1):
        order = np.concatenate([rows[track::tracks] for track in range(tracks)])
        recordings = find_recordings(shapes, labels, equivalence, n_threads, order)
        if recordings and recordings.move:
            runs = np.empty_like(rows)
            runs[order] = frame_runs(recordings.firsts, labels[order])
            _, firsts, codes = np.unique(runs, return_index=True, return_inverse=True)
            return firsts[codes]
    return None
