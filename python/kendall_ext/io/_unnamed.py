"""Tables whose header, if they have one, does not name the axes."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from .. import _core
from .._support.arrays import Floats
from .._support.header import Wide, key, split_number
from .._support.spelling import option, position, quoted
from ._cells import is_counter, numbers
from ._delimited import Body, Row, column_name, headings, rows
from ._header import ID_NAMES, Long
from ._source import Source

_MOST_AXES = 3
_FEWEST_COUNTING = 4  # Fewer cells that count could be a real point.


def find_body(source: Source, samples: list[list[Row]]) -> Body:
    """Where the numbers start, given the top rows as each separator splits them."""
    sample = max(samples, key=_fit, default=[])
    counts = Counter(len(row.cells) for row in sample if row.n_numbers() > 1)
    usual = counts.most_common(1)[0][0] if counts else 0
    # Empty cells at the end count only if some row fills them.
    width = max((len(row.filled()) for row in sample if len(row.cells) == usual), default=0)
    start = next((i for i, row in enumerate(sample) if _is_data(row, width)), None)
    if start is None:
        raise ValueError(
            "line 1: no landmarks found; expected a landmark format such as TPS, or a table with "
            "a header such as id,x1,y1,x2,y2 or specimen,landmark,x,y."
        )
    # R heads its row names with "", and the headings beside that may look like numbers.
    top = sample[start]
    if start + 1 < len(sample) and not top.cells[0] and all(top.cells[1:]):
        start += source.text[: top.end].encode().startswith(b'""', top.begin)
    first, above = sample[start], sample[start - 1] if start else None
    if above is not None and len(above.filled()) >= max(2, width - 1):
        header = headings(source, above)[:width]
        return Body(
            header + [""] * (width - len(header)), first.separator, above.begin, above.end, width
        )
    if above is not None and _may_be_a_specimen(source, above, first):
        raise ValueError(
            f"{source.line(above.begin)}: {quoted(above.cells[0])} may be a title or a specimen "
            "without coordinates; remove the row, or write NA in its cells."
        )
    if first.filled() in (["0", "1"], ["0", "1", "2"]):  # As pandas heads one specimen.
        raise ValueError(
            f"{source.line(first.begin)}: this may be a header or a landmark; write the header "
            f"{first.separator.join('xyz'[:width])!r} in its place or above it."
        )
    return Body([""] * width, first.separator, first.begin, first.begin, width)


def _fit(sample: list[Row]) -> float:
    """The right separator sets the most numbers free, and leaves the least between them."""
    counts = [(row.n_numbers(), len(row.filled())) for row in sample]
    return sum(n_numbers**2 / n_cells for n_numbers, n_cells in counts if n_numbers > 1)


def _is_data(row: Row, width: int) -> bool:
    """It holds numbers or NA, and is neither a title nor a header that counts the columns."""
    cells = [cell for cell in row.cells if cell]
    found = [cell for cell, value in zip(cells, numbers(cells), strict=True) if value != np.inf]
    if is_counter(found) and (
        len(found) >= _FEWEST_COUNTING or key(row.cells[0]) in ("", *ID_NAMES)
    ):
        return False
    return len(found) > 1 and (len(row.cells) >= width or 2 * len(found) >= width)


def _may_be_a_specimen(source: Source, row: Row, below: Row) -> bool:
    """A lone label directly above labelled rows, with as many cells as they have."""
    if len(row.cells) != len(below.cells) or row.cells[0].startswith("#"):
        return False
    lines = [_core.line_at(source.text, each.begin) for each in (row, below)]
    is_labelled = np.isinf(numbers(below.cells[:1])[0]) or row.cells[0].isdigit()
    return bool(is_labelled) and lines[1] == lines[0] + 1


def unnamed_layout(source: Source, body: Body, chosen: list[int] | None) -> Wide | Long:
    """The layout that the options give to the `chosen` columns, or to those that stand out."""
    columns = _evident_columns(source, body) if chosen is None else chosen
    m, order = source.options.n_dim, source.options.order
    if len(columns) == m:
        return Long(columns)
    fitting = [d for d in ((m,) if m else (2, 3)) if len(columns) % d == 0]
    if not fitting:
        raise ValueError(
            f"{len(columns)} columns do not divide into landmarks of {m or '2 or 3'} coordinates; "
            f"say which are coordinates with {option('columns')}, counting from {position(0)}."
        )
    if m is None or order is None:
        advice = [" or ".join(option("n_dim", d) for d in fitting)] if m is None else []
        if order is None and len(columns) > _MOST_AXES:
            advice.append(order_advice())
        raise ValueError(f"no header names the axes; give {', and '.join(advice)}.")
    return Wide(in_landmark_order(columns, m, order), m)


def order_advice() -> str:
    """The options that say how rows of bare coordinates are laid out."""
    return (
        f"{option('order', 'xyxy')} (landmark by landmark) or {option('order', 'xxyy')} (all x "
        f"first); add {option('rows', 'landmarks')} if a row is a landmark, not a specimen"
    )


def in_landmark_order(columns: list[int], m: int, order: str) -> list[int]:
    k = len(columns) // m
    return (
        columns if order == "xyxy" else [c for landmark in range(k) for c in columns[landmark::k]]
    )


def _evident_columns(source: Source, body: Body) -> list[int]:
    """The one run of numeric columns, without a column at its edge that is of another kind."""
    width = len(body.header)
    sample = [
        row.cells[:width]
        for row in rows(source, body.separator, body.start)
        if len(row.cells) >= width
    ]
    values = numbers([cell for cells in sample for cell in cells]).reshape(-1, width)
    # By majority, so that a typing error is reported and does not cost its column.
    n_numbers, n_texts = np.isfinite(values).sum(axis=0), np.isinf(values).sum(axis=0)
    id_names = (*ID_NAMES, key(source.options.id_column or "id"))
    is_id = [key(column_name(body.header, column)) in id_names for column in range(width)]
    columns = [c for c in range(width) if n_numbers[c] >= n_texts[c] and not is_id[c]]
    while columns and not any(cells[columns[0]] for cells in sample):
        del columns[0]
    if sum(bool(body.header[column]) for column in columns) > _MOST_AXES:
        columns = _series(body.header, columns)
    if not _is_run(columns):
        raise ValueError(
            f"it is unclear which columns are coordinates; name them with {option('columns')}, "
            f"or give their positions there, counting from {position(0)}."
        )

    inner = _without_classes(columns, values, sample[0])
    m = source.options.n_dim
    if inner == columns or (m is None and len(columns) - len(inner) == 1):
        return inner
    if m and len(columns) - len(inner) < m and len(inner) % m == 0:
        return inner  # Too few are set apart to be a landmark.
    raise ValueError(
        "some columns hold whole numbers unlike the rest, and may or may not be coordinates; give "
        f"{option('columns', range(inner[0], inner[-1] + 1))} to leave them out, or else name all "
        f"coordinates among {option('columns', range(columns[0], columns[-1] + 1))}."
    )


def _without_classes(columns: list[int], values: Floats, first_row: list[str]) -> list[int]:
    """A class or row number at an edge stands out as whole beside fractions, or by counting."""
    known = np.isfinite(values)
    has_fractions = ((values != np.floor(values)) & known).any(axis=0)
    # A landmark that was moved to the origin is written 0.0, unlike a class.
    is_origin = (values == 0).all(axis=0) & [not cell.isdecimal() for cell in first_row]
    may_be_class = ~has_fractions & ~is_origin & (known.sum(axis=0) > 1)
    inner = [column for column in columns if not may_be_class[column]]
    if has_fractions[columns].sum() > 1 and inner != columns and _is_run(inner):
        return inner
    first = values[:, columns[0]]
    counts = len(first) > 2 and first[0] in (0, 1) and (np.diff(first) == 1).all()
    return columns[1:] if counts else columns


def _is_run(columns: list[int]) -> bool:
    return len(columns) > 1 and columns[-1] - columns[0] == len(columns) - 1


def _series(header: Sequence[str], columns: list[int]) -> list[int]:
    """The columns such as V1, V2, V3, if the header has just one such series, without a gap."""
    series: dict[str, dict[int, int]] = {}
    for column in columns:
        prefix, number = split_number(header[column])
        if number is not None:
            series.setdefault(prefix, {})[column] = number - column
    longer = [offsets for offsets in series.values() if len(offsets) > 1]
    return list(longer[0]) if len(longer) == 1 and len(set(longer[0].values())) == 1 else []
