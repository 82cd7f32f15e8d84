"""The base of the kernel methods whose outputs are weighted sums of kernel values."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._support.arrays import Floats, Indices
from .._estimator.base import KernelEstimator, estimator
from .._support.parameters import Seed
from .._support.streams import ShapeStream

_SMALL_INPUT = 2**20  # Numbers. Converting this many at once costs no memory to speak of.
_MOST_FUSED_OUTPUTS = 64  # Beyond this, BLAS multiplies faster than the fused loop.


def subsample(n: int, size: int, random: np.random.Generator) -> Indices:
    """At most `size` of n indices, in order."""
    return np.arange(n) if n <= size else np.sort(random.choice(n, size, replace=False))


def largest_entry_signs(columns: Floats) -> Floats:
    """The signs that make each column's largest entry positive."""
    largest = columns[np.argmax(np.abs(columns), axis=0), np.arange(columns.shape[1])]
    return np.where(largest < 0, -1.0, 1.0)


def significant_eigenpairs(matrix: Floats, noise: float) -> tuple[Floats, Floats]:
    """The eigenvalues above `noise`, falling, and their eigenvectors as columns."""
    values, vectors = np.linalg.eigh(matrix)
    kept = np.flatnonzero(values > noise)[::-1]
    return values[kept], vectors[:, kept]


def rounding_noise(K: Floats) -> float:
    """The size of the eigenvalues that rounding alone gives a kernel matrix."""
    return 1e-15 * len(K) * float(K.diagonal().max())


def double_center(K: Floats) -> Floats:
    """Move the origin of the kernel's space to the mean, in place. Returns the column means."""
    means: Floats = K.mean(axis=0)
    K -= means
    K -= (means - means.mean())[:, np.newaxis]
    return means


def _is_large(X: Any) -> bool:
    plain = type(X) in (np.ndarray, np.memmap) and X.dtype.kind in "fiu"
    return plain and X.size > _SMALL_INPUT and X.ndim in (2, 3) and len(X) > 2


@estimator
class KernelModel(KernelEstimator):
    """A model whose outputs are ``kernel(X, shapes_) @ dual_coef_ + intercept_``."""

    random_state: Seed = 0

    def _training_stream(self, X: Any) -> ShapeStream:
        """X without converting it, if it is large. Records k and m."""
        if isinstance(X, ShapeStream):
            self._training_shapes(np.empty((1, *X.layout)))
            return X
        if _is_large(X) and (X.ndim == 3 or self.n_dim):
            self._training_shapes(X[:2])
        else:
            X = self._training_shapes(X)
        return ShapeStream(X, (self.n_landmarks_, self.n_dim_), self._threads)

    def _keep_expansion(self, shapes: Floats, coefficients: Floats, intercept: Floats) -> None:
        self.shapes_ = shapes
        self.dual_coef_ = np.ascontiguousarray(coefficients)
        self.intercept_ = intercept

    def _compile(self) -> Callable[[Floats, int], Floats]:
        shapes, kernel = self.shapes_, self._fitted_kernel()
        coefficients, intercept = self.dual_coef_, self.intercept_
        if len(intercept) <= _MOST_FUSED_OUTPUTS:
            expansion = _core.KernelExpansion(
                shapes, kernel, coefficients, intercept, self._threads
            )
            return expansion.evaluate

        def evaluate(X: Floats, n_threads: int) -> Floats:
            outputs = _core.kernel_matrix(X, shapes, kernel, n_threads) @ coefficients
            outputs += intercept
            return outputs

        return evaluate

    @property
    def _width(self) -> int:
        """The numbers that evaluating one shape holds at once."""
        n_centers, n_outputs = self.dual_coef_.shape
        return int(4 * n_outputs + (n_centers if n_outputs > _MOST_FUSED_OUTPUTS else 0))

    def _outputs(self, shapes: Floats, n_threads: int) -> Floats:
        outputs: Floats = self._compiled(shapes, n_threads)
        return outputs

    def _apply(self, task: Callable[[Floats, int], NDArray[Any]], X: ArrayLike) -> NDArray[Any]:
        """task(shapes, n_threads) on new shapes, block by block if they are many."""
        self._require_fitted()
        source: Any = X
        if _is_large(source) and source[0].size == self.n_features_in_:
            self._new_shapes(source[:2])
        else:
            source = self._new_shapes(X)
            if len(source) * self._width <= _SMALL_INPUT:
                return task(source, self._threads)
        stream = ShapeStream(source, (self.n_landmarks_, self.n_dim_), self._threads)
        return stream.map(task, self._width)
