"""What sound specimens look like, learnt from data that may itself be faulty.

One mean cannot stand for several unlike classes, so the reference also holds exemplars: a sample
of the specimens, all turned to the majority's handedness, without those that look faulty.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Any, Self

import numpy as np

from .._support.arrays import Floats, Indices, as_floats
from .._support.arrays import Mask, present
from .matching import Fit, Matcher, exchange, median, mirror

N_EXEMPLARS = 200
FEWEST_FOR_SPREAD = 5  # Fewer specimens say too little about what is usual.
_LEAST_LIMIT = 1e-3  # Radians. Less is the rounding of a file, however alike the specimens are.
_MOST_REPLICATES = 4  # A larger tight set is taken for a class.
_CLEAR_HAND = 0.6  # Two shapes tell their handedness if one way fits this much better.


@dataclass
class Reference:
    landmarks: Indices  # Those that some specimen has; the shapes below hold only these.
    n_landmarks: int
    mean: Floats
    exemplars: Floats  # Facing the mean.
    typical: float  # The median distance from a specimen to the nearest exemplar.
    limit: float  # The distance beyond which a specimen is an outlier.

    @property
    def far(self) -> float:
        """The distance beyond which a specimen is not the same kind of object."""
        return max(1.2 * self.limit, min(max(3 * self.limit, 0.3), 0.7))

    @property
    def strained(self) -> float:
        """The distance beyond which a specimen is poor enough for a repair to be believed."""
        return min(self.limit, 3 * self.typical + _LEAST_LIMIT)

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_dict(cls, values: Mapping[str, Any], k: int, m: int) -> Self:
        """Read and check a stored reference for specimens of k landmarks in m dimensions."""
        try:
            landmarks, count, mean, exemplars, typical, limit = (
                as_floats(values[field.name], field.name) for field in fields(cls)
            )
            sound = (
                count.ndim == typical.ndim == limit.ndim == 0
                and exemplars.ndim == 3
                and exemplars.size > 0
                and exemplars.shape[1:] == mean.shape
                and landmarks.shape == mean.shape[:1]
                and all(np.isfinite(a).all() for a in (count, mean, exemplars, typical, limit))
                and ((landmarks >= 0) & (landmarks < count)).all()
            )
        except (KeyError, TypeError, IndexError):
            sound = False
        if not sound:
            raise ValueError("reference must be the .reference of a report from check_landmarks.")
        if (int(count), mean.shape[1]) != (k, m):
            raise ValueError(
                f"X has {k} landmarks in {m} dimensions, but the reference has {count:.0f} "
                f"landmarks in {mean.shape[1]} dimensions."
            )
        return cls(landmarks.astype(np.intp), k, mean, exemplars, float(typical), float(limit))


def sample(candidates: Indices, count: int) -> Indices:
    """At most `count` of the candidates, evenly spread but out of step with any period."""
    if len(candidates) <= count:
        return candidates
    edges = np.arange(count + 1) * len(candidates) // count
    return candidates[np.random.default_rng(0).integers(edges[:-1], edges[1:])]


def fullest(candidates: Indices, counts: Indices, count: int) -> Indices:
    """Like `sample`, but taking from each stretch a specimen with the most landmarks."""
    if len(candidates) <= count:
        return candidates
    merit = counts[candidates] + np.random.default_rng(0).random(len(candidates))
    edges = np.arange(count + 1) * len(candidates) // count
    return candidates[[start + merit[start:end].argmax() for start, end in pairwise(edges)]]


def robust_mean(shapes: Floats, matcher: Matcher) -> Floats:
    """The landmark-wise median, of either handedness; NaN for landmarks that cannot be placed."""
    there = present(shapes)
    fuller = np.argsort(-there.sum(axis=1), kind="stable")[: max(5, len(shapes) // 2)]
    starts = shapes[sample(fuller, 5)]
    some = shapes[sample(np.arange(len(shapes)), 25)]
    scores = [median(matcher.fit(some, start).distance) for start in starts]
    mean: Floats = starts[np.argmin(np.nan_to_num(scores, nan=np.inf))]
    settled = 0
    while settled < 3:
        known = present(mean)
        mean = np.where(known[:, None], mean - mean[known][0], np.nan)
        mean /= np.nanmax(np.abs(mean))
        fit = matcher.fit(shapes, mean)
        shared = np.sum(there & known, axis=1)
        held = (shared >= min(shapes.shape[2] + 1, known.sum())) & ~np.isnan(fit.distance)
        update = median(np.where((there & held[:, None])[..., None], fit.aligned, np.nan))
        if np.nanmax(np.abs(update - update[known][0])) > 0:  # Medians on a line can coincide.
            mean = np.where(np.isnan(update), mean, update)
        settled = settled + 1 if present(mean).sum() == known.sum() else 0
    mean -= np.nanmean(mean, axis=0)
    mean /= np.sqrt(np.nansum(mean**2))
    return mean


def outlier_limit(distances: Floats) -> tuple[float, float]:
    """The median of distances to the nearest exemplar, and a fence on their logarithms."""
    low, middle, high = np.quantile(np.maximum(distances, 1e-12), [0.25, 0.5, 0.75])
    unsure = 1 + 4 / len(distances)
    fence = max(2 * middle, high * min(high / low, 2) ** 2)
    return float(middle), float(max(unsure * fence, _LEAST_LIMIT))


def gaps_to_strangers(apart: Floats, groups: Indices | None) -> Floats:
    """From all distances, with infinity on the diagonal, each shape's to the nearest other
    individual: one that is not in its group, nor among a few that lie much closer than the rest."""
    if groups is not None and np.ptp(groups) > 0:
        apart = np.where(groups == groups[:, None], np.inf, apart)
    nearest = np.sort(apart, axis=1)[:, : min(_MOST_REPLICATES, len(apart) // 3)]
    jumps = np.isfinite(nearest[:, 1:]) & (nearest[:, 1:] > 1.5 * nearest[:, :-1])
    # Unlike small classes, replicates come in sets of one size.
    jumps &= jumps.mean(axis=0) > 0.6
    gaps: Floats = np.where(jumps, nearest[:, 1:], nearest[:, :1]).max(axis=1, initial=0)
    return np.maximum(gaps, nearest[:, 0])


def usual_gaps(distances: Floats, to_strangers: Floats) -> Floats:
    """The distances that tell what is usual. Where most specimens have a replicate, those to the
    nearest exemplar measure only the error of digitising."""
    replicated = len(to_strangers) and np.median(to_strangers) > 1.4 * np.median(distances)
    return to_strangers if replicated else distances


def _minority(direct: Floats, crossed: Floats) -> tuple[Mask, Indices]:
    """Which shapes have the rarer handedness, from their distances to all and to all mirrored.

    Handedness is passed along a minimum spanning tree of the pairs that tell it clearly, and each
    connected group then votes. Also returns the groups, with −1 for shapes that have no handedness.
    """
    n = len(direct)
    doubt = (np.minimum(direct, crossed) + 1e-9) / (np.maximum(direct, crossed) + 1e-9)
    flipped, group = np.zeros(n, bool), np.full(n, -1)
    best, parent = np.full(n, 2.0), np.zeros(n, np.intp)
    for _ in range(n):
        new = int(best.argmin())
        old = parent[new]
        group[new] = group[old] if best[new] < _CLEAR_HAND else new
        flipped[new] = group[new] != new and flipped[old] != (crossed[old, new] < direct[old, new])
        best[new] = np.inf
        closer = (doubt[new] < best) & (group < 0)
        best[closer], parent[closer] = doubt[new, closer], new
    for root in np.flatnonzero(np.bincount(group) > 1):
        members = group == root
        # A cloud that runs on through flat shapes into its mirror image has no handedness.
        low, middle = np.quantile(np.diag(crossed)[members], [0.1, 0.5])
        if low < 0.4 * middle:
            flipped[members], group[members] = False, -1
        elif flipped[members].mean() > 0.5:
            flipped[members] ^= True
    return flipped, group


def reordered(shapes: Floats, mean: Floats, usual: float, matcher: Matcher) -> Mask:
    """Which complete shapes are far from the mean, yet have its set of distances from the centre.

    `usual` is the median distance from the mean.
    """
    fit = matcher.fit(shapes, mean)
    radii, expected = (np.sort(np.linalg.norm(x, axis=-1)) for x in (fit.aligned, mean))
    alike = np.linalg.norm(radii - expected, axis=1) <= 2 * usual + _LEAST_LIMIT
    result: Mask = alike & (fit.distance > max(0.5, min(4 * usual, usual + 0.6)))
    return result


def reversed_pairs(
    shapes: Floats, pairs: Indices, mean: Floats, exemplars: Floats, matcher: Matcher
) -> Mask:
    """Whether the step between each specimen's pair is the usual one, but backwards.

    Unlike a distance to the nearest exemplar, this still works when many share one swap.
    """
    repaired = matcher.fit(exchange(shapes, pairs), mean).aligned
    rows = np.arange(len(shapes))
    steps = repaired[rows, pairs[:, 0]] - repaired[rows, pairs[:, 1]]
    distinct, which = np.unique(pairs @ [len(mean), 1], return_inverse=True)
    a, b = np.divmod(distinct, len(mean))
    usual = mean[a] - mean[b]
    others = exemplars[:, a] - exemplars[:, b]
    scatter = median(np.linalg.norm(others - median(others), axis=2))[which]
    scatter = scatter * (1 + 4 / len(exemplars)) + _LEAST_LIMIT / np.sqrt(len(mean))
    wrong, right = (np.linalg.norm(sign * steps - usual[which], axis=1) for sign in (-1, 1))
    result: Mask = (wrong > 7 * scatter) & (wrong > 3 * right)
    return result


def _choose_exemplars(
    shapes: Floats, relatives: Indices | None, mean: Floats, matcher: Matcher
) -> tuple[Floats, Indices, Indices, Floats]:
    """From a sample: the exemplars, their positions in it, their groups of one handedness, and the
    sample's `gaps_to_strangers`."""
    fit = matcher.fit(shapes, mean)
    filled = np.where(fit.reflected[:, None, None], mirror(fit.aligned), fit.aligned)
    keep = np.ones(len(shapes), bool)
    if len(shapes) >= FEWEST_FOR_SPREAD:
        keep = ~reordered(filled, mean, float(np.median(fit.distance)), matcher)
        pairs = matcher.swaps(shapes, mean[np.newaxis], fit.template)
        rows = np.flatnonzero(pairs[:, 0] >= 0)
        if len(rows):
            keep[rows] &= ~reversed_pairs(shapes[rows], pairs[rows], mean, fit.aligned, matcher)
        keep |= keep.sum() < len(keep) / 2  # What most specimens have is no fault.
    kept = np.flatnonzero(keep)
    filled = filled[kept]
    direct, crossed = (matcher.distances(filled, x, False) for x in (filled, mirror(filled)))
    flipped, groups = _minority(direct, crossed)
    filled[flipped] = mirror(filled[flipped])
    wide = np.empty(0)
    if len(kept) >= FEWEST_FOR_SPREAD:
        apart = np.minimum(direct, crossed)
        np.fill_diagonal(apart, np.inf)
        gaps = apart.min(axis=1)
        wide = gaps_to_strangers(apart, None if relatives is None else relatives[kept])
        in_company = gaps <= outlier_limit(usual_gaps(gaps, wide))[1]
        filled, kept, groups = filled[in_company], kept[in_company], groups[in_company]
    return filled, kept, groups, wide


def _outvoted(groups: Indices, fit: Fit, against_mean: Mask) -> Mask:
    """Which exemplars belong to a group that most specimens face only when mirrored.

    A small group whose vote is within two standard deviations of a tie goes the way that the
    others, taken together, face the mean.
    """
    group, size = groups + 1, groups.max() + 2
    voters = np.bincount(group[fit.template], minlength=size)
    lead = np.bincount(group[fit.template], 2.0 * fit.reflected - 1, size)
    flip = lead > 2
    unsure = (lead**2 < 4 * voters) & (np.abs(lead) < voters / 2) & (voters < voters.sum() / 2)
    sure = ~unsure[group]
    if sure.mean() > 0.5:
        usual = np.mean((against_mean != flip[group])[sure]) > 0.5
        flip[unsure] = np.bincount(group, (against_mean != usual) - 0.5, size)[unsure] > 0
    result: Mask = flip[group] & (groups >= 0)
    return result


def learn(
    shapes: Floats, original: Mask, relatives: Indices | None, mean: Floats, matcher: Matcher
) -> tuple[Floats, Floats, Indices, Fit, Floats]:
    """Choose exemplars among the `original` specimens, and fit every specimen to the nearest.

    Returns the mean and the exemplars in the majority's handedness, each specimen's own position
    among the exemplars or −1, the fit, and the `usual_gaps`.
    """
    counts = present(shapes).sum(axis=1)
    candidates = np.flatnonzero(original & (counts >= 0.75 * np.median(counts[original])))
    chosen = fullest(candidates, counts, N_EXEMPLARS)
    related = None if relatives is None else relatives[chosen]
    exemplars, kept, groups, wide = _choose_exemplars(shapes[chosen], related, mean, matcher)
    own = np.full(len(shapes), -1, np.intp)
    own[chosen[kept]] = np.arange(len(kept))
    fit = matcher.nearest(shapes, mean, exemplars, own)
    if len(chosen) < len(candidates):  # A sample can miss a narrow majority, so now all vote.
        overruled = _outvoted(groups, fit, matcher.fit(exemplars, mean).reflected)
        exemplars[overruled] = mirror(exemplars[overruled])
        fit.reflected[overruled[fit.template]] ^= True
    if matcher.fit(exemplars, mean).reflected.mean() > 0.5:
        mean = mirror(mean)
    gaps = usual_gaps(np.nan_to_num(fit.distance[original]), wide)
    return mean, matcher.fit(exemplars, mean, reflect=False).aligned, own, fit, gaps
