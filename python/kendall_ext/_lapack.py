"""The dense routines that the core calls back for large matrices. Results go into its memory."""

import numpy as np

from ._arrays import Floats


def multiply(a: Floats, b: Floats, out: Floats) -> None:
    np.matmul(a, b, out=out)


def leading_eigenpairs(symmetric: Floats, values: Floats, vectors: Floats) -> None:
    """Fill `values` with the largest eigenvalues, falling, and `vectors` with one row for each."""
    count, size = vectors.shape
    if size > 128 and count < size // 8:
        from scipy.linalg import eigh  # Slow to import, and only faster for a few of many.

        wanted = (size - count, size - 1)
        found, columns = eigh(symmetric.T, subset_by_index=wanted, check_finite=False)
        if len(found) == count:  # LAPACK can return fewer when many eigenvalues are equal.
            values[:], vectors[:] = found[::-1], columns.T[::-1]
            return
    found, columns = np.linalg.eigh(symmetric)
    values[:], vectors[:] = found[::-1][:count], columns.T[::-1][:count]
