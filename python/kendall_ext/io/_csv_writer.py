"""`write_table`, and CSV output in which text stays text when a spreadsheet opens it."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TextIO

import numpy as np
from numpy.typing import ArrayLike

from .._core import write_atomically
from ._cells import cell_texts, protect
from ._landmarks import Column, quoted
from ._xlsx_writer import is_workbook, write_workbook

# A spreadsheet may split at any of these, whichever the file uses.
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]|^#')


def write_table(target: str | os.PathLike[str] | TextIO, columns: Mapping[str, ArrayLike]) -> None:
    """Write columns as CSV, or as TSV or an Excel workbook if the path ends in .tsv or .xlsx.

    In CSV and TSV, text that a spreadsheet would take for a formula (``=1+1``, ``-3``, ``@x``) gets
    a leading apostrophe, which `read_landmarks` removes. In a workbook all text stays as it is,
    even ``007``. Numbers keep every digit; NaN is an empty cell.

    Parameters
    ----------
    target : path or text stream
        A plain file is replaced atomically. A stream gets CSV.
    columns : mapping of str to array-like of shape (n,)

    Raises
    ------
    ValueError
        If the columns differ in length, or a workbook would pass Excel's limits.
    """
    arrays = as_columns(columns)
    if isinstance(target, str | os.PathLike) and is_workbook(target):
        write_workbook(target, list(arrays), list(arrays.values()))
        return
    cells = [cell_texts(column, typed=False) for column in arrays.values()]
    rows = zip(*(map(quote, column) for column in cells), strict=True)
    if isinstance(target, str | os.PathLike):
        write_rows(target, list(arrays), rows)
    else:
        target.write(_join(list(arrays), rows, ","))


def as_columns(columns: Mapping[str, ArrayLike], n: int | None = None) -> dict[str, Column]:
    """One-dimensional arrays of one length."""
    arrays = {}
    for name, values in columns.items():
        array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
        n = array.size if n is None else n
        if array.shape != (n,):
            raise ValueError(f"The column {quoted(name)} has shape {array.shape}, not ({n},).")
        if str(name) in arrays:
            raise ValueError(f"Two columns are called {quoted(name)}; rename one.")
        arrays[str(name)] = array
    return arrays


def quote(cell: str) -> str:
    return '"{}"'.format(cell.replace('"', '""')) if _NEEDS_QUOTES.search(cell) else cell


def _join(header: Sequence[str], rows: Iterable[Iterable[str]], separator: str) -> str:
    names = [quote(protect(str(name), always=False)) for name in header]
    return "\n".join([separator.join(names), *map(separator.join, rows), ""])


def separator_for(path: str | os.PathLike[str]) -> str:
    return "\t" if os.fspath(path).lower().endswith(".tsv") else ","


def write_rows(
    path: str | os.PathLike[str], header: Sequence[str], rows: Iterable[Iterable[str]]
) -> None:
    """Write cells that are already protected and quoted."""
    text = _join(header, rows, separator_for(path))
    # Without the byte-order mark, Excel reads other letters in the system's code page. A name with
    # no ending, such as /dev/stdout, is not for Excel, and there the mark might land inside a log.
    marked = not text.isascii() and os.path.splitext(path)[1]
    write_atomically(path, text.encode("utf-8-sig" if marked else "utf-8"))
