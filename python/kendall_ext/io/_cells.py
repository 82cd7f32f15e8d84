"""What the text of a cell means: a number, a missing value, or text that an apostrophe protects."""

import re
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np

from .. import _core
from .._support.arrays import Floats
from .._support.spelling import quoted
from ._landmarks import Column, text_array

EITHER_MARK = "\0"

_MISSING = frozenset({"", "NA", "NaN", "nan", "N/A", "n/a", "#N/A"})
# Spreadsheets in East Asian locales take the full-width signs for the plain ones.
_FORMULA = re.compile(r"['\s]*[=+\-@＝＋－＠]|'*[\t\r]")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
# No leading zero, and no whole number so long that a float would round it: those are codes.
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_NUMBER = re.compile(
    r"[+-]?(?:(?:0|[1-9][0-9]*)?[.,][0-9]+|(?:0|[1-9][0-9]{0,14})[.,]?)(?:[eE][+-]?[0-9]+)?"
    r"|[+-]?[1-9][0-9]{0,2}(?:(?:,[0-9]{3})+\.|(?:\.[0-9]{3})+,)[0-9]+"
)


def numbers(cells: Sequence[str], decimal: str | None = None) -> Floats:
    """NaN for a missing cell, and infinity for one that is no number."""
    return _core.parse_numbers(cells, decimal or EITHER_MARK)


def count(text: str, what: str) -> int:
    """A declared number of things."""
    if not re.fullmatch("[0-9]{1,15}", text) or int(text) == 0:
        raise ValueError(f"{what} must be a whole number from 1 on, not {quoted(text)}.")
    return int(text)


def is_counter(cells: list[str]) -> bool:
    """Whether the cells count upward from 0 or 1."""
    return any(cells == [str(first + i) for i in range(len(cells))] for first in (0, 1))


def _needs_apostrophe(text: str) -> bool:
    bare = text.lstrip("'")
    return bool(_FORMULA.match(text) or (bare and bare in _MISSING) or _NUMBER.fullmatch(bare))


def protect(text: str, *, always: bool) -> str:
    """Put an apostrophe before a formula, and with `always` before a number or NA too."""
    if always or text.startswith("'"):
        return f"'{text}" if _needs_apostrophe(text) else text
    return f"'{text}" if _FORMULA.match(text) else text


def unprotect(text: str) -> str:
    """Undo `protect`."""
    return text[1:] if text.startswith("'") and _needs_apostrophe(text[1:]) else text


def id_array(cells: Sequence[str]) -> Column:
    """Cells that are names, whatever they look like."""
    return text_array(list(map(unprotect, cells)) if "'" in "".join(cells) else cells)


def typed_column(cells: Sequence[str], decimal: str | None = None) -> Column:
    """Integers or floats if that merges no two different cells, and otherwise text."""
    if all(map(_INTEGER.fullmatch, cells)):
        return np.array([int(cell) for cell in cells], dtype=np.int64)
    filled = set(cells) - _MISSING
    if filled and all(map(_NUMBER.fullmatch, filled)) and (decimal or commas_are_clear(filled)):
        values = numbers(cells, decimal)
        distinct = set(values[values == values].view(np.int64).tolist())
        if not np.isinf(values).any() and len(distinct) == len(filled):
            return values
    # A no-break space or a separate accent would split a class in two that look the same.
    spellings: dict[str, str] = {}
    texts = [spellings.setdefault(plain(cell), cell.replace("\xa0", " ")) for cell in cells]
    return id_array(["" if text in _MISSING else text for text in texts])


def commas_are_clear(cells: set[str]) -> bool:
    """False if 1,234 stands beside 987 or 9.5, where the comma may separate thousands."""
    commas = [cell for cell in cells if cell.rfind(",") > cell.rfind(".")]
    return len(commas) in (0, len(cells)) or not all(map(_THOUSANDS.fullmatch, commas))


def plain(text: str) -> str:
    """One spelling for texts that look the same, as accents in macOS file names do."""
    return text if text.isascii() else normalize("NFC", text).replace("\xa0", " ")


def cell_texts(column: Column, *, typed: bool) -> list[str]:
    """A column as cells. With `typed`, `typed_column` gives back text as text."""
    cells = []
    for value in column.tolist():
        if value is None or (isinstance(value, float) and value != value):
            cells.append("")
        elif isinstance(value, int | float | np.number):
            cells.append(str(value))
        else:
            text = value.decode() if isinstance(value, bytes) else str(value)
            cells.append(protect(text, always=typed))
    return cells
