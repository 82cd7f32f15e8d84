"""Leave-one-out predictions for any estimator."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from .._support.arrays import as_floats
from .._estimator.labels import Labels, one_per_specimen
from .._support.progress import progress_bar


def leave_one_out(estimator: Any, X: ArrayLike, y: ArrayLike, *, verbose: bool = False) -> Labels:
    """Predict each specimen with a copy of `estimator` that was fitted to all the others.

    Any scikit-learn estimator or pipeline works, by n refits. `ShapeSVC`,
    `ShapeKNeighborsClassifier` and an untuned `ShapeKernelRidge` give the same answers by exact
    shortcuts. The one difference is that ``gamma="scale"``, which sees no labels, is then resolved
    once on all the shapes.

    Parameters
    ----------
    estimator : estimator
        It is cloned, and stays as it is.
    X : array of shape (n, k, m), or whatever rows the estimator takes
    y : array of shape (n,), (n, n_targets), or (n, k, m) for `GeodesicRegression`
    verbose : bool
        Whether to show a progress bar.

    Returns
    -------
    ndarray
        The n held-out predictions.
    """
    model = clone(estimator)
    if hasattr(model, "_leave_one_out"):
        if verbose and hasattr(model, "verbose"):
            model.verbose = True
        shortcut: Labels | None = model._leave_one_out(X, y)
        if shortcut is not None:
            return shortcut

    rows: Any = X.iloc if hasattr(X, "iloc") else np.atleast_1d(as_floats(X, "X"))
    n = len(rows[:])
    if n < 2:
        raise ValueError(f"Leave-one-out needs at least 2 specimens, got {n}.")
    targets = (
        np.asarray(y) if np.ndim(y) >= 2 and len(np.asarray(y)) == n else one_per_specimen(y, n)
    )
    predictions = []
    with progress_bar(verbose, "Refitting") as progress:
        for i in range(n):
            others = np.arange(n) != i
            try:
                fitted = clone(estimator).fit(rows[others], targets[others])
                predictions.append(fitted.predict(rows[i : i + 1]))
            except ValueError as error:
                failure = error
                break
            if progress:
                progress((i + 1) / n)
        else:
            return np.concatenate(predictions)
    # A refit names a bad specimen by its place in that training set. A fit to all names it in X.
    model.fit(rows[:], targets)
    raise ValueError(f"With specimen {i} held out: {failure}") from failure
