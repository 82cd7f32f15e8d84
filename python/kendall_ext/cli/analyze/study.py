"""What the parts of a study share."""

from argparse import Namespace
from dataclasses import dataclass, field
from typing import Any

from ..._support.arrays import Floats
from ...io import Landmarks
from ..structure import Preparation
from .account import Account
from .design import Design
from .script import Keywords, Name, Script


@dataclass
class Study:
    arguments: Namespace
    script: Script
    account: Account
    design: Design
    plan: Preparation
    as_read: Landmarks  # With the landmarks that --drop-landmarks removes.
    places: dict[int, int]  # Where each of the others is now.
    size_fault: str | None = None  # Why centroid sizes cannot be compared, if they cannot.
    left_out: list[tuple[str, str]] = field(default_factory=list)  # Ids, and why.
    pairs: list[list[int]] = field(default_factory=list)  # Once the shapes are made symmetric.

    @property
    def data(self) -> Landmarks:
        data: Landmarks = self.script["data"]
        return data

    @property
    def shapes(self) -> Floats:
        shapes: Floats = self.script["X"]
        return shapes

    @property
    def sliding(self) -> Any:
        """The unfitted `SlidingLandmarks`, or None."""
        return next((step for step in self.plan.steps if hasattr(step, "curves")), None)

    @property
    def shared(self) -> Keywords:
        """The keywords that every call takes."""
        reflection = self.arguments.allow_reflection or None
        return Keywords({"allow_reflection": reflection, "n_jobs": self.arguments.n_jobs})

    @property
    def permuted(self) -> Keywords:
        """The keywords that every test takes."""
        draws = {"n_permutations": self.arguments.permutations, "random_state": self.arguments.seed}
        return self.shared | draws

    @staticmethod
    def column(name: str) -> Name:
        return Name(f"data.table[{name!r}]")

    def role(self, flag: str) -> Name | None:
        """The column that a flag names, as the script spells it."""
        name = self.design.roles.get(flag)
        return None if name is None else self.column(name)
