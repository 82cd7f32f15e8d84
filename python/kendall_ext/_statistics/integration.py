"""The test of whether two blocks covary."""

from collections.abc import Sized
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import as_shapes
from .._support.parameters import Seed, as_equivalence
from .blocks import as_modules, mean_shape, relatedness, second_block, warn_unless_mean
from .results import PermutationResult
from .samples import permutations
from .semilandmarks import Sliding, declared_projections, evident_sliding, evident_sliding_of_blocks


@dataclass(frozen=True)
class IntegrationResult(PermutationResult):
    """The result of `integration_test`.

    Attributes
    ----------
    statistic : float
        r-PLS, the correlation of the first pair of scores of `TwoBlockPLS`.
    pvalue, z : float
        Of `adjusted`, once the specimens are weighted so that noisy ones do not dominate.
    adjusted : float
        r-PLS without the directions in which semilandmarks slid. If none did, it is `statistic`.
    """

    adjusted: float


def _check_room(sliding: Sliding) -> None:
    """A block needs more directions than its own superimposition takes."""
    k, m = sliding[0].shape
    if round(sliding[1].trace(axis1=1, axis2=2).sum()) <= m * (m + 1) // 2 + 1 < k * m:
        raise ValueError(
            f"A block of {k} landmarks has no shape left, because they look like semilandmarks. "
            "Give it more landmarks, or pass curves=[] if nothing slid."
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
) -> IntegrationResult:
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
        With `modules`, what slid, as given to `SlidingLandmarks`. The p-value ignores positions
        along the curves and surfaces. By default they are found from the shapes, and from the
        curves of a `Landmarks`; ``curves=[]`` says that there are none.
    groups : array of shape (n,), optional
        Equal for related specimens. Those, and any that `find_replicates` finds, are averaged.
    tree, ids : optional
        For species: their tree, and each specimen's tip, as in `phylogenetic_signal`. The test is
        then of independent contrasts.
    """
    count, seed, n_threads = permutations(n_permutations, random_state, n_jobs)
    equivalence = as_equivalence(allow_reflection)
    shapes = as_shapes(X, "X", n_dim)[0]
    if (Y is None) == (modules is None):
        raise ValueError("Give either a second block Y, or modules that divide X into two blocks.")
    _core.centroid_size(shapes, n_threads)  # Checks every landmark, in a block or not.
    undeclared = curves is None and surface is None
    slid = any(
        len(value) if isinstance(value, Sized) else value is not None for value in (curves, surface)
    )
    sliding: list[Sliding | None] = [None, None]
    if Y is not None:
        if slid:
            raise ValueError("curves and surface need all the landmarks in X, and modules for Y.")
        blocks = [shapes, second_block(Y, "Y", X, n_dim)]
        if undeclared and blocks[1].ndim == 3 and len(blocks[1]) == len(shapes):
            sliding = evident_sliding_of_blocks((X, Y), blocks, equivalence)
    else:
        names, codes = as_modules(modules, shapes.shape[1])
        if len(names) != 2:
            raise ValueError(f"modules has {len(names)} blocks; give the two lists to compare.")
        blocks = [shapes.compress(codes == code, axis=1) for code in (0, 1)]
        whole = evident_sliding(X, shapes, equivalence) if undeclared else None
        if slid:
            mean = mean_shape(shapes, equivalence, n_threads)
            whole = mean, declared_projections(mean, curves, surface)
        if whole is not None:
            sliding = [(whole[0][codes == code], whole[1][codes == code]) for code in (0, 1)]
    if undeclared:
        for block in filter(None, sliding):
            _check_room(block)
    related = relatedness(X, len(shapes), groups, tree, ids, equivalence, n_dim, n_jobs)

    def test(first: Sliding | None, second: Sliding | None, count: int) -> Any:
        return _core.integration_test(
            blocks[0], blocks[1], first, second, *related, count, seed, equivalence, n_threads
        )

    plain = test(None, None, 1 if any(sliding) else count)
    warn_unless_mean(plain.converged)
    tested = test(sliding[0], sliding[1], count) if any(sliding) else plain
    return IntegrationResult(plain.statistic, tested.pvalue, tested.z, tested.statistic)
