"""Closed-form held-out residuals of a linear smoother, and which specimens leave together."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import Floats, Indices
from .._support.parameters import distance_options

_MOST_REPLICATES = 16
_REPLICATE_GAP = 0.85
_CHUNK_NUMBERS = 2**19


def chunks(count: int, numbers_each: int) -> Iterator[slice]:
    """Cut `count` items into runs of a bounded size in memory."""
    step = max(1, _CHUNK_NUMBERS // max(1, numbers_each))
    return (slice(first, first + step) for first in range(0, count, step))


def encode_groups(groups: ArrayLike, n: int) -> Indices:
    """Number the groups that the user gave."""
    values = np.asarray(groups)
    if values.shape != (n,):
        raise ValueError(f"groups must have shape ({n},), one per specimen, got {values.shape}.")
    try:
        names, codes = np.unique(values, return_inverse=True)
    except TypeError as error:
        raise ValueError(f"groups mixes values that cannot be sorted: {error}") from error
    if len(names) < 2:
        raise ValueError("groups holds one group, but holding one out needs at least two.")
    return codes


def _isolated_sets(distances: Floats, neighbors: Indices, limits: Indices) -> Indices:
    """The largest sets whose members are each other's nearest neighbours, before a gap."""
    groups = np.arange(len(distances))
    first = groups.copy()
    for size in range(2, distances.shape[1] + 1):
        first = np.minimum(first, neighbors[:, size - 2])
        gap = np.maximum(distances[:, size - 2], 1e-12) < _REPLICATE_GAP * distances[:, size - 1]
        names = np.where(gap & (size <= limits), first, -1)
        agreed = (names >= 0) & (names[neighbors[:, : size - 1]] == names[:, None]).all(axis=1)
        agreed &= np.bincount(first, agreed)[first] == size
        groups[agreed] = first[agreed]
    return groups


def find_replicates(
    shapes: Floats, limits: Indices, equivalence: _core.Equivalence, n_threads: int
) -> Indices:
    """For each specimen, the first member of its set of replicates.

    Replicates are a few specimens that are each clearly nearer to all the others than to any
    specimen outside. Held out singly they would predict each other, and tuning would overfit.
    Holding out a chance set together does no harm. Specimen i joins a set larger than limits[i]
    only if most specimens are in sets of that size.
    """
    count = min(_MOST_REPLICATES, len(shapes) // 8, limits.max())
    if count < 2:
        return np.arange(len(shapes))
    index = _core.NeighborIndex(shapes, distance_options("embedding", equivalence), n_threads)
    nearest = index.query(None, count, n_threads)
    found = nearest.distances, nearest.indices
    groups = _isolated_sets(*found, limits)
    usual = int(np.median(np.bincount(groups)[groups]))
    return _isolated_sets(*found, np.maximum(limits, usual)) if usual > limits.min() else groups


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
