"""What the discriminant and the ridge share: choosing gamma and alpha by held-out predictions."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._support.arrays import Floats, Indices
from .._estimator.base import estimator
from .held_out import Folds, encode_groups, find_replicates
from .expansion import subsample
from .low_rank import SAMPLE_SIZE, LowRankModel, Span
from .._support.parameters import generator, number
from .ridge_solvers import Solution, Spectrum, exact_spectrum, solve_by_cholesky
from .._support.streams import ShapeStream

_GAMMAS = (0.02, 0.15, 1.0)  # Times "scale".
_NARROW_GAMMAS = (4.0, 16.0)  # Tried while each step clearly gains, or nothing is learnt yet.
_CLEARLY = 0.9
_ALPHAS = np.logspace(3, -5, 17)  # Times the variance in the kernel's space. Ties go to the first.
_MOST_DECOMPOSED = 1500  # An eigendecomposition costs about 25 Cholesky factorisations.


class Targets(ABC):
    """What is regressed on the shapes, and how predictions of it are judged."""

    values: NDArray[Any]  # One row for each training shape.
    columns: Callable[[NDArray[Any]], Floats]  # Some of those rows as a matrix. Sent to workers.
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

    def most_replicates(self, indices: Indices) -> Indices:
        """For each of these specimens, the size of the largest set of replicates it may be in."""
        return np.full(len(indices), len(indices))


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


@estimator
class TunedRidge(LowRankModel):
    """Kernel ridge regression that picks its own gamma and alpha."""

    alpha: float | str = "auto"
    gamma: float | str = "auto"

    def _fixed_alpha(self) -> float | None:
        if isinstance(self.alpha, str) and self.alpha == "auto":
            return None
        if isinstance(self.alpha, str) or not 0 < number(self.alpha, "alpha") < np.inf:
            raise ValueError(f"alpha must be 'auto' or a positive number, got {self.alpha!r}.")
        return float(self.alpha)

    def _is_gamma_auto(self) -> bool:
        if isinstance(self.gamma, str) and self.gamma not in ("auto", "scale"):
            raise ValueError(f"gamma must be 'auto', 'scale' or a number, got {self.gamma!r}.")
        return isinstance(self.gamma, str) and self.gamma == "auto"

    def _tunes_gamma(self) -> bool:
        return self._is_gamma_auto() and self.kernel in ("gaussian", "laplacian")

    def _tunes(self) -> bool:
        return self._fixed_alpha() is None or self._tunes_gamma()

    def _first_kernel(self, shapes: Floats) -> _core.Kernel:
        """The kernel with the given gamma, or else with "scale"."""
        gamma = "scale" if self._is_gamma_auto() else self.gamma
        return _core.fit_kernel(shapes, self._kernel(gamma), self._threads)

    def _sample(
        self, indices: Indices, shapes: Floats, targets: Targets, groups: Indices | None
    ) -> Sample:
        if len(indices) < 2:
            raise ValueError("Holding a specimen out needs at least two, but X has 1 sample.")
        if groups is None:
            limits = targets.most_replicates(indices)
            folds = Folds(find_replicates(shapes, limits, self.allow_reflection, self._threads))
        else:
            folds = Folds(groups[indices])
            if folds.sizes[0] == len(indices):
                raise ValueError("groups puts nearly all specimens in one group.")
            _core.require_memory(40.0 * folds.sizes.max() ** 2, "Holding out the largest group")
        return Sample(indices, shapes, targets.columns(targets.values[indices]), folds)

    def _choose(
        self,
        first: _core.Kernel,
        sample: Sample,
        targets: Targets,
        decompose: Callable[[_core.Kernel], Spectrum],
    ) -> _Choice:
        """The kernel and ridge strength whose held-out predictions have the least loss."""
        fixed, score, chance = self._fixed_alpha(), targets.losses(sample), targets.chance(sample)

        def best_with(factor: float | None) -> _Choice:
            kernel = first if factor is None else self._kernel(factor * (first.gamma or 1))
            spectrum = decompose(kernel)
            variance = max(spectrum.values.sum() / spectrum.n, 1e-8)
            alphas = variance * _ALPHAS if fixed is None else np.array([fixed])
            predictions = spectrum.predictions(alphas, sample.targets, sample.folds)
            losses = [loss for some in predictions for loss in score(*some)]
            best = np.argmin(losses)
            return _Choice(losses[best], kernel, float(alphas[best]), spectrum)

        if not self._tunes_gamma():
            return best_with(None)
        best = best_with(_GAMMAS[0])
        for factor in _GAMMAS[1:] + _NARROW_GAMMAS:
            choice = best_with(factor)
            clearly = choice.loss < _CLEARLY * best.loss
            if clearly or (factor in _GAMMAS and choice.loss < best.loss):
                best = choice
            del choice  # A spectrum is large.
            learnt = best.loss < _CLEARLY * chance
            if factor >= _GAMMAS[-1] and learnt and not clearly:
                break
        return best

    def _regress(
        self, stream: ShapeStream, targets: Targets, groups: ArrayLike | None, *, hold_out: bool
    ) -> tuple[Floats, Solution, Sample | None]:
        """Fit, and record the kernel and ``alpha_``.

        Returns the expansion's shapes, the solution and, with `hold_out`, the sample that its
        predictions are for.
        """
        codes = None if groups is None else encode_groups(groups, len(stream))
        regress = self._regress_exactly if self.n_centers is None else self._regress_in_span
        return regress(stream, targets, codes, hold_out)

    def _regress_in_span(
        self, stream: ShapeStream, targets: Targets, codes: Indices | None, hold_out: bool
    ) -> tuple[Floats, Solution, Sample | None]:
        count, random = self._center_count(len(stream)), generator(self.random_state)
        indices = targets.draw(SAMPLE_SIZE, random)
        shapes = stream.take(indices)
        centers = shapes[subsample(len(shapes), count, random)]
        kernel, alpha = self._first_kernel(shapes), self._fixed_alpha() or 0.0
        sample = (
            self._sample(indices, shapes, targets, codes) if hold_out or self._tunes() else None
        )
        spectrum = None
        if sample and self._tunes():

            def decompose(candidate: _core.Kernel) -> Spectrum:
                return Span(self, candidate, centers).of_sample(
                    shapes, sample.targets, targets.centered
                )

            _, kernel, alpha, spectrum = self._choose(kernel, sample, targets, decompose)
        self._keep_kernel(kernel)
        self.alpha_ = alpha
        if spectrum is None or len(indices) < len(stream):
            del spectrum  # Its memory is needed for the pass.
            span, checked = Span(self, kernel, centers), shapes if hold_out else shapes[:1]
            spectrum = span.of_stream(
                stream, checked, targets.values, targets.columns, targets.centered
            )
        if sample and hold_out:
            return centers, spectrum.solve(alpha, sample.targets, sample.folds), sample
        return centers, Solution(*spectrum.expansion(alpha), np.empty(0), np.empty(0)), None

    def _regress_exactly(
        self, stream: ShapeStream, targets: Targets, codes: Indices | None, hold_out: bool
    ) -> tuple[Floats, Solution, Sample | None]:
        n, random = len(stream), generator(self.random_state)
        self._require_matrices(n, 1)
        shapes = stream.whole()
        kernel, alpha = self._first_kernel(shapes), self._fixed_alpha() or 0.0
        everyone = None
        if self._tunes():
            indices = targets.draw(_MOST_DECOMPOSED, random)
            sample = self._sample(indices, shapes[indices], targets, codes)

            def decompose(candidate: _core.Kernel) -> Spectrum:
                K = _core.kernel_matrix(sample.shapes, None, candidate, self._threads)
                return exact_spectrum(K, sample.targets, targets.centered)

            choice = self._choose(kernel, sample, targets, decompose)
            kernel, alpha = choice.kernel, choice.alpha
            everyone = sample if len(indices) == n else None
        self._keep_kernel(kernel)
        self.alpha_ = alpha
        if everyone:
            return shapes, choice.spectrum.solve(alpha, everyone.targets, everyone.folds), everyone
        if hold_out:
            everyone = self._sample(np.arange(n), shapes, targets, codes)
        K = _core.kernel_matrix(shapes, None, kernel, self._threads)
        columns, folds = targets.columns(targets.values), everyone.folds if everyone else None
        return shapes, solve_by_cholesky(K, columns, alpha, targets.centered, folds), everyone
