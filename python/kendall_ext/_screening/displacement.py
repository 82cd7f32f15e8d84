"""Finds a few landmarks that lie far from where the rest of their specimen puts them.

Specimens that share such an error are each other's nearest neighbours, so it is sought against a
median shape. Least squares would spread it over all landmarks; the fit here is by least trimmed
squares, in the concentration steps of Rousseeuw and Van Driessen. Residuals are in centroid sizes.
"""

import math
from typing import NamedTuple

import numpy as np

from .. import _core
from .._support.arrays import Floats, Indices, Mask, present
from .entries import has_shape
from .matching import Matcher, median, squared_norms
from .reference import RESOLUTION
from .sampling import classes, sample

_TRIMMED_PART = 3  # At most one landmark in three is displaced. More make another shape.
_CONCENTRATION_STEPS = 2  # With a gap as wide as `_ISOLATION`, more change nothing.
# A displaced landmark's residual is this many times that of any that stayed. A moving limb has no
# such gap, because it takes the landmarks along it part of the way.
_ISOLATION = 5
_SCATTER_FACTOR = 8  # Times that landmark's median residual, which its own variation stays within.
# A gross error is as large as the distance at which a specimen is mismatched or, among many
# landmarks, as a few radii of the configuration.
_GROSS_RESIDUAL = 0.3
_GROSS_RADII = 1.5
_SLIGHT_FACTOR = 3  # Times the median distance from the mean. A smaller error hides in the scatter.
# Trimming a few landmarks can leave a close fit by chance, so the whole specimen must also be this
# many times as far from the mean as is usual, or as far as unrelated shapes are.
_FAR_FACTOR = 2.5
_FAR_DISTANCE = 0.9
_REMOTE_RESIDUAL = 1.0  # No class differs from another by so much at one landmark alone.
_BEYOND_REACH = 1.5  # No landmark varies by so much, however wide its usual scatter.
_FEWEST_FOR_FIRM_FIT = 12  # A trimmed fit to fewer landmarks can throw one that far by chance.
_TRAIT_SHARE = 1 / 3  # A lesser displacement that more specimens have is a trait of theirs.
_FEWEST_SPARE = 3  # Landmarks beyond m. Among fewer, any one of them could be the displaced one.
_MOST_FOR_SCATTER = 200  # Specimens. More would not move a median.
_FEWEST_FOR_MEDIAN = 3  # The median of fewer specimens does not resist one error.
_VACATED_RATIO = (
    3  # A landmark this much nearer to another's place than to its own is out of order.
)
_MOST_OUT_OF_ORDER = 64  # Landmarks that are tested for that, at a quadratic cost.
# A stranded landmark is this many times as far from its specimen's middle as any that stayed, and
# as it is in the mean. The tip of a pointing finger, or a wrist below a fist, reaches about 2.
_STRANDED_FACTOR = 2.5
_STRANDED_SHARE = 0.2  # Of the squared centroid size, which up to four such landmarks each exceed.
_TINY = 1e-12  # Beside a huge value, the other landmarks round to one point.


class Displacements(NamedTuple):
    gross: Mask  # (n, k)
    slight: Mask  # (n,): specimens with a lesser displacement, which make poor exemplars.


def _resistant_residuals(aligned: Floats, templates: Floats) -> Floats:
    """Residuals once position and size are matched by medians, which a far landmark cannot move."""
    scaled = []
    for shapes in (aligned, templates):
        centred = shapes - np.median(shapes, axis=1, keepdims=True)
        radius = np.sqrt(np.median(squared_norms(centred), axis=1))
        scaled.append(centred / np.maximum(radius, _TINY)[:, None, None])
    return squared_norms(scaled[0] - scaled[1])


def _trimmed_residuals(
    shapes: Floats, aligned: Floats, templates: Floats, matcher: Matcher
) -> Floats:
    """Residuals from the best of several starts, since displaced landmarks can turn the first fit:
    the resistant one, and one without each third of the landmarks."""
    observed, k = present(shapes), shapes.shape[1]
    n_trimmed = observed.sum(axis=1, keepdims=True) // _TRIMMED_PART

    def cut(residuals: Floats) -> Floats:
        return np.take_along_axis(-np.sort(-residuals, axis=1), n_trimmed, axis=1)

    parts = np.arange(k) * _TRIMMED_PART // k
    starts = [np.where(observed, _resistant_residuals(aligned, templates), 0)]
    starts += [
        matcher.residuals(shapes, templates, observed & (parts != part))
        for part in range(_TRIMMED_PART)
    ]
    best, least = np.zeros(observed.shape), np.full((len(shapes), 1), np.inf)
    for residuals in starts:
        for _ in range(_CONCENTRATION_STEPS):
            residuals = matcher.residuals(
                shapes, templates, observed & (residuals <= cut(residuals))
            )
        reached = cut(residuals)
        better = (reached < least) & residuals.any(axis=1, keepdims=True)  # All 0 is no fit.
        best, least = np.where(better, residuals, best), np.where(better, reached, least)
    return best


def _isolated(residuals: Floats, least: float, counts: Indices, gap: float = _ISOLATION) -> Mask:
    """The landmarks above the last wide gap in each specimen's descending residuals."""
    ordered = -np.sort(-residuals, axis=1)
    gaps = (ordered[:, :-1] > least) & (ordered[:, :-1] / gap > ordered[:, 1:])
    gaps &= np.arange(gaps.shape[1]) < counts[:, None] // _TRIMMED_PART
    result: Mask = residuals >= np.where(gaps, ordered[:, :-1], np.inf).min(axis=1, keepdims=True)
    return result & gaps.any(axis=1, keepdims=True)


def _out_of_order(shape: Floats, template: Floats, moved: Mask, matcher: Matcher) -> bool:
    """Whether each moved landmark lies in the place of another, as after a swap."""
    if not 1 < moved.sum() <= _MOST_OUT_OF_ORDER:
        return False
    placed = matcher.fit(shape[None], np.where(moved[:, None], np.nan, template)).aligned[0]
    with np.errstate(over="ignore", invalid="ignore"):
        apart = np.sqrt(squared_norms(placed[moved][:, None] - template[moved]))
        return bool((_VACATED_RATIO * apart.min(axis=1) < np.diag(apart)).all())


def _search(
    shapes: Floats, mean: Floats, sound: Floats | None, matcher: Matcher
) -> tuple[Indices, Floats]:
    """The specimens with displaced landmarks, and the residuals of those, with 0 for the others.

    The usual scatter about `mean` is that of the `sound` shapes, by default these themselves.
    """
    fit = matcher.fit(shapes, mean)
    squares = squared_norms(fit.aligned - mean)
    usual = fit if sound is None else matcher.fit(sound, mean)
    step = -(-len(usual.aligned) // _MOST_FOR_SCATTER)
    scatter = np.sqrt(median(squared_norms(usual.aligned[::step] - mean)))
    least = min(max(_SLIGHT_FACTOR * float(np.linalg.norm(scatter)), RESOLUTION), _BEYOND_REACH)
    # Least squares leaves at least half of a moderate displacement at its landmark.
    suspect = squares.max(axis=1) > (min(least, _gross_residual(len(mean))) / 2) ** 2
    far = min(_FAR_FACTOR * float(median(usual.distance[::step])), _FAR_DISTANCE)
    rows = np.flatnonzero(suspect & (fit.distance > far))
    rows = rows[present(shapes[rows]).sum(axis=1) >= shapes.shape[2] + _FEWEST_SPARE]
    if not len(rows):
        return rows, squares[:0]
    shapes, templates = shapes[rows], np.broadcast_to(mean, (len(rows), *mean.shape))
    residuals = _trimmed_residuals(shapes, fit.aligned[rows], templates, matcher)
    moved = _isolated(residuals, least, present(shapes).sum(axis=1))
    for at in np.flatnonzero(moved.sum(axis=1) > 1):
        moved[at] &= not _out_of_order(shapes[at], mean, moved[at], matcher)
    enough = _BEYOND_REACH if len(mean) >= _FEWEST_FOR_FIRM_FIT else np.inf
    moved &= residuals > np.minimum(_SCATTER_FACTOR * scatter, enough)
    found = moved.any(axis=1)
    return rows[found], np.where(moved, residuals, 0)[found]


def _radii(shapes: Floats) -> Floats:
    """The distances of the landmarks from their median, in units of the median distance."""
    radii = np.sqrt(squared_norms(shapes - np.median(shapes, axis=-2, keepdims=True)))
    result: Floats = radii / np.maximum(np.median(radii, axis=-1, keepdims=True), _TINY)
    return result


def find_stranded(shapes: Floats, mean: Floats, matcher: Matcher) -> Mask:
    """Which landmarks lie alone, more than a centroid size outside the rest of their specimen.

    This needs no fit, and so holds for poses that are as unlike the mean as they are to each other.
    """
    stranded, k = np.zeros(shapes.shape[:2], bool), len(mean)
    rows = np.flatnonzero(present(shapes).all(axis=1) & has_shape(shapes))
    if k < _FEWEST_FOR_FIRM_FIT or not len(rows):
        return stranded
    preshapes = _core.preshape(shapes[rows], False, matcher.n_threads)
    suspect = squared_norms(preshapes).max(axis=1) > _STRANDED_SHARE
    if suspect.any():
        radii = _radii(preshapes[suspect])
        alone = _isolated(radii, math.sqrt(k), np.full(len(radii), k), _STRANDED_FACTOR)
        stranded[rows[suspect]] = alone & (radii > _STRANDED_FACTOR * _radii(mean))
    return stranded


def _gross_residual(k: int) -> float:
    return min(_GROSS_RESIDUAL, _GROSS_RADII / math.sqrt(k))


def find_displacements(
    shapes: Floats, mean: Floats, exemplars: Floats | None, labels: Indices, matcher: Matcher
) -> Displacements:
    """Judge against a reference's mean and exemplars or, without exemplars, within the data.

    A class is judged against its own median, so what all its members have is no fault.
    """
    residuals = np.zeros(shapes.shape[:2])
    rows, found = _search(shapes, mean, exemplars, matcher)
    residuals[rows] = found
    if exemplars is None:
        remote = residuals > _REMOTE_RESIDUAL
        residuals[(np.mean(residuals > 0, axis=0) > _TRAIT_SHARE) & ~remote] = 0
        for members in classes(labels, _FEWEST_FOR_MEDIAN):
            centre = median(matcher.fit(shapes[sample(members, _MOST_FOR_SCATTER)], mean).aligned)
            if (size := np.linalg.norm(centre - centre.mean(axis=0))) > 0:
                rows, found = _search(shapes[members], centre / size, None, matcher)
                shared = np.mean(residuals[members] > 0, axis=0) > 0.5
                residuals[members] = np.where(shared & ~remote[members], 0, residuals[members])
                residuals[members[rows]] = np.maximum(residuals[members[rows]], found)
    gross = residuals > _gross_residual(len(mean))
    return Displacements(gross, np.asarray(residuals.any(axis=1) & ~gross.any(axis=1)))
