from .._support.arrays import Floats, Indices
from .support import Equivalence

def resample_curve(points: Floats, n_points: int, closed: bool) -> Floats: ...
def mean_outline(
    points: Floats, lengths: Indices, equivalence: Equivalence, n_threads: int
) -> Floats: ...
def outline_landmarks(
    points: Floats,
    lengths: Indices,
    mean: Floats,
    n_points: int,
    equivalence: Equivalence,
    n_threads: int,
) -> Floats: ...
