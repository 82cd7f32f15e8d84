"""The low-rank mode: the kernel's space is replaced by the span of a few centres (Nyström).

All that a regression or a principal component analysis needs of the shapes is then a sum over
blocks, which is the same whether the blocks come from memory, a file or a cluster.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._support.arrays import Floats, Indices
from .._support.parameters import integer
from .._support.streams import ShapeStream, subsample
from .ridge_solvers import Spectrum
from .spectra import rounding_noise, significant_eigenpairs

SAMPLE_SIZE = 20_000  # Shapes that are held in memory, to tune on and to draw the centres from.

# Sums of products square the condition number. Directions below this share of the largest
# variance would hold more rounding than signal.
_SMALLEST_DIRECTION = 1e-7


def _sums(K: Floats, targets: Floats) -> Floats:
    """The products of [K, 1] with [K, targets]."""
    return np.block([[K.T @ K, K.T @ targets], [K.sum(axis=0), targets.sum(axis=0)]])


@dataclass
class BlockSums:
    """The task that sums one block. It can be pickled, and is small."""

    kernel: _core.Kernel
    centers: Floats
    shift: Floats  # Close to the columns' means. Subtracting it first saves their digits.
    columns: Callable[[NDArray[Any]], Floats] = np.asarray

    def shifted(self, shapes: Floats, n_threads: int) -> Floats:
        K = _core.kernel_matrix(shapes, self.centers, self.kernel, n_threads)
        K -= self.shift
        return K

    def __call__(self, shapes: Floats, n_threads: int, values: NDArray[Any]) -> Floats:
        return _sums(self.shifted(shapes, n_threads), self.columns(values))


class Span:
    """The span of the centres under one kernel, seen from a sample of the training shapes."""

    def __init__(self, kernel: _core.Kernel, centers: Floats, n_threads: int) -> None:
        self.n_threads = n_threads
        K = _core.kernel_matrix(centers, None, kernel, self.n_threads)
        values, vectors = significant_eigenpairs(K, rounding_noise(K))
        kept = values >= _SMALLEST_DIRECTION * values[:2][-1]  # The first is mostly the mean.
        self.whitening = vectors[:, kept] / np.sqrt(values[kept])
        self.task = BlockSums(kernel, centers, K.mean(axis=0))

    def of_sample(self, sample: Floats, targets: Floats, centered: bool) -> Spectrum:
        """The spectrum of the sample as a training set of its own."""
        K = self.task.shifted(sample, self.n_threads)
        return self._spectrum(_sums(K, targets), len(K), K, centered)

    def of_stream(
        self,
        stream: ShapeStream,
        sample: Floats,
        values: NDArray[Any],
        columns: Callable[[NDArray[Any]], Floats],
        centered: bool,
    ) -> Spectrum:
        """The spectrum of all shapes, with targets columns(values), in one pass."""
        task = replace(self.task, columns=columns)
        width = len(task.centers) + columns(values[:1]).shape[1]
        sums = stream.total(task, width, values)
        return self._spectrum(sums, len(stream), task.shifted(sample, self.n_threads), centered)

    def _spectrum(self, sums: Floats, n: int, K: Floats, centered: bool) -> Spectrum:
        """K, the sample's shifted kernel values, is overwritten."""
        r, whitening = len(self.whitening), self.whitening
        means = sums[-1] / n
        products = whitening.T @ (sums[:-1] - n * np.outer(means[:r], means))
        gram, cross = products[:, :r] @ whitening, products[:, r:]
        kernel_means, target_means = means[:r] + self.task.shift, means[r:]
        if not centered:
            mean = kernel_means @ whitening
            gram += n * np.outer(mean, mean)
            cross += n * np.outer(mean, target_means)
            kernel_means, target_means = np.zeros(r), np.zeros_like(target_means)
        values, vectors = significant_eigenpairs(gram, -np.inf)
        to_dual = whitening @ vectors
        K -= kernel_means - self.task.shift
        return Spectrum(
            n,
            centered,
            np.maximum(values, 0),
            K @ to_dual,
            to_dual,
            kernel_means,
            target_means,
            vectors.T @ cross,
        )


def require_matrices(n: int, count: float, method: str) -> None:
    """Refuse an exact fit whose `count` n×n matrices would not fit in memory."""
    _core.require_memory(8.0 * count * n * n, f"Without n_centers, an exact {method} of {n} shapes")


def center_count(n_centers: Any, n: int) -> int:
    count = min(n, integer(n_centers, "n_centers", minimum=1, maximum=SAMPLE_SIZE))
    _core.require_memory(
        8.0 * count * (4 * min(n, SAMPLE_SIZE) + 10 * count), f"A fit with n_centers={count}"
    )
    return count


def draw_span(
    stream: ShapeStream, kernel: _core.Kernel, n_centers: Any, random: np.random.Generator
) -> tuple[Indices, Floats, Span]:
    """Draw a sample, fit the kernel on it, and take the centres from it."""
    count = center_count(n_centers, len(stream))
    indices = subsample(len(stream), SAMPLE_SIZE, random)
    sample = stream.take(indices)
    centers = sample[subsample(len(sample), count, random)]
    fitted = _core.fit_kernel(sample, kernel, stream.n_threads)
    return indices, sample, Span(fitted, centers, stream.n_threads)
