"""Tunes a classifier, and measures it by nested cross-validation."""

import warnings
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold

from numpy.typing import ArrayLike
from typing import NamedTuple
from .._support.arrays import as_shapes
from .._estimator.labels import encode_labels
from .._kernel_methods.held_out import encode_groups
from .._support.progress import progress_bar
from .._support.arrays import Floats, Indices
from .._kernel_methods.discriminant import ShapeDiscriminant
from .._screening.imputer import LandmarkImputer
from .._estimator.labels import Labels
from .._kernel_methods.neighbors import ShapeKNeighborsClassifier
from .._support.progress import Progress
from .._support.parameters import choice
from .._svm import ShapeSVCCV

Folds = list[tuple[Indices, Indices]]


def make_folds(labels: Labels, groups: Indices, most: int) -> Folds:
    """Shuffled folds of whole groups, stratified by the class of each group's first member."""
    _, first, codes = np.unique(groups, return_index=True, return_inverse=True)
    _, strata, counts = np.unique(labels[first], return_inverse=True, return_counts=True)
    if counts.max() < 2:
        strata, counts = np.zeros_like(strata), counts.sum()
    splitter = StratifiedKFold(min(most, int(counts.max())), shuffle=True, random_state=0)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # Callers note these.
        tests = [np.isin(codes, test) for _, test in splitter.split(strata, strata)]
    return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]


def outer_folds(labels: Labels, groups: Indices) -> Folds:
    return make_folds(labels, groups, 10 if len(labels) < 500 else 5)


def tune(shapes: Floats, labels: Labels, groups: Indices, model: str, **options: Any) -> Any:
    """The chosen kind of classifier, tuned on and fitted to these complete shapes."""
    if model == "discriminant":
        grouped = len(set(groups)) < len(groups)
        return ShapeDiscriminant(**options).fit(shapes, labels, groups if grouped else None)
    folds = make_folds(labels, groups, 5)
    if model == "svm":
        machine = ShapeSVCCV(cv=folds, **options).fit(shapes, labels)
        machine.cv = len(folds)  # These folds fit no other data, so a saved model drops them.
        return machine
    counts = [count for count in (1, 3, 5, 9, 15) if count <= min(len(train) for train, _ in folds)]
    neighbors = ShapeKNeighborsClassifier(**options)
    search = GridSearchCV(neighbors, {"n_neighbors": counts}, cv=folds, error_score="raise")
    return search.fit(shapes, labels).best_estimator_


def held_out_predictions(
    given: Floats, labels: Labels, groups: Indices, folds: Folds, model: str, progress: Progress, **options: Any
) -> Labels:
    """Each specimen's class under a model that was imputed, tuned and fitted without its fold."""
    predicted = np.empty_like(labels)
    for done, (train, test) in enumerate(folds):
        shapes = given
        if np.isnan(shapes).any():
            if np.isnan(shapes[train]).any(axis=(1, 2)).all():
                raise ValueError(
                    "Too few specimens are complete: one fold's training set has none to estimate "
                    "missing landmarks from. Drop the rarest landmarks."
                )
            imputer = LandmarkImputer(**options)
            shapes = imputer.fit(shapes[train]).transform(shapes)
        fitted = tune(shapes[train], labels[train], groups[train], model, **options)
        predicted[test] = fitted.predict(shapes[test])
        if progress:
            progress((done + 1) / (len(folds) + 1))
    return predicted


class Evaluation(NamedTuple):
    """What nested cross-validation found."""

    predicted: Labels  # Each specimen's class under a model that never saw it.
    accuracy: float
    folds: Folds  # The outer (train, test) indices.


def evaluate_classifier(
    X: ArrayLike,
    y: ArrayLike,
    model: str = "svm",
    *,
    groups: ArrayLike | None = None,
    verbose: bool = False,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> Evaluation:
    """Measure a classifier by nested cross-validation, as ``kendall-ext classify`` does."""
    shapes = as_shapes(X, "X", n_dim)[0]
    classes, codes = encode_labels(y, len(shapes))
    labels = classes[codes]
    related = np.arange(len(shapes)) if groups is None else encode_groups(groups, len(shapes))
    folds, model = outer_folds(labels, related), choice(model, "model", ("svm", "discriminant", "knn"))
    options = {"allow_reflection": allow_reflection, "n_jobs": n_jobs}
    with progress_bar(verbose, "Cross-validating") as progress:
        predicted = held_out_predictions(shapes, labels, related, folds, model, progress, **options)
    return Evaluation(predicted, float(np.mean(predicted == labels)), folds)
