"""Lists of one specimen's points: .pts of Landmark Editor and of face data sets, MeshLab's .pp."""

import re
from xml.etree import ElementTree

import numpy as np

from .._support.arrays import Floats
from .._support.spelling import position, quoted
from ._cells import count, numbers
from ._landmarks import Landmarks
from ._names import own_names
from ._source import Source, Trace

_PADDING = '",;\t '  # What a spreadsheet adds to a short line.
_VERSION = re.compile(r"version[:,;\s]+[0-9]", re.IGNORECASE)
_COUNT = re.compile(r"(n_points[:,;\s]*)?(.*)", re.IGNORECASE | re.DOTALL)
# Checkpoint writes C.1.01, and Landmark Editor C000-001.
_CURVE_POINT = re.compile(r"(C\.?[0-9]+)[.-][0-9]+")
_PICKED_POINTS = re.compile(r"<pickedpoints\b", re.IGNORECASE)


def read_pts(source: Source) -> Landmarks:
    """After the version and the count come rows of a name and x, y, z, or of x, y in braces."""
    lines = [(n, line.strip(_PADDING)) for n, line in enumerate(source.lines(), 1)]
    lines = [(number, line) for number, line in lines if line]
    start = max((i for i, (_, line) in enumerate(lines) if _VERSION.match(line)), default=-1) + 1
    if start == len(lines) or not (declared := _COUNT.fullmatch(lines[start][1])):
        raise ValueError("the number of points must follow the version; restore the file.")
    where, rows = f"line {lines[start][0]}", lines[start + 1 :]
    k, is_face = count(declared[2], f"{where}: the number of points"), bool(declared[1])
    if is_face:
        if [line for _, line in rows[:1] + rows[-1:]] != ["{", "}"]:
            raise ValueError(
                f"{where}: the points must stand between lines {{ and }}; restore them."
            )
        rows = rows[1:-1]
    if len(rows) != k:
        raise ValueError(
            f"{where}: it declares {k} points, but has {len(rows)}; correct the count."
        )

    names: list[str] = []
    points: list[list[float]] = []
    for number, line in rows:
        cells = re.sub(r'[;"]|,\s', " ", line).split()
        cells = cells if len(cells) > 1 else line.replace('"', "").split(",")
        name, cells = ([], cells) if is_face else (cells[:-3], cells[-3:])
        point = numbers(cells, source.options.decimal).tolist()
        m = len(points[0]) if points else len(point)
        if np.inf in point or len(point) != m or m not in (2, 3) or not (is_face or name):
            needed = "2 or 3 numbers, like the others" if is_face else "a name and 3 numbers"
            raise ValueError(f"line {number}: {quoted(line)} must be {needed}.")
        names.append(" ".join(name))
        points.append(point)
    coords = np.array(points)
    if source.options.curve_points is not None:
        fixed = _take_curves(source, names, coords)
        names, coords = [names[i] for i in fixed], coords[fixed]
    return Landmarks(coords[np.newaxis], source.default_ids(1), {}, own_names(names))


def has_curve_points(data: Landmarks) -> bool:
    return any(map(_CURVE_POINT.fullmatch, data.landmark_names or ()))


def _take_curves(source: Source, names: list[str], points: Floats) -> list[int]:
    """Adds the curves to the source's traces, and returns the positions of the other points."""
    rows: dict[str, list[int]] = {"": []}
    for index, name in enumerate(names):
        rows.setdefault(match[1] if (match := _CURVE_POINT.fullmatch(name)) else "", []).append(
            index
        )
    fixed = rows.pop("")
    for name, own in rows.items():
        trace = points[own]
        trace[(trace == source.options.missing).all(axis=1)] = np.nan
        source.traces.append(Trace(0, name, trace, between_landmarks=True))
    return fixed


def read_picked_points(source: Source) -> Landmarks:
    """A point that is not active was skipped, although it still has coordinates."""
    opening = _PICKED_POINTS.search(source.text)
    start = opening.start() if opening else 0
    # Without what precedes the root, the text can define no entities. Its lines keep their numbers.
    text = "\n" * source.text.count("\n", 0, start) + source.text[start:]
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise ValueError(
            f"line {error.position[0]}: damaged XML; save it again from MeshLab."
        ) from None
    names: list[str] = []
    points: list[Floats] = []
    for element in root:
        if element.tag.lower() == "point":
            fields = {name.lower(): value.strip() for name, value in element.items()}
            point = numbers([fields.get(axis, "?") for axis in "xyz"], source.options.decimal)
            if fields.get("active") == "0":
                point[:] = np.nan
            names.append(fields.get("name", ""))
            if np.isinf(point).any():
                raise ValueError(
                    f"point {position(len(points))} ({quoted(names[-1])}) needs numbers x, y and z."
                )
            points.append(point)
    if not points:
        raise ValueError("it has no points.")
    return Landmarks(np.array([points]), source.default_ids(1), {}, own_names(names))
