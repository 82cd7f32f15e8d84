"""What the sweep runs: a sample of one size, and jobs on it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

import baselines
from harness import close

Call = Callable[[], Any]
Pair = tuple[Call, Call | None]  # Ours, and the peer if there is one.

SAME_NUMBERS = close(1e-8)


@dataclass
class Sample:
    """Two overlapping classes. They are made when a job first needs them."""

    n: int
    k: int
    m: int
    seed: int
    folder: Path

    @cached_property
    def _data(self) -> tuple[np.ndarray, np.ndarray]:
        return baselines.simulate(self.n, self.k, self.m, separation=4, seed=self.seed)

    @property
    def X(self) -> np.ndarray:
        return self._data[0]

    @property
    def y(self) -> np.ndarray:
        return self._data[1]

    @cached_property
    def gamma(self) -> float:
        return 1 / baselines.squared_distances(self.X[:200]).mean()

    # Rough nanoseconds in NumPy.

    @property
    def one_pass(self) -> float:
        return 8.0 * self.n * self.k * self.m

    @property
    def alignment(self) -> float:
        return 3 * self.one_pass + 300.0 * self.n * self.m**2

    def kernel(self, columns: int) -> float:
        return self.n * columns * (0.04 * self.k * self.m**2 + (30 if self.m < 4 else 800))


@dataclass
class Job:
    name: str
    peer: str
    cost: float  # Rough nanoseconds for the slower side.
    prepare: Callable[[], Pair]  # Untimed.
    agree: Callable[[Any, Any], bool] = SAME_NUMBERS


def on(
    sample: Sample, ours: Callable[..., Any], peer: Callable[..., Any] | None
) -> Callable[[], Pair]:
    """Two functions of the sample's shapes."""

    def prepare() -> Pair:
        X = sample.X
        return (lambda: ours(X)), peer and (lambda: peer(X))

    return prepare
