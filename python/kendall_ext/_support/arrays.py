"""Turns users' arrays into the C-ordered float64 ones that the core reads.

The core checks the values: it names a specimen that is not finite or has no size.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .frames import coordinate_columns
from .parameters import integer

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

# Sizes that agree to this share were equalised, as by GPA, and then rounded for a file.
SAME_SIZE = 5e-3

_FLOAT64 = np.dtype(np.float64)
_FOR_CLIPS = " StackFrames turns clips into shapes."
_MOST_PLAIN_COLUMNS = 5  # A wider 2-D array is likelier a table of specimens than one shape.


def as_floats(values: ArrayLike, name: str) -> Floats:
    """Convert to an aligned, C-ordered float64 array, copying only if needed."""
    if type(values) is np.ndarray and values.dtype is _FLOAT64:
        flags = values.flags
        if flags.c_contiguous and flags.aligned:
            return values
    if hasattr(values, "toarray"):
        raise ValueError(f"{name} is sparse; pass a dense array.")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(_describe_ragged(values, name)) from error
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: give {name} as real coordinates.")
    if array.dtype.kind in "mMV":
        raise ValueError(f"{name} must hold numbers, not {array.dtype}.")
    try:
        floats = np.require(array, np.float64, ["C", "A"])
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold numbers: {error}") from error
    if hasattr(values, "_mask"):  # What a masked array hides is missing, not data.
        return np.where(np.ma.getmaskarray(np.ma.asarray(values)), np.nan, floats)
    return floats


def _describe_ragged(values: Any, name: str) -> str:
    shapes = [np.asarray(item, dtype=object).shape for item in values]
    for index, shape in enumerate(shapes):
        if shape != shapes[0]:
            fault = f"{name}: specimen {index} has shape {shape}, but specimen 0 has {shapes[0]}."
            return fault + _FOR_CLIPS * (len(shape) == len(shapes[0]) == 3)
    return f"{name} is ragged: every landmark needs the same number of coordinates."


def named_columns(X: Any, name: str, n_dim: int | None) -> Indices | None:
    """The (k, m) positions of the coordinates, if X is a data frame whose header names them."""
    if type(X) is np.ndarray or not hasattr(X, "columns"):
        return None
    return coordinate_columns(X.columns, n_dim, name)


def from_columns(table: Any, columns: Indices, name: str) -> Floats:
    """The shapes in these columns of a data frame or an array. Other columns may hold text."""
    rows = (
        table.iloc
        if hasattr(table, "iloc")
        else table
        if hasattr(table, "shape")
        else np.array(table, object)
    )
    return as_floats(rows[:, columns.ravel().tolist()], name).reshape(-1, *columns.shape)


def as_shapes(X: ArrayLike, name: str = "X", n_dim: int | None = None) -> tuple[Floats, bool]:
    """Return X as (n, k, m), and whether it was a single (k, m) shape.

    With `n_dim`, a 2-D array of any other width is a table of flat rows x1, y1, z1, x2, ….
    A data frame is read by its header, where that names landmarks and axes.
    """
    if n_dim is not None:
        n_dim = integer(n_dim, "n_dim", minimum=1)
    if (columns := named_columns(X, name, n_dim)) is not None:
        return from_columns(X, columns, name), False
    array = as_floats(X, name)
    if array.ndim == 2:
        if array.shape[1] == n_dim or (n_dim is None and array.shape[1] <= _MOST_PLAIN_COLUMNS):
            return array[np.newaxis], True
        return from_flat_rows(array, name, n_dim), False
    if array.ndim != 3:
        raise ValueError(
            f"{name} must be (n, k, m) or a single (k, m), got shape {array.shape}. "
            "Reshape your data to specimens, landmarks and dimensions."
            + _FOR_CLIPS
            * (array.ndim == 4)
        )
    n, k, m = array.shape
    if m != n_dim and k in (2, 3) and m > _MOST_PLAIN_COLUMNS and n > 1:
        raise ValueError(
            f"{name} has shape {array.shape}, which looks like R's (k, m, n) order. Pass "
            f"np.transpose({name}, (2, 0, 1)), or n_dim={m} if it really has {m} dimensions."
        )
    if n_dim is not None and m != n_dim:
        raise ValueError(f"{name} has {m} dimensions (shape {array.shape}), but n_dim={n_dim}.")
    return array, False


def from_flat_rows(table: Floats, name: str, n_dim: int | None) -> Floats:
    """Reshape rows x1, y1, z1, x2, … to (n, k, m). The dimension is never guessed."""
    n, columns = table.shape
    if n_dim is None:
        raise ValueError(
            f"{name} has shape {table.shape}. For flat rows x1, y1, (z1,) x2, … give n_dim; "
            f"otherwise pass an (n, k, m) array, which is {name}[None] for one shape."
        )
    n_dim = integer(n_dim, "n_dim", minimum=1)
    if columns % n_dim or columns < 2 * n_dim:
        raise ValueError(
            f"{name} has {columns} feature(s) (shape={table.shape}) while a minimum of "
            f"{2 * n_dim} is required, in a multiple of n_dim={n_dim}."
        )
    return table.reshape(n, columns // n_dim, n_dim)


def as_vector(values: ArrayLike, name: str, n: int) -> Floats:
    """Return one finite number for each of n specimens."""
    vector = as_floats(values, name)
    if vector.shape != (n,):
        raise ValueError(f"{name} must have shape ({n},), one per specimen, got {vector.shape}.")
    finite = np.isfinite(vector)
    if not finite.all():
        raise ValueError(f"{name} is NaN or infinity for specimen {np.argmin(finite)}.")
    return vector


def present(shapes: Floats) -> Mask:
    """Which landmarks have all their coordinates, (n, k)."""
    finite = np.isfinite(shapes)
    whole = finite[..., 0].copy()
    for axis in range(1, shapes.shape[-1]):  # Faster than a reduction along a short axis.
        whole &= finite[..., axis]
    return whole


def as_rows(values: ArrayLike, width: int, name: str = "X") -> Floats:
    """Return finite numbers as (n, width). A 1-D array of that length is one row."""
    rows = as_floats(values, name)
    if rows.shape == (width,):
        rows = rows[np.newaxis]
    if rows.ndim != 2 or rows.shape[1] != width or not len(rows):
        raise ValueError(f"{name} must have shape (n, {width}), got {rows.shape}.")
    finite = np.isfinite(rows)
    if not finite.all():
        raise ValueError(f"{name} has NaN or infinity in row {np.argmin(finite.all(axis=1))}.")
    return rows
