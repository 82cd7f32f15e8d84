"""The Procrustes ANOVA of bilateral symmetry."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._geometry.mirror import mirrored, partners, resolve_pairs
from .._geometry.replicates import find_replicates
from .._statistics.results import Table, anova_table, f_ratio
from .._statistics.samples import (
    Permutations,
    combined,
    first_members,
    group_means,
    levels_and_codes,
    permutations,
    sum_of_squares,
    tangent_sample,
)
from .._statistics.semilandmarks import evident_sliding
from .._support.arrays import Floats, Indices, as_shapes
from .._support.parameters import Seed, as_equivalence


@dataclass(frozen=True, eq=False)
class SymmetryAnova:
    """The result of `symmetry_anova`.

    Attributes
    ----------
    table : dict of arrays
        As in `shape_anova`, with the terms "individual", "side" (directional asymmetry),
        "individual:side" (fluctuating asymmetry) and, given replicates, "Residuals" (their error).
    statistic, pvalue : ndarray
        The F ratio and the p-value of each term that can be tested.
    individuals : ndarray of shape (a,)
        Their sorted labels.
    mean : ndarray of shape (k, m)
    directional : ndarray of shape (k, m)
        The mean difference between the sides, as a tangent vector at `mean`: the first side in
        sorted order less the second, or the specimens less their mirror images.
    fluctuating : ndarray of shape (a,)
        How far each individual's own difference lies from that.
    """

    table: Table
    statistic: Floats
    pvalue: Floats
    individuals: NDArray[Any]
    mean: Floats
    directional: Floats
    fluctuating: Floats

    def __repr__(self) -> str:
        return str(self.table)


def _matching_sides(sides: ArrayLike, individuals: Indices, labels: NDArray[Any]) -> Indices:
    names, codes = levels_and_codes(sides, "sides", len(individuals))
    if len(names) != 2:
        raise ValueError(f"sides must have 2 values, but has {len(names)}: {names[:5].tolist()}.")
    counts = np.bincount(2 * individuals + codes, minlength=2 * len(labels))
    if not counts.all():
        individual, side = divmod(int(counts.argmin()), 2)
        raise ValueError(
            f"Individual {labels.tolist()[individual]!r} has no specimen "
            f"of side {names.tolist()[side]!r}."
        )
    return codes


def _facing_one_way(
    shapes: Floats, sides: Indices, equivalence: _core.Equivalence, n_threads: int
) -> Floats:
    """Mirrors the second side, unless it was digitised or stored mirrored already."""
    search = _core.MeanOptions(tol=1e-6, max_iter=100, equivalence=equivalence)
    first, second = (
        _core.procrustes_mean(shapes[sides == side], True, search, n_threads).mean
        for side in (0, 1)
    )
    mirror = np.r_[-1.0, np.ones(shapes.shape[2] - 1)]
    options = _core.DistanceOptions(_core.Metric.riemannian, equivalence)
    both = np.stack([second, second * mirror])
    as_is, flipped = _core.distance(both, first[np.newaxis], options, n_threads)
    if as_is <= flipped:
        return shapes
    return np.where(sides[:, np.newaxis, np.newaxis] == 1, shapes * mirror, shapes)


def _dimensions(k: int, m: int, n_pairs: int) -> tuple[int, int]:
    """Of the symmetric and the asymmetric shape changes of an object."""
    midline = k - 2 * n_pairs
    # Shifts and turns within the plane and a change of size are symmetric; the others are not.
    symmetric = m * n_pairs + (m - 1) * midline - m - (m - 1) * (m - 2) // 2
    return symmetric, m * n_pairs + midline - m


def _across_curves(
    differences: Floats, mean: Floats, projections: Floats, pairs: Indices
) -> Floats:
    """An object's differences from its mirror image, without any part along curves or surfaces.

    Sliding gives every specimen the spacing of one template. That is never quite symmetric, so its
    own asymmetry would pass for directional asymmetry.

    `projections`, (k, m, m), remove the directions in which each landmark slid.
    """
    k, m = mean.shape
    if np.allclose(projections, np.eye(m)):
        return differences
    other = partners(pairs, k)
    left, _, right = np.linalg.svd(mean[other].T @ mean)
    mirror = left @ right
    # Partners lose the same directions: a tangent has 1/2 here even if only one of them shows it.
    values, axes = np.linalg.eigh((projections + mirror.T @ projections[other] @ mirror) / 2)
    kept = (axes * (values > 0.75)[:, np.newaxis]) @ axes.swapaxes(1, 2)
    # Points that slide also shift and turn the superimposition.
    turns = [np.outer(a, b) - np.outer(b, a) for a, b in combinations(np.eye(m), 2)]
    motions = [*(mean @ turn for turn in turns), *(np.tile(axis, (k, 1)) for axis in np.eye(m))]
    rows, fields = (
        np.einsum("nka,kab->nkb", np.reshape(v, (-1, k, m)), kept).reshape(-1, k * m)
        for v in (differences, np.array(motions))
    )
    return np.asarray(rows - rows @ np.linalg.pinv(fields) @ fields)


def _test_fluctuating(
    logs: Floats, individuals: Indices, sides: Indices, draws: Permutations
) -> "_core.Significance":
    """Whether an individual's repeated differences between the sides resemble each other.

    Its replicates of the two sides are matched in their order. Spare ones are averaged in.
    """
    cells = 2 * individuals + sides
    counts, order = np.bincount(cells), np.argsort(cells, kind="stable")
    turns = np.empty_like(cells)
    turns[order] = np.arange(len(cells)) - (np.cumsum(counts) - counts)[cells[order]]
    matches = combined(individuals, turns % counts.reshape(-1, 2).min(axis=1)[individuals])
    means = group_means(logs, 2 * matches + sides)
    owners = individuals[first_members(matches)]
    return _core.test_resemblance(means[::2] - means[1::2], owners, None, *draws)


def symmetry_anova(
    X: Any,
    individuals: ArrayLike | None = None,
    *,
    pairs: ArrayLike | str | None = None,
    sides: ArrayLike | None = None,
    n_permutations: int = 999,
    random_state: Seed = None,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> SymmetryAnova:
    """Split the variation of shapes X into that of individuals, asymmetry and digitising error.

    Parameters
    ----------
    individuals : array of shape (n,), optional
        The individual of each specimen. Several specimens of one individual and side are
        replicates. With `pairs`, the default is what `find_replicates` finds.
    pairs : array of shape (p, 2) or "auto"
        For object symmetry, as of a skull: the left and right landmarks.
    sides : array of shape (n,)
        For matching symmetry, as of wings: the side of each specimen. One side is mirrored, unless
        it is already.
    n_permutations : int
    random_state : int, Generator or RandomState, optional
    """
    if (pairs is None) == (sides is None):
        raise ValueError("Give either pairs, for a symmetric object, or sides, for matching ones.")
    draws = permutations(n_permutations, random_state, n_jobs)
    equivalence = as_equivalence(allow_reflection)
    shapes = as_shapes(X, "X", n_dim)[0]
    n, k, m = shapes.shape
    _core.centroid_size(shapes, draws.n_threads)  # Names a bad specimen by its own index.
    if individuals is None and sides is not None:
        raise ValueError("individuals must say which specimens of the two sides belong together.")
    if individuals is None:
        individuals = find_replicates(
            X, allow_reflection=allow_reflection, n_dim=n_dim, n_jobs=n_jobs
        )
    labels, owners = levels_and_codes(individuals, "individuals", n)
    if len(labels) < 2:
        raise ValueError("The specimens must be of at least 2 individuals.")
    if sides is None:
        table = resolve_pairs(pairs, shapes, equivalence, draws.n_threads)
        dimensions = _dimensions(k, m, len(table))
        if min(dimensions) < 1:
            raise ValueError(
                f"{k} landmarks with {len(table)} pair(s) are too few to vary in both "
                "symmetry and asymmetry."
            )
        shapes = np.concatenate([shapes, mirrored(shapes, table)])
        owners, side = np.tile(owners, 2), np.repeat(np.arange(2), n)
    else:
        side = _matching_sides(sides, owners, labels)
        shapes = _facing_one_way(shapes, side, equivalence, draws.n_threads)
    sample = tangent_sample(shapes, equivalence, draws.n_threads)
    logs = sample.logs
    if sides is None:
        sliding = evident_sliding(X, shapes[:n], equivalence, sample.mean)
    del shapes
    logs -= logs.mean(axis=0)

    cells, a = 2 * owners + side, len(labels)
    counts, cell_means = np.bincount(cells).reshape(a, 2), group_means(logs, cells)
    means, differences = group_means(logs, owners), cell_means[::2] - cell_means[1::2]
    weights = counts.prod(axis=1) / counts.sum(axis=1)
    directional = np.average(differences, axis=0, weights=weights)
    deviations = differences - directional
    ss = [
        sum_of_squares(means, counts.sum(axis=1)),
        sum_of_squares(directional[np.newaxis], weights.sum()),
        sum_of_squares(deviations, weights),
    ]
    terms, df = ["individual", "side", "individual:side"], [a - 1, 1, a - 1]
    total = sum_of_squares(logs)
    f = [f_ratio(ss[t], df[t], ss[2], df[2], total) for t in (0, 1)]

    if sides is None:  # The two kinds of variation have their own dimensions, so compare per one.
        symmetric = np.sum((means - means.mean(axis=0)) ** 2, axis=1) / dimensions[0]
        asymmetric = np.sum((differences - differences.mean(axis=0)) ** 2, axis=1) / (
            4 * dimensions[1]
        )
        tests = [_core.test_greater_variance(symmetric, asymmetric, *draws)]
        if sliding is not None:
            differences = _across_curves(differences, *sliding, table)
    else:
        tests = [_core.test_resemblance(cell_means, *np.divmod(np.arange(2 * a), 2), *draws)]
    tests.append(_core.test_zero_mean(differences, *draws))
    if len(logs) > 2 * a:
        terms.append("Residuals")
        df.append(len(logs) - 2 * a)
        ss.append(max(total - sum(ss), 0.0))
    if counts.min(axis=1).max() > 1:
        f.append(f_ratio(ss[2], df[2], ss[3], df[3], total))
        tests.append(_test_fluctuating(logs, owners, side, draws))

    z, pvalues = np.array([(test.z, test.pvalue) for test in tests]).T
    return SymmetryAnova(
        anova_table(terms, df, ss, total, f, z, pvalues),
        np.array(f),
        pvalues,
        labels,
        sample.mean,
        directional.reshape(k, m),
        np.linalg.norm(deviations, axis=1),
    )
