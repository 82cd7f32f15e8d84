"""Lays out several shapes, and the views of 3-D ones, on one pair of axes at one scale."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._support.arrays import Floats
from .._support.parameters import choice
from . import _canvas
from ._colors import INK
from ._text import fitted, literal

# The columns point right, up and toward the reader, for a shape with its nose left and y up.
_VIEWS = {
    "side": np.eye(3),
    "top": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "front": np.array([[0.0, 0, -1], [0, 1, 0], [1, 0, 0]]),
}
VIEWS = tuple(_VIEWS)
_GAP = 0.14  # Between panels, as a share of the largest extent.
_WIDTH = 7.0  # Inches: the two columns of a journal's page.


class Panel(NamedTuple):
    """The place of one view of one shape."""

    axes: Floats  # (m, m): right, up and, in 3-D, toward the reader.
    offset: Floats

    def __call__(self, points: Floats) -> Floats:
        return points @ self.axes[:, : len(self.offset)] + self.offset


def view_axes(m: int, views: Sequence[str] | str) -> dict[str, Floats]:
    """The directions of each view, by its caption."""
    names = [views] if isinstance(views, str) else list(views)
    if not names:
        raise ValueError(f"views must name some of {', '.join(VIEWS)}.")
    chosen = {name: _VIEWS[choice(name, "views", VIEWS)] for name in names}
    return chosen if m == 3 else {"": np.eye(2)}


class Stage:
    """A column of panels for each caption, and a row for each view.

    A lone shape has its views side by side, unless they are `stacked` without captions. On 3-D
    axes there is one panel for each shape.

    Parameters
    ----------
    extent : array of shape (..., m)
        Points for which each panel must have room.
    """

    def __init__(
        self,
        ax: Any,
        extent: Floats,
        views: Sequence[str] | str,
        captions: Sequence[str] = ("",),
        *,
        stacked: bool = False,
    ) -> None:
        m = extent.shape[-1]
        self.ax = _canvas.axes(ax, m)
        spatial = self.ax.name == "3d"
        named = {"": np.eye(3)} if spatial else view_axes(m, views)
        points = extent.reshape(-1, m)
        seen = np.array([points @ axes for axes in named.values()])[..., : 3 if spatial else 2]
        low, high = np.nanmin(seen, axis=1), np.nanmax(seen, axis=1)
        sizes = high - low
        gap = _GAP * (sizes.max() or 1)
        centres = np.zeros((len(captions), *sizes.shape))
        if len(captions) == 1 and not stacked:
            centres[..., 0] = np.cumsum(sizes[:, 0] + gap) - sizes[:, 0] / 2
        else:
            centres[..., 0] = np.arange(len(captions))[:, np.newaxis] * (sizes[:, 0].max() + gap)
            centres[..., 1] = sizes[:, 1] / 2 - np.cumsum(sizes[:, 1] + gap)
        offsets = centres - centres[0, 0] - (low + high) / 2 + (low[0] + high[0]) / 2
        self.columns = [list(map(Panel, named.values(), column)) for column in offsets]
        self._corners = np.concatenate([offsets + low, offsets + high]).reshape(-1, low.shape[1])

        left, bottom = self._corners.min(axis=0)[:2] - gap / 3
        middles, depth = offsets + (low + high) / 2, [0] * spatial
        below = zip(middles[:, 0, 0], captions, strict=True)
        if stacked:
            named = {"": np.eye(m)}
        if len(named) > 1 and len(captions) == 1:
            below = zip(middles[0, :, 0], named, strict=True)
        elif len(named) > 1:
            for y, name in zip(middles[0, :, 1], named, strict=True):
                self.ax.text(left, y, name, ha="right", va="center", rotation=90, color=INK)
        width, height = np.ptp(self._corners, axis=0)[:2] + gap
        self.scale = float(np.clip(2.2 * sizes.max() / width, 0.5, 1))  # Of dots and lines.
        if ax is None and len(captions) * len(named) > 1:
            self.ax.figure.set_size_inches(_WIDTH, min(_WIDTH * height / width + 0.4, _WIDTH))
        places, words = zip(*below, strict=True)
        across, up = _canvas.size_in_points(self.ax)
        lines, size = fitted(words, min(across, up * width / height) / len(words))
        for x, caption in zip(places, lines, strict=True):
            if caption:
                style = {"ha": "center", "va": "top", "color": INK, **literal(caption)}
                self.ax.text(x, bottom, *depth, caption, size=size, **style)

    def finish(self, *, bare: bool = True) -> Any:
        """Set the limits, and return the axes."""
        if self.ax.name != "3d":
            self.ax.update_datalim(self._corners)
            self.ax.margins(0.02 if bare else 0.05)
        elif len(self.columns) > 1:
            self.ax.set_proj_type("ortho")  # In perspective each copy is seen from another side.
            self.ax.view_init(elev=60, azim=-90)
        _canvas.equal_aspect(self.ax, self._corners, bare=bare)
        return self.ax
