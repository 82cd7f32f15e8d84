"""The directions in which semilandmarks slid: as the user declares them, or as the shapes show."""

from typing import Any

import numpy as np

from .. import _core
from .._support.arrays import Floats
from .blocks import landmark_indices
from .sliding_trace import (
    STRAIGHT,
    SURFACE_NEIGHBOURS,
    Trace,
    can_slide,
    find_trace,
    local_axes,
    neighbours,
    some_specimens,
    unit,
)

_SAME_CENTRE = 1e-3  # Of a block's extent: above the rounding of superimposed shapes in a file.
_SAME_TANGENT = np.cos(np.radians(30))  # Chords and flat directions of one curve agree this well.
_EXACT_TANGENT = np.cos(np.radians(5))  # The sampling error of a flat direction.
_STILL_CENTRE = 0.02  # Rounding to 4 decimals moves the centres of preshapes a tenth as much.

Sliding = tuple[Floats, Floats]  # A mean shape, and in its pose each landmark's projection.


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
        tangents[points] = local_axes(mean, points, SURFACE_NEIGHBOURS)[:, :2]
    return _without(tangents)


def _possible_tangents(chords: list[Floats], rough: Floats) -> Floats:
    """Two orthonormal or zero rows for each landmark, which span the guesses at its tangent.

    The guesses are unit or zero vectors. A chord is exact if it is right, so one that the roughly
    flat direction confirms stands alone. Other guesses that disagree all count.
    """
    guesses = np.stack([*chords, rough], axis=1)
    own = np.arange(len(rough))
    confirmed = np.abs(guesses[:, :-1] @ rough[..., np.newaxis])[..., 0] > _SAME_TANGENT
    settled = confirmed.any(axis=1)
    choice = np.where(settled, confirmed.argmax(axis=1), guesses.any(axis=2).argmax(axis=1))
    first = guesses[own, choice]
    across = guesses - (guesses @ first[..., np.newaxis]) * first[:, np.newaxis]
    squared_sines = np.square(across).sum(axis=2)
    disputed = ~settled & (squared_sines.max(axis=1) > 1 - _SAME_TANGENT**2)
    second = unit(across[own, squared_sines.argmax(axis=1)]) * disputed[:, np.newaxis]
    return np.stack([first, second], axis=1)


def _sliding(trace: Trace, cut: bool) -> Sliding | None:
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
    guesses: list[Floats] = []
    for before, after in reversed(neighbours(mean)):
        chords = unit(mean[after] - mean[before])
        rays = unit(mean - mean[before]), unit(mean[after] - mean)
        between = np.sum(rays[0] * rays[1], axis=1) > STRAIGHT
        guesses.insert(0, chords * between[:, np.newaxis])
        for end, ray in zip((before, after), rays, strict=True):  # The curve goes on as an arc.
            mirrored = 2 * np.sum(ray * chords, axis=1, keepdims=True) * ray - chords
            ends[end[between]] = mirrored[between]
    directions[:, :2] = _possible_tangents(guesses, trace.rough)
    if cut:
        rest = ~directions.any(axis=(1, 2))
        directions[rest, 0] = ends[rest]
    if m == 3 and 4 * np.sum(counts == 2) > np.sum(counts > 0):  # There is a surface.
        directions[:, :2] = local_axes(mean, np.arange(k), SURFACE_NEIGHBOURS)[:, :2]
        counts[counts == 1] = 0
    else:  # A flat direction is fitted to both blocks at once, which makes them covary a little.
        exact = np.abs(np.sum(directions[:, 0] * flat.sum(axis=1), axis=1)) > _EXACT_TANGENT
        counts[exact & (counts == 1)] = 0
    directions[counts > 0] = flat[counts > 0]
    return mean, _without(directions)


def _listed_curves(X: Any) -> list[list[int]]:
    """The curves of a `Landmarks` that have points between their ends."""
    return [curve for curve in getattr(X, "curve_indices", []) if len(curve) > 2]


def _with_curves(trace: Trace, curves: list[list[int]]) -> Trace:
    """Points that were digitised along curves are semilandmarks, whatever the shapes show."""
    flat, mean = trace.flat.copy(), trace.mean
    for path in curves:
        flat[path[1:-1]] = 0
        flat[path[1:-1], 0] = unit(mean[path[2:]] - mean[path[:-2]])
    return trace._replace(flat=flat)


def evident_sliding(
    X: Any, shapes: Floats, equivalence: _core.Equivalence, mean: Floats | None = None
) -> Sliding | None:
    """How the landmarks of X, which has these shapes, seem to have slid, or None if none did."""
    trace = find_trace(shapes[some_specimens(shapes)], equivalence, mean)
    return _sliding(_with_curves(trace, _listed_curves(X)), cut=False)


def _share_a_frame(first: Floats, second: Floats) -> bool:
    """Whether two blocks could be parts of one configuration, as their centres then differ."""
    if first.shape[2] != second.shape[2]:
        return False
    gap = np.abs(first.mean(axis=1) - second.mean(axis=1)).max()
    return bool(gap > _SAME_CENTRE * np.ptp(first, axis=1).max())


def _is_superimposed(block: Floats) -> bool:
    """Whether the specimens' centres vary far less than independent errors would make them."""
    expected = block.std(axis=0).max() / np.sqrt(block.shape[1])
    return bool(block.mean(axis=1).std(axis=0).max() < _STILL_CENTRE * expected)


def _check_not_parted(first: Floats, second: Floats) -> None:
    """Refuses blocks that could have slid together and then been superimposed apart.

    Their relative pose is lost, and with it the pulls that show whether anything slid. Neither
    block alone need differ from a set of fixed landmarks, in its variation or in its layout.
    """
    if first.shape[2] != second.shape[2] or first.shape[2] not in (2, 3):
        return
    if names := [name for name, block in (("X", first), ("Y", second)) if _is_superimposed(block)]:
        raise ValueError(
            f"The specimens of {' and of '.join(names)} are already centred or superimposed, as "
            "by GPA or average_replicates. That hides whether X and Y have semilandmarks that slid "
            "as one configuration, which alone would make them covary. If all landmarks are fixed, "
            "or each block slid on its own, pass curves=[]. Otherwise pass the configuration from "
            "before it was divided as X, with modules= and its curves= or surface=."
        )


def evident_sliding_of_blocks(
    inputs: tuple[Any, Any], blocks: list[Floats], equivalence: _core.Equivalence
) -> list[Sliding | None]:
    """As `evident_sliding`, for two blocks of shapes that may have slid as one configuration."""
    rows = some_specimens(blocks[0])
    first, second = (block[rows] for block in blocks)
    _check_not_parted(first, second)
    curves = [_listed_curves(X) for X in inputs]
    own = [find_trace(block, equivalence) for block in (first, second)]
    if _share_a_frame(first, second):
        k = first.shape[1]
        joint = find_trace(np.concatenate([first, second], axis=1), equivalence)
        n_flat = [trace.flat.any(axis=2).sum() for trace in (joint, *own)]
        shifted = [[k + landmark for landmark in curve] for curve in curves[1]]
        whole = _sliding(_with_curves(joint, curves[0] + shifted), cut=False)
        if whole and joint.slid and n_flat[0] >= n_flat[1] + n_flat[2]:
            mean, projections = whole
            return [(mean[:k], projections[:k]), (mean[k:], projections[k:])]
    own = [_with_curves(*pair) for pair in zip(own, curves, strict=True)]
    slid = any(trace.slid for trace in own)
    return [_sliding(t._replace(slid=slid and can_slide(t.mean)), cut=True) for t in own]
