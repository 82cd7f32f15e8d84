"""Checks the types of parameters and builds the core's options. The core checks most ranges."""

from collections.abc import Collection
from enum import Enum
from numbers import Integral, Real
from typing import Any, TypeAlias, TypeVar

import numpy as np

from .. import _core

_Enum = TypeVar("_Enum", bound=Enum)

# A string, so that importing the package does not load numpy.random.
Seed: TypeAlias = "int | np.random.Generator | np.random.RandomState | None"

_LARGEST_INTEGER = 2**31 - 1
_MOST_THREADS = 1024
# Made once, since that costs a third of the smallest calls.
_PURE_SHAPE = _core.Equivalence(False), _core.Equivalence(True)


def integer(value: Any, name: str, *, minimum: int, maximum: int = _LARGEST_INTEGER) -> int:
    whole = type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))
    if not whole or not minimum <= int(value) <= maximum:
        limit = (
            "on" if maximum == _LARGEST_INTEGER and not (whole and value > 0) else f"to {maximum}"
        )
        raise ValueError(f"{name} must be an integer from {minimum} {limit}, got {value!r}.")
    return int(value)


def number(value: Any, name: str) -> float:
    if type(value) is not float and (not isinstance(value, Real) or isinstance(value, bool)):
        raise ValueError(f"{name} must be a number, got {value!r}.")
    return float(value)


def flag(value: Any, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, got {value!r}.")
    return bool(value)


def choice(value: Any, name: str, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}.")
    return value


def member(value: Any, name: str, enum: type[_Enum]) -> _Enum:
    """The member of one of the core's enums that has this name."""
    members = enum.__members__
    return members[choice(value, name, members)]


def threads(n_jobs: Any) -> int:
    """The core's thread count: None and -1 mean all cores, -2 all but one, and so on."""
    if n_jobs is None:
        return 0
    count = integer(n_jobs, "n_jobs", minimum=-_MOST_THREADS, maximum=_MOST_THREADS)
    if count == 0:
        raise ValueError("n_jobs must not be 0; -1 uses all cores.")
    return count if count > 0 else max(1, _core.available_threads() + 1 + count)


def generator(random_state: Seed) -> "np.random.Generator":
    """A generator from anything that scikit-learn or NumPy accepts as a seed."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(_LARGEST_INTEGER))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    return np.random.default_rng(
        integer(random_state, "random_state", minimum=0, maximum=2**64 - 1)
    )


def as_equivalence(
    allow_reflection: Any, size_weight: Any = 0.0, orientation_weight: Any = 0.0, up: Any = None
) -> _core.Equivalence:
    """What counts as one shape. Past a public function's first lines, only this is passed on."""
    if (
        type(allow_reflection) is bool
        and type(size_weight) is type(orientation_weight) is float
        and size_weight == orientation_weight == 0
        and up is None
    ):
        return _PURE_SHAPE[allow_reflection]
    return _core.Equivalence(
        flag(allow_reflection, "allow_reflection"),
        number(size_weight, "size_weight"),
        number(orientation_weight, "orientation_weight"),
        -1 if up is None else integer(up, "up", minimum=0),
    )


def kernel_options(
    kernel: Any, gamma: Any, degree: Any, coef0: Any, equivalence: _core.Equivalence
) -> _core.Kernel:
    if isinstance(gamma, str) and gamma != "scale":
        raise ValueError(f"gamma must be 'scale' or a number, got {gamma!r}.")
    return _core.Kernel(
        member(kernel, "kernel", _core.KernelType),
        None if isinstance(gamma, str) else number(gamma, "gamma"),
        integer(degree, "degree", minimum=1),
        number(coef0, "coef0"),
        equivalence,
    )


def distance_options(metric: Any, equivalence: _core.Equivalence) -> _core.DistanceOptions:
    return _core.DistanceOptions(member(metric, "metric", _core.Metric), equivalence)
