"""TPS files. The core scans them; scales are applied once all files are stacked."""

from itertools import accumulate, pairwise

import numpy as np

from .. import _core
from ._cells import typed_column
from ._landmarks import Landmarks, Source, coded_landmarks, text_array

TEXT_KEYS = ("image", "comment", "variables")


def read_tps(source: Source) -> Landmarks:
    coords, blocks, scale, fields, (points, owners, sizes) = _core.scan_tps(source.text)
    n, _, m = coords.shape
    if source.options.minus_one_missing:
        coords[coded_landmarks(coords, -1)] = np.nan

    values = {key: cells for key, _, cells in fields}
    ids = values.get("id", [""] * n)
    for key in ("lm", "image"):
        if key in values and not all(ids):
            ids = [name or other for name, other in zip(ids, values[key], strict=True)]
    if not all(ids):
        ids = [name or other for name, other in zip(ids, source.default_ids(n), strict=True)]

    data = Landmarks(coords, text_array(ids), curves=tuple(pairwise(accumulate(blocks))))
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
    for owner, (start, stop) in zip(owners, pairwise(accumulate(sizes, initial=0)), strict=True):
        data.outlines.setdefault(owner, []).append(points[start * m : stop * m].reshape(-1, m))
    return data


def is_named_by_images(data: Landmarks) -> bool:
    """Whether ID= is a counter that restarts, while IMAGE= tells the specimens apart."""
    if "image" not in data.table:
        return False
    ids = data.ids.tolist()
    restarts = all(map(str.isdigit, ids)) and len(set(ids)) < len(ids)
    return restarts and len(set(data.table["image"].tolist()) - {""}) == len(ids)
