from typing import Any

from .._support.arrays import Floats, Indices
from .kernels import Kernel
from .support import Equivalence

class KMeansOptions:
    def __init__(self, n_clusters: int, n_init: int, max_iter: int, seed: int) -> None: ...

class KMeansResult:
    labels: Indices
    squared_norms: Floats
    objective: Floats
    converged: bool

class ScoreModel:
    confidence: float
    loss: float
    losses: Floats
    whitening: Floats  # Both are flat.
    means: Floats

class TypicalityParameters:
    poles: Floats
    means: Floats
    basis: Floats
    whitening: Floats
    covariances: Indices
    scales: Floats
    residual_variance: float
    distances: Floats

class Typicality:
    def __init__(
        self, k: int, m: int, fields: dict[str, Any], equivalence: Equivalence
    ) -> None: ...

class DiscriminantModel:
    def __init__(
        self,
        centers: Floats,
        kernel: Kernel,
        coefficients: Floats,
        intercept: Floats,
        means: Floats,
        priors: Floats,
        confidence: float,
        typicality: dict[str, Any] | None,
        donors: Floats | None,
        n_neighbors: int,
        residual_share: float,
        n_threads: int,
    ) -> None: ...
    @property
    def width(self) -> int: ...
    def variates(self, X: Floats, n_threads: int) -> Floats: ...

def fit_typicality(
    X: Floats,
    labels: Indices,
    assigned: Indices,
    folds: Indices,
    equivalence: Equivalence,
    n_threads: int,
) -> TypicalityParameters: ...
def closeness(points: Floats, means: Floats, n_threads: int) -> Floats: ...
def fit_score_models(
    scores: Floats, fitted: Floats, labels: Indices, folds: Indices, weights: Floats, n_threads: int
) -> list[ScoreModel]: ...
def kernel_kmeans(
    X: Floats, kernel: Kernel, options: KMeansOptions, n_threads: int
) -> KMeansResult: ...
def feature_kmeans(features: Floats, options: KMeansOptions, n_threads: int) -> KMeansResult: ...
