"""Principal components within a span of centres, for kernel PCA and k-means on many shapes."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._support.arrays import Floats, Indices
from .._support.streams import ShapeStream, subsample
from .rank import RankOptions
from .span import Span, gram_of, standardize
from .spectra import significant_eigenpairs

# Leading components need no factorisation of the kernel matrix, so it pays for as long as it is
# small: 1.2 GB for this many shapes.
_EXACT_UP_TO = 12_000
_ROUNDING_SHARE = (
    1e-10  # Of the total sum of squares: an error in the Gram matrix that is harmless.
)


class Drawn(NamedTuple):
    """The shapes that are held in memory, and their span unless the fit is exact."""

    indices: Indices
    shapes: Floats
    kernel: _core.Kernel
    span: Span | None


class Components(NamedTuple):
    """The features ``kernel(X, centers) @ whitening.T``, and their principal axes."""

    centers: Floats
    whitening: Floats
    means: Floats
    values: Floats  # Each component's sum of squares, falling.
    axes: Floats  # One column for each that is wanted.
    scores: Floats  # Of the shapes in memory.


def rank_options(model: Any) -> RankOptions:
    return RankOptions.of(model, _EXACT_UP_TO)


def draw(
    stream: ShapeStream,
    kernel: _core.Kernel,
    options: RankOptions,
    count: int | None,
    random: np.random.Generator,
) -> Drawn:
    """Fit the kernel, and find a span that gives `count` leading variances to within tol.

    Randomly pivoted centres lower each by about what they leave out, divided by their number.
    Without a count, tol is the share of all variance that may be left out.
    """
    n, n_threads = len(stream), stream.n_threads
    if options.is_exact(n):
        options.require_matrices(n, 1)
    indices = subsample(n, options.sample_size(n), random)
    shapes = stream.take(indices)
    kernel = _core.fit_kernel(shapes, kernel, n_threads)
    if options.is_exact(n):
        return Drawn(indices, shapes, kernel, None)

    @cache  # More centres would raise it only a little.
    def least_variance(span: Span) -> float:
        means = span.means()
        covariance = gram_of(span.features) / len(shapes) - np.outer(means, means)
        values = significant_eigenpairs(covariance, 0.0)[0]
        return float(values[:count].min(initial=span.variance()))

    def unit(span: Span) -> float:
        return span.rank * least_variance(span) if count else span.variance()

    seed, weights = int(random.integers(2**63)), np.ones(len(shapes))
    span = options.find_span(kernel, shapes, weights, n, 2 * (count or 0), unit, seed, n_threads)
    return Drawn(indices, shapes, kernel, span)


def components(span: Span, count: int | None, stream: ShapeStream | None) -> Components:
    """Those of all shapes of the stream, or else of the sample. The span is used up."""
    whitening, size = span.whitening(), len(span.shapes)
    if stream is None or len(stream) == size:
        moments = span.sample_moments(np.empty((size, 0)))
    else:
        n = len(stream)
        rest = (np.empty((n, 0)), np.asarray, np.ones(n), _ROUNDING_SHARE * n * span.variance())
        moments = span.stream_moments(whitening, stream, *rest)
        standardize(span.features, moments.means, span.weights)
    values, vectors = significant_eigenpairs(moments.gram, -np.inf)
    axes, centers = vectors[:, :count], span.shapes[span.pivots]
    return Components(centers, whitening, moments.means, values, axes, span.features.T @ axes)
