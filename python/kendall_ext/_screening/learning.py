"""Learns the mean and the exemplars of sound specimens from data that may itself be faulty."""

import numpy as np

from .._support.arrays import Floats, Indices, Mask, present
from .handedness import minority_handedness, outvoted
from .matching import Fit, Matcher, median, mirror
from .order import permuted, reversed_pairs
from .reference import FEWEST_FOR_SPREAD, outlier_limit
from .sampling import sample, sample_most_complete

N_EXEMPLARS = 200  # Enough for some tens of classes. Each costs one distance for every specimen.
_LEAST_COMPLETENESS = 0.75  # Of the median number of landmarks. An exemplar's gaps are guesses.

# The median shape starts from the most central of a few specimens, one of which is surely sound.
_N_STARTS = 5
_N_JUDGES = 25  # The specimens that centrality is measured on.
_MEDIAN_ROUNDS = 3  # After the last landmark is placed. The median need only be roughly right.

_MOST_REPLICATES = 4  # A larger tight set is taken for a class.
_REPLICATE_JUMP = 1.5  # The ratio of successive neighbours' distances where replicates end.
_REPLICATED_SHARE = 0.6  # Unlike small classes, replicates come in sets of one size.
_REPLICATED_RATIO = 1.4  # Other individuals are this much farther where replicates matter.


def robust_mean(shapes: Floats, matcher: Matcher) -> Floats:
    """The landmark-wise median, of either handedness; NaN for landmarks that cannot be placed."""
    observed = present(shapes)
    fuller = np.argsort(-observed.sum(axis=1), kind="stable")[: max(_N_STARTS, len(shapes) // 2)]
    starts = shapes[sample(fuller, _N_STARTS)]
    some = shapes[sample(np.arange(len(shapes)), _N_JUDGES)]
    scores = [median(matcher.fit(some, start).distance) for start in starts]
    mean: Floats = starts[np.argmin(np.nan_to_num(scores, nan=np.inf))]
    settled = 0
    while settled < _MEDIAN_ROUNDS:
        known = present(mean)
        mean = np.where(known[:, None], mean - mean[known][0], np.nan)
        mean /= np.nanmax(np.abs(mean))
        fit = matcher.fit(shapes, mean)
        shared = np.sum(observed & known, axis=1)
        anchored = (shared >= min(shapes.shape[2] + 1, known.sum())) & ~np.isnan(fit.distance)
        update = median(np.where((observed & anchored[:, None])[..., None], fit.aligned, np.nan))
        if np.nanmax(np.abs(update - update[known][0])) > 0:  # Medians on a line can coincide.
            mean = np.where(np.isnan(update), mean, update)
        settled = settled + 1 if present(mean).sum() == known.sum() else 0
    mean -= np.nanmean(mean, axis=0)
    mean /= np.sqrt(np.nansum(mean**2))
    return mean


def between_individuals(distances: Floats, groups: Indices | None) -> Floats:
    """From all distances, with infinity on the diagonal, each shape's to the nearest other
    individual: one that is not in its group, nor among a few that lie much closer than the rest."""
    if groups is not None and np.ptp(groups) > 0:
        distances = np.where(groups == groups[:, None], np.inf, distances)
    nearest = np.sort(distances, axis=1)[:, : min(_MOST_REPLICATES, len(distances) // 3)]
    jumps = np.isfinite(nearest[:, 1:]) & (nearest[:, 1:] > _REPLICATE_JUMP * nearest[:, :-1])
    jumps &= jumps.mean(axis=0) > _REPLICATED_SHARE
    spacing: Floats = np.where(jumps, nearest[:, 1:], nearest[:, :1]).max(axis=1, initial=0)
    return np.maximum(spacing, nearest[:, 0])


def usual_distances(distances: Floats, between: Floats) -> Floats:
    """The distances that tell what is usual. Where most specimens have a replicate, those to the
    nearest exemplar measure only the error of digitising."""
    replicated = len(between) and np.median(between) > _REPLICATED_RATIO * np.median(distances)
    return between if replicated else distances


def _choose_exemplars(
    shapes: Floats, groups: Indices | None, mean: Floats, matcher: Matcher
) -> tuple[Floats, Indices, Indices, Floats]:
    """From a sample: the exemplars, their positions in it, their components of one handedness,
    and the sample's `between_individuals`."""
    fit = matcher.fit(shapes, mean)
    filled = np.where(fit.reflected[:, None, None], mirror(fit.aligned), fit.aligned)
    keep = np.ones(len(shapes), bool)
    if len(shapes) >= FEWEST_FOR_SPREAD:
        keep = ~permuted(filled, mean, float(np.median(fit.distance)), matcher)
        pairs = matcher.swaps(shapes, mean[np.newaxis], fit.template)
        rows = np.flatnonzero(pairs[:, 0] >= 0)
        if len(rows):
            keep[rows] &= ~reversed_pairs(shapes[rows], pairs[rows], mean, fit.aligned, matcher)
        keep |= keep.sum() < len(keep) / 2  # What most specimens have is no fault.
    kept = np.flatnonzero(keep)
    filled = filled[kept]
    direct, opposite = (matcher.distances(filled, x, False) for x in (filled, mirror(filled)))
    flipped, components = minority_handedness(direct, opposite)
    filled[flipped] = mirror(filled[flipped])
    between = np.empty(0)
    if len(kept) >= FEWEST_FOR_SPREAD:
        distances = np.minimum(direct, opposite)
        np.fill_diagonal(distances, np.inf)
        spacing = distances.min(axis=1)
        between = between_individuals(distances, None if groups is None else groups[kept])
        inlying = spacing <= outlier_limit(usual_distances(spacing, between))[1]
        filled, kept, components = filled[inlying], kept[inlying], components[inlying]
    return filled, kept, components, between


def learn(
    shapes: Floats, original: Mask, groups: Indices | None, mean: Floats, matcher: Matcher
) -> tuple[Floats, Floats, Indices, Fit, Floats]:
    """Choose exemplars among the `original` specimens, and fit every specimen to the nearest.

    Returns the mean and the exemplars in the majority's handedness, each specimen's position
    among the exemplars or −1, the fit, and the `usual_distances`.
    """
    counts = present(shapes).sum(axis=1)
    candidates = np.flatnonzero(
        original & (counts >= _LEAST_COMPLETENESS * np.median(counts[original]))
    )
    chosen = sample_most_complete(candidates, counts, N_EXEMPLARS)
    chosen_groups = None if groups is None else groups[chosen]
    exemplars, kept, components, between = _choose_exemplars(
        shapes[chosen], chosen_groups, mean, matcher
    )
    self_index = np.full(len(shapes), -1, np.intp)
    self_index[chosen[kept]] = np.arange(len(kept))
    fit = matcher.nearest(shapes, mean, exemplars, self_index)
    if len(chosen) < len(candidates):  # A sample can miss a narrow majority, so now all vote.
        overruled = outvoted(components, fit, matcher.fit(exemplars, mean).reflected)
        exemplars[overruled] = mirror(exemplars[overruled])
        fit.reflected[overruled[fit.template]] ^= True
    if matcher.fit(exemplars, mean).reflected.mean() > 0.5:
        mean = mirror(mean)
    spacing = usual_distances(np.nan_to_num(fit.distance[original]), between)
    return mean, matcher.fit(exemplars, mean, reflect=False).aligned, self_index, fit, spacing
