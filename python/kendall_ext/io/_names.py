"""Landmark names: which only count, and whether two lists describe the same order."""

import re
from collections.abc import Sequence

from ._landmarks import quoted

_DIGITS = "0123456789"


def split_number(name: str) -> tuple[str, int | None]:
    """("lm", 7) for LM07. A name that does not end in a number has None."""
    prefix = name.rstrip(_DIGITS)
    if not 0 < len(name) - len(prefix) < 10:
        return name, None
    return prefix.lower(), int(name[len(prefix) :])


def numbering(names: Sequence[str]) -> list[int] | None:
    """The numbers of names that differ in nothing but a last number, such as F-1, F-2."""
    parts = [split_number(name) for name in names]
    found = [number for prefix, number in parts if number is not None and prefix == parts[0][0]]
    return found if found and len(found) == len(names) else None


def arrange(names: Sequence[str]) -> tuple[list[int], tuple[str, ...] | None]:
    """The order of a table's landmarks, and their names unless they only count from 0 or 1."""
    numbers = numbering(names)
    if numbers is None:
        return list(range(len(names))), tuple(names)
    order = sorted(range(len(names)), key=numbers.__getitem__)
    ascending = sorted(numbers)
    if len(set(numbers)) < len(numbers):
        twice = next(i for i in range(1, len(order)) if ascending[i] == ascending[i - 1])
        first, second = names[order[twice - 1]], names[order[twice]]
        raise ValueError(
            f"{quoted(first)} and {quoted(second)} are one landmark; spell it one way."
        )
    counts = ascending[0] <= 1 and ascending[-1] - ascending[0] == len(numbers) - 1
    return order, None if counts else tuple(names[i] for i in order)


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
            return f"landmark {index} is {quoted(names[index])}, not {quoted(reference[index])}"
    return None
