"""Which specimen and landmark each row is, in a table with a row for each landmark."""

from collections.abc import Sequence

import numpy as np

from .._support.arrays import Indices
from .._support.header import LANDMARK_NAMES, key
from .._support.spelling import listing, option
from ._cells import numbers, plain
from ._delimited import Body, Texts
from ._header import ID_NAMES, SPECIMEN_NAMES, chosen_column, find_column
from ._source import Source

# These name landmarks in some tables, and specimens or classes in others.
_VAGUE_NAMES = ("label", "name", "id")
# What ImageJ's Measure writes beside X and Y: first what tells images apart.
_IMAGEJ_PLACES = ("label", "slice", "frame")
_IMAGEJ_MEASURES = {
    *("", "area", "mean", "stddev", "mode", "min", "max", "xm", "ym", "perim", "bx", "by", "ch"),
    *("width", "height", "major", "minor", "angle", "circ", "feret", "intden", "median", "skew"),
    *("kurt", "rawintden", "feretx", "ferety", "feretangle", "minferet", "ar", "round", "count"),
    *("solidity", "counter", "minthr", "maxthr", "group", "x", "y"),
}
_FEWEST_LANDMARKS = 3  # Smaller groups of rows are no shapes, so they are no evidence of specimens.


def take_keys(
    source: Source, header: Sequence[str], texts: dict[int, Texts]
) -> tuple[Texts | None, Texts | None]:
    """Take from `texts` the columns, if any, that name the specimen and the landmark."""
    options = source.options
    if options.id_column is None and options.landmark_column is None:
        images = _imagej_images(header, texts)
        if images is not None:
            return (images if any(images[0]) else None), None
    keys = _key_columns(source, header, texts)
    specimens, landmarks = (None if column is None else texts.pop(column) for column in keys)
    return specimens and _merge_spellings(specimens), landmarks and _merge_spellings(landmarks)


def _key_columns(
    source: Source, header: Sequence[str], texts: dict[int, Texts]
) -> tuple[int | None, int | None]:
    options = source.options
    filled = [column for column in texts if any(texts[column][0])]
    names = {column: header[column] or f"column {column + 1}" for column in filled}
    keys = {column: key(name) for column, name in names.items()}

    def named(chosen: str | None, keyword: str) -> int | None:
        if chosen is None:
            return None
        return filled.pop(chosen_column([names[column] for column in filled], chosen, keyword))

    def take(usual: Sequence[str]) -> int | None:
        index = find_column([keys[column] for column in filled], usual)
        return None if index is None else filled.pop(index)

    landmark = named(options.landmark_column, "landmark_column")
    owner = named(options.id_column, "id_column")
    landmark = take(LANDMARK_NAMES) if landmark is None else landmark
    owner = take(SPECIMEN_NAMES) if owner is None else owner
    is_certain = owner is not None
    owner = take(ID_NAMES) if owner is None else owner
    # Row names say nothing, unless they restart.
    others = [c for c in filled if header[c] or not any(header) or _repeats(texts[c])]
    if landmark is not None:
        if owner is None and len(others) == 1 and _repeats(texts[landmark]):
            owner = others[0]  # One column is left to tell whose the landmarks are.
        return owner, landmark

    if owner is not None and _repeats(texts[owner]):
        if is_certain or _is_grouped(texts[owner][1]):
            varying = [c for c in others if _varies(texts[c][1], texts[owner][1])]
            vague = find_column([keys[column] for column in varying], _VAGUE_NAMES)
            if vague is not None:
                return owner, varying[vague]
            if not varying or options.id_column is not None:
                return owner, None
    elif options.n_landmarks is None:
        # Names that never repeat are those of one specimen's landmarks.
        left = others if owner is None else [*others, owner]
        if not left:
            return None, None
        vague = find_column([keys[column] for column in left], _VAGUE_NAMES)
        is_text = len(left) == 1 and np.isinf(numbers(texts[left[0]][0])).all()
        one_each = all(len(texts[c][0]) == 1 or not _repeats(texts[c]) for c in left)
        if (vague is not None or is_text) and one_each and not _repeats(texts[left[vague or 0]]):
            return None, left[vague or 0]
    if options.n_landmarks is not None and options.id_column is None:
        return None, None
    raise ValueError(
        f"it is unclear which of the columns {listing(list(names.values()))} name the specimen and "
        f"the landmark; give {option('id_column')} and, if there is one, "
        f"{option('landmark_column')}, or {option('n_landmarks')} if the rows are simply in order."
    )


def _repeats(column: Texts) -> bool:
    return len(column[0]) < len(column[1])


def _is_grouped(codes: Indices) -> bool:
    """Whether equal cells are adjacent. Codes count in order of first appearance."""
    return bool((codes[1:] >= codes[:-1]).all())


def _varies(codes: Indices, owners: Indices) -> bool:
    own = np.empty(owners.max() + 1, np.intp)
    own[owners] = codes
    return bool((own[owners] != codes).any())


def _coded(cells: Sequence[str]) -> Texts:
    places: dict[str, int] = {}
    codes = [places.setdefault(cell, len(places)) for cell in cells]
    return list(places), np.array(codes, dtype=np.intp)


def _merge_spellings(column: Texts) -> Texts:
    """A no-break space or a separate accent must not split one name in two."""
    levels, codes = column
    if "".join(levels).isascii():
        return column
    spellings: dict[str, str] = {}
    merged, places = _coded([spellings.setdefault(plain(level), level) for level in levels])
    return merged, places[codes]


def _imagej_images(header: Sequence[str], texts: dict[int, Texts]) -> Texts | None:
    """The image of each row of ImageJ's results, whose other columns are then cleared away."""
    columns = {key(header[column]): texts[column] for column in texts}
    if not any(columns) or not columns.keys() <= {*_IMAGEJ_PLACES, *_IMAGEJ_MEASURES}:
        return None
    parts = []
    for name in _IMAGEJ_PLACES:
        if name in columns and (name == "label" or len(columns[name][0]) > 1):
            levels, codes = columns[name]
            if (
                np.bincount(codes).max() == 1
            ):  # As in leaf.tif:0012-0345, where each point is a ROI.
                levels = [level.partition(":")[0] for level in levels]
            parts.append([levels[code] for code in codes.tolist()])
    images = _coded([":".join(cells) for cells in zip(*parts, strict=True)] if parts else [""])
    if parts and (not _is_grouped(images[1]) or np.bincount(images[1]).min() < _FEWEST_LANDMARKS):
        return None
    if not parts and any(
        1 < len(columns[c][0]) < len(columns[c][1]) for c in {"", "group"} & {*columns}
    ):
        return None  # These may tell specimens apart.
    texts.clear()
    return images


def rows_per_specimen(source: Source, body: Body, offsets: Indices) -> int:
    """The k of a table that names no specimens: as the caller says, or as empty rows show."""
    n_rows, k = len(offsets), source.options.n_landmarks
    content = source.text.encode()
    line_ends = np.flatnonzero(np.frombuffer(content, np.uint8) == (10 if b"\n" in content else 13))
    steps = np.diff(np.searchsorted(line_ends, offsets))
    # Some files have a blank line after every row.
    gaps = (np.flatnonzero(steps > steps.min(initial=n_rows + 1)) + 1).tolist()
    if body.separator != " " and body.separator.encode() in content[body.start : offsets[0]]:
        gaps.insert(0, 0)
    # One gap could be anything, but regular ones part specimens.
    if k is None and len(gaps) > 1 and gaps[0] >= _FEWEST_LANDMARKS:
        k = gaps[0] if [*gaps, n_rows] == list(range(gaps[0], n_rows + 1, gaps[0])) else None
    if gaps and (k is None or (k != n_rows and any(gap % k for gap in gaps))):
        gap = next((gap for gap in gaps if k and gap % k), gaps[0])
        count = gap if gap and n_rows % gap == 0 and not any(g % gap for g in gaps) else None
        parting = f"{option('n_landmarks', count)} if it parts specimens, " if count else ""
        raise ValueError(
            f"{source.line(offsets[gap])}: an empty row or a comment comes before this one; write "
            f"NA in its cells if it is a missing landmark, or give {parting}"
            f"{option('n_landmarks', n_rows)} if all rows are one specimen."
        )
    if k is not None and n_rows % k:
        raise ValueError(f"{n_rows} rows do not divide by {option('n_landmarks', k)}.")
    return k or n_rows
