"""Recognises a study that measured every specimen several times, where its error leaves no gaps.

More specimens are then each other's nearest neighbours than chance allows, or neighbours follow
the order in which repeated measurements are filed.
"""

import numpy as np

from .._support.arrays import Indices, Mask
from .neighborhoods import FEWEST_SETS, MOST_ROUNDS, Neighborhoods

# The shares of specimens that chance puts in closed sets of two, three and four. They are largest
# in a plane, but only pairs are much rarer in the dimensions of real shapes.
_CLOSED_BY_CHANCE = {2: 0.52, 3: 0.2, 4: 0.08}
_PAIRS_IN_A_PLANE = 0.62
_MANY_DIMENSIONS = 4
# Repeats leave hardly any set of one more. Among clades, those are half as common.
_MOST_OF_NEXT_SIZE = 0.25
_LARGEST_CLADE = 8  # That is looked at.
_NESTED_RATIO = 0.7  # Of the distances to a closed set's nearest and farthest member.
_CLADE_GAP = 0.8  # Of the distances to its farthest member and to the nearest other specimen.
_NESTED_BY_CHANCE = 0.04  # The share of specimens in such a set. It is about 0.17 on a tree.
_LEAST_APART = 0.4  # The share of nested sets with such a gap. It is 0.8ᵈ in d dimensions.
# Of the distance to the nearest neighbour. On a tree each is about 0.55 of the next.
_QUANTILES = (0.05, 0.17, 0.5)
_QUANTILE_RATIO = 0.72
_MOST_SISTERS = 0.85  # Two tips of three have a sister. More in sets of one size are repeats.
_CLEAR_Z = 4.0  # Standard deviations. Several layouts of the rows are tried, on every data set.
_FINER_Z = 2.0  # For a layout's lead over what blocks of twice its size would give it.


def closed_sets(neighbors: Indices) -> Mask:
    """At [i, size], whether specimen i is in a set of that size whose members are each other's
    nearest neighbours. `neighbors` has a row for every specimen."""
    n, largest = len(neighbors), min(_LARGEST_CLADE, len(neighbors) // FEWEST_SETS)
    keys = np.random.default_rng(0).integers(2**59, size=n)  # Equal sums of these are equal sets.
    closed, sums = np.zeros((n, _LARGEST_CLADE + 1), bool), keys.copy()
    for size in range(2, largest + 1):
        sums += keys[neighbors[:, size - 2]]
        rows = np.flatnonzero(sums[neighbors[:, size - 2]] == sums)
        closed[rows, size] = (sums[neighbors[rows, : size - 1]] == sums[rows, None]).all(axis=1)
    return closed


def are_clades(near: Neighborhoods, closed: Mask) -> bool:
    """Whether tight sets lie within sets that are tight themselves, as species do on a tree.

    Repeats of some specimens lie within closed sets too, but no gap sets those apart. And
    their error has one size, where sisters are at every distance.
    """
    sizes = np.arange(3, min(_LARGEST_CLADE, near.distances.shape[1]) + 1)
    nearest, last, next_ = (
        near.distances[:, :1],
        near.distances[:, sizes - 2],
        near.distances[:, sizes - 1],
    )
    nested = closed[:, sizes] & (nearest < _NESTED_RATIO * last)
    apart = nested & (last < _CLADE_GAP * next_)
    repeats = closed.mean(axis=0).max() >= _MOST_SISTERS
    common = apart.any(axis=1).mean() > _NESTED_BY_CHANCE + len(closed) ** -0.5 / 2
    if repeats or not common or apart.sum() <= _LEAST_APART * nested.sum():
        return False
    quantiles = np.quantile(nearest, _QUANTILES)
    return bool((quantiles[:-1] < _QUANTILE_RATIO * quantiles[1:]).all())


def mutual_neighbors(
    near: Neighborhoods, closed: Mask, known: Indices, explained: Indices
) -> list[Indices]:
    """The pairs that are among each other's nearest, if closed sets of some size are too common.

    `explained` are codes of the sets that are known or already found. Such a set and a stranger, or
    two such sets, are closed far more often than as many strangers are, and so do not count.
    """
    n = len(known)
    margin = n**-0.5  # A little over two standard deviations of a share.
    for size in range(2, min(MOST_ROUNDS, max(2, n // FEWEST_SETS)) + 1):
        nearest = near.neighbors[:, : size - 1]
        inside = explained[nearest] == explained[:, None]
        is_part = inside.any(axis=1) & ~inside.all(axis=1)
        is_new = (known[nearest] != known[:, None]).any(axis=1)
        counted = closed[:, size] & is_new & ~is_part & ~is_part[nearest].any(axis=1)
        share, alone = counted.mean(), ~inside[:, 0]
        if (
            share <= _CLOSED_BY_CHANCE[size] + margin
            # Where only some specimens were repeated, the others are no closer than by chance.
            or counted[alone].sum() < _CLOSED_BY_CHANCE[size] * alone.sum()
            or share * n < FEWEST_SETS * size
            or closed[:, size + 1].mean() > _MOST_OF_NEXT_SIZE * share
        ):
            continue
        if (
            size == 2
            and share <= _PAIRS_IN_A_PLANE + margin
            and near.dimension(2) < _MANY_DIMENSIONS
        ):
            continue
        rows, ranks = np.nonzero((nearest[nearest] == np.arange(n)[:, None, None]).any(axis=2))
        pairs = np.column_stack([rows, nearest[rows, ranks]])
        return [pairs[inside[rows, ranks] | alone[pairs].any(axis=1)]]
    return []


def filed_in_rounds(nearest: Indices, rows: Indices) -> list[Indices]:
    """The sets of a file that lists repeats side by side, or one whole round after another.

    A sign test compares how many neighbours of the `rows` fit such a layout, and the same shifted.
    Small classes that are filed in a row win up to twice as often as they lose, without repeats.
    """
    n = len(nearest)
    partners, lags = nearest[rows], np.abs(nearest[rows] - rows)
    layouts = []
    for rounds in range(2, MOST_ROUNDS + 1):
        if n % rounds or n < FEWEST_SETS * rounds:
            continue
        side_by_side = [(rows + s) // rounds == (partners + s) // rounds for s in (0, rounds // 2)]
        for (fits, shifted), sets in (
            (side_by_side, np.arange(n).reshape(-1, rounds)),
            (
                [lags == n // rounds, np.abs(lags - n // rounds) == 1],
                np.arange(n).reshape(rounds, -1).T,
            ),
        ):
            wins, losses = np.count_nonzero(fits & ~shifted), np.count_nonzero(shifted & ~fits)
            clear = wins - losses > _CLEAR_Z * np.sqrt(wins + losses)
            if clear and wins - 2 * losses > _FINER_Z * np.sqrt(2 * (wins + losses)):
                layouts.append(sets)
    return layouts
