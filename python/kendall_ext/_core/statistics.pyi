from enum import Enum

from .._support.arrays import Floats, Indices
from .geometry import MeanOptions
from .kernels import Kernel
from .support import Equivalence

class PgaMethod(Enum):
    tangent = 0
    exact = 1

class TwoSampleMethod(Enum):
    goodall = 0
    hotelling = 1
    james = 2
    mmd = 3
    welch = 4

class PgaResult:
    mean: Floats
    components: Floats
    scores: Floats
    explained_variance: Floats
    total_variance: float
    n_iter: int
    converged: bool

class RegressionResult:
    intercept: Floats
    slopes: Floats
    covariate_mean: Floats
    r_squared: float
    pvalue: float | None
    n_iter: int
    converged: bool

class TwoSampleResult:
    statistic: float
    pvalue: float
    converged: bool

def fit_pga(
    X: Floats, n_components: int, method: PgaMethod, search: MeanOptions, n_threads: int
) -> PgaResult: ...
def pga_scores(
    mean: Floats,
    components: Floats,
    method: PgaMethod,
    equivalence: Equivalence,
    X: Floats,
    n_threads: int,
) -> Floats: ...
def pga_shapes(mean: Floats, components: Floats, scores: Floats, n_threads: int) -> Floats: ...
def geodesic_regression(
    X: Floats,
    y: Floats,
    n_permutations: int,
    seed: int,
    search: MeanOptions,
    groups: Indices | None,
    n_threads: int,
) -> RegressionResult: ...
def predict_shapes(
    intercept: Floats, slopes: Floats, covariate_mean: Floats, X: Floats, n_threads: int
) -> Floats: ...
def two_sample_test(
    X: Floats,
    Y: Floats,
    method: TwoSampleMethod,
    n_permutations: int,
    seed: int,
    kernel: Kernel,
    groups: Indices,
    n_threads: int,
) -> TwoSampleResult: ...
