"""The result of reading."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._support.arrays import Floats, Indices
from .._support.spelling import listing, quoted
from ._indexing import Curve, curve_indices, is_single, positions, renumber_curves

__all__ = ["Column", "Landmarks", "coded_landmarks", "listing", "quoted", "text_array"]

Column = NDArray[Any]

_LONGEST_PADDED = 255


@dataclass(eq=False, repr=False)
class Landmarks:
    """Specimens read from landmark files, in file order. It goes wherever an array of shapes does.

    ``data[specimens]`` and ``data[specimens, landmarks]`` take slices, masks, and lists of
    positions, ids or names. They give a `Landmarks` whose attributes all follow the choice. One
    position, id or name, or an index for the axes, gives plain coordinates, as an array would.

    Attributes
    ----------
    coords : ndarray of shape (n, k, m)
        A missing landmark is NaN on every axis.
    ids : ndarray of str, shape (n,)
    table : dict of str to ndarray of shape (n,)
        The other columns. Text is "" and a number is NaN where it is missing.
    landmark_names : tuple of str, or None
        None if the file has no names, or only counts its landmarks.
    units : str or None
        The unit of length, if the format or the file states one.
    scale : ndarray of shape (n,), or None
        The SCALE factors of TPS files, NaN for a specimen without one. `coords` has been
        multiplied by them unless one is NaN for a specimen that has points.
    curves : tuple of (start, stop), or of lists of int
        The points of each TPS curve are ``coords[:, start:stop]``. After `curve_points`, or once
        landmarks are reordered, each curve is the list of its landmarks, as in `curve_indices`.
    outlines : dict of int to list of ndarray
        The TPS outlines of the specimen at each index, as they were digitised.
    confidence : ndarray of shape (n, k), or None
        The likelihood or visibility of each landmark, on the file's own scale.
    wireframe : tuple of (int, int)
        The pairs of landmarks that the file joins by a line.
    """

    coords: Floats
    ids: Column
    table: dict[str, Column] = field(default_factory=dict)
    landmark_names: tuple[str, ...] | None = None
    units: str | None = None
    scale: Floats | None = None
    curves: tuple[Curve, ...] = ()
    outlines: dict[int, list[Floats]] = field(default_factory=dict)
    confidence: Floats | None = None
    wireframe: tuple[tuple[int, int], ...] = ()

    @property
    def shape(self) -> tuple[int, ...]:
        """That of `coords`."""
        return self.coords.shape

    @property
    def ndim(self) -> int:
        """That of `coords`."""
        return self.coords.ndim

    @property
    def curve_indices(self) -> list[list[int]]:
        """The landmarks along each curve. A closed outline repeats its first at the end."""
        return [curve_indices(curve) for curve in self.curves]

    def __len__(self) -> int:
        return len(self.coords)

    def __repr__(self) -> str:
        return f"Landmarks(coords of shape {self.coords.shape}, table={list(self.table)})"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Column:
        if copy:
            return np.array(self.coords, dtype=dtype)
        if copy is False and dtype is not None and np.dtype(dtype) != self.coords.dtype:
            raise ValueError(f"The coordinates cannot become {np.dtype(dtype)} without a copy.")
        return np.asarray(self.coords, dtype=dtype)

    def __getitem__(self, key: Any) -> Any:
        keys = list(key) if isinstance(key, tuple) else [key]
        if dots := [i for i, item in enumerate(keys) if item is Ellipsis]:
            keys[dots[0] : dots[0] + 1] = [slice(None)] * (4 - len(keys))
        if len(keys) > 3 or any(item is None for item in keys):
            return self.coords[key]
        specimens, landmarks, axes = keys + [slice(None)] * (3 - len(keys))
        rows, points = self._rows(specimens), self._points(landmarks)
        all_axes = isinstance(axes, slice) and axes == slice(None)
        if all_axes and not is_single(specimens) and not is_single(landmarks):
            return self._take(rows, points)
        coords = self.coords[np.ix_(rows, points)][:, :, axes]
        return coords[tuple(0 if is_single(k) else slice(None) for k in (specimens, landmarks))]

    def drop(self, *, specimens: Any = (), landmarks: Any = ()) -> "Landmarks":
        """A copy without some specimens and landmarks, given by position, id, name or mask."""
        n, k, _ = self.shape
        rows = self._rows([specimens] if is_single(specimens) else specimens)
        points = self._points([landmarks] if is_single(landmarks) else landmarks)
        return self._take(np.delete(np.arange(n), rows), np.delete(np.arange(k), points))

    def traces(self, landmarks: Sequence[int]) -> tuple[Indices, list[Floats]]:
        """The specimens that have the outline through these landmarks, and each one's points.

        They are as traced, if `outlines` has them, and otherwise those of `coords`.
        """
        points = self.coords[:, list(landmarks)]
        whole = np.isfinite(points).all(axis=(1, 2)) & (points != points[:, :1]).any(axis=(1, 2))
        rows, found = np.flatnonzero(whole), []
        for row in rows.tolist():
            traces = (t for t in self.outlines.get(row, ()) if len(t) > 2 and np.isfinite(t).all())
            found.append(next((t for t in traces if (t[0] == points[row, 0]).all()), points[row]))
        return rows, found

    def _rows(self, key: Any) -> Indices:
        return positions(key, len(self), self.ids, "specimen")

    def _points(self, key: Any) -> Indices:
        return positions(key, self.shape[1], self.landmark_names or (), "landmark")

    def _take(self, rows: Indices, points: Indices) -> "Landmarks":
        cells, kept = np.ix_(rows, points), points.tolist()
        places = {old: new for new, old in enumerate(kept)}
        names, outlines = self.landmark_names, self.outlines
        whole = kept == list(range(self.shape[1]))
        return replace(
            self,
            coords=self.coords[rows] if whole else self.coords[cells],
            ids=self.ids[rows],
            table={name: column[rows] for name, column in self.table.items()},
            landmark_names=None if names is None else tuple(names[i] for i in kept),
            scale=None if self.scale is None else self.scale[rows],
            curves=self.curves if whole else renumber_curves(self.curves, kept),
            outlines={i: outlines[row] for i, row in enumerate(rows.tolist()) if row in outlines},
            confidence=None if self.confidence is None else self.confidence[cells],
            wireframe=tuple(
                (places[a], places[b]) for a, b in self.wireframe if a in places and b in places
            ),
        )


def coded_landmarks(coords: Floats, code: float) -> tuple[Indices, Indices]:
    """The specimens and landmarks that equal `code` on every axis."""
    points = coords.reshape(-1, coords.shape[2])
    found = (points[:, 0] == code).nonzero()[0]
    if len(found):
        found = found[(points[found] == code).all(axis=1)]
    return np.divmod(found, coords.shape[1])


def text_array(texts: Sequence[str]) -> Column:
    """An array of str. NumPy pads to the longest, so one with a long text holds objects."""
    longest = max(map(len, texts), default=0)
    return np.array(texts, dtype=f"U{longest or 1}" if longest <= _LONGEST_PADDED else object)
