"""The result of reading, and the source that every format's reader works on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._support.arrays import Floats, Indices

Column = NDArray[Any]

_MOST_LISTED = 8
_LONGEST_PADDED = 255


@dataclass(eq=False, repr=False)
class Landmarks:
    """Specimens read from landmark files, in file order.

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
        The unit of length, if the file states one.
    scale : ndarray of shape (n,), or None
        The SCALE factors of TPS files, NaN for a specimen without one. `coords` has been
        multiplied by them unless one is NaN.
    curves : tuple of (start, stop)
        The points of each TPS curve are ``coords[:, start:stop]``.
    outlines : dict of int to list of ndarray
        The TPS outlines of the specimen at each index. They are not part of `coords`.
    """

    coords: Floats
    ids: Column
    table: dict[str, Column] = field(default_factory=dict)
    landmark_names: tuple[str, ...] | None = None
    units: str | None = None
    scale: Floats | None = None
    curves: tuple[tuple[int, int], ...] = ()
    outlines: dict[int, list[Floats]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.coords)

    def __repr__(self) -> str:
        return f"Landmarks(coords of shape {self.coords.shape}, table={list(self.table)})"


@dataclass
class Options:
    """The arguments of `read_landmarks` that single files need."""

    n_dim: int | None
    order: str | None
    id_column: str | None
    landmark_column: str | None
    decimal: str | None
    markup: int | None
    minus_one_missing: bool


@dataclass
class Source:
    """One decoded file. Its reader raises messages without the path; the caller adds that."""

    text: str
    stem: str
    suffix: str
    options: Options
    warnings: list[str] = field(default_factory=list)

    def line(self, offset: int) -> str:
        """The words "line N" for an offset that the core gave."""
        return f"line {_core.line_at(self.text, offset)}"

    def lines(self) -> list[str]:
        """Trimmed lines. str.splitlines would also cut at characters that names may hold."""
        text = self.text.replace("\r\n", "\n").replace("\r", "\n")
        return [line.strip() for line in text.split("\n")]

    def default_ids(self, n: int) -> Column:
        """Names after the file. Bare positions could match a label table by accident."""
        return text_array([self.stem] if n == 1 else [f"{self.stem}_{i + 1}" for i in range(n)])

    def dimension(self, n_values: int) -> int:
        """The m of a flat row of coordinates in a format that does not store it."""
        n_dim = self.options.n_dim
        fitting = [m for m in ((n_dim,) if n_dim else (2, 3)) if n_values % m == 0]
        if len(fitting) == 2:
            raise ValueError(f"{n_values} coordinates may be 2-D or 3-D; give n_dim=2 or n_dim=3.")
        if not fitting:
            raise ValueError(
                f"{n_values} values a specimen do not divide into landmarks of "
                f"{n_dim or '2 or 3'} coordinates; check n_dim, and remove any other values."
            )
        return fitting[0]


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


def quoted(text: object) -> str:
    """A user's text for a one-line message."""
    text = str(text)
    return repr(text if len(text) <= 80 else f"{text[:77]}...")


def listing(names: Sequence[object] | Column) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(map(quoted, names[:_MOST_LISTED])) + more
