"""Resamples the curves and outlines of all files, and adds their points to the landmarks."""

import numpy as np

from .. import _core
from .._geometry.curves import resample_curve
from .._support.arrays import Floats
from .._support.spelling import listing, option, quoted
from ._landmarks import Landmarks
from ._source import Trace

# A file does not say at which landmarks a curve ends. They coincide in 2-D. In 3-D, where curves
# and landmarks are reconstructed apart, they differ by about 1% of the curve's length.
_LARGEST_END_GAP = 0.03


class NoCurvesError(ValueError):
    """There is nothing to resample."""


def add_curves(
    data: Landmarks, traces: list[Trace], counts: int | list[int], warnings: list[str]
) -> None:
    """Append each curve's resampled points to `data`, and list its landmarks in `data.curves`."""
    curves: dict[str, list[Trace]] = {}
    for trace in sorted(traces, key=lambda trace: trace.closed):
        curves.setdefault(trace.name, []).append(trace)
    if not curves:
        raise NoCurvesError(f"there are no curves or outlines; leave out {option('curve_points')}.")
    counts = [counts] * len(curves) if isinstance(counts, int) else counts
    if len(counts) != len(curves):
        raise ValueError(
            f"{option('curve_points')} has {len(counts)} counts, but the curves are "
            f"{listing(list(curves))}; give one count for each, or one for all."
        )
    n, k, m = data.shape
    _core.require_memory(16.0 * n * (k + sum(counts)) * m, "The array of landmarks")
    blocks, names, sequences = [data.coords], list(data.landmark_names or ()), []
    for (name, own), count in zip(curves.items(), counts, strict=True):
        if count == 0:
            continue
        own = [t for t in own if len(t.points) and not np.isnan(t.points).any()]
        if absent := sorted(set(range(n)) - {trace.specimen for trace in own}):
            warnings.append(
                f"{quoted(name)} is absent or has gaps in {listing(data.ids[absent])}, so its "
                "points are missing there."
            )
        first, last = (_end_landmark(data, own, end, warnings) for end in (0, -1))
        points = _resampled(data, own, count)[:, len(first) : count - len(last)]
        inner = list(range(k, k + points.shape[1]))
        sequences.append([*first, *inner, *last, *(inner[:1] if curves[name][0].closed else ())])
        blocks.append(points)
        names += [f"{name}_{i + 1}" for i in range(len(inner))]
        k += len(inner)
    if k == 0:
        raise ValueError(f"{option('curve_points')} leaves no points; give a count from 3 on.")
    data.coords, data.curves = np.concatenate(blocks, axis=1), tuple(sequences)
    data.landmark_names = tuple(names) if data.landmark_names else None
    if data.confidence is not None:
        added = ((0, 0), (0, k - data.confidence.shape[1]))
        data.confidence = np.pad(data.confidence, added, constant_values=np.nan)


def _end_landmark(data: Landmarks, traces: list[Trace], end: int, warnings: list[str]) -> list[int]:
    """The landmark, if any, at which most of the traces start or end. They are moved onto it."""
    if not traces or not traces[0].between_landmarks or data.shape[1] == 0:
        return []
    rows = np.array([trace.specimen for trace in traces])
    ends = np.array([trace.points[end] for trace in traces])
    with np.errstate(all="ignore"):
        lengths = [np.linalg.norm(np.diff(t.points, axis=0), axis=1).sum() for t in traces]
        gaps = np.linalg.norm(data.coords[rows] - ends[:, None], axis=2) / np.c_[lengths]
    near, far = gaps <= _LARGEST_END_GAP, gaps > _LARGEST_END_GAP  # Neither, if it is missing.
    candidates = np.flatnonzero(near.any(axis=0) & (near.sum(axis=0) >= far.sum(axis=0)))
    if len(candidates) == 0:
        return []
    landmark = int(candidates[np.argmin(np.nanmedian(gaps[:, candidates], axis=0))])
    for trace, is_near in zip(traces, near[:, landmark], strict=True):
        if is_near:
            trace.points[end] = data.coords[trace.specimen, landmark]
    if far[:, landmark].any():
        name = data.landmark_names[landmark] if data.landmark_names else landmark
        warnings.append(
            f"{quoted(traces[0].name)} does not {'end' if end else 'start'} at {quoted(name)} in "
            f"{listing(data.ids[rows[far[:, landmark]]])}, as it does in the others."
        )
    return [landmark]


def _resampled(data: Landmarks, traces: list[Trace], count: int) -> Floats:
    points = np.full((len(data), count, data.shape[2]), np.nan)
    for trace in traces:
        if (trace.points == trace.points[0]).all():
            raise ValueError(
                f"{quoted(trace.name)} of specimen {quoted(data.ids[trace.specimen])} has no "
                f"length; digitise it again, or give it the count 0 in {option('curve_points')}."
            )
        points[trace.specimen] = resample_curve(trace.points, count, trace.closed)
    return points
