"""`write_landmarks`: TPS files and wide tables that read back exactly, or a refusal."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._core import format_rows, write_atomically
from .._support.arrays import as_shapes
from .._support.header import wide_layout
from ._cells import cell_texts, protect, typed_column, unprotect
from ._csv_writer import as_columns, quote, separator_for, write_rows
from ._landmarks import Column, Landmarks, listing, quoted, text_array
from ._read import FilePath, path_text
from ._tps_writer import tps_text
from ._xlsx_writer import check_sheet_size, write_workbook


def write_landmarks(
    path: FilePath,
    data: Landmarks | ArrayLike,
    ids: ArrayLike | None = None,
    *,
    table: Mapping[str, ArrayLike] | None = None,
    landmark_names: Sequence[str] | None = None,
) -> None:
    """Write a TPS, CSV, TSV or Excel file from which `read_landmarks` gives back every bit.

    Parameters
    ----------
    path : path
        Its ending (.tps, .csv, .tsv or .xlsx) chooses the format. The file is replaced atomically.
    data : Landmarks, or array-like of shape (n, k, m) or (k, m)
        m is 2 or 3. A missing landmark is NaN on every axis.
    ids : array-like of shape (n,), optional
        By default those of `data`, or specimen_1, specimen_2, ….
    table : mapping of str to array-like of shape (n,), optional
        Other columns; by default those of `data`.
    landmark_names : sequence of str, optional
        By default those of `data`. TPS has no place for them.

    Raises
    ------
    ValueError
        If the format cannot hold something, such as a real landmark at (-1, -1) in TPS, or
        if geomorph would misread the TPS file.
    """
    path = path_text(path, "path")
    suffix = os.path.splitext(path)[1].lower()
    if suffix not in (".tps", ".csv", ".tsv", ".xlsx"):
        raise ValueError(f"{path}: the name must end in .tps, .csv, .tsv or .xlsx.")
    coords = as_shapes(data.coords if isinstance(data, Landmarks) else data, "data")[0]
    n = len(coords)
    if not isinstance(data, Landmarks):
        data = Landmarks(coords, text_array([f"specimen_{i + 1}" for i in range(n)]))
    names = data.landmark_names if landmark_names is None else landmark_names
    given = as_columns({"ids": data.ids if ids is None else ids}, n)["ids"].tolist()
    data = replace(
        data,
        coords=coords,
        ids=np.array([i.decode() if isinstance(i, bytes) else str(i) for i in given], dtype=object),
        table=as_columns(data.table if table is None else table, n),
        landmark_names=tuple(map(str, names)) if names is not None and len(names) else None,
    )
    try:
        if suffix == ".xlsx":
            check_sheet_size(n, 1 + len(data.table) + math.prod(coords.shape[1:]))
        _check_coords(data)
        _check_texts(data, single_line=suffix == ".tps")
        if suffix == ".tps":
            _refuse(
                data,
                (coords == -1).all(axis=2),
                "is -1 on every axis, which TPS takes as missing; write CSV instead.",
            )
            write_atomically(path, tps_text(data).encode())
        elif suffix == ".xlsx":
            columns = [_sheet_names(data.ids.tolist()), *map(_sheet_column, data.table.values())]
            header = _sheet_names(_wide_header(data)).tolist()
            write_workbook(path, header, [*columns, *coords.reshape(n, -1).T])
        else:
            write_rows(path, _wide_header(data), _csv_rows(data, separator_for(path)))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _refuse(data: Landmarks, landmarks: NDArray[np.bool_] | np.bool_, problem: str) -> None:
    if landmarks.any():
        specimen, landmark = np.argwhere(landmarks)[0]
        raise ValueError(f"landmark {landmark} of specimen {quoted(data.ids[specimen])} {problem}")


def _check_coords(data: Landmarks) -> None:
    n, k, m = data.coords.shape
    if n < 1 or k < 2 or m not in (2, 3):
        raise ValueError(f"files hold 2 or more landmarks in 2-D or 3-D, not shape {(n, k, m)}.")
    if np.isfinite(data.coords).all():
        return
    _refuse(data, np.isinf(data.coords).any(axis=2), "is infinite; use NaN if it is missing.")
    absent = np.isnan(data.coords)
    partly = absent.any(axis=2) & ~absent.all(axis=2)
    _refuse(data, partly, "is NaN on only some axes; make it NaN on all.")


def _check_texts(data: Landmarks, *, single_line: bool) -> None:
    groups = {"id": data.ids.tolist(), "column name": list(data.table)}
    for what, texts in groups.items():
        if not all(texts):
            raise ValueError(f"{what} {texts.index('')} is empty; give it a name.")
    groups["landmark name"] = [] if single_line else list(data.landmark_names or ())
    groups["value"] = [v for c in data.table.values() for v in c.tolist() if isinstance(v, str)]
    for what, texts in groups.items():
        for text in texts:
            if text != text.strip(" \t\r\n\xa0") or "\0" in text:
                raise ValueError(f"the {what} {quoted(text)} would lose its blanks; trim it.")
            if what == "value" and "\xa0" in text:
                raise ValueError(f"the value {quoted(text)} has a no-break space; use a plain one.")
            if single_line and ("\n" in text or "\r" in text):
                raise ValueError(f"the {what} {quoted(text)} spans lines; write CSV instead.")


def _wide_header(data: Landmarks) -> list[str]:
    """The plainest header that reads back as these landmarks and no others."""
    k, m = data.coords.shape[1:]
    axes = "xyz"[:m]
    names = data.landmark_names
    if "id" in data.table:
        raise ValueError("the column 'id' would clash with the ids; rename it.")
    if names is None:
        styles = [[f"{axis}{i + 1}" for i in range(k) for axis in axes]]
    elif len(set(names) - {""}) != k or len(names) != k:
        raise ValueError(f"{k} different landmark names are needed; landmark_names=() writes none.")
    else:
        styles = [
            [style.format(name=name, axis=axis) for name in names for axis in axes]
            for style in ("{name}_{axis}", "{axis}[{name}]")
        ]
    expected = list(range(len(data.table) + 1, len(data.table) + 1 + k * m))
    for coordinates in styles:
        header = ["id", *data.table, *coordinates]
        try:
            layout = wide_layout([protect(name, always=False) for name in header])
        except ValueError:
            continue
        if layout and (layout.columns, layout.names, layout.left_out) == (expected, names, []):
            return header
    raise ValueError(
        f"some of the columns {listing(list(data.table))} read as coordinates; rename them."
    )


def _sheet_names(names: list[str]) -> Column:
    """Only a name that would lose its own apostrophe on reading needs another."""
    return text_array([name if unprotect(name) == name else f"'{name}" for name in names])


def _sheet_column(column: Column) -> Column:
    """The column, with apostrophes only if its text would otherwise read back changed."""
    cells = column.tolist()
    if not all(isinstance(cell, str) for cell in cells) or typed_column(cells).tolist() == cells:
        return column
    return text_array(cell_texts(column, typed=True))


def _csv_rows(data: Landmarks, separator: str) -> Iterator[Iterable[str]]:
    columns = [cell_texts(data.ids, typed=False)]
    columns += [cell_texts(column, typed=True) for column in data.table.values()]
    numbers = format_rows(data.coords.reshape(len(data), -1), separator).splitlines()
    return zip(*(map(quote, column) for column in columns), numbers, strict=True)
