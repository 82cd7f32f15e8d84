"""Delimited tables: finds the header and the layout, and reads those with a row a specimen."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._support.arrays import Floats
from .._support.header import Wide, key
from .._support.spelling import listing, option, quoted
from ._cells import id_array, numbers
from ._deeplabcut import is_deeplabcut, read_deeplabcut
from ._delimited import Body, Row, Texts, column_name, headings, rows, scan, separators, table_of
from ._frame_keys import find_frame_keys
from ._header import ID_NAMES, Long, chosen_column, chosen_columns, find_column, named_layout
from ._landmarks import Landmarks, text_array
from ._long import read_long
from ._source import Source
from ._unnamed import find_body, unnamed_layout

_TOTALS = ("total", "totals", "grandtotal", "sum")
_AVERAGES = ("mean", "average")
_MOST_SUMMARY_ROWS = 4  # ImageJ's Summarize appends Mean, SD, Min and Max.
_R_ARRAY_HEADING = re.compile(r"[xyzXYZ]\.")


def read_table(source: Source) -> Landmarks:
    candidates = {separator: rows(source, separator) for separator in separators(source)}
    above: dict[str, list[Row]] = {separator: [] for separator in candidates}
    # Row by row, so that a header at the top costs one look for each separator.
    while candidates:
        for separator, remaining in list(candidates.items()):
            row = next(remaining, None)
            if row is None:
                del candidates[separator]
            elif is_deeplabcut(row, above[separator]):
                return read_deeplabcut(source, row, above[separator])
            elif data := _read_below(source, row, above[separator]):
                return data
            else:
                above[separator].append(row)
    return _read_body(source, find_body(source, list(above.values())), None)


def _read_below(source: Source, row: Row, above: list[Row]) -> Landmarks | None:
    """Read the table if this row is a header that names axes."""
    if len(row.cells) < 2 or (row.separator == " " and not _is_spaced_header(source, row)):
        return None
    try:
        layout = named_layout(row.cells)
    except ValueError as error:
        if source.options.columns is None:
            raise ValueError(f"{source.line(row.begin)}: {error}") from None
        layout = None  # It does name axes, and the caller's choice may settle the rest.
    else:
        if layout is None or _is_headed_again(source, row, layout):
            return None
    n_coordinates = len(layout.columns) if layout else 2
    for earlier in above:
        if len(earlier.filled()) >= len(row.filled()) and earlier.n_numbers() >= n_coordinates:
            raise ValueError(
                f"{source.line(earlier.begin)}: data come before the header on "
                f"{source.line(row.begin)}; move the header to the top."
            )
    header = headings(source, row)
    added = len(header) - len(row.cells)
    body = Body(header, row.separator, row.begin, row.end, len(row.filled()) + added)
    return _read_body(source, body, None if added or source.options.columns else layout)


def _is_headed_again(source: Source, row: Row, layout: Wide | Long) -> bool:
    """Whether it is a title above the header, as Xnose, Ynose, … is above X1, Y1, …."""
    below = next(rows(source, row.separator, row.end), None)
    if below is None or below.n_numbers():
        return False
    try:
        second = named_layout(below.cells)
    except ValueError:
        return False
    return second is not None and set(second.columns) == set(layout.columns)


def _is_spaced_header(source: Source, row: Row) -> bool:
    """Words such as "x and y" in a title are no header: numbers must follow."""
    if any(mark in cell for cell in row.cells for mark in ",;\t|"):
        return False
    below = next(rows(source, " ", row.end), None)
    return below is not None and len(below.filled()) >= len(row.filled()) and below.n_numbers() > 1


def _read_body(source: Source, body: Body, layout: Wide | Long | None) -> Landmarks:
    if layout is None:
        choices = source.options.columns
        try:
            chosen = None if choices is None else chosen_columns(body.header, choices)
            layout = named_layout(body.header, chosen) or unnamed_layout(source, body, chosen)
        except ValueError as error:
            raise ValueError(f"{source.line(body.top)}: {error}") from None
    values, texts, offsets = scan(source, body, layout.columns)
    for row in range(max(2, len(values) - _MOST_SUMMARY_ROWS), len(values)):
        for levels, codes in texts.values():
            if _is_summary(levels[codes[row]], values, row):
                raise ValueError(
                    f"{source.line(offsets[row])}: {quoted(levels[codes[row]])} sums up the rows "
                    "above; remove the row."
                )
    if isinstance(layout, Long):
        return read_long(source, body, layout.system, values, texts, offsets)
    if source.options.clip_columns is not None:
        source.frame_keys = find_frame_keys(source, body.header, texts, len(values), offsets)[0]
    return _read_wide(source, body.header, layout, values, texts)


def _is_summary(label: str, values: Floats, row: int) -> bool:
    """Whether a row is a spreadsheet's total or average, by its label and by its numbers."""
    if not label[:1].isalpha() or key(label) not in (*_TOTALS, *_AVERAGES):
        return False
    with np.errstate(all="ignore"):
        summary = np.nansum(values[:row], axis=0)
        if key(label) in _AVERAGES:
            summary /= np.isfinite(values[:row]).sum(axis=0)
        return bool(np.isclose(values[row], summary, rtol=1e-3).mean() > 0.5)


def _read_wide(
    source: Source, header: Sequence[str], wide: Wide, values: Floats, texts: dict[int, Texts]
) -> Landmarks:
    n = len(values)
    m = wide.m or source.dimension(len(wide.columns))
    if (
        source.options.rows is None
        and not source.frame_keys
        and _may_be_transposed(header, wide, texts)
    ):
        raise ValueError(
            f"with columns such as {listing([header[c] for c in wide.columns[:m]])}, a row may be "
            f"a specimen, or a landmark as in R's arrays; give {option('rows', 'specimens')} or "
            f"{option('rows', 'landmarks')}."
        )
    if wide.left_out:
        source.warnings.append(
            f"the columns {listing(wide.left_out)} are in .table, since they are not named like "
            "the landmarks; rename them if they are landmarks."
        )
    confidence = None
    if wide.confidence and all(column in texts for column in wide.confidence):
        scores = [texts[column] for column in wide.confidence]
        parsed = [numbers(levels, source.options.decimal)[codes] for levels, codes in scores]
        if not np.isinf(parsed).any():
            confidence = np.stack(parsed, axis=1)
            texts = {column: texts[column] for column in texts if column not in wide.confidence}
    column = None if source.frame_keys else _id_column(source, header, texts, n)
    if source.frame_keys:
        ids = text_array(source.frame_keys.frame_ids())
    elif column is None:
        ids = source.default_ids(n)
    else:
        levels, codes = texts.pop(column)
        ids = id_array(levels)[codes]
    table = table_of(source, header, texts)
    data = Landmarks(values.reshape(n, -1, m), ids, table, wide.names, confidence=confidence)
    return _transposed(source, data, column) if source.options.rows == "landmarks" else data


def _may_be_transposed(header: Sequence[str], wide: Wide, texts: dict[int, Texts]) -> bool:
    """R writes a (k, m, n) array as X.owl, Y.owl, X.jay, … beside the landmarks' row names."""
    others = {key(header[column]) for column in texts}
    if others & {"landmark", "landmarks", "lm"}:
        return others <= {"", "landmark", "landmarks", "lm"}
    return others <= {""} and all(_R_ARRAY_HEADING.match(header[c]) for c in wide.columns)


def _transposed(source: Source, data: Landmarks, id_column: int | None) -> Landmarks:
    if data.table:
        source.warnings.append(f"the columns {listing(list(data.table))} are left out.")
    names = tuple(data.ids.tolist())
    return replace(
        data,
        coords=np.ascontiguousarray(data.coords.transpose(1, 0, 2)),
        ids=text_array(data.landmark_names)
        if data.landmark_names
        else source.default_ids(data.shape[1]),
        table={},
        landmark_names=None if id_column is None or all(map(str.isdigit, names)) else names,
        confidence=None if data.confidence is None else data.confidence.T.copy(),
    )


def _id_column(
    source: Source, header: Sequence[str], texts: dict[int, Texts], n: int
) -> int | None:
    columns = [column for column in texts if any(texts[column].levels)]
    if source.options.id_column is not None:
        names = [column_name(header, column) for column in columns]
        return columns[chosen_column(names, source.options.id_column, "id_column")]
    index = find_column([key(header[column]) for column in columns], ID_NAMES)
    if index is not None:
        return columns[index]
    # Otherwise the first column, if it tells the specimens apart and is no measurement.
    if columns and all(column in texts for column in range(columns[0])):
        levels = texts[columns[0]].levels
        values = numbers(levels)
        is_row_names = not header[columns[0]] and any(header)
        if is_row_names or (len(levels) == n and (values == np.floor(values)).all()):
            return columns[0]
    return None
