"""Axes, points, lines and text, the same in 2-D and 3-D.

Axes are typed Any here because matplotlib's 3-D toolkit has no type information.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator
from mpl_toolkits.mplot3d.art3d import Line3DCollection

from .._support.arrays import Floats, Indices
from ._text import literal, text, width_in_ems

_MOST_VECTOR_POINTS = 5000  # More are drawn as an image, which keeps SVG and PDF files small.
_NAME_SIZE = 7.0  # Points.
_MOST_PLACED = 200  # Names. More overlap wherever they stand.
_SIDES = [("left", "bottom"), ("left", "top"), ("right", "bottom"), ("right", "top")]


def axes(ax: Any, m: int = 2, *, spatial: bool = False) -> Any:
    """The given axes if they suit m dimensions, or new ones, which are flat unless `spatial`."""
    if ax is None:
        from matplotlib import pyplot

        return pyplot.figure(layout="constrained").add_subplot(projection="3d" if spatial else None)
    if m == 2 and ax.name == "3d":
        raise ValueError("ax is 3-D, but this picture is 2-D.")
    return ax


def dots(ax: Any, points: Floats, color: Any, size: float, marker: str = "o", **style: Any) -> None:
    """Markers as one line artist, which draws far faster than a scatter collection."""
    flat = points.reshape(-1, points.shape[-1])
    style = {"rasterized": is_dense(len(flat))} | style
    ax.plot(*flat.T, marker=marker, color=color, ms=size, markeredgewidth=0, linestyle="", **style)


def is_dense(n_points: int) -> bool:
    return n_points > _MOST_VECTOR_POINTS


def lines(ax: Any, paths: Floats, color: Any, width: float, **style: Any) -> None:
    """Paths, (count, points, m). Those with a missing point are left out."""
    paths = paths[np.isfinite(paths).all(axis=(1, 2))]
    if not len(paths):
        return
    style |= {"colors": [color], "linewidths": width, "capstyle": "round"}
    if is_dense(len(paths)):  # One broken line, since each path has a fixed cost.
        broken = np.pad(paths, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
        for part in np.array_split(broken, len(paths) // 1000):
            flat = part.reshape(-1, paths.shape[2])
            ax.plot(*flat.T, color=color, lw=width, alpha=style.get("alpha"), rasterized=True)
    elif ax.name == "3d":
        segments = Line3DCollection(paths, **style)  # type: ignore[no-untyped-call]
        ax.add_collection(segments, autolim=False)
    else:
        ax.add_collection(LineCollection(list(paths), **style))


def wireframe(
    ax: Any, shape: Floats, pairs: Indices, color: Any, zorder: float = 3, scale: float = 1
) -> None:
    """`scale` is below 1 where a shape has little room."""
    scale *= float(np.clip((20 / len(shape)) ** 0.4, 0.25, 1))
    lines(ax, shape[pairs], color, max(1.3 * scale, 0.5), zorder=zorder)
    dots(ax, shape, color, 4.5 * scale, zorder=zorder)


def size_in_points(ax: Any) -> Floats:
    size: Floats = ax.get_position(original=True).size * ax.figure.bbox.size * 72 / ax.figure.dpi
    return size


def _free_sides(ax: Any, points: Floats, labels: list[str], equal: bool) -> list[tuple[str, str]]:
    """For each label, the side of its point where it hides least, and leaves the axes least."""
    room = size_in_points(ax)
    scales = room / (1.1 * np.maximum(np.ptp(points, axis=0), 1e-300))
    at = (points - (points.min(axis=0) + points.max(axis=0)) / 2) * (
        scales.min() if equal else scales
    )
    sizes = _NAME_SIZE * np.array([[width_in_ems(f" {label}"), 1.1] for label in labels])
    shifts = np.array([[-(ha == "right"), -(va == "top")] for ha, va in _SIDES])
    lows = at[:, np.newaxis] + shifts * sizes[:, np.newaxis]
    highs = lows + sizes[:, np.newaxis]
    chosen, rows = np.zeros(len(at), np.intp), np.arange(len(at))
    for index in np.tile(rows, 3):  # Later passes undo the worst of the early choices.
        others = rows != index
        low = np.r_[lows[rows, chosen][others], at[others] - 2, [-room / 2]]
        high = np.r_[highs[rows, chosen][others], at[others] + 2, [room / 2]]
        common = np.minimum(highs[index, :, None], high) - np.maximum(lows[index, :, None], low)
        areas = np.maximum(common, 0).prod(axis=2)
        chosen[index] = np.argmin((areas[:, :-1].sum(axis=1) - areas[:, -1]).round(6))
    return [_SIDES[side] for side in chosen]


def annotate(ax: Any, points: Floats, names: Iterable[Any], what: str, equal: bool = True) -> None:
    """`equal` says whether the axes will have one unit."""
    labels = [text(name) for name in names]
    if len(labels) != len(points):
        raise ValueError(f"{what} must have {len(points)} values, got {len(labels)}.")
    seen = np.flatnonzero(np.isfinite(points).all(axis=1))
    sides = [_SIDES[0]] * len(seen)
    if ax.name != "3d" and 1 < len(seen) <= _MOST_PLACED:
        sides = _free_sides(ax, points[seen], [labels[i] for i in seen], equal)
    for index, (ha, va) in zip(seen, sides, strict=True):
        words = f" {labels[index]}" if ha == "left" else f"{labels[index]} "
        ax.text(*points[index], words, size=_NAME_SIZE, ha=ha, va=va, zorder=5, **literal(words))


def equal_aspect(ax: Any, points: Floats, *, bare: bool = False) -> None:
    """Give every axis the same unit. `bare` hides the scales, where they mean nothing."""
    if ax.name != "3d":
        ax.autoscale_view()
        ax.set_aspect("equal", adjustable="box" if bare else "datalim")
    else:
        flat = points.reshape(-1, 3)
        low, high = np.nanmin(flat, axis=0), np.nanmax(flat, axis=0)
        spans = 1.05 * np.maximum(high - low, 0.25 * (high - low).max() or 1.0)
        limits = (low + high)[:, None] / 2 + spans[:, None] * [-0.5, 0.5]
        ax.set(xlim=limits[0], ylim=limits[1], zlim=limits[2])
        ax.set_box_aspect(spans, zoom=1.1 if bare else 0.9)
        for axis, span in zip((ax.xaxis, ax.yaxis, ax.zaxis), spans, strict=True):
            axis.set_major_locator(MaxNLocator(max(2, round(5 * span / spans.max()))))
    if bare:
        ax.set_axis_off()
