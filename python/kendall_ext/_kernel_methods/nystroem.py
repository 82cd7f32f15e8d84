"""Explicit features that approximate the kernel."""

from dataclasses import field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from .. import _core
from .._estimator.base import KernelEstimator, estimator, fitting
from .._support.arrays import Floats
from .._support.parameters import Seed, generator, integer
from .._support.streams import subsample
from .._support.threads import serial_below
from .expansion import Expansion, expansion_of
from .rank import SAMPLE_SIZE
from .spectra import rounding_noise, significant_eigenpairs


@estimator
class ShapeNystroem(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KernelEstimator):
    """Turn shapes into vectors whose inner products approximate the kernel, for any linear model.

    The features are ``kernel(X, centres) @ kernel(centres, centres)^(−1/2)``, for centres drawn
    from the training shapes (Williams & Seeger 2001). Fitting reads at most 20,000 of them.

    Parameters
    ----------
    n_components : int, default=100
        The number of centres and features; fewer if there are fewer training shapes.
    random_state : int, Generator or None, default=0
    %(kernel_parameters)s

    Attributes
    ----------
    shapes_ : ndarray of shape (n_components, k, m)
        The centres.
    component_indices_ : ndarray of shape (n_components,)
        Their positions in the training set.
    """

    n_components: int = field(default=100, kw_only=False)
    gamma: float | str = "scale"
    random_state: Seed = 0

    @fitting
    @serial_below(2000)
    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Draw the centres from shapes X, (n, k, m)."""
        stream, random = self._training_stream(X), generator(self.random_state)
        count = integer(self.n_components, "n_components", minimum=1, maximum=SAMPLE_SIZE)
        indices = subsample(len(stream), SAMPLE_SIZE, random)
        chosen = subsample(len(indices), count, random)
        _core.require_memory(40.0 * len(chosen) ** 2, f"A fit with n_components={count}")
        sample = stream.take(indices)
        centers = sample[chosen]
        kernel = _core.fit_kernel(sample, self._kernel(self.gamma), self._threads)
        K = _core.kernel_matrix(centers, None, kernel, self._threads)
        values, vectors = significant_eigenpairs(K, rounding_noise(K))
        self._keep_kernel(kernel)
        self.shapes_, self.intercept_ = centers, np.zeros(len(K))
        self.dual_coef_ = vectors / np.sqrt(values) @ vectors.T
        self.component_indices_ = indices[chosen]
        return self

    def _compile(self) -> Expansion:
        return expansion_of(self)

    @property
    def _n_features_out(self) -> int:
        return len(self.shapes_)

    def transform(self, X: ArrayLike) -> Floats:
        """The features, (n, n_components)."""
        return self._by_blocks(lambda *block: self._compiled(*block), X)
