from collections.abc import Sequence

from .._support.arrays import Floats, Indices

# Offsets count UTF-8 bytes. A decimal mark of "\0" means either; what is no number parses as inf.
# Arrays are flat and share the result's memory. A list is built anew each time that it is read.

class ScannedRow:
    cells: list[str]
    begin: int
    end: int

class TextColumn:
    levels: list[str]
    codes: Indices

class ScannedTable:
    numbers: Floats
    texts: list[TextColumn]
    offsets: Indices
    doubt: str

class TpsField:
    key: str
    name: str
    values: list[str]

class TpsTraces:
    points: Floats
    owners: list[int]
    sizes: list[int]

class TpsFile:
    k: int
    m: int
    coords: Floats
    scales: Floats
    fields: list[TpsField]
    curves: TpsTraces
    outlines: TpsTraces

def line_at(text: str, offset: int) -> int: ...
def parse_numbers(cells: Sequence[str], decimal: str) -> Floats: ...
def format_rows(rows: Floats, separator: str) -> str: ...
def next_row(text: str, offset: int, separator: str) -> ScannedRow: ...
def scan_table(
    text: str,
    offset: int,
    separator: str,
    decimal: str,
    slots: list[int],
    least_cells: int,
    n_threads: int,
) -> ScannedTable: ...
def scan_tps(text: str) -> TpsFile: ...
