"""StereoMorph's shape files: one specimen each, as tagged matrices that are not quite XML."""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from .._support.arrays import Floats
from .._support.spelling import listing, quoted
from ._cells import numbers
from ._landmarks import Landmarks
from ._source import Source, Trace

PIXELS = "px"

_TAG = re.compile(r"<(/?)([^<>=]+?)((?:\s+[\w.]+=[^\s<>]*)*+)\s*>")
_LONGEST_TAG = 500  # Bounds the time that the pattern takes.
# Reconstructed in 3-D, scaled in 2-D, and as digitised: the first that the file has is read.
_KINDS = ("", ".scaled", ".pixel")


@dataclass
class Element:
    line: int
    name: str
    attributes: dict[str, str] = field(default_factory=dict)
    rows: list[tuple[int, str]] = field(default_factory=list)
    children: list["Element"] = field(default_factory=list)


def read_stereomorph(source: Source) -> Landmarks:
    parts = {element.name.lower(): element for element in _parse(source).children}
    if any(parts[name].children for name in parts if name.startswith("landmarks")):
        raise ValueError(
            "it holds StereoMorph's separate camera views; read the 3-D file that "
            "reconstructStereoSets makes from them."
        )
    parts = {name: part for name, part in parts.items() if part.rows or part.children}
    kind = next((k for k in _KINDS if {f"landmarks{k}", f"curves{k}"} & parts.keys()), None)
    if kind is None:
        return Landmarks(np.empty((0, 0, 2)), source.default_ids(0))
    names: list[str] = []
    points = None
    if f"landmarks{kind}" in parts:
        names, points = _matrix(source, parts[f"landmarks{kind}"])
        if len(set(names)) < len(names):
            twice = [name for name, count in Counter(names).items() if count > 1]
            raise ValueError(f"the landmark {listing(twice)} comes twice; keep one.")
    for curve in parts[f"curves{kind}"].children if f"curves{kind}" in parts else ():
        if curve.rows:
            trace = _matrix(source, curve)[1]
            points = trace[:0] if points is None else points
            if trace.shape[1] != points.shape[1]:
                raise ValueError(
                    f"line {curve.line}: the curve has another dimension than the rest."
                )
            source.traces.append(Trace(0, curve.name, trace, between_landmarks=True))
    if points is None:
        return Landmarks(np.empty((0, 0, 2)), source.default_ids(0))
    units = next((text for _, text in parts.get("scaling.units", Element(0, "")).rows), None)
    units = PIXELS if kind == ".pixel" else None if units == "NA" else units
    return Landmarks(points[None], source.default_ids(1), {}, tuple(names) or None, units)


def _parse(source: Source) -> Element:
    """The tree below <shapes>. A tag starts its line; a value and the closing tag may follow."""
    path: list[Element] = []
    for number, line in enumerate(source.lines(), 1):
        line = line.strip('",;\t ')
        while tag := _TAG.match(line, 0, _LONGEST_TAG):
            name = tag[2].strip()
            if not tag[1] and (path or name.lower() == "shapes"):
                pairs = (pair.lower().partition("=") for pair in tag[3].split())
                element = Element(number, name, {key: value for key, _, value in pairs})
                if path:
                    path[-1].children.append(element)
                path.append(element)
            elif path:
                closed = path.pop()
                if closed.name.lower() != name.lower():
                    raise ValueError(f"line {number}: <{closed.name}> is not closed; restore it.")
                if not path:
                    return closed
            value, bracket, rest = line[tag.end() :].partition("<")
            if path and value.strip():
                path[-1].rows.append((number, value.strip()))
            line = bracket + rest
        if path and line:
            path[-1].rows.append((number, line))
    raise ValueError("it lacks its closing </shapes>, so it is cut short; restore it.")


def _matrix(source: Source, element: Element) -> tuple[list[str], Floats]:
    """The row names, if there are any, and the points."""
    attributes, where = element.attributes, f"line {element.line}: <{element.name}>"
    rows = element.rows[attributes.get("colnames") == "true" :]
    if attributes.get("type") == "array" or not rows:
        raise ValueError(f"{where} is no matrix of points; save one specimen or frame a file.")
    if attributes.get("nrow", str(len(rows))) != str(len(rows)):
        raise ValueError(f"{where} declares {attributes['nrow']} rows, but has {len(rows)}.")
    named = attributes.get("rownames") == "true"
    separator = next((mark for mark in "\t;," if mark in rows[0][1]), None)
    table = [[cell.strip('" ') for cell in line.split(separator)] for _, line in rows]
    m = len(table[0]) - named
    for (number, line), cells in zip(rows, table, strict=True):
        if m not in (2, 3) or len(cells) != m + named:
            raise ValueError(
                f"line {number}: {quoted(line)} needs 2 or 3 numbers, like the others."
            )
    points = numbers([cell for cells in table for cell in cells[named:]], source.options.decimal)
    if np.isinf(points).any():
        number, line = rows[np.argmax(np.isinf(points)) // m]
        raise ValueError(
            f"line {number}: {quoted(line)} must hold numbers, or NA if it is missing."
        )
    return [cells[0] for cells in table] if named else [], points.reshape(-1, m)
