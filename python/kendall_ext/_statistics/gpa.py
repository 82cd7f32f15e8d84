"""Generalised Procrustes analysis."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._estimator.base import estimator, fitting
from .._estimator.transformer import ShapeTransformer
from .._support.arrays import Floats
from .._support.iteration import mean_options, warn_unless
from .._support.parameters import flag


@estimator
class GPA(ShapeTransformer):
    """Superimpose specimens on their Procrustes mean.

    Parameters
    ----------
    scale : bool, default=True
        True finds the full Procrustes mean and gives every specimen unit centroid size. False
        finds the size-and-shape mean and keeps the sizes.
    tol : float, default=1e-10
        The gradient norm at which to stop, relative to the mean size.
    max_iter : int, default=1000
    %(shape_parameters)s

    Attributes
    ----------
    mean_ : ndarray of shape (k, m)
        Centred and facing the first specimen; of unit size if ``scale``.
    n_iter_ : int
    """

    scale: bool = True
    tol: float = 1e-10
    max_iter: int = 1000

    @fitting
    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the mean of shapes X, (n, k, m)."""
        options = mean_options(self.tol, self.max_iter, self._equivalence)
        found = _core.procrustes_mean(
            self._training_shapes(X), flag(self.scale, "scale"), options, self._threads
        )
        self.mean_, self.n_iter_ = found.mean, found.n_iter
        warn_unless(found.converged, "The Procrustes mean")
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """The specimens centred, scaled and turned to face ``mean_``, as (n, k, m)."""
        shapes = self._new_shapes(X)
        target = self.mean_[np.newaxis]
        return _core.align(
            shapes, target, self._as_fitted("scale"), self._equivalence, self._threads
        )
