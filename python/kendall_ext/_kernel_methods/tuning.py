"""Kernel ridge regression that picks its gamma and alpha by held-out predictions."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._geometry.replicates import is_sorted, relate
from .._support.arrays import Floats, Indices
from .._support.parameters import generator, number
from .._support.streams import ShapeStream, subsample
from .held_out import Folds
from .low_rank import SAMPLE_SIZE, Span, center_count, require_matrices
from .ridge_solvers import Solution, Spectrum, exact_spectrum, solve_by_cholesky

_GAMMAS = (0.02, 0.15, 1.0)  # Times "scale": from nearly linear to the usual width.
_NARROW_GAMMAS = (4.0, 16.0)  # Tried while each step clearly gains, or nothing is learnt yet.
_CLEAR_GAIN = 0.9  # A narrow kernel overfits easily, so it must cut the loss to this share.
_ALPHAS = np.logspace(3, -5, 17)  # Times the variance in the kernel's space. Ties go to the first.
_MOST_DECOMPOSED = 1500  # An eigendecomposition costs about 25 Cholesky factorisations.


@dataclass(frozen=True)
class RidgeOptions:
    """The checked parameters of a ridge regression."""

    kernel: _core.Kernel  # Without a gamma, if that is "scale" or tuned.
    tunes_gamma: bool
    alpha: float | None  # None if it is tuned.
    n_centers: int | None
    random: np.random.Generator
    method: str  # What messages call the estimator.

    @classmethod
    def of(cls, model: Any) -> Self:
        """From an estimator with the parameters alpha, gamma, n_centers and random_state."""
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
            n_centers=model.n_centers,
            random=generator(model.random_state),
            method=type(model).__name__,
        )

    @property
    def tunes(self) -> bool:
        return self.alpha is None or self.tunes_gamma


class Targets(ABC):
    """What is regressed on the shapes, and how predictions of it are judged."""

    values: NDArray[Any]  # One row for each training shape.
    columns: Callable[[NDArray[Any]], Floats]  # Some of those rows as a matrix. Sent to workers.
    labels: Indices | None = None  # Each training shape's class, if the targets are classes.
    centered = True  # Whether the regression has an intercept.

    @abstractmethod
    def losses(self, sample: "Sample") -> Callable[[Floats, Floats], list[float]]:
        """The function that scores each fit, from what `Spectrum.predictions` gives."""

    @abstractmethod
    def chance(self, sample: "Sample") -> float:
        """The loss of predictions that ignore the shapes."""

    def draw(self, size: int, random: np.random.Generator) -> Indices:
        """About `size` specimens to tune on."""
        return subsample(len(self.values), size, random)


@dataclass
class Sample:
    """Training shapes for which held-out predictions are made."""

    indices: Indices
    shapes: Floats
    targets: Floats
    folds: Folds


class _Choice(NamedTuple):
    loss: float
    kernel: _core.Kernel
    alpha: float
    spectrum: Spectrum


class RidgeFit(NamedTuple):
    """The function ``kernel(X, centers) @ solution.coefficients + solution.intercept``."""

    centers: Floats
    kernel: _core.Kernel
    alpha: float
    solution: Solution
    sample: Sample | None  # The shapes that the solution's predictions are for, if any.


@dataclass
class _Problem:
    stream: ShapeStream
    targets: Targets
    known: Indices | None  # The groups that were given, or that ids imply.
    options: RidgeOptions

    def related(self, indices: Indices, shapes: Floats) -> Indices:
        """Codes for these training shapes, equal for those that are held out together."""
        if len(indices) < 2:
            raise ValueError("Holding a specimen out needs at least two, but X has 1 sample.")
        known, labels = (
            None if a is None else a[indices] for a in (self.known, self.targets.labels)
        )
        equivalence = self.options.kernel.equivalence
        ordered = labels is None and is_sorted(self.targets.values[indices])
        n_threads = self.stream.n_threads
        return relate(shapes, known, labels, equivalence, n_threads, sorted_by_value=ordered).codes

    def sample(self, indices: Indices, shapes: Floats, codes: Indices) -> Sample:
        folds = Folds(codes)
        if folds.sizes[0] == len(indices):
            raise ValueError(
                "groups and the copies in X leave one group, but holding one out needs at least two."
            )
        _core.require_memory(40.0 * folds.sizes.max() ** 2, "Holding out the largest group")
        return Sample(indices, shapes, self.targets.columns(self.targets.values[indices]), folds)

    def choose(
        self, first: _core.Kernel, sample: Sample, decompose: Callable[[_core.Kernel], Spectrum]
    ) -> _Choice:
        """The kernel and ridge strength whose held-out predictions have the least loss."""
        fixed = self.options.alpha
        score, chance = self.targets.losses(sample), self.targets.chance(sample)

        def best_with(factor: float | None) -> _Choice:
            kernel = first if factor is None else first.with_scale(factor * (first.gamma or 1))
            spectrum = decompose(kernel)
            variance = max(spectrum.values.sum() / spectrum.n, 1e-8)
            alphas = variance * _ALPHAS if fixed is None else np.array([fixed])
            predictions = spectrum.predictions(alphas, sample.targets, sample.folds)
            losses = [loss for some in predictions for loss in score(*some)]
            best = np.argmin(losses)
            return _Choice(losses[best], kernel, float(alphas[best]), spectrum)

        if not self.options.tunes_gamma:
            return best_with(None)
        best = best_with(_GAMMAS[0])
        for factor in _GAMMAS[1:] + _NARROW_GAMMAS:
            choice = best_with(factor)
            clearly = choice.loss < _CLEAR_GAIN * best.loss
            if clearly or (factor in _GAMMAS and choice.loss < best.loss):
                best = choice
            del choice  # A spectrum is large.
            learnt = best.loss < _CLEAR_GAIN * chance
            if factor >= _GAMMAS[-1] and learnt and not clearly:
                break
        return best


def _fit_in_span(problem: _Problem, hold_out: bool) -> RidgeFit:
    stream, targets, options = problem.stream, problem.targets, problem.options
    count, n_threads = center_count(options.n_centers, len(stream)), stream.n_threads
    indices = targets.draw(SAMPLE_SIZE, options.random)
    shapes = stream.take(indices)
    centers = shapes[subsample(len(shapes), count, options.random)]
    kernel, alpha = _core.fit_kernel(shapes, options.kernel, n_threads), options.alpha or 0.0
    sample = spectrum = None
    if hold_out or options.tunes:
        sample = problem.sample(indices, shapes, problem.related(indices, shapes))
    if sample and options.tunes:

        def decompose(candidate: _core.Kernel) -> Spectrum:
            span = Span(candidate, centers, n_threads)
            return span.of_sample(shapes, sample.targets, targets.centered)

        _, kernel, alpha, spectrum = problem.choose(kernel, sample, decompose)
    if spectrum is None or len(indices) < len(stream):
        del spectrum  # Its memory is needed for the pass.
        span, checked = Span(kernel, centers, n_threads), shapes if hold_out else shapes[:1]
        spectrum = span.of_stream(
            stream, checked, targets.values, targets.columns, targets.centered
        )
    if sample and hold_out:
        solution = spectrum.solve(alpha, sample.targets, sample.folds)
        return RidgeFit(centers, kernel, alpha, solution, sample)
    solution = Solution(*spectrum.expansion(alpha), np.empty(0), np.empty(0))
    return RidgeFit(centers, kernel, alpha, solution, None)


def _fit_exactly(problem: _Problem, hold_out: bool) -> RidgeFit:
    targets, options = problem.targets, problem.options
    n, n_threads = len(problem.stream), problem.stream.n_threads
    require_matrices(n, 1, options.method)
    shapes = problem.stream.whole()
    kernel, alpha = _core.fit_kernel(shapes, options.kernel, n_threads), options.alpha or 0.0
    codes = problem.related(np.arange(n), shapes) if hold_out or options.tunes else np.arange(n)
    if options.tunes:
        indices = targets.draw(_MOST_DECOMPOSED, options.random)
        sample = problem.sample(indices, shapes[indices], codes[indices])

        def decompose(candidate: _core.Kernel) -> Spectrum:
            K = _core.kernel_matrix(sample.shapes, None, candidate, n_threads)
            return exact_spectrum(K, sample.targets, targets.centered)

        _, kernel, alpha, spectrum = problem.choose(kernel, sample, decompose)
        if len(indices) == n:
            solution = spectrum.solve(alpha, sample.targets, sample.folds)
            return RidgeFit(shapes, kernel, alpha, solution, sample)
    everyone = problem.sample(np.arange(n), shapes, codes) if hold_out else None
    K = _core.kernel_matrix(shapes, None, kernel, n_threads)
    columns, folds = targets.columns(targets.values), everyone.folds if everyone else None
    solution = solve_by_cholesky(K, columns, alpha, targets.centered, folds)
    return RidgeFit(shapes, kernel, alpha, solution, everyone)


def fit_ridge(
    stream: ShapeStream,
    targets: Targets,
    known: Indices | None,
    options: RidgeOptions,
    *,
    hold_out: bool,
) -> RidgeFit:
    """Tune and fit. With `hold_out`, the result has a sample and held-out predictions for it."""
    fit = _fit_exactly if options.n_centers is None else _fit_in_span
    return fit(_Problem(stream, targets, known, options), hold_out)
