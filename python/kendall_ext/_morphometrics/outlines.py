"""Landmarks on closed outlines."""

from dataclasses import field
from typing import Any, Self

import numpy as np

from .. import _core
from .._estimator.base import estimator, fitting
from .._estimator.transformer import ShapeTransformer
from .._support.arrays import Floats, Indices, as_floats, as_shapes
from .._support.errors import SpecimenError
from .._support.parameters import integer


@estimator
class OutlineLandmarks(ShapeTransformer):
    """Turn closed outlines into corresponding landmarks at equal arc lengths.

    Outlines may differ in their number of points, their start and their direction. Each is given
    the start and direction that bring it nearest to the training mean in Procrustes distance.

    Parameters
    ----------
    n_points : int, default=64
        The number of landmarks on each outline.
    %(shape_parameters)s

    Attributes
    ----------
    mean_ : ndarray of shape (96, m)
        The mean outline, at the resolution at which starts are matched. It starts near where the
        first training outline does, and runs the same way.
    curves_ : ndarray of shape (1, n_points + 1)
        The landmarks as one closed curve, 0, 1, …, 0, for `SlidingLandmarks`.
    """

    n_points: int = field(default=64, kw_only=False)

    @fitting
    def fit(self, X: Any, y: object = None) -> Self:
        """Find the mean of outlines X: a list of (pᵢ, m) arrays, or an (n, p, m) array."""
        n_points = integer(self.n_points, "n_points", minimum=3)
        _core.require_memory(16.0 * n_points, "The curve of n_points landmarks")
        if _is_listed(X):
            points, lengths = _join(X)
            self._training_shapes(points[np.newaxis, : lengths[0]])
        else:
            points, lengths = _unstack(self._training_shapes(X))
        self.mean_ = _core.mean_outline(points, lengths, self._equivalence, self._threads)
        self.curves_ = np.arange(n_points + 1)[np.newaxis] % n_points
        return self

    def transform(self, X: Any) -> Floats:
        """The landmarks, (n, n_points, m), on each outline in its own pose and units."""
        self._require_fitted()
        if _is_listed(X):
            points, lengths = _join(X)
        else:
            array = as_floats(X, "X")
            one_outline = array.ndim == 2 and array.shape[1] == self.n_dim_ > 1
            flat_rows = array.ndim == 2 and not one_outline
            shapes = self._new_shapes(X) if flat_rows else as_shapes(array, "X", self.n_dim_)[0]
            points, lengths = _unstack(shapes)
        if points.shape[1] != self.n_dim_:
            raise ValueError(
                f"X has {points.shape[1]} dimensions, but the training set has {self.n_dim_}."
            )
        n_points = self.curves_.shape[1] - 1
        return _core.outline_landmarks(
            points, lengths, self.mean_, n_points, self._equivalence, self._threads
        )


def _is_listed(X: Any) -> bool:
    """Whether X is a sequence of separate outlines, as a list or a column of a data frame is."""
    column = getattr(X, "dtype", None) == np.dtype(object) and X.ndim == 1
    if not (column or isinstance(X, list | tuple)) or not len(X):
        return False
    return np.asarray(next(iter(X)), dtype=object).ndim == 2


def _join(X: Any) -> tuple[Floats, Indices]:
    """The points of all outlines as one (points, m) array, and how many each has."""
    outlines = [as_floats(outline, f"X: specimen {i}") for i, outline in enumerate(X)]
    m = outlines[0].shape[1]
    for i, outline in enumerate(outlines):
        if outline.shape[1:] != (m,):
            raise SpecimenError("X", i, f"has shape {outline.shape}, where (p, {m}) is expected.")
        if len(outline) < 3:
            raise SpecimenError("X", i, f"has {len(outline)} points; an outline takes at least 3.")
    return np.concatenate(outlines), np.array([len(outline) for outline in outlines], np.intp)


def _unstack(shapes: Floats) -> tuple[Floats, Indices]:
    n, p, m = shapes.shape
    return shapes.reshape(n * p, m), np.full(n, p, np.intp)
