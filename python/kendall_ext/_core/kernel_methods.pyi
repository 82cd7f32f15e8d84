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

class DiscriminantOutputs:
    variates: Floats
    scores: Floats
    typicality: Floats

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
        n_threads: int,
    ) -> None: ...
    @property
    def width(self) -> int: ...
    def evaluate(
        self,
        X: Floats,
        *,
        variates: bool = False,
        scores: bool = False,
        typicality: bool = False,
        n_threads: int,
    ) -> DiscriminantOutputs: ...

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
