"""The test of whether sets of landmarks are modules."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import as_shapes
from .._support.parameters import Seed, as_equivalence
from .blocks import as_modules, mean_shape, relatedness
from .results import PermutationResult, Table
from .samples import permutations
from .semilandmarks import declared_projections, evident_sliding


@dataclass(frozen=True)
class ModularityResult(PermutationResult):
    """The result of `modularity_test`.

    Attributes
    ----------
    statistic : float
        The covariance ratio CR, averaged over the pairs of modules. Lower is more modular.
    pvalue, z : float
        Of `relative`. A negative z means less covariation between modules than expected.
    relative : float
        CR without the directions of sliding, over the CR that the landmarks' distances explain.
    table : dict of arrays
        ``first``, ``second`` and ``cr`` for each pair of modules.
    """

    relative: float
    table: Table


def modularity_test(
    X: ArrayLike,
    modules: Any,
    n_permutations: int = 999,
    random_state: Seed = None,
    *,
    curves: Any = None,
    surface: Any = None,
    groups: ArrayLike | None = None,
    tree: Any = None,
    ids: ArrayLike | None = None,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> ModularityResult:
    """Test whether modules covary less than the distances between their landmarks explain.

    Neighbouring landmarks covary in any structure, and superimposition and sliding add to that. So
    the covariance ratio is compared with that of a fitted model that has all three but no modules.

    Parameters
    ----------
    X : array of shape (n, k, m)
    modules : sequence or dict
        A label for each landmark, or the landmarks of each module as a list or dict of lists.
    curves, surface : optional
        What slid, as given to `SlidingLandmarks`. The p-value then ignores positions along the
        curves and surfaces. By default they are found as in `integration_test`.
    groups, tree, ids : optional
        How the specimens are related; see `integration_test`.
    """
    count, seed, n_threads = permutations(n_permutations, random_state, n_jobs)
    equivalence = as_equivalence(allow_reflection)
    shapes = as_shapes(X, "X", n_dim)[0]
    mean = mean_shape(shapes, equivalence, n_threads)
    names, codes = as_modules(modules, len(mean))
    if codes.min() < 0:
        raise ValueError(f"Landmark {codes.argmin()} is in none of the modules; drop it from X.")
    undeclared = curves is None and surface is None
    sliding = evident_sliding(X, shapes, equivalence, mean) if undeclared else None
    sliding = sliding or (mean, declared_projections(mean, curves, surface))
    related = relatedness(X, len(shapes), groups, tree, ids, equivalence, n_dim, n_jobs)
    result = _core.modularity_test(
        shapes, codes, sliding, *related, count, seed, equivalence, n_threads
    )
    first, second = zip(*combinations(names, 2), strict=True)
    table = Table({"first": first, "second": second, "cr": result.pairwise})
    return ModularityResult(result.statistic, result.pvalue, result.z, result.relative, table)
