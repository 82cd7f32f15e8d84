"""Morphologika files: sections that open with a bracketed line."""

import re

import numpy as np

from .._support.arrays import Floats
from .._support.spelling import quoted
from ._cells import count, numbers, typed_column
from ._landmarks import Column, Landmarks, text_array
from ._source import Source

_SECTION = re.compile(r"\[\s*([a-z ]+?)\s*+\]", re.IGNORECASE)
_KNOWN = {"individuals", "landmarks", "dimensions", "names", "rawpoints"}
_KNOWN |= {"labels", "labelvalues", "groups"}

# Each section's own line comes first; then its filled lines. All carry their line number.
Section = list[tuple[int, str]]


def read_morphologika(source: Source) -> Landmarks:
    sections = _split(source.lines())
    for name in ("individuals", "landmarks", "dimensions", "rawpoints"):
        if name not in sections:
            raise ValueError(f"the section [{name}] is absent; add it.")
    n, k, m = (
        count(" ".join(_texts(sections[name])), f"line {sections[name][0][0]}: [{name}]")
        for name in ("individuals", "landmarks", "dimensions")
    )
    points = sections["rawpoints"]
    _check_count(points, n * k, f"rows ({n} individuals of {k} landmarks)")
    coords = _points(points[1:], m, source.options.decimal).reshape(n, k, m)

    if "names" in sections:
        _check_count(sections["names"], n, "names, one a line")
        data = Landmarks(coords, text_array(_texts(sections["names"])))
    else:
        data = Landmarks(coords, source.default_ids(n))
    # Faulty labels cost only their own columns.
    for name, read in (("groups", _groups), ("labelvalues", _labels)):
        if _texts(sections.get(name, [])):
            try:
                data.table |= read(sections, n)
            except ValueError as error:
                line = sections[name][0][0]
                source.warnings.append(f"line {line}: [{name}] is left out, since {error}")
    if "wireframe" in sections:
        data.wireframe = _wireframe(source, sections["wireframe"], k)
    return data


def _wireframe(source: Source, section: Section, k: int) -> tuple[tuple[int, int], ...]:
    pairs = []
    for number, line in section[1:]:
        ends = numbers(line.split()).tolist()
        if len(ends) != 2 or not all(1 <= end <= k and end.is_integer() for end in ends):
            source.warnings.append(
                f"line {number}: [wireframe] is left out, since {quoted(line)} is not two of the "
                f"{k} landmarks."
            )
            return ()
        pairs.append((int(ends[0]) - 1, int(ends[1]) - 1))
    return tuple(pairs)


def _split(lines: list[str]) -> dict[str, Section]:
    sections: dict[str, Section] = {}
    section: Section = []
    for number, line in enumerate(lines, 1):
        if line.startswith("[") and (match := _SECTION.fullmatch(line[:80])):
            name = match[1].lower().replace(" ", "")
            if name in sections and name in _KNOWN:
                raise ValueError(f"line {number}: [{name}] comes twice; keep one data set a file.")
            section = sections[name] = [(number, f"[{name}]")]
        elif line and line[0] != "'":
            section.append((number, line))
    return sections


def _texts(section: Section) -> list[str]:
    return [line for _, line in section[1:]]


def _check_count(section: Section, expected: int, what: str) -> None:
    if len(section) - 1 != expected:
        number, name = section[0]
        raise ValueError(
            f"line {number}: {name} needs {expected} {what}, but has {len(section) - 1}; "
            "correct the counts."
        )


def _points(rows: Section, m: int, decimal: str | None) -> Floats:
    tokens: list[str] = []
    for number, line in rows:
        cells = line.split()
        if len(cells) != m:
            raise ValueError(f"line {number}: {quoted(line)} must be {m} numbers between blanks.")
        tokens += cells
    values = numbers(tokens, decimal)
    if np.isinf(values).any():
        index = int(np.argmax(np.isinf(values)))
        raise ValueError(
            f"line {rows[index // m][0]}: {quoted(tokens[index])} is not a number; correct it, "
            "or write NA if it is missing."
        )
    return values


def _groups(sections: dict[str, Section], n: int) -> dict[str, Column]:
    lines = _texts(sections["groups"])
    words = " ".join(lines).split()
    if len(words) % 2 or not all(map(str.isdigit, words[1::2])):  # Names with spaces: one a line.
        words = [word for line in lines for word in line.rsplit(maxsplit=1)]
    sizes = [count(word, "a group's size") for word in words[1::2]]
    if len(words) % 2 or sum(sizes) != n:
        raise ValueError(f"its groups hold {sum(sizes)} individuals, not {n}.")
    return {"group": np.repeat(text_array(words[::2]), sizes)}


def _labels(sections: dict[str, Section], n: int) -> dict[str, Column]:
    heads = _texts(sections.get("labels", []))
    lines = _texts(sections["labelvalues"])
    for separator in ("\t", None):
        names = [name.strip() for line in heads for name in line.split(separator)]
        rows = [line.split(separator) for line in lines]
        if len(rows) == n and all(len(row) == len(names) for row in rows):
            cells = [cell.strip() for row in rows for cell in row]
            break
    else:
        cells = " ".join(lines).split()
        if len(lines) == n or len(cells) != n * len(names):
            raise ValueError(f"it needs {len(names)} value(s) for each of {n} individuals.")
    return {name: typed_column(cells[i :: len(names)]) for i, name in enumerate(names)}
