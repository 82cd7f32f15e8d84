"""From paths to the specimens of each file."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from .. import _core
from .._support.spelling import option
from ._binary import read_npy
from ._formats import NPY_MAGIC, Reader, decode, reader_for
from ._frame_keys import keys_of_specimens
from ._gaps import mark_gaps
from ._landmarks import Landmarks
from ._names import natural_key
from ._source import FrameKeys, Options, Source, Trace
from ._tables import read_table

FilePath = str | os.PathLike[str]

_SUFFIXES = (".tps", ".nts", ".dta", ".fcsv", ".json", ".csv", ".tsv", ".txt", ".pts", ".pp")
_LAST_SUFFIXES = (".xlsx", ".npy")  # Beside the others, these are likelier notes or results.
_MEMORY_PER_BYTE = 8.0


class Part(NamedTuple):
    """What one file holds."""

    path: str
    data: Landmarks
    traces: list[Trace]
    reader: Reader | None
    frame_keys: FrameKeys | None


def path_text(path: object, name: str) -> str:
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"{name} must be a path, got {type(path).__name__}.")
    return os.fsdecode(path)


def list_files(paths: FilePath | Iterable[FilePath], labels: str | None) -> list[str]:
    files = []
    for item in paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]:
        path = path_text(item, "paths")
        if not os.path.isdir(path):
            files.append(path)
            continue
        names = sorted(sorted(os.listdir(path)), key=natural_key)
        found = [
            os.path.join(path, name)
            for name in names
            if name.lower().endswith(_SUFFIXES + _LAST_SUFFIXES)
            and not name.lower().startswith((".", "~$", "readme"))
        ]
        found = [
            file
            for file in found
            if os.path.isfile(file) and not (labels and os.path.samefile(file, labels))
        ]
        if not found:
            endings = ", ".join(_SUFFIXES + _LAST_SUFFIXES)
            raise ValueError(f"{path}: the folder has no {endings} file.")
        files += [file for file in found if file.lower().endswith(_SUFFIXES)] or found
    if not files:
        raise ValueError("paths is empty; give a file or a folder.")
    return files


@contextmanager
def opened(
    path: str, options: Options, notes: list[str], sheet: str | None, keyword: str
) -> Iterator[tuple[Source, bytes | None]]:
    """A file's text, or else the bytes of its array. Errors and warnings get its path."""
    stem, suffix = os.path.splitext(os.path.basename(path))
    source = Source(
        "", stem[:-4] if stem.lower().endswith(".mrk") else stem, suffix.lower(), options
    )
    try:
        with open(path, "rb", buffering=0) as file:
            _core.require_memory(_MEMORY_PER_BYTE * os.fstat(file.fileno()).st_size, "Reading it")
            content = file.read()
        if content.startswith(NPY_MAGIC):
            yield source, content
        else:
            source.text, is_sheet = decode(content, source.suffix, sheet, keyword)
            source.suffix = ".csv" if is_sheet else source.suffix
            del content
            yield source, None
    except ValueError as error:
        message = " ".join(str(error).splitlines())
        raise ValueError(f"{path}{',' if message.startswith('line ') else ':'} {message}") from None
    notes += [f"{path}: {warning}" for warning in source.warnings]


def read_file(path: str, options: Options, notes: list[str], sheet: str | None) -> Part:
    with opened(path, options, notes, sheet, "sheet") as (source, array):
        if array is not None:
            reader, data = None, read_npy(source, array)
        else:
            reader = reader_for(source)
            if options.columns is not None and reader is not read_table:
                raise ValueError(f"it is no table; leave out {option('columns')}.")
            data = reader(source)
        if len(data) and options.n_dim not in (None, data.shape[2]):
            raise ValueError(
                f"it has {data.shape[2]} dimensions, but {option('n_dim', options.n_dim)}."
            )
        if len(data) and options.clip_columns is not None and source.frame_keys is None:
            source.frame_keys = keys_of_specimens(source, data)
        if data.coords.size:
            mark_gaps(source, data)
    return Part(path, data, source.traces, reader, source.frame_keys)
