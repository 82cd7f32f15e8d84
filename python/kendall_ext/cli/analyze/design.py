"""The columns that a study uses, and what each is for."""

from argparse import Namespace
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..._statistics.formula import mentions
from ...io import Landmarks
from ..columns import column, column_name

ROLES = ("group", "individual", "round", "side", "species", "color")


@dataclass
class Design:
    variables: list[str]  # The columns that the formula names, in its order.
    factors: list[str]  # Those of them that hold labels.
    roles: dict[str, str]  # The column that each flag of ROLES names, if it was given.
    is_complete: NDArray[np.bool_]  # The specimens that have a value wherever one is needed.

    @property
    def needed(self) -> list[str]:
        """A specimen may lack its colour alone."""
        others = [name for role, name in self.roles.items() if role != "color"]
        return list(dict.fromkeys([*self.variables, *others]))


def read_design(data: Landmarks, arguments: Namespace) -> Design:
    formula = arguments.formula or ""
    given = {role: name for role in ROLES if (name := getattr(arguments, role)) is not None}
    roles = {role: column_name(data, name, f"--{role}") for role, name in given.items()}
    if "species" in roles and not arguments.tree:
        raise ValueError("--species names the tips of a tree, so it needs --tree.")
    if "group" in roles and arguments.tree:
        raise ValueError("--tree says which specimens are related; leave out --group.")
    if arguments.random and not formula:
        raise ValueError("--random names terms of the model, so it needs --formula.")
    variables = sorted((name for name in data.table if mentions(formula, name)), key=formula.find)
    factors = [
        name
        for name in variables
        if data.table[name].dtype.kind not in "iuf" or f"C({name})" in formula.replace("`", "")
    ]
    design = Design(variables, factors, roles, np.ones(len(data), bool))
    for name in design.needed:
        design.is_complete &= column(data, name, "--formula")[1]
    return design
