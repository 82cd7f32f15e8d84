"""Brings the estimators of an older file up to the current format version."""

from collections.abc import Callable
from typing import Any

from .. import _core
from .schema import SCHEMAS

Fields = dict[str, Any]


def _from_version_1(kind: str, fields: Fields) -> Fields:
    parameters, state = dict(fields["parameters"]), dict(fields["state"])
    # Version 1 had no schema, and so also stored attributes that a user had added to a model.
    added = {name: state.pop(name) for name in list(state) if name not in SCHEMAS[kind].state}
    if kind == "ShapeDiscriminant" and state:
        # Typicality needs the training labels, which were not stored.
        state |= {"typicality_": None, "donors_": None}
    if kind == "LandmarkImputer":
        parameters["method"] = "spline"  # The only one there was.
    return {**fields, "parameters": parameters, "state": state, "added": added}


def _from_version_2(kind: str, fields: Fields) -> Fields:
    parameters, state = dict(fields["parameters"]), dict(fields["state"])
    if "up" in SCHEMAS[kind].parameters.split():
        parameters |= {"orientation_weight": 0.0, "up": None}
    if kind == "ShapeDiscriminant" and state:
        names = "allow_reflection", "size_weight", "orientation_weight"
        state |= {f"{name}_": parameters.get(name) for name in names}
    if "n_centers" in parameters:
        parameters["tol"] = 0.0  # Exact, or with all of n_centers.
    if kind == "ShapeDiscriminant" and state:
        state |= {"n_nearest_donors_": 100, "residual_share_": 0.6}
    return {**fields, "parameters": parameters, "state": state}


# For each older version, what turns an estimator's fields into those of the next version.
_STEPS: dict[int, Callable[[str, Fields], Fields]] = {1: _from_version_1, 2: _from_version_2}


def migrate(kind: str, fields: Fields, version: int) -> Fields:
    """The ``parameters``, ``state`` and ``output`` of an estimator from a file of this version."""
    for step in range(version, _core.MODEL_FORMAT_VERSION):
        fields = _STEPS[step](kind, fields)
    return fields
