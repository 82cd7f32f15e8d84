"""What every format's reader works on: one file, and the caller's options."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from .. import _core
from .._support.arrays import Floats, Indices
from .._support.spelling import listing, option, quoted
from ._landmarks import Column, text_array

ColumnChoice = str | int | slice | range | re.Pattern[str]


@dataclass
class Options:
    """The checked arguments of `read_landmarks` that single files need."""

    n_dim: int | None
    n_landmarks: int | None
    columns: list[ColumnChoice] | None
    order: str | None
    rows: str | None
    id_column: str | None
    landmark_column: str | None
    clip_columns: list[str] | None
    frame_column: str | None
    decimal: str | None
    missing: float | None
    minus_one_missing: bool
    min_confidence: float | None
    curve_points: int | list[int] | None
    markup: int | None
    keypoints: str | None
    n_threads: int


class Trace(NamedTuple):
    """A curve or outline of one specimen as it was digitised, with any number of points."""

    specimen: int
    name: str
    points: Floats
    closed: bool = False
    between_landmarks: bool = False  # Its ends may be landmarks of the specimen.


class FrameKeys(NamedTuple):
    """The clip and the time of each specimen of a file whose specimens are frames."""

    ids: list[str]  # Of the clips, in order of appearance.
    clips: Indices
    times: Floats | None  # None if the frames are simply in order.
    labels: Column | None  # The times as the file spells them.
    measured: bool = False  # Whether the times are numbers from the file, and not ranks.

    def of(self, rows: Indices) -> "FrameKeys":
        if self.times is None or self.labels is None:
            return self._replace(clips=self.clips[rows])
        return self._replace(
            clips=self.clips[rows], times=self.times[rows], labels=self.labels[rows]
        )

    def frame_ids(self) -> list[str]:
        """Such as walk:17. Frames without a column are counted from 1."""
        clips, counters = self.clips.tolist(), [count(1) for _ in self.ids]
        frames = [next(counters[c]) for c in clips] if self.labels is None else self.labels.tolist()
        return [f"{self.ids[clip]}:{frame}" for clip, frame in zip(clips, frames, strict=True)]


@dataclass
class Source:
    """One decoded file. Its reader raises messages without the path; the caller adds that."""

    text: str
    stem: str
    suffix: str
    options: Options
    warnings: list[str] = field(default_factory=list)
    traces: list[Trace] = field(default_factory=list)  # Resampled once all files are read.
    frame_keys: FrameKeys | None = None  # If clips are asked for.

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
            raise ValueError(
                f"{n_values} coordinates may be 2-D or 3-D; give {option('n_dim', 2)} or "
                f"{option('n_dim', 3)}."
            )
        if not fitting:
            raise ValueError(
                f"{n_values} values a specimen do not divide into landmarks of "
                f"{n_dim or '2 or 3'} coordinates; check {option('n_dim')}, and leave out any "
                "other values."
            )
        return fitting[0]


def choose(names: Sequence[str], chosen: str | None, keyword: str, what: str) -> str:
    """The part of a file that the caller names, or else its only one."""
    if chosen is None and len(names) == 1:
        return names[0]
    matches = [name for name in names if name == chosen]
    matches = matches or [name for name in names if name.casefold() == (chosen or "").casefold()]
    if chosen is not None and matches:
        return matches[0]
    absent = "" if chosen is None else f", but not {quoted(chosen)}"
    raise ValueError(
        f"it has the {what} {listing(names)}{absent}; choose one, as with "
        f"{option(keyword, names[0])}."
    )
