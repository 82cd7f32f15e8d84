"""The classifiers that tune themselves, by the names that the command gives them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from .._estimator.folds import stratified_folds
from .._estimator.labels import Labels, encode_labels
from .._kernel_methods.discriminant import ShapeDiscriminant
from .._kernel_methods.neighbors import ShapeKNeighborsClassifier
from .._support.arrays import Floats, Indices
from .._svm import ShapeSVCCV
from .refits import refit

MODELS = ("discriminant", "svm", "knn")
_INNER_FOLDS = 5
_NEIGHBOR_COUNTS = (1, 3, 5, 9, 15)  # Odd, against ties, and each about 1.7 times the last.


def _best_neighbors(shapes: Floats, labels: Labels, folds: Any, options: dict[str, Any]) -> Any:
    counts = [count for count in _NEIGHBOR_COUNTS if count <= min(len(train) for train, _ in folds)]
    scores = np.zeros(len(counts))
    for train, test in folds:
        model: Any = ShapeKNeighborsClassifier(**options).fit(shapes[train], labels[train])
        scores += [
            model.set_params(n_neighbors=c).score(shapes[test], labels[test]) for c in counts
        ]
    return ShapeKNeighborsClassifier(counts[scores.argmax()], **options).fit(shapes, labels)


def fit_classifier(
    model: Any,
    shapes: Floats,
    labels: Labels,
    groups: Indices,
    train: Indices,
    steps: Sequence[Any],
    options: dict[str, Any],
) -> Any:
    """A classifier that is tuned on and fitted to the complete shapes `train`.

    `model` is one of `MODELS` or an estimator. Transformers in `steps` are fitted first, and the
    result is then a pipeline. `options` are the parameters that all our estimators share.
    """
    steps = [clone(step) for step in steps]
    if steps:
        part = shapes[train]
        for step in steps:
            part = step.fit_transform(part)
        shapes = np.empty((len(shapes), *part.shape[1:]))
        shapes[train] = part
    if model in ("svm", "knn"):
        shapes, labels = shapes[train], labels[train]
        codes = encode_labels(labels, len(train))[1]
        folds = stratified_folds(codes, groups[train], _INNER_FOLDS, shuffle=True)
        if model == "knn":
            fitted = _best_neighbors(shapes, labels, folds, options)
        else:
            fitted = ShapeSVCCV(cv=folds, **options).fit(shapes, labels)
            fitted.cv = len(folds)  # These folds fit no other data, so a saved model drops them.
    else:
        estimator = ShapeDiscriminant(**options) if model == "discriminant" else model
        fitted = refit(estimator, shapes, labels, groups, train)
    return make_pipeline(*steps, fitted) if steps else fitted
