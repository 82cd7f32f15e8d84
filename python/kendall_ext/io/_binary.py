"""Workbooks, which are turned into text for the table reader, and NumPy's arrays."""

import csv
import io
import math
import re
import zipfile
import zlib
from typing import Any

import numpy as np

from .. import _core
from .._support.extras import import_extra
from .._support.spelling import option
from ._header import chosen_columns
from ._landmarks import Landmarks
from ._source import Source, choose
from ._unnamed import in_landmark_order, order_advice

_MOST_AXES = 3
_BYTES_PER_CELL = 100.0  # As a Python object, and in the library's own grid.
_CELL_ADDRESS = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})([0-9]{1,7})"[^>/]*>')


def sheet_text(content: bytes, sheet: str | None, keyword: str) -> str:
    """A sheet as CSV with a line for each row, so that messages count rows as the workbook does."""
    calamine = import_extra("python_calamine", "xlsx", "Reading a workbook")
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            _check_size(content)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            found.name: book.get_sheet_by_name(found.name, load_merged_cells=False)
            for found in book.sheets_metadata
            if found.typ == calamine.SheetTypeEnum.WorkSheet
        }
    except (
        calamine.CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
    ) as error:
        raise ValueError(f"it is no workbook that can be read ({error}); save it again.") from None
    names = [name for name, found in sheets.items() if found.height]
    if not names:
        raise ValueError("its sheets are empty.")
    rows = sheets[choose(names, sheet, keyword, "sheets")].to_python(skip_empty_area=False)
    text = io.StringIO()
    # Quotes keep a cell whole whatever it holds. A lone column may be pasted text, to be split.
    writer = csv.writer(
        text, lineterminator="\n", quoting=csv.QUOTE_ALL if len(rows[0]) > 1 else csv.QUOTE_MINIMAL
    )
    writer.writerows([_cell(value) for value in row] for row in rows)
    return text.getvalue()


def _check_size(content: bytes) -> None:
    """The library fills the grid up to the farthest cell, and ends the process if it cannot."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        _core.require_memory(8.0 * sum(member.file_size for member in members), "Reading it")
        for member in members:
            if "worksheets/" in member.filename:
                cells = _CELL_ADDRESS.findall(archive.read(member))
                letters = {letters for letters, _ in cells}
                width = max((_column_number(name) for name in letters), default=0)
                height = max((int(row) for _, row in cells), default=0)
                _core.require_memory(_BYTES_PER_CELL * width * height, "Its largest sheet")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**i for i, letter in enumerate(reversed(letters)))


def _cell(value: Any) -> str:
    if isinstance(value, float):  # A workbook has no integers, but its id 7 must not become 7.0.
        return f"{value:.0f}" if math.isfinite(value) and value.is_integer() else repr(value)
    return str(value).upper() if isinstance(value, bool) else str(value)


def read_npy(source: Source, content: bytes) -> Landmarks:
    """An (n, k, m) or (k, m) array, or flat rows. ``columns=`` chooses along the last axis."""
    try:
        array = np.load(io.BytesIO(content), allow_pickle=False)
    except Exception as error:  # NumPy's parser of headers raises errors of many kinds.
        raise ValueError(f"it is no whole array of numbers ({error}); save it again.") from None
    if array.dtype.kind not in "fiu" or array.ndim not in (2, 3) or array.size == 0:
        raise ValueError(
            f"it holds {array.dtype} of shape {array.shape}, not numbers of shape (n, k, m)."
        )
    options = source.options
    if options.rows == "landmarks" and array.ndim == 3:
        array = array.transpose(2, 0, 1)
    if options.columns is not None:
        array = array[..., chosen_columns([""] * array.shape[-1], options.columns)]
    width, m = array.shape[-1], options.n_dim
    if array.ndim == 2 and (width == m or (m is None and width <= _MOST_AXES)):
        array = array[None]
    elif array.ndim == 2:
        m = source.dimension(width)
        if options.order is None:
            raise ValueError(f"its rows do not say which values are x; give {order_advice()}.")
        array = array[:, in_landmark_order(list(range(width)), m, options.order)]
        array = array.reshape(len(array), -1, m)
        array = array.transpose(1, 0, 2) if options.rows == "landmarks" else array
    elif width > _MOST_AXES and m != width:
        raise ValueError(
            f"its shape is {array.shape}; give {option('rows', 'landmarks')} for R's order "
            f"(k, m, n), {option('columns', range(3))} if only the first values of a point are "
            f"coordinates, or {option('n_dim', width)}."
        )
    with np.errstate(over="ignore", invalid="ignore"):
        coords = np.array(array, dtype=np.float64, order="C")
    ids = source.default_ids(len(coords))
    if np.isinf(coords).any():
        name = ids[np.argmax(np.isinf(coords).any(axis=(1, 2)))]
        raise ValueError(f"specimen {str(name)!r} has an infinite value; use NaN if it is missing.")
    return Landmarks(coords, ids)
