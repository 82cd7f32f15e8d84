"""The test of whether two blocks covary."""

from collections.abc import Sized
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import Floats, as_shapes
from .._support.iteration import permutation_seed
from .._support.parameters import Seed, as_equivalence, integer, threads
from .blocks import as_modules, mean_shape, relatedness, second_block, warn_unless_mean
from .results import PermutationResult
from .semilandmarks import declared_projections, slid_together

_SLID_TOGETHER = (
    "The blocks look as if their semilandmarks slid together, which makes even independent blocks "
    "covary. Pass all the landmarks as X and say what slid, as in integration_test(X, "
    "modules=[first, second], curves=..., surface=...), or pass curves=[] if nothing slid together."
)


def integration_test(
    X: ArrayLike,
    Y: ArrayLike | None = None,
    n_permutations: int = 999,
    random_state: Seed = None,
    *,
    modules: Any = None,
    curves: Any = None,
    surface: Any = None,
    groups: ArrayLike | None = None,
    tree: Any = None,
    ids: ArrayLike | None = None,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> PermutationResult:
    """A permutation test of whether two blocks covary. Each is superimposed on its own.

    Parameters
    ----------
    X : array of shape (n, k, m)
    Y : array of shape (n, k₂, m₂), (n, q) or (n,), optional
        Other shapes, or numbers, of the same specimens in the same order.
    modules : optional
        In place of Y, two blocks of X's landmarks: a label for each landmark, or two lists of
        landmarks, which need not have them all.
    curves, surface : optional
        With `modules`, what slid, as given to `SlidingLandmarks`. The test then ignores positions
        along the curves and surfaces. Without them, blocks that look slid together are refused;
        ``curves=[]`` says that they were not.
    groups : array of shape (n,), optional
        Equal for related specimens. Those, and any that `find_replicates` finds, are averaged.
    tree, ids : optional
        For species: their tree, and each specimen's tip, as in `phylogenetic_signal`. The test is
        then of independent contrasts.

    Returns
    -------
    PermutationResult
        ``statistic`` is r-PLS, the correlation of the first pair of scores of `TwoBlockPLS`.
    """
    count = integer(n_permutations, "n_permutations", minimum=1)
    equivalence, n_threads = as_equivalence(allow_reflection), threads(n_jobs)
    shapes = as_shapes(X, "X", n_dim)[0]
    if (Y is None) == (modules is None):
        raise ValueError("Give either a second block Y, or modules that divide X into two blocks.")
    _core.centroid_size(shapes, n_threads)  # Checks every landmark, in a block or not.
    slid = any(
        len(value) if isinstance(value, Sized) else value is not None for value in (curves, surface)
    )
    sliding: list[tuple[Floats, Floats] | None] = [None, None]
    if Y is not None:
        if slid:
            raise ValueError("curves and surface need all the landmarks in X, and modules for Y.")
        blocks = [shapes, second_block(Y, "Y", X, n_dim)]
        parts, codes = blocks, np.repeat([0, 1], [block.shape[1] for block in blocks])
    else:
        names, codes = as_modules(modules, shapes.shape[1])
        if len(names) != 2:
            raise ValueError(f"modules has {len(names)} blocks; give the two lists to compare.")
        blocks = [shapes.compress(codes == code, axis=1) for code in (0, 1)]
        parts = [shapes]
        if slid:
            mean = mean_shape(shapes, equivalence, n_threads)
            projections = declared_projections(mean, curves, surface)
            sliding = [(mean[codes == code], projections[codes == code]) for code in (0, 1)]
    if curves is None and surface is None and slid_together(parts, codes, equivalence):
        raise ValueError(_SLID_TOGETHER)
    related = relatedness(X, len(shapes), groups, tree, ids, equivalence, n_dim, n_jobs)
    result = _core.integration_test(
        blocks[0],
        blocks[1],
        sliding[0],
        sliding[1],
        *related,
        count,
        permutation_seed(random_state),
        equivalence,
        n_threads,
    )
    warn_unless_mean(result.converged)
    return PermutationResult(result.statistic, result.pvalue, result.z)
