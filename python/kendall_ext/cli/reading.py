"""The landmark files that a command reads, and the options for reading them."""

import argparse
import os
import re
from argparse import Namespace
from pathlib import Path
from typing import Any

from ..io import Landmarks, read_landmarks
from .terminal import listed

# Keyword arguments of read_landmarks, each with its flag's settings.
READ_OPTIONS: dict[str, dict[str, Any]] = {
    "n_dim": {"type": int, "metavar": "M", "help": "the dimension, if the file does not say"},
    "id_column": {"metavar": "COLUMN", "help": "the column of specimen ids"},
    "landmark_column": {"metavar": "COLUMN", "help": "the column of landmarks in a long table"},
    "order": {"choices": ["xyxy", "xxyy"], "help": "the order of columns without a header"},
    "decimal": {"choices": [".", ","], "metavar": "MARK", "help": "the decimal mark, if in doubt"},
    "missing": {"type": float, "metavar": "CODE", "help": "the code of a missing landmark"},
    "markup": {"type": int, "metavar": "N", "help": "which markup of a Slicer file, from 0"},
}
_KEYWORDS = "|".join([*READ_OPTIONS, "labels", "labels_id_column", "n_jobs"])


def _flag(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def with_flags(message: str) -> str:
    """A library message, with the keyword arguments that it names spelt as flags."""
    message = message.replace("minus_one_missing=False", "--keep-minus-one")
    message = re.sub(rf"(?<![\w'\"/-])({_KEYWORDS})=", lambda m: _flag(m[1]) + " ", message)
    names = r"(?<![\w'\"/-])(n_dim|n_jobs|(?:labels_)?id_column|landmark_column)\b"
    return re.sub(names, lambda match: _flag(match[1]), message)


def add_input(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="landmark files, or a folder")
    parser.add_argument("--n-jobs", type=int, metavar="N", help="threads; by default all cores")
    reading = parser.add_argument_group("reading")
    for keyword, settings in READ_OPTIONS.items():
        reading.add_argument(_flag(keyword), **settings)
    reading.add_argument(
        "--keep-minus-one", action="store_true", help="(-1, -1) in a TPS file is a point, not a gap"
    )


def read_input(arguments: Namespace) -> Landmarks:
    keywords = [*READ_OPTIONS, "labels", "labels_id_column"]
    options = {name: value for name, value in vars(arguments).items() if name in keywords}
    return read_landmarks(
        arguments.files, minus_one_missing=not arguments.keep_minus_one, **options
    )


def input_name(arguments: Namespace) -> str:
    """What to call the input. It has no folders, which a shared report should not reveal."""
    return listed([Path(os.path.abspath(file)).name for file in arguments.files], 3)


