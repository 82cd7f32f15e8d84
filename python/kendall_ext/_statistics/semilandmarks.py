"""The directions in which semilandmarks slid: as the user declares them, or as the shapes show.

Sliding puts each point where the pull along its curve or surface is 0. The pull is B(y − mean),
with the bending energy matrix B, or y − mean for the Procrustes criterion. So in slid data the pull
on a semilandmark hardly varies along its tangent, while it still varies across it.
"""

from itertools import combinations
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from .. import _core
from .._support.arrays import Floats, Indices
from .blocks import landmark_indices

_SURFACE_NEIGHBOURS = 7  # A point and the ring around it give its tangent plane.
_MOST_SPECIMENS = 200  # Enough to tell a variance from one a twentieth its size.
_MOST_LANDMARKS = 1500  # The bending energy matrix takes k³ steps.
# A direction is flat if it has less than this share of a pull's variance. Slid points have about
# the squared angle between their own tangent and the mean's; fixed ones seldom have under 0.05.
_FLAT = 0.03
_REWEIGHTINGS = 6  # Enough for the weights to settle.


def _local_axes(mean: Floats, landmarks: Indices, count: int) -> Floats:
    """The principal axes of each landmark's nearest points, as rows from the longest down."""
    nearest = KDTree(mean).query(mean[landmarks], range(1, min(count, len(mean)) + 1))[1]
    points = mean[nearest] - mean[nearest].mean(axis=1, keepdims=True)
    return np.linalg.svd(points, full_matrices=False)[2]


def _without(directions: Floats) -> Floats:
    """The projections, (k, m, m), that remove orthonormal or zero rows, (k, count, m)."""
    return np.asarray(np.eye(directions.shape[2]) - directions.transpose(0, 2, 1) @ directions)


def declared_projections(mean: Floats, curves: Any, surface: Any) -> Floats:
    """For each landmark, the projection that removes its tangents on the mean shape."""
    k, m = mean.shape
    tangents = np.zeros((k, 2, m))
    if curves is not None and not np.iterable(curves):
        raise ValueError(f"curves must be a list of sequences of landmarks, got {curves!r}.")
    rows = np.asarray(curves) if hasattr(curves, "columns") else curves  # Not a data frame's names.
    for curve in () if rows is None else rows:
        path = landmark_indices(curve, "Each of curves", k)
        chords = mean[path[2:]] - mean[path[:-2]]
        lengths = np.linalg.norm(chords, axis=1, keepdims=True)
        if len(path) < 3 or not lengths.all():
            raise ValueError(
                f"In curves, {path.tolist()} must have a landmark between two distinct others."
            )
        tangents[path[1:-1], 0] = chords / lengths
    if surface is not None and (points := landmark_indices(surface, "surface", k)).size:
        if m != 3 or k < 3:
            raise ValueError(f"surface needs 3 dimensions and landmarks, but X has {m} and {k}.")
        tangents[points] = _local_axes(mean, points, _SURFACE_NEIGHBOURS)[:, :2]
    return _without(tangents)


def _some(shapes: Floats) -> Floats:
    return np.ascontiguousarray(shapes[:: -(-len(shapes) // _MOST_SPECIMENS)])


def _bending_pulls(mean: Floats, vectors: Floats) -> Floats:
    """The pulls, (k, n, m), of displacements of that shape."""
    energy = _core.bending_matrix(mean, 0).matrix
    return (energy @ vectors.reshape(len(mean), -1)).reshape(vectors.shape)


def _displacements(shapes: Floats, mean: Floats, equivalence: _core.Equivalence) -> Floats:
    """Each landmark's centred displacements from the mean, (k, n, m)."""
    vectors = _core.log_map(mean[np.newaxis], shapes, equivalence, 1)
    return np.ascontiguousarray((vectors - vectors.mean(axis=0)).transpose(1, 0, 2))


def _squares(values: Floats) -> Floats:
    return np.asarray(np.square(values).reshape(len(values), -1).sum(axis=1))


def _share(part: Floats, total: Floats) -> Floats:
    """part/total for each landmark, which is 1 for one that does not vary."""
    rounding = np.finfo(float).eps * total.max() + np.finfo(float).tiny
    return np.asarray((part + rounding) / (total + rounding))


def _flatness(pulls: Floats, guesses: list[Floats]) -> Floats:
    """The least share of each landmark's variance that lies along any guess at its tangent."""
    along = np.min([_squares(pulls @ tangents[..., np.newaxis]) for tangents in guesses], axis=0)
    return _share(along, _squares(pulls))


def _tangent_guesses(mean: Floats) -> list[Floats]:
    """Two unit tangents for each landmark: from its neighbours in the list, and in space."""
    chords = np.roll(mean, -1, axis=0) - np.roll(mean, 1, axis=0)
    chords /= np.linalg.norm(chords, axis=1, keepdims=True) + np.finfo(float).tiny
    return [chords, _local_axes(mean, np.arange(len(mean)), 3)[:, 0]]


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
        amounts = np.linalg.lstsq(design * weights, along * weights)[0]
        left = along - design @ amounts
    return np.asarray(vectors - amounts.T @ motions)


def evident_projections(shapes: Floats, mean: Floats, equivalence: _core.Equivalence) -> Floats:
    """The projections that remove the directions in which the landmarks' pulls are flat.

    Removing one along which nothing slid costs a test some power, but not its level.
    """
    k, m = mean.shape
    if m not in (2, 3) or not 2 * m + 2 <= k <= _MOST_LANDMARKS:
        return _without(np.zeros((k, 1, m)))
    vectors = _displacements(_some(shapes), mean, equivalence)
    moved = [_procrustes_pulls(mean, vectors, tangents) for tangents in _tangent_guesses(mean)]
    pulls = np.array([_bending_pulls(mean, vectors), vectors, *moved])
    variances, axes = np.linalg.eigh(pulls.swapaxes(-1, -2) @ pulls)
    shares = _share(variances, variances.sum(axis=-1, keepdims=True))
    # One criterion slid all the landmarks: that which leaves the most directions flat.
    criterion = np.argmax(np.sum(shares < _FLAT, axis=(1, 2)))
    return _without(axes[criterion].swapaxes(-1, -2) * (shares[criterion] < _FLAT)[..., np.newaxis])


def slid_together(parts: list[Floats], codes: Indices, equivalence: _core.Equivalence) -> bool:
    """Whether the parts, side by side, look like one configuration whose semilandmarks slid.

    `codes` is 0 or 1 for the landmarks of the two blocks.
    """
    (n, _, m), k = parts[0].shape, len(codes)
    least = max(3, min(k, _MOST_LANDMARKS) // 10)  # A few fixed landmarks are flat by chance.
    if (
        m not in (2, 3)
        or any(part.shape[::2] != (n, m) for part in parts)
        or n < 3
        or k < 2 * m + 2
    ):
        return False
    shapes = np.concatenate([_some(part) for part in parts], axis=1)
    mean = _core.frechet_mean(shapes, None, _core.MeanOptions(1e-5, 20, equivalence), 1).mean
    vectors = _displacements(shapes, mean, equivalence)
    if k > _MOST_LANDMARKS and codes.any():  # Look where the blocks meet.
        first = mean[codes == 0]
        meeting = first[np.argmin(KDTree(mean[codes == 1]).query(first)[0])]
        near = np.sort(np.linalg.norm(mean - meeting, axis=1).argsort()[:_MOST_LANDMARKS])
        mean, vectors, codes = mean[near], vectors[near], codes[near]

    guesses = _tangent_guesses(mean)
    pulls = _bending_pulls(mean, vectors)
    joint = _flatness(pulls, guesses)
    if np.sum(joint < _FLAT) >= least:
        for block in (codes == 0, codes == 1):
            if block.sum() > m + 1:
                pulls[block] = _bending_pulls(mean[block], vectors[block])
        own = _flatness(pulls, guesses)
        either = np.minimum(own, joint) < _FLAT
        if np.log(joint / own)[either].sum() <= 0:  # Or else each block slid on its own.
            return True
    n_motions = m * (m + 1) // 2 + 1  # Superimposition can make this many landmarks flat.
    for tangents in guesses:
        pulls = _procrustes_pulls(mean, vectors, tangents)
        total = np.minimum(_squares(vectors), _squares(pulls))
        if (
            np.sum(_share(_squares(pulls @ tangents[..., None]), total) < _FLAT)
            >= least + n_motions
        ):
            return True
    return False
