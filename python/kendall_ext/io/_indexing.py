"""Turns a choice of specimens or landmarks into positions, and carries curves through it."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._support.arrays import Indices
from .._support.spelling import quoted

# (start, stop), or the list of landmarks along the curve.
Curve = tuple[int, int] | list[int]


def is_single(key: object) -> bool:
    """Whether an index is one position or name, not a collection of them."""
    return isinstance(key, int | np.integer | str)


def positions(key: Any, size: int, names: Iterable[str], what: str) -> Indices:
    """The positions that a slice, a mask, or positions and names choose among `size` things."""
    if isinstance(key, slice):
        return np.arange(*key.indices(size))
    items = [key] if is_single(key) else key
    if getattr(getattr(items, "dtype", None), "kind", "O") not in "biu":
        items = list(items)
        if any(isinstance(item, str) for item in items):
            items = _look_up(items, names, what)
    index = np.asarray(items)
    if is_single(key) and len(index) > 1:
        raise KeyError(f"Several {what}s are called {quoted(key)}; a list of it chooses them all.")
    if index.dtype.kind == "b":
        if index.shape != (size,):
            raise IndexError(f"The mask has shape {index.shape}, but there are {size} {what}s.")
        return np.flatnonzero(index)
    if index.ndim != 1 or (index.size and index.dtype.kind not in "iu"):
        raise IndexError(f"Choose {what}s by a slice, a mask, or a list of positions or names.")
    if (outside := (index < -size) | (index >= size)).any():
        raise IndexError(f"There is no {what} {index[outside][0]} among {size}.")
    index = index.astype(np.intp)
    return np.where(index < 0, index + size, index)


def _look_up(items: list[Any], names: Iterable[str], what: str) -> list[Any]:
    places: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        places.setdefault(name, []).append(place)
    found: list[Any] = []
    for item in items:
        if isinstance(item, str) and item not in places:
            raise KeyError(f"No {what} is called {quoted(item)}.")
        found += places[item] if isinstance(item, str) else [item]
    return found


def curve_indices(curve: Curve) -> list[int]:
    return list(range(*curve) if isinstance(curve, tuple) else curve)


def renumber_curves(curves: Sequence[Curve], kept: list[int]) -> tuple[Curve, ...]:
    """The curves among the landmarks `kept`. One that is left with a single point is gone."""
    places = {old: new for new, old in enumerate(kept)}
    in_order = kept == sorted(places)
    result: list[Curve] = []
    for curve in curves:
        old = curve_indices(curve)
        closed = len(old) > 2 and old[0] == old[-1]
        new = [places[i] for i in old[: len(old) - closed] if i in places]
        if len(new) < 2:
            continue
        if isinstance(curve, tuple) and in_order:
            result.append((new[0], new[-1] + 1))
        else:
            result.append([*new, new[0]] if closed and len(new) > 2 else new)
    return tuple(result)
