"""Marks the missing landmarks of one file, and warns of codes that may mean missing."""

import numpy as np

from .._support.arrays import Floats
from .._support.spelling import listing, option
from ._landmarks import Landmarks, coded_landmarks
from ._source import Source

_USUAL_CODES = (9999.0, -9999.0, 999.0, -999.0)
_PIXEL_CODES = (0.0, -1.0)  # Usual below pixel coordinates, but real values in other data.


def mark_gaps(source: Source, data: Landmarks) -> None:
    coords, options = data.coords, source.options
    if options.missing is not None:
        coords[coded_landmarks(coords, options.missing)] = np.nan
    if options.min_confidence is not None:
        if data.confidence is None:
            raise ValueError(
                f"it has no likelihood or visibility; leave out {option('min_confidence')}."
            )
        coords[data.confidence < options.min_confidence] = np.nan

    low, high = coords.min(), coords.max()
    if low != low:
        coords[np.isnan(coords).nonzero()[:2]] = np.nan
        if not source.frame_keys and (empty := np.isnan(coords[:, :, 0]).all(axis=1)).any():
            source.warnings.append(f"every landmark is missing in {listing(data.ids[empty])}.")
        low, high = np.fmin.reduce(coords, axis=None), np.fmax.reduce(coords, axis=None)
    codes = [value for value in (low, high) if value in _USUAL_CODES]
    if low in _PIXEL_CODES and _stands_apart(coords, low):
        codes.append(low)
    for value in codes:
        coded, counts = np.unique(coded_landmarks(coords, value)[0], return_counts=True)
        if source.frame_keys:  # In a clip, a whole frame of them is one without a detection.
            coded = coded[counts < coords.shape[1]]
        if len(coded):
            source.warnings.append(
                f"a landmark of {listing(data.ids[coded])} is {int(value)} on every axis; give "
                f"{option('missing', int(value))} if that means missing."
            )


def _stands_apart(coords: Floats, value: float) -> bool:
    """Whether the value fills only whole landmarks, and not one of them in every specimen."""
    equal = coords == value
    whole = equal.all(axis=2)
    return bool((equal.any(axis=2) == whole).all() and not whole.all(axis=0).any())
