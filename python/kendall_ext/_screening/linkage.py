"""Finds swapped landmarks in shapes that vary widely, such as hands and poses.

There a swap can move a specimen less than its distance from any exemplar. But each landmark stays
near some linear combination of the others, as a joint stays between its neighbours, from any side
and in any gesture. The misfit tr(ZᵀPZ) of a preshape Z measures how it breaks such links, where P
is the inverse of the (k, k) sum of ZZᵀ over a sample. No superimposition is needed.
"""

from typing import NamedTuple

import numpy as np

from .. import _core
from .._support.arrays import Floats, Indices, Mask, present
from .learning import N_EXEMPLARS
from .matching import exchange
from .reference import RESOLUTION
from .sampling import sample

# Among fewer landmarks some swap helps by chance. Two hands have 42, and more cost too much.
_LANDMARKS = range(12, 51)
_FEWEST_SPECIMENS = 8  # Fewer show no links.
_RIDGE = 0.03  # Of a specimen's squared deviation along one axis. Links are far tighter than that.
_SWAP_GAIN = 4  # The factor by which a repair must cut the misfit. Crossed legs reach 3.
_ORDINARY_MISFIT = 10  # Times the median, after the repair. Beyond it, something else is wrong.
# Specimens that share a swap loosen its links. So the sample is repaired on slight evidence, a few
# times over, before anything is judged.
_TRIAL_GAIN = 1.05
_TRIAL_ROUNDS = 2
_BLOCK_NUMBERS = 10**6  # Bounds the memory of the tables over all pairs.


class Swaps(NamedTuple):
    before: Floats  # Each specimen's misfit,
    after: Floats  # and that after the best swap,
    pairs: Indices  # which is this, (n, 2).


def _contrasts(tables: Floats) -> Floats:
    """(eₐ − e_b)ᵀ·table·(eₐ − e_b) for all a and b."""
    diagonal = np.einsum("...ii->...i", tables)
    result: Floats = diagonal[..., None] + diagonal[..., None, :] - tables - tables.swapaxes(-1, -2)
    return result


def _best_swaps(preshapes: Floats, precision: Floats) -> Swaps:
    """`precision` is P, or one for each specimen."""
    n, k, _ = preshapes.shape
    weighted, turned = precision @ preshapes, preshapes.swapaxes(1, 2)
    gains = 2 * _contrasts(weighted @ turned) - _contrasts(preshapes @ turned) * _contrasts(
        precision
    )
    best = gains.reshape(n, -1).argmax(axis=1)
    pairs = np.sort(np.column_stack(np.divmod(best, k)))
    before = np.einsum("nij,nij->n", weighted, preshapes)
    return Swaps(before, before - gains[np.arange(n), *pairs.T], pairs)


def _held_out(preshapes: Floats, repaired: Floats) -> tuple[Floats, Swaps]:
    """P of the repaired sample, and each specimen's best swap under the P of all the others."""
    n, k, m = preshapes.shape
    axes = repaired.swapaxes(1, 2).reshape(n * m, k)
    moments = axes.T @ axes
    deviations = np.linalg.eigvalsh(moments)[:-m].sum() / (n * m)
    # The 1 fills the direction that centring leaves empty.
    precision = np.linalg.inv(moments + 1 + (_RIDGE * deviations + RESOLUTION**2) * np.eye(k))
    weighted = precision @ repaired
    inner = np.eye(m) - repaired.swapaxes(1, 2) @ weighted
    without = precision + weighted @ np.linalg.solve(inner, weighted.swapaxes(1, 2))  # Woodbury.
    return precision, _best_swaps(preshapes, without)


def _convincing(swaps: Swaps, usual: float) -> Indices:
    found = swaps.before > _SWAP_GAIN * np.maximum(swaps.after, usual)
    found &= swaps.after < _ORDINARY_MISFIT * usual
    return np.where(found[:, None], swaps.pairs, -1)


def swaps_by_links(shapes: Floats, links: Floats, n_threads: int) -> Indices:
    """Each specimen's swapped pair, or −1, given P on the scale where a usual misfit is 1."""
    pairs = np.full((len(shapes), 2), -1, np.intp)
    if not links.size:
        return pairs
    complete = np.flatnonzero(present(shapes).all(axis=1))
    step = _BLOCK_NUMBERS // links.size + 1
    for start in range(0, len(complete), step):
        rows = complete[start : start + step]
        preshapes = _core.preshape(shapes[rows], False, n_threads)
        poor = np.einsum("nij,nij->n", links @ preshapes, preshapes) > _SWAP_GAIN
        if poor.any():
            pairs[rows[poor]] = _convincing(_best_swaps(preshapes[poor], links), 1)
    return pairs


def learn_links(shapes: Floats, eligible: Mask, n_threads: int) -> tuple[Floats, Indices]:
    """The `links` of a sample of the eligible specimens, and every specimen's swapped pair.

    The links are empty where they would show nothing.
    """
    _, k, m = shapes.shape
    chosen = sample(np.flatnonzero(eligible & present(shapes).all(axis=1)), N_EXEMPLARS)
    if len(chosen) < _FEWEST_SPECIMENS or k not in _LANDMARKS or not 1 < m < k // 2:
        return np.empty((0, 0)), np.full((len(shapes), 2), -1, np.intp)
    preshapes = _core.preshape(shapes[chosen], False, n_threads)
    precision, swaps = _held_out(preshapes, preshapes)
    for _ in range(_TRIAL_ROUNDS):
        tried = swaps.before > _TRIAL_GAIN * swaps.after
        if tried.any():
            repaired = exchange(preshapes, np.where(tried[:, None], swaps.pairs, -1))
            precision, swaps = _held_out(preshapes, repaired)
    usual = float(np.median(swaps.after))
    pairs = swaps_by_links(shapes, precision / usual, n_threads)
    pairs[chosen] = _convincing(swaps, usual)
    return precision / usual, pairs
