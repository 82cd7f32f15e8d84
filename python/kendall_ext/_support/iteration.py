"""Stopping rules and seeds for the core's searches and permutations."""

import warnings
from typing import Any

from .. import _core
from .parameters import Seed, generator, integer, number


def mean_options(tol: Any, max_iter: Any, equivalence: _core.Equivalence) -> _core.MeanOptions:
    return _core.MeanOptions(
        number(tol, "tol"), integer(max_iter, "max_iter", minimum=1), equivalence
    )


def permutation_seed(random_state: Seed) -> int:
    return int(generator(random_state).integers(2**63))


def warn_unless(
    converged: bool, what: str, stacklevel: int = 4, advice: str = "raise max_iter or tol"
) -> None:
    """Warn of an unfinished search. The default level is that of the caller of a `fit`."""
    if not converged:
        from sklearn.exceptions import ConvergenceWarning  # Slow to import, and seldom needed.

        message = f"{what} did not converge; {advice}."
        warnings.warn(message, ConvergenceWarning, stacklevel=stacklevel)
