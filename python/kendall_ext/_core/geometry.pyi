from .._support.arrays import Floats
from .support import Equivalence

class MeanResult:
    mean: Floats
    n_iter: int
    converged: bool

class ProcrustesFit:
    aligned: Floats
    rotation: Floats
    scale: Floats
    translation: Floats
    distance: Floats

class MeanOptions:
    def __init__(self, tol: float, max_iter: int, equivalence: Equivalence) -> None: ...

def frechet_mean(
    X: Floats, weights: Floats | None, options: MeanOptions, n_threads: int
) -> MeanResult: ...
def procrustes_mean(X: Floats, scale: bool, options: MeanOptions, n_threads: int) -> MeanResult: ...
def procrustes(
    X: Floats, target: Floats, scale: bool, equivalence: Equivalence, n_threads: int
) -> ProcrustesFit: ...
def align(
    X: Floats, target: Floats, scale: bool, equivalence: Equivalence, n_threads: int
) -> Floats: ...
def log_map(base: Floats, X: Floats, equivalence: Equivalence, n_threads: int) -> Floats: ...
def exp_map(base: Floats, V: Floats, n_threads: int) -> Floats: ...
def geodesic(
    x: Floats, y: Floats, t: Floats, equivalence: Equivalence, n_threads: int
) -> Floats: ...
def parallel_transport(
    V: Floats, x: Floats, y: Floats, equivalence: Equivalence, n_threads: int
) -> Floats: ...
