"""Spells options, positions and users' text in messages, for Python or for the command.

A message that names an option is built with `option`, so its advice can be typed as it stands:
``n_dim=3`` in Python, and ``--n-dim 3`` while the command has `command_spelling` in force.
"""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from numpy.typing import NDArray

_FOR_COMMAND = ContextVar("for_command", default=False)
_LANDMARK_NAMES: ContextVar[Sequence[str] | None] = ContextVar("landmark_names", default=None)
_MOST_LISTED = 8  # With these two limits, a message stays a few lines on a terminal.
_LONGEST_QUOTED = 80


@contextmanager
def command_spelling() -> Iterator[None]:
    """Within this, messages spell options as flags and count from 1."""
    token = _FOR_COMMAND.set(True)
    try:
        yield
    finally:
        _FOR_COMMAND.reset(token)


@contextmanager
def landmark_names(names: Sequence[str] | None) -> Iterator[None]:
    """Within this, messages call landmarks by these names, if there are any."""
    token = _LANDMARK_NAMES.set(names)
    try:
        yield
    finally:
        _LANDMARK_NAMES.reset(token)


def landmark(index: int) -> str:
    names = _LANDMARK_NAMES.get()
    return names[index] if names and index < len(names) else str(position(index))


def parameter(name: str) -> str:
    """A parameter or an item of it, such as ``curves[2]``. For the command, that is its flag."""
    return flag_name(name.partition("[")[0]) if _FOR_COMMAND.get() else name


def flag_name(keyword: str) -> str:
    """The command's flag for a keyword argument."""
    return "--" + keyword.replace("_", "-")


def option(keyword: str, value: object = None) -> str:
    """An option, with its value unless that is None. A range stands for positions from 0."""
    if not _FOR_COMMAND.get():
        return keyword if value is None else f"{keyword}={value!r}"
    if value is None:
        return flag_name(keyword)
    if isinstance(value, range):
        value = f"{value.start + 1}-{value.stop}"
    text = shlex.quote(str(value))
    return f"{flag_name(keyword)}{'=' if text.lstrip(chr(39)).startswith('-') else ' '}{text}"


def position(index: int) -> int:
    """The number by which the reader knows a landmark or column: the command counts from 1."""
    return index + _FOR_COMMAND.get()


def quoted(text: object) -> str:
    """A user's text for a one-line message."""
    text = str(text)
    return repr(text if len(text) <= _LONGEST_QUOTED else f"{text[: _LONGEST_QUOTED - 3]}...")


def listing(names: Sequence[object] | NDArray[Any]) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(map(quoted, names[:_MOST_LISTED])) + more
