"""The classes and groups of the specimens, and fixed samples that keep the cost linear in n."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._support.arrays import Indices


class Design(NamedTuple):
    """What the user knows of the specimens, as codes from 0."""

    labels: Indices  # −1 for a specimen without one.
    groups: Indices | None  # Equal for the given groups and for equal ids.

    def take(self, rows: Indices) -> "Design":
        return Design(self.labels[rows], None if self.groups is None else self.groups[rows])


def classes(labels: Indices, fewest: int) -> Iterator[Indices]:
    """The members of each class that has at least so many."""
    order = np.argsort(labels, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
        if len(members) >= fewest and labels[members[0]] >= 0:
            yield members


def sample(candidates: Indices, count: int) -> Indices:
    """At most `count` of the candidates, evenly spread but out of step with any period."""
    if len(candidates) <= count:
        return candidates
    edges = np.arange(count + 1) * len(candidates) // count
    return candidates[np.random.default_rng(0).integers(edges[:-1], edges[1:])]


def sample_most_complete(candidates: Indices, counts: Indices, count: int) -> Indices:
    """Like `sample`, but taking from each stretch a specimen with the most landmarks."""
    if len(candidates) <= count:
        return candidates
    merit = counts[candidates] + np.random.default_rng(0).random(len(candidates))
    edges = np.arange(count + 1) * len(candidates) // count
    return candidates[[start + merit[start:end].argmax() for start, end in pairwise(edges)]]
