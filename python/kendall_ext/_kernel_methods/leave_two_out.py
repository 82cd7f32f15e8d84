"""What the discriminant would predict for each fold if it were tuned and fitted without it.

Such a fit holds out every other fold in turn, so it needs predictions without two folds. If a
regression has the residuals Qy, then without the specimens t it has the residual maker
Q − Q[:, t]·Q[t, t]⁻¹·Q[t, :]. So one decomposition for each kernel serves all folds.
"""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import Floats, Indices
from .._support.progress import counted
from .._support.threads import serial_blas
from .held_out import Folds, ResidualMaker
from .indicators import Indicators
from .ridge_fit import RidgeOptions, RidgeProblem
from .targets import Sample
from .tuning import Decomposition, Trial, Tuner

# Numbers that are kept for one ridge strength. Only a few huge groups or hundreds of classes need
# more, and those are refitted.
_MOST_NUMBERS = 2**22


@dataclass
class _Split:
    """A sample without one fold."""

    out: Indices
    kept: Indices
    rest: Sample

    @classmethod
    def of(cls, sample: Sample, code: int) -> "_Split":
        groups = sample.folds.groups
        out, kept = np.flatnonzero(groups == code), np.flatnonzero(groups != code)
        rows = (sample.targets[kept], sample.weights[kept], Folds(groups[kept]))
        rest = Sample(sample.indices[kept], sample.shapes[:0], *rows)
        if not rest.targets.any(axis=0).all():
            raise ValueError("The fold holds a whole class.")
        return cls(out, kept, rest)


class _Smoother:
    """A sample's regression at several ridge strengths, from which any fold can be taken out."""

    def __init__(self, maker: ResidualMaker, sample: Sample, residuals: Floats) -> None:
        self.maker, self.sample, self.residuals = maker, sample, residuals
        self.blocks = [maker.blocks(slice(None), table) for table in sample.folds.tables]

    def without(self, split: _Split) -> tuple[Floats, Floats, Floats]:
        """The fitted and held-out predictions of the rest, and the predictions of the fold."""
        out, kept, targets = split.out, split.kept, self.sample.targets[:, np.newaxis]
        units = np.equal.outer(np.arange(len(targets)), out).astype(np.float64)
        columns = self.maker.times(slice(None), units).swapaxes(0, 1)  # (fits, n, fold)
        scaled = columns @ np.linalg.inv(columns[:, out])
        own = self.residuals[out].swapaxes(0, 1)
        errors = np.linalg.solve(columns[:, out], own).swapaxes(0, 1)
        residuals = self.residuals - (scaled @ own).swapaxes(0, 1)
        diagonals = self.maker.diagonals - np.einsum("fnt,fnt->nf", scaled, columns)
        diagonals[out] = 1
        held_out = residuals / diagonals[..., np.newaxis]
        for table, blocks in zip(self.sample.folds.tables, self.blocks, strict=True):
            others = ~np.isin(table[:, 0], out)
            members = table[others]
            lost = scaled[:, members] @ columns[:, members].swapaxes(2, 3)
            sides = residuals[members].swapaxes(1, 2)
            solved = np.linalg.solve(blocks[others] - lost.swapaxes(0, 1), sides)
            held_out[members] = solved.swapaxes(1, 2)
        rest = targets[kept]
        return rest - residuals[kept], rest - held_out[kept], targets[out] - errors


_Tried = dict[tuple[float | None, int], tuple[Decomposition, _Smoother]]


class _FoldTuner(Tuner):
    """Makes the choices of a tuner that lacks one fold, from the decompositions of the whole."""

    def __init__(self, whole: Tuner, split: _Split, tried: _Tried) -> None:
        super().__init__(
            whole.targets, split.rest, whole.alpha, whole.options, whole.seed, whole.n_threads
        )
        self.whole, self.split, self.tried = whole, split, tried

    def try_kernel(self, kernel: _core.Kernel, rank: int | None = None) -> Trial:
        rank = rank or self.first_rank
        if (kernel.gamma, rank) not in self.tried:
            found, sample = self.whole.decompose(kernel, rank), self.whole.sample
            maker = found.spectrum.maker(found.alphas)
            residuals = maker.times(slice(None), sample.targets)
            self.tried[kernel.gamma, rank] = found, _Smoother(maker, sample, residuals)
        found, smoother = self.tried[kernel.gamma, rank]
        return self.judge(kernel, rank, found, self._losses(*smoother.without(self.split)[:2]))


def _is_small(sample: Sample) -> bool:
    return bool(max(sample.folds.sizes.sum(), sample.targets.size) <= _MOST_NUMBERS)


def _choices(
    problem: RidgeProblem, kernel: _core.Kernel, groups: Indices
) -> dict[tuple[float | None, float], list[int]]:
    """For each gamma and alpha, the folds without which those are chosen."""
    options, codes = problem.options, np.unique(groups).tolist()
    if not options.tunes:
        return {(kernel.gamma, options.alpha or 0.0): codes}
    tuner, choices = problem.tuner(groups), defaultdict(list)
    tried: _Tried = {}
    tuned_on = np.unique(tuner.sample.folds.groups).tolist()
    if len(tuned_on) < len(codes):
        best = tuner.choose(kernel, options.tunes_gamma)
        choices[best.kernel.gamma, best.alpha] = np.setdiff1d(codes, tuned_on).tolist()
    for code in counted(tuned_on, "Tuning"):
        with suppress(ValueError):  # A refit either copes or says what is wrong.
            fold_tuner = _FoldTuner(tuner, _Split.of(tuner.sample, code), tried)
            best = fold_tuner.choose(kernel, options.tunes_gamma)
            choices[best.kernel.gamma, best.alpha].append(code)
    return choices


def _classify(smoother: _Smoother, split: _Split, targets: Indicators, priors: Floats) -> Indices:
    fitted, held_out, predictions = smoother.without(split)
    (model,) = targets.score_models(split.rest)(fitted, held_out)[1]
    whitening, means = (flat.reshape(len(priors), -1) for flat in (model.whitening, model.means))
    points = (predictions[:, 0] - split.rest.targets.mean(axis=0)) @ whitening
    logits = model.confidence * _core.closeness(points, means, targets.n_threads) + np.log(priors)
    return np.asarray(logits.argmax(axis=1))


def held_out_classes(model: Any, X: ArrayLike, labels: Indices, groups: Indices) -> Indices:
    """For a discriminant that is fitted to X, each specimen's class without its group.

    It is −1 where only a refit can tell. What sees no labels is found once from all shapes: the
    scale of the kernel, the grid of alphas, and the centres.
    """
    classes, options = np.full(len(labels), -1), RidgeOptions.of(model)
    targets = Indicators(labels, model._threads)
    if options.rank.sample_size(len(labels)) < len(labels):
        return classes
    problem = RidgeProblem(model._training_stream(X), targets, options)
    kernel, sample = problem.fit_kernel(options.kernel), problem.sample(groups)
    if not _is_small(sample):
        return classes
    with serial_blas(True):  # The folds' products are small, and the core's threads come between.
        for (gamma, alpha), codes in _choices(problem, kernel, groups).items():
            chosen = kernel if gamma is None else kernel.with_scale(gamma)
            solution = problem.solve(chosen, alpha, sample).solution
            assert solution.maker is not None
            residuals = (sample.targets - solution.fitted)[:, np.newaxis]
            smoother = _Smoother(solution.maker, sample, residuals)
            for code in counted(codes, "Predicting"):
                with suppress(ValueError):
                    split = _Split.of(sample, code)
                    classes[split.out] = _classify(smoother, split, targets, model.priors_)
    return classes
