"""Principal geodesic analysis."""

from dataclasses import field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from .. import _core
from .._estimator.base import ShapeEstimator, estimator, fitting
from .._support.arrays import Floats, as_rows
from .._support.iteration import mean_options, warn_unless
from .._support.parameters import integer, member


@estimator
class PGA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ShapeEstimator):
    """The main modes of shape variation, as geodesics through the Fréchet mean μ.

    Parameters
    ----------
    n_components : int, optional
        By default all: n − 1, or the dimension of shape space if that is less.
    method : {"tangent", "exact"}
        "tangent" is PCA of the logarithms at μ. "exact" picks each direction in turn to maximise
        the summed squared distance from μ of the shapes' nearest points on Exp_μ(span of the
        directions so far). The two differ only for widely spread shapes.
    tol, max_iter : float and int, default=1e-10 and 1000
        When to stop the search for the mean, and for each exact direction.
    %(shape_parameters)s

    Attributes
    ----------
    mean_ : ndarray of shape (k, m)
    components_ : ndarray of shape (n_components, k, m)
        Orthonormal tangent vectors at the mean. Each one's sign makes the training score of the
        largest magnitude positive.
    explained_variance_ : ndarray of shape (n_components,)
        What each component adds to the summed squared distance from the mean, over n − 1.
    explained_variance_ratio_ : ndarray of shape (n_components,)
        The same as a share of the shapes' own summed squared distance from the mean.
    n_components_, n_iter_ : int
    """

    n_components: int | None = field(default=None, kw_only=False)
    method: str = "tangent"
    tol: float = 1e-10
    max_iter: int = 1000

    @property
    def _method(self) -> _core.PgaMethod:
        return member(self._as_fitted("method"), "method", _core.PgaMethod)

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    @fitting
    def _fit(self, X: ArrayLike) -> Floats:
        wanted = self.n_components
        count = 0 if wanted is None else integer(wanted, "n_components", minimum=1)
        search = mean_options(self.tol, self.max_iter, self._equivalence)
        fit = _core.fit_pga(self._training_shapes(X), count, self._method, search, self._threads)
        self.mean_, self.components_, self.n_iter_ = fit.mean, fit.components, fit.n_iter
        self.explained_variance_ = fit.explained_variance
        self.explained_variance_ratio_ = fit.explained_variance / fit.total_variance
        self.n_components_ = len(fit.components)
        warn_unless(fit.converged, "PGA", stacklevel=5)
        return fit.scores

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the mean and the components of shapes X, (n, k, m)."""
        self._fit(X)
        return self

    def fit_transform(self, X: ArrayLike, y: object = None, **fit_params: Any) -> Floats:
        """Fit, and return the scores of X."""
        return self._fit(X, **fit_params)

    def transform(self, X: ArrayLike) -> Floats:
        """The scores, (n, n_components), in radians.

        They are the coordinates of each shape's logarithm, or for "exact" of its nearest point.
        """
        shapes = self._new_shapes(X)
        mean = self.mean_[np.newaxis]
        return _core.pga_scores(
            mean, self.components_, self._method, self._equivalence, shapes, self._threads
        )

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """The preshapes, (n, k, m), that have the scores X, (n, n_components)."""
        self._require_fitted()
        scores = as_rows(X, self.n_components_)
        return _core.pga_shapes(self.mean_[np.newaxis], self.components_, scores, self._threads)
