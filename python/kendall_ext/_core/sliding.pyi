from collections.abc import Sequence
from enum import Enum

from .._support.arrays import Floats, Indices
from .support import Equivalence

class ThinPlateSpline:
    def __init__(
        self, source: Floats, target: Floats, merge_coincident: bool, n_threads: int
    ) -> None: ...
    @property
    def bending_energy(self) -> float: ...
    @property
    def rank(self) -> int: ...
    def transform(self, points: Floats, n_threads: int) -> Floats: ...

class BendingMatrix:
    matrix: Floats
    rank: int

def bending_matrix(source: Floats, n_threads: int) -> BendingMatrix: ...

class SlidingCriterion(Enum):
    bending = 0
    procrustes = 1

class SlidingOptions:
    def __init__(
        self,
        curves: Sequence[Sequence[int]],
        surface: Sequence[int],
        criterion: SlidingCriterion,
        tol: float,
        max_iter: int,
        equivalence: Equivalence,
    ) -> None: ...

class SlidingMean:
    mean: Floats
    n_iter: int
    converged: bool

def sliding_mean(
    X: Floats,
    options: SlidingOptions,
    meshes: Sequence[tuple[Floats, Indices]],
    n_threads: int,
) -> SlidingMean: ...

class SlidShapes:
    shapes: Floats
    unconverged: Indices

class Slider:
    def __init__(self, mean: Floats, options: SlidingOptions, n_threads: int) -> None: ...
    def slide(
        self,
        X: Floats,
        meshes: Sequence[tuple[Floats, Indices]],
        n_threads: int,
    ) -> SlidShapes: ...
