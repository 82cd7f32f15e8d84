"""Which specimen and landmark each row is, in a table with a row for each landmark."""

from collections.abc import Sequence

import numpy as np

from .._support.arrays import Indices
from .._support.header import LANDMARK_NAMES, key
from .._support.spelling import listing, option
from ._cells import numbers, plain
from ._delimited import FEWEST_LANDMARKS, Body, Texts, coded, column_name
from ._header import ID_NAMES, SPECIMEN_NAMES, chosen_column, find_column
from ._imagej import imagej_images
from ._source import Source

# These name landmarks in some tables, and specimens or classes in others.
VAGUE_NAMES = ("label", "name", "id")


def take_keys(
    source: Source, header: Sequence[str], texts: dict[int, Texts]
) -> tuple[Texts | None, Texts | None]:
    """Take from `texts` the columns, if any, that name the specimen and the landmark."""
    options = source.options
    is_named = options.id_column is not None or options.landmark_column is not None
    if not is_named and (images := imagej_images(header, texts)):
        texts.clear()
        # One image may hold many specimens.
        is_shared = len(images.levels) == 1 and options.n_landmarks not in (None, len(images.codes))
        return (images if any(images.levels) and not is_shared else None), None
    keys = _key_columns(source, header, texts)
    specimens, landmarks = (None if c is None else merge_spellings(texts.pop(c)) for c in keys)
    if specimens is not None:
        specimens = _filled_down(specimens)
        if landmarks is None and "" not in specimens.levels:
            specimens = _split_replicates(specimens, options.n_landmarks)
    return specimens, landmarks


def _key_columns(
    source: Source, header: Sequence[str], texts: dict[int, Texts]
) -> tuple[int | None, int | None]:
    options = source.options
    names = {column: column_name(header, column) for column in texts if any(texts[column].levels)}
    free = list(names)

    def take(chosen: str | None, keyword: str) -> int | None:
        if chosen is None:
            return None
        return free.pop(chosen_column([names[column] for column in free], chosen, keyword))

    def find(columns: list[int], usual: Sequence[str]) -> int | None:
        index = find_column([key(names[column]) for column in columns], usual)
        return None if index is None else columns[index]

    landmark = take(options.landmark_column, "landmark_column")
    owner = take(options.id_column, "id_column")
    is_certain = owner is not None or find(free, SPECIMEN_NAMES) is not None
    landmark = find(free, LANDMARK_NAMES) if landmark is None else landmark
    if owner is None:
        owner = find(free, SPECIMEN_NAMES if is_certain else ID_NAMES)
    # Row names say nothing, unless they restart.
    others = [c for c in free if header[c] or not any(header) or texts[c].repeats()]
    others = [column for column in others if column not in (owner, landmark)]

    if landmark is not None:
        if owner is None and len(others) == 1 and texts[landmark].repeats():
            owner = others[0]  # One column is left to tell whose the landmarks are.
        return owner, landmark
    if owner is not None and texts[owner].repeats():
        specimens = _filled_down(texts[owner])
        varying = [c for c in others if texts[c].per_specimen(specimens.codes) is None]
        landmark = find(varying, VAGUE_NAMES)
        is_settled = landmark is not None or not varying or options.id_column is not None
        if is_settled and (is_certain or specimens.is_grouped()):
            return owner, landmark
    elif options.n_landmarks is None:
        # Names that never repeat are those of one specimen's landmarks.
        left = others if owner is None else [*others, owner]
        landmark = find(left, VAGUE_NAMES)
        if len(left) == 1 and np.isinf(numbers(texts[left[0]].levels)).all():
            landmark = left[0]
        has_groups = any(len(texts[c].levels) > 1 and texts[c].repeats() for c in left)
        if not left or (landmark is not None and not texts[landmark].repeats() and not has_groups):
            return None, landmark
    if options.n_landmarks is not None and options.id_column is None:
        return None, None
    raise ValueError(
        f"it is unclear which of the columns {listing(list(names.values()))} name the specimen and "
        f"the landmark; give {option('id_column')} and, if there is one, "
        f"{option('landmark_column')}, or {option('n_landmarks')} if the rows are simply in order."
    )


def _filled_down(column: Texts) -> Texts:
    """The specimens, if their ids stand only in the first row of equal blocks. Ids may repeat."""
    starts, n_rows = np.flatnonzero(column.codes != column.blank()), len(column.codes)
    k = n_rows // len(starts)
    if k < FEWEST_LANDMARKS or not np.array_equal(starts, np.arange(0, n_rows, k)):
        return column
    return _in_blocks(column, k)


def _split_replicates(column: Texts, n_landmarks: int | None) -> Texts:
    """Ids that come back in equal blocks of rows may be replicates, or parts of one specimen."""
    codes = column.codes
    k = int(np.argmax(codes != codes[0]))
    if column.is_grouped() or k < FEWEST_LANDMARKS or len(codes) % k:
        return column
    if not np.array_equal(codes, np.repeat(codes[::k], k)):
        return column
    if n_landmarks is None:
        raise ValueError(
            f"ids come back after others, in blocks of {k} rows; give {option('n_landmarks', k)} "
            f"if each block is a replicate, or {option('n_landmarks', int((codes == 0).sum()))} if "
            "all rows with one id are one specimen."
        )
    return _in_blocks(column, k) if n_landmarks == k else column


def _in_blocks(column: Texts, k: int) -> Texts:
    """A specimen for every k rows, named by the first of them."""
    ids = [column.levels[code] for code in column.codes[::k]]
    return Texts(ids, np.arange(len(column.codes)) // k)


def merge_spellings(column: Texts) -> Texts:
    """A no-break space or a separate accent must not split one name in two."""
    if "".join(column.levels).isascii():
        return column
    spellings: dict[str, str] = {}
    merged = coded([spellings.setdefault(plain(level), level) for level in column.levels])
    return Texts(merged.levels, merged.codes[column.codes])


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
    if k is None and len(gaps) > 1 and gaps[0] >= FEWEST_LANDMARKS:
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
