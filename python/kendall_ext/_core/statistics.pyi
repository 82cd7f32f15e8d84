from .._support.arrays import Floats, Indices
from .geometry import MeanOptions
from .kernels import Kernel

class ScoreModel:
    confidence: float
    loss: float
    whitening: Floats  # Both are flat.
    means: Floats

def closeness(points: Floats, means: Floats, n_threads: int, /) -> Floats: ...
def fit_score_models(
    scores: Floats, fitted: Floats, labels: Indices, mates: Indices, n_threads: int, /
) -> list[ScoreModel]: ...
def fit_pga(
    X: Floats, n_components: int, exact: bool, search: MeanOptions, n_threads: int, /
) -> tuple[Floats, Floats, Floats, Floats, float, int, bool]: ...
def pga_scores(
    mean: Floats,
    components: Floats,
    exact: bool,
    allow_reflection: bool,
    X: Floats,
    n_threads: int,
    /,
) -> Floats: ...
def pga_shapes(mean: Floats, components: Floats, scores: Floats, n_threads: int, /) -> Floats: ...
def geodesic_regression(
    X: Floats, y: Floats, n_permutations: int, seed: int, search: MeanOptions, n_threads: int, /
) -> tuple[Floats, Floats, Floats, float, float | None, int, bool]: ...
def predict_shapes(
    intercept: Floats, slopes: Floats, covariate_mean: Floats, X: Floats, n_threads: int, /
) -> Floats: ...
def two_sample_test(
    X: Floats,
    Y: Floats,
    method: int,
    n_permutations: int,
    seed: int,
    kernel: Kernel,
    n_threads: int,
    /,
) -> tuple[float, float, bool]: ...
