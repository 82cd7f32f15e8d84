"""The units of related specimens that a test permutes."""

import numpy as np

from .. import _core
from .._geometry.replicates import is_sorted, relate
from .._support.arrays import Floats, Indices
from .samples import combined, shapes_at


def related_units(
    shapes: Floats,
    known: Indices | None,
    labels: Indices | None,
    columns: Floats,
    equivalence: _core.Equivalence,
    n_threads: int,
) -> Indices | None:
    """The codes of `find_replicates`, or None if no specimens are related.

    A strong effect makes specimens alike too: sorted along a trend, they look like the frames of a
    video. So a likeness counts only if it is still there without the effects of the (n, c) columns.
    That the columns are sorted settles nothing, since the frames of a video are sorted by time.
    """
    by_size = _sorted_by_size(shapes, labels, n_threads)
    found = relate(shapes, known, labels, equivalence, n_threads, sorted_by_value=by_size)
    codes = found.codes
    if (found.are_frames or found.copies) and columns.size:
        rest = _without_effects(shapes, columns, equivalence, n_threads)
        again = relate(rest, known, labels, equivalence, n_threads, sorted_by_value=by_size)
        codes = combined(codes, again.codes)
    return codes if codes.max() < len(codes) - 1 else None


def _sorted_by_size(shapes: Floats, labels: Indices | None, n_threads: int) -> bool:
    """Whether size rises, or falls, from row to row within every class, as in a growth series."""
    steps = np.diff(_core.centroid_size(shapes, n_threads))
    if labels is not None:
        steps = steps[labels[1:] == labels[:-1]]
    return is_sorted(np.cumsum(np.r_[0, np.sign(steps)]))


def _without_effects(
    shapes: Floats, columns: Floats, equivalence: _core.Equivalence, n_threads: int
) -> Floats:
    search = _core.MeanOptions(tol=1e-6, max_iter=100, equivalence=equivalence)
    sample = _core.tangent_sample(shapes, search, n_threads)
    centred = columns - columns.mean(axis=0)
    extents = np.abs(centred).max(axis=0)
    centred /= np.where(extents > 0, extents, 1)
    sample.logs -= centred @ (np.linalg.pinv(centred) @ sample.logs)
    return shapes_at(sample.mean, sample.logs, n_threads)
