"""The landmark files that a command reads, and the options for reading them."""

import argparse
import os
import re
from argparse import Namespace
from pathlib import Path
from typing import Any

from .._support.header import numbering
from .._support.parameters import threads
from .._support.progress import task
from .._support.spelling import flag_name, listing, option, quoted
from ..io import Landmarks, read_landmarks
from .terminal import listed

_NUMBERS = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")
_FEWEST_LANDMARKS = 3  # Two points have no shape.


def parse_items(text: str) -> list[str | range]:
    """Names, and numbers or runs such as 3-7 that count from 1, with commas between them."""
    items: list[str | range] = []
    for item in map(str.strip, text.split(",")):
        if match := _NUMBERS.fullmatch(item):
            first, last = int(match[1]), int(match[2] or match[1])
            if not 1 <= first <= last:
                raise argparse.ArgumentTypeError(f"{quoted(item)} must count upward from 1")
            items.append(range(first - 1, last))
        elif item:
            items.append(item)
    if not items:
        raise argparse.ArgumentTypeError("it needs names or numbers")
    return items


def _counts(text: str) -> int | list[int]:
    try:
        counts = [int(item) for item in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{quoted(text)} must be like 20 or 20,35,10") from None
    return counts[0] if len(counts) == 1 else counts


# Keyword arguments of read_landmarks, each with its flag's settings.
READ_OPTIONS: dict[str, dict[str, Any]] = {
    "n_dim": {"type": int, "metavar": "M", "help": "the dimension, if the file does not say"},
    "columns": {
        "type": parse_items,
        "metavar": "LIST",
        "help": "the coordinate columns: headings, 'lh_*', V1:V42, or numbers from 1 such as 2-43",
    },
    "id_column": {"metavar": "COLUMN", "help": "the column of specimen ids"},
    "id_pattern": {
        "metavar": "PATTERN",
        "help": "make columns of the parts of each id, such as '{site}_{fish}_{side}'",
    },
    "landmark_column": {"metavar": "COLUMN", "help": "the column of landmarks in a long table"},
    "order": {"choices": ["xyxy", "xxyy"], "help": "the order of columns without a header"},
    "rows": {"choices": ["specimens", "landmarks"], "help": "what a row is, if in doubt"},
    "n_landmarks": {"type": int, "metavar": "K", "help": "the rows of each specimen, without ids"},
    "decimal": {"choices": [".", ","], "metavar": "MARK", "help": "the decimal mark, if in doubt"},
    "missing": {"type": float, "metavar": "CODE", "help": "the code of a missing landmark"},
    "min_confidence": {"type": float, "metavar": "C", "help": "less likely landmarks are missing"},
    "curve_points": {
        "type": _counts,
        "metavar": "N[,N...]",
        "help": "resample all curves and outlines, or each, to this many points",
    },
    "markup": {"type": int, "metavar": "N", "help": "which markup of a Slicer file, from 0"},
    "keypoints": {"metavar": "NAME", "help": "which OpenPose set or COCO category"},
    "sheet": {"metavar": "NAME", "help": "which sheet of a workbook"},
}
_KEYWORDS = (*READ_OPTIONS, "labels", "labels_id_column", "labels_by", "labels_sheet", "n_jobs")


def add_input(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="landmark files, or a folder")
    parser.add_argument("--n-jobs", type=int, metavar="N", help="threads; by default all cores")
    reading = parser.add_argument_group("reading")
    for keyword, settings in READ_OPTIONS.items():
        reading.add_argument(flag_name(keyword), **settings)
    if "--labels" in parser.format_usage():
        reading.add_argument("--labels-sheet", metavar="NAME", help="which sheet has the labels")
    reading.add_argument(
        "--keep-minus-one", action="store_true", help="(-1, -1) in a TPS file is a point, not a gap"
    )
    reading.add_argument(
        "--drop-landmarks",
        type=parse_items,
        action="extend",
        metavar="LIST",
        help="leave out landmarks, by name or by number from 1, such as 3,7-9,nasion",
    )


def reading_options(arguments: Namespace) -> dict[str, Any]:
    """The keywords of `read_landmarks` that were given."""
    try:
        threads(arguments.n_jobs)
    except ValueError as error:  # Checked here, where the message can hold nothing of a user's.
        raise ValueError(str(error).replace("n_jobs", option("n_jobs"))) from None
    given = {name: value for name, value in vars(arguments).items() if name in _KEYWORDS}
    given["minus_one_missing"] = False if arguments.keep_minus_one else None
    return {name: value for name, value in given.items() if value is not None}


def read_input(arguments: Namespace) -> Landmarks:
    with task("Reading"):
        data: Landmarks = read_landmarks(arguments.files, **reading_options(arguments))
    if not arguments.drop_landmarks:
        return data
    return data.drop(landmarks=landmarks_to_drop(data, arguments.drop_landmarks))


def landmark_positions(data: Landmarks, items: list[str | range], flag: str) -> list[int]:
    """The positions from 0 of the landmarks that a flag gives by name or number, in its order."""
    k, names = data.shape[1], data.landmark_names or ()
    # Reports use a file's own numbers, such as 2, 5, 7, so those are what the user means.
    numbers = (all(map(str.isdecimal, names)) and numbering(names)) or list(range(1, k + 1))
    positions: list[int] = []
    for item in items:
        if isinstance(item, range):
            if absent := {item.start + 1, item.stop} - set(numbers):
                raise ValueError(f"{flag}: there is no landmark {max(absent)} among the {k}.")
            positions += [i for i, number in enumerate(numbers) if number - 1 in item]
            continue
        found = [i for i, name in enumerate(names) if name == item]
        found = found or [i for i, name in enumerate(names) if name.casefold() == item.casefold()]
        if not found:
            known = f"they are {listing(names)}" if names else f"give numbers from 1 to {k}"
            raise ValueError(f"{flag}: no landmark is called {quoted(item)}; {known}.")
        positions += found
    return positions


def landmarks_to_drop(data: Landmarks, items: list[str | range]) -> list[int]:
    k, names, flag = data.shape[1], data.landmark_names or (), option("drop_landmarks")
    dropped = landmark_positions(data, items, flag)
    if k - len(set(dropped)) < _FEWEST_LANDMARKS:
        raise ValueError(f"{flag} must leave at least {_FEWEST_LANDMARKS} of the {k} landmarks.")
    # Landmarks without names are called by their numbers in the file, which dropping would shift.
    data.landmark_names = names or tuple(str(i + 1) for i in range(k))
    return dropped


def input_name(arguments: Namespace) -> str:
    """What to call the input. It has no folders, which a shared report should not reveal."""
    return listed([Path(os.path.abspath(file)).name for file in arguments.files], 3)
