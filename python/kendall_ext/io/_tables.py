"""CSV, TSV and MorphoJ text: finds the header, and reads tables with a row for each specimen."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from .._support.arrays import Floats, Indices
from ._cells import id_array, numbers
from ._delimited import Row, Texts, headings, rows, scan, separators, table_of
from ._header import ID_NAMES, Wide, chosen_column, find_column, key, layouts
from ._landmarks import Landmarks, Source, listing, quoted
from ._long import read_long

_TOTALS = ("total", "totals", "grandtotal", "sum")
_AVERAGES = ("mean", "average")


def read_table(source: Source) -> Landmarks:
    candidates = {separator: rows(source, separator) for separator in separators(source)}
    above: dict[str, list[Row]] = {separator: [] for separator in candidates}
    # Row by row, so that a header at the top costs one look for each separator.
    while candidates:
        for separator, remaining in list(candidates.items()):
            row = next(remaining, None)
            if row is None:
                del candidates[separator]
            elif data := _read_below(source, row, above[separator]):
                return data
            else:
                above[separator].append(row)
    return _read_unnamed(source, list(above.values()))


def _read_below(source: Source, row: Row, above: list[Row]) -> Landmarks | None:
    """Read the table if this row is a header that names coordinates."""
    if len(row.cells) < 2 or (row.separator == " " and not _is_spaced_header(source, row)):
        return None
    try:
        wide, long = layouts(row.cells)
    except ValueError as error:
        raise ValueError(f"{source.line(row.begin)}: {error}") from None
    columns = wide.columns if wide else long[0] if long else None
    if columns is None:
        return None
    for earlier in above:
        if len(earlier.filled()) >= len(row.filled()) and earlier.n_numbers() >= len(columns):
            raise ValueError(
                f"{source.line(earlier.begin)}: data come before the header on "
                f"{source.line(row.begin)}; move the header to the top."
            )
    header = headings(source, row)
    columns = [column + len(header) - len(row.cells) for column in columns]
    least = len(row.filled()) + len(header) - len(row.cells)
    values, texts, offsets = _scan_landmarks(
        source, row.separator, row.end, len(header), columns, least
    )
    if wide:
        return _from_wide(source, header, wide, values, texts)
    return read_long(source, header, long[1] if long else None, values, texts, offsets)


def _is_spaced_header(source: Source, row: Row) -> bool:
    """Words such as "x and y" in a title are no header: numbers must follow."""
    if any(mark in cell for cell in row.cells for mark in ",;\t|"):
        return False
    below = next(rows(source, " ", row.end), None)
    return below is not None and len(below.filled()) >= len(row.filled()) and below.n_numbers() > 1


def _from_wide(
    source: Source, header: Sequence[str], wide: Wide, values: Floats, texts: dict[int, Texts]
) -> Landmarks:
    n = len(values)
    m = wide.m or source.dimension(len(wide.columns))
    if wide.left_out:
        source.warnings.append(
            f"the columns {listing(wide.left_out)} are in .table, since they are not numbered "
            "like the landmarks; number them if they are landmarks."
        )
    column = _id_column(source, header, texts, n)
    if column is None:
        ids = source.default_ids(n)
    else:
        levels, codes = texts.pop(column)
        ids = id_array(levels)[codes]
    return Landmarks(values.reshape(n, -1, m), ids, table_of(source, header, texts), wide.names)


def _scan_landmarks(
    source: Source, separator: str, offset: int, width: int, columns: Sequence[int], least: int
) -> tuple[Floats, dict[int, Texts], Indices]:
    """Scan a table, and refuse the totals that a spreadsheet puts below it."""
    values, texts, offsets = scan(source, separator, offset, width, columns, least)
    n = len(values)
    for row in range(max(2, n - 3), n):
        for levels, codes in texts.values():
            if _is_summary(levels[codes[row]], values, row):
                raise ValueError(
                    f"{source.line(offsets[row])}: {quoted(levels[codes[row]])} sums up the rows "
                    "above; remove the row."
                )
    return values, texts, offsets


def _is_summary(label: str, values: Floats, row: int) -> bool:
    """Whether a row is a spreadsheet's total or average, by its label and by its numbers."""
    if not label[:1].isalpha() or key(label) not in (*_TOTALS, *_AVERAGES):
        return False
    with np.errstate(all="ignore"):
        summary = np.nansum(values[:row], axis=0)
        if key(label) in _AVERAGES:
            summary /= np.isfinite(values[:row]).sum(axis=0)
        return bool(np.isclose(values[row], summary, rtol=1e-3).mean() > 0.5)


def _id_column(
    source: Source, header: Sequence[str], texts: dict[int, Texts], n: int
) -> int | None:
    columns = [column for column in texts if any(texts[column][0])]
    names = [header[column] for column in columns]
    if source.options.id_column is not None:
        return columns[chosen_column(names, source.options.id_column, "id_column")]
    index = find_column([key(name) for name in names], ID_NAMES)
    if index is not None:
        return columns[index]
    # Otherwise the first column, if it tells the specimens apart and is no measurement.
    if columns and all(column in texts for column in range(columns[0])):
        levels = texts[columns[0]][0]
        values = numbers(levels)
        if not names[0] or (len(levels) == n and (values == np.floor(values)).all()):
            return columns[0]
    return None


def _read_unnamed(source: Source, samples: list[list[Row]]) -> Landmarks:
    """A table whose header, if it has one, does not name the axes: a label, then coordinates."""
    sample = max(samples, key=_fit, default=[])
    width = _usual_width(sample)
    start = next((i for i, row in enumerate(sample) if _is_data(row, width)), None)
    if start is None:
        raise ValueError(
            "line 1: no landmarks found; expected TPS, NTS, Morphologika, Slicer markups, or a "
            "table with a header such as id,x1,y1,x2,y2 or specimen,landmark,x,y."
        )
    first = sample[start]
    has_header = start > 0 and len(sample[start - 1].filled()) >= max(2, width - 1)
    header = headings(source, sample[start - 1])[:width] if has_header else []
    header += [""] * (width - len(header))
    cells = [row.cells[0] for row in sample[start:]]
    has_label = bool(np.isinf(numbers(cells)).any()) or key(header[0]) in ID_NAMES

    m, order = source.options.n_dim, source.options.order
    if m and not has_label and width == m:  # One specimen, with a row for each landmark.
        values = scan(source, first.separator, first.begin, width, range(m), width)[0]
        return Landmarks(values[None], source.default_ids(1))
    has_label = has_label or (m is not None and width % m == 1)
    if order is None and has_label and source.suffix == ".txt":
        order = "xyxy"  # MorphoJ's import layout.
    if m is None or order is None:
        raise ValueError(
            f"{source.line(sample[start - has_header].begin)}: no header names the axes; name the "
            "columns x1, y1, x2, …, or give n_dim and order='xyxy' or order='xxyy'."
        )
    columns = list(range(int(has_label), width))
    if len(columns) < 2 * m:
        raise ValueError(
            f"{source.line(first.begin)}: a row is too short for a specimen; add a header such as "
            "landmark,x,y."
        )
    if order == "xxyy":
        k = len(columns) // source.dimension(len(columns))
        columns = [column for landmark in range(k) for column in columns[landmark::k]]
    if has_label and not has_header:
        header[0] = "id"
    values, texts, _ = _scan_landmarks(source, first.separator, first.begin, width, columns, width)
    return _from_wide(source, header, Wide(columns, None), values, texts)


def _usual_width(sample: list[Row]) -> int:
    """The number of columns: empty cells at the end count only if some row fills them."""
    counts = Counter(len(row.cells) for row in sample if row.n_numbers() > 1)
    usual = counts.most_common(1)[0][0] if counts else 0
    return max((len(row.filled()) for row in sample if len(row.cells) == usual), default=0)


def _is_data(row: Row, width: int) -> bool:
    """It holds numbers, however few, and is neither a title nor a header that counts columns."""
    values = numbers(row.cells)
    if min(width, len(row.filled())) < 2:
        return False
    counting = width > 4 and values[1] <= 2 and (np.diff(values[1:width].clip(-1, 1e9)) == 1).all()
    if counting and key(row.cells[0]) in ("", "0", *ID_NAMES):
        return False
    is_full = len(values) >= width and not np.isinf(values[1:]).any()
    return is_full or 2 * row.n_numbers() >= width


def _fit(sample: list[Row]) -> int:
    """How many rows are numbers after their first cell with this separator."""
    return sum(row.n_numbers() > 1 and not np.isinf(numbers(row.cells[1:])).any() for row in sample)
