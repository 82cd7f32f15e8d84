"""TPS files. The core scans them; scales are applied once all files are stacked."""

import re
from itertools import accumulate, pairwise

import numpy as np

from .. import _core
from .._support.arrays import Floats
from .._support.spelling import option, position, quoted
from ._cells import typed_column
from ._landmarks import Landmarks, coded_landmarks, text_array
from ._source import Source, Trace

TEXT_KEYS = ("image", "comment", "variables")

_TAIL = 400  # Characters: enough for the numbers that show the usual decimals.
_FEWEST_ALIKE = 8  # By chance, fewer numbers may have equally many decimals.
_ROW = re.compile(r"[-+0-9., \t]+")


def read_tps(source: Source) -> Landmarks:
    file = _core.scan_tps(source.text)
    _refuse_lost_decimals(source)
    scale = file.scales
    n, m = len(scale), file.m
    fields = [(field.key, field.name, field.values) for field in file.fields]
    values = {key: cells for key, _, cells in fields}
    ids = values.get("id", [""] * n)
    for key in ("lm", "image"):
        if key in values and not all(ids):
            ids = [name or other for name, other in zip(ids, values[key], strict=True)]
    if not all(ids):
        ids = [name or other for name, other in zip(ids, source.default_ids(n), strict=True)]

    data = Landmarks(_with_gaps(source, file.coords.reshape(n, file.k, m)), text_array(ids))
    for key, name, cells in fields:
        if key in TEXT_KEYS:
            data.table[key] = text_array(cells)
        elif key == "lm":
            if cells != ids:
                data.table["name"] = text_array(cells)
        elif key != "id":
            data.table[name] = typed_column(cells)
    if not np.isnan(scale).all():
        data.scale = scale
    curves, data.outlines = file.curves, _blocks(file.outlines, m)
    if source.options.curve_points is not None:
        _keep_traces(source, data, _blocks(curves, m), "curve")
        _keep_traces(source, data, data.outlines, "outline")
    elif any(curves.sizes):
        _append_curves(source, data, curves)
    elif file.k == 0:
        raise ValueError(
            "the specimens have only outlines, which are no landmarks as they stand; resample "
            f"them, as with {option('curve_points', 50)}."
        )
    return data


def _with_gaps(source: Source, coords: Floats) -> Floats:
    # Pixels are rarely negative, and the minimum is found faster than the code. It may be NaN.
    if source.options.minus_one_missing and not coords.min(initial=0) > -1:
        coords[coded_landmarks(coords, -1)] = np.nan
    return coords


def _blocks(traces: _core.TpsTraces, m: int) -> dict[int, list[Floats]]:
    """The curves or outlines of each specimen that has any."""
    blocks: dict[int, list[Floats]] = {}
    if owners := traces.owners:
        points, bounds = traces.points.reshape(-1, m), pairwise(accumulate(traces.sizes, initial=0))
        for owner, (start, stop) in zip(owners, bounds, strict=True):
            blocks.setdefault(owner, []).append(points[start:stop])
    return blocks


def _keep_traces(
    source: Source, data: Landmarks, blocks: dict[int, list[Floats]], kind: str
) -> None:
    most = max(map(len, blocks.values()), default=0)
    for owner, own in blocks.items():
        if len(own) < most:
            raise ValueError(
                f"specimen {quoted(data.ids[owner])} has {len(own)} of the {most} {kind}s, and it "
                "is unclear which; write an absent one as POINTS=0."
            )
        for index, points in enumerate(own):
            points = _with_gaps(source, points[None].copy())[0]
            source.traces.append(Trace(owner, f"{kind} {position(index)}", points, kind != "curve"))


def _append_curves(source: Source, data: Landmarks, curves: _core.TpsTraces) -> None:
    """Curve points follow the landmarks as they are, if every specimen has the same counts."""
    n, k, m = data.shape
    sizes: list[list[int]] = [[] for _ in range(n)]
    for owner, size in zip(curves.owners, curves.sizes, strict=True):
        sizes[owner].append(size)
    for name, own in zip(data.ids, sizes, strict=True):
        if own != sizes[0]:
            found, first = ("+".join(map(str, each[:30])) or "0" for each in (own, sizes[0]))
            raise ValueError(
                f"specimen {quoted(name)} has curves of {found} points, but the first has {first}; "
                f"resample them, as with {option('curve_points', 20)}."
            )
    points = _with_gaps(source, curves.points.reshape(n, -1, m))
    data.coords = np.concatenate([data.coords, points], axis=1)
    data.curves = tuple(pairwise(accumulate(sizes[0], initial=k)))


def _refuse_lost_decimals(source: Source) -> None:
    """A last number that has no line end and fewer decimals than all before it is cut short."""
    if source.text[-1] not in "0123456789.,":
        return
    lines = source.text[-_TAIL:].splitlines()[1:]
    if not lines or not _ROW.fullmatch(lines[-1]):
        return
    cells = [cell for line in lines if _ROW.fullmatch(line) for cell in line.split()]
    *usual, last = (len(cell.replace(",", ".").partition(".")[2]) for cell in cells)
    if len(usual) >= _FEWEST_ALIKE and len(set(usual)) == 1 and last < usual[0]:
        raise ValueError(
            f"{source.line(len(source.text.encode()))}: {quoted(cells[-1])} has fewer decimals "
            "than the numbers before it, so the file seems cut short; restore it, or end the line "
            "if it is whole."
        )


def is_named_by_images(data: Landmarks) -> bool:
    """Whether ID= is a counter that restarts, while IMAGE= says which specimen a record is."""
    if "image" not in data.table:
        return False
    ids = data.ids.tolist()
    if not all(map(str.isdecimal, ids)) or len(set(ids)) == len(ids):
        return False
    images = set(data.table["image"].tolist())
    if "" in images or len(images) == 1:
        return False
    # Replicates repeat an image, so the images may be fewer than the counter's values.
    counts = all(b in ("0", "1") or float(b) == float(a) + 1 for a, b in pairwise(ids))
    return counts or len(images) >= len(set(ids))
