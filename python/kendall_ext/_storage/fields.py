"""The vocabulary of the schema, and the check of stored values against it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

# Lengths that follow from others: k landmarks, m dimensions and c classes.
_DERIVED: dict[str, Callable[[Mapping[str, int]], int]] = {
    "1": lambda _: 1,
    "2": lambda _: 2,
    "km": lambda sizes: sizes["k"] * sizes["m"],
    "km+1": lambda sizes: sizes["k"] * sizes["m"] + 1,
    "c-1": lambda sizes: sizes["c"] - 1,
    "class pairs": lambda sizes: sizes["c"] * (sizes["c"] - 1) // 2,
}


@dataclass(frozen=True)
class Field:
    """One stored value of a fitted estimator."""

    types: tuple[type, ...]
    dtypes: str = ""  # For an array, the allowed kinds of dtype; any if empty.
    axes: tuple[str, ...] = ()  # A name for each length. Equal names mean equal lengths.
    size: str | None = None  # For an integer that is such a length, its name.
    required: bool = True
    attribute: str | None = None  # Python's name for it, where that is not the stored name.

    def or_none(self) -> "Field":
        return replace(self, types=(*self.types, type(None)))

    def optional(self) -> "Field":
        return replace(self, required=False)

    def accepts(self, value: Any, sizes: dict[str, int]) -> bool:
        """Whether the value fits. `sizes` holds the lengths met so far, and gains the new ones."""
        if type(value) not in self.types:
            return False
        lengths: list[tuple[str, Any]] = [(self.size, value)] if self.size else []
        if isinstance(value, np.ndarray):
            if value.ndim != len(self.axes) or value.dtype.kind not in (
                self.dtypes or value.dtype.kind
            ):
                return False
            lengths = list(zip(self.axes, value.shape, strict=True))
        return all(
            length
            == (_DERIVED[name](sizes) if name in _DERIVED else sizes.setdefault(name, length))
            for name, length in lengths
        )


NUMBER = Field((float, int))
COUNT = Field((int,))
FLAG = Field((bool,))
DICT = Field((dict,))
LIST = Field((list,))


def length(name: str) -> Field:
    return Field((int,), size=name)


def floats(*axes: str) -> Field:
    return Field((np.ndarray,), "f", axes)


def integers(*axes: str) -> Field:
    return Field((np.ndarray,), "i", axes)


def labels(*axes: str) -> Field:
    return Field((np.ndarray,), "", axes)


@dataclass(frozen=True)
class Schema:
    """What is stored of one kind of estimator. Schemas combine with ``|``."""

    parameters: str  # Their names, separated by spaces.
    state: Mapping[str, Field]

    def __or__(self, other: "Schema") -> "Schema":
        return Schema(f"{self.parameters} {other.parameters}", {**self.state, **other.state})

    def attribute_names(self) -> set[str]:
        return {field.attribute or name for name, field in self.state.items()}

    def stored_state(self, model: Any) -> dict[str, Any]:
        names = {name: field.attribute or name for name, field in self.state.items()}
        return {name: vars(model)[own] for name, own in names.items() if own in vars(model)}

    def attributes(self, kind: str, state: Mapping[str, Any]) -> dict[str, Any]:
        """The fitted attributes for a stored state, which is checked."""
        if unknown := [name for name in state if name not in self.state]:
            raise ValueError(f"its {kind} has the unknown field {unknown[0]!r}")
        sizes: dict[str, int] = {}
        for name, field in self.state.items():
            if name not in state and field.required:
                raise ValueError(f"its {kind} lacks {name}")
            if name in state and not field.accepts(state[name], sizes):
                raise ValueError(f"its {kind} has {name} of the wrong type or shape")
        return {self.state[name].attribute or name: value for name, value in state.items()}


ESTIMATOR = Schema(
    "allow_reflection n_dim n_jobs",
    {
        "n_landmarks_": length("k"),
        "n_dim_": length("m"),
        "n_features_in_": length("features"),
        "feature_names_in_": labels("features").optional(),
        "coordinate_columns_": integers("k", "m").optional(),
    },
)
CLASSES = Schema("", {"classes_": labels("c")})
KERNEL = ESTIMATOR | Schema(
    "kernel degree coef0 size_weight orientation_weight up",
    {"gamma_": NUMBER.or_none(), "kernel_divisor_": NUMBER.or_none()},
)
