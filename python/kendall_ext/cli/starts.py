"""Gives the closed outlines of a file matching starts and directions."""

from argparse import Namespace
from typing import Any

import numpy as np

from .._geometry.maps import frechet_mean
from .._geometry.pairwise import pairwise_distances
from .._morphometrics.outlines import OutlineLandmarks
from .._support.arrays import Floats
from ..io import Landmarks
from .structure import curves_of

# Starts are taken to be arbitrary if they cause more than this share of the shape variance.
# Otherwise they are kept, since they can tell apart the ends of an oval, which shape cannot.
_MOST_FROM_STARTS = 0.5

# For each outline, its "landmarks" and the fitted "matcher". A saved model holds this.
Matchers = list[dict[str, Any]]


def with_matched_starts(data: Landmarks, matchers: Matchers) -> Floats:
    """The coordinates, with each outline resampled from the start that matches its mean."""
    coords = data.coords.copy()
    for outline in matchers:
        rows, traces = data.traces(outline["landmarks"])
        if traces:
            coords[np.ix_(rows, outline["landmarks"])] = outline["matcher"].transform(traces)
    return coords


def _variance(shapes: Floats, options: dict[str, Any]) -> float:
    mean = frechet_mean(shapes, **options)[np.newaxis]
    return float(np.mean(pairwise_distances(shapes, mean, **options) ** 2))


def match_starts(data: Landmarks, arguments: Namespace) -> tuple[Matchers, list[str]]:
    """Match the starts in `data` if they need it. Returns what did so, and a note for the user."""
    forced = arguments.outline_starts == "match"
    curves = curves_of(data, arguments.curves if forced else None)
    closed = [curve[:-1] for curve in curves if len(curve) > 3 and curve[0] == curve[-1]]
    if forced and not closed:
        raise ValueError("--outline-starts match needs a closed outline, such as --curves 1-60,1.")
    # Only TPS outlines are traced from anywhere. Other closed curves start at a landmark.
    if not (forced or (closed and data.outlines and arguments.outline_starts == "auto")):
        return [], []
    options = {"allow_reflection": arguments.allow_reflection, "n_jobs": arguments.n_jobs}
    matchers: Matchers = []
    usable = np.arange(len(data))
    for landmarks in closed:
        rows, traces = data.traces(landmarks)
        if traces:
            matcher = OutlineLandmarks(len(landmarks), **options).fit(traces)
            matchers.append({"landmarks": landmarks, "matcher": matcher})
            usable = np.intersect1d(usable, rows)
    matched = with_matched_starts(data, matchers)
    if not forced and matchers and len(usable):
        cells = np.ix_(usable, np.flatnonzero(np.isfinite(matched[usable]).all(axis=(0, 2))))
        before, after = (_variance(coords[cells], options) for coords in (data.coords, matched))
        if after >= (1 - _MOST_FROM_STARTS) * before:
            return [], [
                "Outlines start where they were traced from. If those points do not correspond, "
                "give --outline-starts match."
            ]
    data.coords = matched
    return matchers, [
        "Each outline starts where it best matches the mean outline (--outline-starts keep uses "
        "the file's starts)."
    ]
