"""The stored estimators of _screening."""

from ..fields import COUNT, DICT, ESTIMATOR, FLAG, NUMBER, Schema, floats, integers, labels, length
from ..fields import CLASSES, KERNEL


SCHEMAS = {
    "LandmarkImputer": ESTIMATOR | Schema("", {"mean_": floats("k", "m"), "n_complete_": COUNT}),
}
