"""The one rule for which specimens are related, and so are held out or permuted together."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._support.arrays import Indices, as_shapes


def find_replicates(
    X: Any,
    groups: ArrayLike | None = None,
    *,
    ids: ArrayLike | None = None,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> Indices:
    """A code from 0 for each specimen, equal for related ones."""
    n = len(as_shapes(X, "X", n_dim)[0])
    return np.arange(n) if groups is None else np.unique(groups, return_inverse=True)[1]
