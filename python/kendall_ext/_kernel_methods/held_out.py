"""Closed-form held-out residuals of a linear smoother."""

from collections.abc import Iterator

import numpy as np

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

    def held_out(self, which: slice, residuals: Floats, folds: Folds) -> Floats:
        """The held-out residuals, (n, fits, columns), for these rows of the weights."""
        result = residuals / self.diagonals[:, which, np.newaxis]
        weights = self.weights[which, np.newaxis]
        for table in folds.tables:
            count, size = table.shape
            for sets in chunks(count, size * max(weights.size, size * len(weights))):
                members = table[sets]
                rows, level = self.basis[members][:, None], self.level[members][:, None]
                blocks = (rows * weights) @ rows.swapaxes(2, 3)  # (sets, fits, size, size)
                blocks += self.identity * np.eye(size) - level[..., None] * level[..., None, :]
                solved = np.linalg.solve(blocks, residuals[members].swapaxes(1, 2))
                result[members] = solved.swapaxes(1, 2)
        return result
