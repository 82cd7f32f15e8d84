"""The stored form of SlidingLandmarks."""

from ..fields import COUNT, ESTIMATOR, FLAG, Schema, floats, integers

SCHEMAS = {
    "SlidingLandmarks": ESTIMATOR
    | Schema(
        "curves surface criterion tol max_iter verbose",
        {
            "mean_": floats("k", "m"),
            "curves_": integers("curve sliders", "triple"),
            "surface_": integers("surface sliders"),
            "converged_": FLAG,
            "n_iter_": COUNT,
        },
    ),
}
