"""3D Slicer's markups: .fcsv and .mrk.json. One file is one specimen, returned in LPS."""

import math
import re
from sys import float_info
from typing import Any

import numpy as np

from .. import _core
from .._support.arrays import Floats
from .._support.spelling import listing, option, position, quoted
from ._cells import numbers
from ._keypoints import objects
from ._landmarks import Landmarks
from ._source import Source

_SYSTEMS = {"0": "RAS", "RAS": "RAS", "1": "LPS", "LPS": "LPS"}
_COLUMNS = "id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID"
_SLICER_3_COLUMNS = "label,x,y,z,sel,vis"
_STATUS = 14  # The header does not list this field.
_DEFAULT_UNITS = "mm"
_ABSENT = [math.nan] * 3


def specimen(source: Source, points: Floats, labels: list[str], system: object) -> Landmarks:
    """One specimen from (k, 3) points in a coordinate system."""
    name = _SYSTEMS.get(str(system).upper())
    if name is None:
        raise ValueError(f"the coordinate system {quoted(system)} is unknown; save as LPS or RAS.")
    if len(points) == 0:
        raise ValueError("it has no control points.")
    if name == "RAS":
        points[:, :2] *= -1
    names = tuple(labels) if all(labels) else None
    return Landmarks(points[None], source.default_ids(1), {}, names, _DEFAULT_UNITS)


def _holds_a_point(line: str) -> bool:
    return bool(np.isfinite(numbers(re.split("[,;\t]", line))).sum() >= 3)


def _ends_within_quotes(row: str) -> bool:
    return ',"' in row and row.count('"') % 2 == 1


def read_fcsv(source: Source) -> Landmarks:
    # Some versions leave a CR in the middle of a row.
    lines = source.text.replace("\r", "" if "\n" in source.text.rstrip() else "\n").split("\n")
    settings: dict[str, str] = {}
    rows: list[tuple[int, str]] = []
    for number, line in enumerate(lines, 1):
        if line.lstrip(' "').startswith("#"):
            if not settings:  # What stands above the header is a title, unless it holds a point.
                rows = [row for row in rows if _holds_a_point(row[1])]
            key, _, value = line.partition("=")
            settings[key.strip('"# ').lower()] = value.strip('",;\t ')
        elif rows and _ends_within_quotes(rows[-1][1]) and not _holds_a_point(line):
            rows[-1] = rows[-1][0], f"{rows[-1][1]}\n{line}"
        elif line.strip(",;\t "):
            rows.append((number, line))

    modern = "markups fiducial file version" in settings
    columns = settings.get("columns", _COLUMNS if modern else _SLICER_3_COLUMNS).lower()
    separator = max(",;\t", key=columns.count)
    names = [name.strip('" ') for name in columns.split(separator)]
    if not {"x", "y", "z"} <= set(names):
        raise ValueError("the '# columns' line lacks x, y or z; save it again from Slicer.")
    if not settings and any(line.count(",") > 5 for _, line in rows):
        raise ValueError(
            "line 1: the # lines that give the coordinate system are absent; add them."
        )
    axes = [names.index(axis) for axis in "xyz"]

    points, labels, widest = [], [], 0
    for number, line in rows:
        cells = _core.next_row(line, 0, separator).cells
        widest = max(widest, len(cells))
        if len(cells) <= max(axes) + (widest > len(cells)):  # A short row may be cut within z.
            raise ValueError(f"line {number}: {quoted(line)} must have the fields {columns}.")
        cells += [""] * (max(len(names), _STATUS + 1) - len(cells))
        status = cells[_STATUS] if len(names) <= _STATUS + 2 else ""
        if status not in ("", "0", "1", "2", "3"):
            raise ValueError(
                f"line {number}: the status {quoted(status)} must be 0 to 3; put a label or "
                "description that holds a comma in quotes."
            )
        place = [cells[axis] for axis in axes]
        point = numbers(place).tolist() if status in ("", "2") else _ABSENT
        if math.inf in point:
            raise ValueError(f"line {number}: the position {listing(place)} must be numbers.")
        points.append(point)
        labels.append(cells[names.index("label")] if "label" in names else "")
    return specimen(source, np.array(points), labels, settings.get("coordinatesystem", "RAS"))


def read_markups(source: Source, document: dict[str, Any]) -> Landmarks:
    markups = objects(document, "markups")
    chosen = source.options.markup
    if not markups:
        raise ValueError("it has no markups.")
    if (len(markups) > 1 and chosen is None) or (chosen or 0) >= len(markups):
        kinds = listing([markup.get("name", markup.get("type")) for markup in markups])
        raise ValueError(
            f"it has the markups {kinds}; choose one with {option('markup', 0)} "
            f"to {len(markups) - 1}."
        )
    markup = markups[chosen or 0]
    controls = objects(markup, "controlPoints")
    points = np.array([_position(control, index) for index, control in enumerate(controls)])
    labels = [str(control.get("label") or "").strip() for control in controls]
    data = specimen(source, points, labels, markup.get("coordinateSystem", "LPS"))
    units = markup.get("coordinateUnits")
    if units:  # A name, or a code as [value, scheme, meaning].
        data.units = str(units[0] if isinstance(units, list) else units)
        data.units = data.units.replace("µ", "u").replace("μ", "u")
    return data


def _position(control: dict[str, Any], index: int) -> list[float]:
    status = str(control.get("positionStatus", "defined")).lower()
    if status in ("undefined", "missing", "preview"):
        return _ABSENT
    place = control.get("position")
    where = f"control point {position(index)} ({quoted(control.get('label', ''))})"
    if status != "defined":
        raise ValueError(f"{where} has the unknown positionStatus {quoted(status)}.")
    if not (
        isinstance(place, list)
        and len(place) == 3
        and all(type(value) in (int, float) and abs(value) <= float_info.max for value in place)
    ):
        raise ValueError(f"{where} needs a position of three numbers, not {quoted(place)}.")
    return [float(value) for value in place]
