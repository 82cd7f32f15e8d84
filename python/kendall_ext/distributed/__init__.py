"""Shapes in Dask arrays: lazy matrices, blockwise prediction and low-rank fits.

Everything runs on Dask's current scheduler, be it threads or a cluster, with one thread a task.
Arrays are (n, k, m), or flat rows with ``n_dim``, in any chunks.
"""

from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._estimator.base import KernelEstimator
from .._geometry import pairwise
from .._support.arrays import Floats, Indices, as_floats
from .._support.errors import renumbered
from .._support.parameters import as_equivalence, distance_options, generator, kernel_options
from .._support.streams import subsample
from ._stream import DaskStream, by_rows, da, dask, lazy_shapes, one_thread, row_numbers

__all__ = ["fit", "kernel_matrix", "pairwise_distances", "predict"]

_Model = TypeVar("_Model", bound=KernelEstimator)

_MOST_BLOCK_ROWS = 4096  # A block of a matrix is then at most 128 MiB.
_MOST_GATHERED_NUMBERS = 2**24


def _both(X: Any, Y: Any, n_dim: int | None) -> tuple[Any, Any]:
    def side(shapes: Any, name: str) -> Any:
        array = lazy_shapes(shapes, name, n_dim)
        return (
            array.rechunk({0: _MOST_BLOCK_ROWS}) if array.chunksize[0] > _MOST_BLOCK_ROWS else array
        )

    x = side(X, "X")
    y = x if Y is None or Y is X else side(Y, "Y")
    if x.shape[1:] != y.shape[1:]:
        raise ValueError(f"X has (k, m) = {x.shape[1:]}, but Y has {y.shape[1:]}.")
    return x, y


def _block(
    function: Callable[..., Floats],
    same: bool,
    x: Floats,
    rows: Indices,
    y: Floats,
    columns: Indices,
    **options: Any,
) -> Floats:
    with one_thread(), renumbered(columns, "Y", "X" if same else "Y"), renumbered(rows):
        return function(
            x, None if same and rows[0] == columns[0] else y, n_dim=x.shape[2], **options
        )


def _matrix(function: Callable[..., Floats], x: Any, y: Any, **options: Any) -> Any:
    arguments = (x, "ikm", row_numbers(x), "i", y, "jkm", row_numbers(y), "j")
    task = partial(_block, function, x is y)
    meta = np.empty((0, 0))
    return da.blockwise(
        task, "ij", *arguments, concatenate=True, align_arrays=False, meta=meta, **options
    )


def pairwise_distances(
    X: Any,
    Y: Any = None,
    metric: str = "riemannian",
    *,
    allow_reflection: bool = False,
    n_dim: int | None = None,
) -> Any:
    """`kendall_ext.pairwise_distances` as a lazy (n, n′) Dask array."""
    distance_options(metric, as_equivalence(allow_reflection))
    x, y = _both(X, Y, n_dim)
    return _matrix(
        pairwise.pairwise_distances, x, y, metric=metric, allow_reflection=allow_reflection
    )


def _scale(shapes: Floats, indices: Indices, name: str, kernel: _core.Kernel) -> float | None:
    with one_thread(), renumbered(indices, "X", name):
        return _core.fit_kernel(as_floats(shapes, name), kernel, 1).gamma


def kernel_matrix(
    X: Any,
    Y: Any = None,
    kernel: str = "gaussian",
    gamma: float | str = "scale",
    degree: int = 3,
    coef0: float = 1.0,
    *,
    allow_reflection: bool = False,
    size_weight: float = 0.0,
    orientation_weight: float = 0.0,
    up: int | None = None,
    n_dim: int | None = None,
) -> Any:
    """`kendall_ext.kernel_matrix` as a lazy (n, n′) Dask array.

    One task resolves ``gamma="scale"`` for all blocks: on all the reference shapes if they take
    up to 128 MiB, and otherwise on a fixed sample of that size.
    """
    options: dict[str, Any] = {
        "kernel": kernel,
        "degree": degree,
        "coef0": coef0,
        "allow_reflection": allow_reflection,
        "size_weight": size_weight,
        "orientation_weight": orientation_weight,
        "up": up,
    }
    checked = kernel_options(
        kernel,
        gamma,
        degree,
        coef0,
        as_equivalence(allow_reflection, size_weight, orientation_weight, up),
    )
    x, y = _both(X, Y, n_dim)
    if checked.is_stationary and checked.gamma is None:
        size = max(2, _MOST_GATHERED_NUMBERS // (y.shape[1] * y.shape[2]))
        indices = subsample(len(y), size, generator(0))
        gamma = dask.delayed(_scale, pure=True)(
            y[indices], indices, "X" if x is y else "Y", checked
        )
    return _matrix(pairwise.kernel_matrix, x, y, gamma=gamma, **options)


def _predict_chunk(chunk: Floats, rows: Indices, model: Any, method: str) -> NDArray[Any]:
    with one_thread(), renumbered(rows):
        return np.asarray(getattr(model, method)(chunk))


def predict(model: Any, X: Any, method: str = "predict") -> Any:
    """Apply a fitted estimator or pipeline to each chunk, as a lazy Dask array.

    Parameters
    ----------
    method : str
        Any method with one row of output for each shape: "predict", "predict_proba",
        "decision_function", "transform".
    """
    array = by_rows(X, "X")
    if array.ndim == 2 and array.shape == (
        getattr(model, "n_landmarks_", 0),
        getattr(model, "n_dim_", 0),
    ):
        array = by_rows(array[np.newaxis], "X")
    if not callable(getattr(model, method, None)):
        raise ValueError(f"{type(model).__name__} has no method {method!r}.")
    # Some arbitrary shape shows the output's type and width, and any mismatch, without a read.
    example = np.asarray(getattr(model, method)(generator(0).normal(size=(1, *array.shape[1:]))))
    new_axes = dict(zip("uv", example.shape[1:], strict=False))
    arguments = (array, "ikm"[: array.ndim], row_numbers(array), "i")
    return da.blockwise(
        _predict_chunk,
        "i" + "".join(new_axes),
        *arguments,
        new_axes=new_axes,
        concatenate=True,
        meta=example[:0],
        model=dask.delayed(
            copy(model), traverse=False
        ),  # A later refit must not change the result.
        method=method,
    )


def fit(estimator: _Model, X: Any, y: Any = None, **fit_params: Any) -> _Model:
    """Fit a discriminant, ridge, kernel PCA or k-means, and return it.

    This process draws the sample and tunes on it, and the workers make the full pass. The model is
    that of ``estimator.fit`` on the same data in memory, up to rounding. `y` and ``groups`` are
    gathered here.
    """
    if not isinstance(estimator, KernelEstimator) or not hasattr(estimator, "n_centers"):
        raise ValueError(
            "estimator must be a ShapeDiscriminant, ShapeKernelRidge, ShapeKernelPCA or "
            f"ShapeKernelKMeans, got {estimator!r}."
        )
    model: Any = estimator
    model.fit(DaskStream(lazy_shapes(X, "X", estimator.n_dim), estimator._threads), y, **fit_params)
    return estimator
