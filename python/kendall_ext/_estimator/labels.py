"""Checks and encodes class labels."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import column_or_1d

from .._support.arrays import Indices

Labels = NDArray[Any]


def one_per_specimen(y: ArrayLike | None, n: int) -> Labels:
    """y as a 1-D array of length n."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    values = np.asarray(y)
    if values.dtype.kind == "U" and isinstance(y, list | tuple):
        mixed = np.asarray(y, dtype=object)
        if not all(isinstance(label, str) for label in mixed.flat):
            values = mixed  # Otherwise NumPy would turn a NaN among strings into the class "nan".
    if values.ndim != 1:
        values = column_or_1d(values, warn=True)
    if len(values) != n:
        raise ValueError(f"X has {n} specimens, but y has {len(values)} values.")
    return values


def _is_missing(label: Any) -> bool:
    """None, NaN, and pandas' NA, which is not even equal to itself as a bool."""
    same = label == label
    return label is None or not isinstance(same, bool | np.bool_) or not same


def encode_labels(y: ArrayLike | None, n: int) -> tuple[Labels, Indices]:
    """The sorted classes, at least two, and each specimen's position among them."""
    labels = one_per_specimen(y, n)
    if labels.dtype.kind in "fO":
        missing = (
            ~np.isfinite(labels)
            if labels.dtype.kind == "f"
            else np.fromiter(map(_is_missing, labels.tolist()), bool, n)
        )
        if missing.any():
            raise ValueError(f"y is missing, NaN or infinity for specimen {np.argmax(missing)}.")
    try:
        classes, codes = np.unique(labels, return_inverse=True)
    except TypeError as error:
        raise ValueError(f"y mixes labels of types that cannot be sorted: {error}") from error
    if classes.dtype.kind in "fc" and (classes != np.round(classes)).any():
        raise ValueError("Unknown label type: y is continuous, but a classifier needs classes.")
    if len(classes) < 2:
        raise ValueError(f"y has only one class ({classes[0]}); a classifier needs at least two.")
    return classes, codes
