"""Landmarks that a flag names: in a list, or in a table that another program wrote."""

import argparse
import csv
import re
from itertools import pairwise
from pathlib import Path
from unicodedata import normalize

from .._support.spelling import quoted
from ..io import Landmarks
from ..io._formats import decode
from .reading import landmark_positions, parse_items

TABLES = (".csv", ".tsv", ".txt", ".xlsx")
_MODULE_HEADINGS = ("module", "partition")


def listed_landmarks(data: Landmarks, text: str, flag: str) -> list[int]:
    """Landmarks in the order given. A run may count down, as curves and the other side often do."""
    positions: list[int] = []
    try:
        for item in filter(str.strip, text.split(",")):
            run = re.fullmatch(r"\s*(\d{1,18})-(\d{1,18})\s*", item)
            if run and int(run[1]) > int(run[2]) > 0:
                positions += listed_landmarks(data, f"{run[2]}-{run[1]}", flag)[::-1]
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


def _lines(path: str) -> list[str]:
    return decode(Path(path).read_bytes(), Path(path).suffix.lower(), None, "sheet")[0].splitlines()


def landmark_rows(data: Landmarks, path: str, width: int, flag: str) -> list[list[int]]:
    """Rows of `width` landmarks each. A title, a header and R's row names are passed over."""
    rows: list[list[int]] = []
    lengths, headings = (width, width + 1), 0
    row_names: list[str] = []
    for number, line in enumerate(_lines(path), 1):
        cells: list[str] = []
        try:
            if not (cells := _cells(line)):
                continue
            if len(cells) not in lengths:
                raise ValueError(
                    f"{flag}: a row needs {width} landmarks, and all rows as many cells."
                )
            row = [j for cell in cells[-width:] for j in listed_landmarks(data, cell, flag)]
            if len(row) != width:
                raise ValueError(f"{flag}: each cell must be one landmark.")
        except (ValueError, csv.Error) as error:
            # A heading has few numbers, and half of it only if it is a title such as "Table 1".
            is_title = len(cells) != width or line.split() == cells
            if rows or 2 * sum(map(str.isdecimal, cells)) >= len(cells) + is_title:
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


def landmark_pairs(data: Landmarks, text: str, flag: str) -> list[list[int]]:
    """From a list such as 3:4,5-9:10-14, or a table with two columns."""
    if text.lower().endswith(TABLES):
        return landmark_rows(data, text, 2, flag)
    pairs: list[list[int]] = []
    for item in text.split(","):
        sides = [listed_landmarks(data, side, flag) for side in item.split(":")]
        if len(sides) != 2 or len(sides[0]) != len(sides[1]):
            raise ValueError(f"{flag}: {quoted(item)} must be like 3:4, or 3-9:10-16.")
        pairs += map(list, zip(*sides, strict=True))
    return pairs


def _folded(cell: str) -> str:
    return normalize("NFKC", cell).casefold().rstrip(".")


def landmark_labels(data: Landmarks, path: str, flag: str) -> dict[str, list[int]]:
    """The landmarks of each module in a table with a row for each, below any title and header.

    The modules are in the column of that heading, or else in the last that makes groups. The last
    column that counts or names landmarks says which each row is; without one they are in order.
    """
    try:
        rows = [cells for line in _lines(path) if (cells := _cells(line))]
    except csv.Error as error:
        raise ValueError(f"{flag}: {path} is no table ({error}).") from None
    k = data.shape[1]
    headings, rows = rows[:-k], rows[-k:]
    incomplete = f"{flag}: {path} must have one full row for each of the {k} landmarks."
    if len(rows) < k or len(set(map(len, rows))) > 1:
        raise ValueError(incomplete)
    columns = [list(map(_folded, cells)) for cells in zip(*rows, strict=True)][::-1]
    known = {*map(_folded, data.landmark_names or ()), *(str(i + 1) for i in range(k))}
    naming = [i for i, cells in enumerate(columns) if 2 * len(known.intersection(cells)) > k]
    grouping = [i for i, cells in enumerate(columns) if i not in naming and 1 < len(set(cells)) < k]
    header = [_folded(cell) for cell in headings[-1]][::-1] if headings else []
    titled = [i for i in grouping if i < len(header) and header[i].startswith(_MODULE_HEADINGS)]
    if not grouping:
        raise ValueError(f"{flag}: {path} needs a column that puts the landmarks in modules.")
    chosen = (titled + grouping)[0]
    if any(len(h) == len(columns) and _folded(h[-1 - chosen]) in columns[chosen] for h in headings):
        raise ValueError(incomplete)
    # Rows that name landmarks in some other way might not be in order.
    naming += [i for i, cells in enumerate(columns) if len(set(cells)) == k and i > chosen]
    spellings: dict[str, str] = {}
    members: dict[str, list[int]] = {}
    for index, cells in enumerate(rows):
        named = listed_landmarks(data, cells[-1 - naming[0]], flag) if naming else [index]
        name = spellings.setdefault(columns[chosen][index], cells[-1 - chosen])
        members.setdefault(name, []).extend(named)
    return members
