"""Support vector machines: one solver, for classification, regression and novelty detection."""

from .classifier import ShapeSVC
from .search import ShapeSVCCV
from .single_output import ShapeOneClassSVM, ShapeSVR

__all__ = ["ShapeOneClassSVM", "ShapeSVC", "ShapeSVCCV", "ShapeSVR"]
