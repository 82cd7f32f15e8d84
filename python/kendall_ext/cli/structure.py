"""The curves, surface and symmetry of the landmarks, from the file or from options."""

import argparse
import csv
import re
import warnings
from argparse import Namespace
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._support.arrays import Floats
from .._support.errors import SpecimenError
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
        "--outline-starts",
        choices=["auto", "match", "keep"],
        default="auto",
        help="match the starts and directions of closed outlines by shape, or keep the file's; by "
        "default they are matched if they look arbitrary",
    )
    add(
        "--pairs",
        metavar="LIST",
        help="use the symmetric part: left:right pairs such as 3:4,5:6, a table of them, or auto",
    )


def _positions(data: Landmarks, text: str, flag: str) -> list[int]:
    """Landmarks in the order given. A run may count down, as curves and the other side often do."""
    positions: list[int] = []
    try:
        for item in filter(str.strip, text.split(",")):
            run = re.fullmatch(r"\s*(\d{1,18})-(\d{1,18})\s*", item)
            if run and int(run[1]) > int(run[2]) > 0:
                positions += _positions(data, f"{run[2]}-{run[1]}", flag)[::-1]
            else:
                positions += landmark_positions(data, parse_items(item), flag)
    except argparse.ArgumentTypeError as error:
        raise ValueError(f"{flag}: {error}.") from None
    if not positions:
        raise ValueError(f"{flag} needs names or numbers.")
    return positions


def _plain(cell: str) -> str:
    """A whole number as digits, however it is written: 12.0, 12,0 or NumPy's 1.2e+01."""
    if re.fullmatch(r"\d+([.,]\d*)?([eE]\+?\d\d?)?", cell):
        value = float(cell.replace(",", "."))
        return str(int(value)) if value.is_integer() else cell
    return cell


def _cells(line: str) -> list[str]:
    """The filled cells of a line. R quotes its row names, which may hold any separator."""
    bare = re.sub(r'"[^"]*"', "", line)
    separator = next((mark for mark in "\t;,|" if mark in bare), " ")
    cells = next(
        csv.reader([line.strip("\ufeff ")], delimiter=separator, skipinitialspace=True), []
    )
    return [_plain(cell.strip()) for cell in cells if cell.strip()]


def _table_rows(data: Landmarks, path: str, width: int, flag: str) -> list[list[int]]:
    """Rows of `width` landmarks each. A title, a header and R's row names are passed over."""
    text = decode(Path(path).read_bytes(), Path(path).suffix.lower(), None, "sheet")[0]
    rows: list[list[int]] = []
    lengths, headings = (width, width + 1), 0
    row_names: list[str] = []
    for number, line in enumerate(text.splitlines(), 1):
        cells: list[str] = []
        try:
            if not (cells := _cells(line)):
                continue
            if len(cells) not in lengths:
                raise ValueError(
                    f"{flag}: a row needs {width} landmarks, and all rows as many cells."
                )
            row = [j for cell in cells[-width:] for j in _positions(data, cell, flag)]
            if len(row) != width:
                raise ValueError(f"{flag}: each cell must be one landmark.")
        except (ValueError, csv.Error) as error:
            if rows or 2 * sum(map(str.isdecimal, cells)) > len(cells):  # This is no heading.
                raise ValueError(f"{path}, line {number}: {error}") from None
            headings = len(cells)
        else:
            rows.append(row)
            row_names += cells[:-width]
            lengths = (len(cells), len(cells))  # Or a row name would stand in for an empty cell.
    if not rows:
        raise ValueError(f"{flag}: {path} must have rows of {width} landmarks, counted from 1.")
    # R gives its row names no heading. Other numbers are row names only if they count the rows.
    if headings != width and all(map(str.isdecimal, row_names)):
        steps = {int(b) - int(a) for a, b in pairwise(row_names)}
        if steps - {1}:
            raise ValueError(
                f"{flag}: {path} has {width + 1} columns of numbers; keep only {width}."
            )
    return rows


def curves_of(data: Landmarks, given: list[str] | None) -> list[list[int]]:
    """The curves that --curves gives, or else those of the file."""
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
    curves, pairs = curves_of(data, arguments.curves), _pairs(data, arguments.pairs)
    surface = _positions(data, arguments.surface, "--surface") if arguments.surface else []
    result = Preparation(LandmarkImputer(pairs=pairs, **options), [], [])
    if (curves or surface) and arguments.slide != "none":
        result.steps.append(
            SlidingLandmarks(curves=curves, surface=surface, criterion=arguments.slide, **options)
        )
        count = len({point for curve in curves for point in curve[1:-1]}.union(surface))
        result.notes.append(
            f"{count} semilandmarks slide against each training set's mean "
            "(--slide none fixes them)."
        )
    if pairs is not None:
        result.steps.append(BilateralSymmetry(pairs, **options))
        result.notes.append("Only the symmetric part of each specimen is used.")
    return result


def try_sliding(plan: Preparation, shapes: Floats, ids: list[str], has_curves: bool) -> list[str]:
    """Slide all specimens once, so that a fault shows before the folds, and with advice."""
    from sklearn.base import clone

    if not (plan.steps and hasattr(plan.steps[0], "curves")):
        return []
    complete = clone(plan.imputer).fit_transform(shapes)
    try:
        with warnings.catch_warnings(record=True) as unconverged:
            warnings.simplefilter("always")
            clone(plan.steps[0]).fit_transform(complete)
    except ValueError as error:
        cause = error.named(ids) if isinstance(error, SpecimenError) else str(error)
        respace = " --curve-points spaces a curve's points evenly." if has_curves else ""
        raise ValueError(f"{cause}{respace} --slide none classifies without sliding.") from error
    note = "Sliding did not converge; check the order of the points, or try --slide procrustes."
    return [note] if unconverged else []
