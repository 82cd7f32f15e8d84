"""Runs a stored model on new specimens, which may have missing landmarks."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.frozen import FrozenEstimator

from .._clips.stack_frames import StackFrames
from .._kernel_methods.discriminant import ShapeDiscriminant
from .._kernel_methods.neighbors import ShapeKNeighborsClassifier
from .._screening.imputer import LandmarkImputer
from .._support.arrays import Floats
from .weights import in_use

_TAKE_GAPS = (ShapeDiscriminant, ShapeKNeighborsClassifier)


def _steps(model: Any) -> list[Any]:
    """The steps of a pipeline, however it is nested, or else the model alone."""
    if isinstance(model, FrozenEstimator):
        return _steps(model.estimator)
    if hasattr(model, "steps"):
        steps = [step for _, step in model.steps if step not in (None, "passthrough")]
        return [inner for step in steps for inner in _steps(step)]
    return [model]


def _routes(model: Any) -> Iterator[list[Any]]:
    """Each sequence of our estimators that a shape passes through. A calibration has several."""
    *earlier, last = _steps(model)
    if hasattr(last, "calibrated_classifiers_"):
        for member in last.calibrated_classifiers_:
            yield from ([*earlier, *route] for route in _routes(member.estimator))
    else:
        yield [*earlier, last]


def _starts_with_clips(steps: list[Any]) -> bool:
    return bool(steps) and isinstance(steps[0], StackFrames)


class Labeller:
    """A stored model in two halves: what prepares the shapes, and what decides.

    Attributes
    ----------
    core : estimator
        The one of ours that decides; in a calibration, the first of them.
    known : ndarray of shape (n, k, m)
        The training shapes within it.
    stacker : StackFrames or None
        What turns clips into the shapes that `prepare` takes, if the model is for clips.
    """

    def __init__(self, model: Any, imputer: Any, path: str, n_jobs: int | None) -> None:
        self.path = path
        *self.earlier, self.last = _steps(model)
        routes = list(_routes(model))
        self.core = routes[0][-1]
        known = getattr(self.core, "support_vectors_", getattr(self.core, "shapes_", None))
        if known is None or not hasattr(self.core, "predict"):
            kind = type(self.core).__name__
            raise ValueError(f"{path} holds a {kind}, which does not label shapes.")
        self.known: Floats = known
        self.options = {"allow_reflection": in_use(self.core, "allow_reflection"), "n_jobs": n_jobs}
        self.stored = imputer if isinstance(imputer, LandmarkImputer) else None
        for part in (self.stored, *(part for route in routes for part in route)):
            if part is not None:
                part.n_jobs = n_jobs
        # An imputer that was stored beside a classifier is part of how that model answers.
        self.stacker = self.earlier.pop(0) if _starts_with_clips(self.earlier) else None
        if self.stacker is None and _starts_with_clips(routes[0]):
            raise ValueError(
                f"{path} has its StackFrames inside a calibration; put it before, or use Python."
            )
        first = routes[0][self.stacker is not None]
        self.takes_gaps = isinstance(first, LandmarkImputer) or (
            self.stored is None and isinstance(first, _TAKE_GAPS)
        )

    @cached_property
    def imputer(self) -> LandmarkImputer:
        if self.stored is not None:
            return self.stored
        return LandmarkImputer(**self.options).fit(self.known)

    def prepare(self, shapes: Floats) -> Floats:
        """The input of the last step. Gaps are filled only if there are any, and it cannot."""
        if not self.takes_gaps and np.isnan(shapes).any():
            shapes = self.imputer.transform(shapes)
        for step in self.earlier:
            shapes = step.transform(shapes)
        return shapes

    def answer(self, shapes: Floats) -> NDArray[Any]:
        """A record for each shape: predicted, and probability and typicality if there are any."""
        model, typicality = self.last, None
        if not hasattr(model, "predict_proba"):
            columns = {"predicted": model.predict(shapes)}
            if columns["predicted"].ndim != 1:
                raise ValueError(f"{self.path} predicts several numbers; use it from Python.")
        else:
            if isinstance(model, ShapeDiscriminant) and model.typicality_ is not None:
                probabilities, typicality = model._proba_and_typicality(shapes)
            else:
                probabilities = model.predict_proba(shapes)
            columns = {
                "predicted": model.classes_[probabilities.argmax(axis=1)],
                "probability": probabilities.max(axis=1).round(4),
            }
            if typicality is not None:
                columns["typicality"] = (
                    np.floor(typicality * 1e4) / 1e4
                )  # 0.04999 stays below 0.05.
        records = np.empty(len(shapes), [(name, object) for name in columns])
        for name, column in columns.items():
            records[name] = column
        return records
