"""How a data set's shapes lie in its pictures, and which of their landmarks are joined."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from .._geometry.maps import frechet_mean
from .._geometry.shapes import preshape
from .._support.arrays import Floats, Indices, as_shapes, present

_MOST_AVERAGED = 2000  # Specimens. More would not move the mean by a line's width.
_MOST_JOINED = 300  # Landmarks. More show the surface by themselves.
# A mirror image this near, beside the width across the mirror, marks a plane of symmetry.
_SYMMETRIC = 0.25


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


def turn_toward(shape: Floats, target: Floats, allow_reflection: bool = False) -> Floats:
    """The matrix R that brings the centred ``shape @ R`` nearest the target."""
    left, _, right = np.linalg.svd(shape.T @ target)
    if not allow_reflection:
        left[:, -1] *= np.sign(np.linalg.det(left @ right))
    rotation: Floats = left @ right
    return rotation


def _anatomical_axes(shape: Floats) -> Floats:
    """The rotation that lays a 3-D shape's length along x and its width along z.

    Landmarks crowd on a skull's face and base, so the crowded ends go left and down.
    """
    axes = np.linalg.eigh(shape.T @ shape)[1][:, ::-1]
    points = shape @ axes
    tree = KDTree(points)
    gaps = [np.mean(tree.query(points * (1 - 2 * np.eye(3)[axis]))[0]) for axis in range(3)]
    asymmetry = np.divide(gaps, np.maximum(np.abs(points).mean(axis=0), 1e-12))
    across = int(asymmetry.argmin()) if asymmetry.min() < _SYMMETRIC else 2
    plane = np.delete(axes, across, axis=1)
    plane *= np.where(((shape @ plane) ** 3).sum(axis=0) < 0, -1, 1)
    return np.column_stack([plane, np.cross(*plane.T)])


def pose(X: ArrayLike, *, allow_reflection: bool = False, n_dim: int | None = None) -> Floats:
    """The mean shape of X as its pictures should show it. Pass it to each of them as `pose`.

    In 2-D it lies as most specimens were digitised. In 3-D its length is along x, and its plane of
    symmetry, if it has one, is that of x and y. Specimens with gaps are not used.
    """
    shapes = drawable(X, "X", n_dim)
    usable = present(shapes).all(axis=1) & np.ptp(shapes, axis=1).any(axis=1)
    shapes = shapes[usable] if usable.any() else shapes  # Otherwise the mean names the fault.
    shapes = shapes[:: -(-len(shapes) // _MOST_AVERAGED)]
    mean = frechet_mean(shapes, tol=1e-6, allow_reflection=allow_reflection)
    if shapes.shape[2] == 3:
        return mean @ _anatomical_axes(mean)
    lying = preshape(shapes).reshape(len(shapes), -1)
    most_usual = lying[(lying @ lying.sum(axis=0)).argmax()]
    usual = lying[lying @ most_usual > 0].mean(axis=0).reshape(mean.shape)
    return mean @ turn_toward(mean, usual, allow_reflection)


def turn_for(shape: Floats, wanted: ArrayLike | None, allow_reflection: bool) -> Floats:
    """The matrix that takes a centred shape to a `pose` argument, or by default to its own."""
    target = pose(shape) if wanted is None else one_shape(wanted, "pose")
    if target.shape != shape.shape or not np.isfinite(target).all():
        raise ValueError(f"pose must be a complete {shape.shape} shape, got {target.shape}.")
    return turn_toward(shape, target, allow_reflection)


def _neighbours(shape: Floats) -> Indices:
    """The relative neighbourhood graph (Toussaint 1980): no third point is nearer to both ends."""
    if len(shape) > _MOST_JOINED:
        return np.empty((0, 2), np.intp)
    apart = cdist(shape, shape)
    detour = np.array([np.maximum(row, apart).min(axis=1) for row in apart])
    # The slack keeps both of two links that mirror each other, whatever the rounding.
    return np.argwhere(np.triu(apart <= (1 + 1e-9) * detour, 1))


def _default_links(source: Any, curves: Any, get_shape: Callable[[], Floats]) -> Indices:
    """Curves, and a file's wireframe. Without one, neighbours that no curves connect are joined."""
    curves = getattr(source, "curve_indices", ()) if curves is None else curves
    along = [pair for curve in curves for pair in pairwise(curve)]
    if own := list(getattr(source, "wireframe", ())):
        return np.array([*own, *along], np.intp)
    shape = get_shape()
    seen = np.flatnonzero(np.isfinite(shape).all(axis=1))
    near = seen[_neighbours(shape[seen])]
    pairs, k = link_pairs(along, shape), len(shape)
    part = connected_components(coo_array((np.ones(len(pairs)), tuple(pairs.T)), (k, k)))[1]
    return np.concatenate([pairs, near[part[near[:, 0]] != part[near[:, 1]]]])


def wireframe(
    X: ArrayLike,
    *,
    curves: Sequence[Sequence[int]] | None = None,
    allow_reflection: bool = False,
    n_dim: int | None = None,
) -> Indices:
    """The links to draw for X, (n_links, 2): its curves, and its file's wireframe or neighbours.

    `curves` lists the landmarks along each, by default the file's. Up to 300 landmarks, two are
    neighbours if no third is nearer to both in the mean shape, and no curves connect them.
    """
    return _default_links(
        X, curves, lambda: pose(X, allow_reflection=allow_reflection, n_dim=n_dim)
    )


def link_pairs(
    links: ArrayLike | None, shape: Floats, source: Any = None, pose: ArrayLike | None = None
) -> Indices:
    """A `links` argument. By default the source's file has them, or else they join neighbours:
    in the `pose` argument, so that all pictures agree, or without one in this shape."""
    if links is None:
        links = _default_links(
            source, None, lambda: shape if pose is None else one_shape(pose, "pose")
        )
    pairs, k = np.asarray(links), len(shape)
    if not pairs.size:
        return np.empty((0, 2), np.intp)
    if (
        pairs.shape[1:] != (2,)
        or pairs.dtype.kind not in "iu"
        or ((pairs < 0) | (pairs >= k)).any()
    ):
        raise ValueError(f"links must be pairs of landmark numbers from 0 to {k - 1}.")
    return pairs.astype(np.intp)
