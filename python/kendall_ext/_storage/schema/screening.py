"""The stored estimators of _screening."""

import numpy as np

from ..fields import COUNT, ESTIMATOR, NUMBER, Field, Schema, floats, integers

SCHEMAS = {
    "LandmarkImputer": ESTIMATOR
    | Schema(
        "method pairs",
        {
            "mean_": floats("k", "m"),
            "n_complete_": COUNT,
            "examples_": floats("examples", "k", "m").optional(),
            "measured_": Field((np.ndarray,), "b", ("examples", "k")).optional(),
            "pairs_": integers("pairs", "2").optional(),
            "mirror_weight_": NUMBER.optional(),
        },
    ),
}
