"""The solver's parameters and reports."""

import warnings
from collections.abc import Sequence

from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from .. import _core
from .._estimator.base import KernelEstimator, estimator
from .._support.arrays import Floats, as_vector
from .._support.parameters import integer, number


@estimator
class SolverEstimator(KernelEstimator):
    """The base of the estimators that run the SMO solver."""

    tol: float = 1e-3
    max_iter: int | None = None
    cache_size: float = 1024
    verbose: bool = False

    def _solver(self, unit: float = 1.0) -> _core.SolverOptions:
        unset = self.max_iter is None or (isinstance(self.max_iter, int) and self.max_iter == -1)
        steps = 0 if unset else integer(self.max_iter, "max_iter", minimum=1, maximum=2**62)
        return _core.SolverOptions(
            unit * number(self.tol, "tol"), steps, number(self.cache_size, "cache_size")
        )

    def _warn_unless_converged(self, reports: Sequence[_core.SolverReport]) -> None:
        gaps = [report.gap for report in reports if not report.converged]
        if gaps:
            warnings.warn(
                f"The solver stopped at a KKT gap of {max(gaps):.3g}, above its tolerance. "
                "Raise max_iter or tol, or lower C.",
                ConvergenceWarning,
                stacklevel=5,
            )


def sample_weights(sample_weight: ArrayLike | None, n: int) -> Floats | None:
    return None if sample_weight is None else as_vector(sample_weight, "sample_weight", n)
