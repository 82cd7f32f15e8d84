"""Fixed samples of the specimens, which keep the cost of the checks linear in their number."""

from itertools import pairwise

import numpy as np

from .._support.arrays import Indices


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
