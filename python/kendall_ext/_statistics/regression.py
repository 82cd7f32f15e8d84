"""Regression of shape on covariates."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from .. import _core
from .._estimator.base import ShapeEstimator, estimator, fitting
from .._geometry.maps import frechet_mean
from .._geometry.replicates import known_groups
from .._support.arrays import Floats, Indices, as_floats, as_rows, as_shapes
from .._support.errors import renumbered
from .._support.iteration import mean_options, warn_unless
from .._support.parameters import Seed
from .samples import permutations
from .units import related_units


@estimator
class GeodesicRegression(ShapeEstimator):
    """Regress shape on covariates by geodesic least squares.

    As in scikit-learn, X predicts y: here X holds the covariates and y the shapes. The model is
    ``exp_map(intercept_, Σⱼ (X[j] − covariate_mean_[j]) * coef_[j])``, and the fit minimises the
    summed squared Riemannian distance of the shapes from it.

    Parameters
    ----------
    n_permutations : int, default=0
        How many permutations to use for ``pvalue_``.
    random_state : int, Generator or RandomState, optional
    tol, max_iter : float and int, default=1e-10 and 1000
        The gradient norm, for standardised covariates, and the step count at which to stop.
    %(shape_parameters)s

    Attributes
    ----------
    intercept_ : ndarray of shape (k, m)
        The preshape at the mean of the covariates, facing the first specimen.
    coef_ : ndarray of shape (n_covariates, k, m)
        Tangent vectors at the intercept, per unit of each covariate. It is 0 for a covariate that
        is constant or determined by earlier ones.
    covariate_mean_ : ndarray of shape (n_covariates,)
    r2_ : float
        1 − Σ d²(shape, fitted) / Σ d²(shape, Fréchet mean).
    pvalue_ : float or None
        Of all covariates together, by the test of `shape_anova`: the noise may change along them,
        and related specimens count as one. None without permutations.
    residuals_ : ndarray of shape (n, k, m)
        The `residuals` of the training set. They are tangent vectors, not shapes: to remove the
        effect of size from shapes, use `AllometryCorrection`.
    n_iter_ : int
    """

    n_permutations: int = 0
    random_state: Seed = None
    tol: float = 1e-10
    max_iter: int = 1000

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = tags.input_tags.two_d_array = True
        tags.input_tags.three_d_array = False
        tags.target_tags.required = True
        return tags

    def _covariates(self, X: ArrayLike, *, reset: bool) -> Floats:
        """X as (n, p). A number or a 1-D array holds the values of a single covariate."""
        table = as_floats(X, "X")
        if table.ndim > 2:
            raise ValueError(
                f"X must hold covariates, (n,) or (n, p), not {table.shape}; the shapes are y."
            )
        if table.ndim < 2:
            X = table = table.reshape(-1, 1)
        if table.shape[1] == 0:
            raise ValueError(
                f"X has 0 feature(s) (shape={table.shape}) while a minimum of 1 is required."
            )
        validate_data(self, X, reset=reset, skip_check_array=True)  # Column names and count.
        return as_rows(table, table.shape[1])

    def _responses(self, y: ArrayLike | None, n: int) -> Floats:
        if y is None:
            raise ValueError("This estimator requires y to be passed, but the target y is None.")
        shapes = as_shapes(y, "y", self.n_dim)[0]
        if len(shapes) != n:
            raise ValueError(f"X has {n} rows, but y has {len(shapes)} specimens.")
        return shapes

    def _fitted_shapes(self, covariates: Floats) -> Floats:
        model = self.intercept_[np.newaxis], self.coef_, self.covariate_mean_
        return _core.predict_shapes(*model, covariates, self._threads)

    def _residuals(self, covariates: Floats, shapes: Floats) -> Floats:
        fitted = self._fitted_shapes(covariates)
        return _core.log_map(fitted, shapes, self._equivalence, self._threads)

    def _units(
        self, covariates: Floats, y: ArrayLike, shapes: Floats, groups: ArrayLike | None
    ) -> Indices | None:
        if not shapes.size:
            return None  # The core says what is wrong with them.
        known = known_groups(y, len(shapes), groups)
        with renumbered(range(len(shapes)), "X", "y"):
            _core.centroid_size(shapes, self._threads)
        return related_units(shapes, known, None, covariates, self._equivalence, self._threads)

    @fitting
    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit shapes y, (n, k, m), to covariates X, (n,) or (n, p).

        `groups` is equal for related specimens, as in `find_replicates`. Only ``pvalue_`` uses it.
        """
        count, seed, n_threads = permutations(
            self.n_permutations, self.random_state, self.n_jobs, optional=True
        )
        search = mean_options(self.tol, self.max_iter, self._equivalence)
        covariates = self._covariates(X, reset=True)
        shapes = self._responses(y, len(covariates))
        units = self._units(covariates, y, shapes, groups) if count else None
        fit = _core.geodesic_regression(covariates, shapes, count, seed, search, units, n_threads)
        self.intercept_, self.coef_ = fit.intercept, fit.slopes
        self.covariate_mean_ = fit.covariate_mean
        self.r2_, self.pvalue_, self.n_iter_ = fit.r_squared, fit.pvalue, fit.n_iter
        self.n_landmarks_, self.n_dim_ = self.intercept_.shape
        self.residuals_ = self._residuals(covariates, shapes)
        warn_unless(fit.converged, "The regression")
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The fitted preshapes, (n, k, m), at covariates X."""
        self._require_fitted()
        return self._fitted_shapes(self._covariates(X, reset=False))

    def _observations(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        self._require_fitted()
        covariates = self._covariates(X, reset=False)
        shapes = self._responses(y, len(covariates))
        if shapes.shape[1:] != self.intercept_.shape:
            raise ValueError(
                f"y has specimens of shape {shapes.shape[1:]}, but the training set's are "
                f"{self.intercept_.shape}."
            )
        return covariates, shapes

    def residuals(self, X: ArrayLike, y: ArrayLike) -> Floats:
        """The tangent vectors, (n, k, m), from each predicted shape to the observed one.

        They are not shapes, and no estimator should be given them; see `AllometryCorrection`.
        """
        return self._residuals(*self._observations(X, y))

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """R² on these data: 1 − Σ d²(y, predicted) / Σ d²(y, the Fréchet mean of y)."""
        covariates, shapes = self._observations(X, y)
        mirror = self._equivalence.allow_reflection
        mean = frechet_mean(shapes, allow_reflection=mirror, n_dim=self.n_dim_, n_jobs=self.n_jobs)
        total = np.sum(
            _core.log_map(mean[np.newaxis], shapes, self._equivalence, self._threads) ** 2
        )
        if total <= 1e-28 * len(shapes):
            raise ValueError("R² is undefined, since the shapes in y do not vary.")
        return float(1 - np.sum(self._residuals(covariates, shapes) ** 2) / total)
