"""The trace that sliding leaves in a sample of shapes.

Sliding puts each point where the pull along its curve or surface is 0. The pull is B(y − mean),
with the bending energy matrix B, or y − mean for the Procrustes criterion. So in slid data the pull
on a semilandmark hardly varies along its tangent, while it still varies across it. Equal spacing
does the same to a point's offset from the middle of its two neighbours.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from .. import _core
from .._support.arrays import Floats, Indices

SURFACE_NEIGHBOURS = 7  # A point and the ring around it give its tangent plane.
_MOST_SPECIMENS = 200  # Enough to tell a variance from one a twentieth its size.
_MOST_LANDMARKS = 1500  # The bending energy matrix takes k³ steps.
# A direction is flat if it has less than this share of a pull's variance. Slid points have about
# the squared angle between their own tangent and the mean's; fixed ones seldom have under 0.05.
_FLAT = 0.03
# Where the pulls are known only roughly, a third of the landmarks still have less than this share
# of an even split along their tangents. In sets of fixed landmarks that third reaches 0.4 to 1.
_NEARLY_FLAT = 0.3
_ROUGHLY_FLAT = 0.5  # Below this share of an even split, a direction is a guess at the tangent.
STRAIGHT = 0.5  # A curve turns by less than 60° at a semilandmark; this is the cosine.
_REWEIGHTINGS = 6  # Enough for the weights to settle.


def local_axes(mean: Floats, landmarks: Indices, count: int) -> Floats:
    """The principal axes of each landmark's nearest points, as rows from the longest down."""
    nearest = KDTree(mean).query(mean[landmarks], range(1, min(count, len(mean)) + 1))[1]
    points = mean[nearest] - mean[nearest].mean(axis=1, keepdims=True)
    return np.linalg.svd(points, full_matrices=False)[2]


def some_specimens(shapes: Floats) -> Indices:
    """Specimens at even ranks of a ratio of lengths, so that order, pose and unit play no part."""
    if len(shapes) <= _MOST_SPECIMENS:
        return np.arange(len(shapes))
    few = shapes[:, :: -(-shapes.shape[1] // 8)]
    lengths = np.hypot.reduce(np.diff(few, axis=1), axis=2)
    order = np.argsort(lengths[:, 0] / (lengths.sum(axis=1) + np.finfo(float).tiny))
    return np.asarray(order[np.linspace(0, len(order) - 1, _MOST_SPECIMENS).astype(int)])


def _bending_pulls(mean: Floats, vectors: Floats) -> Floats:
    """The pulls, (k, n, m), of displacements of that shape."""
    energy = _core.bending_matrix(mean, 0).matrix
    return (energy @ vectors.reshape(len(mean), -1)).reshape(vectors.shape)


def displacements(shapes: Floats, mean: Floats, equivalence: _core.Equivalence) -> Floats:
    """Each landmark's centred displacements from the mean, (k, n, m)."""
    vectors = _core.log_map(mean[np.newaxis], shapes, equivalence, 1)
    return np.ascontiguousarray((vectors - vectors.mean(axis=0)).transpose(1, 0, 2))


def _squares(values: Floats) -> Floats:
    return np.asarray(np.square(values).reshape(len(values), -1).sum(axis=1))


def _share(part: Floats, total: Floats) -> Floats:
    """part/total for each landmark, which is 1 for one that does not vary."""
    rounding = np.finfo(float).eps * total.max() + np.finfo(float).tiny
    return np.asarray((part + rounding) / (total + rounding))


def _flatness(pulls: Floats, tangents: Floats) -> Floats:
    """The share of each landmark's variance that lies along its tangent."""
    return _share(_squares(pulls @ tangents[..., np.newaxis]), _squares(pulls))


def unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / (lengths + np.finfo(float).tiny))


def neighbours(mean: Floats) -> list[tuple[Indices, Indices]]:
    """Two guesses at each landmark's neighbours on a curve: those in the list, and those in space.

    In space they are the nearest point and the nearest beyond the landmark, if there is one.
    """
    own = np.arange(len(mean))
    near = np.asarray(KDTree(mean).query(mean, range(2, min(SURFACE_NEIGHBOURS, len(mean)) + 1))[1])
    rays = unit(mean[near] - mean[:, np.newaxis])
    beyond = np.sum(rays * rays[:, :1], axis=2) < -STRAIGHT
    return [(np.roll(own, 1), np.roll(own, -1)), (near[:, 0], near[own, beyond.argmax(axis=1)])]


def _tangent_guesses(mean: Floats) -> list[Floats]:
    """Two unit tangents for each landmark: from its neighbours in the list, and in space."""
    chords = unit(np.roll(mean, -1, axis=0) - np.roll(mean, 1, axis=0))
    return [chords, local_axes(mean, np.arange(len(mean)), 3)[:, 0]]


def _procrustes_pulls(mean: Floats, vectors: Floats, tangents: Floats) -> Floats:
    """y − mean, in the superimposition in which it is flattest along these tangents.

    Specimens are often superimposed again after sliding. Reweighted least squares, which soon
    ignores the fixed landmarks, finds the small motion that undoes this.
    """
    k, m = mean.shape
    axes = np.eye(m)
    turns = [np.outer(a, b) - np.outer(b, a) for a, b in combinations(axes, 2)]
    fields = [mean, *(mean @ turn for turn in turns), *(np.tile(a, (k, 1)) / k**0.5 for a in axes)]
    motions = np.stack(fields, axis=1)
    design = (motions @ tangents[..., np.newaxis])[..., 0]
    left = along = (vectors @ tangents[..., np.newaxis])[..., 0]
    for _ in range(_REWEIGHTINGS):
        spreads = np.linalg.norm(left, axis=1, keepdims=True)
        weights = 1 / (spreads + np.quantile(spreads, 0.25) + np.finfo(float).eps)
        amounts = np.linalg.lstsq(design * weights, along * weights, rcond=None)[0]
        left = along - design @ amounts
    return np.asarray(vectors - amounts.T @ motions)


class Trace(NamedTuple):
    """What a set of landmarks shows of sliding."""

    mean: Floats
    slid: bool
    flat: Floats  # (k, m, m): each landmark's flat directions as unit rows, and otherwise zeros.
    rough: Floats  # (k, m): its least variable direction if that is nearly flat, and otherwise 0.


def can_slide(mean: Floats) -> bool:
    """Whether there are enough landmarks to tell sliding from superimposition."""
    k, m = mean.shape
    return m in (2, 3) and k >= 2 * m + 2


def _best_criterion(flats: Floats) -> int:
    """Which criterion slid the landmarks, from the flat directions of each: (count, k, m, m).

    It is the one with the most, unless those contradict the first's. Points of a thin structure
    slide so far to lower the bending energy that their displacements are flat across the curves.
    """
    counts = flats.any(axis=3).sum(axis=2)
    overlaps = _squares(flats @ flats[0].swapaxes(1, 2))
    agrees = 2 * overlaps >= np.minimum(counts, counts[0]).sum(axis=1)
    return int(np.argmax(counts.sum(axis=1) * agrees))


def find_trace(shapes: Floats, equivalence: _core.Equivalence, mean: Floats | None = None) -> Trace:
    n, k, m = shapes.shape
    if mean is None:
        mean = _core.frechet_mean(shapes, None, _core.MeanOptions(1e-7, 20, equivalence), 1).mean
    flat, rough = np.zeros((k, m, m)), np.zeros((k, m))
    if not can_slide(mean) or n <= m:
        return Trace(mean, False, flat, rough)
    seen = np.sort(np.linalg.norm(mean - mean[k // 2], axis=1).argsort()[:_MOST_LANDMARKS])
    points, vectors = mean[seen], displacements(shapes, mean, equivalence)[seen]
    guesses = _tangent_guesses(points)
    least = max(3, len(seen) // 10)  # A few fixed landmarks are flat by chance.
    found = []  # The pulls of each criterion that has left its trace.
    offsets = [vectors - (vectors[a] + vectors[b]) / 2 for a, b in neighbours(points)]
    for pulls in (_bending_pulls(points, vectors), vectors, *offsets):
        shares = np.array([_flatness(pulls, tangents) for tangents in guesses])
        if (
            np.quantile(shares, 1 / 3, axis=1).min() < _NEARLY_FLAT / m
            or np.sum(shares.min(axis=0) < _FLAT) >= least
        ):
            found.append(pulls)
    n_motions = m * (m + 1) // 2 + 1  # Superimposition can make this many landmarks flat.
    for tangents in guesses:
        pulls = _procrustes_pulls(points, vectors, tangents)
        total = np.minimum(_squares(vectors), _squares(pulls))
        shares = _share(_squares(pulls @ tangents[..., np.newaxis]), total)
        if np.sum(shares < _FLAT) >= least + n_motions:
            found.append(pulls)
    if found:
        variances, axes = np.linalg.eigh([pulls.swapaxes(1, 2) @ pulls for pulls in found])
        shares = _share(variances, variances.sum(axis=-1, keepdims=True))
        flats = axes.swapaxes(2, 3) * (shares < _FLAT)[..., np.newaxis]
        best = _best_criterion(flats)
        flat[seen] = flats[best]
        rough[seen] = axes[best, :, :, 0] * (shares[best, :, :1] < _ROUGHLY_FLAT / m)
    return Trace(mean, bool(found), flat, rough)
