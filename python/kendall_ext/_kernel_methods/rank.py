"""How many centres a fit takes: as few as meet a tolerance, or all if that is cheaper."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .. import _core
from .._support.arrays import Floats
from .._support.parameters import integer, number
from .._support.progress import task
from .span import Span

SAMPLE_SIZE = 20_000  # Shapes that are held in memory, to draw the centres from and to hold out.
FIRST_RANK = 256  # Fewer centres would save next to nothing.

# By default n·rank² is bounded, to about ten seconds' work, but the limit stays in this range.
_MOST_WORK = 2.1e11
_LOWEST_LIMIT = 1024
_MOST_CENTERS = 4096
# A fit in a span costs 3·n·rank² operations and an exact one ⅔·n³ at a higher speed.
_SHAPES_PER_CENTER = 3


@dataclass(frozen=True)
class RankOptions:
    """The checked parameters tol and n_centers."""

    tol: float
    n_centers: int | None
    method: str  # What messages call the estimator.
    exact_up_to: int

    @classmethod
    def of(cls, model: Any, exact_up_to: int) -> Self:
        tol, count = number(model.tol, "tol"), model.n_centers
        if not 0 <= tol < np.inf:
            raise ValueError(f"tol must be 0 or a positive number, got {model.tol!r}.")
        if count is not None:
            count = integer(count, "n_centers", minimum=1, maximum=SAMPLE_SIZE)
        return cls(tol, count, type(model).__name__, exact_up_to)

    def is_exact(self, n: int) -> bool:
        """Whether n shapes are fitted exactly, whatever their kernel matrix is like."""
        if self.n_centers is not None and self.n_centers < n:
            return False
        return n <= self.exact_up_to or self.tol == 0

    def sample_size(self, n: int) -> int:
        return n if self.is_exact(n) else min(n, SAMPLE_SIZE)

    def require_matrices(self, n: int, count: float) -> None:
        """Refuse an exact fit whose `count` n×n matrices would not fit in memory."""
        exact = f"an exact {self.method} of {n} shapes"
        _core.require_memory(8.0 * count * n * n, f"With tol={self.tol:g}, {exact}")

    def find_span(
        self,
        kernel: _core.Kernel,
        sample: Floats,
        weights: Floats,
        n: int,
        fewest: int,
        unit: Callable[[Span], float],
        seed: int,
        n_threads: int,
    ) -> Span | None:
        """A span that leaves out at most tol·unit(span), or None if an exact fit is better.

        It has at least `fewest` centres, unless they are limited or already span the space.
        """
        if self.is_exact(n):
            return None
        fewest = max(fewest, FIRST_RANK)
        limit = min(max(int(np.sqrt(_MOST_WORK / n)), _LOWEST_LIMIT), _MOST_CENTERS)
        most = min(self.n_centers or max(limit, fewest), len(sample))
        may_be_exact = n == len(sample) and (self.n_centers or n) >= n
        if may_be_exact := may_be_exact and n <= _SHAPES_PER_CENTER * most:
            most = n // _SHAPES_PER_CENTER
            if fewest > most:
                return None
        _core.require_memory(8.0 * most * (len(sample) + 5 * most), f"A fit with {most} centres")
        span = Span(kernel, sample, weights, most, seed, n_threads)
        with task("Choosing centres"):
            span.grow(fewest // 2)
            before = span.left_out
            span.grow(fewest)
            while span.left_out > (wanted := self.tol * unit(span)):
                # Give up early if even twice the last doubling's rate of decay would not do.
                hope = (span.left_out / before) ** (2 * np.log2(most / span.rank))
                if may_be_exact and hope * span.left_out > wanted:
                    return None
                if span.rank == most:
                    break
                before = span.left_out
                span.grow(2 * span.rank, wanted)
        if span.left_out > wanted and self.n_centers is None:
            warnings.warn(
                f"{self.method} stopped at {span.rank} centres, which meet "
                f"tol={span.left_out / unit(span):.2g} but not tol={self.tol:g}. Set n_centers to "
                "allow more, or to accept these.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return span
