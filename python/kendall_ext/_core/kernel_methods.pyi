from .._support.arrays import Floats, Indices
from .kernels import Kernel

def kernel_kmeans(
    X: Floats,
    kernel: Kernel,
    n_clusters: int,
    n_init: int,
    max_iter: int,
    seed: int,
    n_threads: int,
    /,
) -> tuple[Indices, Floats, Floats, bool]: ...
def feature_kmeans(
    features: Floats, n_clusters: int, n_init: int, max_iter: int, seed: int, n_threads: int, /
) -> tuple[Indices, Floats, Floats, bool]: ...
def kernel_diagonal(X: Floats, kernel: Kernel, n_threads: int, /) -> Floats: ...
