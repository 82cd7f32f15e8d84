"""The dense eigensolver. The core calls it back for large matrices, and lends it the memory."""

import numpy as np
from scipy.linalg import eigh

from .arrays import Floats
from .threads import serial_blas

_THREADED_FROM = 700  # With fewer rows, BLAS's threads cost more than they save.


def leading_eigenpairs(symmetric: Floats, values: Floats, vectors: Floats) -> None:
    """Fill `values` with the largest eigenvalues, falling, and `vectors` with one row for each."""
    with serial_blas(len(symmetric) < _THREADED_FROM):
        _solve(symmetric, values, vectors)


def _solve(symmetric: Floats, values: Floats, vectors: Floats) -> None:
    count, size = vectors.shape
    if count < size // 8:  # Only faster for a few of many.
        wanted = (size - count, size - 1)
        found, columns = eigh(symmetric.T, subset_by_index=wanted, check_finite=False)
        if len(found) == count:  # LAPACK can return fewer when many eigenvalues are equal.
            values[:], vectors[:] = found[::-1], columns.T[::-1]
            return
    found, columns = np.linalg.eigh(symmetric)
    values[:], vectors[:] = found[::-1][:count], columns.T[::-1][:count]
