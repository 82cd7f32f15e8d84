"""Excel workbooks, whose cells have types: text stays text without an apostrophe."""

import io
import math
import os
from collections.abc import Sequence
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from .._core import write_atomically
from .._support.extras import import_extra
from ._landmarks import Column, quoted

# Excel's limits. The first row is the header, and text is counted in UTF-16 units.
_MOST_ROWS = 1_048_576 - 1
_MOST_COLUMNS = 16_384
_LONGEST_TEXT = 32_767
# Excel shows and edits 15 digits, so it would change a longer whole number, which is often a code.
_LARGEST_INTEGER = 10**15 - 1


class _Exact(float):
    """A float that prints every digit. XlsxWriter asks for 16, and a double may need 17."""

    def __format__(self, spec: str) -> str:
        return repr(self)


def is_workbook(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(".xlsx")


def load_xlsxwriter() -> Any:
    return import_extra("xlsxwriter", "xlsx", "Writing an .xlsx file")


def check_sheet_size(n_rows: int, n_columns: int) -> None:
    for count, most, what in (
        (n_rows, _MOST_ROWS, "rows below its header"),
        (n_columns, _MOST_COLUMNS, "columns"),
    ):
        if count > most:
            raise ValueError(
                f"An Excel sheet holds {most:,} {what}, not {count:,}; write CSV instead."
            )


def write_workbook(
    path: str | os.PathLike[str], header: Sequence[str], columns: Sequence[Column]
) -> None:
    """Write columns of one length as the only sheet of a workbook."""
    check_sheet_size(len(columns[0]) if columns else 0, len(columns))
    for name, column in zip(header, columns, strict=True):
        _check_lengths(name, column)
    # Dates and durations become Python's, as in CSV. NumPy counts its durations as integers.
    columns = [c.astype(object) if c.dtype.kind in "mM" else c for c in columns]
    content = io.BytesIO()
    # In this mode XlsxWriter keeps finished rows in a temporary file, not as Python objects.
    with TemporaryDirectory() as folder:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        with load_xlsxwriter().Workbook(content, options) as book:
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            # With the format "Text", 007 and =1+1 stay text even after someone edits the cell.
            text = book.add_format({"num_format": "@"})
            _write_row(sheet, 0, header, text)
            for row, values in enumerate(zip(*columns, strict=True), start=1):
                _write_row(sheet, row, values, text)
    write_atomically(path, content.getvalue())


def _text(value: object) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def _check_lengths(name: str, column: Column) -> None:
    """XlsxWriter would cut a long text short."""
    for text in map(_text, [name, *(column.tolist() if column.dtype.kind in "OSTU" else ())]):
        if len(text.encode("utf-16-le")) > 2 * _LONGEST_TEXT:
            raise ValueError(
                f"An Excel cell holds {_LONGEST_TEXT:,} characters, and {quoted(text)} in the "
                f"column {quoted(name)} has more; write CSV instead."
            )


def _write_row(sheet: Any, row: int, values: Sequence[object], text_format: object) -> None:
    for column, value in enumerate(values):
        if isinstance(value, float | np.floating):
            if math.isfinite(value):
                sheet.write_number(row, column, _Exact(value))
            elif math.isinf(value):  # Excel has no such number.
                sheet.write_string(row, column, str(value), text_format)
        elif isinstance(value, bool | np.bool_):
            sheet.write_boolean(row, column, bool(value))
        elif isinstance(value, int | np.integer) and abs(int(value)) <= _LARGEST_INTEGER:
            sheet.write_number(row, column, int(value))
        elif value is not None and (text := _text(value)):
            sheet.write_string(row, column, text, text_format)
