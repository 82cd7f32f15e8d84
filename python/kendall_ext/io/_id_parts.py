"""Columns that are written into the specimens' ids."""

import re

from .._support.spelling import listing, option, quoted
from ._cells import typed_column
from ._clips import Clips
from ._landmarks import Landmarks

_FIELD = re.compile(r"\{([^{}]*)\}")


def _parts(text: str, literals: list[str]) -> list[str] | None:
    """What lies between the literals. Each part but the last ends as early as it can."""
    first, *inner, last = literals
    if not (text.startswith(first) and text[len(first) :].endswith(last)):
        return None
    rest, parts = text[len(first) : len(text) - len(last)], []
    for literal in inner:
        part, found, rest = rest.partition(literal)
        if not found:
            return None
        parts.append(part)
    return [*parts, rest]


def split_ids(data: Landmarks | Clips, pattern: str) -> None:
    """Add a column to `data.table` for each {name} in a pattern such as ``"{site}_{}_{side}"``."""
    pieces, flag = _FIELD.split(pattern), option("id_pattern")
    literals, names = pieces[::2], [name.strip() for name in pieces[1::2]]
    named = list(filter(None, names))
    if not named or len(set(named)) < len(named) or not all(literals[1:-1]):
        raise ValueError(
            f"{flag} needs different names in braces with text between them, such as "
            f"'{{site}}_{{fish}}'; got {quoted(pattern)}."
        )
    if taken := [name for name in named if name in data.table]:
        raise ValueError(f"{flag}: there is a column {listing(taken)} already; use another name.")
    texts = data.ids.tolist()
    # ID= is often only a counter.
    if "image" in data.table and all(text.isdecimal() for text in texts):
        texts = data.table["image"].astype(str).tolist()
    rows = [_parts(text, literals) for text in texts]
    if odd := [text for text, row in zip(texts, rows, strict=True) if row is None]:
        raise ValueError(f"{flag}: {quoted(pattern)} does not fit {listing(odd)}.")
    for name, cells in zip(names, zip(*filter(None, rows), strict=True), strict=True):
        if name:
            data.table[name] = typed_column(cells, ".")
