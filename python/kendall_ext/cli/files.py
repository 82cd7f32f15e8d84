"""The files that a command writes, and how it names their specimens."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from .. import _core
from .._support.errors import SpecimenError
from ..io._xlsx_writer import is_workbook, load_xlsxwriter

NEVER_USABLE = ("degenerate", "coded")  # Findings that --keep-flagged does not excuse.


def check_outputs(outputs: Sequence[str | None], inputs: Sequence[str | None]) -> None:
    """Refuse, before any long work, outputs that cannot be written or would replace an input."""
    taken = [Path(path).resolve() for path in inputs if path]
    for path in outputs:
        if path is None:
            continue
        if is_workbook(path):
            load_xlsxwriter()
        with suppress(FileNotFoundError):
            mode = os.stat(path).st_mode  # This refuses a loop of links.
            if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
                continue  # Writing to a device or a pipe replaces nothing.
        target = Path(path).resolve()
        if target.is_dir() or not target.parent.is_dir():
            raise ValueError(
                f"Cannot write '{path}': it is a folder, or its folder does not exist."
            )
        if target in taken or (target.exists() and target.parent in taken):
            raise ValueError(f"Writing '{path}' would replace an input or another output.")
        _core.require_replaceable(path)
        taken.append(target)


@contextmanager
def naming(ids: Sequence[str]) -> Iterator[None]:
    """Makes the library's errors name specimens by id, not by position."""
    try:
        yield
    except SpecimenError as error:
        raise ValueError(error.named(ids)) from error
