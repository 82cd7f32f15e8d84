"""What `check_landmarks` returns."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .._support.parameters import choice

# Gravest first. The first six spoil an analysis; the others call for a look.
KINDS = (
    "degenerate",
    "coded",
    "displaced",
    "mismatched",
    "mirrored",
    "swapped",
    "rescaled",
    "missing",
    "duplicate",
    "repeated_id",
    "outlier",
)
_GRAVE = KINDS[:6]
_MOST_PRINTED = 10  # Of each kind.


@dataclass(frozen=True)
class Finding:
    """One fault of one specimen.

    Attributes
    ----------
    kind : str
        "degenerate", "coded", "displaced", "mismatched", "mirrored", "swapped", "rescaled",
        "missing", "duplicate", "repeated_id" or "outlier".
    index : int
        The specimen's position, from 0.
    id : str or None
    landmarks : tuple of int
        The landmarks concerned, from 0.
    message : str
        One line that names the specimen.
    other : int or None
        For "duplicate" and "repeated_id", the position of the first such specimen.
    """

    kind: str
    index: int
    id: str | None
    landmarks: tuple[int, ...]
    message: str
    other: int | None = None

    @property
    def grave(self) -> bool:
        """Whether the specimen is degenerate, coded, displaced, mismatched, mirrored or swapped."""
        return self.kind in _GRAVE

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True, repr=False, eq=False)
class CheckReport:
    """The findings, gravest kind first. It can be printed, counted and iterated over.

    Attributes
    ----------
    findings : tuple of Finding
    n_specimens : int
    reference : dict or None
        Plain arrays and numbers to check other specimens against. None if no specimen has a shape.
    """

    findings: tuple[Finding, ...]
    n_specimens: int
    reference: dict[str, Any] | None

    @property
    def ok(self) -> bool:
        """Whether there is no finding at all."""
        return not self.findings

    @property
    def counts(self) -> dict[str, int]:
        """The number of findings of each kind that occurs."""
        return dict(Counter(finding.kind for finding in self))

    def of_kind(self, *kinds: str) -> list[Finding]:
        """The findings of these kinds."""
        for kind in kinds:
            choice(kind, "kind", KINDS)
        return [finding for finding in self if finding.kind in kinds]

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def __len__(self) -> int:
        return len(self.findings)

    def __repr__(self) -> str:
        counts = self.counts
        summary = ", ".join(f"{count} {kind}" for kind, count in counts.items()) or "no findings"
        lines = [f"{self.n_specimens} specimen{'s' * (self.n_specimens != 1)} checked: {summary}."]
        for kind, count in counts.items():
            lines += [f"  {kind}: {finding}" for finding in self.of_kind(kind)[:_MOST_PRINTED]]
            if count > _MOST_PRINTED:
                lines.append(f"  {kind}: and {count - _MOST_PRINTED} more.")
        return "\n".join(lines)
