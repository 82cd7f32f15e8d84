"""Kernel ridge regression of numbers on shapes."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin

from .._estimator.base import KernelEstimator, estimator, fitting
from .._geometry.replicates import known_groups
from .._support.arrays import Floats, as_floats
from .._support.parameters import Seed, flag
from .._support.threads import serial_below
from .expansion import Expansion, expansion_of
from .ridge_fit import RidgeOptions, RidgeProblem, fit_ridge
from .targets import Losses, Sample, Targets, sample_weights


class _Numbers(Targets):
    """Columns of numbers, kept as (y − offset)/unit so that none of them loses digits or rules."""

    def __init__(self, y: ArrayLike | None, weights: Floats, centered: bool) -> None:
        n = len(weights)
        if y is None:
            raise ValueError("This estimator requires y to be passed, but the target y is None.")
        values = as_floats(y, "y")
        if values.ndim not in (1, 2) or len(values) != n or values.size == 0:
            raise ValueError(f"y must have shape ({n},) or ({n}, n_targets), got {values.shape}.")
        self.flat = values.ndim == 1
        values = values.reshape(n, -1)
        usable = (np.abs(values) < 1e150).all(axis=1)
        if not usable.all():
            raise ValueError(f"y is NaN, infinity or above 1e150 for specimen {np.argmin(usable)}.")
        self.centered = centered
        self.columns, self.weights = np.asarray, weights
        self.offset = weights / weights.sum() @ values * centered
        self.values = values - self.offset
        spread = weights / weights.sum() @ np.abs(self.values)
        self.unit = np.where(spread > 0, spread, 1.0)
        self.values /= self.unit

    def chance(self, sample: Sample) -> float:
        return float(np.average(np.square(sample.targets).mean(axis=1), weights=sample.weights))

    def losses(self, sample: Sample) -> Losses:
        targets = sample.targets[:, np.newaxis]
        return lambda _, held_out: np.square(held_out - targets).mean(axis=2).T


@estimator
class ShapeKernelRidge(MultiOutputMixin, RegressorMixin, KernelEstimator):
    """Predict one or several numbers from a shape by kernel ridge regression.

    It minimises Σ(y − f(x) − b)² + alpha·‖f‖².

    Parameters
    ----------
    alpha : float or "auto", default="auto"
        The ridge strength. "auto" picks the one with the least leave-one-out squared error.
    fit_intercept : bool, default=True
        Whether to fit b. Without it, this is scikit-learn's ``KernelRidge`` on the invariants.
    %(ridge_tol)s
    %(n_centers)s
    random_state : int, Generator or None, default=0
        Seeds the subsample on which a large set is tuned, and the centres.
    %(kernel_parameters)s

    Attributes
    ----------
    alpha_, gamma_ : float
        The values in use.
    shapes_ : ndarray of shape (rank, k, m)
        The centres.
    dual_coef_ : ndarray of shape (rank, n_targets)
    intercept_ : ndarray of shape (n_targets,)

    Notes
    -----
    `gamma` defaults to "auto" here, which picks a multiple of "scale" together with alpha.
    """

    fit_intercept: bool = True
    alpha: float | str = "auto"
    gamma: float | str = "auto"
    tol: float = 0.02
    n_centers: int | None = None
    random_state: Seed = 0

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}  # For metadata routing.

    def _targets(self, y: ArrayLike, weights: Floats) -> _Numbers:
        return _Numbers(y, weights, flag(self.fit_intercept, "fit_intercept"))

    @fitting
    @serial_below(700)
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Fit to shapes X, (n, k, m), and targets y, (n,) or (n, n_targets).

        Specimens with the same value in `groups` are held out together while tuning, as are those
        that `find_replicates` relates. `sample_weight` multiplies each specimen's squared error, in
        the fit and in tuning; one of weight 0 is as good as absent.
        """
        stream = self._training_stream(X)
        targets = self._targets(y, sample_weights(sample_weight, len(stream)))
        known = known_groups(X, len(stream), groups)
        ridge = fit_ridge(stream, targets, known, RidgeOptions.of(self), hold_out=False)
        self._keep_kernel(ridge.kernel)
        self.shapes_, self.alpha_ = ridge.centers, ridge.alpha
        self.dual_coef_ = np.ascontiguousarray(ridge.solution.coefficients * targets.unit)
        self.intercept_ = ridge.solution.intercept * targets.unit + targets.offset
        self.flat_output_ = targets.flat
        return self

    def _compile(self) -> Expansion:
        return expansion_of(self)

    def predict(self, X: ArrayLike) -> Floats:
        """The predictions: (n,) if y had one axis, and otherwise (n, n_targets)."""
        outputs = self._by_blocks(lambda *block: self._compiled(*block), X)
        return outputs[:, 0] if self.flat_output_ else outputs

    def _leave_one_out(self, X: ArrayLike, y: ArrayLike) -> Floats | None:
        stream, options = self._training_stream(X), RidgeOptions.of(self)
        n = len(stream)
        # A refit would tune anew, or find another divisor for a linear or polynomial kernel.
        if options.alpha is None or options.tunes or not options.kernel.is_stationary or n < 2:
            return None
        if options.rank.sample_size(n) < n:
            return None
        targets = self._targets(y, np.ones(n))
        problem = RidgeProblem(stream, targets, options)
        kernel = problem.fit_kernel(options.kernel)
        solution = problem.solve(kernel, options.alpha, problem.sample(np.arange(n))).solution
        held_out: Floats = solution.held_out * targets.unit + targets.offset
        return held_out[:, 0] if targets.flat else held_out
