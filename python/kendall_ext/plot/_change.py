"""How one shape turns into another."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .. import _core
from .._geometry import maps
from .._geometry.shapes import preshape
from .._support.arrays import Floats, as_floats
from .._support.parameters import integer, number
from . import _canvas
from ._shapes import principal_pose

_POINTS_PER_CELL = 6


def _steps(values: ArrayLike, name: str) -> Floats:
    steps = as_floats(values, name).reshape(-1)
    if not len(steps) or not np.isfinite(steps).all():
        raise ValueError(f"{name} must be one or more finite numbers.")
    return steps


def _row(
    shapes: Floats, base: Floats, captions: Sequence[str], links: ArrayLike | None, ax: Any
) -> Axes:
    """Draw preshapes side by side, each over a faint copy of the base."""
    pairs = _canvas.link_pairs(links, len(base))
    m = base.shape[1]
    pose = principal_pose(base)
    pose[:, :2] = pose[:, 1::-1] * [-1, 1]  # Upright, so that the row is short.
    shapes, base = shapes @ pose, base @ pose
    canvas: Any = _canvas.axes(ax, m)
    if ax is None:
        canvas.figure.set_size_inches(min(2 * len(shapes) + 1, 14), 4.5 if m == 3 else 3.2)
    both = np.concatenate([shapes, base[np.newaxis]])
    offsets = 1.2 * np.ptp(both[..., 0]) * np.arange(len(shapes))[:, None] * np.eye(m)[0]
    below = (both[..., 1].min() - 0.12 * np.ptp(both[..., 1])) * np.eye(m)[1]
    for shape, offset, caption in zip(shapes, offsets, captions, strict=True):
        _canvas.wireframe(canvas, base + offset, pairs, "#cccccc", zorder=1)
        _canvas.wireframe(canvas, shape + offset, pairs, _canvas.INK)
        canvas.text(*_canvas.view(canvas, offset + below), caption, ha="center", va="top", size=9)
    _canvas.equal_aspect(canvas, shapes + offsets[:, None], bare=True)
    if canvas.name == "3d":
        canvas.set_proj_type("ortho")  # In perspective each copy is seen from another side.
        canvas.view_init(elev=60, azim=-90)
    result: Axes = canvas
    return result


def geodesic(
    x: ArrayLike,
    y: ArrayLike,
    links: ArrayLike | None = None,
    *,
    t: ArrayLike = (0, 0.25, 0.5, 0.75, 1),
    allow_reflection: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw the shapes at times t on the way from x (t = 0) to y (t = 1), each over x in grey."""
    start, end, times = _canvas.one_shape(x, "x"), _canvas.one_shape(y, "y"), _steps(t, "t")
    path = maps.geodesic(start, end, times, allow_reflection=allow_reflection)
    captions = [f"t = {times[0]:.3g}", *(f"{time:.3g}" for time in times[1:])]
    return _row(path, preshape(start), captions, links, ax)


def mode(
    model: Any,
    component: int = 0,
    links: ArrayLike | None = None,
    *,
    deviations: ArrayLike = (-2, 0, 2),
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
    if not all(hasattr(model, a) for a in ("mean_", "explained_variance_", "inverse_transform")):
        raise ValueError(f"model must be a fitted PGA, got {type(model).__name__}.")
    variances = model.explained_variance_
    component = integer(component, "component", minimum=0, maximum=len(variances) - 1)
    steps = _steps(deviations, "deviations")
    scores = np.zeros((len(steps), len(variances)))
    scores[:, component] = steps * np.sqrt(variances[component])
    mean = _canvas.one_shape(model.mean_, "The model's mean")
    shapes = np.reshape(model.inverse_transform(scores), (len(steps), *mean.shape))
    captions = [f"{step:+g} SD".replace("-", "−") if step else "mean" for step in steps]
    return _row(maps.align(shapes, mean), mean, captions, links, ax)


def _superimposed(
    x: ArrayLike, y: ArrayLike, magnify: float, allow_reflection: bool
) -> tuple[Floats, Floats]:
    """The preshape of x on its principal axes, and that of y facing it, `magnify` times as far."""
    if not np.isfinite(number(magnify, "magnify")):
        raise ValueError(f"magnify must be finite, got {magnify}.")
    ends = _canvas.one_shape(x, "x"), _canvas.one_shape(y, "y")
    start, end = maps.geodesic(*ends, [0, 1], allow_reflection=allow_reflection)
    pose = principal_pose(start)
    return start @ pose, (start + magnify * (end - start)) @ pose


def difference(
    x: ArrayLike,
    y: ArrayLike,
    links: ArrayLike | None = None,
    *,
    magnify: float = 1.0,
    allow_reflection: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw x with an arrow from each landmark to its place in y, once they are superimposed.

    ``magnify`` lengthens the arrows.
    """
    start, end = _superimposed(x, y, magnify, allow_reflection)
    pairs = _canvas.link_pairs(links, len(start))
    canvas: Axes = _canvas.axes(ax, start.shape[1])
    _canvas.wireframe(canvas, start, pairs, _canvas.FAINT, zorder=1)
    tails, heads = _canvas.view(canvas, start), _canvas.view(canvas, end)
    style: dict[str, Any] = {"arrow_length_ratio": 0.25, "linewidth": 1.2}
    if canvas.name != "3d":
        style = {"angles": "xy", "scale_units": "xy", "scale": 1, "width": 0.005}
        canvas.update_datalim(heads)
    canvas.quiver(*tails.T, *(heads - tails).T, color=_canvas.ACCENT, **style)
    _canvas.equal_aspect(canvas, np.array([start, end]))
    return canvas


def deformation_grid(
    x: ArrayLike,
    y: ArrayLike,
    links: ArrayLike | None = None,
    *,
    magnify: float = 1.0,
    n_cells: int = 20,
    allow_reflection: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw y on a square grid over x, bent by the thin-plate spline that takes x to y.

    In 3-D the grid is the plane of the two longest axes of x.

    Parameters
    ----------
    magnify : float
        Exaggerates the difference.
    n_cells : int
        The number of cells along the longest axis.
    """
    start, end = _superimposed(x, y, magnify, allow_reflection)
    n_cells = integer(n_cells, "n_cells", minimum=1, maximum=100)
    pairs = _canvas.link_pairs(links, len(start))
    spline = _core.ThinPlateSpline(start, end, merge_coincident=True, n_threads=0)
    m = start.shape[1]
    if spline.rank < 2:
        raise ValueError("x is collinear, so it fixes no deformation of a grid.")
    low, high = start[:, :2].min(axis=0), start[:, :2].max(axis=0)
    margin = 0.15 * (high - low).max()
    cell = ((high - low).max() + margin) / n_cells
    counts = np.ceil((high - low + margin) / cell - 1e-9).astype(int)
    ticks = [
        middle + cell * np.linspace(-count / 2, count / 2, count * _POINTS_PER_CELL + 1)
        for middle, count in zip((low + high) / 2, counts, strict=True)
    ]
    plane = np.pad(np.stack(np.meshgrid(*ticks), axis=-1), ((0, 0), (0, 0), (0, m - 2)))
    canvas: Axes = _canvas.axes(ax, m)
    drawn = [end]
    for paths in (plane[::_POINTS_PER_CELL], plane.transpose(1, 0, 2)[::_POINTS_PER_CELL]):
        drawn.append(spline.transform(paths.reshape(-1, m), n_threads=0))
        _canvas.lines(canvas, drawn[-1].reshape(paths.shape), _canvas.FAINT, 0.6, zorder=1)
    _canvas.wireframe(canvas, end, pairs, _canvas.ACCENT)
    _canvas.equal_aspect(canvas, np.concatenate(drawn), bare=True)
    return canvas
