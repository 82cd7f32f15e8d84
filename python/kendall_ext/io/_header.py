"""What the header of a table says about its columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ._landmarks import listing, quoted
from ._names import arrange, split_number

# In order of preference, as `key` spells them.
SPECIMEN_NAMES = (
    *("specimenid", "specimen", "specimenname", "specimenno", "specimennumber"),
    *("individualid", "individual", "ind", "indiv", "catalognumber", "catalogno"),
    *("sampleid", "sample", "subjectid", "subject"),
)
ID_NAMES = ("id", *SPECIMEN_NAMES, "name", "imageid", "imagename", "image", "filename", "file")
LANDMARK_NAMES = (
    *("landmark", "landmarkid", "landmarkname", "landmarkno", "landmarknumber", "landmarkindex"),
    *("lm", "lmid", "lmk", "point", "pointid", "pt", "coordid", "coord", "keypoint", "vertex"),
)

_PUNCTUATION = re.compile(r"[\W_]+")
_UNIT = r"(?: ?[(\[](?:[mcuµμ]?m|px|pixels?)[)\]]|[_.](?:[mcu]m|px))?"
_LONE_AXIS = re.compile(rf"(?:coord|pos|position)?[ _.]?([xyz])(?:[ _.]?coord)?{_UNIT}", re.I)
_MORPHOJ = re.compile(r"(raw|proc)[ _]?coord[ _]?([0-9]{1,9})", re.I)

# The ways to name a coordinate column. A table uses one of them.
_STYLES = [
    re.compile(pattern + _UNIT, re.S)
    for pattern in (
        r"(?P<axis>[xyzXYZ])[ _.-]?(?P<name>[0-9]+)",  # x1, X01
        r"(?P<axis>[xyzXYZ])\[(?P<name>.+)\]",  # x[any name]
        r"(?P<name>.*[^ _.:-])(?:[ _.:-]|(?<=[0-9])|(?<=[a-z])(?=[XYZ]))(?P<axis>[xyzXYZ])",
        r"(?P<axis>[xyzXYZ])[ _.-](?P<name>.+?)",  # x_nose
        r"(?P<prefix>.+[ _.-]|(?i:lm|coord))(?P<axis>[xyzXYZ])[ _.-]?(?P<name>[0-9]+)",  # raw_x1
    )
]
_LITERAL = 1
_LONGEST_HEADING = 300


# The x, y (and z) columns of a table with a row for each landmark, and Slicer's system if any.
Long = tuple[list[int], str | None]


@dataclass
class Wide:
    """A table with a row for each specimen."""

    columns: list[int]  # In the order x1, y1, (z1,) x2, ….
    m: int | None  # None if the header does not tell.
    names: tuple[str, ...] | None = None
    left_out: list[str] = field(default_factory=list)  # These look like coordinates too.


def key(heading: str) -> str:
    """A heading without its letter case and punctuation."""
    return _PUNCTUATION.sub("", heading).lower()


def find_column(keys: Sequence[str], names: Sequence[str]) -> int | None:
    """The column of the first of `names` that is there."""
    return next((keys.index(name) for name in names if name in keys), None)


def chosen_column(header: Sequence[str], name: str, option: str) -> int:
    """The column that the caller names."""
    if name in header:
        return header.index(name)
    index = find_column([key(heading) for heading in header], [key(name)])
    if index is None:
        raise ValueError(f"{option}={quoted(name)} is none of the columns {listing(header)}.")
    return index


def layouts(header: Sequence[str]) -> tuple[Wide | None, Long | None]:
    """The header as that of a wide table or of a long one. At most one is not None."""
    wide, long = wide_layout(header), _long_layout(header)
    if wide is None or long is None:
        return wide, long
    if find_column([key(heading) for heading in header], LANDMARK_NAMES) is not None:
        return None, long
    if max(long[0]) + 1 == min(wide.columns):  # Data frames rename repeats as x, y, x.1, y.1.
        raise ValueError(
            f"the columns {listing([header[column] for column in long[0]])} may be a landmark; "
            "number them like the others, or rename them."
        )
    return wide, None


def _long_layout(header: Sequence[str]) -> Long | None:
    lower = [heading.lower() for heading in header]
    if "label" in lower and "s" in lower:
        for system in ("lps", "ras"):
            if all(axis in lower for axis in system):
                return [lower.index(axis) for axis in system], system
    found = [
        (match[1], index)
        for index, match in enumerate(map(_LONE_AXIS.fullmatch, lower))
        if match is not None
    ]
    axes = dict(found)
    if "x" not in axes or "y" not in axes:
        return None
    if len(axes) < len(found):
        raise ValueError("an axis has several columns; number them as x1, y1, x2, y2.")
    return [axes[axis] for axis in "xyz" if axis in axes], None


def wide_layout(header: Sequence[str]) -> Wide | None:
    """The coordinate columns, if the header names those of at least two landmarks."""
    groups: dict[tuple[int, str], list[tuple[str, str, int]]] = {}
    for column, heading in enumerate(header):
        for style, pattern in enumerate(_STYLES if len(heading) <= _LONGEST_HEADING else ()):
            if match := pattern.fullmatch(heading):
                prefix = match["prefix"].lower() if pattern.groups == 3 else ""
                cell = (match["name"], match["axis"].lower(), column)
                groups.setdefault((style, prefix), []).append(cell)
                break
    usable = [
        (style, cells)
        for (style, _), cells in groups.items()
        if len(cells) >= 4 and {"x", "y"} <= {axis for _, axis, _ in cells}
    ]
    if not usable:
        return _morphoj_layout(header)
    if len(usable) > 1:
        examples = listing([header[cells[0][2]] for _, cells in usable])
        raise ValueError(f"there are several sets of coordinates ({examples}); keep one.")
    style, cells = usable[0]

    landmarks: dict[str, dict[str, int]] = {}
    spellings: dict[str, str] = {}
    for name, axis, column in cells:
        name = name if style == _LITERAL else spellings.setdefault(name.lower(), name)
        if landmarks.setdefault(name, {}).setdefault(axis, column) != column:
            raise ValueError(f"the column {quoted(header[column])} comes twice; rename one.")
    names = list(landmarks)
    # A whole landmark that is named in another style than the rest.
    others = [found for found in groups.values() if found is not cells]
    left_out = [
        header[c] for found in others if {"x", "y"} <= {a for _, a, _ in found} for _, _, c in found
    ]
    if style > _LITERAL:
        for name in _strays(names):
            left_out += [header[column] for column in landmarks.pop(name).values()]
        names = list(landmarks)

    axes = "xyz" if any("z" in columns for columns in landmarks.values()) else "xy"
    for name, columns in landmarks.items():
        if len(columns) < len(axes):
            raise ValueError(
                f"landmark {quoted(name)} has no {min(set(axes) - set(columns))} column; add it, "
                f"or rename {quoted(header[min(columns.values())])} if that is no coordinate."
            )
    order, kept = (range(len(names)), tuple(names)) if style == _LITERAL else arrange(names)
    return Wide(
        [landmarks[names[i]][axis] for i in order for axis in axes], len(axes), kept, left_out
    )


def _strays(names: list[str]) -> list[str]:
    """Names such as utm in LM1, LM2, LM3, utm: the only ones outside a numbered series."""
    parts = [split_number(name) for name in names]
    series = Counter(prefix for prefix, number in parts if number is not None)
    if len(series) != 1 or series.total() < 3:
        return []
    if key(next(iter(series))) not in ("", "x", "l", *LANDMARK_NAMES):
        return []  # M1, M2, M3 may be molars among other named landmarks.
    return [name for name, (_, number) in zip(names, parts, strict=True) if number is None]


def _morphoj_layout(header: Sequence[str]) -> Wide | None:
    matches = [(_MORPHOJ.fullmatch(heading), column) for column, heading in enumerate(header)]
    for kind in ("raw", "proc"):
        found = sorted((int(m[2]), column) for m, column in matches if m and m[1].lower() == kind)
        if len(found) >= 4:
            if [number for number, _ in found] != list(range(1, len(found) + 1)):
                raise ValueError(f"the {kind.title()}Coord columns must count 1, 2, 3, … in full.")
            return Wide([column for _, column in found], None)
    return None
