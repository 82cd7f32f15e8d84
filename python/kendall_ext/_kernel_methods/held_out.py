"""Closed-form held-out residuals of a linear smoother."""

from collections.abc import Iterator

import numpy as np

from .. import _core
from .._support.arrays import Floats, Indices

_CHUNK_NUMBERS = 2**19  # 4 MB, which stays in the cache.


def chunks(count: int, numbers_each: int) -> Iterator[slice]:
    """Cut `count` items into runs of a bounded size in memory."""
    step = max(1, _CHUNK_NUMBERS // max(1, numbers_each))
    return (slice(first, first + step) for first in range(0, count, step))


class Folds:
    """Sets of specimens that are held out together, given by a number for each specimen."""

    def __init__(self, groups: Indices) -> None:
        self.groups = groups
        self.sizes: Indices = np.bincount(groups)[groups]
        order = np.argsort(groups, kind="stable")
        # For each size above 1, a table with the members of one set in each row.
        self.tables = [
            order[self.sizes[order] == size].reshape(-1, size)
            for size in np.unique(self.sizes[self.sizes > 1])
        ]

    def sums(self, values: Floats) -> Floats:
        """For each specimen, the sum of the rows of its set."""
        sums = values.copy()
        for table in self.tables:
            sums[table] = values[table].sum(axis=1, keepdims=True)
        return sums


class ResidualMaker:
    """The matrices Q = identity·I + basis·diag(w)·basisᵀ − level·levelᵀ, for each row w of weights.

    If a ridge regression has residuals r = Qy, the residuals of a set g under a fit without it
    are Q[g, g]⁻¹ r[g].
    """

    def __init__(self, identity: float, basis: Floats, weights: Floats, level: Floats) -> None:
        self.identity = identity
        self.basis = basis
        self.weights = weights
        self.level = level
        squares = [np.square(basis[rows]) @ weights.T for rows in chunks(*basis.shape)]
        self.diagonals = np.concatenate(squares) + (identity - level**2)[:, np.newaxis]

    def times(self, which: slice, columns: Floats) -> Floats:
        """Q @ columns, (n, fits, columns), for these rows of the weights."""
        weighted = self.weights[which].T[:, :, np.newaxis] * (self.basis.T @ columns)[:, np.newaxis]
        count, width = weighted.shape[1:]
        result = (self.basis @ weighted.reshape(-1, count * width)).reshape(-1, count, width)
        rest = self.identity * columns - np.outer(self.level, self.level @ columns)
        result += rest[:, np.newaxis]
        return result

    def held_out(self, which: slice, residuals: Floats, folds: Folds) -> Floats:
        """The held-out residuals, (n, fits, columns), for these rows of the weights."""
        result = residuals / self.diagonals[:, which, np.newaxis]
        weights = self.weights[which, np.newaxis]
        for table in folds.tables:
            count, size = table.shape
            narrow = self.identity == 1 and size > self.basis.shape[1]
            solve = self._solve_by_columns if narrow else self._solve_by_rows
            side = min(size, self.basis.shape[1])
            _core.require_memory(24.0 * len(weights) * side * size, "Holding out the largest group")
            for sets in chunks(count, size * max(weights.size, size * len(weights))):
                members = table[sets]
                rows, level = self.basis[members][:, None], self.level[members][:, None, :, None]
                solved = solve(rows, level, weights, residuals[members].swapaxes(1, 2))
                result[members] = solved.swapaxes(1, 2)
        return result

    def _solve_by_rows(self, rows: Floats, level: Floats, weights: Floats, sides: Floats) -> Floats:
        """Q[g, g]⁻¹ @ sides. The first two axes of all arrays are the sets and the fits."""
        blocks = (rows * weights) @ rows.swapaxes(2, 3)
        blocks += self.identity * np.eye(rows.shape[2]) - level * level.swapaxes(2, 3)
        return np.asarray(np.linalg.solve(blocks, sides))

    @staticmethod
    def _solve_by_columns(rows: Floats, level: Floats, weights: Floats, sides: Floats) -> Floats:
        """The same by Woodbury's identity, for sets that outnumber the basis's columns."""
        rows = np.concatenate([rows, level], axis=3)
        roots = np.sqrt(np.concatenate([-weights, np.ones((len(weights), 1, 1))], axis=2))
        upright = roots.swapaxes(1, 2)
        inner = np.eye(rows.shape[3]) - upright * (rows.swapaxes(2, 3) @ rows) * roots
        solved = upright * np.linalg.solve(inner, upright * (rows.swapaxes(2, 3) @ sides))
        return np.asarray(sides + rows @ solved)
