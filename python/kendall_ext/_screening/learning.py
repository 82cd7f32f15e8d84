"""Learns the mean and the exemplars of sound specimens from data that may itself be faulty."""

from typing import NamedTuple

import numpy as np

from .. import _core
from .._geometry.replicates import relate
from .._support.arrays import Floats, Indices, Mask, present
from .handedness import minority_handedness, outvoted
from .matching import Fit, Matcher, exchange, median, mirror
from .order import out_of_sequence, reversed_pairs, swap_helps
from .reference import FEWEST_FOR_SPREAD, GROSS_DISTANCE, Peers, outlier_limit, small_sample_factor
from .sampling import Design, classes, sample, sample_most_complete

N_EXEMPLARS = 200  # Enough for some tens of classes. Each costs one distance for every specimen.
_LEAST_COMPLETENESS = 0.75  # Of the median number of landmarks. An exemplar's gaps are guesses.

# The median shape starts from the most central of a few specimens, one of which is surely sound.
_N_STARTS = 5
_N_JUDGES = 25  # The specimens that centrality is measured on.
_MEDIAN_ROUNDS = 3  # After the last landmark is placed. The median need only be roughly right.

_FEWEST_PER_CLASS = 5  # Exemplars of each class, so that a rare one has company and a spread.
_FEWEST_FOR_CLASS_LIMIT = 3  # Two members have one distance, which cannot be unusual.


class Learnt(NamedTuple):
    mean: Floats  # In the majority's handedness, like the exemplars.
    exemplars: Floats
    typical: float
    limit: float
    fit: Fit  # Of every specimen to its nearest exemplar.
    peers: Peers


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


def _candidates(shapes: Floats, eligible: Mask, labels: Indices) -> tuple[Indices, bool]:
    """A sample with some members of each class, and whether it leaves any specimens out."""
    counts = present(shapes).sum(axis=1)
    pool = np.flatnonzero(eligible & (counts >= _LEAST_COMPLETENESS * np.median(counts[eligible])))
    chosen = sample_most_complete(pool, counts, N_EXEMPLARS)
    if len(chosen) == len(pool):
        return chosen, False
    members = list(classes(labels[pool], 1))
    if quota := min(_FEWEST_PER_CLASS, N_EXEMPLARS // max(1, len(members))) if members else 0:
        reserved = np.concatenate([sample_most_complete(pool[m], counts, quota) for m in members])
        chosen = reserved
        if room := N_EXEMPLARS - len(reserved):
            chosen = np.r_[chosen, sample_most_complete(np.setdiff1d(pool, reserved), counts, room)]
    return np.sort(chosen), True


def _in_order(shapes: Floats, fit: Fit, mean: Floats, matcher: Matcher) -> Mask:
    """Which specimens show no sign of a swap or of another sequence, beside the mean alone."""
    if len(shapes) < FEWEST_FOR_SPREAD:
        return np.ones(len(shapes), bool)
    keep = ~out_of_sequence(shapes, mean, float(np.median(fit.distance)), matcher)
    pairs = matcher.swaps(shapes, mean[np.newaxis], fit.template)
    rows = np.flatnonzero(pairs[:, 0] >= 0)
    if len(rows):
        rows = rows[reversed_pairs(shapes[rows], pairs[rows], mean, fit.aligned, matcher)]
    rest = np.setdiff1d(np.flatnonzero(keep), rows)
    if len(rows) and len(rest):
        # An unlike class has reversed pairs too, but no swap makes it like the rest.
        repaired, others = exchange(shapes[rows], pairs[rows]), fit.aligned[rest]
        after = matcher.nearest(repaired, mean, others, np.full(len(rows), -1))
        before = matcher.fit(shapes[rows], others, after.template).distance
        alike = after.distance < max(GROSS_DISTANCE, float(np.median(fit.distance)))
        keep[rows] &= ~(alike & swap_helps(before, after.distance, len(mean)))
    keep |= keep.sum() < len(keep) / 2  # What most specimens have is no fault.
    return keep


def _to_unrelated(
    filled: Floats, distances: Floats, design: Design, matcher: Matcher
) -> Floats | None:
    """The distances, with infinity between related specimens, or None if there are none such.

    The distance to a replicate measures only the error of digitising. Runs of video frames are not
    set apart: another run is often another gesture, and no fault would be farther than that.
    """
    labels = np.unique(design.labels, return_inverse=True)[1]
    found = relate(filled, design.groups, labels, _core.Equivalence(True), matcher.n_threads)
    codes = design.groups if found.are_frames else found.codes
    if codes is None or not 1 < len(np.unique(codes)) < len(codes):
        return None
    return np.where(codes == codes[:, None], np.inf, distances)


def _class_limits(distances: Floats, labels: Indices, n_classes: int) -> Floats:
    """Each class's outlier limit among its own members, and a last entry of 0 for no class.

    One faulty member would move a small class's quartiles, so its median is scaled by the ratio of
    limit to median in the whole sample.
    """
    typical, limit = outlier_limit(distances.min(axis=1))
    limits = np.zeros(n_classes + 1)
    for members in classes(labels, _FEWEST_FOR_CLASS_LIMIT):
        spacing = distances[np.ix_(members, members)].min(axis=1)
        if np.isfinite(spacing).all():
            middle, fence = outlier_limit(spacing)
            scaled = small_sample_factor(len(members)) * middle * limit / typical
            limits[labels[members[0]]] = min(fence, scaled)
    return limits


def learn(shapes: Floats, eligible: Mask, design: Design, mean: Floats, matcher: Matcher) -> Learnt:
    """Choose exemplars among the `eligible` specimens, and fit every specimen to the nearest."""
    eligible = eligible if eligible.any() else np.arange(len(shapes)) == 0
    chosen, is_sample = _candidates(shapes, eligible, design.labels)
    fit = matcher.fit(shapes[chosen], mean)
    filled = np.where(fit.reflected[:, None, None], mirror(fit.aligned), fit.aligned)
    keep = _in_order(shapes[chosen], fit, mean, matcher)
    filled, chosen = filled[keep], chosen[keep]
    direct, opposite = (matcher.distances(filled, x, False) for x in (filled, mirror(filled)))
    turned, components = minority_handedness(direct, opposite)
    filled[turned] = mirror(filled[turned])

    spacing, class_limits = None, np.zeros(design.labels.max() + 2)
    if len(chosen) >= FEWEST_FOR_SPREAD:
        distances = np.minimum(direct, opposite)
        np.fill_diagonal(distances, np.inf)
        unrelated = _to_unrelated(filled, distances, design.take(chosen), matcher)
        usual = distances if unrelated is None else unrelated
        spacing = None if unrelated is None else unrelated.min(axis=1)
        labels = design.labels[chosen]
        class_limits = _class_limits(usual, labels, design.labels.max() + 1)
        limits = np.maximum(outlier_limit(usual.min(axis=1))[1], class_limits[labels])
        inlying = distances.min(axis=1) <= limits
        filled, chosen, turned, components = (
            x[inlying] for x in (filled, chosen, turned, components)
        )

    self_index = np.full(len(shapes), -1, np.intp)
    self_index[chosen] = np.arange(len(chosen))
    fit = matcher.nearest(shapes, mean, filled, self_index)
    if is_sample:  # A sample can miss a narrow majority, so now all vote.
        overruled = outvoted(components, fit, matcher.fit(filled, mean).reflected)
        filled[overruled], turned[overruled] = mirror(filled[overruled]), ~turned[overruled]
        fit.reflected[overruled[fit.template]] ^= True
    if matcher.fit(filled, mean).reflected.mean() > 0.5:
        mean = mirror(mean)
    typical, limit = outlier_limit(
        np.nan_to_num(fit.distance[eligible]) if spacing is None else spacing
    )
    if eligible.sum() < FEWEST_FOR_SPREAD:
        limit = max(limit, GROSS_DISTANCE)
    exemplars = matcher.fit(filled, mean, reflect=False).aligned
    rare = np.zeros(len(shapes), bool)
    for members in classes(design.labels, 1):
        rare[members] = len(members) < _FEWEST_FOR_CLASS_LIMIT
    peers = Peers(self_index, turned, rare, class_limits[design.labels])
    return Learnt(mean, exemplars, typical, limit, fit, peers)
