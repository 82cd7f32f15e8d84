"""Finds the handedness of the majority, also where the data hold several unlike classes."""

import numpy as np

from .._support.arrays import Floats, Indices, Mask
from .matching import Fit

_CLEAR_RATIO = 0.6  # Two shapes tell their handedness if one way fits this much better.
_TINY = 1e-9  # Makes two distances that are both rounding errors a tie.
# A component reaches flat shapes if its flattest tenth lies this much nearer to its own mirror
# images than its median member does.
_FLATTEST_SHARE = 0.1
_FLAT_RATIO = 0.4
_LEAST_LEAD = 2  # Votes. A smaller lead does not overrule the exemplars' own vote.
_TIE_DEVIATIONS = 2  # A lead within so many standard deviations of a fair coin's is a tie.


def minority_handedness(direct: Floats, opposite: Floats) -> tuple[Mask, Indices]:
    """Which shapes have the rarer handedness, from their distances to all and to all mirrored.

    Handedness is passed along a minimum spanning tree of the pairs that tell it clearly, and each
    connected component then votes. Also returns the components, with −1 for shapes that have
    no handedness.
    """
    n = len(direct)
    ratio = (np.minimum(direct, opposite) + _TINY) / (np.maximum(direct, opposite) + _TINY)
    flipped, component = np.zeros(n, bool), np.full(n, -1)
    best, parent = np.full(n, 2.0), np.zeros(n, np.intp)  # Prim's algorithm. No ratio exceeds 1.
    for _ in range(n):
        new = int(best.argmin())
        old = parent[new]
        component[new] = component[old] if best[new] < _CLEAR_RATIO else new
        flipped[new] = component[new] != new and flipped[old] != (
            opposite[old, new] < direct[old, new]
        )
        best[new] = np.inf
        closer = (ratio[new] < best) & (component < 0)
        best[closer], parent[closer] = ratio[new, closer], new
    for root in np.flatnonzero(np.bincount(component) > 1):
        members = component == root
        # A cloud that runs on through flat shapes into its mirror image has no handedness.
        low, middle = np.quantile(np.diag(opposite)[members], [_FLATTEST_SHARE, 0.5])
        if low < _FLAT_RATIO * middle:
            flipped[members], component[members] = False, -1
        elif flipped[members].mean() > 0.5:
            flipped[members] ^= True
    return flipped, component


def outvoted(components: Indices, fit: Fit, against_mean: Mask) -> Mask:
    """Which exemplars belong to a component that most specimens face only when mirrored.

    A small component whose vote is within two standard deviations of a tie goes the way that the
    others, taken together, face the mean.
    """
    component, size = components + 1, components.max() + 2
    voters = np.bincount(component[fit.template], minlength=size)
    lead = np.bincount(component[fit.template], 2.0 * fit.reflected - 1, size)
    flip = lead > _LEAST_LEAD
    tied = (lead**2 < _TIE_DEVIATIONS**2 * voters) & (np.abs(lead) < voters / 2)
    unsure = tied & (voters < voters.sum() / 2)
    sure = ~unsure[component]
    if sure.mean() > 0.5:
        usual = np.mean((against_mean != flip[component])[sure]) > 0.5
        flip[unsure] = np.bincount(component, (against_mean != usual) - 0.5, size)[unsure] > 0
    result: Mask = flip[component] & (components >= 0)
    return result
