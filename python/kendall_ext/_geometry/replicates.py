"""The one rule for which specimens are related, and so are held out or permuted together."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import Floats, Indices, as_shapes, present
from .._support.errors import SpecimenError, renumbered
from .._support.parameters import as_equivalence, threads
from .frame_runs import find_recordings, frame_runs, runs_of_tracks
from .near_copies import Links, components, near_copies


class Relations(NamedTuple):
    """Groups of related specimens, and how they came about."""

    codes: Indices  # From 0, in the order of each group's first member.
    copies: list[Indices]  # The sets of copies and near-copies that were not in one known group.
    are_frames: bool  # Whether the groups are runs of consecutive frames.


def encode(values: ArrayLike, name: str, n: int) -> Indices:
    """Codes from 0 for one value of any type for each specimen."""
    array = np.asarray(values)
    if array.shape != (n,):
        raise ValueError(f"{name} must have shape ({n},), one per specimen, got {array.shape}.")
    if array.dtype.kind in "fO":
        for index, value in enumerate(array.tolist()):
            if value is None or (value == value) is not True:  # NaN, or pandas' NA.
                raise ValueError(f"{name} is missing for specimen {index}.")
    try:
        return np.unique(array, return_inverse=True)[1]
    except TypeError as error:
        raise ValueError(f"{name} mixes values that cannot be sorted: {error}") from error


def _to_first(codes: Indices) -> Links:
    return Links(np.arange(len(codes)), np.unique(codes, return_index=True)[1][codes])


def _renumber(roots: Indices) -> Indices:
    numbers: Indices = np.cumsum(np.bincount(roots) > 0) - 1
    return numbers[roots]


def groups_with_company(groups: Indices) -> list[Indices]:
    """The members of each group that has more than one."""
    sizes = np.bincount(groups)
    rows = np.flatnonzero(sizes[groups] > 1)
    rows = rows[np.argsort(groups[rows], kind="stable")]
    return np.split(rows, np.cumsum(sizes[sizes > 1]))[:-1]


def known_groups(
    X: Any, n: int, groups: ArrayLike | None, ids: ArrayLike | None = None
) -> Indices | None:
    """Codes that merge the given groups with equal ids, or None if neither relates anything.

    The ids default to those of a `Landmarks`. Empty ones, and one that all share, say nothing.
    """
    links = [] if groups is None else [_to_first(encode(groups, "groups", n))]
    if ids is None and hasattr(X, "coords"):
        ids = getattr(X, "ids", None)
    if ids is not None:
        codes = encode(ids, "ids", n)
        if 0 < codes.max() < n - 1:
            rows, firsts = _to_first(codes)
            named = (np.asarray(ids).astype(str) != "") & (rows != firsts)
            links += [Links(rows[named], firsts[named])] if named.any() else []
    return _renumber(components(n, links)) if links else None


def _without_gaps(shapes: Floats, equivalence: _core.Equivalence, n_threads: int) -> Floats:
    """The shapes with a template's landmarks in their gaps, which is enough to compare them."""
    if not np.isnan(shapes.sum()):
        return shapes
    there = present(shapes)
    kept = there[there.sum(axis=1).argmax()]
    shapes, whole = shapes.compress(kept, axis=1), there[:, kept].all(axis=1)
    options = _core.MeanOptions(tol=1e-4, max_iter=10, equivalence=equivalence)
    with renumbered(np.flatnonzero(whole)):
        mean = _core.procrustes_mean(shapes[whole], True, options, n_threads).mean
    choice = np.zeros(len(shapes), np.intp)
    fits = _core.fit_templates(shapes, mean[np.newaxis], choice, equivalence, n_threads)
    if np.isnan(fits.distance).any():
        index = int(np.isnan(fits.distance).argmax())
        raise SpecimenError("X", index, "has too few landmarks to compare with the others.")
    return fits.aligned


def relate(
    shapes: Floats,
    known: Indices | None,
    labels: Indices | None,
    equivalence: _core.Equivalence,
    n_threads: int,
    *,
    sorted_by_value: bool = False,
) -> Relations:
    """Adds to the `known_groups` what the shapes themselves show. Labels are codes from 0.

    Rows that are `sorted_by_value`, such as by age, follow each other without being frames.
    """
    n = len(shapes)
    mirror = _core.Equivalence(equivalence.allow_reflection)  # A copy may be in another unit.
    with np.errstate(over="ignore", invalid="ignore"):
        shapes = _without_gaps(shapes, mirror, n_threads)
    _core.centroid_size(shapes, n_threads)  # So that an error gives the specimen's own index.
    classes = np.zeros(n, np.intp) if labels is None else labels
    given = np.arange(n) if known is None else _renumber(known)
    if known is not None and given.max() == n - 1:  # The caller vouches that all are independent.
        return Relations(given, [], False)
    # Groups that are named say which rows belong together, unless they are only a few repeats.
    in_order = 2 * given.max() >= n and not sorted_by_value
    recordings = find_recordings(shapes, classes, mirror, n_threads) if in_order else None
    stills = recordings.firsts if recordings and not recordings.move else None
    roots = copies = near_copies(shapes, given, classes, stills, mirror, n_threads)
    if known is not None:
        roots = components(n, [_to_first(given), Links(np.arange(n), copies)])
        if roots.max() == 0:  # A stray copy that joins the only groups would leave nothing to test.
            return Relations(given, [], False)
    joins = np.bincount(copies, given != given[copies])[copies] > 0
    sets = groups_with_company(np.where(joins, copies, np.arange(n)))
    runs = None
    if recordings and recordings.move:
        runs = frame_runs(recordings.firsts, classes)
    elif in_order and not recordings and 2 * np.count_nonzero(roots == np.arange(n)) > n:
        runs = runs_of_tracks(shapes, classes, mirror, n_threads)  # Unless repeats explain it.
    if runs is not None:
        # A copy goes with its original, and so never chains two runs.
        return Relations(_renumber(runs[roots]), sets, True)
    return Relations(_renumber(roots), sets, False)


def is_sorted(values: ArrayLike) -> bool:
    """Whether some column of these numbers rises or falls from the first specimen to the last."""
    table = np.asarray(values)
    if table.dtype.kind not in "fiu" or table.ndim > 2:
        return False
    steps = np.sign(np.diff(table.astype(np.float64), axis=0))
    return bool(np.any(steps.any(axis=0) & ((steps >= 0).all(axis=0) | (steps <= 0).all(axis=0))))


def find_replicates(
    X: Any,
    groups: ArrayLike | None = None,
    *,
    ids: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> Indices:
    """A code for each specimen, equal for those that would give each other away.

    It merges the given groups, equal ids, copies, sets of up to 16 near-copies, and runs of rows
    that are consecutive video frames. Whatever holds out, tunes or permutes here uses this rule.

    Parameters
    ----------
    X : array of shape (n, k, m), or the result of `read_landmarks`
        NaN marks what is missing.
    groups : array of shape (n,), optional
        Equal for specimens that are known to be related, such as the leaves of one plant. A
        value of its own for every specimen says that all are independent, and ends the search.
    ids : array of shape (n,), optional
        By default those of X, if it has any.
    labels : array of shape (n,), optional
        Classes. A tight set that is much of its class is then not taken for one individual.

    Returns
    -------
    ndarray of int, of shape (n,)
        Codes from 0, in the order of each group's first member.
    """
    shapes = as_shapes(X, "X", n_dim)[0]
    n, equivalence = len(shapes), as_equivalence(allow_reflection)
    classes = None if labels is None else encode(labels, "labels", n)
    known = known_groups(X, n, groups, ids)
    return relate(shapes, known, classes, equivalence, threads(n_jobs)).codes
