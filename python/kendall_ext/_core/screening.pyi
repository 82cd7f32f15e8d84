from .._support.arrays import Floats, Indices
from .support import Equivalence

class TemplateFits:
    aligned: Floats
    distance: Floats
    reflected: Indices

def fit_templates(
    X: Floats, templates: Floats, choice: Indices, equivalence: Equivalence, n_threads: int
) -> TemplateFits: ...
def best_swaps(X: Floats, templates: Floats, choice: Indices, n_threads: int) -> Indices: ...
