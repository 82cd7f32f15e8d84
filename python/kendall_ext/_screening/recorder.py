"""Collects findings, and names specimens and landmarks in their messages."""

import math
from collections.abc import Sequence

import numpy as np

from .._support.arrays import Floats, Indices
from .findings import Finding

_MOST_LISTED = 8  # Landmarks in one message, which has to fit on a line.
_LARGEST_EXPONENT = 700  # Beyond it, exp overflows.


def _one_line(text: str) -> str:
    return text if text.isprintable() else repr(text)


class Recorder:
    """The findings so far, with the ids and landmark names that their messages use."""

    def __init__(self, ids: list[str] | None, names: list[str] | None, command: bool) -> None:
        self.ids, self.names = ids, names
        self.first = int(command)  # The number of the first specimen and landmark.
        self._missing = "--missing " if command else "read_landmarks missing="
        self.findings: list[Finding] = []

    def specimen(self, index: int) -> str:
        name = self.ids[index] if self.ids else ""
        return f"specimen {_one_line(name) if name else self.first + index}"

    def landmarks(self, which: Sequence[int]) -> str:
        words = [
            _one_line(self.names[j]) if self.names else str(self.first + j)
            for j in which[:_MOST_LISTED]
        ]
        if len(which) > _MOST_LISTED:
            words.append(f"{len(which) - _MOST_LISTED} more")
        listed = " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
        counted = "" if self.names else f" (from {self.first})"
        return f"landmark{'s' * (len(which) > 1)} {listed}{counted}"

    def add(
        self, kind: str, index: int, text: str, which: Sequence[int] = (), other: int | None = None
    ) -> None:
        name = self.ids[index] if self.ids else None
        message = f"{self.specimen(index)} {text}."
        self.findings.append(Finding(kind, int(index), name, tuple(which), message, other))

    def coded(self, index: int, which: Indices, values: Floats) -> None:
        """One finding for each code among the values of these landmarks."""
        for value in np.unique(values):
            where, code = which[values == value].tolist(), f"{value + 0.0:.15g}"  # Never "-0".
            advice = f"if that means missing, give {self._missing}{code}"
            self.add(
                "coded", index, f"has the code {code} at {self.landmarks(where)}; {advice}", where
            )

    def displaced(self, index: int, which: Indices, points: Floats, origins: Indices) -> None:
        """One with the same value on every axis holds a code, unless it is an origin."""
        coded = (points == points[:, :1]).all(axis=1) & (points.shape[1] > 1)
        coded &= ~np.isin(which, origins)
        self.coded(index, which[coded], points[coded, 0])
        if where := which[~coded].tolist():
            self.add("displaced", index, f"has {self.landmarks(where)} far out of place", where)

    def rescaled(self, index: int, log_factor: float) -> None:
        factor = float(f"{math.exp(min(abs(log_factor), _LARGEST_EXPONENT)):.2g}")
        size = f"about {factor:g} times {'larger' if log_factor > 0 else 'smaller'} than the rest"
        self.add("rescaled", index, f"is {size}: if its unit is another, any use of size is wrong")
