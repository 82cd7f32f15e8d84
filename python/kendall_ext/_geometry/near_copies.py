"""Finds sets of shapes that lie too close together to be different individuals.

Where shapes are scattered at random in d dimensions, the ratio r of a shape's distances to two
successive neighbours is below t with a probability of at most tᵈ. A set
whose members are each other's nearest neighbours, before such a gap, thus has the p-value rᵈ. The
sets are chosen at a false discovery rate, so that a lone pair must be very close.

A study that measured every specimen twice shows as a whole, even where its error leaves no gaps:
more specimens are each other's nearest neighbours than chance allows, or neighbours follow the
order in which repeated measurements are filed.
"""

from typing import NamedTuple

import numpy as np

from .. import _core
from .._support.arrays import Floats, Indices, Mask
from .neighborhoods import (
    LARGEST_SET,
    MOST_ROUNDS,
    SAME,
    WEAKEST_GAP,
    WEAKEST_GAP_OF_MANY,
    Neighborhoods,
    neighborhoods,
)

_FEWEST_SETS = 3  # Two tight sets are likelier two kinds of specimen than two individuals.
_FALSE_DISCOVERY_RATE = 0.05
_RECIPROCAL_BY_CHANCE = 0.62  # The share of reciprocal neighbours in a plane; less beyond.
_CLEAR_Z = 4.0  # Standard deviations. Several layouts of the rows are tried, on every data set.


class Links(NamedTuple):
    """Pairs of specimens that belong together."""

    first: Indices
    second: Indices


def components(n: int, links: list[Links]) -> Indices:
    """For each of n specimens, the lowest index that some chain of links joins it to."""
    root = np.arange(n)
    if not links:
        return root
    first, second = (np.concatenate(side) for side in zip(*links, strict=True))
    while (root[first] != root[second]).any():
        ends = root[first], root[second]
        np.minimum.at(root, np.maximum(*ends), np.minimum(*ends))
        while (root[root] != root).any():
            root = root[root]
    return root


def _isolated_sets(near: Neighborhoods, size: int, n: int) -> tuple[Indices, Floats]:
    """The sets of this size, one in each row, and each one's largest ratio across its gap."""
    ratios = near.distances[:, size - 2] / near.distances[:, size - 1]
    at = np.flatnonzero(ratios < (WEAKEST_GAP if size <= MOST_ROUNDS else WEAKEST_GAP_OF_MANY))
    seen = np.sort(np.column_stack([near.rows[at], near.neighbors[at, : size - 1]]), axis=1)
    place = np.full(n, -1)
    place[near.rows[at]] = np.arange(len(at))
    sets = seen[(seen[:, 0] == near.rows[at]) & (place[seen] >= 0).all(axis=1)]
    sets = sets[(seen[place[sets]] == sets[:, np.newaxis]).all(axis=(1, 2))]
    return sets, ratios[at][place[sets]].max(axis=1)


def _discovery_threshold(pvalues: Floats) -> float:
    """Benjamini and Hochberg's, with Storey's estimate of the number of true null hypotheses."""
    n_null = min(len(pvalues), 2 * (1 + int(np.count_nonzero(pvalues > 0.5))))
    ordered = np.sort(pvalues[pvalues <= 0.5])
    passed = ordered <= _FALSE_DISCOVERY_RATE * np.arange(1, len(ordered) + 1) / n_null
    return float(ordered[passed].max(initial=-1))


def _significant_sets(near: Neighborhoods, known: Indices) -> list[Indices]:
    """For each size, a table of the isolated sets that chance does not explain."""
    candidates, least = [], np.ones(len(known))
    gaps = np.count_nonzero(near.distances[:, :-1] < WEAKEST_GAP * near.distances[:, 1:], axis=0)
    for size in range(2, min(LARGEST_SET, len(known) // _FEWEST_SETS) + 1):
        if gaps[size - 2] < size:
            continue
        sets, ratios = _isolated_sets(near, size, len(known))
        new = (known[sets] != known[sets[:, :1]]).any(axis=1)
        if new.any():
            sets, pvalues = sets[new], ratios[new] ** near.dimension(size)
            least[sets] = np.minimum(least[sets], pvalues[:, np.newaxis])
            candidates.append((sets, pvalues))
    threshold = _discovery_threshold(least)
    return [sets[pvalues <= threshold] for sets, pvalues in candidates]


def _reciprocal_pairs(nearest: Indices, known: Indices) -> list[Indices]:
    """The pairs of each other's nearest neighbours, if they are more than chance gives."""
    rows = np.arange(len(nearest))
    firsts = np.flatnonzero(
        (nearest[nearest] == rows) & (rows < nearest) & (known != known[nearest])
    )
    margin = len(rows) ** -0.5  # A little over two standard deviations of their share.
    if 2 * len(firsts) / len(rows) <= _RECIPROCAL_BY_CHANCE + margin:
        return []
    return [np.column_stack([firsts, nearest[firsts]])]


def _filed_in_rounds(nearest: Indices, rows: Indices) -> list[Indices]:
    """The sets of a file that lists repeats side by side, or one whole round after another.

    A sign test compares how many neighbours of the `rows` fit such a layout, and the same shifted.
    """
    n = len(nearest)
    partners, lags = nearest[rows], np.abs(nearest[rows] - rows)
    layouts = []
    for rounds in range(2, MOST_ROUNDS + 1):
        if n % rounds or n < _FEWEST_SETS * rounds:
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
            if wins > 2 * losses and wins - losses > _CLEAR_Z * np.sqrt(wins + losses):
                layouts.append(sets)
    return layouts


def _are_classes(sets: Indices, labels: Indices) -> Mask:
    """For each specimen, whether its set is over a third of every class in it.

    Such a set is a tight class, or one sex of it, not one individual.
    `sets` holds each specimen's lowest partner.
    """
    cells = np.unique(sets * (labels.max() + 1) + labels, return_inverse=True)[1]
    minor = _FEWEST_SETS * np.bincount(cells)[cells] <= np.bincount(labels)[labels]
    result: Mask = np.bincount(sets, minor)[sets] == 0
    return result


def near_copies(
    shapes: Floats,
    known: Indices,
    labels: Indices,
    blocks: Indices | None,
    equivalence: _core.Equivalence,
    n_threads: int,
) -> Indices:
    """For each specimen, the first member of its set of copies and near-copies.

    Sets within one group of `known` are not tested: their number must not ease the test for those
    that would join two groups. `blocks` are further sets, as each row's first, of any size.
    """
    n = len(shapes)
    if n < 2:
        return np.arange(n)
    near, everyone = neighborhoods(shapes, equivalence, n_threads), np.arange(n)
    at, ranks = np.nonzero(near.distances <= SAME)
    levels = [components(n, [Links(near.rows[at], near.neighbors[at, ranks])])] if len(at) else []
    levels += [] if blocks is None else [blocks]

    def add(tables: list[Indices]) -> None:
        for sets in filter(len, tables):
            levels.append(everyone.copy())
            levels[-1][sets] = sets[:, :1]

    add(_significant_sets(near, known))
    if len(near.rows) == n:  # Otherwise a sample has shown that the study has no rounds.
        nearest = near.neighbors[:, 0]
        add(_reciprocal_pairs(nearest, known))
        # The order of the rows is asked only about the neighbours that nothing else explains.
        explained = known[nearest] == known
        for sets in levels:
            explained |= sets[nearest] == sets
        add(_filed_in_rounds(nearest, np.flatnonzero(~explained)))
    if not levels:
        return np.arange(n)

    def joined(usual_size: int) -> Indices:
        links = []
        for sets in levels:
            kept = ~_are_classes(sets, labels) | (np.bincount(sets)[sets] <= usual_size)
            links.append(Links(np.flatnonzero(kept), sets[kept]))
        return components(n, links)

    # Where most specimens are in sets of some size, a class of that size is one individual.
    sure = joined(1)
    return joined(int(np.median(np.bincount(sure)[sure])))
