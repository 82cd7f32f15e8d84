"""Tunes a classifier, and measures it by nested cross-validation."""

import warnings
from argparse import Namespace
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold

from .._support.arrays import Floats, Indices
from .._kernel_methods.discriminant import ShapeDiscriminant
from .._screening.imputer import LandmarkImputer
from .._estimator.labels import Labels
from .._kernel_methods.neighbors import ShapeKNeighborsClassifier
from .._support.progress import Progress
from .._svm import ShapeSVCCV
from .files import naming
from .study import Study

Folds = list[tuple[Indices, Indices]]


def make_folds(labels: Labels, groups: Indices, most: int) -> Folds:
    """Shuffled folds of whole groups, stratified by the class of each group's first member."""
    _, first, codes = np.unique(groups, return_index=True, return_inverse=True)
    _, strata, counts = np.unique(labels[first], return_inverse=True, return_counts=True)
    if counts.max() < 2:
        strata, counts = np.zeros_like(strata), counts.sum()
    splitter = StratifiedKFold(min(most, int(counts.max())), shuffle=True, random_state=0)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # The study notes these.
        tests = [np.isin(codes, test) for _, test in splitter.split(strata, strata)]
    return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]


def outer_folds(study: Study) -> Folds:
    return make_folds(study.labels, study.groups, 10 if len(study.labels) < 500 else 5)


def tune(shapes: Floats, labels: Labels, groups: Indices, arguments: Namespace) -> Any:
    """The chosen kind of classifier, tuned on and fitted to these complete shapes."""
    options = {"allow_reflection": arguments.allow_reflection, "n_jobs": arguments.n_jobs}
    if arguments.model == "discriminant":
        grouped = len(set(groups)) < len(groups)
        return ShapeDiscriminant(**options).fit(shapes, labels, groups if grouped else None)
    folds = make_folds(labels, groups, 5)
    if arguments.model == "svm":
        machine = ShapeSVCCV(cv=folds, **options).fit(shapes, labels)
        machine.cv = len(folds)  # These folds fit no other data, so a saved model drops them.
        return machine
    counts = [count for count in (1, 3, 5, 9, 15) if count <= min(len(train) for train, _ in folds)]
    neighbors = ShapeKNeighborsClassifier(**options)
    search = GridSearchCV(neighbors, {"n_neighbors": counts}, cv=folds, error_score="raise")
    return search.fit(shapes, labels).best_estimator_


def held_out_predictions(
    study: Study, folds: Folds, arguments: Namespace, progress: Progress
) -> Labels:
    """Each specimen's class under a model that was imputed, tuned and fitted without its fold."""
    predicted = np.empty_like(study.labels)
    for done, (train, test) in enumerate(folds):
        shapes = study.shapes
        if np.isnan(shapes).any():
            if np.isnan(shapes[train]).any(axis=(1, 2)).all():
                raise ValueError(
                    "Too few specimens are complete: one fold's training set has none to estimate "
                    "missing landmarks from. Drop the rarest landmarks."
                )
            imputer = LandmarkImputer(allow_reflection=arguments.allow_reflection)
            with naming(study.ids):
                shapes = imputer.fit(shapes[train]).transform(shapes)
        model = tune(shapes[train], study.labels[train], study.groups[train], arguments)
        predicted[test] = model.predict(shapes[test])
        if progress:
            progress((done + 1) / (len(folds) + 1))
    return predicted
