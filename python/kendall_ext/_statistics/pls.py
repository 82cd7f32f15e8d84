"""Two-block partial least squares."""

from dataclasses import field
from typing import Self, overload

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from .. import _core
from .._estimator.base import ShapeEstimator, estimator, fitting
from .._support.arrays import Floats, as_floats, as_rows
from .._support.parameters import integer, number
from .blocks import checked_shapes, second_block, warn_unless_mean


@estimator
class TwoBlockPLS(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ShapeEstimator):
    """The pairs of axes along which shapes X covary most with other shapes or numbers y.

    Each block of shapes is superimposed on its own. Numbers are centred but not scaled. The
    correlations are high even for unrelated blocks; `integration_test` says whether they are real.

    Parameters
    ----------
    n_components : int, optional
        By default every pair of axes that covaries.
    %(shape_parameters)s

    Attributes
    ----------
    x_mean_ : ndarray of shape (k, m)
    y_mean_ : ndarray of shape (k₂, m₂) or (q,)
    x_weights_, y_weights_ : ndarray of shape (n_components, *mean.shape)
        Orthonormal axes. Each pair's sign makes X's score of the largest magnitude positive.
    x_std_, y_std_ : ndarray of shape (n_components,)
        The standard deviations of the training scores.
    singular_values_, correlations_ : ndarray of shape (n_components,)
        The covariance and the correlation of each pair of scores.
    explained_covariance_ratio_ : ndarray of shape (n_components,)
        Each pair's share of the summed squared covariances between the blocks.
    n_components_ : int
    """

    n_components: int | None = field(default=None, kw_only=False)

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    @fitting
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find the axes of shapes X and of y: shapes (n, k₂, m₂), or numbers (n, q) or (n,)."""
        wanted = self.n_components
        count = 0 if wanted is None else integer(wanted, "n_components", minimum=1)
        shapes = self._training_shapes(X)
        if y is None:
            raise ValueError("TwoBlockPLS requires y to be passed, but the target y is None.")
        block = second_block(y, "y", X, self.n_dim)
        fit = _core.fit_pls(shapes, block, count, self._equivalence, self._threads)
        warn_unless_mean(fit.converged, stacklevel=5)
        self.x_mean_, self.x_weights_, self.x_std_ = fit.x.mean, fit.x.weights, fit.x.deviations
        self.y_mean_, self.y_weights_, self.y_std_ = fit.y.mean, fit.y.weights, fit.y.deviations
        self.singular_values_, self.correlations_ = fit.singular_values, fit.correlations
        self.explained_covariance_ratio_ = fit.shares
        self.n_components_ = len(fit.shares)
        return self

    def _scores(self, shapes: Floats, mean: Floats, weights: Floats) -> Floats:
        tangent = _core.PgaMethod.tangent
        return _core.pga_scores(
            mean[np.newaxis], weights, tangent, self._equivalence, shapes, self._threads
        )

    def _y_scores(self, y: ArrayLike) -> Floats:
        block = as_floats(y, "y")
        if self.y_mean_.ndim == 1:
            width = len(self.y_mean_)
            rows = as_rows(block[:, np.newaxis] if block.ndim == width == 1 else block, width, "y")
            return (rows - self.y_mean_) @ self.y_weights_.T
        k, m = self.y_mean_.shape
        if block.shape[-2:] != (k, m) or not block.size:
            raise ValueError(f"y must have shape (n, {k}, {m}) as in fit, got {block.shape}.")
        return self._scores(checked_shapes(block, "y", m), self.y_mean_, self.y_weights_)

    @overload
    def transform(self, X: ArrayLike) -> Floats: ...
    @overload
    def transform(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]: ...
    def transform(self, X: ArrayLike, y: ArrayLike | None = None) -> Floats | tuple[Floats, Floats]:
        """The scores of X, (n, n_components). With y, the scores of both blocks."""
        scores = self._scores(self._new_shapes(X), self.x_mean_, self.x_weights_)
        return scores if y is None else (scores, self._y_scores(y))

    def _with_scores(self, scores: ArrayLike, name: str, mean: Floats, weights: Floats) -> Floats:
        rows = as_rows(scores, self.n_components_, name)
        if mean.ndim == 1:
            return mean + rows @ weights
        return _core.pga_shapes(mean[np.newaxis], weights, rows, self._threads)

    @overload
    def inverse_transform(self, X: ArrayLike) -> Floats: ...
    @overload
    def inverse_transform(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]: ...
    def inverse_transform(
        self, X: ArrayLike, y: ArrayLike | None = None
    ) -> Floats | tuple[Floats, Floats]:
        """The preshapes that have the scores X. With scores y, the second block's values too."""
        self._require_fitted()
        shapes = self._with_scores(X, "X", self.x_mean_, self.x_weights_)
        if y is None:
            return shapes
        return shapes, self._with_scores(y, "y", self.y_mean_, self.y_weights_)

    def axis_shapes(self, component: int = 0, sd: float = 2.0) -> tuple[Floats, Floats]:
        """Each block at −sd and at +sd standard deviations along one pair of axes.

        The first array is (2, k, m), and the second (2, k₂, m₂) or (2, q).
        """
        self._require_fitted()
        index = integer(component, "component", minimum=0, maximum=self.n_components_ - 1)
        if not np.isfinite(number(sd, "sd")):
            raise ValueError(f"sd must be finite, got {sd}.")
        steps = np.zeros((2, self.n_components_))
        steps[:, index] = -sd, sd
        return self.inverse_transform(steps * self.x_std_, steps * self.y_std_)
