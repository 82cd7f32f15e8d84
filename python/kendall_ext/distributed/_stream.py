"""Shapes in a Dask array, and the tasks that run on its chunks."""

from collections.abc import Callable
from functools import reduce
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._support.arrays import Floats, as_shapes
from .._support.streams import ShapeStream
from .._support.threads import one_thread as one_thread

# Dask is only partly annotated, so it is used as an untyped module.
try:
    dask, da = import_module("dask"), import_module("dask.array")
except ImportError as error:
    raise ImportError(
        'kendall_ext.distributed needs Dask: pip install ".[dask]" in the source folder.'
    ) from error

_SUMMED_AT_ONCE = 4


def by_rows(X: Any, name: str) -> Any:
    """X as a Dask array whose chunks are known, not empty, and hold whole specimens."""
    array = X if isinstance(X, da.Array) else da.from_array(np.asanyarray(X), name=False)
    if np.isnan(array.shape).any():
        array = array.copy().compute_chunk_sizes()
    if array.ndim == 0 or len(array) == 0:
        raise ValueError(f"{name} holds no specimens.")
    return array.rechunk((tuple(filter(None, array.chunks[0])), *array.shape[1:]))


def lazy_shapes(X: Any, name: str, n_dim: int | None) -> Any:
    """The same as (n, k, m), by the rules for arrays in memory."""
    array = by_rows(X, name)
    like, single = as_shapes(np.zeros((2, *array.shape[1:]), array.dtype), name, n_dim)
    return by_rows(array[np.newaxis], name) if single else array.reshape(-1, *like.shape[1:])


def row_numbers(array: Any) -> Any:
    """0, 1, 2, … in the chunks of the array's rows."""
    return da.arange(len(array), chunks=(array.chunks[0],))


def _run_chunk(method: str, chunk: Any, first: int, *arguments: Any) -> NDArray[Any]:
    with one_thread():
        result: NDArray[Any] = getattr(ShapeStream(chunk, chunk.shape[1:], 1, first), method)(
            *arguments
        )
    return result


def _add(*parts: Floats) -> Floats:
    return reduce(np.add, parts)


class DaskStream(ShapeStream):
    """Each chunk is a stream of its own on some worker. A lost worker's chunks are redone."""

    def __init__(self, shapes: Any, n_threads: int) -> None:
        super().__init__(shapes, shapes.shape[1:], n_threads)

    def _on_chunks(
        self, method: str, task: Any, width: int, *companions: NDArray[Any]
    ) -> list[Any]:
        shared = dask.delayed(task, traverse=False)  # Sent once, not with each chunk.
        ends = np.cumsum(self.array.chunks[0]).tolist()
        return [
            dask.delayed(_run_chunk)(method, chunk, a, shared, width, *(c[a:b] for c in companions))
            for chunk, a, b in zip(self.array.to_delayed().flat, [0, *ends], ends, strict=False)
        ]

    def total(self, task: Callable[..., Floats], width: int, *companions: NDArray[Any]) -> Floats:
        # The tree is fixed, so the sum's rounding does not depend on who finishes first.
        parts = self._on_chunks("total", task, width, *companions)
        while len(parts) > 1:
            starts = range(0, len(parts), _SUMMED_AT_ONCE)
            parts = [dask.delayed(_add)(*parts[i : i + _SUMMED_AT_ONCE]) for i in starts]
        return np.asarray(parts[0].compute())

    def map(self, task: Callable[[Floats, int], NDArray[Any]], width: int) -> NDArray[Any]:
        return np.concatenate(dask.compute(*self._on_chunks("map", task, width)))
