"""TPS files that both `read_landmarks` and geomorph's `readland.tps` read rightly.

geomorph does not parse keys. It drops every line that holds "COMMENT=" and opens a specimen at
every line that holds "LM=", both in any letter case. It then takes the id, the image and the scale
from the first line of the specimen that holds "ID", "IMAGE" or "SCALE" in capitals, anywhere.
The order and spelling of the lines below put the right line first, and the rest is refused.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from .._core import format_rows
from .._support.arrays import Floats
from ._cells import cell_texts
from ._landmarks import Landmarks, quoted
from ._tps import TEXT_KEYS, is_named_by_images

_STRUCTURE = ("lm", "lm3", "id", "scale", "curves", "outlines", "points", "comments")
_KEY = re.compile(r"[^=#'\"][^=]*")
_MOST_COLUMNS = 199  # The reader keeps 200 keys, and ID= is one.

# A blank after such a key hides it from a search for "LM=" or "ID=": `culm =3`, `siteID =7`.
_ENDS_IN_KEYWORD = re.compile(r".(?i:lm3?|id|image|scale|curves|points)$")
# What geomorph would act on inside a value. It drops a comment before it looks there.
_OPENS_SPECIMEN = "(?i:lm3?=)"
_MISREAD = {
    "ID": re.compile(f"{_OPENS_SPECIMEN}|(?i:comment=)|ID="),
    "IMAGE": re.compile(f"{_OPENS_SPECIMEN}|(?i:comment=)|IMAGE="),
    "COMMENT": None,
}
# A scale of 1 for geomorph and a comment for us. A real SCALE=1 would claim that the coordinates
# are calibrated, and pixels would then stack silently with another file's millimetres.
_NO_SCALE = "#SCALE=1\n"


def tps_text(data: Landmarks) -> str:
    """The file's content. Its coordinates and texts have passed the checks of every format."""
    if is_named_by_images(data):
        raise ValueError("ids that are repeated numbers read as a counter; make them different.")
    _check_blocks(data)
    fields = _fields(data)
    starts = {key: f"{key} =" if _ENDS_IN_KEYWORD.search(key) else f"{key}=" for key in fields}
    records = []
    for index, cells in enumerate(zip(*fields.values(), strict=True)):
        lines = {key: f"{starts[key]}{cell}\n" for key, cell in zip(fields, cells, strict=True)}
        records += [*_blocks(data, index), _in_safe_order(lines)]
    return "".join(records)


def _fields(data: Landmarks) -> dict[str, list[str]]:
    """Each key with its value for every specimen."""
    if len(data.table) > _MOST_COLUMNS:
        raise ValueError(
            f"TPS holds {_MOST_COLUMNS} columns, not {len(data.table)}; write CSV instead."
        )
    fields = {"ID": data.ids.tolist()}
    for name, column in data.table.items():
        lower = name.lower()
        if lower in _STRUCTURE or lower in map(str.lower, fields) or not _KEY.fullmatch(name):
            raise ValueError(f"the column {quoted(name)} cannot be a TPS key; rename it.")
        if lower in TEXT_KEYS:
            fields[name.upper()] = [str(v) if v == v and v is not None else "" for v in column]
        else:
            fields[name] = cell_texts(column, typed=True)
    for key, cells in fields.items():
        pattern = _MISREAD.get(key, re.compile(_OPENS_SPECIMEN))
        if pattern and (found := next(filter(None, map(pattern.search, cells)), None)):
            raise ValueError(
                f"geomorph would take {quoted(found[0])} in the {quoted(key)} value "
                f"{quoted(found.string)} for a key; put a blank before the =, or write CSV instead."
            )
    return fields


def _in_safe_order(lines: dict[str, str]) -> str:
    """A specimen's lines by key, so that geomorph meets each real key before its mentions."""
    mentions_scale = any("SCALE" in line for key, line in lines.items() if key != "COMMENT")
    name, image = lines.pop("ID"), lines.pop("IMAGE", "")
    if "ID" in image and "IMAGE" in name:
        raise ValueError(
            f"geomorph would mix up {quoted(name.strip())} and {quoted(image.strip())}; write "
            "'IMAGE' in that id in lower case, or write CSV instead."
        )
    text = (name + image if "ID" in image else image + name) + "".join(lines.values())
    return _NO_SCALE + text if mentions_scale else text


def _check_blocks(data: Landmarks) -> None:
    n, k, m = data.coords.shape
    if any(isinstance(curve, list) for curve in data.curves):
        raise ValueError(
            "TPS cannot hold resampled or reordered curves; set data.curves = () to write their "
            "points as landmarks."
        )
    if data.curves:
        bounds = [data.curves[0][0], *(stop for _, stop in data.curves)]
        in_a_row = list(pairwise(bounds)) == list(map(tuple, data.curves))
        if not in_a_row or bounds != sorted(bounds) or bounds[0] < 0 or bounds[-1] != k:
            raise ValueError(
                f"the curves must follow one another and end at point {k}; correct them."
            )
        if any(data.outlines.values()):
            raise ValueError(
                "geomorph would take the outlines for more curve points; set data.outlines = {} "
                "to leave them out, or data.curves = () to write the curve points as landmarks."
            )
    for index, outlines in data.outlines.items():
        if index not in range(n) or any(
            np.shape(points)[1:] != (m,) or np.isinf(points).any() for points in outlines
        ):
            raise ValueError(
                f"outlines[{index}] must belong to a specimen and hold finite arrays of shape "
                f"(points, {m}); correct it."
            )


def _blocks(data: Landmarks, index: int) -> Iterator[str]:
    """A specimen's landmarks, curves and outlines. A missing point is NA on every axis."""
    points = data.coords[index]
    landmarks = points[: data.curves[0][0]] if data.curves else points
    yield f"{'LM3' if points.shape[1] == 3 else 'LM'}={_block(landmarks)}"
    curves = [points[start:stop] for start, stop in data.curves]
    for key, blocks in (("CURVES", curves), ("OUTLINES", data.outlines.get(index))):
        if blocks:
            yield f"{key}={len(blocks)}\n"
            yield from (f"POINTS={_block(block)}" for block in blocks)


def _block(points: Floats) -> str:
    return f"{len(points)}\n{format_rows(points, ' ')}"
