"""Object symmetry: which landmarks are each other's mirror images (Klingenberg et al. 2002).

`pairs` is a (p, 2) table of the landmarks on the two sides. All others lie on the midline.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from .. import _core
from .._support.arrays import Floats, Indices
from .._support.iteration import mean_options
from .._support.spelling import landmark, option, position

# The furthest that a mean of unit size may lie from its mirror image. The means of whole
# skulls lie within 0.04, and those of wings, hands and fish in side view beyond 0.13.
_MOST_ASYMMETRY = 0.06
# A mirrored landmark must lie this many times nearer to its partner than to any other, and the
# best plane must fit this many times better than one that pairs the landmarks differently.
_MARGIN = 2.0
_FEWEST_TO_OVERRULE = 8  # Fewer landmarks, or those on a line, are often symmetric by chance.
# A landmark is on one side if its distance from the plane of symmetry is this share of the paired
# landmarks' median distance, and this many times that of any pair's midpoint.
_LATERAL_SHARE, _LATERAL_MARGIN = 0.25, 4.0
_ROUNDING = 1e-9  # Distances below this, at unit size, count as equal.
_MOST_PLANES = 64  # Planes tried besides the principal ones.
_MOST_ROUNDS = 10  # Of matching and refitting. A true plane settles in two or three.
_FEWEST_PAIRS_FOR_PLANE = 3
_ADVICE = "List the pairs of (left, right) landmarks instead."


def check_pairs(pairs: Any, n_landmarks: int) -> Indices:
    """The pairs as a new (p, 2) array. An error names a bad index or a landmark used twice."""
    wanted = "pairs must be 'auto' or a (p, 2) table of landmark indices"
    if isinstance(pairs, str) or pairs is None:
        raise ValueError(f"{wanted}, got {pairs!r}.")
    try:
        table = np.asarray(pairs)
    except ValueError:
        raise ValueError(f"{wanted}, but its rows differ in length.") from None
    if table.ndim != 2 or table.shape[1] != 2 or not len(table):
        raise ValueError(f"{wanted} with at least one row, got shape {table.shape}.")
    if table.dtype.kind not in "iuf":
        raise ValueError(f"{wanted}, got values of type {table.dtype}.")
    whole = (table == np.round(table)) & (np.abs(table) < 2.0**62)
    if not whole.all():
        row, side = np.argwhere(~whole)[0]
        raise ValueError(f"pairs: pair {row} names landmark {table[row, side]}, which is no index.")
    table = table.astype(np.intp, order="C")
    partners(table, n_landmarks)
    return table


def partners(pairs: Indices, n_landmarks: int) -> Indices:
    """For each landmark, its counterpart on the other side, or itself on the midline."""
    return _core.mirror_partners(pairs, n_landmarks)


def mirrored(shapes: Floats, pairs: Indices) -> Floats:
    """A copy of (…, k, m) shapes with the first axis reversed and the two sides' labels exchanged.

    A symmetric specimen and its copy differ only by a rotation and a shift.
    """
    copy: Floats = np.take(shapes, partners(pairs, shapes.shape[-2]), axis=-2)
    copy[..., 0] *= -1
    return copy


def is_auto(pairs: Any) -> bool:
    return isinstance(pairs, str) and pairs == "auto"


def resolve_pairs(
    pairs: Any, shapes: Floats, equivalence: _core.Equivalence, n_threads: int
) -> Indices:
    """A user's `pairs` as a checked table, given complete shapes. See `pairs_for`."""
    options = mean_options(1e-8, 1000, equivalence)
    return pairs_for(pairs, _core.procrustes_mean(shapes, True, options, n_threads).mean)


def pairs_for(pairs: Any, mean: Floats) -> Indices:
    """A user's `pairs` as a checked table. "auto" finds it from the mean shape.

    A table is refused if the mean is far from symmetric under it, yet clearly symmetric under
    another: it then counts from 1, or lacks a pair. So is one that leaves a landmark on one side.
    """
    if is_auto(pairs):
        return find_pairs(mean)
    table = check_pairs(pairs, len(mean))
    if len(mean) < _FEWEST_TO_OVERRULE or mean.shape[1] == 1:
        return table
    unit = _core.preshape(mean[np.newaxis], False, 1)
    if 2 * np.linalg.norm(_core.asymmetric_part(unit, table, 1)) <= _MARGIN * _MOST_ASYMMETRY:
        return table
    try:
        found = partners(find_pairs(mean), len(mean))
    except ValueError:
        _refuse_one_sided(unit[0], table)
        return table
    wrong = np.flatnonzero(found != partners(table, len(mean)))
    if len(wrong):
        j = wrong[0]
        truth = "lies on the midline" if found[j] == j else f"mirrors landmark {landmark(found[j])}"
        raise ValueError(
            f"{option('pairs')} does not fit the mean shape, in which landmark {landmark(j)} "
            f"{truth}. Landmarks in no pair lie on the midline, and they count from "
            f"{position(0)}. {option('pairs', 'auto')} finds the pairs."
        )
    return table


def _refuse_one_sided(shape: Floats, pairs: Indices) -> None:
    """A landmark without a partner would be pressed onto the midline, and pass for asymmetry."""
    if len(pairs) < _FEWEST_PAIRS_FOR_PLANE:
        return
    across = shape[pairs[:, 0]] - shape[pairs[:, 1]]
    normal = np.linalg.svd(across, full_matrices=False)[2][0]
    heights = shape @ normal
    heights -= np.median(heights[pairs].mean(axis=1))
    limit = max(
        _LATERAL_SHARE * np.median(np.abs(heights[pairs])),
        _LATERAL_MARGIN * np.abs(heights[pairs].mean(axis=1)).max(),
    )
    if len(lateral := np.setdiff1d(np.flatnonzero(np.abs(heights) > limit), pairs)):
        raise ValueError(
            f"{option('pairs')} has no partner for landmarks that lie far from the midline: "
            f"{', '.join(str(landmark(j)) for j in lateral)}. Pair them, or drop those that were "
            "digitised on one side only."
        )


class _Matching(NamedTuple):
    asymmetry: float  # The distance from the mirror image to the landmarks nearest to it.
    order: Indices  # For each mirrored landmark, the nearest landmark.
    unclear: Indices  # The landmarks without one clear, mutual partner.
    normal: Floats


def find_pairs(mean: Floats) -> Indices:
    """The pairs of a nearly symmetric (k, m) shape. Each column holds the landmarks of one side.

    Raises
    ------
    ValueError
        If the shape is not symmetric, or can be paired in more than one way.
    """
    shape = _core.preshape(mean[np.newaxis], False, 1)[0]
    tree, own = KDTree(shape), np.arange(len(shape))
    tried = [_match(shape, tree, normal) for normal in _normals(shape)]
    # A flat shape is its own mirror image in its own plane, which pairs nothing.
    tried = sorted((t for t in tried if (t.order != own).any()), key=lambda t: t.asymmetry)
    auto = option("pairs", "auto")
    if not tried or tried[0].asymmetry > _MOST_ASYMMETRY:
        raise ValueError(
            f"{auto} found no plane of symmetry: the mean shape is not symmetric, or its "
            f"landmarks cover only one side. Drop any that have no partner. {_ADVICE}"
        )
    best = tried[0]
    if len(best.unclear):
        raise ValueError(
            f"{auto} found no clear partner for landmark {landmark(best.unclear[0])}. If it "
            "was digitised on one side only, drop it. Otherwise the mean shape is not symmetric "
            f"there, or its landmarks lie too close together. {_ADVICE}"
        )
    for other in tried[1:]:
        rival = other.asymmetry <= _MARGIN * best.asymmetry + _ROUNDING and not len(other.unclear)
        if rival and (other.order != best.order).any():
            raise ValueError(
                f"{auto} found more than one plane of symmetry in the mean shape. {_ADVICE}"
            )
    first = np.flatnonzero(own < best.order)
    pairs = np.column_stack([first, best.order[first]])
    across = (shape[pairs[:, 0]] - shape[pairs[:, 1]]) @ best.normal
    return np.where((across * across[0] < 0)[:, np.newaxis], pairs[:, ::-1], pairs)


def _normals(shape: Floats) -> Iterator[Floats]:
    """Candidates for the normal of the plane of symmetry.

    It is a principal axis, but axes of similar length are poorly determined. It also joins any
    landmark off the midline to one that is as far from the centroid, so those lines are tried for
    the landmark that lies furthest along each axis.
    """
    axes = np.linalg.svd(shape, full_matrices=False)[2]
    yield from axes
    radii = np.linalg.norm(shape, axis=1)
    for anchor in np.unique(np.abs(shape @ axes.T).argmax(axis=0)):
        alike = np.argsort(np.abs(radii - radii[anchor]), kind="stable")
        for line in shape[alike[: _MOST_PLANES // len(axes)]] - shape[anchor]:
            if (length := np.linalg.norm(line)) > _ROUNDING:
                yield line / length


def _match(shape: Floats, tree: KDTree, normal: Floats) -> _Matching:
    """Alternately match the mirror image to its nearest landmarks and refit the plane to them."""
    order = own = np.arange(len(shape))
    for _ in range(_MOST_ROUNDS):
        image = shape - 2 * np.outer(shape @ normal, normal)
        distances, nearest = map(np.asarray, tree.query(image, 2))
        if np.array_equal(nearest[:, 0], order):
            break
        order = nearest[:, 0]
        cross = shape.T @ shape[order]
        normal = np.linalg.eigh(cross + cross.T)[1][:, 0]
    unclear = (order[order] != own) | (_MARGIN * distances[:, 0] + _ROUNDING > distances[:, 1])
    return _Matching(float(np.linalg.norm(distances[:, 0])), order, np.flatnonzero(unclear), normal)
