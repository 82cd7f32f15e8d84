"""What the pictures of scores share: points by class, their regions, and shapes at the ends."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.patches import Polygon
from matplotlib.transforms import ScaledTranslation
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull, QhullError

from .._support.arrays import Floats
from .._support.parameters import choice
from . import _canvas, _pose
from ._change import draw_over, facing
from ._colors import Coloring
from ._stage import Stage

_COVERAGE = 0.95  # Of an ellipse, for a normal population.
_MOST_FILLED = 8  # Regions. More would muddy each other, and are outlined only.
# The shapes at the ends have a size in inches, which a layout engine can make room for. Each has a
# corner of the axes, an offset from it that clears the tick labels and the title, and an anchor.
_END_SIDE = 1.4
_BELOW, _LEFT = -0.55 - _END_SIDE, -0.85 - _END_SIDE
_END_PLACES = {
    "x": [((0, 0), (0, _BELOW), "NW"), ((1, 0), (-_END_SIDE, _BELOW), "NE")],
    "y": [((0, 0), (_LEFT, 0), "SE"), ((0, 1), (_LEFT, -_END_SIDE), "NE")],
}
_END_VIEWS = ("side", "top")


def _hull(points: Floats) -> Floats:
    try:
        return points[ConvexHull(points).vertices]
    except QhullError:  # Fewer than three points, or all on a line.
        return points


def _ellipse(points: Floats) -> Floats:
    if len(points) < 3:
        return points
    variances, axes = np.linalg.eigh(np.cov(points.T))
    radii = np.sqrt(-2 * np.log1p(-_COVERAGE) * np.maximum(variances, 0))
    angles = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    outline: Floats = points.mean(axis=0) + circle * radii @ axes.T
    return outline


def scatter_axes(ax: Any, coloring: Coloring, m: int = 2) -> Any:
    """The given axes, or new ones with room for a key and for the shapes at their ends."""
    canvas = _canvas.axes(ax, m, spatial=m == 3)
    if ax is None:
        canvas.figure.set_size_inches(7 + coloring.key_width(), 6.2)
    return canvas


def scatter(
    ax: Any,
    points: Floats,
    coloring: Coloring,
    regions: str | None,
    ids: Iterable[Any] | None,
    *,
    equal: bool = False,
) -> None:
    outline = {"hull": _hull, "ellipse": _ellipse}
    if regions is not None:
        choice(regions, "regions", outline)
    size, dense = float(np.clip(14 / len(points) ** 0.2, 2, 7)), _canvas.is_dense(len(points))
    fill = 0.1 if len(coloring.groups) <= _MOST_FILLED else 0
    for _, members, color, marker in coloring.largest_first():
        _canvas.dots(ax, points[members], color, size, marker, alpha=0.85, rasterized=dense)
        if regions and coloring.has_classes and ax.name != "3d":
            style = {"facecolor": (color, fill), "edgecolor": color, "linewidth": 0.8, "zorder": 1}
            ax.add_patch(Polygon(outline[regions](points[members]), **style))
    if ids is not None:
        _canvas.annotate(ax, points, ids, "ids", equal)
    coloring.add_key(ax)
    if ax.name != "3d":
        ax.spines[["top", "right"]].set_visible(False)
        ax.locator_params(nbins=6)


@dataclass
class Ends:
    """Draws the shapes at the two ends of an axis beside it, each over the mean in grey."""

    links: ArrayLike | None
    pose: ArrayLike | None
    magnify: float
    allow_reflection: bool

    def draw(self, ax: Any, axis: str, shapes: Floats, mean: Floats) -> None:
        """`axis` is "x" or "y", and `shapes` are those of its lowest and its highest point."""
        if mean.shape[-1] not in (2, 3) or ax.name == "3d":
            return
        shapes, mean = facing(shapes, mean, self.pose, self.magnify, self.allow_reflection)
        pairs = _pose.link_pairs(self.links, mean, pose=self.pose)
        extent, inches = np.concatenate([shapes, mean[np.newaxis]]), ax.figure.dpi_scale_trans
        for shape, (corner, offset, anchor) in zip(shapes, _END_PLACES[axis], strict=True):
            place = inches + ScaledTranslation(*corner, ax.transAxes)
            inset = ax.inset_axes((*offset, _END_SIDE, _END_SIDE), transform=place, anchor=anchor)
            stage = Stage(inset, extent, _END_VIEWS, ("",), stacked=True)
            draw_over(stage, shape[np.newaxis], mean, pairs, 0.5)
            if self.magnify != 1:
                inset.text(
                    1,
                    0,
                    f"×{self.magnify:g}",
                    size="small",
                    transform=inset.transAxes,
                    ha="right",
                    va="top",
                )
