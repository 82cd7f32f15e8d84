"""Every public estimator, and the methods by which one answers."""

import numpy as np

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


def example_data(name, X, y):
    """The arguments of `fit` for the estimator of this name, from shapes and their targets."""
    if name == "StackFrames":  # Each clip moves from one shape to the next.
        return np.stack([X, np.roll(X, 1, axis=0)], axis=1), y
    return (y[:, None], X) if name == "GeodesicRegression" else (X, y)
