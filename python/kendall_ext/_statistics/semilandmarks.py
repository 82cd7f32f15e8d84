"""The directions in which semilandmarks slid: as the user declares them, or as the shapes show.

Sliding puts each point where the pull along its curve or surface is 0. The pull is B(y − mean),
with the bending energy matrix B, or y − mean for the Procrustes criterion. So in slid data the pull
on a semilandmark hardly varies along its tangent, while it still varies across it. Equal spacing
does the same to a point's offset from the middle of its two neighbours.
"""

from itertools import combinations
from typing import Any, NamedTuple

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
# Where the pulls are known only roughly, a third of the landmarks still have less than this share
# of an even split along their tangents. In sets of fixed landmarks that third reaches 0.4 to 1.
_NEARLY_FLAT = 0.3
_STRAIGHT = 0.5  # A curve turns by less than 60° at a semilandmark; this is the cosine.
_SAME_CENTRE = 1e-3  # Of a block's extent: above the rounding of superimposed shapes in a file.
_REWEIGHTINGS = 6  # Enough for the weights to settle.

Sliding = tuple[Floats, Floats]  # A mean shape, and in its pose each landmark's projection.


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


def _some(shapes: Floats) -> Indices:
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


def _flatness(pulls: Floats, tangents: Floats) -> Floats:
    """The share of each landmark's variance that lies along its tangent."""
    return _share(_squares(pulls @ tangents[..., np.newaxis]), _squares(pulls))


def _unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / (lengths + np.finfo(float).tiny))


def _neighbours(mean: Floats) -> list[tuple[Indices, Indices]]:
    """Two guesses at each landmark's neighbours on a curve: those in the list, and those in space.

    In space they are the nearest point and the nearest beyond the landmark, if there is one.
    """
    own = np.arange(len(mean))
    near = np.asarray(
        KDTree(mean).query(mean, range(2, min(_SURFACE_NEIGHBOURS, len(mean)) + 1))[1]
    )
    rays = _unit(mean[near] - mean[:, np.newaxis])
    beyond = np.sum(rays * rays[:, :1], axis=2) < -_STRAIGHT
    return [(np.roll(own, 1), np.roll(own, -1)), (near[:, 0], near[own, beyond.argmax(axis=1)])]


def _tangent_guesses(mean: Floats) -> list[Floats]:
    """Two unit tangents for each landmark: from its neighbours in the list, and in space."""
    chords = _unit(np.roll(mean, -1, axis=0) - np.roll(mean, 1, axis=0))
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
        amounts = np.linalg.lstsq(design * weights, along * weights, rcond=None)[0]
        left = along - design @ amounts
    return np.asarray(vectors - amounts.T @ motions)


class _Trace(NamedTuple):
    """What a set of landmarks shows of sliding."""

    mean: Floats
    slid: bool
    flat: Floats  # (k, m, m): each landmark's flat directions as unit rows, and otherwise zeros.


def _can_slide(mean: Floats) -> bool:
    """Whether there are enough landmarks to tell sliding from superimposition."""
    k, m = mean.shape
    return m in (2, 3) and k >= 2 * m + 2


def _trace(shapes: Floats, equivalence: _core.Equivalence, mean: Floats | None = None) -> _Trace:
    n, k, m = shapes.shape
    if mean is None:
        mean = _core.frechet_mean(shapes, None, _core.MeanOptions(1e-7, 20, equivalence), 1).mean
    flat = np.zeros((k, m, m))
    if not _can_slide(mean) or n <= m:
        return _Trace(mean, False, flat)
    seen = np.sort(np.linalg.norm(mean - mean[k // 2], axis=1).argsort()[:_MOST_LANDMARKS])
    points, vectors = mean[seen], _displacements(shapes, mean, equivalence)[seen]
    guesses = _tangent_guesses(points)
    least = max(3, len(seen) // 10)  # A few fixed landmarks are flat by chance.
    found = []  # The pulls of each criterion that has left its trace.
    offsets = [vectors - (vectors[a] + vectors[b]) / 2 for a, b in _neighbours(points)]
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
        # One criterion slid all the landmarks: that which leaves the most directions flat.
        best = np.argmax(np.sum(shares < _FLAT, axis=(1, 2)))
        flat[seen] = axes[best].swapaxes(1, 2) * (shares[best] < _FLAT)[..., np.newaxis]
    return _Trace(mean, bool(found), flat)


def _sliding(trace: _Trace, cut: bool) -> Sliding | None:
    """Removes the flat directions, and for a landmark that has none, the curve or surface it is on.

    Removing a direction in which nothing slid costs a test some power, but not its level. In a
    block that may have been `cut` from a larger configuration, the ends of curves count too.
    """
    mean, flat = trace.mean, trace.flat
    if not trace.slid:  # Any directions are those of listed curves.
        return (mean, _without(flat)) if flat.any() else None
    k, m = mean.shape
    directions, counts = np.zeros_like(flat), flat.any(axis=2).sum(axis=1)
    ends = np.zeros((k, m))
    for before, after in reversed(_neighbours(mean)):
        chords = _unit(mean[after] - mean[before])
        rays = _unit(mean - mean[before]), _unit(mean[after] - mean)
        between = np.sum(rays[0] * rays[1], axis=1) > _STRAIGHT
        directions[between, 0] = chords[between]
        for end, ray in zip((before, after), rays, strict=True):  # The curve goes on as an arc.
            mirrored = 2 * np.sum(ray * chords, axis=1, keepdims=True) * ray - chords
            ends[end[between]] = mirrored[between]
    if cut:
        rest = ~directions.any(axis=(1, 2))
        directions[rest, 0] = ends[rest]
    if m == 3 and 4 * np.sum(counts == 2) > np.sum(counts > 0):  # There is a surface.
        directions[:, :2] = _local_axes(mean, np.arange(k), _SURFACE_NEIGHBOURS)[:, :2]
        counts[counts == 1] = 0
    directions[counts > 0] = flat[counts > 0]
    return mean, _without(directions)


def _listed_curves(X: Any) -> list[list[int]]:
    """The curves of a `Landmarks` that have points between their ends."""
    return [curve for curve in getattr(X, "curve_indices", []) if len(curve) > 2]


def _with_curves(trace: _Trace, curves: list[list[int]]) -> _Trace:
    """Points that were digitised along curves are semilandmarks, whatever the shapes show."""
    flat, mean = trace.flat.copy(), trace.mean
    for path in curves:
        flat[path[1:-1]] = 0
        flat[path[1:-1], 0] = _unit(mean[path[2:]] - mean[path[:-2]])
    return trace._replace(flat=flat)


def evident_sliding(
    X: Any, shapes: Floats, equivalence: _core.Equivalence, mean: Floats | None = None
) -> Sliding | None:
    """How the landmarks of X, which has these shapes, seem to have slid, or None if none did."""
    trace = _with_curves(_trace(shapes[_some(shapes)], equivalence, mean), _listed_curves(X))
    return _sliding(trace, cut=False)


def _share_a_frame(first: Floats, second: Floats) -> bool:
    """Whether two blocks could be parts of one configuration, as their centres then differ."""
    if first.shape[2] != second.shape[2]:
        return False
    gap = np.abs(first.mean(axis=1) - second.mean(axis=1)).max()
    return bool(gap > _SAME_CENTRE * np.ptp(first, axis=1).max())


def evident_sliding_of_blocks(
    inputs: tuple[Any, Any], blocks: list[Floats], equivalence: _core.Equivalence
) -> list[Sliding | None]:
    """As `evident_sliding`, for two blocks of shapes that may have slid as one configuration."""
    rows = _some(blocks[0])
    first, second = (block[rows] for block in blocks)
    curves = [_listed_curves(X) for X in inputs]
    own = [_trace(block, equivalence) for block in (first, second)]
    if _share_a_frame(first, second):
        k = first.shape[1]
        joint = _trace(np.concatenate([first, second], axis=1), equivalence)
        n_flat = [trace.flat.any(axis=2).sum() for trace in (joint, *own)]
        shifted = [[k + landmark for landmark in curve] for curve in curves[1]]
        whole = _sliding(_with_curves(joint, curves[0] + shifted), cut=False)
        if whole and joint.slid and n_flat[0] >= n_flat[1] + n_flat[2]:
            mean, projections = whole
            return [(mean[:k], projections[:k]), (mean[k:], projections[k:])]
    own = [_with_curves(*pair) for pair in zip(own, curves, strict=True)]
    slid = any(trace.slid for trace in own)
    return [_sliding(t._replace(slid=slid and _can_slide(t.mean)), cut=True) for t in own]
