"""Faults that need no model of the sound shapes: gaps, infinities, no shape, and copies."""

import numpy as np

from .._support.arrays import Floats, Indices, Mask, present
from .recorder import Recorder

_FEWEST_LANDMARKS = 3  # Any two points have the same shape.
_COPY_TOLERANCE = 1e-11  # The rounding error of superimposing two copies of a unit-size shape.
_FLAT_DETERMINANT = 1e-14  # Of a scatter matrix that is singular but for rounding.
_CLEAR_THICKNESS = 0.03  # A unit-size mean that is thinner may have flat specimens by chance.


def record_nonfinite(shapes: Floats, observed: Mask, recorder: Recorder) -> Mask:
    """Record gaps and infinities. Returns which specimens are free of infinities."""
    finite = np.ones(len(shapes), bool)
    rows = np.flatnonzero(~observed.all(axis=1))
    incomplete = shapes[rows]
    for kind, text, entries in (
        ("missing", "lacks", np.isnan(incomplete)),
        ("degenerate", "has infinity at", np.isinf(incomplete)),
    ):
        affected = np.asarray(entries.any(axis=2))
        for at in np.flatnonzero(affected.any(axis=1)):
            which = affected[at].nonzero()[0].tolist()
            recorder.add(kind, rows[at], f"{text} {recorder.landmarks(which)}", which)
            finite[rows[at]] = kind == "missing"
    return finite


def record_repeated_ids(recorder: Recorder) -> None:
    seen: dict[str, int] = {}
    for index, name in enumerate(recorder.ids or ()):
        if name and (first := seen.setdefault(name, index)) != index:
            here, there = recorder.first + index, recorder.first + first
            text = f"at position {here} has the id of the one at position {there}"
            recorder.add("repeated_id", index, text, other=first)


def _enough_landmarks(observed: Mask) -> Mask:
    result: Mask = observed.sum(axis=1) >= min(_FEWEST_LANDMARKS, max(2, observed.shape[1]))
    return result


def has_shape(shapes: Floats) -> Mask:
    """Which specimens have enough landmarks, at more than one place."""
    observed = present(shapes)
    first = shapes[np.arange(len(shapes)), observed.argmax(axis=1)][:, None]
    result: Mask = ((shapes != first) & observed[..., None]).any(axis=(1, 2))
    return result & _enough_landmarks(observed)


def with_shape(shapes: Floats, observed: Mask, finite: Mask, recorder: Recorder) -> Mask:
    """Which specimens have a shape. Records the others."""
    usable, enough = has_shape(shapes), _enough_landmarks(observed)
    for index in np.flatnonzero(finite & ~usable).tolist():
        few = f"only {observed[index].sum()} of its landmarks are present"
        reason = "all its landmarks coincide" if enough[index] else few
        recorder.add("degenerate", index, f"has no shape: {reason}")
    return finite & usable


def flattened(aligned: Floats, mean: Floats) -> Mask:
    """Which centred shapes lie in a plane (in 3-D) or a line (in 2-D), unlike the mean."""
    k, m = mean.shape
    scatter = aligned.transpose(0, 2, 1) @ aligned
    flat: Mask = np.linalg.det(scatter * m) < _FLAT_DETERMINANT
    if flat.any():
        flat &= np.linalg.svd(mean, compute_uv=False)[-1] > _CLEAR_THICKNESS and k > m
    return flat


def first_copies(aligned: Floats, observed: Mask) -> Indices:
    """For each specimen, the first one with the same shape and gaps.

    Copies are neighbours once the specimens are sorted by a projection on a generic direction.
    """
    rows = aligned.reshape(len(aligned), -1)
    direction = np.sin(np.arange(1.0, rows.shape[1] + 1) ** 2)
    keys = rows @ direction
    order = np.argsort(keys)
    close = np.flatnonzero(np.diff(keys[order]) <= _COPY_TOLERANCE * len(direction))
    a, b = order[close], order[close + 1]
    same = (np.abs(rows[a] - rows[b]) <= _COPY_TOLERANCE).all(axis=1)
    same &= (observed[a] == observed[b]).all(axis=1)
    starts = np.ones(len(rows), bool)  # Of each run of copies.
    starts[close[same] + 1] = False
    first = np.empty(len(rows), np.intp)
    first[order] = np.minimum.reduceat(order, np.flatnonzero(starts))[np.cumsum(starts) - 1]
    return first
