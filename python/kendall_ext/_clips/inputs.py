"""Turns users' clips into the list of (frames, k, m) arrays that the core reads."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._support.arrays import Floats, as_floats, as_shapes, named_columns
from .._support.errors import SpecimenError
from .._support.parameters import integer


def _depth(values: Any) -> int:
    """The number of axes of an array, or of lists that may be ragged."""
    if isinstance(values, list | tuple):
        return 1 + max(map(_depth, values[:1]), default=0)
    return int(getattr(values, "ndim", 0))


def is_one_clip(X: Any, n_dim: int | None) -> bool:
    """Whether X is (frames, k, m), and not several clips whose frames are flat rows."""
    if _depth(X) != 3 or not len(X) or named_columns(X[0], "X", n_dim) is not None:
        return False
    return n_dim is None or np.shape(X[0])[-1] == n_dim


def are_clips(X: Any) -> bool:
    """Whether X holds clips of (k, m) frames, and not shapes."""
    if getattr(X, "dtype", None) == np.dtype(object) and X.ndim == 1:
        return _depth(list(X)) == 4
    return _depth(X) == 4


def as_objects(clips: list[Floats]) -> NDArray[np.object_]:
    """The clips as a 1-D array, so that folds can index them."""
    return np.fromiter(clips, object, len(clips))


def _as_clip(values: Any, index: int, n_dim: int | None) -> Floats:
    try:
        if named_columns(values, "it", n_dim) is not None:
            return as_shapes(values, "it", n_dim)[0]
        clip = as_floats(values, "it")
    except ValueError as error:
        reason = str(error).replace("it: specimen", "frame").replace("but specimen", "but frame")
        raise SpecimenError("X", index, f"is no clip: {reason}") from error
    if not clip.size:
        raise SpecimenError("X", index, f"is a clip without any landmark, of shape {clip.shape}.")
    if clip.ndim == 2 and n_dim and clip.shape[1] % n_dim == 0 and clip.shape[1] > n_dim:
        return clip.reshape(len(clip), -1, n_dim)
    if clip.ndim != 3 or n_dim not in (None, clip.shape[2]):
        flat = "flat rows x1, y1, …" if n_dim else "flat rows with n_dim"
        raise SpecimenError(
            "X", index, f"has shape {clip.shape}; a clip is (frames, k, {n_dim or 'm'}), or {flat}."
        )
    return clip


def as_clips(X: Any, n_dim: int | None) -> list[Floats]:
    """The clips of a list, an (n, frames, k, m) array or a column of a data frame.

    With `n_dim`, or a header that names landmarks and axes, a clip's frames may be flat rows.
    """
    if n_dim is not None:
        n_dim = integer(n_dim, "n_dim", minimum=1)
    if hasattr(X, "columns") or hasattr(X, "toarray") or not np.iterable(X):
        raise ValueError(
            f"X must be a list of clips or an (n, frames, k, m) array, not a {type(X).__name__}."
        )
    if isinstance(X, np.ndarray) and X.ndim == 4 and X.size and n_dim in (None, X.shape[3]):
        return list(as_floats(X, "X"))
    clips = [_as_clip(clip, index, n_dim) for index, clip in enumerate(X)]
    if not clips:
        raise ValueError("X holds no clips.")
    return clips
