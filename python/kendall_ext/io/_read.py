"""`read_landmarks`: checks the arguments, reads each file, and makes one result of them."""

import re
import warnings
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, Literal, overload

from .._support.parameters import choice, flag, integer, number, threads
from .._support.progress import counted
from .._support.spelling import listing, option
from ._clips import Clips, gather_clips
from ._curves import add_curves
from ._files import FilePath, Part, list_files, opened, path_text, read_file
from ._id_parts import split_ids
from ._label_table import join_labels
from ._landmarks import Landmarks
from ._source import ColumnChoice, Options
from ._stack import apply_scale, match_by_name, stack
from ._stereomorph import read_stereomorph
from ._tps import is_named_by_images, read_tps

__all__ = ["FilePath", "path_text", "read_landmarks"]


@overload
def read_landmarks(
    paths: FilePath | Iterable[FilePath],
    n_dim: int | None = None,
    *,
    clip_column: None = None,
    **options: Any,
) -> Landmarks: ...


@overload
def read_landmarks(
    paths: FilePath | Iterable[FilePath],
    n_dim: int | None = None,
    *,
    clip_column: str | Sequence[str],
    **options: Any,
) -> Clips: ...


def read_landmarks(  # type: ignore[misc]  # The overloads do not repeat every option.
    paths: FilePath | Iterable[FilePath],
    n_dim: int | None = None,
    *,
    labels: FilePath | None = None,
    labels_id_column: str | None = None,
    labels_by: str | None = None,
    id_pattern: str | None = None,
    sheet: str | None = None,
    labels_sheet: str | None = None,
    columns: ColumnChoice | Iterable[ColumnChoice] | None = None,
    id_column: str | None = None,
    landmark_column: str | None = None,
    clip_column: str | Sequence[str] | None = None,
    frame_column: str | None = None,
    order: Literal["xyxy", "xxyy"] | None = None,
    rows: Literal["specimens", "landmarks"] | None = None,
    n_landmarks: int | None = None,
    decimal: Literal[".", ","] | None = None,
    missing: float | None = None,
    minus_one_missing: bool = True,
    min_confidence: float | None = None,
    curve_points: int | Iterable[int] | None = None,
    markup: int | None = None,
    keypoints: str | None = None,
    n_jobs: int | None = None,
) -> Landmarks | Clips:
    """Read landmark files: those of digitising programs and pose trackers, tables and arrays.

    It reads TPS, NTS, DTA, Morphologika, MorphoJ, 3D Slicer, StereoMorph, .pts, MeshLab, ImageJ,
    DeepLabCut, COCO, OpenPose, CSV, TSV, .xlsx and .npy. The content tells the format. Where a file
    leaves its layout in doubt, the error names the argument that settles it.

    Parameters
    ----------
    paths : path, or iterable of paths
        Files or folders. A folder gives its landmark files in natural order, without subfolders.
    n_dim : int, optional
        The number of dimensions, for files that do not store it. Other files must agree with it.
    labels : path, optional
        A table or workbook whose columns are added to ``.table``, joined by id.
    labels_id_column : str, optional
        The column of ids in `labels`. By default it is `id_column`, one with a usual heading such
        as id or specimen, or else the first.
    labels_by : str, optional
        What the rows of `labels` go with, if not one id each: a column of the landmarks, "id"
        where specimens share their ids, or "order" for a row for each specimen, in order.
    id_pattern : str, optional
        Makes columns of the parts of each id, such as ``"{site}_{fish}_{side}"``.
    sheet, labels_sheet : str, optional
        The sheet with the landmarks, and that with the labels, in workbooks that have several.
    columns : str, int, slice, range or compiled pattern, or a list of them, optional
        The coordinate columns of a table: headings, a pattern such as ``"lh_*"``, a run such as
        ``"V1:V42"``, or positions from 0. The other columns go to ``.table``.
    id_column : str, optional
        The column of specimen ids in a table of landmarks.
    landmark_column : str, optional
        The column that names the landmark, in a table with a row for each landmark.
    clip_column : str or sequence of str, optional
        The column, or columns, that tell clips apart. The specimens are then frames, and the
        result is `Clips`. "file" stands for the file's name, unless a column is called so.
    frame_column : str, optional
        The column that orders a clip's frames. By default it is one with a usual heading such as
        frame or time; without any, the rows are in order.
    order : {"xyxy", "xxyy"}, optional
        The order of the columns where no header names the axes: landmark by landmark, or axis
        by axis.
    rows : {"specimens", "landmarks"}, optional
        What a row is, in a table with columns for many points. R's arrays have landmarks.
    n_landmarks : int, optional
        How many rows make a specimen, in a table with a row for each landmark and no ids. Other
        files must agree with it.
    decimal : {".", ","}, optional
        The decimal mark of a table. The other mark may then separate thousands.
    missing : float, optional
        A landmark with this value on every axis is missing.
    minus_one_missing : bool, default=True
        Whether a TPS landmark that is -1 on every axis is missing, as tpsDig writes it.
    min_confidence : float, optional
        A landmark whose likelihood or visibility is below this is missing.
    curve_points : int or sequence of int, optional
        Resample TPS, StereoMorph and .pts curves and outlines to this many equally spaced points,
        ends included: one count for all, or one for each. A count of 0 leaves a curve out.
    markup : int, optional
        Which markup to read, from 0, in Slicer files that hold several.
    keypoints : str, optional
        Which of OpenPose's sets, such as ``"hand_left"``, or of COCO's categories to read.
    n_jobs : int, optional
        The number of threads for a large table. By default all cores.

    Returns
    -------
    Landmarks
        With ``.coords`` of shape (n, k, m), ``.ids``, ``.table`` and ``.landmark_names``.
    Clips
        With `clip_column`. Its ``.coords`` is a list of (frames, k, m) arrays.

    Raises
    ------
    ValueError
        With one line that names the file, if it is damaged or ambiguous or if files disagree.
    OSError
        If a file cannot be opened.
    """
    options = Options(
        n_dim=_integer(n_dim, "n_dim", 1),
        n_landmarks=_integer(n_landmarks, "n_landmarks", 1),
        columns=None if columns is None else _column_choices(columns),
        order=_name(order, "order", ("xyxy", "xxyy")),
        rows=_name(rows, "rows", ("specimens", "landmarks")),
        id_column=_name(id_column, "id_column"),
        landmark_column=_name(landmark_column, "landmark_column"),
        clip_columns=None if clip_column is None else _clip_columns(clip_column),
        frame_column=_name(frame_column, "frame_column"),
        decimal=_name(decimal, "decimal", (".", ",")),
        missing=None if missing is None else number(missing, option("missing")),
        minus_one_missing=flag(minus_one_missing, "minus_one_missing"),
        min_confidence=None if min_confidence is None else _threshold(min_confidence),
        curve_points=None if curve_points is None else _curve_counts(curve_points),
        markup=_integer(markup, "markup", 0),
        keypoints=_name(keypoints, "keypoints"),
        n_threads=threads(n_jobs),
    )
    _check_clip_options(options)
    sheet, labels_sheet = _name(sheet, "sheet"), _name(labels_sheet, "labels_sheet")
    labels_id_column = _name(labels_id_column, "labels_id_column")
    labels_by, id_pattern = _name(labels_by, "labels_by"), _name(id_pattern, "id_pattern")
    label_path = None if labels is None else path_text(labels, "labels")
    if labels_by is not None and labels is None:
        raise ValueError(f"{option('labels_by')} needs {option('labels')}.")

    notes: list[str] = []
    files = list_files(paths, label_path)
    parts = [read_file(file, options, notes, sheet) for file in counted(files, "Reading")]
    frames = _combine(parts, options, notes)
    keys = [(part.path, part.frame_keys) for part in parts if part.frame_keys]
    data = gather_clips(frames, keys) if keys else frames
    if id_pattern is not None:
        split_ids(data, id_pattern)
    if label_path is not None:
        with opened(label_path, options, notes, labels_sheet, "labels_sheet") as (source, _):
            join_labels(data, source, labels_id_column, labels_by)
    for note in notes:
        warnings.warn(note, UserWarning, stacklevel=2)
    return data


def _combine(parts: list[Part], options: Options, notes: list[str]) -> Landmarks:
    where = parts[0].path if len(parts) == 1 else f"{parts[0].path} and the other files"
    if empty := [part.path for part in parts if len(part.data) == 0]:
        if len(empty) == len(parts):
            raise ValueError(f"{where}: no landmarks have been placed or detected.")
        notes.append(f"The files {listing(empty)} hold no specimen, and are left out.")
        parts = [part for part in parts if len(part.data)]
    readers, samples = {part.reader for part in parts}, [part.data for part in parts]
    if readers == {read_stereomorph}:
        match_by_name(samples, notes)
    data = stack(samples, [part.path for part in parts], notes)
    if readers == {read_tps} and is_named_by_images(data):
        data.table["tps_id"], data.ids = data.ids, data.table["image"].copy()

    traces, start = [], 0
    for part in parts:
        traces += [trace._replace(specimen=start + trace.specimen) for trace in part.traces]
        start += len(part.data)
    if options.curve_points is not None:
        try:
            add_curves(data, traces, options.curve_points, notes)
        except ValueError as error:
            raise type(error)(f"{where}: {error}") from None
    elif traces:
        names = listing(list(dict.fromkeys(trace.name for trace in traces)))
        advice = f"{where}: the curves {names} are read only with a count of points, such as "
        advice += f"{option('curve_points', 20)}; a count of 0 leaves them out."
        if data.shape[1] == 0:
            raise ValueError(advice)
        notes.append(advice)
    if options.n_landmarks not in (None, data.shape[1]):
        raise ValueError(
            f"{where}: there are {data.shape[1]} landmarks, but "
            f"{option('n_landmarks', options.n_landmarks)}."
        )
    apply_scale(data, where, notes)
    return data


def _integer(value: Any, keyword: str, minimum: int) -> int | None:
    return None if value is None else integer(value, option(keyword), minimum=minimum)


def _name(value: Any, keyword: str, allowed: Sequence[str] = ()) -> str | None:
    if value is None:
        return None
    if allowed:
        choice(value, option(keyword), allowed)
    if not isinstance(value, str):
        raise ValueError(f"{option(keyword)} must be a name, got {value!r}.")
    return value


def _clip_columns(value: Any) -> list[str]:
    names = list(value) if isinstance(value, list | tuple) else [value]
    if not names or not all(isinstance(name, str) for name in names):
        raise ValueError(f"{option('clip_column')} must be a name or several, got {value!r}.")
    return names


def _check_clip_options(options: Options) -> None:
    if options.clip_columns is None:
        if options.frame_column is not None:
            raise ValueError(f"{option('frame_column')} needs {option('clip_column')}.")
    elif options.id_column is not None:
        raise ValueError(
            f"Clips are named by {option('clip_column')} and their frames by "
            f"{option('frame_column')}; leave out {option('id_column')}."
        )
    elif options.rows == "landmarks":
        raise ValueError(f"Clips cannot be read with {option('rows', 'landmarks')}.")


def _threshold(value: Any) -> float:
    threshold = number(value, option("min_confidence"))
    if threshold != threshold:
        raise ValueError(f"{option('min_confidence')} must be a number, got NaN.")
    return threshold


def _curve_counts(value: Any) -> int | list[int]:
    several = isinstance(value, Iterable)
    name = option("curve_points")
    counts = [integer(count, name, minimum=0) for count in (value if several else [value])]
    if {1, 2} & set(counts):
        raise ValueError(f"{name} must be at least 3, or 0 to leave a curve out; got {value!r}.")
    return counts if several else counts[0]


def _column_choices(value: Any) -> list[ColumnChoice]:
    several = isinstance(value, Iterable) and not isinstance(value, str | range)
    choices: list[ColumnChoice] = []
    for item in value if several else [value]:
        if isinstance(item, Integral) and not isinstance(item, bool):
            choices.append(int(item))
        elif isinstance(item, str | slice | range | re.Pattern):
            choices.append(item)
        else:
            raise ValueError(f"columns takes headings, patterns or positions, got {item!r}.")
    if not choices:
        raise ValueError("columns is empty; name the coordinate columns.")
    return choices
