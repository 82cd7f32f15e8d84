"""Which columns of a table hold the ids and the coordinates: by heading, or as the caller says."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import chain

from .._support.header import (
    LANDMARK_NAMES,
    SeveralSetsError,
    Wide,
    key,
    lone_axes,
    refuse_renamed_repeats,
    wide_layout,
)
from .._support.spelling import listing, option, position
from ._source import ColumnChoice

# In order of preference, as `key` spells them.
SPECIMEN_NAMES = (
    *("specimenid", "specimen", "specimenname", "specimenno", "specimennumber"),
    *("individualid", "individual", "ind", "indiv", "catalognumber", "catalogno"),
    *("sampleid", "sample", "subjectid", "subject"),
)
ID_NAMES = ("id", *SPECIMEN_NAMES, "name", "imageid", "imagename", "image", "filename", "file")


@dataclass
class Long:
    """A table with a row for each landmark."""

    columns: list[int]  # x, y and perhaps z.
    system: str | None = None  # Slicer's coordinate system.


def find_column(keys: Sequence[str], names: Sequence[str]) -> int | None:
    """The column of the first of `names` that is there."""
    found = next(filter(set(keys).__contains__, names), None)
    return None if found is None else keys.index(found)


def chosen_column(header: Sequence[str], name: str, keyword: str) -> int:
    """The column that the caller names."""
    if name in header:
        return header.index(name)
    index = find_column([key(heading) for heading in header], [key(name)])
    if index is None:
        raise ValueError(f"{option(keyword, name)} is none of the columns {listing(header)}.")
    return index


def chosen_columns(header: Sequence[str], choices: Sequence[ColumnChoice]) -> list[int]:
    """The positions that ``columns=`` names, in its order."""
    columns: list[int] = []
    for choice in choices:
        found = _matches(header, choice)
        if not found:
            shown = choice.pattern if isinstance(choice, re.Pattern) else choice
            shown = position(shown) if isinstance(shown, int) else shown
            raise ValueError(
                f"{option('columns', shown)} does not fit the {len(header)} columns, which count "
                f"from {position(0)}" + (f": {listing(header)}." if any(header) else ".")
            )
        columns += found
    if len(set(columns)) < len(columns):
        raise ValueError(f"{option('columns')} names a column twice.")
    return columns


def _matches(header: Sequence[str], choice: ColumnChoice) -> Sequence[int]:
    everything = range(len(header))
    if isinstance(choice, slice):
        return everything[choice]
    if isinstance(choice, int):
        return [everything[choice]] if -len(header) <= choice < len(header) else []
    if isinstance(choice, range):
        return choice if choice and choice[0] in everything and choice[-1] in everything else []
    if isinstance(choice, re.Pattern):
        return [column for column in everything if choice.search(header[column])]
    if choice in header:
        return [header.index(choice)]
    lower, wanted = [heading.casefold() for heading in header], choice.strip().casefold()
    first, _, last = wanted.partition(":")
    if last and first in lower and last in lower:
        return range(lower.index(first), lower.index(last) + 1)
    return [c for c in everything if lower[c] == wanted or fnmatchcase(lower[c], wanted)]


def columns_advice(header: Sequence[str], columns: Sequence[int]) -> str:
    """The option that chooses these columns, or just its name if no short value does."""
    pattern = os.path.commonprefix([header[column] for column in columns]) + "*"  # noqa: RUF071
    if "," not in pattern and list(_matches(header, pattern)) == list(columns):
        return option("columns", pattern)
    span = range(min(columns), max(columns) + 1)
    return option("columns", span if len(span) == len(columns) else None)


def named_layout(header: Sequence[str], chosen: list[int] | None = None) -> Wide | Long | None:
    """The layout that the headings establish, among the `chosen` columns if any are."""
    try:
        wide = wide_layout(header, chosen)
    except SeveralSetsError as error:
        raise ValueError(
            f"{error}; choose one, as with {columns_advice(header, error.sets[0])}, or join them "
            f"with {columns_advice(header, sorted(chain(*error.sets)))}."
        ) from None
    if chosen is not None:
        wanted = set(chosen)
        if wide is None:
            return _long_layout([name if c in wanted else "" for c, name in enumerate(header)])
        wide.left_out = [header[c] for c in sorted(wanted - {*wide.columns, *wide.confidence})]
        return wide
    long = _long_layout(header)
    if wide is None or long is None:
        return wide or long
    if find_column([key(heading) for heading in header], LANDMARK_NAMES) is not None:
        return long
    refuse_renamed_repeats(header, wide, long.columns)
    return wide


def _long_layout(header: Sequence[str]) -> Long | None:
    lower = [heading.lower() for heading in header]
    if "label" in lower and "s" in lower:
        for system in ("lps", "ras"):
            if all(axis in lower for axis in system):
                return Long([lower.index(axis) for axis in system], system)
    axes = lone_axes(header)
    return Long(axes) if axes else None
