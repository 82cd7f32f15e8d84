"""Removes the part of shape that follows from size."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._estimator.base import estimator, fitting
from .._estimator.transformer import ShapeTransformer
from .._support.arrays import Floats
from .._support.parameters import flag
from .samples import check_sizes_vary, group_means, levels_and_codes, shapes_at, tangent_sample


@estimator
class AllometryCorrection(ShapeTransformer):
    """Give each specimen the shape that it would have at the training set's mean size.

    It regresses the logarithms at the Fréchet mean on log centroid size, and moves each specimen
    along that slope. The results are shapes, so any estimator can follow it in a pipeline.

    Parameters
    ----------
    within_groups : bool, default=False
        Pool the slope within the classes y. Use it where classes differ in size: one slope across
        them also removes the shape difference between them.
    %(shape_parameters)s

    Attributes
    ----------
    mean_ : ndarray of shape (k, m)
    coef_ : ndarray of shape (k, m)
        The change per unit of log size, as a tangent vector at the mean.
    mean_log_size_ : float
    """

    within_groups: bool = False

    @fitting
    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Find the slope of shapes X, (n, k, m), which must have the sizes that were measured."""
        pooled = flag(self.within_groups, "within_groups")
        sample = tangent_sample(self._training_shapes(X), self._equivalence, self._threads)
        check_sizes_vary(sample.log_sizes)
        self.mean_, self.mean_log_size_ = sample.mean, float(sample.log_sizes.mean())
        sizes = sample.log_sizes - self.mean_log_size_
        if pooled:
            if y is None:
                raise ValueError(
                    "within_groups=True requires y to be passed, but the target y is None."
                )
            codes = levels_and_codes(y, "y", len(sizes))[1]
            sizes -= group_means(sizes[:, np.newaxis], codes)[codes, 0]
            check_sizes_vary(sizes, "of each class in y")
        self.coef_ = (np.einsum("i,ij->j", sizes, sample.logs) / np.sum(sizes**2)).reshape(
            self.mean_.shape
        )
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """The corrected preshapes, (n, k, m). X must be in the training set's unit of length."""
        shapes = self._new_shapes(X)
        vectors = _core.log_map(self.mean_[np.newaxis], shapes, self._equivalence, self._threads)
        sizes = np.log(_core.centroid_size(shapes, self._threads)) - self.mean_log_size_
        vectors -= sizes[:, np.newaxis, np.newaxis] * self.coef_
        return shapes_at(self.mean_, vectors, self._threads)
