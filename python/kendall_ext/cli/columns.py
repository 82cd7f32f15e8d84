"""Finds the column of a file's table that a flag names."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..io import Landmarks
from .terminal import listed


def column_name(data: Landmarks, name: str, flag: str) -> str:
    """The name as the table spells it."""
    matches = [name] if name in data.table else []
    matches = matches or [key for key in data.table if key.casefold() == name.strip().casefold()]
    if len(matches) != 1:
        known = (
            f"the columns are {listed(list(data.table), 12)}" if data.table else "there are none"
        )
        raise ValueError(
            f"{flag}: no column is called '{name}'; {known}. --labels TABLE adds more."
        )
    return matches[0]


def column(data: Landmarks, name: str, flag: str) -> tuple[NDArray[Any], Any]:
    """A column, and where it has a value."""
    values = data.table[column_name(data, name, flag)]
    if values.dtype.kind != "f":
        return values, np.asarray(values != "" if values.dtype.kind in "UOT" else values == values)
    present = ~np.isnan(values)
    return np.array([f"{value:.15g}" for value in values]), present
