"""Patterns such as ``*.tps``, which the shells of Windows pass on as they are."""

import glob
import os
from collections.abc import Iterable

from ..io._names import natural_key


def expand_wildcards(paths: Iterable[str]) -> list[str]:
    """Each pattern gives way to its matches, in the order that a folder's files have."""
    return [match for path in paths for match in _matches(path)]


def _matches(path: str) -> list[str]:
    drive, rest = os.path.splitdrive(path)  # A drive may be written \\?\C:.
    if os.path.lexists(path) or not {"*", "?"} & set(rest):
        return [path]
    # As on Windows, brackets are plain letters. Excel marks an open workbook with a file ~$NAME.
    found = glob.glob(drive + rest.replace("[", "[[]"))
    found = [match for match in found if not os.path.basename(match).startswith("~$")]
    if not found:
        raise ValueError(f"No file matches '{path}'.")
    return sorted(sorted(found), key=natural_key)
