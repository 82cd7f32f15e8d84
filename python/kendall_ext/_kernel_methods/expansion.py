"""Weighted sums of kernel values, which are the outputs of every kernel method here."""

from typing import Any

import numpy as np

from .. import _core
from .._support.arrays import Floats

_MOST_FUSED_OUTPUTS = 64  # Beyond this, BLAS multiplies faster than the fused loop.


class Expansion:
    """The function ``kernel(X, centers) @ coefficients + intercept``."""

    def __init__(
        self,
        centers: Floats,
        kernel: _core.Kernel,
        coefficients: Floats,
        intercept: Floats,
        n_threads: int,
    ) -> None:
        self.centers, self.kernel = centers, kernel
        self.coefficients, self.intercept = np.ascontiguousarray(coefficients), intercept
        self.width = 4 * len(intercept)  # The numbers that answering for one shape holds at once.
        self._fused = None
        if len(intercept) <= _MOST_FUSED_OUTPUTS:
            self._fused = _core.KernelExpansion(
                centers, kernel, self.coefficients, intercept, n_threads
            )
        else:
            self.width += len(centers)

    def __call__(self, shapes: Floats, n_threads: int) -> Floats:
        if self._fused is not None:
            return self._fused.evaluate(shapes, n_threads)
        K = _core.kernel_matrix(shapes, self.centers, self.kernel, n_threads)
        outputs = K @ self.coefficients
        outputs += self.intercept
        return outputs


def expansion_of(model: Any) -> Expansion:
    """The expansion that a fitted estimator's ``shapes_``, ``dual_coef_`` and so on describe."""
    return Expansion(
        model.shapes_, model._fitted_kernel(), model.dual_coef_, model.intercept_, model._threads
    )
