"""The stopping rule that means, PGA and regression share."""

import warnings
from typing import Any

from . import _core
from ._parameters import flag, integer, number


def mean_options(tol: Any, max_iter: Any, allow_reflection: Any) -> _core.MeanOptions:
    return _core.MeanOptions(
        number(tol, "tol"),
        integer(max_iter, "max_iter", minimum=1),
        flag(allow_reflection, "allow_reflection"),
    )


def warn_unless(converged: bool, what: str, stacklevel: int = 4) -> None:
    """Warn of an unfinished search. The default level is that of the caller of a `fit`."""
    if not converged:
        from sklearn.exceptions import ConvergenceWarning  # Slow to import, and seldom needed.

        message = f"{what} did not converge; raise max_iter or tol."
        warnings.warn(message, ConvergenceWarning, stacklevel=stacklevel)
