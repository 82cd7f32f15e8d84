"""The stored estimators for symmetry and outlines."""

from ..fields import ESTIMATOR, Schema, floats, integers

SCHEMAS = {
    "BilateralSymmetry": ESTIMATOR | Schema("pairs", {"pairs_": integers("pairs", "2")}),
    "OutlineLandmarks": ESTIMATOR
    | Schema("n_points", {"mean_": floats("points", "m"), "curves_": integers("1", "ring")}),
}
