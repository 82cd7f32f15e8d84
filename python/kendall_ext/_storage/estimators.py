"""Takes estimators apart into plain fields, and builds them again.

Only the classes named here are ever built. scikit-learn's are stored under our own names and by
their meaning, so that a file outlives changes to its private classes.
"""

from collections.abc import Collection
from inspect import signature
from typing import Any

import numpy as np
import sklearn
from sklearn import calibration, model_selection
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.isotonic import IsotonicRegression
from sklearn.pipeline import Pipeline

import kendall_ext

from .._estimator.base import ShapeEstimator, is_fitted_name
from .migrations import migrate
from .schema import SCHEMAS

_SPLITTERS = {
    name: kind
    for name, kind in vars(model_selection).items()
    if hasattr(kind, "get_n_splits") and not name.startswith("Base")
}
_CALIBRATED_STATE = ("classes_", "n_features_in_", "feature_names_in_")


class OutdatedLibraryError(ValueError):
    """A sound file holds something that the installed version of a library lacks."""

    def __init__(self, library: Any, what: str) -> None:
        name = "scikit-learn" if library is sklearn else library.__name__
        super().__init__(
            f"needs a newer {name} than the installed {library.__version__}, for {what}."
        )


def _from_scikit_learn(kind: Any, name: str, parameters: dict[str, Any]) -> Any:
    """An instance of a class that is None if this scikit-learn lacks it."""
    if kind is None:
        raise OutdatedLibraryError(sklearn, name)
    if unknown := set(parameters) - set(signature(kind).parameters):
        raise OutdatedLibraryError(sklearn, f"the {min(unknown)} of {name}")
    return kind(**parameters)


def require_fitted_model(model: Any) -> None:
    if type(model) is Pipeline:
        for _, step in model.steps:
            if step not in (None, "passthrough"):
                require_fitted_model(step)
    elif type(model) is FrozenEstimator:
        require_fitted_model(model.estimator)
    elif type(model) is not CalibratedClassifierCV and not isinstance(model, ShapeEstimator):
        raise ValueError(
            f"Cannot save a {type(model).__name__}: a model file holds a kendall_ext estimator, "
            "a Pipeline of them, or a CalibratedClassifierCV around either."
        )
    elif not any(map(is_fitted_name, vars(model))):
        raise ValueError(f"This {type(model).__name__} is not fitted yet; call fit first.")


def describe(value: Any, where: str) -> tuple[str, dict[str, Any]]:
    """The type name and fields under which `value` is stored."""
    kind = type(value)
    if kind.__name__ in SCHEMAS and kind is getattr(kendall_ext, kind.__name__):
        schema = SCHEMAS[kind.__name__]
        return kind.__name__, {
            "parameters": {name: value._as_fitted(name) for name in schema.parameters.split()},
            "state": schema.stored_state(value),
            "added": {
                name: field
                for name, field in vars(value).items()
                if is_fitted_name(name) and name not in schema.attribute_names()
            },
            "output": getattr(value, "_sklearn_output_config", {}).get("transform"),
        }
    if kind is Pipeline:
        return "Pipeline", {"steps": [list(step) for step in value.steps]}
    if kind is FrozenEstimator:
        return "Frozen", {"estimator": value.estimator}
    if kind is CalibratedClassifierCV:
        return "Calibrated", {
            "parameters": value.get_params(deep=False),
            "state": {name: vars(value)[name] for name in _CALIBRATED_STATE if name in vars(value)},
            "members": [
                {
                    "estimator": member.estimator,
                    "method": member.method,
                    "curves": [_curve_of(curve, member.method) for curve in member.calibrators],
                }
                for member in getattr(value, "calibrated_classifiers_", [])
            ],
        }
    if kind in _SPLITTERS.values():
        known = {**vars(value), **getattr(value, "cvargs", {})}  # Repeated… keep n_splits there.
        parameters = {name: known[name] for name in signature(kind).parameters}
        return "splitter", {"name": kind.__name__, "parameters": parameters}
    name = where.replace(".parameters", "")
    raise ValueError(
        f"Cannot save {name}, a {kind.__name__}: a model file holds only plain values, "
        "kendall_ext estimators and scikit-learn's splitters."
    )


def _curve_of(calibrator: Any, method: str) -> dict[str, Any]:
    if method == "isotonic":
        return {"x": calibrator.X_thresholds_, "y": calibrator.y_thresholds_}
    if method == "sigmoid":
        return {"a": calibrator.a_, "b": calibrator.b_}
    return {"beta": float(calibrator.beta_)}


def _calibrator(curve: dict[str, Any], method: str) -> Any:
    if method == "isotonic":
        return IsotonicRegression(out_of_bounds="clip").fit(curve["x"], curve["y"])
    name = {"sigmoid": "_SigmoidCalibration", "temperature": "_TemperatureScaling"}[method]
    calibrator = _from_scikit_learn(getattr(calibration, name, None), f"{method} calibration", {})
    vars(calibrator).update({f"{key}_": np.float64(value) for key, value in curve.items()})
    return calibrator


def _with_state(model: Any, state: dict[str, Any], reserved: Collection[str] = ()) -> Any:
    if not all(is_fitted_name(name) and name not in reserved for name in state):
        raise ValueError(f"its {type(model).__name__} has unknown fields")
    vars(model).update(state)
    return model


def build(kind: str, fields: dict[str, Any], version: int) -> Any:
    """The inverse of `describe`, for a file of this format version."""
    if kind == "Pipeline":
        return Pipeline([(name, step) for name, step in fields["steps"]])
    if kind == "Frozen":
        return FrozenEstimator(fields["estimator"])
    if kind == "splitter":
        return _from_scikit_learn(
            _SPLITTERS.get(fields["name"]), fields["name"], fields["parameters"]
        )
    if kind == "Calibrated":
        model = _from_scikit_learn(
            CalibratedClassifierCV, "CalibratedClassifierCV", fields["parameters"]
        )
        _with_state(model, fields["state"])
        members = [
            calibration._CalibratedClassifier(
                member["estimator"],
                [_calibrator(curve, member["method"]) for curve in member["curves"]],
                classes=model.classes_,
                method=member["method"],
            )
            for member in fields["members"]
        ]
        return _with_state(model, {"calibrated_classifiers_": members} if members else {})
    if kind not in SCHEMAS:
        raise ValueError(f"it has a {kind!r}, which this release does not know")
    return _build_ours(kind, migrate(kind, fields, version))


def _build_ours(kind: str, fields: dict[str, Any]) -> Any:
    schema = SCHEMAS[kind]
    if unknown := set(fields["parameters"]) - set(schema.parameters.split()):
        raise ValueError(f"its {kind} has the unknown parameter {min(unknown)!r}")
    model = getattr(kendall_ext, kind)(**fields["parameters"])
    if fields["state"]:  # The estimator that a calibration clones is stored unfitted.
        vars(model).update(schema.attributes(kind, fields["state"]))
    _with_state(model, fields.get("added", {}), reserved=schema.attribute_names())
    if fields["output"] is not None:
        model.set_output(transform=fields["output"])
    model._restore()
    return model
