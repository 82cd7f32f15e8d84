"""What a classifier of pure shape leaves on the table."""

from typing import Any

import numpy as np

from .._estimator.labels import Labels
from .._kernel_methods.discriminant import ShapeDiscriminant
from .._kernel_methods.equivalence_search import SEARCHED
from .._kernel_methods.indicators import Indicators
from .._support.arrays import Floats, Indices
from .._support.parameters import generator

_MOST_TRIED = 1500  # Specimens: enough to show a gain that is worth mentioning.


def what_would_help(
    shapes: Floats, labels: Labels, groups: Indices, **options: Any
) -> dict[str, Any]:
    """Those of reflection, size and orientation that `options` leave out, but "auto" would use.

    Each comes with the value that it would take.
    """
    unused: dict[str, Any] = {name: "auto" for name in SEARCHED if not options.get(name)}
    if not unused:
        return {}
    codes = np.unique(labels, return_inverse=True)[1]
    rows = Indicators(codes, 1).draw(_MOST_TRIED, generator(0))
    model = ShapeDiscriminant(**options | unused).fit(shapes[rows], codes[rows], groups[rows])
    return {name: value for name in unused if (value := getattr(model, f"{name}_"))}
