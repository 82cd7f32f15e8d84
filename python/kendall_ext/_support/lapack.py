"""The dense eigensolver. The core calls it back for large matrices, and lends it the memory."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np
from scipy.linalg import eigh

from .arrays import Floats
from .threads import serial_blas

_Result = TypeVar("_Result")

_THREADED_FROM = 700  # With fewer rows, BLAS's threads cost more than they save.
_SLOW_FROM = 1500  # With this many rows, a factorisation can take a second.
_POLL_SECONDS = 0.1  # On Windows, Ctrl-C does not end a wait.


def interruptible(factorise: Callable[[Floats], _Result], matrix: Floats) -> _Result:
    """factorise(matrix), which Ctrl-C can leave although LAPACK cannot be stopped.

    A large one runs on a thread of its own, which finishes unheeded after an interruption. So it
    gets a copy, and `factorise` must release the GIL, as NumPy's routines do and SciPy's do not.
    """
    if min(matrix.shape) < _SLOW_FROM:
        return factorise(matrix)
    pool = ThreadPoolExecutor(1, "kendall_ext LAPACK")
    future = pool.submit(factorise, matrix.copy())
    pool.shutdown(wait=False)
    while not future.done():
        wait([future], _POLL_SECONDS)
    return future.result()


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
    found, columns = interruptible(np.linalg.eigh, symmetric)
    values[:], vectors[:] = found[::-1][:count], columns.T[::-1][:count]
