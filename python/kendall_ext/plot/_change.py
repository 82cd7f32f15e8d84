"""How one shape turns into another."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .. import _core
from .._geometry import maps
from .._geometry.shapes import preshape
from .._support.arrays import Floats, Indices, as_floats
from .._support.parameters import integer, number
from . import _canvas, _pose
from ._colors import ACCENT, FAINT, INK, PALE
from ._stage import VIEWS, Stage, view_axes
from ._text import text

_POINTS_PER_CELL = 6


def _steps(values: ArrayLike, name: str) -> Floats:
    steps = as_floats(values, name).reshape(-1)
    if not len(steps) or not np.isfinite(steps).all():
        raise ValueError(f"{name} must be one or more finite numbers.")
    return steps


def facing(
    shapes: Floats, base: Floats, pose: ArrayLike | None, magnify: float, allow_reflection: bool
) -> tuple[Floats, Floats]:
    """The base as a preshape in its pose, and the shapes on it, `magnify` times as far from it."""
    if not np.isfinite(number(magnify, "magnify")):
        raise ValueError(f"magnify must be finite, got {magnify}.")
    base = preshape(base)
    base = base @ _pose.turn_for(base, pose, allow_reflection)
    turned = maps.align(shapes, base, allow_reflection=allow_reflection)
    return base + magnify * (turned - base), base


def draw_over(stage: Stage, shapes: Floats, base: Floats, pairs: Indices, scale: float) -> Axes:
    """Each shape in its column, over a faint copy of the base."""
    for shape, column in zip(shapes, stage.columns, strict=True):
        for panel in column:
            _canvas.wireframe(stage.ax, panel(base), pairs, PALE, 1, scale)
            _canvas.wireframe(stage.ax, panel(shape), pairs, INK, 3, scale)
    result: Axes = stage.finish()
    return result


def series(
    shapes: ArrayLike,
    captions: Sequence[Any],
    links: ArrayLike | None = None,
    *,
    base: ArrayLike | None = None,
    magnify: float = 1.0,
    pose: ArrayLike | None = None,
    views: Sequence[str] | str = VIEWS,
    allow_reflection: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw shapes side by side, each over a base in grey: by default, their mean.

    ``magnify`` exaggerates their differences from it.
    """
    several = _pose.drawable(shapes, "shapes")
    if len(captions) != len(several):
        raise ValueError(f"captions must have {len(several)} values, got {len(captions)}.")
    if base is None:
        base = _pose.pose(several, allow_reflection=allow_reflection)
    shown, under = facing(several, _pose.one_shape(base, "base"), pose, magnify, allow_reflection)
    pairs = _pose.link_pairs(links, under, shapes, pose)
    stage = Stage(ax, np.concatenate([shown, under[np.newaxis]]), views, list(map(text, captions)))
    return draw_over(stage, shown, under, pairs, stage.scale)


def geodesic(
    x: ArrayLike,
    y: ArrayLike,
    links: ArrayLike | None = None,
    *,
    t: ArrayLike = (0, 0.25, 0.5, 0.75, 1),
    pose: ArrayLike | None = None,
    views: Sequence[str] | str = VIEWS,
    allow_reflection: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw the shapes at times t on the way from x (t = 0) to y (t = 1), each over x in grey."""
    start, end, times = _pose.one_shape(x, "x"), _pose.one_shape(y, "y"), _steps(t, "t")
    path = maps.geodesic(start, end, times, allow_reflection=allow_reflection)
    captions = [f"t = {times[0]:.3g}", *(f"{time:.3g}" for time in times[1:])]
    options: dict[str, Any] = {"pose": pose, "views": views, "allow_reflection": allow_reflection}
    return series(path, captions, links, base=start, ax=ax, **options)


def shapes_of_mode(
    model: Any, component: int, deviations: ArrayLike
) -> tuple[Floats, Floats, list[str]]:
    """The shapes along a component of a fitted PGA, its mean, and their captions."""
    if not all(hasattr(model, a) for a in ("mean_", "explained_variance_", "inverse_transform")):
        raise ValueError(f"model must be a fitted PGA, got {type(model).__name__}.")
    variances = model.explained_variance_
    component = integer(component, "component", minimum=0, maximum=len(variances) - 1)
    steps = _steps(deviations, "deviations")
    scores = np.zeros((len(steps), len(variances)))
    scores[:, component] = steps * np.sqrt(variances[component])
    mean = _pose.one_shape(model.mean_, "The model's mean")
    shapes = np.reshape(model.inverse_transform(scores), (len(steps), *mean.shape))
    return shapes, mean, [f"{step:+g} SD".replace("-", "−") if step else "mean" for step in steps]


def mode(
    model: Any,
    component: int = 0,
    links: ArrayLike | None = None,
    *,
    deviations: ArrayLike = (-2, 0, 2),
    pose: ArrayLike | None = None,
    views: Sequence[str] | str = VIEWS,
    ax: Axes | None = None,
) -> Axes:
    """Draw the shapes along one component of a fitted `PGA`, each over the mean in grey.

    Parameters
    ----------
    component : int
        From 0.
    deviations : sequence of float
        How many standard deviations from the mean.
    """
    shapes, mean, captions = shapes_of_mode(model, component, deviations)
    options: dict[str, Any] = {"pose": pose, "views": views, "ax": ax}
    return series(shapes, captions, links, base=mean, allow_reflection=mirrors(model), **options)


def mirrors(model: Any) -> bool:
    """Whether mirror images are one shape to a fitted model."""
    return bool(getattr(model, "allow_reflection_", getattr(model, "allow_reflection", False)))


def _ends(
    x: ArrayLike, y: ArrayLike, pose: ArrayLike | None, magnify: float, allow_reflection: bool
) -> tuple[Floats, Floats]:
    start, end = _pose.one_shape(x, "x"), _pose.one_shape(y, "y")
    if start.shape != end.shape:
        raise ValueError(f"x has shape {start.shape}, but y has {end.shape}.")
    end, start = facing(end, start, pose, magnify, allow_reflection)
    return start, end


def difference(
    x: ArrayLike,
    y: ArrayLike,
    links: ArrayLike | None = None,
    *,
    magnify: float = 1.0,
    pose: ArrayLike | None = None,
    views: Sequence[str] | str = VIEWS,
    allow_reflection: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw x with an arrow from each landmark to its place in y, once they are superimposed.

    ``magnify`` lengthens the arrows.
    """
    start, end = _ends(x, y, pose, magnify, allow_reflection)
    pairs = _pose.link_pairs(links, start, pose=pose)
    stage = Stage(ax, np.array([start, end]), views)
    style: dict[str, Any] = {"arrow_length_ratio": 0.25, "linewidth": 1.2}
    if stage.ax.name != "3d":
        style = {"angles": "xy", "scale_units": "xy", "scale": 1, "width": 0.004 * stage.scale}
    for panel in stage.columns[0]:
        tails, heads = panel(start), panel(end)
        _canvas.wireframe(stage.ax, tails, pairs, FAINT, 1, stage.scale)
        stage.ax.quiver(*tails.T, *(heads - tails).T, color=ACCENT, **style)
    result: Axes = stage.finish()
    return result


def _grid(shape: Floats, axes: Floats, cell: float, margin: float) -> list[Floats]:
    """The rows and the columns of a square grid over a centred shape, in the plane of a view."""
    plane = axes[:, :2]
    low, high = (shape @ plane).min(axis=0), (shape @ plane).max(axis=0)
    counts = np.ceil((high - low + margin) / cell - 1e-9).astype(int)
    ticks = [
        middle + cell * np.linspace(-count / 2, count / 2, count * _POINTS_PER_CELL + 1)
        for middle, count in zip((low + high) / 2, counts, strict=True)
    ]
    points = np.stack(np.meshgrid(*ticks), axis=-1) @ plane.T
    return [points[::_POINTS_PER_CELL], points.transpose(1, 0, 2)[::_POINTS_PER_CELL]]


def deformation_grid(
    x: ArrayLike,
    y: ArrayLike,
    links: ArrayLike | None = None,
    *,
    magnify: float = 1.0,
    n_cells: int = 20,
    pose: ArrayLike | None = None,
    views: Sequence[str] | str = VIEWS,
    allow_reflection: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw y on a square grid over x, bent by the thin-plate spline that takes x to y.

    In 3-D each view has the grid in its own plane through the centroid.

    Parameters
    ----------
    magnify : float
        Exaggerates the difference.
    n_cells : int
        The number of cells along the longest axis.
    """
    start, end = _ends(x, y, pose, magnify, allow_reflection)
    n_cells = integer(n_cells, "n_cells", minimum=1, maximum=100)
    pairs, m = _pose.link_pairs(links, start, pose=pose), start.shape[1]
    spline = _core.ThinPlateSpline(start, end, merge_coincident=True, n_threads=0)
    if spline.rank < 2:
        raise ValueError("x is collinear, so it fixes no deformation of a grid.")
    margin = 0.15 * np.ptp(start, axis=0).max()
    cell = (np.ptp(start, axis=0).max() + margin) / n_cells
    grids = [
        [
            spline.transform(paths.reshape(-1, m), n_threads=0).reshape(paths.shape)
            for paths in _grid(start, axes, cell, margin)
        ]
        for axes in view_axes(m, views).values()
    ]
    extent = np.concatenate([end, *(paths.reshape(-1, m) for grid in grids for paths in grid)])
    stage = Stage(ax, extent, views)
    for panel, grid in zip(stage.columns[0], grids, strict=False):  # 3-D axes have one panel.
        for paths in grid:
            _canvas.lines(stage.ax, panel(paths), FAINT, 0.6 * stage.scale, zorder=1)
        _canvas.wireframe(stage.ax, panel(end), pairs, ACCENT, 3, stage.scale)
    result: Axes = stage.finish()
    return result
