from enum import Enum

from .._support.arrays import Floats, Indices
from .support import Equivalence

class KernelType(Enum):
    gaussian = 0
    laplacian = 1
    linear = 2
    polynomial = 3

class Metric(Enum):
    riemannian = 0
    full_procrustes = 1
    partial_procrustes = 2
    embedding = 3

class Kernel:
    gamma: float | None
    divisor: float | None
    equivalence: Equivalence
    is_stationary: bool  # Whether it is a function of distance, and so has a gamma.
    def __init__(
        self,
        type: KernelType,
        gamma: float | None,
        degree: int,
        coef0: float,
        equivalence: Equivalence,
        divisor: float | None = None,
    ) -> None: ...
    def with_equivalence(self, equivalence: Equivalence) -> Kernel: ...
    def with_scale(self, gamma: float | None, divisor: float | None = None) -> Kernel: ...

class DistanceOptions:
    def __init__(self, metric: Metric, equivalence: Equivalence) -> None: ...

class KernelExpansion:
    def __init__(
        self,
        centers: Floats,
        kernel: Kernel,
        coefficients: Floats,
        intercept: Floats,
        n_threads: int,
    ) -> None: ...
    def evaluate(self, X: Floats, n_threads: int) -> Floats: ...

def fit_kernel(X: Floats, kernel: Kernel, n_threads: int) -> Kernel: ...
def kernel_matrix(X: Floats, Y: Floats | None, kernel: Kernel, n_threads: int) -> Floats: ...
def pairwise_distances(
    X: Floats, Y: Floats | None, options: DistanceOptions, n_threads: int
) -> Floats: ...
def distance(X: Floats, Y: Floats, options: DistanceOptions, n_threads: int) -> Floats: ...
def kernel_diagonal(X: Floats, kernel: Kernel, n_threads: int) -> Floats: ...

class PivotedCholesky:
    factor: Floats  # A view, not a copy.
    pivots: Indices
    residuals: Floats
    def __init__(
        self,
        X: Floats,
        kernel: Kernel,
        max_rank: int,
        seed: int,
        weights: Floats | None,
        n_threads: int,
    ) -> None: ...
    def grow(self, rank: int, tolerance: float, n_threads: int) -> None: ...
