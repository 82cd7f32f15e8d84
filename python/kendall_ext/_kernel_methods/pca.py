"""Principal components in the kernel's space."""

from dataclasses import field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import blas
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from .. import _core
from .._estimator.base import KernelEstimator, estimator, fitting
from .._support.arrays import Floats
from .._support.lapack import leading_eigenpairs
from .._support.parameters import Seed, choice, generator, integer
from .._support.streams import ShapeStream
from .._support.threads import serial_below
from .components import Drawn, components, draw, rank_options
from .expansion import Expansion, expansion_of
from .preimages import fit_preimages, preimages
from .rank import RankOptions
from .span import Span
from .spectra import double_center, largest_entry_signs, rounding_noise

_SOLVERS = ("auto", "dense", "truncated")


def _lanczos(K: Floats, count: int, start: Floats) -> tuple[Floats, Floats] | None:
    """The leading eigenpairs of the centred matrix, or None if the iteration fails.

    Centring the vectors leaves K untouched, and each product reads only half of it.
    """

    def multiply(vector: Floats) -> Floats:
        product: Floats = blas.dsymv(1.0, K.T, vector - vector.mean())
        product -= product.mean()
        return product

    operator = LinearOperator(K.shape, multiply, dtype=np.float64)
    try:
        values, vectors = eigsh(operator, count, which="LA", v0=start, tol=1e-12, maxiter=100)
    except ArpackError:
        return None
    return values[::-1], vectors[:, ::-1]


@estimator
class ShapeKernelPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KernelEstimator):
    """Kernel principal component analysis of shapes.

    Each component's sign makes its largest training score positive.

    Parameters
    ----------
    n_components : int, optional
        By default, all with a variance above rounding. Any beyond those are zero.
    eigen_solver : {"auto", "dense", "truncated"}
        "truncated" finds only the leading components, by Lanczos iteration and to the same
        accuracy. "auto" uses it for a few components of many shapes.
    %(components_tol)s
    %(n_centers)s
    random_state : int, Generator or None, default=0
        Seeds the iteration, or the choice of centres.
    %(kernel_parameters)s

    Attributes
    ----------
    eigenvalues_ : ndarray of shape (n_components,)
        Of the centred kernel matrix, as in scikit-learn's ``KernelPCA``.
    explained_variance_, explained_variance_ratio_ : ndarray of shape (n_components,)
        The variance of the scores, with divisor n − 1, and its share of the total.
    """

    n_components: int | None = field(default=None, kw_only=False)
    eigen_solver: str = "auto"
    gamma: float | str = "scale"
    tol: float = 0.02
    n_centers: int | None = None
    random_state: Seed = 0

    def _keep_components(self, values: Floats, total: float, n: int, count: int | None) -> None:
        if len(values) == 0:
            raise ValueError(f"The {n} sample(s) do not vary in the kernel's space.")
        self.eigenvalues_ = np.pad(values, (0, (count or len(values)) - len(values)))
        self.explained_variance_ = self.eigenvalues_ / (n - 1)
        self.explained_variance_ratio_ = self.eigenvalues_ / total

    def _with_zeros(self, columns: Floats) -> Floats:
        missing = len(self.eigenvalues_) - columns.shape[1]
        return np.pad(columns, ((0, 0), (0, missing))) if missing else columns

    def _fit_exact(
        self, drawn: Drawn, options: RankOptions, count: int | None, solver: str
    ) -> Floats:
        shapes, kernel, n = drawn.shapes, drawn.kernel, len(drawn.shapes)
        start = generator(self.random_state).normal(size=n)
        few = count is not None and count < n - 1
        if solver == "truncated" and count is None:
            raise ValueError("eigen_solver='truncated' needs n_components.")
        truncated = few and solver != "dense" and (solver != "auto" or n > 100 + 10 * (count or 0))
        options.require_matrices(n, 1 if truncated else 5)
        K = _core.kernel_matrix(shapes, None, kernel, self._threads)
        noise, trace = rounding_noise(K), np.trace(K)
        found = _lanczos(K, count, start) if truncated and count else None
        if found:
            means = blas.dsymv(1 / n, K.T, np.ones(n))
        else:
            options.require_matrices(n, 5)
            means = double_center(K)
            found = np.empty(count or n), np.empty((count or n, n)).T
            leading_eigenpairs(K, found[0], found[1].T)
        values, vectors = found[0][found[0] > noise], found[1][:, found[0] > noise]
        self._keep_components(values, trace - means.sum(), n, count)
        vectors = (vectors - vectors.mean(axis=0)) * largest_entry_signs(vectors)
        coefficients = self._with_zeros(vectors / np.sqrt(values))
        self.shapes_, self.dual_coef_ = shapes, np.ascontiguousarray(coefficients)
        self.intercept_ = -means @ coefficients
        scores = self._with_zeros(vectors * np.sqrt(values))
        self.preimage_coef_, self.preimage_intercept_ = fit_preimages(
            shapes, scores, self._equivalence, self._threads, orthogonal=True
        )
        return scores

    def _fit_in_span(self, stream: ShapeStream, span: Span, count: int | None) -> None:
        n, size = len(stream), len(span.shapes)
        # The variance outside the span is estimated from the sample. The centres have none.
        outside = span.left_out * size * (n - span.rank) / max(1, size - span.rank)
        noise = 1e-15 * n * _core.kernel_diagonal(span.shapes, span.kernel, self._threads).max()
        found = components(span, count, stream)
        values = found.values[found.values > noise][:count]
        self._keep_components(values, found.values.sum() + outside, n, count)
        scores = found.scores[:, : len(values)]
        signs = largest_entry_signs(scores)
        axes = self._with_zeros(found.axes[:, : len(values)] * signs)
        self.shapes_, self.dual_coef_ = found.centers, found.whitening.T @ axes
        self.intercept_ = -found.means @ axes
        self.preimage_coef_, self.preimage_intercept_ = fit_preimages(
            span.shapes, self._with_zeros(scores * signs), self._equivalence, self._threads
        )

    @fitting
    @serial_below(1500)
    def _fit(self, X: ArrayLike) -> Floats | None:
        """Returns the training scores if fitting finds them anyway."""
        stream = self._training_stream(X)
        solver = choice(self.eigen_solver, "eigen_solver", _SOLVERS)
        count, options = self.n_components, rank_options(self)
        if count is not None:
            count = min(integer(count, "n_components", minimum=1), len(stream))
            rows = options.sample_size(len(stream))
            _core.require_memory(40.0 * count * rows, f"A fit with n_components={count}")
        drawn = draw(stream, self._kernel(self.gamma), options, count, generator(self.random_state))
        self._keep_kernel(drawn.kernel)
        if drawn.span is None:
            return self._fit_exact(drawn, options, count, solver)
        self._fit_in_span(stream, drawn.span, count)
        return None

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Fit to shapes X, (n, k, m)."""
        self._fit(X)
        return self

    def fit_transform(self, X: ArrayLike, y: object = None, **fit_params: Any) -> Floats:
        """Fit, and return the scores of the training shapes."""
        scores = self._fit(X, **fit_params)
        return self._by_blocks(self._compiled, X) if scores is None else scores

    def _compile(self) -> Expansion:
        return expansion_of(self)

    @property
    def _n_features_out(self) -> int:
        return len(self.eigenvalues_)

    def transform(self, X: ArrayLike) -> Floats:
        """The scores, (n, n_components)."""
        return self._by_blocks(lambda *block: self._compiled(*block), X)

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """The shapes to expect for scores X: (n, k, m), or (k, m) for a single row of scores.

        They are centred and face one way. They have unit size, unless `size_weight` is above 0.
        """
        self._require_fitted()
        return preimages(
            X, self.preimage_coef_, self.preimage_intercept_, self.n_dim_, self._threads
        )
