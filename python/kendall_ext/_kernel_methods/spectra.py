"""Eigenvalues of kernel matrices."""

import numpy as np

from .._support.arrays import Floats
from .._support.lapack import interruptible


def largest_entry_signs(columns: Floats) -> Floats:
    """The signs that make each column's largest entry positive."""
    largest = columns[np.argmax(np.abs(columns), axis=0), np.arange(columns.shape[1])]
    return np.where(largest < 0, -1.0, 1.0)


def significant_eigenpairs(matrix: Floats, noise: float) -> tuple[Floats, Floats]:
    """The eigenvalues above `noise`, falling, and their eigenvectors as columns."""
    values, vectors = interruptible(np.linalg.eigh, matrix)
    kept = np.flatnonzero(values > noise)[::-1]
    return values[kept], vectors[:, kept]


def rounding_noise(K: Floats) -> float:
    """The size of the eigenvalues that rounding alone gives a kernel matrix."""
    return 1e-15 * len(K) * float(K.diagonal().max())


def double_center(K: Floats) -> Floats:
    """Move the origin of the kernel's space to the mean, in place. Returns the column means."""
    means: Floats = K.mean(axis=0)
    K -= means
    K -= (means - means.mean())[:, np.newaxis]
    return means
