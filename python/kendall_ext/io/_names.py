"""Landmark names: which only count, and whether two lists describe the same order."""

import re
from collections.abc import Sequence

from .._support.header import numbering
from .._support.spelling import position, quoted


def own_names(names: Sequence[str]) -> tuple[str, ...] | None:
    """The names of points in file order, unless some are empty or they only count from 0 or 1."""
    counts = numbering(names) in [list(range(first, first + len(names))) for first in (0, 1)]
    return tuple(names) if all(names) and not counts else None


def natural_key(name: str) -> list[tuple[str, int]]:
    """Sorts skull2 before skull10."""
    parts = re.findall(r"([^0-9]*)([0-9]*)", name.lower())
    return [(text, int(digits or -1)) for text, digits in parts]


def compare_names(names: Sequence[str] | None, reference: Sequence[str] | None) -> str | None:
    """Say how two lists of landmark names conflict.

    Letter case is ignored, and so is the prefix of names that are only numbered: 3D Slicer
    calls the first point ``skull1-1`` in one file and ``skull2-1`` in the next.

    Parameters
    ----------
    names, reference : sequence of str, or None

    Returns
    -------
    str or None
        A phrase about the first landmark that `reference` has at another place. None if there is
        no such landmark, or if either list is None.
    """
    if names is None or reference is None:
        return None
    ours, theirs = numbering(names), numbering(reference)
    keys: Sequence[object] = [name.casefold() for name in names]
    expected: Sequence[object] = [name.casefold() for name in reference]
    if ours and theirs:
        if ours == sorted(ours) and theirs == sorted(theirs):
            return None  # Slicer skips the numbers of deleted points.
        keys, expected = ours, theirs
    known = set(expected)
    for index, (key, other) in enumerate(zip(keys, expected, strict=False)):
        if key != other and key in known:
            found, wanted = quoted(names[index]), quoted(reference[index])
            return f"landmark {position(index)} is {found}, not {wanted}"
    return None
