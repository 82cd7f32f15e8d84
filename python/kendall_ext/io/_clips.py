"""The result of reading clips, and how frames become it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from .. import _core
from .._support.arrays import Floats, Indices
from .._support.spelling import option, quoted
from ._indexing import is_single, positions
from ._landmarks import Column, Landmarks, text_array
from ._source import FrameKeys

_SPARSEST = 1000  # With fewer than one frame in this many, the frame column is no counter or clock.


@dataclass(eq=False, repr=False)
class Clips:
    """Clips read from landmark files, in the order of their first rows. `StackFrames` takes it.

    ``data[clips]`` takes slices, masks, and lists of positions or ids, and gives a `Clips`. One
    position or id gives that clip's (frames, k, m) array.

    Attributes
    ----------
    coords : list of ndarray of shape (frames, k, m)
        A frame that the file skips is NaN.
    ids : ndarray of str, shape (n,)
    table : dict of str to ndarray of shape (n,)
        The columns that have one value in each clip, such as labels and groups.
    frames : Landmarks
        The frames that the file has, clip after clip, with all their columns.
    lengths : ndarray of shape (n,)
        How many of `frames` each clip has.
    steps : ndarray of shape (len(frames),)
        The position of each of `frames` within its clip's `coords`.
    """

    frames: Landmarks
    lengths: Indices
    steps: Indices
    ids: Column
    table: dict[str, Column] = field(default_factory=dict)

    ndim: ClassVar[int] = 4  # Clips, frames, landmarks and axes.

    def __post_init__(self) -> None:
        ends = np.cumsum(self.lengths)
        spans = self.steps[ends - 1] + 1
        coords, stops = self.frames.coords, np.cumsum(spans)
        if spans.sum() > len(coords):
            _core.require_memory(8.0 * spans.sum() * coords[0].size, "The array of frames")
            coords = np.full((spans.sum(), *coords.shape[1:]), np.nan)
            coords[np.repeat(stops - spans, self.lengths) + self.steps] = self.frames.coords
        self.coords: list[Floats] = np.split(coords, stops)[:-1]

    @property
    def landmark_names(self) -> tuple[str, ...] | None:
        """Those of `frames`."""
        return self.frames.landmark_names

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[Floats]:
        return iter(self.coords)

    def __repr__(self) -> str:
        return f"Clips({len(self)}, frames of shape {self.frames.shape}, table={list(self.table)})"

    def __getitem__(self, key: Any) -> Any:
        chosen = positions(key, len(self), self.ids, "clip")
        if is_single(key):
            return self.coords[chosen[0]]
        lengths = self.lengths[chosen]
        shifts = np.cumsum(self.lengths)[chosen] - np.cumsum(lengths)
        rows = np.arange(lengths.sum()) + np.repeat(shifts, lengths)
        table = {name: column[chosen] for name, column in self.table.items()}
        return Clips(self.frames[rows], lengths, self.steps[rows], self.ids[chosen], table)

    def drop(self, *, clips: Any = (), landmarks: Any = ()) -> "Clips":
        """A copy without some clips and landmarks, given by position, id, name or mask."""
        gone = positions([clips] if is_single(clips) else clips, len(self), self.ids, "clip")
        kept: Clips = self[np.delete(np.arange(len(self)), gone)]
        return replace(kept, frames=kept.frames.drop(landmarks=landmarks))


def _in_order(keys: FrameKeys) -> tuple[Indices, Indices]:
    """The order of one file's frames, and the position of each in its clip."""
    lengths = np.bincount(keys.clips)
    starts = np.cumsum(lengths) - lengths
    if keys.times is None or keys.labels is None:
        if len(back := np.flatnonzero(np.diff(keys.clips) < 0)):
            raise ValueError(
                f"clip {quoted(keys.ids[keys.clips[back[0] + 1]])} comes back after others; name "
                f"the frames' column with {option('frame_column')}, or add the columns that tell "
                f"such clips apart to {option('clip_column')}."
            )
        order = np.arange(len(keys.clips))
        return order, order - np.repeat(starts, lengths)
    order = np.lexsort((keys.times, keys.clips))
    clips = keys.clips[order]
    with np.errstate(over="ignore"):
        gaps = np.diff(keys.times[order], prepend=0)
    gaps[starts] = np.inf
    if not gaps.all():
        row = order[gaps.argmin()]
        raise ValueError(
            f"clip {quoted(keys.ids[keys.clips[row]])} has frame {quoted(keys.labels[row])} twice; "
            f"remove one, or add the columns that tell such clips apart to {option('clip_column')}."
        )
    # A tracker may write no row without a detection. That shows as a multiple of the usual gap.
    usual = gaps[np.lexsort((gaps, clips))][starts + np.maximum(lengths - 2, 0) // 2]
    with np.errstate(over="ignore", invalid="ignore"):
        counts = (
            np.maximum(np.round(gaps / usual[clips]), 1) if keys.measured else np.ones_like(gaps)
        )
    counts[starts] = 0
    if not (fine := np.bincount(clips, counts) < _SPARSEST * lengths).all():
        row = order[np.argmax(np.where(clips == fine.argmin(), counts, 0))]
        raise ValueError(
            f"clip {quoted(keys.ids[keys.clips[row]])} jumps too far to frame "
            f"{quoted(keys.labels[row])}; correct it, or make two clips."
        )
    steps = np.cumsum(counts.astype(np.intp))
    return order, steps - steps[starts][clips]


def _distinct_ids(files: Sequence[tuple[str, FrameKeys]]) -> list[str]:
    """If files share a name, all get the file's, and if need be the folder's, before them."""
    named = [(Path(path).absolute(), name) for path, own in files for name in own.ids]
    ids = [name for _, name in named]
    if len(set(ids)) < len(ids):
        ids = [name if name == file.stem else f"{file.stem}:{name}" for file, name in named]
    if len(set(ids)) < len(ids):
        ids = [f"{file.parent.name}/{name}" for (file, _), name in zip(named, ids, strict=True)]
    return ids


def _per_clip(column: Column, owners: Indices, starts: Indices) -> Column | None:
    """Each clip's value, which may stand in just one of its frames. None if it has two."""
    filled = np.flatnonzero(column != "" if column.dtype.kind in "UO" else column == column)
    own: Column = column[starts]
    own[owners[filled]] = column[filled]
    return own if (own[owners[filled]] == column[filled]).all() else None


def gather_clips(frames: Landmarks, files: Sequence[tuple[str, FrameKeys]]) -> Clips:
    """The clips among the frames of these files. No clip spans two files."""
    orders, steps, start = [], [], 0
    for path, own in files:
        try:
            order, positions_in_clips = _in_order(own)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        orders.append(start + order)
        steps.append(positions_in_clips)
        start += len(order)
    order = np.concatenate(orders)
    if (np.diff(order) < 0).any():
        frames = frames[order]
    lengths = np.concatenate([np.bincount(own.clips) for _, own in files])
    owners, starts = np.repeat(np.arange(len(lengths)), lengths), np.cumsum(lengths) - lengths
    table = {
        name: values
        for name, column in frames.table.items()
        if (values := _per_clip(column, owners, starts)) is not None
    }
    ids = text_array(_distinct_ids(files))
    return Clips(frames, lengths, np.concatenate(steps), ids, table)
