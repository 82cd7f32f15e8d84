"""Answers as shapes: from scores and clusters back to landmark configurations.

Few points of the kernel's space are images of shapes, and a search for the nearest image sticks at
training specimens. So the superimposed training shapes are regressed on their scores. That is
smooth, gives the shape to expect for given scores, and is exact once the scores span the shapes.
"""

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import Floats, Indices, as_floats


def _facing_one_way(shapes: Floats, equivalence: _core.Equivalence, n_threads: int) -> Floats:
    """Unit-size shapes turned toward a rough mean, by the turns that do not count.

    Any central shape serves, converged or not.
    """
    options = _core.MeanOptions(tol=1e-4, max_iter=10, equivalence=equivalence)
    if equivalence.orientation_weight == 0:
        target = _core.procrustes_mean(shapes, True, options, n_threads).mean[np.newaxis]
        return _core.align(shapes, target, True, equivalence, n_threads)
    preshapes = _core.preshape(shapes, False, n_threads)
    if equivalence.up >= 0 and shapes.shape[2] > 1:
        level = np.arange(shapes.shape[2]) != equivalence.up
        plans = preshapes[..., level]
        left, _, right = np.linalg.svd(plans.swapaxes(1, 2) @ plans[0])
        if not equivalence.allow_reflection:
            left[..., -1] *= np.sign(np.linalg.det(left @ right))[:, np.newaxis]
        preshapes[..., level] = plans @ left @ right
    return preshapes


def _log_sizes(shapes: Floats, equivalence: _core.Equivalence, n_threads: int) -> Floats:
    """Zeros, unless size counts."""
    sized = equivalence.size_weight > 0
    return np.log(_core.centroid_size(shapes, n_threads)) if sized else np.zeros(len(shapes))


def group_means(
    shapes: Floats, labels: Indices, equivalence: _core.Equivalence, n_threads: int
) -> Floats:
    """The Fréchet mean of each group, all facing one way, with its members' size and orientation if
    those count."""
    counts = np.bincount(labels)
    groups = np.split(shapes[np.argsort(labels, kind="stable")], np.cumsum(counts)[:-1])
    options = _core.MeanOptions(tol=1e-10, max_iter=1000, equivalence=equivalence)
    means = np.array([_core.frechet_mean(group, None, options, n_threads).mean for group in groups])
    if equivalence.orientation_weight == 0:
        means = _facing_one_way(means, equivalence, n_threads)
    else:
        poses = np.zeros_like(means)
        np.add.at(poses, labels, _facing_one_way(shapes, equivalence, n_threads))
        means = _core.align(means, poses, True, equivalence, n_threads)
    log_sizes = np.bincount(labels, _log_sizes(shapes, equivalence, n_threads)) / counts
    means *= np.exp(log_sizes)[:, np.newaxis, np.newaxis]
    return means


def fit_preimages(
    shapes: Floats,
    scores: Floats,
    equivalence: _core.Equivalence,
    n_threads: int,
    *,
    orthogonal: bool = False,
) -> tuple[Floats, Floats]:
    """The slopes, one row a score, and the intercept, for the k·m coordinates and the log size.

    `orthogonal` promises scores with mean zero and orthogonal columns.
    """
    aligned = _facing_one_way(shapes, equivalence, n_threads).reshape(len(shapes), -1)
    table = np.column_stack([aligned, _log_sizes(shapes, equivalence, n_threads)])
    mean, origin = table.mean(axis=0), scores.mean(axis=0)
    table -= mean
    if orthogonal:
        squares = np.einsum("ij,ij->j", scores, scores)
        slopes = scores.T @ table / np.where(squares > 0, squares, 1)[:, np.newaxis]
    else:
        centered = scores - origin
        lengths = np.linalg.norm(centered, axis=0)
        lengths[lengths <= 1e-12 * lengths.max()] = np.inf
        centered /= lengths
        slopes = np.linalg.lstsq(centered.T @ centered, centered.T @ table, rcond=1e-13)[0]
        slopes /= lengths[:, np.newaxis]
    return slopes, mean - origin @ slopes


def preimages(X: ArrayLike, slopes: Floats, intercept: Floats, m: int, n_threads: int) -> Floats:
    """The shapes to expect for scores X: (n, k, m), or (k, m) for a single row of scores."""
    scores, width = as_floats(X, "X"), len(slopes)
    if scores.ndim not in (1, 2) or scores.shape[-1] != width or scores.size == 0:
        raise ValueError(f"X must be scores of shape (n, {width}), got {scores.shape}.")
    with np.errstate(over="ignore", invalid="ignore"):
        table = np.atleast_2d(scores) @ slopes + intercept
        sizes = np.exp(table[:, -1])
    usable = np.isfinite(table).all(axis=1) & (sizes > 0) & (sizes < np.inf)
    if not usable.all():
        raise ValueError(f"X is NaN, infinity or too large in row {np.argmin(usable)}.")
    landmarks = np.ascontiguousarray(table[:, :-1]).reshape(len(table), -1, m)
    shapes = _core.preshape(landmarks, False, n_threads)
    shapes *= sizes[:, np.newaxis, np.newaxis]
    return shapes if scores.ndim == 2 else shapes[0]
