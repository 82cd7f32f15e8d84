"""Flat coordinates for shapes."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from .. import _core
from .._estimator.base import ShapeEstimator, estimator, fitting
from .._support.arrays import Floats, as_rows
from .._support.iteration import mean_options, warn_unless


@estimator
class TangentSpace(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ShapeEstimator):
    """Flat coordinates at the Fréchet mean, on which any scikit-learn model can run.

    A shape's row is its `log_map` at the training mean, flattened to x1, y1, z1, x2, …. Its length
    is the Riemannian distance from the mean.

    Parameters
    ----------
    tol, max_iter : float and int, default=1e-10 and 1000
        See `frechet_mean`.
    %(shape_parameters)s

    Attributes
    ----------
    mean_ : ndarray of shape (k, m)
    n_iter_ : int
    """

    tol: float = 1e-10
    max_iter: int = 1000

    @fitting
    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the mean of shapes X, (n, k, m)."""
        options = mean_options(self.tol, self.max_iter, self._equivalence)
        found = _core.frechet_mean(self._training_shapes(X), None, options, self._threads)
        self.mean_, self.n_iter_ = found.mean, found.n_iter
        warn_unless(found.converged, "The Fréchet mean")
        return self

    @property
    def _n_features_out(self) -> int:
        return self.mean_.size

    def transform(self, X: ArrayLike) -> Floats:
        """The coordinates of shapes X, (n, k·m)."""
        shapes = self._new_shapes(X)
        base = self.mean_[np.newaxis]
        vectors = _core.log_map(base, shapes, self._equivalence, self._threads)
        return vectors.reshape(len(vectors), -1)

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """The preshapes, (n, k, m), that have coordinates X."""
        self._require_fitted()
        vectors = as_rows(X, self.mean_.size).reshape(-1, *self.mean_.shape)
        return _core.exp_map(self.mean_[np.newaxis], vectors, self._threads)
