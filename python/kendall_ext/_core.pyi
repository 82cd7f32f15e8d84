import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Indices = NDArray[np.intp]

__version__: str

def available_threads() -> int: ...
def instruction_set() -> str: ...
def require_memory(n_bytes: float, what: str, /) -> None: ...

# shapes.cpp
def centroid_size(X: _Floats, n_threads: int, /) -> _Floats: ...
def preshape(X: _Floats, helmert: bool, n_threads: int, /) -> _Floats: ...
def invariants(X: _Floats, allow_reflection: bool, n_threads: int, /) -> _Floats: ...

# kernels.cpp
class Kernel:
    gamma: float | None
    divisor: float | None
    def __init__(
        self,
        type: int,
        gamma: float | None,
        degree: int,
        coef0: float,
        allow_reflection: bool,
        size_weight: float,
        divisor: float | None,
        /,
    ) -> None: ...

class DistanceOptions:
    def __init__(self, metric: int, allow_reflection: bool, /) -> None: ...

class KernelExpansion:
    def __init__(
        self,
        centres: _Floats,
        kernel: Kernel,
        coefficients: _Floats,
        intercept: _Floats,
        n_threads: int,
        /,
    ) -> None: ...
    def evaluate(self, X: _Floats, n_threads: int, /) -> _Floats: ...

def fit_kernel(X: _Floats, kernel: Kernel, n_threads: int, /) -> Kernel: ...
def kernel_matrix(X: _Floats, Y: _Floats | None, kernel: Kernel, n_threads: int, /) -> _Floats: ...
def pairwise_distances(
    X: _Floats, Y: _Floats | None, options: DistanceOptions, n_threads: int, /
) -> _Floats: ...
def distance(X: _Floats, Y: _Floats, options: DistanceOptions, n_threads: int, /) -> _Floats: ...

# neighbors.cpp
class NeighborIndex:
    def __init__(self, X: _Floats, options: DistanceOptions, n_threads: int, /) -> None: ...
    def query(
        self, X: _Floats | None, n_neighbors: int, n_threads: int, /
    ) -> tuple[_Floats, _Indices]: ...
    def vote(
        self,
        X: _Floats | None,
        n_neighbors: int,
        labels: _Indices,
        n_classes: int,
        by_distance: bool,
        n_threads: int,
        /,
    ) -> _Floats: ...
