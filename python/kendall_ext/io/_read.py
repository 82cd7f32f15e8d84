"""`read_landmarks`: from paths to decoded text, to the reader of each format, to one result."""

import os
import re
import warnings
from collections.abc import Callable, Iterable
from typing import Literal, TypeVar

import numpy as np
from charset_normalizer import from_bytes

from .. import _core
from .._support.parameters import choice, flag, integer, number
from ._label_table import join_labels
from ._landmarks import Landmarks, Options, Source, coded_landmarks, listing
from ._morphologika import read_morphologika
from ._names import natural_key
from ._nts import HEADER, read_nts
from ._slicer import read_fcsv, read_markups
from ._stack import apply_scale, stack
from ._tables import read_table
from ._tps import is_named_by_images, read_tps

FilePath = str | os.PathLike[str]
Result = TypeVar("Result")

_BY_SUFFIX = {".tps": read_tps, ".nts": read_nts, ".dta": read_nts, ".fcsv": read_fcsv}
_SUFFIXES = (*_BY_SUFFIX, ".json", ".csv", ".tsv", ".txt")
_BY_CONTENT = {"tps": read_tps, "morphologika": read_morphologika, "fcsv": read_fcsv}
_SIGNATURE = re.compile(
    r"(?:[^\r\n]*+[\r\n]++){0,50}?[ \t\"]*+(?:(?P<tps>lm3?[ \t]*=[ \t]*\d)"
    r"|(?P<morphologika>\[ *(?:individuals|landmarks|dimensions|names|rawpoints) *\])"
    r"|(?P<fcsv>#[ \t]*(?:markups fiducial|fiducial list|coordinatesystem *=)))",
    re.IGNORECASE,
)
_NTS_COMMENTS = re.compile(r"\s*+(?:[\"'][^\r\n]*+\s*+)*+")
_JSON = re.compile(r"\s*+\{\s*+[\"}]")
_USUAL_CODES = (9999.0, -9999.0, 999.0, -999.0)
_MEMORY_PER_BYTE = 8.0


def read_landmarks(
    paths: FilePath | Iterable[FilePath],
    n_dim: int | None = None,
    *,
    labels: FilePath | None = None,
    labels_id_column: str | None = None,
    id_column: str | None = None,
    landmark_column: str | None = None,
    order: Literal["xyxy", "xxyy"] | None = None,
    decimal: Literal[".", ","] | None = None,
    missing: float | None = None,
    minus_one_missing: bool = True,
    markup: int | None = None,
) -> Landmarks:
    """Read TPS, NTS, DTA, Morphologika, MorphoJ, 3D Slicer, CSV or TSV files.

    The content tells the format. Where a file leaves its layout in doubt, the error names the
    argument that settles it.

    Parameters
    ----------
    paths : path, or iterable of paths
        Files or folders. A folder gives its landmark files in natural order, without subfolders.
    n_dim : int, optional
        The number of dimensions, for files that do not store it. Other files must agree with it.
    labels : path, optional
        A CSV or TSV table whose columns are added to ``.table``, joined by id.
    labels_id_column : str, optional
        The column of ids in `labels`. By default it is `id_column`, one with a usual heading such
        as id or specimen, or else the first.
    id_column : str, optional
        The column of specimen ids in a table of landmarks.
    landmark_column : str, optional
        The column that names the landmark, in a table with a row for each landmark.
    order : {"xyxy", "xxyy"}, optional
        The order of the columns where no header names the axes: landmark by landmark, or axis
        by axis.
    decimal : {".", ","}, optional
        The decimal mark of a table. The other mark may then separate thousands.
    missing : float, optional
        A landmark with this value on every axis is missing.
    minus_one_missing : bool, default=True
        Whether a TPS landmark that is -1 on every axis is missing, as tpsDig writes it.
    markup : int, optional
        Which markup to read, from 0, in Slicer files that hold several.

    Returns
    -------
    Landmarks
        With ``.coords`` of shape (n, k, m), ``.ids``, ``.table`` and ``.landmark_names``.

    Raises
    ------
    ValueError
        With one line that names the file, if it is damaged or ambiguous or if files disagree.
    OSError
        If a file cannot be opened.
    """
    for value, name, allowed in ((order, "order", ("xyxy", "xxyy")), (decimal, "decimal", ".,")):
        if value is not None:
            choice(value, name, tuple(allowed))
    for column, name in (
        (id_column, "id_column"),
        (landmark_column, "landmark_column"),
        (labels_id_column, "labels_id_column"),
    ):
        if not isinstance(column, str | None):
            raise ValueError(f"{name} must be the name of a column, got {column!r}.")
    options = Options(
        None if n_dim is None else integer(n_dim, "n_dim", minimum=1),
        order,
        id_column,
        landmark_column,
        decimal,
        None if markup is None else integer(markup, "markup", minimum=0),
        flag(minus_one_missing, "minus_one_missing"),
    )
    code = None if missing is None else number(missing, "missing")
    label_path = None if labels is None else path_text(labels, "labels")
    files = _list_files(paths, label_path)

    notes: list[str] = []
    parts = [_on_file(file, options, notes, lambda s: _read_source(s, code)) for file in files]
    data = stack([part for part, _ in parts], files, notes)
    if all(is_tps for _, is_tps in parts) and is_named_by_images(data):
        data.table["tps_id"], data.ids = data.ids, data.table["image"].copy()
    apply_scale(data, files[0] if len(files) == 1 else f"{files[0]} and the other files", notes)
    if label_path is not None:
        _on_file(
            label_path, options, notes, lambda source: join_labels(data, source, labels_id_column)
        )
    for note in notes:
        warnings.warn(note, UserWarning, stacklevel=2)
    return data


def path_text(path: object, name: str) -> str:
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"{name} must be a path, got {type(path).__name__}.")
    return os.fsdecode(path)


def _list_files(paths: FilePath | Iterable[FilePath], labels: str | None) -> list[str]:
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
            if name.lower().endswith(_SUFFIXES)
            and not name.lower().startswith((".", "~$", "readme"))
        ]
        found = [
            file
            for file in found
            if os.path.isfile(file) and not (labels and os.path.samefile(file, labels))
        ]
        if not found:
            raise ValueError(f"{path}: the folder has no {', '.join(_SUFFIXES)} file.")
        files += found
    if not files:
        raise ValueError("paths is empty; give a file or a folder.")
    return files


def _on_file(
    path: str, options: Options, notes: list[str], work: Callable[[Source], Result]
) -> Result:
    """Decode a file and work on it, with its path before every error and warning."""
    stem, suffix = os.path.splitext(os.path.basename(path))
    if stem.lower().endswith(".mrk"):
        stem = stem[:-4]
    try:
        source = Source(_decode(path), stem, suffix.lower(), options)
        result = work(source)
    except ValueError as error:
        message = " ".join(str(error).splitlines())
        raise ValueError(f"{path}{',' if message.startswith('line ') else ':'} {message}") from None
    notes += [f"{path}: {warning}" for warning in source.warnings]
    return result


def _decode(path: str) -> str:
    with open(path, "rb", buffering=0) as file:
        _core.require_memory(_MEMORY_PER_BYTE * os.fstat(file.fileno()).st_size, "Reading it")
        content = file.read()
    # Columns of numbers look like no language, so the library is told to judge by validity.
    match = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=np.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in (text := str(match)):
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV UTF-8.")
    return text


def _reader(source: Source) -> Callable[[Source], Landmarks]:
    text = source.text
    if _JSON.match(text):
        return read_markups
    # A table's ids may look like a signature, so there only the very start counts.
    is_table = source.suffix in (".csv", ".tsv")
    if signature := _SIGNATURE.match(text, 0, 24 if is_table else 16384):
        return _BY_CONTENT[str(signature.lastgroup)]
    comments = _NTS_COMMENTS.match(text, 0, 65536)
    if comments and HEADER.match(text, comments.end()) and not is_table:
        return read_nts
    return _BY_SUFFIX.get(source.suffix, read_table)


def _read_source(source: Source, code: float | None) -> tuple[Landmarks, bool]:
    """The file's specimens, and whether it is TPS."""
    reader = _reader(source)
    data = reader(source)
    coords = data.coords
    n_dim = source.options.n_dim
    if n_dim not in (None, coords.shape[2]):
        raise ValueError(f"it has {coords.shape[2]} dimensions, but n_dim={n_dim}.")
    if code is not None:
        coords[coded_landmarks(coords, code)] = np.nan

    extremes = coords.min(), coords.max()
    if extremes[0] != extremes[0]:
        coords[np.isnan(coords).nonzero()[:2]] = np.nan
        if (empty := np.isnan(coords[:, :, 0]).all(axis=1)).any():
            source.warnings.append(f"every landmark is missing in {listing(data.ids[empty])}.")
        extremes = np.fmin.reduce(coords, axis=None), np.fmax.reduce(coords, axis=None)
    for value in extremes:
        if value in _USUAL_CODES and len(coded := np.unique(coded_landmarks(coords, value)[0])):
            source.warnings.append(
                f"a landmark of {listing(data.ids[coded])} is {value:g} on every axis; give "
                f"missing={value:g} if that means missing."
            )
    return data, reader is read_tps
