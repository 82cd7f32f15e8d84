"""Support vector regression and novelty detection."""

from dataclasses import field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OutlierMixin, RegressorMixin

from .. import _core
from .._estimator.base import estimator, fitting
from .._estimator.labels import one_per_specimen
from .._geometry.replicates import known_groups, relate
from .._support.arrays import Floats, Indices, as_vector
from .._support.parameters import number
from .._support.progress import task
from .base import SolverEstimator, sample_weights


def _spread(y: Floats) -> float:
    """The standard deviation, or 1 for a constant."""
    width = float(y.max()) - float(y.min())
    if width == 0:
        return 1.0
    if not 1e-90 <= width <= 1e90:
        raise ValueError(f"y spans {width:.3g}; give it in units that make that 1e-90 to 1e90.")
    return float(np.std(y - y.min()))


@estimator
class SingleOutputMachine(SolverEstimator):
    """A machine whose model is one kernel expansion."""

    gamma: float | str = "scale"

    def _keep(self, shapes: Floats, fit: _core.SvmFit) -> None:
        self._keep_kernel(fit.kernel)
        self.support_ = fit.support
        self.support_vectors_ = shapes[self.support_]
        self.dual_coef_ = fit.coefficients[np.newaxis]
        self.intercept_ = np.array([fit.intercept])
        self.n_iter_ = fit.report.n_iter
        self.gap_ = fit.report.gap
        self._warn_unless_converged([fit.report])

    def _function(self) -> _core.KernelExpansion:
        return _core.KernelExpansion(
            self.support_vectors_,
            self._fitted_kernel(),
            self.dual_coef_,
            self.intercept_,
            self._threads,
        )

    def _evaluate(self, X: ArrayLike) -> Floats:
        shapes = self._new_shapes(X)
        values: Floats = self._compiled.scores(shapes, self._threads)
        return values[:, 0]


@estimator
class ShapeSVR(RegressorMixin, SingleOutputMachine):
    """Support vector regression of a number, such as age, on shape.

    `C`, `epsilon` and `tol` are in the units of y, as in LIBSVM. Left unset, the first two follow
    the spread of y, so that the default model does not depend on those units.

    Parameters
    ----------
    C : float or "scale", default="scale"
        The cost of an error beyond epsilon. "scale" is 10 standard deviations of y.
    epsilon : float or "scale", default="scale"
        Errors up to this cost nothing. "scale" is 0.1 standard deviations of y, and then `tol`
        counts in standard deviations too.
    %(solver_parameters)s
    %(kernel_parameters)s

    Attributes
    ----------
    support_, support_vectors_, dual_coef_, intercept_
        As in scikit-learn's ``SVR``. The support vectors are raw (k, m) configurations.
    C_, epsilon_, gamma_ : float
        The values in use.
    n_iter_, gap_
        The solver's steps and final KKT gap.
    """

    C: float | str = field(default="scale", kw_only=False)
    epsilon: float | str = "scale"

    @fitting
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to shapes X, (n, k, m), and numbers y. `sample_weight` multiplies each one's C."""
        shapes = self._training_shapes(X)
        targets = as_vector(one_per_specimen(y, len(shapes)), "y", len(shapes))
        weights = sample_weights(sample_weight, len(shapes))
        used = targets if weights is None or weights.max() <= 0 else targets[weights > 0]
        spread = _spread(used)
        self.C_ = 10 * spread if self.C == "scale" else number(self.C, "C")
        scaled = self.epsilon == "scale"
        self.epsilon_ = 0.1 * spread if scaled else number(self.epsilon, "epsilon")
        solver = self._solver(spread if scaled else 1.0)
        kernel = self._kernel(self.gamma)
        with task("Fitting", self.verbose):
            fit = _core.fit_svr(
                shapes,
                targets,
                kernel,
                self.C_,
                self.epsilon_,
                solver,
                weights,
                self._threads,
            )
        self._keep(shapes, fit)
        return self

    def _compile(self) -> _core.Predictor:
        return _core.regression_predictor(self._function())

    def predict(self, X: ArrayLike) -> Floats:
        """The estimate for each shape."""
        return self._evaluate(X)


@estimator
class ShapeOneClassSVM(OutlierMixin, SingleOutputMachine):
    """Tells shapes like the training ones (+1) from "none of these" (−1).

    The boundary is set from the scores that training shapes get when they are held out.

    Parameters
    ----------
    nu : float, default=0.1
        About this share of genuine new shapes lie outside. At least this share of the training
        shapes are support vectors.
    %(solver_parameters)s
    %(kernel_parameters)s

    Attributes
    ----------
    support_, support_vectors_, dual_coef_, intercept_, offset_
        As in scikit-learn's ``OneClassSVM``, but for the held-out boundary in the last two. The
        support vectors are raw (k, m) configurations.
    gamma_ : float or None
        The gamma in use.
    n_iter_, gap_
        The solver's steps and final KKT gap.
    """

    nu: float = field(default=0.1, kw_only=False)

    @fitting
    def fit(
        self,
        X: ArrayLike,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit to shapes X, (n, k, m). y is ignored.

        Specimens with the same value in `groups` are held out together, as are those that
        `find_replicates` relates.
        """
        shapes = self._training_shapes(X)
        weights = sample_weights(sample_weight, len(shapes))
        kernel, nu = self._kernel(self.gamma), number(self.nu, "nu")
        known = known_groups(X, len(shapes), groups)
        related = relate(shapes, known, None, self._equivalence, self._threads).codes
        with task("Fitting", self.verbose):
            fit = _core.fit_one_class(
                shapes, kernel, nu, self._solver(), related, weights, self._threads
            )
        self._keep(shapes, fit)
        self.offset_ = -self.intercept_
        return self

    def _compile(self) -> _core.Predictor:
        return _core.one_class_predictor(self._function())

    def decision_function(self, X: ArrayLike) -> Floats:
        """The signed distance from the boundary: negative outside."""
        return self._evaluate(X)

    def score_samples(self, X: ArrayLike) -> Floats:
        """`decision_function` plus ``offset_``: larger for more typical shapes."""
        return self._evaluate(X) + float(self.offset_[0])

    def predict(self, X: ArrayLike) -> Indices:
        """+1 inside and −1 outside."""
        shapes = self._new_shapes(X)
        inside: Indices = self._compiled.labels(shapes, self._threads)
        return 2 * inside - 1
