"""Measures a classifier by nested cross-validation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import is_classifier

from .. import _core
from .._clips.inputs import are_clips, as_clips, as_objects
from .._clips.stack_frames import StackFrames
from .._estimator.folds import (
    Folds,
    require_groups_in_classes,
    require_testable_classes,
    stratified_folds,
)
from .._estimator.labels import Labels, encode_labels
from .._geometry.replicates import known_groups, relate
from .._screening.imputer import LandmarkImputer
from .._support.arrays import Indices, Mask, as_shapes
from .._support.errors import renumbered
from .._support.parameters import as_equivalence, choice, threads
from .._support.progress import task
from .._support.side_by_side import side_by_side
from .classifiers import MODELS, Method
from .refits import stages

_MANY_SPECIMENS = 500  # From here on five folds train on enough; below, ten waste less.
_MOST_AT_ONCE = 20_000  # With more specimens one fit keeps the threads busy, and takes much memory.
# Folds share most of their training sets, so their errors are correlated. Nadeau and Bengio's
# correction for that is this factor on the variance, for many folds.
_OVERLAP = 2
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Evaluation:
    """What nested cross-validation found.

    Attributes
    ----------
    accuracy : float
    interval : tuple of float
        A 95% confidence interval for the accuracy.
    predicted : ndarray of shape (n,)
        Each specimen's class under a model that saw neither it nor its relatives.
    groups : ndarray of shape (n,)
        Equal for the specimens that were held out together.
    folds : list of (train, test)
    """

    accuracy: float
    interval: tuple[float, float]
    predicted: Labels = field(repr=False)
    groups: Indices = field(repr=False)
    folds: Folds = field(repr=False)


def accuracy_interval(correct: Mask, groups: Indices) -> tuple[float, float]:
    """Wilson's interval for cross-validated predictions, at their effective sample size.

    That is Kish's, from the variance between groups, less what the overlap of the folds costs.
    """
    sizes, share = np.bincount(groups), float(correct.mean())
    n = least = len(groups) ** 2 / np.square(sizes).sum()  # If each group is one specimen's worth.
    squares = np.square(np.bincount(groups, correct - share)).sum()
    if squares > 0 and sizes.max() > 1:
        variance = squares / len(groups) ** 2 * len(sizes) / (len(sizes) - 1)
        n = np.clip(share * (1 - share) / variance, least, len(groups))
    n /= _OVERLAP
    center = (n * share + _Z**2 / 2) / (n + _Z**2)
    half = _Z * np.sqrt(n * share * (1 - share) + _Z**2 / 4) / (n + _Z**2)
    return max(0.0, float(center - half)), min(1.0, float(center + half))


def cross_validate(
    method: Method,
    X: NDArray[Any],
    labels: Labels,
    groups: Indices,
    verbose: bool = False,
    beside: Sequence[Callable[[Method], object]] = (),
) -> Evaluation:
    """`evaluate_classifier` for groups that are settled. X is as for `Method.fit`.

    The jobs `beside` share the threads with the folds, and each gets the method for its share.
    """
    codes = encode_labels(labels, len(X))[1]
    if groups.max() == 0:
        raise ValueError("groups and the copies in X leave one group, so none can be held out.")
    most = 10 if len(X) < _MANY_SPECIMENS else 5
    folds = stratified_folds(codes, groups, most, shuffle=True)
    require_testable_classes(codes, folds)
    if method.model in ("svm", "knn"):  # One each for the outer test, the inner test and training.
        require_groups_in_classes(codes, groups, 3, "Nested cross-validation")
    # Other models keep all threads busy, or change the warning filters, which all threads share.
    at_once = method.model == "discriminant" and not method.steps and len(X) <= _MOST_AT_ONCE

    predicted = np.empty_like(labels)

    def predict(train: Indices, test: Indices, own: Method) -> None:
        fitted = own.fit(X, labels, groups, train)
        with renumbered(test):
            predicted[test] = fitted.predict(X[test])

    def run(job: Callable[[Method], object], n_threads: int) -> None:
        job(method.on_threads(n_threads) if at_once else method)

    jobs: list[Callable[[Method], object]] = [*(partial(predict, *fold) for fold in folds), *beside]
    n_threads = threads(method.options["n_jobs"]) or _core.available_threads()
    with task("Cross-validating", verbose):
        side_by_side([partial(run, job) for job in jobs], n_threads if at_once else 1)
    correct = predicted == labels
    return Evaluation(
        float(correct.mean()), accuracy_interval(correct, groups), predicted, groups, folds
    )


def evaluate_classifier(
    X: ArrayLike,
    y: ArrayLike,
    model: Any = "discriminant",
    *,
    groups: ArrayLike | None = None,
    verbose: bool = False,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> Evaluation:
    """Measure a classifier by nested cross-validation, as ``kendall-ext classify`` does.

    The folds are stratified, with a fixed shuffle: 10 below 500 specimens and 5 from there on, or
    fewer if the classes are small. Tuning and the estimation of missing landmarks see only each
    training set, and specimens that `find_replicates` relates stay together in both.

    Parameters
    ----------
    X : array of shape (n, k, m), or the result of `read_landmarks`
        NaN marks what is missing. Clips go through `StackFrames`, unless `model` has its own.
    y : array of shape (n,)
    model : {"discriminant", "svm", "knn"} or estimator
        `ShapeDiscriminant`, `ShapeSVCCV`, a `ShapeKNeighborsClassifier` that is tuned over 1, 3, 5,
        9 and 15 neighbours, or any classifier or pipeline that takes (n, k, m) arrays.
    groups : array of shape (n,), optional
        Equal for specimens that are known to be related.
    verbose : bool
        Whether to show a progress bar.

    Returns
    -------
    Evaluation
        With ``accuracy``, its 95% ``interval``, ``predicted``, ``groups`` and ``folds``.
    """
    if not (hasattr(model, "fit") and is_classifier(model)):
        choice(model, "model", MODELS)
    options: dict[str, Any] = {"allow_reflection": allow_reflection, "n_jobs": n_jobs}
    method = Method(model, options, LandmarkImputer(**options))
    own = [] if isinstance(model, str) else [s for s in stages(model) if isinstance(s, StackFrames)]
    if own or are_clips(X):
        specimens: NDArray[Any] = as_objects(as_clips(X, own[0].n_dim if own else n_dim))
        shapes = StackFrames(**options).fit(specimens).transform(specimens)
        method = method if own else replace(method, stacker=StackFrames(**options))
    else:
        specimens = shapes = as_shapes(X, "X", n_dim)[0]
    if not len(shapes):
        raise ValueError("X holds no specimens.")
    classes, codes = encode_labels(y, len(shapes))
    known = known_groups(X, len(shapes), groups)
    related = relate(shapes, known, codes, as_equivalence(allow_reflection), threads(n_jobs)).codes
    return cross_validate(method, specimens, classes[codes], related, verbose)
