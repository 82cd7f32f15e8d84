"""Joins a second table to the specimens: by id, by another column or, if asked, by order."""

import re
from collections import Counter

import numpy as np

from .. import _core
from .._support.header import key
from .._support.spelling import listing, option, quoted
from ._cells import id_array, is_counter, plain
from ._clips import Clips
from ._delimited import Body, Row, Texts, headings, rows, scan, separators, table_of
from ._header import ID_NAMES, chosen_column, find_column
from ._landmarks import Column, Landmarks
from ._source import Source

_IMAGE_SUFFIX = re.compile(r"\.(jpe?g|tiff?|png|bmp)$", re.IGNORECASE)


def _keys_by(data: Landmarks | Clips, by: str) -> list[str] | None:
    """Each specimen's key in the label table, or None if its position is."""
    names = [by] if by in data.table else [name for name in data.table if key(name) == key(by)]
    if len(names) == 1:
        cells = data.table[names[0]].tolist()
        return [plain(f"{c:.15g}" if isinstance(c, float) else str(c)) for c in cells]
    if key(by) not in ("id", "order"):
        raise ValueError(
            f"{option('labels_by')} must be one of {listing(['id', 'order', *data.table])}; "
            f"got {quoted(by)}."
        )
    return _plain_list(data.ids) if key(by) == "id" else None


def join_labels(
    data: Landmarks | Clips, source: Source, id_column: str | None, by: str | None = None
) -> None:
    """Add the columns of the table in `source` to `data.table`."""
    ids = _plain_list(data.ids) if by is None else _keys_by(data, by)
    chosen = id_column or source.options.id_column or ":".join(source.options.clip_columns or ())
    id_names = tuple(filter(None, (key(by or ""), key(chosen), *ID_NAMES)))
    row = _find_header(source, id_names, set(data.ids.tolist() if by is None else ids or ()))
    header = headings(source, row)
    # Short rows are filled up, so the file's size does not bound the table's.
    n_lines = max(map(source.text.count, "\r\n"))
    _core.require_memory(24.0 * len(header) * n_lines, "The table")
    _, texts, offsets = scan(source, Body(header, row.separator, row.begin, row.end, 0), [])

    keys = [key(name) for name in header]
    column = (
        chosen_column(header, id_column, "labels_id_column")
        if id_column
        else find_column(keys, id_names)
    )
    if column is None:
        filled = [column for column in texts if any(texts[column].levels)] or [0]
        # An unnamed first column may be R's row numbers, which are positions.
        column = next(
            (c for c in filled if header[c] or not is_counter(texts[c].levels)), filled[0]
        )
    levels, codes = texts[column]
    names = _plain_list(id_array(levels)[codes])
    if ids is None:
        _add_columns(data, source, header, texts, _in_order(data, names))
        return
    del texts[column]
    # A column of images may go with IMAGE= instead, since ID= is often only a counter.
    if by is None and "image" in data.table and keys[column].startswith(("image", "file")):
        known, images = set(names), _plain_list(data.table["image"])
        if not known.issuperset(ids) and known.intersection(images):
            ids = images

    # Records of one image are replicates of one specimen. Any other repeat may be a counter.
    if by is None and ("image" not in data.table or ids != _plain_list(data.table["image"])):
        _refuse_repeats(ids)
    places = _match(source, _respelt(ids, names), names, offsets, header[column])
    _add_columns(data, source, header, texts, places)


def _in_order(data: Landmarks | Clips, names: list[str]) -> list[int]:
    """A row for each specimen, unless the table's own ids show another order."""
    ids, flag = _plain_list(data.ids), option("labels_by", "order")
    if len(names) != len(ids):
        raise ValueError(f"{flag} needs {len(ids)} rows below the header, not {len(names)}.")
    known = {name for name in ids if not name.isdecimal()}
    for own, name in zip(ids, names, strict=True):
        if name != own and name in known:
            raise ValueError(f"{flag} would give {quoted(own)} the row of {quoted(name)}.")
    return list(range(len(ids)))


def _respelt(ids: list[str], names: list[str]) -> list[str]:
    """The ids as the table spells them, where formats force an underscore or an image's suffix."""

    def bare(name: str) -> str:
        return _IMAGE_SUFFIX.sub("", name).replace("_", " ")

    own, known = set(ids), set(names)
    if known.issuperset(own):
        return ids
    spellings = {bare(name): name for name in known}
    counts = Counter(map(bare, own)) | Counter(map(bare, known))
    return [spellings.get(bare(name), name) if counts[bare(name)] == 1 else name for name in ids]


def _add_columns(
    data: Landmarks | Clips,
    source: Source,
    header: list[str],
    texts: dict[int, Texts],
    row_of_each: list[int],
) -> None:
    places = np.array(row_of_each)
    labelled = places >= 0
    # Unused rows, such as units or a total, have no say in a column's type.
    for column, (levels, codes) in texts.items():
        used, codes = np.unique(np.where(labelled, codes[places], -1), return_inverse=True)
        texts[column] = Texts([levels[code] if code >= 0 else "" for code in used], codes)
    for name, values in table_of(source, header, texts).items():
        own = data.table.setdefault(name, values)
        if own is not values and not _agree(own[labelled], values[labelled]):
            raise ValueError(f"the landmarks have another column {quoted(name)}; rename this one.")


def _agree(one: Column, other: Column) -> bool:
    if one.dtype.kind in "if" and other.dtype.kind in "if":
        return np.array_equal(one, other, equal_nan=True)
    return np.array_equal(one.astype(str), other.astype(str))


def _plain_list(texts: Column) -> list[str]:
    return [plain(str(text)) for text in texts.tolist()]


def _find_header(source: Source, id_names: tuple[str, ...], ids: set[str]) -> Row:
    """The row above the data that names an id column, or else the first of usual width."""
    samples = [
        [row for row in rows(source, separator) if len(row.filled()) > 1]
        for separator in separators(source)
    ]
    # The right separator sets the most ids free.
    samples.sort(key=lambda sample: -sum(not ids.isdisjoint(row.cells) for row in sample))
    samples = [sample for sample in samples if sample and sample[0].separator != " "] or samples
    if not samples[0]:
        raise ValueError(
            "line 1: a label table needs a header and two columns, such as id,species."
        )
    sample = samples[0]
    end = next((i for i, row in enumerate(sample) if not ids.isdisjoint(row.cells)), len(sample))
    usual = Counter(len(row.filled()) for row in sample).most_common(1)[0][0]
    wide = [row for row in sample[:end] if len(row.filled()) >= usual - 1]
    for row in reversed(wide):  # A title such as "Name:,Ann" comes before the header.
        if any(key(cell) in id_names for cell in row.cells):
            return row
    if end == 0:
        if any(key(cell) in id_names for cell in sample[0].cells):
            return sample[0]
        raise ValueError(f"{source.line(sample[0].begin)}: add a header such as id,species.")
    return next((row for row in wide if len(row.filled()) >= usual), sample[end - 1])


def _refuse_repeats(ids: list[str]) -> None:
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        raise ValueError(
            f"several specimens have the id {listing(repeated)}, so labels cannot be joined; "
            f"give each its own id, or {option('labels_by', 'id')} if they share a row."
        )


def _by_length(name: str) -> tuple[int, str]:
    """A key that sorts whole numbers by value."""
    return len(name), name


def _match(
    source: Source, wanted: list[str], names: list[str], offsets: Column, heading: str
) -> list[int]:
    """The row of each specimen, or -1."""
    if repeated := [name for name, count in Counter(names).items() if count > 1 and name]:
        row = names.index(repeated[0], names.index(repeated[0]) + 1)
        raise ValueError(
            f"{source.line(offsets[row])}: several rows have the id {listing(repeated)}; keep one."
        )
    places = {name: row for row, name in enumerate(names) if name}
    known = set(wanted)
    unused = [name for name in places if name not in known]
    absent = [name for name in wanted if name not in places]
    if len(absent) == len(wanted):
        others = f", and no specimen for {listing(unused)}" if unused else ""
        raise ValueError(
            f"the column {quoted(heading)} has no row for {listing(absent)}{others}; make the ids "
            f"agree, or name other columns with {option('labels_id_column')} and "
            f"{option('labels_by')}."
        )
    # tpsDig counts from 0 and people from 1, which would give each specimen its neighbour's label.
    if (
        absent
        and unused
        and all(is_counter(sorted(ids, key=_by_length)) for ids in (known, places))
    ):
        raise ValueError(
            f"the column {quoted(heading)} counts from {min(places, key=_by_length)}, but the "
            f"specimens from {min(known, key=_by_length)}; make the ids agree."
        )
    if absent:
        source.warnings.append(
            f"{len(absent)} of {len(wanted)} specimens have no row, and are left unlabelled: "
            f"{listing(list(dict.fromkeys(absent)))}."
        )
    if unused:
        source.warnings.append(f"no specimen has the id {listing(unused)}; those rows are unused.")
    return [places.get(name, -1) for name in wanted]
