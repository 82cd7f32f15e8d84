"""Picks a ridge regression's gamma and alpha by held-out predictions on a sample."""

from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np

from .. import _core
from .._support.arrays import Floats
from .._support.progress import counted
from .rank import FIRST_RANK, RankOptions
from .ridge_solvers import Spectrum, exact_spectrum, span_spectrum, tangent_spectrum
from .span import Span
from .targets import Sample, Targets

GAMMAS = (0.02, 0.15, 1.0)  # Times "scale": from nearly linear to the usual width.
NARROW_GAMMAS = (4.0, 16.0)  # Tried while the narrowest so far leads, or nothing is learnt yet.
_CLEAR_GAIN = 0.9  # A narrow kernel overfits easily, so it must cut the loss to this share.
_WORTH_MORE_CENTERS = 1.01  # A narrower kernel needs more of them, so it must gain this factor.
_ALPHAS = np.logspace(3, -5, 17)  # Times the variance in the kernel's space. Ties go to the first.
_FEWEST_TUNED = 2000  # Shapes. On fewer, the choice is noticeably noisy.
_LEAST_VARIANCE = 1e-8  # Keeps the alphas above rounding if the shapes hardly vary.
_MOST_RANK = 1024  # An eigendecomposition costs about 25 Cholesky factorisations.
# The alphas lie a factor of three apart, so a span that misses tol by this factor still ranks them
# well. The first rank must meet tol itself, since the next costs little.
_LOOSER = 10
_NEARLY_PERFECT = 8  # Times the negligible loss. For classes, that is one mistake in 500.
_LINEAR = -1  # In place of a rank: a regression on the superimposed coordinates, with no kernel.
_LINEAR_ALPHAS = slice(10, None, 3)  # Only a weak ridge sees what a span leaves out.
_LITTLE_LEFT = 0.01  # Of the loss by chance. Below it, a faint signal would add nothing.
_LINEAR_LEAD = 1.05  # The factor in loss by which it must lead, for more centres to be tried.


class Trial(NamedTuple):
    """A kernel with its best ridge strength."""

    kernel: _core.Kernel
    alpha: float
    loss: float
    losses: Floats  # Of each specimen of the sample, held out. Their weighted mean is `loss`.
    rank: int
    settled: bool  # Whether a higher rank would add nothing, or is not allowed.


class Decomposition(NamedTuple):
    spectrum: Spectrum
    alphas: Floats  # Those to try.
    left_out: float  # As for a `Span`.


@dataclass
class Tuner:
    """Tries kernels on one sample. The same arguments always give the same answer."""

    targets: Targets
    sample: Sample
    alpha: float | None  # None if it is tuned.
    options: RankOptions
    seed: int
    n_threads: int

    def __post_init__(self) -> None:
        self._losses = self.targets.losses(self.sample)
        self.first_rank = max(FIRST_RANK, self.targets.fewest_centers)
        exact = self.options.is_exact(int(np.count_nonzero(self.targets.weights)))
        self.negligible = 0.0 if exact else self.targets.negligible_loss
        self.margin = 1.0 if exact else _WORTH_MORE_CENTERS

    def decompose(self, kernel: _core.Kernel, rank: int) -> Decomposition:
        """The sample's spectrum in a span of this rank, or the exact one if that is as cheap."""
        sample, centered = self.sample, self.targets.centered
        n, most = len(sample.shapes), self.options.n_centers
        if rank == _LINEAR:
            spectrum = tangent_spectrum(sample, kernel.equivalence, centered, self.n_threads)
            left_out = 0.0
        elif n <= min(2 * rank, most or n):
            K = _core.kernel_matrix(sample.shapes, None, kernel, self.n_threads)
            spectrum, left_out = exact_spectrum(K, sample, centered), 0.0
        else:
            rank = min(rank, most or rank)
            span = Span(kernel, sample.shapes, sample.weights, rank, self.seed, self.n_threads)
            span.grow(rank)
            spectrum, left_out = span_spectrum(span, sample, centered), span.left_out
        variance = (spectrum.values.sum() + n * left_out) / sample.weights.sum()
        decades = np.trunc(np.log10(sample.weights.mean()))  # The grid follows the weights' unit.
        alphas = max(variance, _LEAST_VARIANCE) * 10**decades * _ALPHAS
        alphas = alphas[_LINEAR_ALPHAS] if rank == _LINEAR else alphas
        alphas = alphas if self.alpha is None else np.array([self.alpha])
        return Decomposition(spectrum, alphas, left_out)

    def judge(self, kernel: _core.Kernel, rank: int, tried: Decomposition, losses: Floats) -> Trial:
        """The largest alpha whose loss is as good as the least, from a row of losses for each."""
        means = losses @ self.sample.weights / self.sample.weights.sum()
        best = np.argmax(means <= means.min() + self.negligible)
        alpha = float(tried.alphas[best])
        tol = self.options.tol * (_LOOSER if rank > self.first_rank else 1)
        settled = tried.left_out <= tol * alpha
        settled |= rank >= min(_MOST_RANK, self.options.n_centers or _MOST_RANK)
        return Trial(kernel, alpha, float(means[best]), losses[best], rank, settled)

    def try_kernel(self, kernel: _core.Kernel, rank: int | None = None) -> Trial:
        """The best alpha for a fitted kernel, and each specimen's held-out loss with it.

        At the first rank, the default, this is cheap, and good enough to compare kernels.
        """
        rank = rank or self.first_rank
        tried = self.decompose(kernel, rank)
        losses = [self._losses(*some) for some in tried.spectrum.predictions(tried.alphas)]
        return self.judge(kernel, rank, tried, np.concatenate(losses))

    def _leader(self, trials: list[Trial]) -> Trial:
        """The first trial that is as good as any, once the ranks are high enough to trust that.

        The trials run from wide kernels to narrow ones, and are refined in place.
        """
        while True:
            least = min(trial.loss for trial in trials) * self.margin + self.negligible
            place, best = next((i, t) for i, t in enumerate(trials) if t.loss <= least)
            if not best.settled:
                trials[place] = self.try_kernel(best.kernel, 2 * best.rank)
                continue
            # Where even the leader needs a high rank, a low one is unfair to narrower kernels.
            rivals = [i for i, t in enumerate(trials) if i > place and not t.settled]
            rivals = [i for i in rivals if 2 * trials[i].rank < best.rank]
            if not rivals or best.loss < _NEARLY_PERFECT * self.negligible:
                return best
            trials[rivals[0]] = self.try_kernel(trials[rivals[0]].kernel, best.rank)

    def _search_faint(self, trials: list[Trial], chance: float) -> Trial:
        """The leader, once the widest kernel has centres enough to show any faint signal.

        A span that misses a signal of little variance favours a strong ridge, under which it seems
        large enough. So it grows while next to nothing is learnt, or a linear regression leads.
        """
        best, most = self._leader(trials), min(_MOST_RANK, self.options.n_centers or _MOST_RANK)
        n, n_coordinates = len(self.sample.indices), prod(self.sample.shapes.shape[1:])
        most = min(most, (n + 1) // 2)  # From there on, a trial is exact.
        if self.alpha is not None or trials[0].rank >= most or best.loss <= _LITTLE_LEFT * chance:
            return best
        goal = _CLEAR_GAIN * chance
        if best.loss <= goal and min(n, n_coordinates) <= 2 * _MOST_RANK:
            goal = _LINEAR_LEAD * self.try_kernel(trials[0].kernel, _LINEAR).loss + self.negligible
        while best.loss > goal and trials[0].rank < most:
            trials[0] = self.try_kernel(trials[0].kernel, 2 * trials[0].rank)
            best = self._leader(trials)
        return best

    def _gains(self, trial: Trial, loss: float) -> bool:
        return trial.loss < min(_CLEAR_GAIN * loss, loss - self.negligible)

    def choose(self, kernel: _core.Kernel, tunes_gamma: bool) -> Trial:
        """The best alpha for this kernel, or for the best multiple of its gamma."""
        scale, chance = kernel.gamma or 1, self.targets.chance(self.sample)
        if not tunes_gamma:
            return self._search_faint([self.try_kernel(kernel)], chance)
        trials = [self.try_kernel(kernel.with_scale(f * scale)) for f in counted(GAMMAS)]
        best = self._search_faint(trials, chance)
        trial = trials[-1]
        gaining = self._gains(trial, min(wider.loss for wider in trials[:-1]))
        for factor in NARROW_GAMMAS:
            hopeful = gaining or best.loss >= _CLEAR_GAIN * chance
            if not hopeful and best is not trial:
                break
            trial = self.try_kernel(kernel.with_scale(factor * scale), best.rank)
            if hopeful or trial.loss < best.loss:
                trial = self._leader([trial])
            if gaining := self._gains(trial, best.loss):
                best = trial
        return best


def tuning_size(n: int) -> int:
    """How many of n shapes to tune on: a quarter, since more shapes can afford a finer kernel."""
    return max(_FEWEST_TUNED, n // 4)
