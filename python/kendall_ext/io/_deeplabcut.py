"""DeepLabCut's tables of labels and of predictions, whose header has three or four rows."""

import numpy as np

from .._support.spelling import listing, option, quoted
from ._cells import id_array
from ._delimited import Body, Row, scan
from ._header import chosen_columns
from ._landmarks import Landmarks, text_array
from ._source import Source

_UNIQUE_PARTS = "single"  # The individual that holds points of the arena, not of an animal.

# The column of each individual, body part and coordinate.
Columns = dict[str, dict[str, dict[str, int]]]


def _is_level(row: Row, name: str) -> bool:
    return row.cells[0].lower() == name


def is_deeplabcut(row: Row, above: list[Row]) -> bool:
    return bool(above) and _is_level(row, "coords") and _is_level(above[-1], "bodyparts")


def read_deeplabcut(source: Source, row: Row, above: list[Row]) -> Landmarks:
    """Each frame is a specimen, or each individual in each frame."""
    try:
        animals = _columns(source, row, above)
    except ValueError as error:
        raise ValueError(f"{source.line(row.begin)}: {error}") from None
    parts = next(iter(animals.values()))
    kinds = list(next(iter(parts.values())))
    axes = [axis for axis in "xyz" if axis in kinds]
    if len(axes) < 2:
        raise ValueError(f"{source.line(row.begin)}: each body part needs columns x and y.")
    kinds = axes + ["likelihood"] * ("likelihood" in kinds)
    for animal, own in animals.items():
        for part in {*parts, *own}:
            if (
                part not in parts
                or set(kinds) - own.get(part, {}).keys()
                or len(own[part]) > len(kinds)
            ):
                whose = f" of {quoted(animal)}" if animal else ""
                raise ValueError(
                    f"{source.line(row.begin)}: {quoted(part)}{whose} has other columns than the "
                    f"first body part; add them, or leave it out with {option('columns')}."
                )
    columns = [own[part][kind] for own in animals.values() for part in parts for kind in kinds]
    body = Body(row.cells, row.separator, row.begin, row.end, len(row.filled()))
    values, texts, _ = scan(source, body, columns)
    values = values.reshape(-1, len(parts), len(kinds))

    # Labels may have the folders and the name of their image in three columns.
    n_index = next(column for column, cell in enumerate(row.cells) if column and cell)
    index = [id_array(texts[column][0])[texts[column][1]].tolist() for column in range(n_index)]
    frames = ["/".join(filter(None, cells)) for cells in zip(*index, strict=True)]
    data = Landmarks(np.ascontiguousarray(values[:, :, : len(axes)]), text_array(frames))
    if any(animals):
        data.table["frame"] = np.repeat(data.ids, len(animals))
        data.table["individual"] = np.tile(text_array(list(animals)), len(frames))
        data.ids = text_array([f"{frame}:{animal}" for frame in frames for animal in animals])
    data.landmark_names = tuple(parts)
    data.confidence = values[:, :, -1].copy() if "likelihood" in kinds else None
    return data


def _columns(source: Source, row: Row, above: list[Row]) -> Columns:
    kinds = [cell.lower() for cell in row.filled()]
    has_animals = len(above) > 1 and _is_level(above[-2], "individuals")
    parts, owners = above[-1].filled(), above[-2].filled() if has_animals else [""] * len(kinds)
    if not len(parts) == len(owners) == len(kinds):
        raise ValueError("the rows of DeepLabCut's header differ in length; restore them.")
    used = [c for c in range(1, len(kinds)) if kinds[c] in ("x", "y", "z", "likelihood")]
    if source.options.columns is not None:
        header = ["_".join(filter(None, cells)) for cells in zip(owners, parts, kinds, strict=True)]
        chosen = [c for c in chosen_columns(header, source.options.columns) if c in used]
        kept = {(owners[c], parts[c]) for c in chosen}
        scores = [c for c in used if kinds[c] == "likelihood" and (owners[c], parts[c]) in kept]
        used = list(dict.fromkeys(chosen + scores))
    animals: Columns = {}
    for column in used:
        found = animals.setdefault(owners[column], {}).setdefault(parts[column], {})
        if found.setdefault(kinds[column], column) != column:
            raise ValueError(f"the body part {quoted(parts[column])} comes twice; keep one scorer.")
    if not animals:
        raise ValueError("no column is called x or y.")
    if len(animals) > 1 and (unique := animals.pop(_UNIQUE_PARTS, None)):
        source.warnings.append(f"{listing(list(unique))} belong to no animal, and are left out.")
    return animals
