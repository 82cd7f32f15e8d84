"""Tables with a row for each landmark, Slicer's CSV export among them."""

import re
from collections.abc import Sequence

import numpy as np

from .. import _core
from .._support.arrays import Floats, Indices
from .._support.header import CONFIDENCE_NAMES, arrange, key
from .._support.spelling import listing, option, quoted
from ._cells import id_array, numbers, plain, unprotect
from ._delimited import Body, Texts, column_name, table_of
from ._frame_keys import take_long_keys
from ._landmarks import Column, Landmarks
from ._row_keys import merge_spellings, rows_per_specimen, take_keys
from ._slicer import specimen
from ._source import Source

_WHOLE_NUMBER = re.compile(r"[0-9]+(?:[.,]0*)?")
_SPARSEST = 20  # With fewer than one landmark in this many, the keys are the wrong columns.


def read_long(
    source: Source,
    body: Body,
    system: str | None,
    points: Floats,
    texts: dict[int, Texts],
    offsets: Indices,
) -> Landmarks:
    header = body.header
    if system is not None:
        return _from_slicer(source, header, system, points, texts)
    confidence = _take_confidence(source, header, texts)
    are_frames = source.options.clip_columns is not None
    keys = (
        take_long_keys(source, header, texts, offsets)
        if are_frames
        else take_keys(source, header, texts)
    )
    for what, found in zip(("specimen", "landmark"), keys, strict=True):
        if found is not None and "" in found.levels:
            row = np.argmax(found.codes == found.blank())
            raise ValueError(
                f"{source.line(offsets[row])}: the {what} is empty; fill in every row."
            )
    specimens, landmarks = keys
    if specimens is None:
        is_one = landmarks is not None and source.options.n_landmarks is None
        size = len(points) if is_one else rows_per_specimen(source, body, offsets)
        ids, owners = source.default_ids(len(points) // size), np.arange(len(points)) // size
    else:
        ids, owners = id_array(specimens.levels), specimens.codes
    if landmarks is None:
        names, places = None, _places_by_order(ids, owners)
    else:
        names, places = _places_by_name(landmarks, owners)

    n, k, m = len(ids), int(places.max()) + 1, points.shape[1]
    if n * k > _SPARSEST * len(points) or n == len(points) > 1:
        raise ValueError(
            f"{len(points)} rows cannot be {n} specimens of {k} landmarks; name the right "
            f"columns with {option('id_column')} and {option('landmark_column')}."
        )
    slots = owners * k + places
    if len(slots) != n * k or not (slots[1:] > slots[:-1]).all():
        _check_pairs(source, ids, k, slots, landmarks, offsets)
        points = _placed(points, slots, n * k)
        confidence = None if confidence is None else _placed(confidence, slots, n * k)
    table = table_of(source, header, _per_specimen(source, header, texts, owners))
    confidence = None if confidence is None else confidence.reshape(n, k)
    return Landmarks(points.reshape(n, k, m), ids, table, names, confidence=confidence)


def _take_confidence(
    source: Source, header: Sequence[str], texts: dict[int, Texts]
) -> Floats | None:
    """Take the column of likelihoods from `texts`."""
    for column, (levels, codes) in texts.items():
        if key(header[column]) in CONFIDENCE_NAMES:
            values = numbers(levels, source.options.decimal)
            if not np.isinf(values).any():
                del texts[column]
                return values[codes]
    return None


def _placed(values: Floats, slots: Indices, size: int) -> Floats:
    _core.require_memory(8.0 * size * values[0].size, "The array of landmarks")
    placed = np.full((size, *values.shape[1:]), np.nan)
    placed[slots] = values
    return placed


def _places_by_order(ids: Column, owners: Indices) -> Indices:
    sizes = np.bincount(owners)
    if (sizes != sizes[0]).any():
        other = np.argmax(sizes != sizes[0])
        raise ValueError(
            f"specimen {quoted(ids[other])} has {sizes[other]} rows, but {quoted(ids[0])} has "
            f"{sizes[0]}; add a landmark column that says which are missing."
        )
    places = np.empty_like(owners)
    places[np.argsort(owners, kind="stable")] = np.tile(np.arange(sizes[0]), len(sizes))
    return places


def _places_by_name(landmarks: Texts, owners: Indices) -> tuple[tuple[str, ...] | None, Indices]:
    levels, codes = landmarks
    labels = list(map(unprotect, levels)) if "'" in "".join(levels) else levels
    if all(map(str.isdecimal, labels)):
        order, names = arrange(labels)
    elif all(map(_WHOLE_NUMBER.fullmatch, labels)):  # A data frame may write 1 as 1.0.
        order, names = arrange([label.replace(",", ".").partition(".")[0] for label in labels])
    else:
        # Named landmarks follow the fullest specimen, so that a gap in the first moves nothing.
        fullest = codes[owners == np.argmax(np.bincount(owners))].tolist()
        if len(fullest) < len(labels):
            _check_spellings(labels)
        seen = list(dict.fromkeys([*fullest, *range(len(labels))]))
        order, names = arrange([labels[code] for code in seen])
        order = [seen[index] for index in order]
    return names, codes if order == sorted(order) else np.argsort(order)[codes]


def _check_spellings(labels: list[str]) -> None:
    spellings: dict[str, str] = {}
    for label in labels:
        other = spellings.setdefault(plain(label).casefold().rstrip("."), label)
        if other != label:
            raise ValueError(f"{listing([other, label])} look like one landmark; spell it one way.")


def _check_pairs(
    source: Source, ids: Column, k: int, slots: Indices, landmarks: Texts | None, offsets: Indices
) -> None:
    counts = np.bincount(slots, minlength=len(ids) * k)
    if landmarks is not None and counts.max() > 1:
        slot = slots[np.argmax(counts[slots] > 1)]
        row = np.flatnonzero(slots == slot)[1]
        what, advice = (
            ("frame", f"or add the columns that tell such clips apart to {option('clip_column')}")
            if source.frame_keys
            else (
                "specimen",
                f"name the specimen column with {option('id_column')}, or give "
                f"{option('n_landmarks')} if there is none",
            )
        )
        raise ValueError(
            f"{source.line(offsets[row])}: {what} {quoted(ids[slot // k])} has landmark "
            f"{quoted(landmarks.levels[landmarks.codes[row]])} twice; remove one row, {advice}."
        )
    gaps = (counts.reshape(-1, k) == 0).any(axis=1)
    if gaps.any():
        source.warnings.append(f"landmarks without a row are missing in {listing(ids[gaps])}.")


def _per_specimen(
    source: Source, header: Sequence[str], texts: dict[int, Texts], owners: Indices
) -> dict[int, Texts]:
    """The columns that hold one value for each specimen."""
    kept = {
        c: own for c, cells in texts.items() if (own := merge_spellings(cells).per_specimen(owners))
    }
    varying = [
        column_name(header, c) for c in texts if c not in kept and (header[c] or not any(header))
    ]
    if varying:
        source.warnings.append(
            f"the columns {listing(varying)} are left out, since they vary within a specimen."
        )
    return kept


def _from_slicer(
    source: Source, header: Sequence[str], system: str, points: Floats, texts: dict[int, Texts]
) -> Landmarks:
    columns = {header[column].lower(): cells for column, cells in texts.items()}
    if "defined" in columns:
        levels, codes = columns["defined"]
        undefined = np.array([level.lower() in ("0", "false", "0.0") for level in levels])
        points[undefined[codes]] = np.nan
    levels, codes = columns["label"]
    return specimen(source, points, id_array(levels)[codes].tolist(), system)
