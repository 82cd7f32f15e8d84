"""Every public estimator, and the methods by which one answers."""

import kendall_ext as ke
from kendall_ext._estimator.base import ShapeEstimator

METHODS = ["predict", "predict_proba", "decision_function", "transform"]
ESTIMATORS = [
    kind
    for kind in map(ke.__getattr__, ke._LAZY)
    if isinstance(kind, type) and issubclass(kind, ShapeEstimator)
]
