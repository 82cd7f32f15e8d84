"""`write_landmarks`: TPS and CSV files that read back exactly, or a refusal."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._support.arrays import Floats, as_shapes
from .._core import format_rows, write_atomically
from ._cells import cell_texts, protect
from ._csv_writer import as_columns, quote, separator_for, write_rows
from ._header import wide_layout
from ._landmarks import Landmarks, listing, quoted, text_array
from ._read import FilePath, path_text
from ._tps import TEXT_KEYS, is_named_by_images

_TPS_STRUCTURE = ("lm", "lm3", "id", "scale", "curves", "outlines", "points", "comments")
_TPS_KEY = re.compile(r"[^=#'\"][^=]*")


def write_landmarks(
    path: FilePath,
    data: Landmarks | ArrayLike,
    ids: ArrayLike | None = None,
    *,
    table: Mapping[str, ArrayLike] | None = None,
    landmark_names: Sequence[str] | None = None,
) -> None:
    """Write a TPS, CSV or TSV file from which `read_landmarks` gives back every bit.

    Parameters
    ----------
    path : path
        Its ending (.tps, .csv or .tsv) chooses the format. The file is replaced atomically.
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
        If the format cannot hold something, such as a real landmark at (-1, -1) in TPS.
    """
    path = path_text(path, "path")
    suffix = os.path.splitext(path)[1].lower()
    if suffix not in (".tps", ".csv", ".tsv"):
        raise ValueError(f"{path}: the name must end in .tps, .csv or .tsv.")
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
        _check_coords(data)
        _check_texts(data, single_line=suffix == ".tps")
        if suffix == ".tps":
            write_atomically(path, "".join(_tps_records(data)).encode())
        else:
            write_rows(path, _csv_header(data), _csv_rows(data, separator_for(path)))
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


def _tps_records(data: Landmarks) -> Iterator[str]:
    k, m = data.coords.shape[1:]
    _refuse(
        data,
        (data.coords == -1).all(axis=2),
        "is -1 on every axis, which TPS takes as missing; write CSV instead.",
    )
    if is_named_by_images(data):
        raise ValueError("ids that are repeated numbers read as a counter; make them different.")
    fields: dict[str, list[str]] = {}
    for name, column in data.table.items():
        lower = name.lower()
        if (
            lower in _TPS_STRUCTURE
            or lower in map(str.lower, fields)
            or not _TPS_KEY.fullmatch(name)
        ):
            raise ValueError(f"the column {quoted(name)} cannot be a TPS key; rename it.")
        if name in TEXT_KEYS:
            fields[name.upper()] = [str(v) if v == v and v is not None else "" for v in column]
        else:
            fields[name] = cell_texts(column, typed=lower not in TEXT_KEYS)
    fields["ID"] = data.ids.tolist()

    bounds = [data.curves[0][0], *(stop for _, stop in data.curves)] if data.curves else [k]
    if bounds[-1] != k:
        raise ValueError(f"the curves end at point {bounds[-1]}, but there are {k}; correct them.")
    for index, points in enumerate(np.nan_to_num(data.coords, nan=-1.0)):
        record = [f"{'LM3' if m == 3 else 'LM'}={_tps_block(points[: bounds[0]])}"]
        curves = [points[start:stop] for start, stop in data.curves]
        for key, blocks in (("CURVES", curves), ("OUTLINES", data.outlines.get(index))):
            if blocks:
                record.append(f"{key}={len(blocks)}\n")
                record += [f"POINTS={_tps_block(block)}" for block in blocks]
        record += [f"{key}={cells[index]}\n" for key, cells in fields.items()]
        yield "".join(record)


def _tps_block(points: Floats) -> str:
    return f"{len(points)}\n{format_rows(points, ' ')}"


def _csv_header(data: Landmarks) -> list[str]:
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


def _csv_rows(data: Landmarks, separator: str) -> Iterator[Iterable[str]]:
    columns = [cell_texts(data.ids, typed=False)]
    columns += [cell_texts(column, typed=True) for column in data.table.values()]
    numbers = format_rows(data.coords.reshape(len(data), -1), separator).splitlines()
    return zip(*(map(quote, column) for column in columns), numbers, strict=True)
