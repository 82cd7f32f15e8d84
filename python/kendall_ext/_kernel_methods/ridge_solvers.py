"""Weighted kernel ridge regression with an unpenalised intercept, and its held-out predictions.

Each row is multiplied by the root of its weight, which leaves an ordinary least-squares problem.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .. import _core
from .._support.arrays import Floats
from .held_out import Folds, ResidualMaker, chunks
from .span import Moments, Span, gram_of, standardize
from .spectra import rounding_noise, significant_eigenpairs
from .targets import Sample
from .triangles import cholesky, invert_lower, multiply_by_lower, solve_with

_LEAST_SLACK = 1e-11  # 1 − leverage is a difference; below this, too few digits are left.
_SHAPES_FOR_MEAN = 256  # A rough mean serves to superimpose on.


def _too_weak(alpha: float) -> ValueError:
    return ValueError(f"alpha={alpha:g} is lost in the kernel matrix's rounding; raise it.")


@dataclass
class Solution:
    """A fit, and its predictions for the checked specimens with and without each in training."""

    coefficients: Floats
    intercept: Floats
    fitted: Floats
    held_out: Floats
    maker: ResidualMaker | None = None  # Of the checked specimens.


def _level(weights: Floats, total: float, centered: bool) -> Floats:
    """The intercept's column, of length 1 over a training set with this total weight."""
    return np.sqrt(weights / total) if centered else np.zeros(len(weights))


def _weigh(K: Floats, weights: Floats) -> None:
    if (weights != 1).any():
        K *= np.sqrt(weights)
        K *= np.sqrt(weights)[:, np.newaxis]


@dataclass
class Spectrum:
    """A sample's regression on its principal components, for any ridge strength."""

    sample: Sample
    centered: bool
    values: Floats  # Each component's sum of squares.
    scores: Floats  # (n, components), in rows that are multiplied by the roots of the weights.

    def maker(self, alphas: Floats) -> ResidualMaker:
        weights = self.sample.weights
        level = _level(weights, weights.sum(), self.centered)
        maker = ResidualMaker(1.0, self.scores, -1 / np.add.outer(alphas, self.values), level)
        if maker.diagonals.min() < _LEAST_SLACK:
            raise _too_weak(alphas.min())
        return maker

    def predictions(self, alphas: Floats) -> Iterator[tuple[Floats, Floats]]:
        """The fitted and the held-out predictions, (n, strengths, columns), for a few at a time."""
        maker, targets, folds = self.maker(alphas), self.sample.targets, self.sample.folds
        roots = np.sqrt(self.sample.weights)[:, np.newaxis]
        (n, width), stacked = targets.shape, targets[:, np.newaxis]
        for which in chunks(len(alphas), max(n * width, folds.sizes.max() * len(self.values))):
            residuals = maker.times(which, targets * roots)
            held_out = maker.held_out(which, residuals, folds)
            for table in (residuals, held_out):
                table /= roots[:, np.newaxis]
                np.subtract(stacked, table, out=table)
            yield residuals, held_out


def exact_spectrum(K: Floats, sample: Sample, centered: bool) -> Spectrum:
    """One eigendecomposition of the kernel matrix, which is overwritten."""
    _weigh(K, sample.weights)
    noise, level = rounding_noise(K), _level(sample.weights, sample.weights.sum(), centered)
    along = K @ level
    along -= level * (level @ along / 2)
    K -= np.column_stack([level, along]) @ np.vstack([along, level])
    values, vectors = significant_eigenpairs(K, noise)
    vectors -= np.outer(level, level @ vectors)  # Rounding mixes the constant into the smallest.
    vectors *= np.sqrt(values)
    return Spectrum(sample, centered, values, vectors)


def span_spectrum(span: Span, sample: Sample, centered: bool) -> Spectrum:
    """The same within a span of the sample, whose features are overwritten."""
    features = span.features
    standardize(features, span.means() * centered, sample.weights)
    return _spectrum(features, sample, centered)


def tangent_spectrum(
    sample: Sample, equivalence: _core.Equivalence, centered: bool, n_threads: int
) -> Spectrum:
    """The same for a linear regression on the superimposed coordinates."""
    shapes, pure = sample.shapes, _core.Equivalence(equivalence.allow_reflection)
    options = _core.MeanOptions(tol=1e-3, max_iter=3, equivalence=pure)
    mean = _core.procrustes_mean(shapes[:_SHAPES_FOR_MEAN], True, options, n_threads).mean
    rows = _core.align(shapes, mean[np.newaxis], True, pure, n_threads).reshape(len(shapes), -1)
    if len(rows) < rows.shape[1]:
        rows -= rows.mean(axis=0) * centered
        return exact_spectrum(gram_of(rows), sample, centered)
    features = rows.T
    means = np.average(features, axis=1, weights=sample.weights)
    standardize(features, means * centered, sample.weights)
    return _spectrum(features, sample, centered)


def _spectrum(features: Floats, sample: Sample, centered: bool) -> Spectrum:
    values, vectors = significant_eigenpairs(gram_of(features), 0.0)
    return Spectrum(sample, centered, values, features.T @ vectors)


def _factor(gram: Floats, alpha: float, clean: bool = True) -> Floats:
    gram.flat[:: len(gram) + 1] += alpha
    if (lower := cholesky(gram, clean)) is None:
        raise _too_weak(alpha)
    return lower


def _held_out(maker: ResidualMaker, residuals: Floats, folds: Folds) -> Floats:
    return maker.held_out(slice(1), residuals[:, np.newaxis], folds)[:, 0]


def solve_by_cholesky(
    K: Floats,
    targets: Floats,
    alpha: float,
    centered: bool,
    folds: Folds | None,
    weights: Floats | None = None,
) -> Solution:
    """One factorisation in the memory of K, and a triangular inverse if there are folds.

    Without folds the solution has no held-out predictions.
    """
    weights = np.ones(len(K)) if weights is None else weights
    n, roots = len(K), np.sqrt(weights)[:, np.newaxis]
    _weigh(K, weights)
    lower = _factor(K, alpha, clean=folds is not None)
    intercept = np.average(targets, axis=0, weights=weights) * centered
    sides = np.column_stack([targets - intercept, np.ones(n)]) * roots
    solved = solve_with(lower, sides)
    duals, level = solved[:, :-1], np.zeros(n)
    if centered:  # The intercept makes the coefficients sum to zero.
        sums = roots[:, 0] @ solved
        shift = sums[:-1] / sums[-1]
        duals, intercept = duals - np.outer(solved[:, -1], shift), intercept + shift
        level = solved[:, -1] * np.sqrt(alpha / sums[-1])
    held_out, maker = np.empty((0, targets.shape[1])), None
    if folds is not None:
        maker = ResidualMaker(0.0, invert_lower(lower).T, np.full((1, n), alpha), level)
        held_out = targets - _held_out(maker, alpha * duals, folds) / roots
    return Solution(duals * roots, intercept, targets - alpha * duals / roots, held_out, maker)


def solve_in_span(
    features: Floats,
    whitening: Floats,
    moments: Moments,
    alpha: float,
    centered: bool,
    sample: Sample | None,
) -> Solution:
    """The regression with these moments, and its predictions for a sample, if one is given.

    `features` are the sample's, standardised by the moments' means, and are overwritten.
    """
    if not centered:
        features += np.outer(moments.means, np.sqrt(sample.weights)) if sample else 0
        moments = moments.about_zero()
    lower = _factor(moments.gram, alpha)
    slopes = solve_with(lower, moments.cross)
    coefficients, intercept = whitening.T @ slopes, moments.target_means - moments.means @ slopes
    if sample is None:
        return Solution(coefficients, intercept, np.empty(0), np.empty(0))
    roots = np.sqrt(sample.weights)[:, np.newaxis]
    residuals = (sample.targets - moments.target_means) * roots - features.T @ slopes
    multiply_by_lower(invert_lower(lower), features)
    level = _level(sample.weights, moments.total, centered)
    maker = ResidualMaker(1.0, features.T, np.full((1, len(features)), -1.0), level)
    if maker.diagonals.min() < _LEAST_SLACK:
        raise _too_weak(alpha)
    held_out = sample.targets - _held_out(maker, residuals, sample.folds) / roots
    return Solution(coefficients, intercept, sample.targets - residuals / roots, held_out, maker)
