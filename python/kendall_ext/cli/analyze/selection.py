"""The specimens that a study does without before it checks them."""

from fnmatch import fnmatchcase

import numpy as np
from numpy.typing import NDArray

from ..._statistics.trees import without_tip
from ...io import Landmarks
from ..columns import column
from ..terminal import listed
from .study import Study

_FEWEST_SPECIMENS = 3  # Fewer have one mode of variation at most.
MOST_NAMED = 20


def keep(study: Study, used: NDArray[np.bool_], reason: str | None = None) -> None:
    """Drops the others. With a reason, they are named on the page and in a table."""
    if used.sum() < _FEWEST_SPECIMENS:
        raise ValueError(f"A study needs {_FEWEST_SPECIMENS} specimens, but has {used.sum()}.")
    if used.all():
        return
    if reason:
        note_left_out(study, ~used, reason)
    study.script.run("data = data.drop(specimens={})", np.flatnonzero(~used).tolist())
    study.design.is_complete = study.design.is_complete[used]


def note_left_out(study: Study, which: NDArray[np.bool_], reason: str) -> None:
    if ids := study.data.ids[which].tolist():
        study.left_out += [(name, reason) for name in ids]
        names = listed(list(dict.fromkeys(ids)), MOST_NAMED)
        study.account.say(f"Left out, as {reason}: {names}.")


def _matching(data: Landmarks, text: str) -> NDArray[np.bool_]:
    """The specimens that ID,ID or COLUMN=VALUE,VALUE names. Each must name one at least."""
    name, equals, items = text.partition("=")
    if text in data.ids or not equals:
        values, items = data.ids.tolist(), text
    else:
        values = column(data, name, "--exclude")[0].astype(str).tolist()
    found = np.zeros(len(data), bool)
    for item in [items] if items in values else map(str.strip, items.split(",")):
        matches = [fnmatchcase(value, item.replace("[", "[[]")) for value in values]
        if not any(matches):
            known = listed(list(dict.fromkeys(values)))
            raise ValueError(f"--exclude: no specimen has '{item}'; there are {known}.")
        found |= matches
    return found


def select(study: Study) -> None:
    arguments = study.arguments
    if arguments.exclude:
        unwanted = np.any([_matching(study.data, text) for text in arguments.exclude], axis=0)
        keep(study, ~unwanted, "--exclude names them")
    if arguments.tree:
        given = study.design.roles.get("species")
        species = (study.data.table[given] if given else study.data.ids).astype(str)
        named = np.unique(species[study.design.is_complete]).tolist()
        absent, advice = without_tip(arguments.tree, named)
        if 2 * len(absent) > len(named):
            raise ValueError(f"--tree: {advice} --species COLUMN says which column names the tips.")
        if absent:
            study.account.warn(advice)
            keep(study, ~np.isin(species, absent), "their species is not on the tree")
