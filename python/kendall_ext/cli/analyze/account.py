"""What a study has to say: printed as it goes, and then written as a page and as files."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ..._support.arrays import Floats
from ..._support.progress import counted
from ...io import Landmarks, write_landmarks, write_table
from ..files import check_outputs
from ..scores import Table
from ..terminal import print_table, printable

Columns = Mapping[str, Any]

_MOST_PRINTED = 30  # Rows of a table on the terminal.
_LONGEST_STEM = 60
_DIGITS, _MOST_DECIMALS = 3, 7
_HEADINGS = {"ss": "SS", "r2": "R²", "f": "F", "z": "Z", "pvalue": "p", "raw_pvalue": "raw p"}


class Heading(NamedTuple):
    words: str


class Paragraph(NamedTuple):
    words: str


class Items(NamedTuple):
    lines: list[str]


class Numbers(NamedTuple):
    columns: Columns


class Picture(NamedTuple):
    caption: str
    svg: Callable[[], bytes]


def _cells(name: str, values: Any) -> list[str]:
    """Fractions get one number of decimals, so that a column's points line up."""
    column = np.asarray(values)
    if column.dtype.kind != "f":
        return [str(value) for value in values]
    sizes = np.abs(column[np.isfinite(column) & (column != 0)])
    form = ".0f"
    if (sizes % 1).any():
        largest, smallest = np.floor(np.log10([sizes.max(), sizes.min()])).astype(int)
        # The smallest keeps two digits, unless it is negligible beside the largest.
        decimals = max(_DIGITS - 1 - largest, min(1 - smallest, _DIGITS + 1 - largest), 0)
        decimals = max(_DIGITS, -smallest) if name.endswith("pvalue") else decimals
        decimals = 2 if name in ("f", "z") else decimals
        form = f".{decimals}f" if decimals <= _MOST_DECIMALS else f".{_DIGITS - 1}e"
    cells = ["" if np.isnan(value) else format(value, form) for value in column]
    # What is not zero must not look so.
    return [
        f"{value:.0e}" if cell and value and not float(cell) and name != "z" else cell
        for cell, value in zip(cells, column, strict=True)
    ]


def _rows(columns: Columns) -> Table:
    """A table for the reader. The files have every digit, and the library's headings."""
    headings = _HEADINGS | ({"pvalue": "adj. p"} if "raw_pvalue" in columns else {})
    if "first" in columns and "second" in columns:  # As one column, they can wrap on a phone.
        both = zip(columns["first"], columns["second"], strict=True)
        rest = {name: own for name, own in columns.items() if name not in ("first", "second")}
        columns = {"pair": [f"{first} – {second}" for first, second in both], **rest}
    rows: Table = [list(row) for row in zip(*starmap(_cells, columns.items()), strict=True)]
    return [[headings.get(name, name) for name in columns], *rows]


def _write(path: Path, content: bytes) -> None:
    _core.write_atomically(str(path), content)


@dataclass
class Account:
    title: str
    inputs: list[str]
    parts: list[Heading | Paragraph | Items | Numbers | Picture] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)
    files: dict[str, Callable[[Path], None]] = field(default_factory=dict)  # What writes each.

    def _file_name(self, words: str, suffix: str) -> str:
        """A name that any system takes, and that no other file has."""
        stem = re.sub(r"\W+", "_", words).strip("_").lower()[:_LONGEST_STEM]
        stems = (stem, *(f"{stem}_{count}" for count in range(2, len(self.files) + 2)))
        return next(name for own in stems if (name := f"{own}.{suffix}") not in self.files)

    def heading(self, words: str) -> None:
        self.parts.append(Heading(words))
        print(f"\n{printable(words)}")

    def _without_folders(self, words: str) -> str:
        """A shared page should not reveal the folders above the input files."""
        for path in sorted(self.inputs, key=len, reverse=True):
            if os.path.dirname(path) and (whole := os.path.basename(os.path.abspath(path))):
                path = path.rstrip("/\\")
                words = words.replace(path, whole).replace(str(Path(path)), whole)
        return words

    def say(self, words: str) -> None:
        self.parts.append(Paragraph(self._without_folders(words)))
        print(f"  {printable(words)}", flush=True)

    def items(self, lines: list[str]) -> None:
        self.parts.append(Items(lines))
        print("\n".join(f"  {printable(line)}" for line in lines))

    def warn(self, words: str) -> None:
        if Paragraph(self._without_folders(warning := f"Warning: {words}")) not in self.parts:
            self.say(warning)

    def coordinates(self, name: str, shapes: Floats, data: Landmarks) -> None:
        """A file of these shapes, with the ids, columns and landmark names of the data."""
        options: dict[str, Any] = {"table": data.table, "landmark_names": data.landmark_names}
        self.files[f"{name}.csv"] = partial(write_landmarks, data=shapes, ids=data.ids, **options)

    def table(self, name: str, columns: Columns, *, is_shown: bool = True) -> None:
        self.files[self._file_name(name, "csv")] = lambda path: write_table(path, columns)
        if is_shown:
            self.parts.append(Numbers(columns))
            rows = _rows(columns)
            print_table(rows[: _MOST_PRINTED + 1])
            if (more := len(rows) - 1 - _MOST_PRINTED) > 0:
                print(f"  … and {more} more rows, which --output saves.")

    def figure(
        self, name: str, caption: str, draw: Callable[..., object], *, of_shapes: bool = False
    ) -> None:
        """``draw(ax=...)`` runs only if a file needs it."""

        @cache
        def svg() -> bytes:
            from ..page import drawn  # Needs matplotlib.

            return drawn(draw, shapes=of_shapes)

        self.parts.append(Picture(caption, svg))
        self.files[self._file_name(name, "svg")] = lambda path: _write(path, svg())

    def draw(self) -> None:
        """Before any file is written, so that a fault in a figure leaves none."""
        for picture in counted([p for p in self.parts if isinstance(p, Picture)], "Drawing"):
            picture.svg()

    def write_folder(self, folder: Path, lines: list[str], others: list[str]) -> None:
        """`others` are the files that must not be replaced."""
        files = self.files | {
            "analysis.py": lambda path: _write(path, "\n".join([*lines, ""]).encode())
        }
        folder.mkdir(exist_ok=True)
        check_outputs([str(folder / name) for name in files], others)
        for name, write in files.items():
            write(folder / name)
        print(printable(f"Wrote {len(files)} files to {folder}."))

    def write_page(self, path: str, lines: list[str]) -> None:
        from ..page import Page  # Needs matplotlib.

        page = Page(self.title)
        for part in self.parts:
            match part:
                case Heading(words):
                    page.heading(words)
                case Paragraph(words):
                    page.paragraph(words)
                case Items(sentences):
                    page.items(sentences)
                case Numbers(columns):
                    page.table(_rows(columns))
                case Picture(caption, svg):
                    page.figure(caption, svg())
        page.heading("Methods")
        page.paragraph(" ".join(self.methods))
        page.paragraph("These lines give the same numbers, in a folder with the input files.")
        page.code(lines)
        page.write(path)
        print(printable(f"Wrote the report to {path}."))
