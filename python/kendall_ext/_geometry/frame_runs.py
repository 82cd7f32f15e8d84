"""Recognises rows that are consecutive frames of a video, and cuts them into runs.

The test is a variogram: the median distance between rows some lag apart. Along a motion it rises
steadily with the lag. Between specimens that are merely sorted it is flat, but for a step at the
size of their groups.
"""

import numpy as np

from .. import _core
from .._support.arrays import Floats, Indices

_LAGS = (1, 2, 4, 8, 16, 32, 64)
_RISE = 1.15  # For each doubling of the lag. A random walk has 1.41; sorted specimens reach 1.1.
_RISES_IN_A_ROW = 3  # The step between sorted groups can span two doublings.
_FEWEST_PAIRS = 30  # For a median that chance does not move by such a rise.
_MOST_PAIRS = 500  # More would not change it.
_RUNS_PER_CLASS = 5  # One for each fold of a cross-validation.
_LONGEST_RUN = 200  # Several seconds, so few of its frames have a neighbour in another run.


def _is_motion(shapes: Floats, stretch: Indices, equivalence: _core.Equivalence, n_threads: int) -> bool:
    options = _core.DistanceOptions(_core.Metric.embedding, equivalence)
    rises, last = 0, np.inf
    for lag in _LAGS:
        starts = np.flatnonzero(stretch[:-lag] == stretch[lag:])
        if len(starts) < _FEWEST_PAIRS:
            break
        starts = starts[:: -(-len(starts) // _MOST_PAIRS)]
        apart = _core.distance(shapes[starts], shapes[starts + lag], options, n_threads)
        median = np.sort(apart)[len(apart) // 2]
        rises, last = rises + 1 if median > _RISE * last else 0, median
        if rises == _RISES_IN_A_ROW:
            return True
    return False


def frame_runs(
    shapes: Floats, labels: Indices, equivalence: _core.Equivalence, n_threads: int
) -> Indices | None:
    """The first row of each row's run, or None if the rows are not frames.

    A stretch of rows with one label is taken for one recording. It is cut only as far as its class
    needs to have several runs, or into runs of bounded length.
    """
    opens = np.r_[True, labels[1:] != labels[:-1]]
    stretch = np.cumsum(opens) - 1
    if not _is_motion(shapes, stretch, equivalence, n_threads):
        return None
    starts, lengths = np.flatnonzero(opens), np.bincount(stretch)
    owners = labels[starts]
    wanted = np.ceil(_RUNS_PER_CLASS * lengths / np.bincount(labels)[owners])
    pieces = np.where(np.bincount(owners)[owners] >= _RUNS_PER_CLASS, 1, wanted)
    pieces = np.maximum(pieces, np.ceil(lengths / _LONGEST_RUN)).astype(np.intp)
    rows = np.arange(len(labels))
    piece = (rows - starts[stretch]) * pieces[stretch] // lengths[stretch]
    opens[1:] |= piece[1:] != piece[:-1]
    return np.maximum.accumulate(np.where(opens, rows, 0))
