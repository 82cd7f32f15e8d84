from .._support.arrays import Floats, Indices
from .kernels import Kernel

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
    whitening: Floats  # Both are flat.
    means: Floats

def closeness(points: Floats, means: Floats, n_threads: int) -> Floats: ...
def fit_score_models(
    scores: Floats, fitted: Floats, labels: Indices, folds: Indices, n_threads: int
) -> list[ScoreModel]: ...
def kernel_kmeans(X: Floats, kernel: Kernel, options: KMeansOptions, n_threads: int) -> KMeansResult: ...
def feature_kmeans(features: Floats, options: KMeansOptions, n_threads: int) -> KMeansResult: ...
