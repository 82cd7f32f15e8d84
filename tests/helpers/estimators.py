"""Every public estimator, and the methods by which one answers."""

import kendall_ext as ke
from kendall_ext._estimator.base import ShapeEstimator

METHODS = ["predict", "predict_proba", "decision_function", "transform"]
ESTIMATORS = [
    kind
    for kind in map(ke.__getattr__, ke._LAZY)
    if isinstance(kind, type) and issubclass(kind, ShapeEstimator)
]

# What some need to know about the landmarks. Any five landmarks will do for these.
_SETTINGS = {"BilateralSymmetry": {"pairs": [[0, 1]]}, "SlidingLandmarks": {"curves": [[0, 1, 2]]}}


def example(kind, **options):
    """An estimator of this class that can be fitted to arbitrary shapes."""
    return kind(**_SETTINGS.get(kind.__name__, {}) | options)
