"""Reads the column names of a data frame as `read_landmarks` reads the header of a file."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from .header import SeveralSetsError, lone_axes, refuse_renamed_repeats, wide_layout
from .spelling import listing, option

if TYPE_CHECKING:  # So that arrays.py can import this module.
    from .arrays import Indices


def coordinate_columns(
    names: Iterable[object], n_dim: int | None, name: str = "X"
) -> "Indices | None":
    """The (k, m) positions of the coordinates among columns that hold a row for each specimen.

    Other columns, such as ids and visibilities, are not among them. The result is None if the names
    say nothing about landmarks and axes: 0, 1, 2, …, a transformer's features, or just x and y.
    The levels of a name that is a tuple are read as one heading.

    Raises
    ------
    ValueError
        If the names contradict `n_dim`, lack an axis, or leave in doubt which are landmarks.
    """
    header = ["_".join(map(str, n)) if isinstance(n, tuple) else str(n).strip() for n in names]
    try:
        layout = wide_layout(header)
        if layout is None:
            return None
        if axes := lone_axes(header):
            refuse_renamed_repeats(header, layout, axes)
    except SeveralSetsError as error:
        raise ValueError(f"{name}: {error}; pass the columns of one.") from None
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    if layout.left_out:
        raise ValueError(
            f"{name}: the columns {listing(layout.left_out)} are not named like the other "
            "landmarks; rename them, or drop them if they are none."
        )
    m = layout.m or n_dim
    if m is None:
        return None
    if n_dim not in (None, m) or len(layout.columns) % m:
        examples = listing([header[column] for column in layout.columns])
        seen = f"{m} axes" if layout.m else f"{len(layout.columns)} coordinates"
        raise ValueError(
            f"{name}: the columns {examples} name {seen}, but {option('n_dim', n_dim)}."
        )
    return np.array(layout.columns, dtype=np.intp).reshape(-1, m)
