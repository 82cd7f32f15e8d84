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

    def blocks(self, which: slice, members: Indices) -> Floats:
        """Q[g, g], (sets, fits, size, size), for each row g of `members`."""
        weights, size = self.weights[which, np.newaxis], members.shape[1]
        result = np.empty((len(members), len(weights), size, size))
        for sets in chunks(len(members), size * weights.size):
            rows, level = (
                self.basis[members[sets]][:, None],
                self.level[members[sets]][:, None, None],
            )
            np.matmul(rows * weights, rows.swapaxes(2, 3), out=result[sets])
            result[sets] += self.identity * np.eye(size) - level * level.swapaxes(2, 3)
        return result

    def _solve_by_columns(self, which: slice, members: Indices, sides: Floats) -> Floats:
        """Q[g, g]⁻¹ @ sides by Woodbury's identity, for sets that outnumber the basis's columns."""
        rows = np.dstack([self.basis[members], self.level[members]])[:, np.newaxis]
        roots = np.sqrt(np.pad(-self.weights[which], ((0, 0), (0, 1)), constant_values=1))[
            ..., None
        ]
        inner = np.eye(rows.shape[3]) - roots * (rows.swapaxes(2, 3) @ rows) * roots.swapaxes(1, 2)
        solved = roots * np.linalg.solve(inner, roots * (rows.swapaxes(2, 3) @ sides))
        return np.asarray(sides + rows @ solved)

    def held_out(self, which: slice, residuals: Floats, folds: Folds) -> Floats:
        """The held-out residuals, (n, fits, columns), for these rows of the weights."""
        result = residuals / self.diagonals[:, which, np.newaxis]
        fits, width = self.weights[which].shape
        for table in folds.tables:
            count, size = table.shape
            _core.require_memory(24.0 * fits * size * width, "Holding out the largest group")
            for sets in chunks(count, fits * size * size):
                members = table[sets]
                sides = residuals[members].swapaxes(1, 2)
                if self.identity == 1 and size > width:
                    result[members] = self._solve_by_columns(which, members, sides).swapaxes(1, 2)
                else:
                    solved = np.linalg.solve(self.blocks(which, members), sides)
                    result[members] = solved.swapaxes(1, 2)
        return result
