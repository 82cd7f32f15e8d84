from collections.abc import Sequence

from .._support.arrays import Floats, Indices
from .kernels import Kernel

class SolverOptions:
    def __init__(self, tol: float, max_iter: int, cache_size: float) -> None: ...

class SolverReport:
    n_iter: int
    gap: float
    converged: bool

class SvcOptions:
    def __init__(
        self,
        kernel: Kernel,
        C: float,
        class_weight: Sequence[float],
        balanced: bool,
        solver: SolverOptions,
    ) -> None: ...

class SvcParameters:
    kernel: Kernel
    n_support: Indices
    coefficients: Floats
    intercept: Floats
    def __init__(
        self, kernel: Kernel, n_support: Indices, coefficients: Floats, intercept: Floats
    ) -> None: ...

class SvcFit:
    parameters: SvcParameters
    reports: list[SolverReport]
    support: Indices
    class_weight: Floats

class SvmFit:
    kernel: Kernel
    intercept: float
    report: SolverReport
    support: Indices
    coefficients: Floats

class HeldOutScores:
    scores: Floats
    report: SolverReport

class SvcModel:
    def __init__(self, support: Floats, parameters: SvcParameters, n_threads: int) -> None: ...

def fit_svc(
    X: Floats,
    labels: Indices,
    n_classes: int,
    options: SvcOptions,
    weights: Floats | None,
    n_threads: int,
) -> SvcFit: ...
def fit_svr(
    X: Floats,
    y: Floats,
    kernel: Kernel,
    C: float,
    epsilon: float,
    solver: SolverOptions,
    weights: Floats | None,
    n_threads: int,
) -> SvmFit: ...
def fit_one_class(
    X: Floats,
    kernel: Kernel,
    nu: float,
    solver: SolverOptions,
    groups: Indices,
    weights: Floats | None,
    n_threads: int,
) -> SvmFit: ...
def held_out_svc(
    X: Floats,
    labels: Indices,
    n_classes: int,
    folds: Sequence[tuple[Indices, Indices]] | None,
    gammas: Sequence[float],
    Cs: Sequence[float],
    options: SvcOptions,
    weights: Floats | None,
    n_threads: int,
) -> HeldOutScores: ...
