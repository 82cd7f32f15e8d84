"""Finds sets of shapes that lie too close together to be different individuals.

Where shapes are scattered at random in d dimensions, the ratio r of a shape's distances to two
successive neighbours is below t with a probability of at most tᵈ. A set
whose members are each other's nearest neighbours, before such a gap, thus has the p-value rᵈ. The
sets are chosen at a false discovery rate, so that a lone pair must be very close.

Between species on a tree, a squared distance grows with the time since they parted. Gaps are then
as common as in a plane, whatever d is, so close sisters are not taken for one individual.
"""

from typing import NamedTuple

import numpy as np

from .. import _core
from .._support.arrays import Floats, Indices, Mask
from .neighborhoods import (
    FEWEST_SETS,
    LARGEST_SET,
    MOST_ROUNDS,
    SAME,
    WEAKEST_GAP,
    WEAKEST_GAP_OF_MANY,
    Neighborhoods,
    neighborhoods,
)
from .rounds import are_clades, closed_sets, filed_in_rounds, mutual_neighbors

_FALSE_DISCOVERY_RATE = 0.05
_TREE_DIMENSION = 2
_LEAST_SMALL_SHARE = 0.25  # Of the sets, for the small ones to show the error of a measurement.
_SAME_ERROR = 1.5  # The farthest of several repeats is up to this many usual errors away.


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


class _Sets(NamedTuple):
    """Isolated sets of one size."""

    members: Indices  # A set in each row.
    ratios: Floats  # Each one's largest ratio across its gap.
    widths: Floats  # The mean distance from a member to its farthest fellow.

    @property
    def are_small(self) -> bool:
        return bool(self.members.shape[1] <= MOST_ROUNDS)

    def where(self, kept: Mask) -> "_Sets":
        return _Sets(self.members[kept], self.ratios[kept], self.widths[kept])


def _isolated_sets(near: Neighborhoods, size: int, n: int) -> _Sets:
    ratios = near.distances[:, size - 2] / near.distances[:, size - 1]
    at = np.flatnonzero(ratios < WEAKEST_GAP)
    seen = np.sort(np.column_stack([near.rows[at], near.neighbors[at, : size - 1]]), axis=1)
    place = np.full(n, -1)
    place[near.rows[at]] = np.arange(len(at))
    sets = seen[(seen[:, 0] == near.rows[at]) & (place[seen] >= 0).all(axis=1)]
    sets = sets[(seen[place[sets]] == sets[:, np.newaxis]).all(axis=(1, 2))]
    rows = at[place[sets]]
    return _Sets(sets, ratios[rows].max(axis=1), near.distances[rows, size - 2].mean(axis=1))


def _discovery_threshold(pvalues: Floats) -> float:
    """Benjamini and Hochberg's, with Storey's estimate of the number of true null hypotheses."""
    n_null = min(len(pvalues), 2 * (1 + int(np.count_nonzero(pvalues > 0.5))))
    ordered = np.sort(pvalues[pvalues <= 0.5])
    passed = ordered <= _FALSE_DISCOVERY_RATE * np.arange(1, len(ordered) + 1) / n_null
    return float(ordered[passed].max(initial=-1))


def _discoveries(candidates: list[tuple[_Sets, float]], n: int) -> list[_Sets]:
    """Those that chance does not explain, of sets that each come with the dimension around them."""
    least = np.ones(n)
    for sets, dimension in candidates:
        pvalues = sets.ratios[:, np.newaxis] ** dimension
        least[sets.members] = np.minimum(least[sets.members], pvalues)
    threshold = _discovery_threshold(least)
    return [sets.where(sets.ratios**dimension <= threshold) for sets, dimension in candidates]


def _widest_repeats(found: list[_Sets], n: int) -> float:
    """How wide a set of repeats may be, if enough small sets stand alone to show it, or else 0."""
    covered, small, count = np.zeros(n, bool), [np.empty(0)], 0
    for sets in reversed(found):
        outer = sets.where(~covered[sets.members[:, 0]])
        covered[outer.members] = True
        count += len(outer.widths)
        small += [outer.widths] if outer.are_small else []
    widths = np.concatenate(small)
    if len(widths) < max(FEWEST_SETS, _LEAST_SMALL_SHARE * count):
        return 0.0
    return _SAME_ERROR * float(np.median(widths))


def _significant_sets(near: Neighborhoods, known: Indices, on_tree: bool) -> list[Indices]:
    """For each size, a table of the isolated sets that chance does not explain.

    A large set may be a subclass. It counts if it is very tight, or no wider than the small ones,
    as where specimens were measured unequally often.
    """
    candidates, n = [], len(known)
    gaps = np.count_nonzero(near.distances[:, :-1] < WEAKEST_GAP * near.distances[:, 1:], axis=0)
    for size in range(2, min(LARGEST_SET, n // FEWEST_SETS) + 1):
        if gaps[size - 2] < size:
            continue
        sets = _isolated_sets(near, size, n)
        new = (known[sets.members] != known[sets.members[:, :1]]).any(axis=1)
        if new.any():
            dimension = min(near.dimension(size), _TREE_DIMENSION if on_tree else np.inf)
            candidates.append((sets.where(new), dimension))
    widest = 0.0 if on_tree else _widest_repeats(_discoveries(candidates, n), n)
    for place, (sets, dimension) in enumerate(candidates):
        if not sets.are_small:
            kept = (sets.ratios < WEAKEST_GAP_OF_MANY) | (sets.widths <= widest)
            candidates[place] = sets.where(kept), dimension
    return [sets.members for sets in _discoveries(candidates, n)]


def _are_classes(sets: Indices, labels: Indices) -> Mask:
    """For each specimen, whether its set is over a third of every class in it.

    Such a set is a tight class, or one sex of it, not one individual.
    `sets` holds each specimen's lowest partner.
    """
    cells = np.unique(sets * (labels.max() + 1) + labels, return_inverse=True)[1]
    minor = FEWEST_SETS * np.bincount(cells)[cells] <= np.bincount(labels)[labels]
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
    at, places = np.nonzero(near.distances <= SAME)
    levels = [components(n, [Links(near.rows[at], near.neighbors[at, places])])] if len(at) else []
    levels += [] if blocks is None else [blocks]

    def add(tables: list[Indices]) -> None:
        for sets in filter(len, tables):
            levels.append(everyone.copy())
            levels[-1][sets] = sets[:, :1]

    # Where only some were searched, a sample has shown that the study has no rounds and no tree.
    closed = closed_sets(near.neighbors) if len(near.rows) == n else None
    on_tree = closed is not None and are_clades(near, closed)
    add(_significant_sets(near, known, on_tree))
    if closed is not None:
        _, starts, groups = np.unique(known, return_index=True, return_inverse=True)
        so_far = components(n, [Links(everyone, sets) for sets in (starts[groups], *levels)])
        pairs = [] if on_tree else mutual_neighbors(near, closed, known, so_far)
        levels += [components(n, [Links(*table.T)]) for table in pairs]
        nearest = near.neighbors[:, 0]
        # The order of the rows is asked only about the neighbours that nothing else explains.
        explained = known[nearest] == known
        for sets in levels:
            explained |= sets[nearest] == sets
        add(filed_in_rounds(nearest, np.flatnonzero(~explained)))
    if not levels:
        return np.arange(n)
    # Repeats may be nested, as digitisations are in photographs. So where most specimens are in
    # sets, one of each is tried again. The finest level that leaves the fewest alone counts.
    sizes = [np.bincount(sets) for sets in levels]
    ranks = [(np.count_nonzero(size == 1), -np.count_nonzero(size)) for size in sizes]
    firsts, inner = np.unique(levels[ranks.index(min(ranks))], return_inverse=True)
    if 2 * len(firsts) <= n:
        outer = near_copies(
            shapes[firsts], known[firsts], labels[firsts], None, equivalence, n_threads
        )
        levels.append(firsts[outer][inner])

    def joined(usual_size: int) -> Indices:
        links = []
        for sets in levels:
            kept = ~_are_classes(sets, labels) | (np.bincount(sets)[sets] <= usual_size)
            links.append(Links(np.flatnonzero(kept), sets[kept]))
        return components(n, links)

    # Where most specimens are in sets of some size, a class of that size is one individual.
    sure = joined(1)
    return joined(int(np.median(np.bincount(sure)[sure])))
