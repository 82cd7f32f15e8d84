"""A surface that follows its landmarks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from numpy.typing import ArrayLike

from .. import _core
from .._morphometrics.meshes import as_meshes
from .._support.arrays import Floats, Indices
from . import _canvas, _pose
from ._change import facing, mirrors, shapes_of_mode
from ._colors import GRADIENT
from ._stage import VIEWS, Panel, Stage

_LIGHT = np.array([-0.3, 0.4, 0.87])  # From the reader's upper left.
_AMBIENT = 0.45  # The brightness of a face that the light only grazes.
_MOST_CELLS = 200  # Along a mesh. Finer detail is below a panel's resolution in print.


def _coarsened(vertices: Floats, faces: Indices) -> tuple[Floats, Indices]:
    """Vertex clustering (Rossignac and Borrel 1993): those in one cell of a grid become one."""
    cells = (vertices - vertices.min(axis=0)) / np.ptp(vertices, axis=0).max() * _MOST_CELLS
    keys = np.ravel_multi_index(tuple(cells.astype(np.intp).T), (_MOST_CELLS + 1,) * 3)
    _, merged, counts = np.unique(keys, return_inverse=True, return_counts=True)
    sums = np.column_stack([np.bincount(merged, column) for column in vertices.T])
    faces = merged[faces]
    return sums / counts[:, np.newaxis], faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def _paint(ax: Any, panel: Panel, vertices: Floats, faces: Indices, colors: Floats) -> None:
    """Lit faces, from the farthest to the nearest."""
    corners = (vertices @ panel.axes)[faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    lit = np.abs(normals @ _LIGHT) / np.maximum(np.linalg.norm(normals, axis=1), 1e-300)
    shaded = colors[:, :3] * np.minimum(_AMBIENT + (1 - _AMBIENT) * lit, 1)[:, np.newaxis]
    order = np.argsort(corners[..., 2].sum(axis=1))
    polygons: Any = corners[order, :, :2] + panel.offset
    style: dict[str, Any] = {"linewidths": 0, "antialiaseds": False, "rasterized": True}
    ax.add_collection(PolyCollection(polygons, facecolors=shaded[order], **style), autolim=False)


def warped_mesh(
    model: Any,
    mesh: Any,
    landmarks: ArrayLike,
    component: int = 0,
    *,
    deviations: ArrayLike = (-2, 2),
    pose: ArrayLike | None = None,
    views: Sequence[str] | str = VIEWS,
    ax: Axes | None = None,
) -> Axes:
    """Draw a surface along one component of a fitted `PGA`, coloured by how far it has moved.

    Thin-plate splines take the mesh to the mean shape, and from there to each deviation. Far from
    any landmark the surface is an extrapolation.

    Parameters
    ----------
    mesh : path, trimesh.Trimesh or (vertices, faces)
    landmarks : array of shape (k, 3)
        The model's landmarks on that mesh, in its coordinates.
    """
    shapes, mean, captions = shapes_of_mode(model, component, deviations)
    source = _pose.one_shape(landmarks, "landmarks")
    if mean.shape[1] != 3 or source.shape != mean.shape:
        raise ValueError(
            f"A mesh needs the same 3-D landmarks as the model, whose mean is {mean.shape}; "
            f"landmarks is {source.shape}."
        )
    ((vertices, faces),) = as_meshes([mesh], 1)
    if not faces.size or faces.min() < 0 or faces.max() >= len(vertices):
        raise ValueError(f"mesh must have faces that name vertices from 0 to {len(vertices) - 1}.")
    if not np.isfinite(vertices).all() or not np.ptp(vertices, axis=0).any():
        raise ValueError("mesh must have finite vertices that do not all coincide.")
    shapes, mean = facing(shapes, mean, pose, 1.0, mirrors(model))
    vertices, faces = _coarsened(vertices, faces)

    def warp(start: Floats, end: Floats, points: Floats) -> Floats:
        spline = _core.ThinPlateSpline(start, end, merge_coincident=True, n_threads=0)
        return spline.transform(points, n_threads=0)

    at_mean = warp(source, mean, vertices)
    surfaces = np.array([warp(mean, shape, at_mean) for shape in shapes])
    moved = 100 * np.linalg.norm(surfaces - at_mean, axis=2) / np.ptp(at_mean, axis=0).max()
    scale = ScalarMappable(Normalize(0, moved.max() or 1), GRADIENT)
    stage = Stage(ax if ax is None else _canvas.axes(ax), surfaces, views, captions)
    for surface, distances, column in zip(surfaces, moved, stage.columns, strict=True):
        colors = scale.to_rgba(distances[faces].mean(axis=1))
        for panel in column:
            _paint(stage.ax, panel, surface, faces, colors)
    bar = stage.ax.inset_axes((1.02, 0.25, 0.025, 0.5))
    stage.ax.figure.colorbar(scale, cax=bar, label="Displacement (% of length)")
    result: Axes = stage.finish()
    return result
