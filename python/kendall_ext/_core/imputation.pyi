import numpy as np
from numpy.typing import NDArray

from .._support.arrays import Floats, Indices
from .._support.errors import SpecimenError
from .support import Equivalence

class Completion:
    shapes: Floats
    faults: list[SpecimenError]

class Examples:
    shapes: Floats
    measured: NDArray[np.uint8]

class RegressionImputer:
    def __init__(
        self,
        examples: Floats,
        measured: NDArray[np.uint8],
        equivalence: Equivalence,
        n_threads: int,
    ) -> None: ...
    def impute(self, X: Floats, n_threads: int) -> Completion: ...

def impute(X: Floats, energy: Floats, n_anchors: int, n_threads: int) -> Completion: ...
def complete_examples(X: Floats, equivalence: Equivalence, n_threads: int) -> Examples: ...
def blend_mirror_images(
    X: Floats,
    mean: Floats,
    pairs: Indices,
    weight: float,
    filled: Floats,
    equivalence: Equivalence,
    n_threads: int,
) -> None: ...
