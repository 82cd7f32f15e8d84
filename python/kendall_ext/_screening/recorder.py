"""Collects findings, and names specimens and landmarks in their messages."""

from collections.abc import Sequence

from .findings import Finding

_MOST_LISTED = 8  # Landmarks in one message, which has to fit on a line.


def _one_line(text: str) -> str:
    return text if text.isprintable() else repr(text)


class Recorder:
    """The findings so far, with the ids and landmark names that their messages use."""

    def __init__(self, ids: list[str] | None, names: list[str] | None) -> None:
        self.ids, self.names = ids, names
        self.findings: list[Finding] = []

    def specimen(self, index: int) -> str:
        return f"specimen {_one_line(self.ids[index]) if self.ids and self.ids[index] else index}"

    def landmarks(self, which: Sequence[int]) -> str:
        words = [_one_line(self.names[j]) if self.names else str(j) for j in which[:_MOST_LISTED]]
        if len(which) > _MOST_LISTED:
            words.append(f"{len(which) - _MOST_LISTED} more")
        listed = " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
        return f"landmark{'s' * (len(which) > 1)} {listed}{'' if self.names else ' (from 0)'}"

    def add(
        self, kind: str, index: int, text: str, which: Sequence[int] = (), other: int | None = None
    ) -> None:
        name = self.ids[index] if self.ids else None
        message = f"{self.specimen(index)} {text}."
        self.findings.append(Finding(kind, int(index), name, tuple(which), message, other))
