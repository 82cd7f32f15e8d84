"""Specimens, as given and superimposed."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._geometry.maps import align, frechet_mean
from .._support.arrays import Floats
from . import _canvas


def principal_pose(shape: Floats) -> Floats:
    """The rotation that lays a shape's longest axis along x and its shortest along the last."""
    rotation: Floats = np.linalg.svd(shape - shape.mean(axis=0), len(shape) < shape.shape[1])[2].T
    rotation *= np.where(np.diag(rotation) < 0, -1, 1)
    rotation[:, -1] *= np.sign(np.linalg.det(rotation))
    return rotation


def _cloud(ax: Any, shapes: Floats, labels: ArrayLike | None, links: ArrayLike | None) -> None:
    n, k, _ = shapes.shape
    pairs = _canvas.link_pairs(links, k)
    groups = _canvas.groups(labels, n)
    size = float(np.clip(12 / (n * k) ** 0.2, 1.2, 5))
    alpha = float(np.clip(3 / n**0.35, 0.15, 1))
    for _, members, color, marker in _canvas.largest_first(groups):
        paths = shapes[members][:, pairs].reshape(-1, 2, shapes.shape[2])
        _canvas.lines(ax, paths, color, size / 4, alpha=alpha**2)
        _canvas.dots(ax, shapes[members], color, size, marker, alpha=alpha)
    _canvas.legend(ax, groups)


def configurations(
    X: ArrayLike,
    links: ArrayLike | None = None,
    *,
    labels: ArrayLike | None = None,
    landmark_names: Iterable[Any] | None = None,
    n_dim: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw one or more specimens where they lie. Missing landmarks are left out.

    Parameters
    ----------
    links : array of shape (n_links, 2), optional
        Pairs of landmarks to join, from 0.
    labels : array of shape (n,), optional
        Classes, for colours and a legend.
    landmark_names : sequence of length k, optional
        Written at the first specimen; ``range(k)`` numbers the landmarks.
    """
    shapes = _canvas.drawable(X, "X", n_dim)
    canvas: Axes = _canvas.axes(ax, shapes.shape[2])
    _cloud(canvas, shapes, labels, links)
    if landmark_names is not None:
        _canvas.annotate(canvas, shapes[0], landmark_names, "landmark_names")
    _canvas.equal_aspect(canvas, shapes)
    return canvas


def aligned(
    X: ArrayLike,
    links: ArrayLike | None = None,
    *,
    labels: ArrayLike | None = None,
    landmark_names: Iterable[Any] | None = None,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Superimpose specimens on their Fréchet mean, and draw the cloud with the mean in black.

    The mean's longest axis lies along x. The parameters are those of `configurations`; links and
    names go on the mean.
    """
    shapes = _canvas.drawable(X, "X", n_dim)
    pairs = _canvas.link_pairs(links, shapes.shape[1])
    mean = frechet_mean(shapes, tol=1e-6, allow_reflection=allow_reflection)
    mean = mean @ principal_pose(mean)
    cloud = align(shapes, mean, allow_reflection=allow_reflection)
    canvas: Axes = _canvas.axes(ax, shapes.shape[2])
    if hasattr(canvas, "computed_zorder"):
        canvas.computed_zorder = False  # Keeps the mean in front of the cloud.
    _cloud(canvas, cloud, labels, None)
    _canvas.wireframe(canvas, mean, pairs, _canvas.INK)
    if landmark_names is not None:
        _canvas.annotate(canvas, mean, landmark_names, "landmark_names")
    _canvas.equal_aspect(canvas, cloud)
    return canvas
