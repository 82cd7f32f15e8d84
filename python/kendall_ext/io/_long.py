"""Tables with a row for each landmark, Slicer's CSV export among them."""

import re
from collections.abc import Sequence

import numpy as np

from .. import _core
from .._support.arrays import Floats, Indices
from ._cells import id_array, plain, unprotect
from ._delimited import Texts, table_of
from ._header import ID_NAMES, LANDMARK_NAMES, SPECIMEN_NAMES, chosen_column, find_column, key
from ._landmarks import Column, Landmarks, Source, listing, quoted
from ._names import arrange
from ._slicer import specimen

_WHOLE_NUMBER = re.compile(r"[0-9]+(?:[.,]0*)?")
_SPARSEST = 20  # With fewer than one landmark in this many, the keys are the wrong columns.


def read_long(
    source: Source,
    header: Sequence[str],
    system: str | None,
    points: Floats,
    texts: dict[int, Texts],
    offsets: Indices,
) -> Landmarks:
    if system is not None:
        return _from_slicer(source, header, system, points, texts)
    keys = [texts.pop(c) if c is not None else None for c in _key_columns(source, header, texts)]
    for what, found in zip(("specimen", "landmark"), keys, strict=True):
        if found is not None and "" in found[0]:
            row = np.argmax(found[1] == found[0].index(""))
            raise ValueError(
                f"{source.line(offsets[row])}: the {what} is empty; fill in every row."
            )
    specimens, landmarks = keys
    if specimens is None:
        ids, owners = source.default_ids(1), np.zeros(len(points), np.intp)
    else:
        ids, owners = id_array(specimens[0]), specimens[1]
    if landmarks is None:
        names, places = None, _places_by_order(ids, owners)
    else:
        names, places = _places_by_name(landmarks, owners)

    n, k, m = len(ids), int(places.max()) + 1, points.shape[1]
    if n * k > _SPARSEST * len(points) or n == len(points) > 1:
        raise ValueError(
            f"{len(points)} rows cannot be {n} specimens of {k} landmarks; name the right "
            "columns with id_column and landmark_column."
        )
    slots = owners * k + places
    if len(slots) != n * k or not (slots[1:] > slots[:-1]).all():
        _check_pairs(source, ids, k, slots, landmarks, offsets)
        _core.require_memory(8.0 * n * k * m, "The array of landmarks")
        placed = np.full((n * k, m), np.nan)
        placed[slots] = points
        points = placed
    table = table_of(source, header, _per_specimen(source, header, texts, owners, n))
    return Landmarks(points.reshape(n, k, m), ids, table, names)


def _key_columns(
    source: Source, header: Sequence[str], texts: dict[int, Texts]
) -> tuple[int | None, int | None]:
    """The columns that name the specimen and the landmark."""
    free = [column for column in texts if any(texts[column][0])]
    options = source.options

    def take(names: Sequence[str], chosen: str | None = None, option: str = "") -> int | None:
        left = [header[column] for column in free]
        if chosen is not None:
            return free.pop(chosen_column(left, chosen, option))
        index = find_column([key(name) for name in left], names)
        return None if index is None else free.pop(index)

    landmark = take((), options.landmark_column, "landmark_column")
    owner = take((), options.id_column, "id_column")
    landmark = take(LANDMARK_NAMES) if landmark is None else landmark
    # Beside a column called specimen, one called id is likelier the row's or the landmark's.
    owner = take((*SPECIMEN_NAMES, *ID_NAMES)) if owner is None else owner
    landmark = take(("label", "name", "id")) if landmark is None else landmark
    unknown = [header[column] for column in free if header[column]]
    if landmark is not None and owner is None and len(unknown) == 1:
        levels, codes = texts[landmark]
        if len(levels) < len(codes):  # Landmarks repeat, and one column can tell whose they are.
            owner = next(column for column in free if header[column])
    if landmark is None and unknown and options.id_column is None:
        raise ValueError(
            f"it is unclear which of the columns {listing(header)} name the specimen and the "
            "landmark; give id_column and landmark_column, or call them specimen and landmark."
        )
    if landmark is None and owner is not None and len(texts[owner][0]) == len(texts[owner][1]):
        return None, owner  # No name repeats, so these are the landmarks of one specimen.
    return owner, landmark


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
    labels = [unprotect(level) for level in levels]
    if all(map(_WHOLE_NUMBER.fullmatch, labels)):  # A data frame may write 1 as 1.0.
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
        raise ValueError(
            f"{source.line(offsets[row])}: specimen {quoted(ids[slot // k])} has landmark "
            f"{quoted(landmarks[0][landmarks[1][row]])} twice; remove one row, or name the "
            "specimen column with id_column."
        )
    gaps = (counts.reshape(-1, k) == 0).any(axis=1)
    if gaps.any():
        source.warnings.append(f"landmarks without a row are missing in {listing(ids[gaps])}.")


def _per_specimen(
    source: Source, header: Sequence[str], texts: dict[int, Texts], owners: Indices, n: int
) -> dict[int, Texts]:
    """The columns that hold one value for each specimen, which may stand in just one row."""
    kept = {}
    varying = []
    for column, (levels, codes) in texts.items():
        blank = levels.index("") if "" in levels else -1
        filled = codes != blank
        own = np.full(n, blank)
        own[owners[filled]] = codes[filled]
        if (own[owners[filled]] == codes[filled]).all():
            kept[column] = levels, own
        elif header[column]:
            varying.append(header[column])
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
