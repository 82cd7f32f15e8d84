"""Kernel ridge regression with an unpenalised intercept, and its exact held-out predictions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from .._support.arrays import Floats
from .held_out import Folds, ResidualMaker, chunks
from .spectra import double_center, rounding_noise, significant_eigenpairs

_LEAST_SLACK = 1e-11  # 1 − leverage is a difference; below this, too few digits are left.


def _too_weak(alpha: float) -> ValueError:
    return ValueError(f"alpha={alpha:g} is lost in the kernel matrix's rounding; raise it.")


@dataclass
class Solution:
    """A fit, and its predictions for the checked specimens with and without each in training."""

    coefficients: Floats
    intercept: Floats
    fitted: Floats
    held_out: Floats


@dataclass
class Spectrum:
    """A regression on the principal components of the kernel's space, for any ridge strength."""

    n: int  # The number of training shapes, of which the checked ones may be a part.
    centered: bool
    values: Floats  # Each component's sum of squares.
    scores: Floats  # The checked shapes' components: (kernel − kernel_means) @ to_dual.
    to_dual: Floats
    kernel_means: Floats
    target_means: Floats
    products: Floats  # Of the components with the centred targets, over all training shapes.

    def predictions(
        self, alphas: Floats, targets: Floats, folds: Folds
    ) -> Iterator[tuple[Floats, Floats]]:
        """The fitted and the held-out predictions, (n, strengths, columns), for a few at a time."""
        level = np.full(len(targets), self.n**-0.5 if self.centered else 0.0)
        inverses = 1 / np.add.outer(alphas, self.values)
        maker = ResidualMaker(1.0, self.scores, -inverses, level)
        if maker.diagonals.min() < _LEAST_SLACK:
            raise _too_weak(alphas.min())
        (n, width), stacked = targets.shape, targets[:, np.newaxis]
        for which in chunks(len(alphas), max(n * width, folds.sizes.max() * len(self.values))):
            weights = inverses[which].T[:, :, np.newaxis] * self.products[:, np.newaxis]
            fitted = self.scores @ weights.reshape(-1, weights.shape[1] * width)
            fitted = fitted.reshape(n, -1, width) + self.target_means
            yield fitted, stacked - maker.held_out(which, stacked - fitted, folds)

    def expansion(self, alpha: float) -> tuple[Floats, Floats]:
        coefficients = self.to_dual @ (self.products / (self.values + alpha)[:, np.newaxis])
        return coefficients, self.target_means - self.kernel_means @ coefficients

    def solve(self, alpha: float, targets: Floats, folds: Folds) -> Solution:
        fitted, held_out = next(self.predictions(np.array([alpha]), targets, folds))
        return Solution(*self.expansion(alpha), fitted[:, 0], held_out[:, 0])


def exact_spectrum(K: Floats, targets: Floats, centered: bool) -> Spectrum:
    """One eigendecomposition of the kernel matrix, which is overwritten."""
    n, noise = len(K), rounding_noise(K)
    kernel_means = double_center(K) if centered else np.zeros(n)
    means = targets.mean(axis=0) if centered else np.zeros(targets.shape[1])
    values, vectors = significant_eigenpairs(K, noise)
    if centered:
        vectors -= vectors.mean(axis=0)  # Rounding mixes the constant into the smallest ones.
    scores = vectors * np.sqrt(values)
    vectors /= np.sqrt(values)
    products = scores.T @ (targets - means)
    return Spectrum(n, centered, values, scores, vectors, kernel_means, means, products)


def solve_by_cholesky(
    K: Floats, targets: Floats, alpha: float, centered: bool, folds: Folds | None
) -> Solution:
    """One factorisation in the memory of K, and a triangular inverse if there are folds.

    Without folds the solution has no held-out predictions.
    """
    n = len(K)
    K.flat[:: n + 1] += alpha
    factor, failed = lapack.dpotrf(K.T, lower=True, overwrite_a=True, clean=folds is not None)
    if failed:
        raise _too_weak(alpha)
    intercept = targets.mean(axis=0) if centered else np.zeros(targets.shape[1])
    sides = np.column_stack([targets - intercept, np.ones(n)])
    solved = lapack.dpotrs(factor, sides, lower=True)[0]
    coefficients, level = solved[:, :-1], np.zeros(n)
    if centered:  # The intercept makes the coefficients sum to zero.
        ones = solved[:, -1]
        shift = coefficients.sum(axis=0) / ones.sum()
        coefficients, intercept = coefficients - np.outer(ones, shift), intercept + shift
        level = ones * np.sqrt(alpha / ones.sum())
    residuals = alpha * coefficients
    held_out = np.empty((0, targets.shape[1]))
    if folds is not None:
        inverse = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
        maker = ResidualMaker(0.0, inverse.T, np.full((1, n), alpha), level)
        held_out = targets - maker.held_out(slice(1), residuals[:, np.newaxis], folds)[:, 0]
    return Solution(coefficients, intercept, targets - residuals, held_out)
