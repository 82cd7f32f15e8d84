"""What the imputer learns from: a sample of specimens, and how far to trust mirror images."""

from collections.abc import Callable

import numpy as np

from .. import _core
from .._geometry.mirror import mirrored, partners
from .._support.arrays import Floats, Indices, Mask, present

# The bounds on the specimens that a model keeps, which bound its size and its time for a specimen.
_MOST_EXAMPLES = 2000
_MOST_COORDINATES = 4_000_000  # 32 MB.
_FEWEST_EXAMPLES = 30  # Kept however large they are, and sought for each rare landmark.
_TRIALS = 96  # Enough to tell the best mirror weight within about 0.1.
_TRIAL_COORDINATES = 1_000_000  # Fewer trials are run on meshes.
_MOST_HIDDEN = 16  # Landmarks hidden in one trial.
_ROUNDING = 1e-6  # Errors below this, at an extent of 1, count as equal.
_TIE = 0.01  # Sums of log errors as close as this are no evidence for either weight.
_LEAST_WIDTH = 0.03  # A midline narrower than this, beside its length, does not fix a plane.


def choose_sample(seen: Mask, m: int) -> Indices:
    """The specimens to keep, given which landmarks each has: a fixed draw that covers rare ones."""
    n, k = seen.shape
    limit = min(_MOST_EXAMPLES, max(_FEWEST_EXAMPLES, _MOST_COORDINATES // (k * m)))
    if n <= limit:
        return np.arange(n)
    order = np.random.default_rng(0).permutation(n)
    order = order[np.argsort(seen.sum(axis=1)[order] <= m, kind="stable")]  # The unusable go last.
    # A specimen's rank is its best place in the queue of those that have some rare landmark.
    rank = np.full(n, _FEWEST_EXAMPLES)
    for j in np.flatnonzero(seen[order[:limit]].sum(axis=0) < _FEWEST_EXAMPLES):
        holders = np.flatnonzero(seen[order, j])[:_FEWEST_EXAMPLES]
        rank[holders] = np.minimum(rank[holders], np.arange(len(holders)))
    return np.sort(order[np.argsort(rank, kind="stable")[:limit]])


def supply_unseen(shapes: Floats, pairs: Indices, n_threads: int) -> Floats:
    """The shapes with the landmarks that none of them has mirrored from the other side."""
    n, k, m = shapes.shape
    seen = present(shapes)
    unseen = ~seen.any(axis=0)
    if not unseen.any():
        return shapes
    other = seen[:, partners(pairs, k)]
    shared = seen & other
    widths = np.linalg.svd(np.nan_to_num(_standardised(shapes, shared)), compute_uv=False)
    firm = widths[:, min(max(m - 2, 0), k - 1)] > _LEAST_WIDTH * widths[:, 0]
    images = _core.fit_templates(
        mirrored(shapes, pairs), shapes, np.arange(n), _core.Equivalence(False), n_threads
    ).aligned
    return np.where((firm[:, np.newaxis] & unseen & other)[..., np.newaxis], images, shapes)


def mirror_weight(
    shapes: Floats,
    mean: Floats,
    pairs: Indices,
    estimates: Callable[[Floats], tuple[Floats, Floats]],
) -> float:
    """The weight of the mirror image that errs least when patches of one side are hidden.

    `estimates` completes some shapes without and with mirror images.
    """
    rng = np.random.default_rng(0)
    count = int(np.clip(_TRIAL_COORDINATES // mean.size, 4, _TRIALS))
    truth = shapes[np.resize(rng.permutation(len(shapes)), count)]
    truth = _standardised(truth, present(truth))
    gappy = truth.copy()
    for shape in gappy:
        side = pairs[:, rng.integers(2)]
        distances = np.linalg.norm(mean[side] - mean[rng.choice(side)], axis=1)
        n_hidden = round(min(len(side) / 2 + 1, _MOST_HIDDEN) ** rng.random())
        shape[side[np.argsort(distances, kind="stable")[:n_hidden]]] = np.nan
    plain, image = estimates(gappy)
    tried = ~present(gappy) & present(truth) & present(plain)
    misses, moves = (plain - truth)[tried], (image - plain)[tried]
    weights = np.arange(20, -1, -1) / 20
    errors = np.linalg.norm(misses + weights[:, np.newaxis, np.newaxis] * moves, axis=2)
    # Logarithms give each trial one say, however large its gap or faulty its specimen.
    trials = np.nonzero(tried)[0]
    totals = np.array([np.log(np.bincount(trials, row) + _ROUNDING).sum() for row in errors])
    # Where the sample cannot tell, as with a single specimen, the mirror image is all there is.
    return float(weights[np.argmax(totals <= totals.min() + _TIE)])


def _standardised(shapes: Floats, rows: Mask) -> Floats:
    """Some landmarks of each specimen, centred and with an extent of 1, and NaN for the others."""
    kept = rows[..., np.newaxis]
    shares = kept / np.maximum(kept.sum(axis=1, keepdims=True), 1)
    centred = shapes - np.sum(shares * np.where(kept, shapes, 0), axis=1, keepdims=True)
    extents = np.max(np.abs(centred), axis=(1, 2), keepdims=True, where=kept, initial=0)
    return np.where(kept, centred, np.nan) / np.where(extents > 0, extents, 1)
