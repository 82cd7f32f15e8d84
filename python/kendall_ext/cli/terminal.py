"""Text for the terminal."""

import sys
from collections.abc import Sequence

from .._support.progress import erase_progress


def printable(text: object) -> str:
    """One line, with control characters spelt out so that users' text cannot steer the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def tell(message: str) -> None:
    erase_progress()
    print(f"kendall-ext: {printable(message)}", file=sys.stderr)


def listed(names: Sequence[object], most: int = 5) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + more


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """The first column to the left, and the others to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for first, *rest in cells:
        right = (cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True))
        print("  " + "  ".join([first.ljust(widths[0]), *right]).rstrip())
