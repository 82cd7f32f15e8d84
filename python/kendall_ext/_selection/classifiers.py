"""The classifiers that tune themselves, by the names that the command gives them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from .._estimator.folds import Folds, stratified_folds
from .._estimator.labels import Labels, encode_labels
from .._kernel_methods.discriminant import ShapeDiscriminant
from .._kernel_methods.neighbors import ShapeKNeighborsClassifier
from .._support.arrays import Floats, Indices
from .._support.errors import renumbered
from .._svm import ShapeSVCCV
from .advice import what_would_help
from .refits import refit

MODELS = ("discriminant", "svm", "knn")
_INNER_FOLDS = 5
_NEIGHBOR_COUNTS = (1, 3, 5, 9, 15)  # Odd, against ties, and each about 1.7 times the last.


def _best_neighbors(shapes: Floats, labels: Labels, folds: Folds, options: dict[str, Any]) -> Any:
    counts = [count for count in _NEIGHBOR_COUNTS if count <= min(len(train) for train, _ in folds)]
    codes = encode_labels(labels, len(labels))[1]
    scores = np.zeros(len(counts))
    for train, test in folds:
        model: Any = ShapeKNeighborsClassifier(**options).fit(shapes[train], labels[train])
        nearest = codes[train][model.kneighbors(shapes[test], counts[-1], return_distance=False)]
        votes = np.zeros((len(test), codes.max() + 1), np.int8)
        for count, column in enumerate(nearest.T, 1):  # One search serves every count.
            votes[np.arange(len(test)), column] += 1
            if count in counts:
                scores[counts.index(count)] += np.mean(votes.argmax(axis=1) == codes[test])
    return ShapeKNeighborsClassifier(counts[scores.argmax()], **options).fit(shapes, labels)


def _has_gaps(X: NDArray[Any]) -> bool:
    """Clips, which are objects, have none that an imputer could fill."""
    return X.dtype != object and bool(np.isnan(X).any())


class Fitted(NamedTuple):
    """The fitted parts of a `Method`, in the order in which they apply."""

    stacker: Any
    imputer: Any  # None if nothing was missing.
    steps: list[Any]
    classifier: Any

    @property
    def takes_gaps(self) -> bool:
        """Whether it answers from the landmarks that are there, without the imputer."""
        return not self.steps and isinstance(
            self.classifier, ShapeDiscriminant | ShapeKNeighborsClassifier
        )

    @property
    def model(self) -> Any:
        """All but the imputer as one estimator."""
        steps = [self.stacker, *self.steps] if self.stacker else self.steps
        return make_pipeline(*steps, self.classifier) if steps else self.classifier

    def shapes(self, X: NDArray[Any], complete: bool) -> Floats:
        """What the classifier sees of X."""
        if self.stacker:
            X = self.stacker.transform(X)
        if complete and _has_gaps(X):
            X = self.imputer.transform(X)
        for step in self.steps:
            X = step.transform(X)
        return X

    def predict(self, X: NDArray[Any]) -> Labels:
        predicted: Labels = self.classifier.predict(self.shapes(X, complete=not self.takes_gaps))
        return predicted


@dataclass(frozen=True)
class Method:
    """Everything that is learnt from a training set. Nothing in it is fitted."""

    model: Any  # One of MODELS, or an estimator.
    options: dict[str, Any]  # The parameters that all our estimators share.
    imputer: Any
    steps: Sequence[Any] = ()  # Transformers of complete shapes.
    stacker: Any = None  # The StackFrames that comes first, if the specimens are clips.
    weights: dict[str, Any] = field(default_factory=dict)  # size_weight, orientation_weight, up.

    def on_threads(self, n_jobs: int) -> "Method":
        """The same with another thread count, for a model that is one of `MODELS`."""
        imputer, stacker, *steps = (
            part and clone(part).set_params(n_jobs=n_jobs)
            for part in (self.imputer, self.stacker, *self.steps)
        )
        options = self.options | {"n_jobs": n_jobs}
        return replace(self, options=options, imputer=imputer, stacker=stacker, steps=steps)

    def fit(self, X: NDArray[Any], labels: Labels, groups: Indices, train: Indices) -> Fitted:
        """Tune on and fit to the specimens `train` of X, which holds shapes or clip objects.

        Of the others it uses only the class counts, as priors, and whether any has a gap.
        """
        X, stacker, imputer, steps = self._prepare(X, labels, groups, train)
        with renumbered(train):
            return Fitted(stacker, imputer, steps, self._classifier(X, labels, groups, train))

    def advise(self, X: NDArray[Any], labels: Labels, groups: Indices) -> dict[str, Any]:
        """The parameters that are not set but would help a discriminant, each with its value."""
        shapes = replace(self, steps=())._prepare(X, labels, groups, np.arange(len(X)))[0]
        found = what_would_help(shapes, labels, groups, **self.options, **self.weights)
        return {name: value for name, value in found.items() if name not in self.weights}

    def _prepare(
        self, X: NDArray[Any], labels: Labels, groups: Indices, train: Indices
    ) -> tuple[Floats, Any, Any, list[Any]]:
        """The classifier's input in the rows `train`, and the fitted parts that made it."""
        stacker = imputer = None
        if self.stacker:
            with renumbered(train):
                stacker = refit(self.stacker, X, labels, groups, train)
            X = stacker.transform(X)
        with renumbered(train):
            part, steps = X[train], [clone(step) for step in self.steps]
            if _has_gaps(X):
                imputer = clone(self.imputer)
                part = imputer.fit_transform(part)
            for step in steps:
                part = step.fit_transform(part)
            if imputer or steps:
                X = np.empty((len(X), *part.shape[1:]))
                X[train] = part
        return X, stacker, imputer, steps

    def _classifier(self, X: NDArray[Any], labels: Labels, groups: Indices, train: Indices) -> Any:
        if self.model not in MODELS:
            return refit(self.model, X, labels, groups, train)
        discriminant, weights = ShapeDiscriminant(**self.options, **self.weights), self.weights
        if self.model == "discriminant":
            return refit(discriminant, X, labels, groups, train)
        if chosen := [name for name, value in weights.items() if value == "auto"]:
            chooser = refit(discriminant, X, labels, groups, train)
            weights = weights | {name: getattr(chooser, f"{name}_") for name in chosen}
        shapes, labels = X[train], labels[train]
        codes = encode_labels(labels, len(train))[1]
        folds = stratified_folds(codes, groups[train], _INNER_FOLDS, shuffle=True)
        if self.model == "knn":
            return _best_neighbors(shapes, labels, folds, self.options)
        fitted = ShapeSVCCV(cv=folds, **self.options, **weights).fit(shapes, labels)
        fitted.cv = len(folds)  # These folds fit no other data, so a saved model drops them.
        return fitted
