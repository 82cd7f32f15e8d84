"""What a ridge regression is fitted to, and the sample on which it is judged."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._support.arrays import Floats, Indices, as_vector
from .._support.streams import subsample
from .held_out import Folds
from .span import Columns

# From fitted and held-out predictions, (n, fits, columns), to each specimen's loss, (fits, n).
Losses = Callable[[Floats, Floats], Floats]

_WEIGHT_RANGE = 1e100  # Products of a few weights must neither overflow nor vanish.


def sample_weights(sample_weight: ArrayLike | None, n: int) -> Floats:
    """The checked weights, or ones."""
    if sample_weight is None:
        return np.ones(n)
    weights = as_vector(sample_weight, "sample_weight", n)
    usable = (weights == 0) | ((weights > 1 / _WEIGHT_RANGE) & (weights < _WEIGHT_RANGE))
    if not usable.all():
        raise ValueError(
            f"sample_weight must be 0, or from {1 / _WEIGHT_RANGE:g} to {_WEIGHT_RANGE:g}, but is "
            f"{weights[~usable][0]:g} for specimen {np.argmin(usable)}."
        )
    if not weights.any():
        raise ValueError("sample_weight is zero everywhere; at least one must be above zero.")
    return weights


@dataclass
class Sample:
    """Training shapes for which held-out predictions are made. Their weights are above 0."""

    indices: Indices
    shapes: Floats
    targets: Floats
    weights: Floats
    folds: Folds


class Targets(ABC):
    """What is regressed on the shapes, and how predictions of it are judged."""

    values: NDArray[Any]  # One row for each training shape.
    weights: Floats
    columns: Columns  # Some of those rows as a matrix. Sent to workers.
    labels: Indices | None = None  # Each training shape's class, if the targets are classes.
    centered = True  # Whether the regression has an intercept.
    fewest_centers = 1
    negligible_loss = 0.0  # A gain that is not worth more centres.

    @abstractmethod
    def losses(self, sample: Sample) -> Losses:
        """The function that judges fits. The loss of a fit is the weighted mean of its row."""

    @abstractmethod
    def chance(self, sample: Sample) -> float:
        """The loss of predictions that ignore the shapes."""

    def draw(self, size: int, random: np.random.Generator, among: Indices) -> Indices:
        """About `size` of the specimens `among`, in order."""
        return among[subsample(len(among), size, random)]
