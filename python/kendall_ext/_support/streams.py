"""Shapes that are read block by block, so that a large input is never copied or converted whole."""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .arrays import Floats, Indices, as_floats
from .errors import renumbered
from .progress import counted

# OpenMP and BLAS take turns on a block, and their idle threads spin: turns must be long.
_BLOCK_NUMBERS = 2**24
_SMALL_INPUT = 2**20  # Numbers. Converting this many at once costs no memory to speak of.


def block_rows(width: int) -> int:
    """How many rows of this many numbers make a block."""
    return max(1, _BLOCK_NUMBERS // width)


def is_large(X: Any) -> bool:
    """Whether X is a plain array of shapes that is better converted block by block."""
    plain = type(X) in (np.ndarray, np.memmap) and X.dtype.kind in "fiu"
    return plain and not is_small(X.size) and X.ndim in (2, 3) and len(X) > 2


def is_small(n_numbers: int) -> bool:
    return n_numbers <= _SMALL_INPUT


def subsample(n: int, size: int, random: np.random.Generator) -> Indices:
    """At most `size` of n indices, in order."""
    return np.arange(n) if n <= size else np.sort(random.choice(n, size, replace=False))


class ShapeStream:
    """n shapes in an array of any real type and order, as (n, k, m) or as flat rows."""

    def __init__(self, array: Any, layout: tuple[int, int], n_threads: int, first: int = 0) -> None:
        self.array = array
        self.layout = layout
        self.n_threads = n_threads
        self.first = first  # The number that errors give the first specimen.

    def __len__(self) -> int:
        return len(self.array)

    def _read(self, selection: slice | Indices) -> Floats:
        return as_floats(self.array[selection], "X").reshape(-1, *self.layout)

    def take(self, indices: Indices) -> Floats:
        """A copy of some shapes, which are checked here so that errors name the right one."""
        shapes = self._read(indices)
        with renumbered(indices):
            _core.preshape(shapes, True, self.n_threads)
        return shapes

    def _results(
        self, task: Callable[..., Any], width: int, *companions: NDArray[Any]
    ) -> Iterator[Any]:
        """task(shapes, n_threads, *companions' rows) for each block in turn.

        The task may hold `width` numbers a shape.
        """
        step = block_rows(width + self.layout[0] * self.layout[1])
        for start in counted(range(0, max(1, len(self)), step)):
            rows = slice(start, start + step)
            with renumbered(range(self.first + start, self.first + start + step)):
                result = task(self._read(rows), self.n_threads, *(a[rows] for a in companions))
            yield result

    def total(self, task: Callable[..., Floats], width: int, *companions: NDArray[Any]) -> Floats:
        """The sum of the task's results."""
        total: Floats = reduce(np.add, self._results(task, width, *companions))
        return total

    def map(self, task: Callable[[Floats, int], NDArray[Any]], width: int) -> NDArray[Any]:
        """The rows that the task gives for each block, as one array."""
        out: NDArray[Any] = np.empty(0)
        done = 0
        for part in self._results(task, width):
            if len(part) == len(self):
                return np.asarray(part)
            if done == 0:
                _core.require_memory(part[0].nbytes * len(self), "The result")
                out = np.empty((len(self), *part.shape[1:]), part.dtype)
            out[done : done + len(part)] = part
            done += len(part)
        return out
