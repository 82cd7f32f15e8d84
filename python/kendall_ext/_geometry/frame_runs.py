"""Recognises rows that are consecutive frames of a video, and cuts them into runs.

Frames are close to their predecessors, and their variogram, the median distance between rows some
lag apart, rises from the first lag on. Between specimens that are merely sorted it starts flat.
"""

from typing import NamedTuple

import numpy as np

from .. import _core
from .._support.arrays import Floats, Indices, Mask

_LAGS = (1, 2, 4, 8, 16)
_FEWEST_PAIRS = 30  # For a median that chance does not move by a rise's worth.
_MOST_PAIRS = 500  # More would not change it.
# These three are shares of the median distance between unrelated rows.
_LONGEST_STEP = 0.25  # Real videos have 0.04 to 0.2; related species in a tree's order have more.
_STILL = 0.12  # Steps this short are repeats of one object even if they lead nowhere.
_CUT = 0.5  # A step this long starts another recording.
_FIRST_RISES = 1.08  # From lag 1 to 2, and from 2 to 4. A random walk has 1.41, and noise 1.
_WHOLE_RISE = 1.6  # From lag 1 to the highest.
_FEWEST_RECORDINGS = 3  # One each for the outer test, the inner test and training.
_LARGEST_SHARE = 0.6  # Of its class. Holding out a larger recording leaves too little to learn.
_RUNS_PER_CLASS = 5  # Where recordings must be cut: one for each fold of a cross-validation.
_LONGEST_RUN = 300  # Ten seconds. The cost of holding a run out grows with its square.


class Recordings(NamedTuple):
    firsts: Indices  # For each row, the first row of its recording.
    move: bool  # Whether the shape changes along them, as in a video.


def _firsts(opens: Mask) -> Indices:
    return np.maximum.accumulate(np.where(opens, np.arange(len(opens)), 0))


def find_recordings(
    shapes: Floats, labels: Indices, equivalence: _core.Equivalence, n_threads: int
) -> Recordings | None:
    """Stretches of rows with one label and no jump, or None if the rows do not follow each other."""
    n, options = len(shapes), _core.DistanceOptions(_core.Metric.embedding, equivalence)

    def median_distance(starts: Indices, ends: Indices) -> float:
        some = slice(None, None, -(-len(starts) // _MOST_PAIRS))
        apart = _core.distance(shapes[starts[some]], shapes[ends[some]], options, n_threads)
        return float(np.sort(apart)[len(apart) // 2])

    if n <= _FEWEST_PAIRS:
        return None
    rows = np.arange(n)
    step = median_distance(rows[:-1], rows[1:])
    spread = median_distance(rows, (rows + n // 2) % n)
    if not step < _LONGEST_STEP * spread:
        return None
    # One stray frame is no cut: the rows on either side of it must be far apart too.
    opens = _core.distance(shapes[:-1], shapes[1:], options, n_threads) > _CUT * spread
    across = _core.distance(shapes[:-2], shapes[2:], options, n_threads) > _CUT * spread
    opens[1:] &= across
    opens[:-1] &= across
    firsts = _firsts(np.r_[True, opens | (labels[1:] != labels[:-1])])

    variogram = []
    for lag in _LAGS:
        starts = np.flatnonzero(firsts[:-lag] == firsts[lag:])
        if len(starts) >= _FEWEST_PAIRS:
            variogram.append(median_distance(starts, starts + lag))
    move = (
        len(variogram) >= 3
        and all(variogram[i + 1] > _FIRST_RISES * variogram[i] for i in (0, 1))
        and max(variogram) > _WHOLE_RISE * variogram[0]
    )
    return Recordings(firsts, move) if move or step < _STILL * spread else None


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
