"""The curves, surface and symmetry of the landmarks, from the file or from options."""

import argparse
import warnings
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .._support.arrays import Floats
from .._support.errors import SpecimenError
from .._support.spelling import position, quoted
from ..io import Landmarks
from .landmark_lists import TABLES, landmark_pairs, landmark_rows, listed_landmarks

if TYPE_CHECKING:
    from .._screening.imputer import LandmarkImputer


def add_structure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("semilandmarks and symmetry").add_argument
    add(
        "--curves",
        action="append",
        metavar="LIST",
        help="a curve such as 1,8-20,2, whose inner points slide; repeat it, or name a table of "
        "(before, slider, after) rows. By default the file's own curves",
    )
    add("--surface", metavar="LIST", help="the points that slide on a surface, such as 21-200")
    add(
        "--slide",
        choices=["bending", "procrustes", "none"],
        help="what sliding minimises; by default bending energy, unless all points are on outlines",
    )
    add(
        "--outline-starts",
        choices=["auto", "match", "keep"],
        default="auto",
        help="match the starts and directions of closed outlines by shape, or keep the file's; by "
        "default they are matched if they look arbitrary",
    )
    add(
        "--pairs",
        metavar="LIST",
        help="use the symmetric part: left:right pairs such as 3:4,5:6, a table of them, or auto",
    )


def curves_of(data: Landmarks, given: list[str] | None) -> list[list[int]]:
    """The curves that --curves gives, or else those of the file."""
    if given is None:
        return [curve for curve in data.curve_indices if len(curve) > 2]
    curves = []
    for text in given:
        if text.lower().endswith(TABLES):
            curves += landmark_rows(data, text, 3, "--curves")
        elif len(curve := listed_landmarks(data, text, "--curves")) > 2:
            curves.append(curve)
        else:
            raise ValueError(f"--curves: {quoted(text)} needs two ends and a point between them.")
    return curves


def _pairs(data: Landmarks, text: str | None) -> list[list[int]] | str | None:
    if text is None or text == "auto":
        return text
    pairs = landmark_pairs(data, text, "--pairs")
    landmark, count = Counter(side for pair in pairs for side in pair).most_common(1)[0]
    if count > 1:
        name = data.landmark_names[landmark] if data.landmark_names else position(landmark)
        raise ValueError(f"--pairs: landmark {name} is named {count} times.")
    return pairs


@dataclass
class Preparation:
    """What each training set goes through before the classifier. Nothing is fitted yet."""

    imputer: "LandmarkImputer"
    steps: list[Any]
    notes: list[str]


def preparation(data: Landmarks, arguments: Namespace) -> Preparation:
    # Importing these loads scikit-learn, which `check` and `--help` do without.
    from .._morphometrics.sliding import SlidingLandmarks
    from .._morphometrics.symmetry import BilateralSymmetry
    from .._screening.imputer import LandmarkImputer

    options = {"allow_reflection": arguments.allow_reflection, "n_jobs": arguments.n_jobs}
    curves, pairs = curves_of(data, arguments.curves), _pairs(data, arguments.pairs)
    surface = listed_landmarks(data, arguments.surface, "--surface") if arguments.surface else []
    result = Preparation(LandmarkImputer(pairs=pairs, **options), [], [])
    if (curves or surface) and arguments.slide != "none":
        # With no landmark to hold them, points go far round an outline without bending it.
        on_outlines = {point for curve in curves if curve[0] == curve[-1] for point in curve}
        criterion = arguments.slide or (
            "procrustes" if len(on_outlines) == data.shape[1] else "bending"
        )
        result.steps.append(
            SlidingLandmarks(curves=curves, surface=surface, criterion=criterion, **options)
        )
        count = len({point for curve in curves for point in curve[1:-1]}.union(surface))
        result.notes.append(
            f"{count} semilandmarks slide against each training set's mean "
            "(--slide none fixes them)."
        )
    if pairs is not None:
        result.steps.append(BilateralSymmetry(pairs, **options))
        result.notes.append("Only the symmetric part of each specimen is used.")
    return result


@contextmanager
def sliding_advice(ids: list[str], has_curves: bool) -> Iterator[None]:
    """Adds to an error of sliding what a user of the command can do about it."""
    try:
        yield
    except ValueError as error:
        cause = error.named(ids) if isinstance(error, SpecimenError) else str(error)
        respace = " --curve-points spaces a curve's points evenly." if has_curves else ""
        raise ValueError(f"{cause}{respace} --slide none does without sliding.") from error


def try_sliding(plan: Preparation, shapes: Floats, ids: list[str], has_curves: bool) -> list[str]:
    """Slide all specimens once, so that a fault shows before the folds, and with advice."""
    from sklearn.base import clone

    if not (plan.steps and hasattr(plan.steps[0], "curves")):
        return []
    complete = clone(plan.imputer).fit_transform(shapes)
    with sliding_advice(ids, has_curves), warnings.catch_warnings(record=True) as unconverged:
        warnings.simplefilter("always")
        clone(plan.steps[0]).fit_transform(complete)
    note = "Sliding did not converge; check the order of the points, or try --slide procrustes."
    return [note] if unconverged else []
