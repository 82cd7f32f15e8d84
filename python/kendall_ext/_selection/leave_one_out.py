"""Leave-one-out predictions for any estimator."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone, is_classifier

from .._clips.inputs import as_clips, as_objects
from .._clips.stack_frames import StackFrames
from .._estimator.base import ShapeEstimator
from .._estimator.folds import require_groups_in_classes
from .._estimator.labels import Labels, encode_labels, one_per_specimen
from .._geometry.replicates import encode, groups_with_company, is_sorted, known_groups, relate
from .._kernel_methods.discriminant import ShapeDiscriminant
from .._kernel_methods.leave_two_out import held_out_classes
from .._statistics.regression import GeodesicRegression
from .._support.arrays import Indices, as_floats, as_shapes
from .._support.errors import SpecimenError, renumbered
from .._support.progress import counted, task
from .refits import refit, stages


def _related(estimator: Any, X: Any, targets: Labels, groups: ArrayLike | None) -> Indices:
    """The rule of `find_replicates`, on the shapes if the estimator takes any."""
    n = len(targets)
    known = known_groups(X, n, groups)
    ours = [stage for stage in stages(estimator) if isinstance(stage, ShapeEstimator)]
    first = estimator.steps[0][1] if hasattr(estimator, "steps") else ours[0] if ours else None
    if ours and isinstance(stacker := ours[0], StackFrames):
        X = clone(stacker).fit(X).transform(X)  # Without y, so as they were recorded.
    if not ours or (first is not ours[0] and np.ndim(X) != 3):
        return np.arange(n) if known is None else known
    given, name = (targets, "y") if isinstance(ours[0], GeodesicRegression) else (X, "X")
    shapes = as_shapes(given, name, ours[0].n_dim)[0]
    labels = encode(targets, "y", n) if is_classifier(estimator) else None
    ordered = labels is None and is_sorted(X if name == "y" else targets)
    last = ours[-1]
    return relate(
        shapes, known, labels, last._equivalence, last._threads, sorted_by_value=ordered
    ).codes


def _rows(estimator: Any, X: Any) -> Any:
    """X in a form from which an array of indices picks specimens."""
    for stage in stages(estimator):
        if isinstance(stage, StackFrames):
            return as_objects(as_clips(X, stage.n_dim))
    return X.iloc if hasattr(X, "iloc") else np.atleast_1d(as_floats(X, "X"))


def _has_closed_form(model: Any) -> bool:
    """Whether it is a discriminant that chooses no more than its gamma and alpha."""
    return type(model) is ShapeDiscriminant and not model._searched


def leave_one_out(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    verbose: bool = False,
) -> Labels:
    """Predict each specimen with a copy of `estimator` that saw neither it nor its relatives.

    Any scikit-learn estimator or pipeline works, by n refits. `ShapeDiscriminant`, `ShapeSVC`,
    `ShapeKNeighborsClassifier` and an untuned `ShapeKernelRidge` give the same answers by exact
    shortcuts. The one difference is that ``gamma="scale"`` and any centres, which see no labels,
    are then found once from all the shapes.

    Parameters
    ----------
    estimator : estimator
        It is cloned, and stays as it is.
    X : array of shape (n, k, m), or whatever rows the estimator takes
        Clips, if it has a `StackFrames`.
    y : array of shape (n,), (n, n_targets), or (n, k, m) for `GeodesicRegression`
    groups : array of shape (n,), optional
        Equal for related specimens. They are held out together, in any tuning too, as are all that
        `find_replicates` relates.
    verbose : bool
        Whether to show a progress bar.

    Returns
    -------
    ndarray
        The n held-out predictions.
    """
    rows = _rows(estimator, X)
    n = len(rows[:])
    if n < 2:
        raise ValueError(f"Leave-one-out needs at least 2 specimens, got {n}.")
    targets = (
        np.asarray(y) if np.ndim(y) >= 2 and len(np.asarray(y)) == n else one_per_specimen(y, n)
    )
    related = _related(estimator, X, targets, groups)
    if related.max() == 0:
        raise ValueError("groups and the copies in X leave one group, so none can be held out.")
    tests = groups_with_company(related)
    if tests and is_classifier(estimator):
        require_groups_in_classes(encode(targets, "y", n), related, 2, "Leave-one-out")
    alone = np.flatnonzero(np.bincount(related)[related] == 1)

    model, parts, done = clone(estimator), [], alone[:0]
    if _has_closed_form(model):
        with task("Holding out", verbose):
            model.fit(X, targets, groups=related)  # Also raises any fault of all the data.
            classes = held_out_classes(model, X, encode_labels(targets, n)[1], related)
        done = np.flatnonzero(classes >= 0)
        parts = [model.classes_[classes[done]]]
    elif len(alone) and hasattr(model, "_leave_one_out"):
        if verbose and hasattr(model, "verbose"):
            model.verbose = True
        if (shortcut := model._leave_one_out(X, y)) is not None:
            parts, done = [shortcut[alone]], alone
    left = np.isin(np.arange(n), done, invert=True)
    refits = [test for test in [*alone[:, np.newaxis], *tests] if left[test[0]]]
    with task("Refitting", verbose and bool(refits)):
        for test in counted(refits):
            train = np.delete(np.arange(n), test)
            try:
                with renumbered(train), renumbered(train, "y", "y"):
                    fitted = refit(estimator, rows, targets, related, train)
                with renumbered(test):
                    parts.append(fitted.predict(rows[test]))
            except SpecimenError:
                raise
            except ValueError as error:
                model.fit(rows[:], targets)  # A fault of all the data is raised as such.
                raise ValueError(f"With specimen {test[0]} held out: {error}") from error
    return np.concatenate(parts)[np.argsort(np.concatenate([done, *refits]))]
