"""Finds the axes and landmarks in column names, for files and for data frames."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import itemgetter

from .spelling import listing, quoted

# In order of preference, as `key` spells them.
LANDMARK_NAMES = (
    *("landmark", "landmarkid", "landmarkname", "landmarkno", "landmarknumber", "landmarkindex"),
    *("lm", "lmid", "lmk", "point", "pointid", "pt", "coordid", "coord", "keypoint", "vertex"),
)
CONFIDENCE_NAMES = ("confidence", "likelihood", "visibility", "conf")
# These mean the same only beside each landmark: C1, C2, … elsewhere may be Fourier coefficients.
_VAGUE_CONFIDENCE_NAMES = ("vis", "score", "v", "c")

_PUNCTUATION = re.compile(r"[\W_]+")
_UNIT = r"(?: ?[(\[](?:[mcuµμ]?m|px|pixels?)[)\]]|[_.](?:[mcu]m|px))?"
_LONE_AXIS = re.compile(rf"(?:coord|pos|position)?[ _.]?([xyz])(?:[ _.]?coord)?{_UNIT}", re.I)
_MORPHOJ = re.compile(r"(raw|proc)[ _]?coord[ _]?([0-9]{1,9})", re.I)

# The ways to name a coordinate column. A set of coordinates uses one of them.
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
# Xnas and nasx. Year and sex fit these too, so they count only where nothing else names axes.
_JOINED_STYLES = [
    re.compile(pattern + _UNIT, re.S)
    for pattern in (r"(?P<axis>[xyzXYZ])(?P<name>.+?)", r"(?P<name>.+?)(?P<axis>[xyzXYZ])")
]
_FEWEST_JOINED = 3  # Two landmarks could be the xmin, ymin, xmax, ymax of a box.
_MOST_DIGITS = 9  # A longer number is a code, not a count.
_LONGEST_HEADING = 300  # Bounds the time that the patterns take.

# A coordinate column: its landmark, its axis, its position and its parsed heading.
Cell = tuple[str, str, int, re.Match[str]]
# The columns of each style and prefix.
Sets = dict[tuple[int, str], list[Cell]]


@dataclass
class Wide:
    """A table with a row for each specimen."""

    columns: list[int]  # In the order x1, y1, (z1,) x2, ….
    m: int | None  # None if the header does not tell.
    names: tuple[str, ...] | None = None
    left_out: list[str] = field(default_factory=list)  # These look like coordinates too.
    confidence: list[int] = field(default_factory=list)  # One column for each landmark, or none.


class SeveralSetsError(ValueError):
    """The header names more than one set of coordinates. `sets` has the columns of each."""

    def __init__(self, message: str, sets: Sequence[list[int]] = ()) -> None:
        super().__init__(message)
        self.sets = sets


def key(heading: str) -> str:
    """A heading without its letter case and punctuation."""
    return (heading if heading.isalnum() else _PUNCTUATION.sub("", heading)).lower()


def split_number(name: str) -> tuple[str, int | None]:
    """("lm", 7) for LM07. A name that does not end in a number has None."""
    prefix = name.rstrip("0123456789")
    if not 0 < len(name) - len(prefix) <= _MOST_DIGITS:
        return name, None
    return prefix.lower(), int(name[len(prefix) :])


def numbering(names: Sequence[str]) -> list[int] | None:
    """The numbers of names that differ in nothing but a last number, such as F-1, F-2."""
    if all(map(str.isdecimal, names)) and 0 < max(map(len, names), default=0) <= _MOST_DIGITS:
        return list(map(int, names))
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


def lone_axes(header: Sequence[str]) -> list[int] | None:
    """The columns called just x, y and perhaps z, as in a table with a row for each landmark."""
    matches = enumerate(map(_LONE_AXIS.fullmatch, header))
    found = [(match[1].lower(), column) for column, match in matches if match]
    axes = dict(found)
    if "x" not in axes or "y" not in axes:
        return None
    if len(axes) < len(found):
        raise ValueError("an axis has several columns; number them as x1, y1, x2, y2.")
    return [axes[axis] for axis in "xyz" if axis in axes]


def wide_layout(header: Sequence[str], chosen: Sequence[int] | None = None) -> Wide | None:
    """The coordinate columns, if the header names those of at least two landmarks.

    With `chosen`, only those columns count, and all their sets of coordinates are joined.
    """
    columns = range(len(header)) if chosen is None else chosen
    sets = _sets(header, columns, _STYLES)
    paired = {kind: cells for kind, cells in sets.items() if {"x", "y"} <= _axes(cells)}
    if chosen is not None and len(paired) > 1:
        cells = [(kind[1] + cell[0], *cell[1:]) for kind in paired for cell in paired[kind]]
        places = {column: place for place, column in enumerate(chosen)}
        return _assemble(header, sorted(cells, key=lambda cell: places[cell[2]]), sort=False)
    usable = [kind for kind, cells in paired.items() if len(cells) >= 4]
    if len(usable) > 1:
        found = [[cell[2] for cell in sets[kind]] for kind in usable]
        examples = listing([header[columns[0]] for columns in found])
        raise SeveralSetsError(f"there are several sets of coordinates ({examples})", found)
    if not usable:
        return _other_layout(header, columns, sets)

    style, cells = usable[0][0], paired.pop(usable[0])
    strays = _strays(cells) if style > _LITERAL and chosen is None else set()
    kept = [cell for cell in cells if cell[0] not in strays] if strays else cells
    layout = _assemble(header, kept, sort=style != _LITERAL)
    layout.left_out = [header[cell[2]] for found in paired.values() for cell in found]
    if strays:
        layout.left_out += [header[cell[2]] for cell in cells if cell[0] in strays]
    return layout


def _axes(cells: list[Cell]) -> set[str]:
    return set(map(itemgetter(1), cells))


def _sets(header: Sequence[str], columns: Sequence[int], styles: list[re.Pattern[str]]) -> Sets:
    sets: Sets = {}
    for column in columns:
        heading = header[column]
        for style, pattern in enumerate(styles if len(heading) <= _LONGEST_HEADING else ()):
            if match := pattern.fullmatch(heading):
                prefix = match["prefix"].lower() if pattern.groups == 3 else ""
                cell = (match["name"], match["axis"].lower(), column, match)
                sets.setdefault((style, prefix), []).append(cell)
                break
    return sets


def _assemble(header: Sequence[str], cells: list[Cell], *, sort: bool) -> Wide:
    """Put columns together as landmarks. Without `sort`, names keep their order and case."""
    landmarks: dict[str, dict[str, Cell]] = {}
    spellings: dict[str, str] = {}
    for cell in cells:
        name = spellings.setdefault(cell[0].lower(), cell[0]) if sort else cell[0]
        if landmarks.setdefault(name, {}).setdefault(cell[1], cell) is not cell:
            raise ValueError(f"the column {quoted(header[cell[2]])} comes twice; rename one.")
    axes = "xyz" if "z" in _axes(cells) else "xy"
    for name, found in landmarks.items():
        if len(found) < len(axes):
            first = header[next(iter(found.values()))[2]]
            raise ValueError(
                f"landmark {quoted(name)} has no {min(set(axes) - set(found))} column; add it, "
                f"or rename {quoted(first)} if that is no coordinate."
            )
    names = list(landmarks)
    order, kept = arrange(names) if sort else (range(len(names)), tuple(names))
    ordered = [landmarks[names[i]] for i in order]
    layout = Wide([found[axis][2] for found in ordered for axis in axes], len(axes), kept)
    if len(header) >= len(cells) + len(names):
        layout.confidence = _confidence(header, [found["x"] for found in ordered])
    return layout


def _confidence(header: Sequence[str], cells: list[Cell]) -> list[int]:
    """The columns named like those of x, but with a word such as visibility for the axis."""
    columns = {key(heading): column for column, heading in enumerate(header)}
    around = [(key(m.string[: m.start("axis")]), key(m.string[m.end("axis") :])) for *_, m in cells]
    for word in (*CONFIDENCE_NAMES, *_VAGUE_CONFIDENCE_NAMES):
        names = [before + word + after for before, after in around]
        if len(set(names) & columns.keys()) == len(cells):
            found = [columns[name] for name in names]
            steps = [column - cell[2] for column, cell in zip(found, cells, strict=True)]
            if word in CONFIDENCE_NAMES or max(map(abs, steps)) <= len("xyz"):
                return found
    return []


def _strays(cells: list[Cell]) -> set[str]:
    """Names such as utm in LM1, LM2, LM3, utm: the only ones outside a numbered series."""
    parts = {cell[0]: split_number(cell[0].lower()) for cell in cells}
    series = Counter(prefix for prefix, number in set(parts.values()) if number is not None)
    if len(series) != 1 or series.total() < 3:
        return set()
    if key(next(iter(series))) not in ("", "x", "l", *LANDMARK_NAMES):
        return set()  # M1, M2, M3 may be molars among other named landmarks.
    return {name for name, (_, number) in parts.items() if number is None}


def _other_layout(header: Sequence[str], columns: Sequence[int], sets: Sets) -> Wide | None:
    """The layouts that count only if no usual style names both x and y."""
    if len(columns) < 4:
        return None
    if sum(header[column].lower() in ("x", "y") for column in columns) == 2:
        return None  # A long table. ImageJ writes XM, YM and XStart, YStart beside X and Y.
    matches = [(_MORPHOJ.fullmatch(header[column]), column) for column in columns]
    for kind in ("raw", "proc"):
        found = sorted((int(m[2]), column) for m, column in matches if m and m[1].lower() == kind)
        if len(found) >= 4:
            if [number for number, _ in found] != list(range(1, len(found) + 1)):
                raise ValueError(f"the {kind.title()}Coord columns must count 1, 2, 3, … in full.")
            return Wide([column for _, column in found], None)
    for style in _JOINED_STYLES:
        cells = _sets(header, columns, [style]).get((0, ""), [])
        counts = Counter(cell[0].lower() for cell in cells)
        whole = [cell for cell in cells if counts[cell[0].lower()] > 1]
        if len({cell[0].lower() for cell in whole}) >= _FEWEST_JOINED and len(_axes(whole)) > 1:
            layout = _assemble(header, whole, sort=True)
            # A misspelt pair leaves two single columns side by side.
            single = {cell[2]: cell[1] for cell in cells if counts[cell[0].lower()] == 1}
            pairs = [c for c, axis in single.items() if (axis, single.get(c + 1)) == ("x", "y")]
            inside = range(min(layout.columns), max(layout.columns) + 2)
            layout.left_out = [header[c + i] for c in pairs if c in inside for i in (0, 1)]
            return layout
    for cells in sets.values():
        if len(cells) >= 4 and len(_axes(cells)) > 1:
            return _assemble(header, cells, sort=True)  # It names the axis that is absent.
    return None


def refuse_renamed_repeats(header: Sequence[str], layout: Wide, axes: list[int]) -> None:
    """Data frames rename repeated headings as x, y, x.1, y.1, which hides the first landmark."""
    if max(axes) + 1 == min(layout.columns):
        raise ValueError(
            f"the columns {listing([header[column] for column in axes])} may be a landmark; "
            "number them like the others, or rename them."
        )
