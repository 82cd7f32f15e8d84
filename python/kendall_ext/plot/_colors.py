"""From labels to colours, markers and a key. The colours suit colour-blind readers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike, NDArray

from .._support.arrays import Indices
from ._text import literal, text

INK = "#222222"
FAINT = "#9a9a9a"
PALE = "#c8c8c8"
ACCENT = "#d55e00"
GRADIENT = "viridis"

# Okabe and Ito's palette, with a darker yellow. The counts of colours and markers are coprime, so
# neighbours differ in both, and 72 classes in one or the other.
_COLORS = ("#0072b2", ACCENT, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#b8ae1d")
_MARKERS = "os^DvP<X>"
_MOST_IN_LEGEND = 72
_LEGEND_ROWS = 24  # As many as fit beside the axes.
_MOST_CLASSES = 720
_MOST_FRACTIONAL_CLASSES = 8  # Doses, say. More distinct fractions are a measurement.
_MOST_NUMBERED_CLASSES = 30  # Whole numbers are often codes, such as those of 26 letters.
_SHADES = 64  # More than the eye tells apart.


class Group(NamedTuple):
    name: str | None
    members: Indices
    color: Any
    marker: str


def classes(values: NDArray[Any]) -> list[Group]:
    """The specimens of each label."""
    names, codes = np.unique(values.astype(str) if values.dtype == object else values, False, True)
    if len(names) > _MOST_CLASSES:
        raise ValueError(f"labels has {len(names)} different values; give classes, not ids.")
    return [
        Group(
            text(name),
            np.flatnonzero(codes == i),
            _COLORS[i % len(_COLORS)],
            _MARKERS[i % len(_MARKERS)],
        )
        for i, name in enumerate(names)
    ]


def _is_measurement(values: NDArray[Any]) -> bool:
    if values.dtype.kind not in "iuf":
        return False
    distinct = np.unique(values[np.isfinite(values)])
    whole = (distinct == np.round(distinct)).all()
    return len(distinct) > (_MOST_NUMBERED_CLASSES if whole else _MOST_FRACTIONAL_CLASSES)


class Coloring:
    """Specimens in groups of one colour: their classes, or the shades of a measurement."""

    def __init__(
        self, labels: ArrayLike | None, n: int, title: str | None, continuous: bool | None = None
    ) -> None:
        self.title = None if title is None else text(title)
        self.scale: ScalarMappable | None = None
        self.groups = [Group(None, np.arange(n), _COLORS[0], "o")]
        if labels is None:
            return
        values = np.asarray(labels)
        if values.shape != (n,):
            raise ValueError(f"labels must have shape ({n},), one a specimen, got {values.shape}.")
        if not (_is_measurement(values) if continuous is None else continuous):
            self.groups = classes(values)
            return
        if values.dtype.kind not in "iuf" or not (known := np.isfinite(values)).any():
            raise ValueError("continuous=True needs labels that are numbers.")
        low, high = values[known].min(), values[known].max()
        self.scale = ScalarMappable(Normalize(low, high), GRADIENT)
        shades = np.where(known, np.round((values - low) / (high - low or 1) * _SHADES), -1)
        self.groups = [
            Group(
                None,
                np.flatnonzero(shades == shade),
                self.scale.cmap(shade / _SHADES) if shade >= 0 else PALE,
                "o",
            )
            for shade in np.unique(shades)
        ]

    @property
    def has_classes(self) -> bool:
        return self.groups[0].name is not None

    def largest_first(self) -> Sequence[Group]:
        """The order of drawing, in which no large class hides a small one."""
        return sorted(self.groups, key=lambda group: -len(group.members))

    def key_width(self) -> float:
        """About how many inches the legend takes."""
        longest = max(len(group.name or "") for group in self.groups)
        return (0.3 + 0.07 * longest) * self._n_columns if self._has_legend else 0

    def key_height(self) -> float:
        return 0.5 + 0.2 * min(len(self.groups), _LEGEND_ROWS)

    @property
    def _has_legend(self) -> bool:
        return self.has_classes and len(self.groups) <= _MOST_IN_LEGEND

    @property
    def _n_columns(self) -> int:
        return -(-len(self.groups) // _LEGEND_ROWS)

    def add_key(self, ax: Any) -> None:
        """A legend or a colour bar beside the axes, unless there is nothing to name or too much."""
        left, title = 1.12 if ax.name == "3d" else 1.02, self.title or ""
        if self.scale is not None:
            bar = ax.figure.colorbar(self.scale, cax=ax.inset_axes((left, 0.15, 0.025, 0.7)))
            bar.set_label(title, **literal(title))
        if not self._has_legend:
            return
        box = ax.legend(
            [Line2D([], [], linestyle="", marker=g.marker, color=g.color) for g in self.groups],
            ["label"] * len(self.groups),  # Set below: a leading underscore would hide an entry.
            loc="center left",
            bbox_to_anchor=(left, 0.5),
            ncols=self._n_columns,
            fontsize="medium" if len(self.groups) <= 12 else "small",
            markerscale=1 if len(self.groups) <= 12 else 0.8,
            labelspacing=0.3,
            handletextpad=0.2,
            borderaxespad=0,
            alignment="left",
            frameon=False,
        )
        box.set_title(title)
        box.get_title().set(**literal(title))
        for label, group in zip(box.get_texts(), self.groups, strict=True):
            label.set(text=group.name, **literal(str(group.name)))
