"""Tests of whether two samples of shapes differ."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._estimator.guards import require_what_is_weighted
from .._geometry.replicates import encode, known_groups
from .._support.arrays import Floats, Indices, as_shapes
from .._support.errors import renumbered
from .._support.iteration import warn_unless
from .._support.parameters import Seed, as_equivalence, kernel_options, member
from .samples import as_column, permutations
from .units import related_units


class TwoSampleResult(NamedTuple):
    """The statistic of a test and its permutation p-value."""

    statistic: float
    pvalue: float


def _pooled_groups(groups: Any, sizes: list[int]) -> NDArray[Any] | None:
    if groups is None:
        return None
    if not isinstance(groups, tuple | list) or len(groups) != 2:
        raise ValueError("groups must be a pair: the labels of X's specimens, and those of Y's.")
    labels = [as_column(part) for part in groups]
    for part, name, size in zip(labels, "XY", sizes, strict=True):
        encode(part, f"groups of {name}", size)
    return np.concatenate(labels)


def _related(
    inputs: tuple[Any, Any],
    samples: tuple[Floats, Floats],
    groups: Any,
    equivalence: _core.Equivalence,
    n_threads: int,
) -> Indices:
    """The codes of `find_replicates` for the specimens of X and then of Y."""
    sizes = [len(shapes) for shapes in samples]
    if samples[0].shape[1:] != samples[1].shape[1:] or not all(sizes):
        return np.empty(0, np.intp)  # The core says what is wrong with them.
    for shapes, name in zip(samples, "XY", strict=True):
        with renumbered(range(len(shapes)), "X", name):
            _core.centroid_size(shapes, n_threads)
    ids = [
        np.asarray(sample.ids, str)
        if hasattr(sample, "coords") and hasattr(sample, "ids")
        else np.full(size, "")
        for sample, size in zip(inputs, sizes, strict=True)
    ]
    # An id that a whole sample shares names its file or its class, not an individual.
    ids = [
        np.full(len(part), "") if len(part) > 1 and (part == part[0]).all() else part
        for part in ids
    ]
    known = known_groups(None, sum(sizes), _pooled_groups(groups, sizes), np.concatenate(ids))
    labels = np.repeat(np.arange(2), sizes)
    pooled = np.concatenate(samples)
    require_what_is_weighted(pooled, equivalence, n_threads)
    units = related_units(pooled, known, labels, np.empty((len(pooled), 0)), equivalence, n_threads)
    return np.arange(len(pooled)) if units is None else units


def two_sample_test(
    X: ArrayLike,
    Y: ArrayLike,
    method: str = "welch",
    n_permutations: int = 9999,
    random_state: Seed = None,
    *,
    groups: tuple[ArrayLike, ArrayLike] | None = None,
    kernel: str = "gaussian",
    gamma: float | str = "scale",
    degree: int = 3,
    coef0: float = 1.0,
    size_weight: float = 0.0,
    orientation_weight: float = 0.0,
    up: int | None = None,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> TwoSampleResult:
    """A permutation test of whether the shapes X and Y differ.

    Parameters
    ----------
    method : {"welch", "james", "goodall", "hotelling", "mmd"}
        The first four compare mean shapes in the tangent space at the pooled Fréchet mean.
        "welch" weighs all directions alike, and "james" by the samples' covariances; both allow the
        samples to differ in spread. "goodall" and "hotelling" are their counterparts for samples
        of one spread, and otherwise reject equal means too often. "mmd" is the unbiased squared
        maximum mean discrepancy, which answers to any difference, one of spread included.
    n_permutations : int
        The number B of random relabellings.
    random_state : int, Generator or RandomState, optional
        A seed gives the same permutations with any number of threads.
    groups : pair of arrays, optional
        A label for each specimen of X and of Y, equal for related ones; `find_replicates` adds
        equal ids and near-copies. A group counts once in each sample, by its mean. A label that
        is in both samples makes a pair, whose two means are only ever swapped.
    kernel, gamma, degree, coef0, size_weight, orientation_weight, up
        The kernel of "mmd"; see `kernel_matrix`. ``gamma="scale"`` uses the pooled shapes.

    Returns
    -------
    TwoSampleResult
        ``statistic``, and ``pvalue`` = (b + 1)/(B + 1), where b relabellings are as extreme.
    """
    samples = as_shapes(X, "X", n_dim)[0], as_shapes(Y, "Y", n_dim)[0]
    equivalence = as_equivalence(allow_reflection, size_weight, orientation_weight, up)
    count, seed, n_threads = permutations(n_permutations, random_state, n_jobs)
    result = _core.two_sample_test(
        *samples,
        member(method, "method", _core.TwoSampleMethod),
        count,
        seed,
        kernel_options(kernel, gamma, degree, coef0, equivalence),
        _related((X, Y), samples, groups, equivalence, n_threads),
        n_threads,
    )
    warn_unless(
        result.converged, "The pooled mean", stacklevel=3, advice="the shapes are too spread out"
    )
    return TwoSampleResult(result.statistic, result.pvalue)
