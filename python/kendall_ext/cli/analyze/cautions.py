"""What the numbers of a linear model do not show by themselves."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..columns import column
from .study import Study

_MOST_UNITS = 0.75  # For each specimen. With more, few specimens share one.
_FEWEST_UNITS = 1.5  # For each level of a factor. With fewer, the column nearly repeats it.


def _count(*columns: NDArray[Any]) -> int:
    return len(set(zip(*(values.tolist() for values in columns), strict=True)))


def _is_within(units: NDArray[Any], values: NDArray[Any]) -> bool:
    """Whether each unit has one value."""
    return _count(units, values) == _count(units)


def unmodelled_units(study: Study) -> str | None:
    """A warning if a spare column, such as the lake, parts the levels of a tested variable."""
    data, design = study.data, study.design
    if study.arguments.tree:
        return None
    modelled = [data.table[name] for name in design.factors]
    if (groups := study.script["groups"]) is not None:
        modelled.append(np.asarray(groups))
    spare = [name for name in data.table if name not in design.variables]
    for name in sorted(spare, key=lambda name: -_count(data.table[name])):
        units, present = column(data, name, "--formula")
        count = _count(units)
        if not present.all() or not 2 < count <= _MOST_UNITS * len(data):
            continue
        # Unless it lies within a part of the design, it is no unit; if it holds one, it is covered.
        if any(_is_within(finer, units) for finer in modelled):
            continue
        for variable in design.variables:
            values = data.table[variable]
            is_factor = variable in design.factors
            if is_factor and count < _FEWEST_UNITS * _count(values):
                continue
            has_error_term = any(f is not values and _is_within(f, values) for f in modelled)
            if _is_within(units, values) and not has_error_term:
                return (
                    f"{variable} has one value in each of the {count} values of {name}, but the "
                    "test takes each specimen for independent evidence. If those of one "
                    f"{name} are related, give --group {name} or add it as a nested term."
                )
    return None


def unknown_unit(study: Study) -> str | None:
    data = study.data
    has_images = "image" in data.table and data.shape[2] == 2
    if data.units == "px" or (has_images and (data.scale is None or np.isnan(data.scale).all())):
        return (
            "The files state no scale, so sizes may be in pixels. Allometry then holds only if "
            "all images have one magnification."
        )
    return None
