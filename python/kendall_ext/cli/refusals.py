"""Runs a step on the specimens that it accepts."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from .._support.errors import SpecimenError


def each_that_can(
    step: Callable[[Any], NDArray[Any]], inputs: NDArray[Any] | list[NDArray[Any]]
) -> tuple[list[NDArray[Any]], dict[int, str]]:
    """A step's results for runs of specimens, in order, and why it refused those in between."""
    results, refused = [], {}
    runs = [range(len(inputs))]
    while runs:
        run = runs.pop()
        try:
            if run:
                results.append(step(inputs[run.start : run.stop]))
        except SpecimenError as error:
            refused[run[error.index]] = error.reason
            # Halving what follows keeps a file with many refusals from taking quadratic time.
            after = run[error.index + 1 :]
            runs += [after[len(after) // 2 :], after[: len(after) // 2], run[: error.index]]
    return results, refused
