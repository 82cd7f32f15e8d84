"""Specimens: as given, superimposed, and in motion."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._geometry.maps import align
from .._support.arrays import Floats, Indices, present
from .._support.parameters import integer
from . import _canvas, _pose
from ._colors import INK, PALE, Coloring
from ._stage import VIEWS, Stage


def _cloud(ax: Any, shapes: Floats, coloring: Coloring, pairs: Indices, scale: float) -> None:
    n, k, m = shapes.shape
    size = scale * float(np.clip(12 / (n * k) ** 0.2, 1.2, 5))
    alpha = float(np.clip(3 / n**0.35, 0.15, 1))
    dense = _canvas.is_dense(n * k)
    for _, members, color, marker in coloring.largest_first():
        paths = shapes[members][:, pairs].reshape(-1, 2, m)
        _canvas.lines(ax, paths, color, size / 4, alpha=alpha**2)
        _canvas.dots(ax, shapes[members], color, size, marker, alpha=alpha, rasterized=dense)


def _add_key(stage: Stage, coloring: Coloring, *, owned: bool) -> None:
    coloring.add_key(stage.ax)
    if owned and (extra := coloring.key_width()):
        width, height = stage.ax.figure.get_size_inches()
        stage.ax.figure.set_size_inches(width + extra, max(height, coloring.key_height()))


def configurations(
    X: ArrayLike,
    links: ArrayLike | None = None,
    *,
    labels: ArrayLike | None = None,
    legend_title: str | None = None,
    landmark_names: Iterable[Any] | None = None,
    views: Sequence[str] | str = VIEWS,
    n_dim: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw one or more specimens where they lie. Missing landmarks are left out.

    Parameters
    ----------
    links : array of shape (n_links, 2), optional
        Pairs of landmarks to join, from 0; ``()`` for none. By default the file's wireframe, or
        else the neighbours in the most complete specimen.
    labels : array of shape (n,), optional
        Classes or a measurement, for colours and a key.
    landmark_names : sequence of length k, optional
        Written at the first specimen; ``range(k)`` numbers the landmarks.
    views : some of "side", "top" and "front"
        How flat axes show 3-D shapes: as x and y, x and −z, and z and y.
    """
    shapes = _pose.drawable(X, "X", n_dim)
    pairs = _pose.link_pairs(links, shapes[present(shapes).sum(axis=1).argmax()], X)
    coloring, stage = Coloring(labels, len(shapes), legend_title), Stage(ax, shapes, views)
    names = None if landmark_names is None else list(landmark_names)
    for panel in stage.columns[0]:
        _cloud(stage.ax, panel(shapes), coloring, pairs, stage.scale)
        if names is not None:
            _canvas.annotate(stage.ax, panel(shapes[0]), names, "landmark_names")
    _add_key(stage, coloring, owned=ax is None)
    result: Axes = stage.finish(bare=shapes.shape[2] == 3 and stage.ax.name != "3d")
    return result


def aligned(
    X: ArrayLike,
    links: ArrayLike | None = None,
    *,
    labels: ArrayLike | None = None,
    legend_title: str | None = None,
    landmark_names: Iterable[Any] | None = None,
    pose: ArrayLike | None = None,
    views: Sequence[str] | str = VIEWS,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Superimpose specimens on their Fréchet mean, and draw the cloud with the mean in black.

    The parameters are those of `configurations`; links and names go on the mean. `pose` is a shape
    to face, by default ``plot.pose(X)``.
    """
    shapes = _pose.drawable(X, "X", n_dim)
    mean = _pose.pose(shapes, allow_reflection=allow_reflection)
    if pose is not None:
        mean = mean @ _pose.turn_for(mean, pose, allow_reflection)
    pairs = _pose.link_pairs(links, mean, X, pose)
    cloud = align(shapes, mean, allow_reflection=allow_reflection)
    coloring, stage = Coloring(labels, len(shapes), legend_title), Stage(ax, cloud, views)
    if hasattr(stage.ax, "computed_zorder"):
        stage.ax.computed_zorder = False  # Keeps the mean in front of the cloud.
    names = None if landmark_names is None else list(landmark_names)
    for panel in stage.columns[0]:
        _cloud(stage.ax, panel(cloud), coloring, pairs[:0], stage.scale)
        _canvas.wireframe(stage.ax, panel(mean), pairs, INK, scale=0.8 * stage.scale)
        if names is not None:
            _canvas.annotate(stage.ax, panel(mean), names, "landmark_names")
    _add_key(stage, coloring, owned=ax is None)
    result: Axes = stage.finish()
    return result


def clip(
    frames: ArrayLike,
    links: ArrayLike | None = None,
    *,
    n_frames: int = 8,
    views: Sequence[str] | str = "side",
    ax: Axes | None = None,
) -> Axes:
    """Draw evenly spaced frames of a clip, (T, k, m), side by side, each over the one before.

    Frames keep their place and orientation, and count from 1. Those without a detection are
    skipped. A shape from `StackFrames` is a clip after ``reshape(n_frames, k, m)``.
    """
    shapes = _pose.drawable(frames, "frames")
    count = integer(n_frames, "n_frames", minimum=1, maximum=100)
    detected = np.flatnonzero(np.nan_to_num(shapes).any(axis=(1, 2)))
    if not len(detected):
        raise ValueError("frames holds no detection: all its coordinates are 0 or NaN.")
    chosen = detected[np.unique(np.linspace(0, len(detected) - 1, count).round().astype(int))]
    shown = shapes[chosen]
    pairs = _pose.link_pairs(links, shown[present(shown).sum(axis=1).argmax()], frames)
    stage = Stage(ax, shown, views, [str(frame + 1) for frame in chosen])
    for index, column in enumerate(stage.columns):
        for panel in column:
            if index > 0:
                _canvas.wireframe(stage.ax, panel(shown[index - 1]), pairs, PALE, 1, stage.scale)
            _canvas.wireframe(stage.ax, panel(shown[index]), pairs, INK, 3, stage.scale)
    result: Axes = stage.finish()
    return result
