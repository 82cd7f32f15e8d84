"""Kernel ridge regression that picks its own gamma, alpha and rank."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from .. import _core
from .._geometry.replicates import is_sorted, relate
from .._support.arrays import Floats, Indices
from .._support.errors import renumbered
from .._support.parameters import generator, number
from .._support.progress import task
from .._support.streams import ShapeStream
from .._support.threads import serial_blas
from .equivalence_search import EquivalenceSearch
from .held_out import Folds
from .rank import RankOptions
from .ridge_solvers import Solution, solve_by_cholesky, solve_in_span
from .span import Span, standardize
from .targets import Sample, Targets
from .tuning import Tuner, tuning_size

_EXACT_UP_TO = 2000  # For this many shapes, an exact fit takes a tenth of a second.
# The discriminant rescales its scores, so even under the heaviest ridge the span must hold most of
# the variance. In the tolerance, alpha counts as at most this many times that variance.
_HEAVIEST_RIDGE = 10
_ROUNDING_SHARE = 1e-3  # Of alpha: an error in the Gram matrix that the ridge drowns.
_MOST_REPEATS = 4096  # Enough shapes to give the mean squared distance to a few per cent.
_THREADED_FROM = 5000  # Shapes to tune on. With fewer, BLAS's threads only hinder the core's.


@dataclass(frozen=True)
class RidgeOptions:
    """The checked parameters of a ridge regression."""

    kernel: _core.Kernel  # Without a gamma, if that is "scale" or tuned.
    tunes_gamma: bool
    alpha: float | None  # None if it is tuned.
    rank: RankOptions
    random: np.random.Generator
    searched: tuple[str, ...] = ()  # The fields of the kernel's equivalence that are tuned.

    @classmethod
    def of(cls, model: Any) -> Self:
        """From an estimator with the parameters alpha, gamma, tol, n_centers and random_state."""
        gamma, alpha = model.gamma, model.alpha
        if isinstance(gamma, str) and gamma not in ("auto", "scale"):
            raise ValueError(f"gamma must be 'auto', 'scale' or a number, got {gamma!r}.")
        if not (alpha == "auto" if isinstance(alpha, str) else 0 < number(alpha, "alpha") < np.inf):
            raise ValueError(f"alpha must be 'auto' or a positive number, got {alpha!r}.")
        kernel = model._kernel("scale" if isinstance(gamma, str) else gamma)
        return cls(
            kernel,
            tunes_gamma=gamma == "auto" and kernel.is_stationary,
            alpha=None if isinstance(alpha, str) else float(alpha),
            rank=RankOptions.of(model, _EXACT_UP_TO),
            random=generator(model.random_state),
            searched=getattr(model, "_searched", ()),
        )

    @property
    def tunes(self) -> bool:
        return self.alpha is None or self.tunes_gamma or bool(self.searched)


class RidgeFit(NamedTuple):
    """The function ``kernel(X, centers) @ solution.coefficients + solution.intercept``."""

    centers: Floats
    kernel: _core.Kernel
    alpha: float
    solution: Solution
    sample: Sample | None  # The shapes that the solution's predictions are for, if any.


class RidgeProblem:
    """The training set, and the part of it that is held in memory."""

    def __init__(self, stream: ShapeStream, targets: Targets, options: RidgeOptions) -> None:
        self.stream, self.targets, self.options = stream, targets, options
        present = np.flatnonzero(targets.weights)
        self.n, self.n_threads = len(present), stream.n_threads
        if options.rank.is_exact(self.n):
            options.rank.require_matrices(self.n, 1)
        self.seed = int(options.random.integers(2**63))
        self.indices = targets.draw(options.rank.sample_size(self.n), options.random, present)
        self.shapes = stream.take(self.indices)
        self.weights = targets.weights[self.indices]

    def fit_kernel(self, kernel: _core.Kernel) -> _core.Kernel:
        """Fills in gamma and the divisor, for shapes that are repeated as their weights say."""
        shapes, ends = self.shapes, np.cumsum(self.weights)
        if np.ptp(self.weights) > 0:
            whole = not (self.weights % 1).any() and ends[-1] <= _MOST_REPEATS
            size = int(ends[-1]) if whole else max(len(shapes), _MOST_REPEATS)
            shapes = shapes[np.searchsorted(ends, (np.arange(size) + 0.5) * (ends[-1] / size))]
        return _core.fit_kernel(shapes, kernel, self.n_threads)

    def related(self, known: Indices | None) -> Indices:
        """Codes for the shapes in memory, equal for those that are held out together."""
        if len(self.indices) < 2:
            raise ValueError("Holding a specimen out needs at least two, but X has 1 sample.")
        known, labels = (
            None if a is None else a[self.indices] for a in (known, self.targets.labels)
        )
        equivalence = self.options.kernel.equivalence
        ordered = labels is None and is_sorted(self.targets.values[self.indices])
        with renumbered(self.indices):
            return relate(
                self.shapes, known, labels, equivalence, self.n_threads, sorted_by_value=ordered
            ).codes

    def sample(self, codes: Indices, rows: Indices | slice = slice(None)) -> Sample:
        """Some of the shapes in memory, in the folds that `codes` gives for all of those."""
        folds, indices = Folds(codes[rows]), self.indices[rows]
        if folds.sizes[0] == len(indices):
            raise ValueError(
                "groups and the copies in X leave one group, but holding one out needs two."
            )
        columns = self.targets.columns(self.targets.values[indices])
        return Sample(indices, self.shapes[rows], columns, self.weights[rows], folds)

    def tuner(self, codes: Indices) -> Tuner:
        size, options = tuning_size(self.n), self.options
        drawn = self.targets.draw(size, generator(self.seed % 2**32), self.indices)
        sample = self.sample(codes, np.searchsorted(self.indices, drawn))
        return Tuner(self.targets, sample, options.alpha, options.rank, self.seed, self.n_threads)

    def find_span(self, kernel: _core.Kernel, alpha: float) -> Span | None:
        return self.options.rank.find_span(
            kernel,
            self.shapes,
            self.weights,
            self.n,
            self.targets.fewest_centers,
            lambda span: min(alpha, _HEAVIEST_RIDGE * span.variance()),
            self.seed,
            self.n_threads,
        )

    def solve(self, kernel: _core.Kernel, alpha: float, sample: Sample | None) -> RidgeFit:
        """The fit to all shapes, with held-out predictions for a sample of all those in memory."""
        targets = self.targets
        columns = sample.targets if sample else targets.columns(targets.values[self.indices])
        span = self.find_span(kernel, alpha)
        if span is None:
            self.options.rank.require_matrices(self.n, 1)
            K = _core.kernel_matrix(self.shapes, None, kernel, self.n_threads)
            folds = sample.folds if sample else None
            solution = solve_by_cholesky(K, columns, alpha, targets.centered, folds, self.weights)
            return RidgeFit(self.shapes, kernel, alpha, solution, sample)
        whitening = span.whitening()
        if len(self.indices) == self.n:
            moments = span.sample_moments(columns)
        else:
            rest = (targets.values, targets.columns, targets.weights, _ROUNDING_SHARE * alpha)
            moments = span.stream_moments(whitening, self.stream, *rest)
            standardize(span.features, moments.means, self.weights)
        solution = solve_in_span(span.features, whitening, moments, alpha, targets.centered, sample)
        return RidgeFit(self.shapes[span.pivots], kernel, alpha, solution, sample)


def fit_ridge(
    stream: ShapeStream,
    targets: Targets,
    known: Indices | None,
    options: RidgeOptions,
    *,
    hold_out: bool,
) -> RidgeFit:
    """Tune and fit. With `hold_out`, the result has a sample and held-out predictions for it."""
    problem = RidgeProblem(stream, targets, options)
    kernel = problem.fit_kernel(options.kernel)
    alpha, sample = options.alpha or 0.0, None
    if hold_out or options.tunes:
        codes = problem.related(known)
        sample = problem.sample(codes) if hold_out else None
    if options.tunes:
        tuner = problem.tuner(codes)
        with task("Tuning"), serial_blas(len(tuner.sample.shapes) < _THREADED_FROM):
            if options.searched:
                search = EquivalenceSearch(tuner, options.kernel, options.tunes_gamma)
                kernel = problem.fit_kernel(
                    options.kernel.with_equivalence(search.run(options.searched))
                )
            kernel, alpha, *_ = tuner.choose(kernel, options.tunes_gamma)
    return problem.solve(kernel, alpha, sample)
