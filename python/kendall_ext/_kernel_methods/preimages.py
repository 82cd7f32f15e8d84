"""Answers as shapes: from scores and clusters back to landmark configurations."""

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import Floats, Indices, as_floats
from .._estimator.base import KernelEstimator


def _rough_mean(shapes: Floats, allow_reflection: bool, n_threads: int) -> Floats:
    """A (1, k, m) target to turn shapes toward. Any central shape serves, converged or not."""
    options = _core.MeanOptions(1e-4, 10, allow_reflection)
    return _core.procrustes_mean(shapes, True, options, n_threads)[0][np.newaxis]


def group_means(
    shapes: Floats, labels: Indices, allow_reflection: bool, sized: bool, n_threads: int
) -> Floats:
    """The Fréchet mean of each group, all facing one way; `sized` gives each its members' size."""
    counts = np.bincount(labels)
    groups = np.split(shapes[np.argsort(labels, kind="stable")], np.cumsum(counts)[:-1])
    options = _core.MeanOptions(1e-10, 1000, allow_reflection)
    means = np.array([_core.frechet_mean(group, None, options, n_threads)[0] for group in groups])
    target = _rough_mean(means, allow_reflection, n_threads)
    means = _core.align(means, target, True, allow_reflection, n_threads)
    if sized:
        log_sizes = np.bincount(labels, np.log(_core.centroid_size(shapes, n_threads))) / counts
        means *= np.exp(log_sizes)[:, np.newaxis, np.newaxis]
    return means


class PreimageMixin(KernelEstimator):
    """``inverse_transform`` by regressing the superimposed training shapes on their scores.

    Few points of the kernel's space are images of shapes, and a search for the nearest image
    sticks at training specimens. The regression is smooth, gives the shape to expect for given
    scores, and is exact for the training shapes once the scores span them.
    """

    def _fit_preimages(self, shapes: Floats, scores: Floats, *, orthogonal: bool = False) -> None:
        """`orthogonal` promises scores with mean zero and orthogonal columns."""
        n, mirror = len(shapes), self.allow_reflection
        target = _rough_mean(shapes, mirror, self._threads)
        aligned = _core.align(shapes, target, True, mirror, self._threads)
        sized = self.size_weight > 0
        log_sizes = np.log(_core.centroid_size(shapes, self._threads)) if sized else np.zeros(n)
        table = np.column_stack([aligned.reshape(n, -1), log_sizes])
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
        # One row for each score; the columns are the k·m coordinates and the log size.
        self.preimage_coef_ = slopes
        self.preimage_intercept_ = mean - origin @ slopes

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """The shapes to expect for scores X: (n, k, m), or (k, m) for a single row of scores.

        They are centred and face one way. They have unit size, unless `size_weight` makes size
        part of the model.
        """
        self._require_fitted()
        scores, width = as_floats(X, "X"), len(self.preimage_coef_)
        if scores.ndim not in (1, 2) or scores.shape[-1] != width or scores.size == 0:
            raise ValueError(f"X must be scores of shape (n, {width}), got {scores.shape}.")
        with np.errstate(over="ignore", invalid="ignore"):
            table = np.atleast_2d(scores) @ self.preimage_coef_ + self.preimage_intercept_
            sizes = np.exp(table[:, -1])
        usable = np.isfinite(table).all(axis=1) & (sizes > 0) & (sizes < np.inf)
        if not usable.all():
            raise ValueError(f"X is NaN, infinity or too large in row {np.argmin(usable)}.")
        landmarks = np.ascontiguousarray(table[:, :-1]).reshape(-1, self.n_landmarks_, self.n_dim_)
        shapes = _core.preshape(landmarks, False, self._threads)
        shapes *= sizes[:, np.newaxis, np.newaxis]
        return shapes if scores.ndim == 2 else shapes[0]
