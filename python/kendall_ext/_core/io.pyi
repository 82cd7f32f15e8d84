from collections.abc import Sequence

from .._support.arrays import Floats, Indices

# Offsets count UTF-8 bytes. A decimal mark of "\0" means either; what is no number parses as inf.

def line_at(text: str, offset: int, /) -> int: ...
def parse_numbers(cells: Sequence[str], decimal: str, /) -> Floats: ...
def format_rows(rows: Floats, separator: str, /) -> str: ...
def next_row(text: str, offset: int, separator: str, /) -> tuple[list[str], int, int]: ...
def scan_table(
    text: str, offset: int, separator: str, decimal: str, slots: list[int], least_cells: int, /
) -> tuple[Floats, list[tuple[list[str], Indices]], Indices]: ...
def scan_tps(
    text: str, /
) -> tuple[
    Floats,
    list[int],
    Floats,
    list[tuple[str, str, list[str]]],
    tuple[Floats, list[int], list[int]],
]: ...
