"""The options that let size and orientation count."""

import argparse
from argparse import Namespace
from typing import Any

from .._support.spelling import quoted

_AXES = ("x", "y", "z")
FLAGS = {"size_weight": "--size", "orientation_weight": "--orientation"}


def _weight(text: str) -> float | str:
    if text.lower() == "auto":
        return "auto"
    try:
        if 0 <= (weight := float(text)) < float("inf"):
            return weight
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{quoted(text)} must be auto, or a weight from 0 on")


def _axis(text: str) -> int:
    if text.lower() in _AXES:
        return _AXES.index(text.lower())
    if text.isdecimal() and len(text) < 3 and int(text) > 0:
        return int(text) - 1
    raise argparse.ArgumentTypeError(f"{quoted(text)} must be x, y, z or an axis's number from 1")


def add_weights(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("size and orientation").add_argument
    for name, flag in FLAGS.items():
        add(
            flag,
            dest=name,
            type=_weight,
            nargs="?",
            const="auto",
            metavar="WEIGHT",
            help=f"let {flag[2:]} count, by a weight such as 1; with auto or none, the data choose",
        )
    add(
        "--up",
        type=_axis,
        metavar="AXIS",
        help="the vertical axis, x, y or z; turning about it then does not count as orientation",
    )


def given_weights(arguments: Namespace, n_dim: int) -> dict[str, Any]:
    """The estimators' parameters for those of these options that were given."""
    names = [name for name in (*FLAGS, "up") if getattr(arguments, name) is not None]
    if "up" in names and "orientation_weight" not in names:
        raise ValueError("--up needs --orientation.")
    if "up" in names and arguments.up >= n_dim:
        raise ValueError(f"--up: the landmarks have only {n_dim} axes.")
    if names and arguments.model == "knn":
        raise ValueError(f"{FLAGS[names[0]]} needs --model discriminant or svm.")
    return {name: getattr(arguments, name) for name in names}


def in_use(model: Any, name: str) -> Any:
    """A fitted model's weight or allow_reflection, which it may have chosen itself."""
    return getattr(model, f"{name}_", getattr(model, name, 0))


def advice(helpful: dict[str, Any], model: str) -> list[str]:
    """What to tell the user of the parameters that would help, if there are any."""
    other = " --model discriminant" if model == "knn" else ""
    hints = {
        "allow_reflection": "Taking mirror images as one shape would help: try --allow-reflection, "
        "unless left against right matters.",
        "size_weight": f"Size would help: try{other} --size auto, if all specimens, and those to "
        "come, have one unit and scale.",
        "orientation_weight": f"Orientation would help: try{other} --orientation auto, if it "
        "belongs to the specimens and not to how each class was recorded.",
    }
    return [hint for name, hint in hints.items() if name in helpful]
