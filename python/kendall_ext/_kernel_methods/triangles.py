"""Cholesky factors and their inverses, in place and in steps between which Ctrl-C works."""

from contextlib import AbstractContextManager

import numpy as np
from scipy.linalg import lapack, solve_triangular

from .._support.arrays import Floats
from .._support.progress import counted
from .._support.threads import serial_blas

_ONE_CALL = 4096  # LAPACK takes under a second for this many rows, even on one slow core.
# SciPy has a BLAS of its own. For these many rows its threads cost more than they gain, since they
# then spin and hinder NumPy's and the core's. Fewer rows come from fits that are serial already.
_BETTER_SERIAL = range(256, 2048)
_PANEL = 512
_TRIANGLE_ROWS = 192  # Multiplied as one rectangle, zeros included.


def _threads_for(matrix: Floats) -> AbstractContextManager[None]:
    return serial_blas(len(matrix) in _BETTER_SERIAL)


def _panels(size: int) -> list[slice]:
    return [slice(first, min(size, first + _PANEL)) for first in range(0, size, _PANEL)]


def cholesky(symmetric: Floats, clean: bool = True) -> Floats | None:
    """The lower factor in the matrix's own memory, or None if it is not positive definite.

    Unless `clean`, anything may lie above its diagonal.
    """
    matrix = symmetric.T  # In Fortran's order, which LAPACK does not copy.
    if len(matrix) <= _ONE_CALL:
        with _threads_for(matrix):
            lower, failed = lapack.dpotrf(matrix, lower=True, overwrite_a=True, clean=clean)
        return None if failed else lower
    for panel in counted(_panels(len(matrix))):
        first, end = panel.start, panel.stop
        matrix[first:, panel] -= (matrix[panel, :first] @ matrix[first:, :first].T).T
        corner, failed = lapack.dpotrf(matrix[panel, panel], lower=True)
        if failed:
            return None
        matrix[:first, panel], matrix[panel, panel] = 0, corner
        below = matrix[end:, panel].T
        below[:] = solve_triangular(corner, below, lower=True, check_finite=False)
    return matrix


def solve_with(lower: Floats, sides: Floats) -> Floats:
    """The solution of the system whose Cholesky factor is `lower`."""
    with _threads_for(lower):
        solved: Floats = lapack.dpotrs(lower, sides, lower=True)[0]
    return solved


def multiply_by_lower(lower: Floats, columns: Floats) -> None:
    """Replaces `columns` by ``lower @ columns``, at about half the cost of a full product."""
    for first in range(0, len(lower), _TRIANGLE_ROWS)[::-1]:
        end = first + _TRIANGLE_ROWS
        columns[first:end] = lower[first:end, :end] @ columns[:end]


def invert_lower(lower: Floats) -> Floats:
    """The inverse of a lower triangle, in its own memory if that is in Fortran's order."""
    if len(lower) <= _ONE_CALL:
        with _threads_for(lower):
            inverse: Floats = lapack.dtrtri(lower, lower=True, overwrite_c=True)[0]
        return inverse
    for panel in counted(_panels(len(lower))[::-1]):
        end = panel.stop
        lower[panel, panel] = lapack.dtrtri(lower[panel, panel], lower=True)[0]
        below = lower[end:, panel] @ np.negative(lower[panel, panel])
        multiply_by_lower(lower[end:, end:], below)
        lower[end:, panel] = below
    return lower
