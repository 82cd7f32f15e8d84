"""The curves, surface and symmetry of the landmarks, from the file or from options."""

import argparse
import re
from argparse import Namespace
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._support.spelling import position, quoted
from ..io import Landmarks
from ..io._formats import decode
from .reading import landmark_positions, parse_items

if TYPE_CHECKING:
    from .._screening.imputer import LandmarkImputer

_TABLES = (".csv", ".tsv", ".txt", ".xlsx")


def add_structure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("semilandmarks and symmetry").add_argument
    add(
        "--curves",
        action="append",
        metavar="LIST",
        help="a curve such as 1,8-20,2, whose inner points slide; repeat it, or name a table of "
        "(before, slider, after) rows. By default the file's own curves",
    )
    add("--surface", metavar="LIST", help="the points that slide on a surface, such as 21-200")
    add(
        "--slide",
        choices=["bending", "procrustes", "none"],
        default="bending",
        help="what sliding minimises; by default bending energy",
    )
    add(
        "--pairs",
        metavar="LIST",
        help="use the symmetric part: left:right pairs such as 3:4,5:6, a table of them, or auto",
    )


def _positions(data: Landmarks, text: str, flag: str) -> list[int]:
    try:
        return landmark_positions(data, parse_items(text), flag)
    except argparse.ArgumentTypeError as error:
        raise ValueError(f"{flag}: {error}.") from None


def _table_rows(data: Landmarks, path: str, width: int, flag: str) -> list[list[int]]:
    """Rows of `width` landmarks each. A title, a header and R's row names are passed over."""
    text = decode(Path(path).read_bytes(), Path(path).suffix.lower(), None, "sheet")[0]
    separator = next((mark for mark in "\t;," if mark in text), r"\s")
    rows: list[list[int]] = []
    for number, line in enumerate(text.splitlines(), 1):
        cells = [c for cell in re.split(separator, line) if (c := cell.strip(' "\ufeff'))]
        names = [re.sub(r"(?<=^\d)(\d*)[.,]0*$", r"\1", cell) for cell in cells[-width:]]
        try:
            if cells and len(cells) not in (width, width + 1):
                raise ValueError(f"{flag}: a row needs {width} landmarks, not {len(cells)}.")
            rows += [_positions(data, ",".join(names), flag)] if cells else []
        except ValueError as error:
            if rows or all(map(str.isdecimal, names)):
                raise ValueError(f"{path}, line {number}: {error}") from None
    if not rows or any(len(row) != width for row in rows):
        raise ValueError(f"{flag}: {path} must have rows of {width} landmarks, counted from 1.")
    return rows


def _curves(data: Landmarks, given: list[str] | None) -> list[list[int]]:
    if given is None:
        return [curve for curve in data.curve_indices if len(curve) > 2]
    curves = []
    for text in given:
        if text.lower().endswith(_TABLES):
            curves += _table_rows(data, text, 3, "--curves")
        elif len(curve := _positions(data, text, "--curves")) > 2:
            curves.append(curve)
        else:
            raise ValueError(f"--curves: {quoted(text)} needs two ends and a point between them.")
    return curves


def _pairs(data: Landmarks, text: str | None) -> list[list[int]] | str | None:
    if text is None or text == "auto":
        return text
    if text.lower().endswith(_TABLES):
        pairs = _table_rows(data, text, 2, "--pairs")
    else:
        pairs = []
        for item in text.split(","):
            sides = [_positions(data, side, "--pairs") for side in item.split(":")]
            if len(sides) != 2 or len(sides[0]) != len(sides[1]):
                raise ValueError(f"--pairs: {quoted(item)} must be like 3:4, or 3-9:10-16.")
            pairs += map(list, zip(*sides, strict=True))
    landmark, count = Counter(side for pair in pairs for side in pair).most_common(1)[0]
    if count > 1:
        name = data.landmark_names[landmark] if data.landmark_names else position(landmark)
        raise ValueError(f"--pairs: landmark {name} is named {count} times.")
    return pairs


@dataclass
class Preparation:
    """What each training set goes through before the classifier. Nothing is fitted yet."""

    imputer: "LandmarkImputer"
    steps: list[Any]
    notes: list[str]


def preparation(data: Landmarks, arguments: Namespace) -> Preparation:
    # Importing these loads scikit-learn, which `check` and `--help` do without.
    from .._morphometrics.sliding import SlidingLandmarks
    from .._morphometrics.symmetry import BilateralSymmetry
    from .._screening.imputer import LandmarkImputer

    options = {"allow_reflection": arguments.allow_reflection, "n_jobs": arguments.n_jobs}
    curves, pairs = _curves(data, arguments.curves), _pairs(data, arguments.pairs)
    surface = _positions(data, arguments.surface, "--surface") if arguments.surface else []
    result = Preparation(LandmarkImputer(pairs=pairs, **options), [], [])
    if (curves or surface) and arguments.slide != "none":
        result.steps.append(
            SlidingLandmarks(curves=curves, surface=surface, criterion=arguments.slide, **options)
        )
        count = len({point for curve in curves for point in curve[1:-1]}.union(surface))
        result.notes.append(
            f"{count} semilandmarks slide against each training mean (--slide none fixes them)."
        )
    if pairs is not None:
        result.steps.append(BilateralSymmetry(pairs, **options))
        result.notes.append("Only the symmetric part of each specimen is used.")
    return result
