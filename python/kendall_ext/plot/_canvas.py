"""Axes, points, lines, colours and text, the same in 2-D and 3-D.

Axes are typed Any here because matplotlib's 3-D toolkit has no type information.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from mpl_toolkits.mplot3d.art3d import Line3DCollection
from numpy.typing import ArrayLike

from .._support.arrays import Floats, Indices, as_shapes, present

INK = "#222222"
FAINT = "#9a9a9a"
ACCENT = "#c8401e"
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # Users' text is not TeX.

_MARKERS = "os^DvP"
_LONGEST_LABEL = 40
_MOST_IN_LEGEND = 60
_MOST_VECTOR_POINTS = 5000  # More are drawn as an image, which keeps SVG and PDF files small.


def axes(ax: Any, m: int) -> Any:
    """The given axes if they suit m dimensions, or new ones."""
    if ax is None:
        from matplotlib import pyplot

        return pyplot.figure(layout="constrained").add_subplot(projection="3d" if m == 3 else None)
    if m == 2 and ax.name == "3d":
        raise ValueError("ax is 3-D, but this picture is 2-D.")
    return ax


def view(ax: Any, points: Floats) -> Floats:
    """The coordinates that the axes can show: 2-D axes show x and y of 3-D points."""
    return points if ax.name == "3d" else points[..., :2]


def drawable(X: ArrayLike, name: str, n_dim: int | None = None) -> Floats:
    """X as (n, k, 2) or (n, k, 3)."""
    shapes = as_shapes(X, name, n_dim)[0]
    if shapes.shape[2] not in (2, 3) or np.isinf(shapes).any() or not present(shapes).any():
        raise ValueError(
            f"{name} must hold finite landmarks in 2 or 3 dimensions, got shape {shapes.shape}."
        )
    return shapes


def one_shape(x: ArrayLike, name: str) -> Floats:
    shapes = drawable(x, name)
    if len(shapes) != 1:
        raise ValueError(f"{name} must be one (k, m) shape, got {len(shapes)}.")
    shape: Floats = shapes[0]
    return shape


def link_pairs(links: ArrayLike | None, k: int) -> Indices:
    pairs = np.asarray([] if links is None else links)
    if not pairs.size:
        return np.empty((0, 2), np.intp)
    if (
        pairs.shape[1:] != (2,)
        or pairs.dtype.kind not in "iu"
        or ((pairs < 0) | (pairs >= k)).any()
    ):
        raise ValueError(f"links must be pairs of landmark numbers from 0 to {k - 1}.")
    return pairs.astype(np.intp)


def text(value: Any) -> str:
    """A label on one line, of a length that leaves room for the picture."""
    words = "".join(c if c.isprintable() else " " for c in str(value))
    return words if len(words) <= _LONGEST_LABEL else words[: _LONGEST_LABEL - 1] + "…"


class Group(NamedTuple):
    name: str | None
    members: Indices
    color: Any
    marker: str


def groups(labels: ArrayLike | None, n: int) -> list[Group]:
    """The specimens of each label, with a colour and marker that differ for up to 60 labels."""
    colors = colormaps["tab10"](np.arange(10))
    if labels is None:
        return [Group(None, np.arange(n), colors[0], "o")]
    values = np.asarray(labels)
    if values.shape != (n,):
        raise ValueError(f"labels must have shape ({n},), one per specimen, got {values.shape}.")
    names, codes = np.unique(values.astype(str) if values.dtype == object else values, False, True)
    if len(names) > 10 * _MOST_IN_LEGEND:
        raise ValueError(f"labels has {len(names)} different values; give classes, not ids.")
    return [
        Group(text(name), np.flatnonzero(codes == i), colors[i % 10], _MARKERS[i // 10 % 6])
        for i, name in enumerate(names)
    ]


def largest_first(entries: Sequence[Group]) -> list[Group]:
    """The order of drawing, in which no large class hides a small one."""
    return sorted(entries, key=lambda entry: -len(entry.members))


def legend(ax: Any, entries: Sequence[Group]) -> None:
    """A legend beside the axes, unless there is nothing to name or too much."""
    if entries[0].name is None or len(entries) > _MOST_IN_LEGEND:
        return
    box = ax.legend(
        [Line2D([], [], linestyle="", marker=e.marker, color=e.color) for e in entries],
        ["label"] * len(entries),  # Set below, since a leading underscore would hide an entry.
        loc="center left",
        bbox_to_anchor=(1.12 if ax.name == "3d" else 1.01, 0.5),
        ncols=-(-len(entries) // 26),
        fontsize="small" if len(entries) <= 15 else "x-small",
        labelspacing=0.3,
        frameon=False,
    )
    for label, entry in zip(box.get_texts(), entries, strict=True):
        label.set(text=entry.name, **LITERAL)


def dots(ax: Any, points: Floats, color: Any, size: float, marker: str = "o", **style: Any) -> None:
    """Markers as one line artist, which draws far faster than a scatter collection."""
    flat = view(ax, points.reshape(-1, points.shape[-1]))
    style |= {"markersize": size, "markeredgewidth": 0, "linestyle": ""}
    ax.plot(
        *flat.T, marker=marker, color=color, rasterized=len(flat) > _MOST_VECTOR_POINTS, **style
    )


def lines(ax: Any, paths: Floats, color: Any, width: float, **style: Any) -> None:
    """Paths, (count, points, m). Those with a missing point are left out."""
    paths = view(ax, paths[np.isfinite(paths).all(axis=(1, 2))])
    if not len(paths):
        return
    style |= {"colors": [color], "linewidths": width}
    if len(paths) > _MOST_VECTOR_POINTS:  # One broken line, since each path has a fixed cost.
        broken = np.pad(paths, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
        for part in np.array_split(broken, len(paths) // 1000):
            flat = part.reshape(-1, paths.shape[2])
            ax.plot(*flat.T, color=color, lw=width, alpha=style.get("alpha"), rasterized=True)
    elif ax.name == "3d":
        segments = Line3DCollection(paths, **style)  # type: ignore[no-untyped-call]
        ax.add_collection(segments, autolim=False)
    else:
        ax.add_collection(LineCollection(list(paths), **style))


def wireframe(ax: Any, shape: Floats, pairs: Indices, color: Any, zorder: float = 3) -> None:
    lines(ax, shape[pairs], color, 1.2, zorder=zorder)
    dots(ax, shape, color, 4.5 if len(shape) <= 40 else 3, zorder=zorder)


def annotate(ax: Any, points: Floats, names: Iterable[Any], what: str) -> None:
    labels = [text(name) for name in names]
    if len(labels) != len(points):
        raise ValueError(f"{what} must have {len(points)} values, got {len(labels)}.")
    for point, label in zip(view(ax, points), labels, strict=True):
        if np.isfinite(point).all():
            ax.text(*point, f" {label}", fontsize="x-small", va="bottom", zorder=5, **LITERAL)


def equal_aspect(ax: Any, points: Floats, *, bare: bool = False) -> None:
    """Give every axis the same unit. `bare` hides the scales, where the pose is arbitrary."""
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
