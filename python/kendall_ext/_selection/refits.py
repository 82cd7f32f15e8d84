"""Fits a copy of any estimator or pipeline to a part of the data."""

from collections.abc import Iterator
from inspect import signature
from typing import Any

import numpy as np
from sklearn import get_config  # type: ignore[attr-defined]
from sklearn.base import clone

from .._estimator.labels import Labels
from .._kernel_methods.discriminant import ShapeDiscriminant
from .._support.arrays import Indices


def stages(model: Any) -> Iterator[Any]:
    """The model and every estimator within it, such as the steps of a pipeline."""
    yield model
    yield from (part for part in model.get_params().values() if hasattr(part, "get_params"))


def _group_arguments(model: Any) -> list[str]:
    """The names under which the model and its steps take groups."""
    if hasattr(model, "steps"):
        routed = get_config()["enable_metadata_routing"]
        return [
            inner if routed else f"{name}__{inner}"
            for name, step in model.steps
            for inner in _group_arguments(step)
        ]
    return (
        ["groups"] if hasattr(model, "fit") and "groups" in signature(model.fit).parameters else []
    )


def refit(estimator: Any, rows: Any, targets: Labels, groups: Indices, train: Indices) -> Any:
    """A clone that is fitted to the rows `train`, and that tunes on whole groups.

    A discriminant keeps the class shares of all the data as its priors. Those of a training set are
    lowest for the class that is held out, which would bias the accuracy down, even to zero.
    """
    model = clone(estimator)
    for stage in stages(model):
        if isinstance(stage, ShapeDiscriminant) and stage.priors is None:
            classes, counts = np.unique(targets, return_counts=True)
            stage.priors = counts[np.isin(classes, targets[train])]
    arguments = _group_arguments(model) if np.ptp(groups[train]) > 0 else []
    return model.fit(rows[train], targets[train], **dict.fromkeys(arguments, groups[train]))
