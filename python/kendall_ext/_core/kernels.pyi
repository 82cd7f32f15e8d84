from .._support.arrays import Floats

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
        centres: Floats,
        kernel: Kernel,
        coefficients: Floats,
        intercept: Floats,
        n_threads: int,
        /,
    ) -> None: ...
    def evaluate(self, X: Floats, n_threads: int, /) -> Floats: ...

def fit_kernel(X: Floats, kernel: Kernel, n_threads: int, /) -> Kernel: ...
def kernel_matrix(X: Floats, Y: Floats | None, kernel: Kernel, n_threads: int, /) -> Floats: ...
def pairwise_distances(
    X: Floats, Y: Floats | None, options: DistanceOptions, n_threads: int, /
) -> Floats: ...
def distance(X: Floats, Y: Floats, options: DistanceOptions, n_threads: int, /) -> Floats: ...
