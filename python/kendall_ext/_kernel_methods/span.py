"""The span of a few training shapes, the centres, in place of the kernel's whole space (Nyström).

All that a regression or a principal component analysis needs of the shapes is then a sum over
blocks, which is the same whether the blocks come from memory, a file or a cluster.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._support.arrays import Floats, Indices
from .._support.progress import counted
from .._support.streams import ShapeStream
from .triangles import invert_lower, multiply_by_lower

Columns = Callable[[NDArray[Any]], Floats]

_OPERATIONS_AT_ONCE = 2**34  # Of one product: under a second, so that Ctrl-C works.
_SHAPES_FOR_SPREAD = 256  # Enough to tell how much kernel values vary.


class Moments(NamedTuple):
    """Weighted means of the features and the targets, and sums of products about those means."""

    total: float  # Of the weights.
    means: Floats
    target_means: Floats
    gram: Floats
    cross: Floats

    def about_zero(self) -> "Moments":
        """For a regression without an intercept."""
        gram = self.gram + self.total * np.outer(self.means, self.means)
        cross = self.cross + self.total * np.outer(self.means, self.target_means)
        return Moments(self.total, 0 * self.means, 0 * self.target_means, gram, cross)


def gram_of(rows: Floats) -> Floats:
    """``rows @ rows.T``."""
    step = max(1, _OPERATIONS_AT_ONCE // len(rows) ** 2)
    gram = rows[:, :step] @ rows[:, :step].T
    for first in counted(range(step, rows.shape[1], step)):
        gram += rows[:, first : first + step] @ rows[:, first : first + step].T
    return gram


def standardize(features: Floats, means: Floats, weights: Floats) -> None:
    """Turns (rank, n) features, in place, into the rows of a weighted least-squares problem."""
    features -= means[:, np.newaxis]
    if (weights != 1).any():
        features *= np.sqrt(weights)


@dataclass
class BlockSums:
    """The task that sums one block. It can be pickled, and holds no training set."""

    kernel: _core.Kernel
    centers: Floats
    shift: Floats  # Close to the kernel values' means. Subtracting it first saves their digits.
    whitening: Floats | None  # Turns kernel values into features, if that cannot wait for the sums.
    columns: Columns

    def __call__(
        self, shapes: Floats, n_threads: int, values: NDArray[Any], weights: Floats
    ) -> Floats:
        """The weighted products of [K, targets, 1] with K, and of [0, targets, 1] with 1."""
        K = _core.kernel_matrix(shapes, self.centers, self.kernel, n_threads).T
        standardize(K, self.shift, weights)
        if self.whitening is not None:
            multiply_by_lower(self.whitening, K)
        roots = np.sqrt(weights)
        sides = np.column_stack([self.columns(values) * roots[:, np.newaxis], roots])
        return np.block([[gram_of(K), K @ sides], [np.zeros(len(K)), roots @ sides]])


class Span:
    """Centres that a randomly pivoted Cholesky factorisation picks from a sample of shapes."""

    def __init__(
        self,
        kernel: _core.Kernel,
        shapes: Floats,
        weights: Floats,
        most: int,
        seed: int,
        n_threads: int,
    ) -> None:
        self.kernel, self.shapes, self.weights, self.n_threads = kernel, shapes, weights, n_threads
        self._cholesky = _core.PivotedCholesky(shapes, kernel, most, seed, weights, n_threads)

    def grow(self, rank: int, tolerance: float = 0.0) -> None:
        """Adds centres until there are `rank`, or `left_out` is at most the tolerance."""
        self._cholesky.grow(rank, tolerance, self.n_threads)

    @property
    def features(self) -> Floats:
        """The sample's coordinates in the span, (rank, n). Who overwrites them ends its growth."""
        return self._cholesky.factor

    @property
    def pivots(self) -> Indices:
        return self._cholesky.pivots

    @property
    def rank(self) -> int:
        return len(self.features)

    @property
    def left_out(self) -> float:
        """The sample's mean weighted squared distance from the span."""
        return float(np.mean(self.weights * self._cholesky.residuals))

    def means(self) -> Floats:
        means: Floats = self.features @ (self.weights / self.weights.sum())
        return means

    def variance(self) -> float:
        """The sample's mean weighted squared distance from its mean, within the span or not."""
        own = _core.kernel_diagonal(self.shapes, self.kernel, self.n_threads)
        return float(np.mean(self.weights * (own - np.square(self.means()).sum())))

    def whitening(self) -> Floats:
        """The lower triangle that turns a shape's kernel values at the centres into features."""
        return invert_lower(np.triu(self.features.take(self.pivots, axis=1)).T)

    def sample_moments(self, targets: Floats) -> Moments:
        """Those of the sample as a training set of its own. Its features are standardised."""
        means, target_means = self.means(), np.average(targets, axis=0, weights=self.weights)
        standardize(self.features, means, self.weights)
        cross = self.features @ ((targets - target_means) * np.sqrt(self.weights)[:, np.newaxis])
        return Moments(self.weights.sum(), means, target_means, gram_of(self.features), cross)

    def stream_moments(
        self,
        whitening: Floats,
        stream: ShapeStream,
        values: NDArray[Any],
        columns: Columns,
        weights: Floats,
        allowed_error: float,
    ) -> Moments:
        """Those of all shapes, with the targets columns(values), in one pass.

        Summing raw kernel values halves the work, but squares their condition number. So it is
        done only where that errs in the Gram matrix by less than is allowed.
        """
        centers, rank, origin = self.shapes[self.pivots], self.rank, self.means()
        triangle = np.triu(self.features.take(self.pivots, axis=1)).T
        some = self.features[:, :: 1 + len(self.shapes) // _SHAPES_FOR_SPREAD]
        rounding = np.finfo(float).eps * weights.sum() * (triangle @ some).var(axis=1)
        raw = rounding @ np.square(whitening).sum(axis=0) < allowed_error
        task = BlockSums(
            self.kernel, centers, triangle @ origin, None if raw else whitening, columns
        )
        sums = stream.total(task, rank + columns(values[:1]).shape[1], values, weights)
        if raw:
            multiply_by_lower(whitening, sums[:rank])
            multiply_by_lower(whitening, sums[:rank, :rank].T)
        total = sums[rank, -1]
        means, target_means = sums[:rank, -1] / total, sums[rank, rank:-1] / total
        gram = sums[:rank, :rank] - total * np.outer(means, means)
        cross = sums[:rank, rank:-1] - total * np.outer(means, target_means)
        return Moments(total, origin + means, target_means, gram, cross)
