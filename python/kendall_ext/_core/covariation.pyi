from typing import TypeAlias

from .._support.arrays import Floats, Indices
from .support import Equivalence

_Tree: TypeAlias = tuple[Indices, Floats, Indices]  # Parents, lengths and tips.
_Sliding: TypeAlias = tuple[Floats, Floats]  # The reference and the projections.

class CovariationResult:
    statistic: float
    pvalue: float
    z: float
    converged: bool

class ModularityResult(CovariationResult):
    relative: float
    pairwise: Floats

class Ancestors:
    shapes: Floats
    variances: Floats
    converged: bool

class PlsAxes:
    mean: Floats
    weights: Floats
    deviations: Floats

class PlsFit:
    x: PlsAxes
    y: PlsAxes
    singular_values: Floats
    shares: Floats
    correlations: Floats
    converged: bool

def phylogenetic_signal(
    X: Floats, tree: _Tree, n_permutations: int, seed: int, equivalence: Equivalence, n_threads: int
) -> CovariationResult: ...
def ancestral_shapes(
    X: Floats, tree: _Tree, equivalence: Equivalence, n_threads: int
) -> Ancestors: ...
def fit_pls(
    X: Floats, y: Floats, n_components: int, equivalence: Equivalence, n_threads: int
) -> PlsFit: ...
def integration_test(
    X: Floats,
    Y: Floats,
    x_sliding: _Sliding | None,
    y_sliding: _Sliding | None,
    groups: Indices | None,
    tree: _Tree | None,
    n_permutations: int,
    seed: int,
    equivalence: Equivalence,
    n_threads: int,
) -> CovariationResult: ...
def modularity_test(
    X: Floats,
    modules: Indices,
    sliding: _Sliding | None,
    groups: Indices | None,
    tree: _Tree | None,
    n_permutations: int,
    seed: int,
    equivalence: Equivalence,
    n_threads: int,
) -> ModularityResult: ...
