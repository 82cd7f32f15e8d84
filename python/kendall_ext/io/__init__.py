"""Reads and writes landmark files."""

from ._clips import Clips
from ._csv_writer import write_table
from ._landmarks import Landmarks
from ._names import compare_names
from ._read import read_landmarks
from ._write import write_landmarks

__all__ = [
    "Clips",
    "Landmarks",
    "compare_names",
    "read_landmarks",
    "write_landmarks",
    "write_table",
]
