"""The morphospace and its modes, and how a study's figures look."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

import kendall_ext as ke

from ..._support.arrays import Floats
from ..columns import column
from ..landmark_lists import landmark_pairs
from ..scales import magnification
from ..structure import curves_of
from .study import Study

_MOST_TABULATED = 10  # Components.
_MOST_DRAWN = 3
_MOST_CLASSES = 72  # As many as a legend has.


class Look:
    """The pose, wireframe and colours of all figures. Only drawing loads matplotlib."""

    def __init__(self, study: Study) -> None:
        self._study, arguments, design = study, study.arguments, study.design
        self.is_drawable = study.shapes.shape[2] in (2, 3)
        self.mirror = {"allow_reflection": arguments.allow_reflection}
        given = arguments.wireframe
        self._links = None
        if given:
            links, places = landmark_pairs(study.as_read, given, "--wireframe"), study.places
            self._links = [[places[a], places[b]] for a, b in links if a in places and b in places]
        table = study.data.table
        few = [name for name in design.factors if len(set(table[name])) <= _MOST_CLASSES]
        measured = [name for name in design.variables if name not in design.factors]
        self.color = design.roles.get("color") or next(iter(few + measured), None)

    @cached_property
    def shapes(self) -> dict[str, Any]:
        """The keywords of a picture with shapes in it."""
        if not self.is_drawable:
            return {}
        study, links = self._study, self._links
        pose = ke.plot.pose(study.shapes, **self.mirror)
        if links is None:
            data = study.data
            curves = curves_of(data, study.arguments.curves)
            links = ke.plot.wireframe(data if data.wireframe else pose, curves=curves).tolist()
        return {"pose": pose, "links": links}

    def colors(self, rows: Any = slice(None)) -> dict[str, Any]:
        """The keywords of a picture with specimens in it."""
        if self.color is None:
            return {}
        values = self._study.data.table[self.color]
        if self.color in self._study.design.factors:
            values = column(self._study.data, self.color, "--color")[0]
        return {"labels": values[rows], "legend_title": self.color}

    def picture(self, name: str, *values: Any, **options: Any) -> Callable[..., object]:
        """What draws a picture of `ke.plot` in this pose."""
        return lambda ax: getattr(ke.plot, name)(*values, ax=ax, **self.shapes | options)


def exaggeration(distance: float) -> tuple[int, str]:
    """The magnification that makes a difference of shape visible, and words for a caption."""
    factor = magnification(distance)
    return factor, f", magnified {factor}×" if factor > 1 else ""


def _mesh(study: Study, look: Look, pga: Any, raw: dict[str, Floats]) -> None:
    path = Path(study.arguments.mesh)
    if (landmarks := raw.get(path.stem.casefold())) is None:
        raise ValueError(f"--mesh: {path.name} must be named after the id of a complete specimen.")
    study.account.figure(
        "mesh",
        f"The surface of {path.stem} along PC1, coloured by its displacement from the mean.",
        lambda ax: ke.plot.warped_mesh(pga, path, landmarks, pose=look.shapes["pose"], ax=ax),
        of_shapes=True,
    )


def morphospace(study: Study, look: Look, raw: dict[str, Floats]) -> None:
    """`raw` has each complete specimen as it was digitised, by its id in lower case."""
    script, account, shapes = study.script, study.account, study.shapes
    script.comment("Morphospace")
    pga = script.run("pga = ke.PGA({}).fit(X)", study.shared)
    scores, shares = script.run("scores = pga.transform(X)"), pga.explained_variance_ratio_
    aligned = script.run("aligned = ke.align(X, pga.mean_, {})", study.shared)
    sizes = script.run("sizes = ke.centroid_size(X)")
    names = [f"PC{i + 1}" for i in range(len(shares))]
    account.heading("Morphospace")
    variance = {"component": names, "variance": pga.explained_variance_, "share": shares}
    variance["cumulative"] = np.cumsum(shares)
    account.table("leading components", {k: v[:_MOST_TABULATED] for k, v in variance.items()})
    account.table("components", variance, is_shown=False)
    who = {"id": study.data.ids} | {n: study.data.table[n] for n in study.design.variables}
    columns = who | {"centroid_size": sizes} | dict(zip(names, scores.T, strict=True))
    account.table("scores", columns, is_shown=False)
    account.coordinates("aligned", aligned, study.data)
    account.methods.append(
        "Shapes were superimposed on their Fréchet mean in Kendall's shape space, and principal "
        "components were taken in its tangent space."
    )
    if look.color and (lacking := (~column(study.data, look.color, "--color")[1]).sum()):
        account.say(f"{lacking} specimens have no {look.color} to be coloured by.")
    if len(shares) > 1:
        factor, words = exaggeration(np.abs(scores[:, 0]).max())
        account.figure(
            "morphospace",
            f"The first two components. The shapes at their ends lie over the mean{words}.",
            look.picture("morphospace", scores, model=pga, magnify=factor, **look.colors()),
        )
    if not look.is_drawable:
        return
    draw = look.picture("aligned", shapes, **look.colors(), **look.mirror)
    account.figure("superimposed", "All specimens, and their mean in black.", draw, of_shapes=True)
    for index, name in enumerate(names[:_MOST_DRAWN]):
        reach = 2 * magnification(2 * np.sqrt(pga.explained_variance_[index]))
        draw = look.picture("mode", pga, index, deviations=(-reach, 0, reach))
        caption = f"{name} ({shares[index]:.1%} of the variance), over the mean in grey."
        account.figure(f"mode {name}", caption, draw, of_shapes=True)
    if study.arguments.mesh:
        _mesh(study, look, pga, raw)
