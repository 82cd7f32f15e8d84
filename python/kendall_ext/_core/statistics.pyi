from .._arrays import Floats
from .geometry import MeanOptions
from .kernels import Kernel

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
