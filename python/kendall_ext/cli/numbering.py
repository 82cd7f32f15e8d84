"""Restates the errors of sliding and symmetry as the command's user knows the landmarks."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from .._support.errors import SpecimenError
from ..io import Landmarks

# The core counts from 0, and knows neither the names nor which landmarks were dropped.
_LANDMARKS = re.compile(r"\b(?:[Ll]andmarks?|between) \d+(?: and \d+)?")
_ABOUT_STRUCTURE = re.compile(r"curves\b|surface\b|pairs\b|Landmarks? \d|The landmarks of the mean")
_ABOUT_SLIDING = re.compile(r"\b(curve|surface)\b")
_UNCONVERGED = re.compile(r"(The s|S)liding .*did not converge")
_UNSETTLED = "Sliding did not converge; check the order of the points, or try --slide procrustes."
_FLAGS = {
    r"^curves(\[\d+\])?(?= has)": "--curves",
    r"^(curves|surface|pairs)(?=[ :])": r"--\1",
    r"pairs='auto'": "--pairs auto",
    r"is in surface": "is in --surface",
    r"Landmarks count from 0, and those": "Landmarks",
    r"Give pairs as a table of \(left, right\) landmarks": "List them, as in --pairs 3:4,5:6",
}


def by_name(message: str, data: Landmarks) -> str:
    """A message of the library, with its landmarks by name, or else counted from 1."""

    def name(number: re.Match[str]) -> str:
        index = int(number[0])
        return data.landmark_names[index] if data.landmark_names else str(index + 1)

    return _LANDMARKS.sub(lambda found: re.sub(r"\d+", name, found[0]), message)


@contextmanager
def command_terms(data: Landmarks, ids: Sequence[str]) -> Iterator[None]:
    """Makes errors name specimens by id, landmarks as the file does, and options as flags."""
    show = warnings.showwarning

    def show_restated(text: Warning | str, *where: Any, **more: Any) -> None:
        show(_UNSETTLED if _UNCONVERGED.match(str(text)) else text, *where, **more)

    warnings.showwarning = show_restated  # type: ignore[assignment]
    try:
        yield
    except SpecimenError as error:
        message = f"specimen {ids[error.index]} {by_name(error.reason, data)}"
        if _ABOUT_SLIDING.search(error.reason):
            respace = data.curves and "neighbours on a curve" in error.reason
            message += " --curve-points spaces them evenly, and" if respace else ""
            message += " --slide none classifies without sliding."
        raise ValueError(message) from error
    except ValueError as error:
        message = str(error)
        if not _ABOUT_STRUCTURE.match(message):
            raise
        if not re.match("curves|surface|pairs", message):
            message += " --slide none classifies without sliding."
        for pattern, flag in _FLAGS.items():
            message = re.sub(pattern, flag, message)
        raise ValueError(by_name(message, data)) from error
    finally:
        warnings.showwarning = show
