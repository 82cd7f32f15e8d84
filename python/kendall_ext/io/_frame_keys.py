"""Which clip and frame each row of a table is."""

import re
from collections.abc import Sequence

import numpy as np

from .._support.arrays import Floats, Indices
from .._support.header import LANDMARK_NAMES, key
from .._support.spelling import listing, option, quoted
from ._cells import commas_are_clear, id_array, numbers
from ._delimited import Texts, coded, column_name
from ._header import chosen_column, find_column
from ._landmarks import Landmarks
from ._names import natural_key
from ._row_keys import VAGUE_NAMES, merge_spellings
from ._source import FrameKeys, Source

EACH_FILE = "file"  # As a clip column that the file lacks, this stands for the file's name.
# In order of preference, as `key` spells them.
_FRAME_NAMES = tuple(
    f"frame{end}" for end in ("", "id", "no", "nr", "num", "number", "index", "idx")
)
_TIME_NAMES = ("t", "time", "times", "timems", "timesec", "timestamp", "timestampms", "seconds")
_JOINT_NAMES = (*LANDMARK_NAMES, "joint", "jointid", "jointname", "bodypart", "node", "marker")
_FRACTION_OF_SECONDS = re.compile(r"(?<=:\d\d[.,])\d+")


def _combined(columns: Sequence[Indices]) -> tuple[Indices, Indices]:
    """Codes for the combinations of these, in order of appearance, and the first row of each."""
    joint = columns[0]
    for codes in columns[1:]:
        joint = np.unique(joint, return_inverse=True)[1] * (codes.max() + 1) + codes
    _, first, codes = np.unique(joint, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[codes], np.sort(first)


def _refuse_empty(source: Source, empty: Indices, name: str, offsets: Indices | None) -> None:
    if len(empty):
        place = f"specimen {empty[0] + 1}" if offsets is None else source.line(offsets[empty[0]])
        raise ValueError(f"{place}: {quoted(name)} is empty; fill in every row.")


def _times(source: Source, cells: Texts) -> Floats:
    """Numbers that order the frames, NaN where a cell is missing. Text gives ranks."""
    values = numbers(cells.levels, source.options.decimal)
    is_text = np.isinf(values)
    if not (source.options.decimal or is_text.any() or commas_are_clear(set(cells.levels))):
        raise ValueError(
            f"a comma in the frames may separate thousands; give {option('decimal', '.')} or "
            f"{option('decimal', ',')}."
        )
    if is_text.any():
        if np.isfinite(values).any():
            raise ValueError(
                f"the frame {quoted(cells.levels[is_text.argmax()])} is no number, unlike others; "
                "correct it."
            )
        # So that 0:01.5 comes after 0:01.25.
        padded = [_FRACTION_OF_SECONDS.sub(lambda m: m[0].ljust(9, "0"), c) for c in cells.levels]
        order = sorted(range(len(padded)), key=lambda level: natural_key(padded[level]))
        values = np.where(is_text, np.argsort(order), np.nan)
    return values[cells.codes]


def find_frame_keys(
    source: Source, header: Sequence[str], texts: dict[int, Texts], n: int, offsets: Indices | None
) -> tuple[FrameKeys, list[int]]:
    """The keys of n rows, and the columns that they come from."""
    columns = list(texts)
    names = [column_name(header, column) for column in columns]
    keys, parts, used = [key(name) for name in names], [], []
    for chosen in source.options.clip_columns or ():
        if chosen == EACH_FILE and EACH_FILE not in keys:
            parts.append(Texts([source.stem], np.zeros(n, np.intp)))
            continue
        if key(chosen) not in keys:
            known = f"is none of the columns {listing(names)}" if names else "is no column"
            raise ValueError(
                f"{option('clip_column', chosen)} {known}; give {option('clip_column', EACH_FILE)} "
                "if each file is one clip."
            )
        used.append(columns[chosen_column(names, chosen, "clip_column")])
        cells = merge_spellings(texts[used[-1]])
        _refuse_empty(source, np.flatnonzero(cells.codes == cells.blank()), chosen, offsets)
        parts.append(Texts(id_array(cells.levels).tolist(), cells.codes))
    clips, firsts = _combined([part.codes for part in parts])
    ids = [":".join(part.levels[part.codes[row]] for part in parts) for row in firsts]

    if source.options.frame_column is not None:
        found: int | None = chosen_column(names, source.options.frame_column, "frame_column")
    elif (found := find_column(keys, _FRAME_NAMES)) is None:
        found = find_column(keys, _TIME_NAMES)
        if found is not None and texts[columns[found]].per_specimen(clips):
            found = None  # It is the time of the recording.
    if found is None:
        return FrameKeys(ids, clips, None, None), used
    cells = texts[columns[found]]
    times = _times(source, cells)
    _refuse_empty(source, np.flatnonzero(np.isnan(times)), names[found], offsets)
    is_text = bool(np.isinf(numbers(cells.levels[:1], source.options.decimal)[0]))
    labels = id_array(cells.levels)[cells.codes]
    return FrameKeys(ids, clips, times, labels, not is_text), [*used, columns[found]]


def keys_of_specimens(source: Source, data: Landmarks) -> FrameKeys:
    """The keys for a format that is no plain table, from the columns that it gave."""
    cells = [coded(list(map(str, column.tolist()))) for column in data.table.values()]
    return find_frame_keys(source, list(data.table), dict(enumerate(cells)), len(data), None)[0]


def take_long_keys(
    source: Source, header: Sequence[str], texts: dict[int, Texts], offsets: Indices
) -> tuple[Texts, Texts | None]:
    """The frame and the landmark of each row of a long table. It sets `source.frame_keys`."""
    keys, used = find_frame_keys(source, header, texts, len(offsets), offsets)
    free = [column for column in texts if column not in used and any(texts[column].levels)]
    names = [column_name(header, column) for column in free]
    if source.options.landmark_column is not None:
        found: int | None = chosen_column(names, source.options.landmark_column, "landmark_column")
    elif (found := find_column(list(map(key, names)), _JOINT_NAMES)) is None:
        varying = ["" if texts[c].per_specimen(keys.clips) else key(header[c]) for c in free]
        found = find_column(varying, VAGUE_NAMES)
    landmarks = None if found is None else merge_spellings(texts.pop(free[found]))

    if keys.times is not None:
        frames = np.unique(keys.times, return_inverse=True)[1]
    elif landmarks is not None:
        frames = _turns(keys, landmarks)
    else:
        raise ValueError(
            f"a row is one landmark, so name the frames' column with {option('frame_column')} or "
            f"the landmarks' with {option('landmark_column')}."
        )
    owners, firsts = _combined([keys.clips, frames])
    unnamed = [c for c in free if landmarks is None and header[c]]
    if unclear := [header[c] for c in unnamed if texts[c].per_specimen(owners) is None]:
        raise ValueError(
            f"the columns {listing(unclear)} vary within a frame; name that of the landmarks with "
            f"{option('landmark_column')}."
        )
    source.frame_keys = keys.of(firsts)
    return Texts(source.frame_keys.frame_ids(), owners), landmarks


def _turns(keys: FrameKeys, landmarks: Texts) -> Indices:
    """For each row, how often its landmark came before in its clip."""
    pairs, firsts = _combined([keys.clips, landmarks.codes])
    counts, most = np.bincount(pairs), np.zeros(len(keys.ids), np.intp)
    np.maximum.at(most, keys.clips[firsts], counts)
    if len(short := firsts[counts < most[keys.clips[firsts]]]):
        raise ValueError(
            f"clip {quoted(keys.ids[keys.clips[short[0]]])} has fewer rows for "
            f"{quoted(landmarks.levels[landmarks.codes[short[0]]])} than for others; name the "
            f"frames' column with {option('frame_column')}."
        )
    turns = np.empty_like(pairs)
    starts = np.repeat(np.cumsum(counts) - counts, counts)
    turns[np.argsort(pairs, kind="stable")] = np.arange(len(pairs)) - starts
    return turns
