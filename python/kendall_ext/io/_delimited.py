"""Rows and columns of delimited text, for tables of landmarks and of labels."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import _core
from .._support.arrays import Floats, Indices
from .._support.spelling import option, quoted
from ._cells import EITHER_MARK, numbers, typed_column, unprotect
from ._landmarks import Column
from ._source import Source

MOST_TITLE_ROWS = 50
FEWEST_LANDMARKS = 3  # Smaller groups of rows are no shapes, so they are no evidence of specimens.
_QUOTED = re.compile(r'"[^"\r\n]*"')


class Texts(NamedTuple):
    """A column: its distinct cells in order of first appearance, and each row's index into them."""

    levels: list[str]
    codes: Indices

    def repeats(self) -> bool:
        return len(self.levels) < len(self.codes)

    def is_grouped(self) -> bool:
        """Whether equal cells are adjacent."""
        return bool((self.codes[1:] >= self.codes[:-1]).all())

    def blank(self) -> int:
        """The code of an empty cell, which is -1 if there is none."""
        return self.levels.index("") if "" in self.levels else -1

    def per_specimen(self, owners: Indices) -> "Texts | None":
        """Each specimen's value, which may stand in just one of its rows. None if it has two."""
        filled = self.codes != self.blank()
        own = np.full(owners.max() + 1, self.blank())
        own[owners[filled]] = self.codes[filled]
        is_constant = (own[owners[filled]] == self.codes[filled]).all()
        return Texts(self.levels, own) if is_constant else None


def coded(cells: Sequence[str]) -> Texts:
    places: dict[str, int] = {}
    codes = [places.setdefault(cell, len(places)) for cell in cells]
    return Texts(list(places), np.array(codes, dtype=np.intp))


def column_name(header: Sequence[str], column: int) -> str:
    """Its heading, or else its number."""
    return header[column] or f"column {column + 1}"


@dataclass
class Row:
    cells: list[str]
    begin: int
    end: int
    separator: str

    def filled(self) -> list[str]:
        """The cells without the empty ones at the end."""
        size = len(self.cells)
        while size and not self.cells[size - 1]:
            size -= 1
        return self.cells[:size]

    def n_numbers(self) -> int:
        return int(np.isfinite(numbers(self.cells)).sum())


@dataclass
class Body:
    """Where a table's rows are, and what its columns are called."""

    header: list[str]  # "" for a column without a heading.
    separator: str
    top: int  # The offset of the header, or else of the first row.
    start: int
    least_cells: int  # A shorter row is an error.


def separators(source: Source) -> list[str]:
    """The separators outside quotes, likeliest first. Decimal commas make the comma the weakest."""
    head = _QUOTED.sub("", source.text[:65536])
    return [separator for separator in "\t;|," if separator in head] + [" "]


def rows(source: Source, separator: str, offset: int = 0) -> Iterator[Row]:
    """The filled rows near the top, from an offset on."""
    for _ in range(MOST_TITLE_ROWS):
        row = _core.next_row(source.text, offset, separator)
        cells, offset = row.cells, row.end
        if not cells:
            return
        yield Row(cells, row.begin, offset, separator)


def headings(source: Source, header: Row) -> list[str]:
    """A name for every column. R's write.table gives none to its row names."""
    first = next(rows(source, header.separator, header.end), None)
    if first is None:
        raise ValueError(f"{source.line(header.begin)}: no rows follow the header.")
    names = [unprotect(cell) if "'" in cell else cell for cell in header.cells]
    if len(first.cells) == len(names) + 1 and first.cells[-1]:
        # R quotes both. Any other surplus cell, such as an unnamed last column, is an error.
        head = source.text[: first.begin + 1].encode()
        if head[header.begin] == head[first.begin] == ord('"'):
            return ["", *names]
    return names


def scan(
    source: Source, body: Body, columns: Sequence[int]
) -> tuple[Floats, dict[int, Texts], Indices]:
    """Read `columns` as an (n, len(columns)) array and the rest as text; also each row's offset."""
    slots = [-1] * len(body.header)
    for slot, column in enumerate(columns):
        slots[column] = slot
    decimal, n_threads = source.options.decimal or EITHER_MARK, source.options.n_threads
    table = _core.scan_table(
        source.text, body.start, body.separator, decimal, slots, body.least_cells, n_threads
    )
    if table.doubt:
        raise ValueError(
            f"{table.doubt}; give {option('decimal', '.')} or {option('decimal', ',')}."
        )
    offsets = table.offsets
    if len(offsets) == 0:
        raise ValueError(f"{source.line(body.start)}: no rows follow the header.")
    others = [column for column, slot in enumerate(slots) if slot < 0]
    texts = {c: Texts(text.levels, text.codes) for c, text in zip(others, table.texts, strict=True)}
    return table.numbers.reshape(len(offsets), -1), texts, offsets


def table_of(source: Source, header: Sequence[str], texts: dict[int, Texts]) -> dict[str, Column]:
    """Typed columns by name. A column without a name gets its number, or is dropped if empty."""
    table = {}
    for column, (levels, codes) in texts.items():
        if header[column] or any(levels):
            name = column_name(header, column)
            if name in table:
                raise ValueError(f"the column {quoted(name)} comes twice; rename one.")
            table[name] = typed_column(levels, source.options.decimal)[codes]
    return table
