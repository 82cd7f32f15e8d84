"""NTSYS matrices (.nts) and Landmark Editor's version of them (.dta)."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from .._support.spelling import quoted
from ._cells import count, numbers
from ._landmarks import Landmarks, text_array
from ._source import Source

HEADER = re.compile(
    r"(?P<type>\d)[ \t]+(?P<rows>\d+)(?P<row_labels>[lbe]?)[ \t]+(?P<columns>\d+)"
    r"(?P<column_labels>l?)[ \t]+(?P<flag>[01])(?:[ \t]+(?!dim)(?P<code>\S+))?"
    r"(?:[ \t]+dim[ \t]*=[ \t]*(?P<dim>\d+)(?:[ \t]+(?P<late_code>[-+.\d]\S*))?)?"
    r"[ \t]*(?![^\r\n])",
    re.IGNORECASE,
)
# In columns of fixed width, nothing parts a negative number from the one before it.
_TOUCHING = re.compile(r"(?<=\d)(?=-\d*\.\d)")


def read_nts(source: Source) -> Landmarks:
    lines = source.lines()
    start, header = _find_header(lines)
    where = f"line {start}"
    if header["type"] != "1":
        raise ValueError(f"{where}: matrix type {header['type']} holds no landmarks; it must be 1.")
    n = count(header["rows"], f"{where}: the number of rows")
    width = count(header["columns"], f"{where}: the number of columns")
    labels = header["row_labels"].lower()
    n_column_labels = width if header["column_labels"] else 0

    stride = width + (labels in ("b", "e"))
    n_values = n * stride + n_column_labels
    is_one = width <= 3 and int(header["dim"] or width) == width  # Then one label may name it.
    label_counts = [0] if labels != "l" else [n, 1] if is_one else [n]
    top, written = start, lines
    for lines, n_labels in ((r, c) for r in _readings(written, top) for c in label_counts):
        names, start = _names_by_line(lines, top, n_labels, n_values) if n_labels else (None, top)
        tokens = " ".join(lines[start:]).split()
        skipped = (n_labels if names is None else 0) + n_column_labels
        if len(tokens) == skipped + n * stride and (n_labels in (0, n) or names):
            break
    else:
        n_tokens = sum(len(line.split()) for line in lines[top:])
        found = max(0, n_tokens - label_counts[0] - n_column_labels - n * (stride - width))
        raise ValueError(
            f"{where}: the header declares {n} rows of {width}, which is {n * width} values, but "
            f"the file has {found}; correct the header, and keep blanks out of labels."
        )

    matrix = numbers(tokens, source.options.decimal)[skipped:].reshape(n, stride)
    first = int(labels == "b")
    values = np.ascontiguousarray(matrix[:, first : first + width])
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        index = skipped + row * stride + first + column
        ends = list(accumulate(len(line.split()) for line in lines[start:]))
        raise ValueError(
            f"line {start + bisect_right(ends, index) + 1}: {quoted(tokens[index])} is not a "
            "number; correct it, or mark row labels with L, B or E in the header."
        )
    if header["flag"] == "1":
        code = numbers([header["code"] or header["late_code"] or "?"], source.options.decimal)[0]
        if np.isinf(code):
            raise ValueError(f"{where}: the flag 1 must be followed by the missing-value number.")
        values[values == code] = np.nan

    if labels and names is None:
        names = tokens[:n] if labels == "l" else tokens[skipped + (0 if first else width) :: stride]
    m = count(header["dim"], f"{where}: DIM") if header["dim"] else source.dimension(width)
    if width % m:
        raise ValueError(f"{where}: {width} columns do not divide by DIM={m}; correct the header.")
    if width == m and names and len(names) < n:
        return Landmarks(values[None], text_array(names))
    if width == m:
        return Landmarks(values[None], source.default_ids(1), {}, tuple(names) if names else None)
    ids = text_array(names) if names else source.default_ids(n)
    return Landmarks(values.reshape(n, -1, m), ids)


def _readings(lines: list[str], start: int) -> Iterator[list[str]]:
    """The lines as they may be meant. The header's counts tell which reading is right."""
    # A quote opens a comment, unless labels are quoted.
    bare = [line if line[:1] not in "\"'" else "" for line in lines]
    if any(line[:1] in ('"', "'") for line in lines[start:]):
        yield bare
    yield lines
    yield [_TOUCHING.sub(" ", line) for line in bare]


def _find_header(lines: list[str]) -> tuple[int, re.Match[str]]:
    """The header and its line number. Comments and titles come before it."""
    for number, line in enumerate(lines, 1):
        if header := HEADER.match(line):
            return number, header
        if line and np.isfinite(numbers(line.split())).all():
            break
    raise ValueError(
        f"line {number}: no NTS header comes before the data; add one such as '1 20L 36 0 DIM=2'."
    )


def _names_by_line(
    lines: list[str], start: int, n: int, n_others: int
) -> tuple[list[str] | None, int]:
    """Take one name a line, spaces included, if that leaves the right number of tokens."""
    names: list[str] = []
    for index in range(start, len(lines)):
        if lines[index]:
            names.append(lines[index])
        if len(names) == n:
            fits = sum(len(line.split()) for line in lines[index + 1 :]) == n_others
            # Surplus values after names that share a line must not pass as the last names.
            has_values = any(
                len(words) > 1 and np.isfinite(numbers(words)).all()
                for words in map(str.split, names)
            )
            return (names, index + 1) if fits and not has_values else (None, start)
    return None, start
