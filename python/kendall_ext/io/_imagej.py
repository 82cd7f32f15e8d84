"""The results table of ImageJ's Measure, which has a row for each point."""

from collections.abc import Sequence

import numpy as np

from .._support.header import key
from ._delimited import FEWEST_LANDMARKS, Texts, coded

# The columns that it writes beside X and Y: first those that tell images apart.
_PLACES = ("label", "slice", "frame")
_MEASURES = {
    *("", "area", "mean", "stddev", "mode", "min", "max", "xm", "ym", "perim", "bx", "by", "ch"),
    *("width", "height", "major", "minor", "angle", "circ", "feret", "intden", "median", "skew"),
    *("kurt", "rawintden", "feretx", "ferety", "feretangle", "minferet", "ar", "round", "count"),
    *("solidity", "counter", "minthr", "maxthr", "group", "x", "y"),
}


def imagej_images(header: Sequence[str], texts: dict[int, Texts]) -> Texts | None:
    """The image of each row, which is "" if none is named. None for any other kind of table."""
    columns = {key(header[column]): cells for column, cells in texts.items()}
    if not any(columns) or not columns.keys() <= {*_PLACES, *_MEASURES}:
        return None
    varied = {name for name, cells in columns.items() if len(cells.levels) > 1}
    places = [columns[name] for name in _PLACES if name in varied | ({"label"} & columns.keys())]
    if not places:
        # Groups, or row numbers that restart, may tell specimens apart.
        is_parted = any(columns[name].repeats() for name in varied & {"", "group"})
        return None if is_parted else coded([""])
    images = coded([":".join(row) for row in zip(*map(_image_names, places), strict=True)])
    is_whole = images.is_grouped() and np.bincount(images.codes).min() >= FEWEST_LANDMARKS
    return images if is_whole else None


def _image_names(column: Texts) -> list[str]:
    """Where each point is a selection of its own, its label is like leaf.tif:0012-0345."""
    names = column.levels if column.repeats() else [n.partition(":")[0] for n in column.levels]
    return [names[code] for code in column.codes.tolist()]
