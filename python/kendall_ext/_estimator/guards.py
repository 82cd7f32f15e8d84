"""Refuses calls that would run, but give a meaningless answer."""

import sys
from types import FrameType

from .. import _core
from .._support.arrays import Floats

_SAME_SIZE = 5e-3  # Of the size: the rounding of aligned coordinates in a file, and no real spread.
_FEWEST_SIZES = 3  # Two specimens can agree by chance.


def require_varying_sizes(shapes: Floats, equivalence: _core.Equivalence, n_threads: int) -> None:
    if not equivalence.size_weight > 0 or len(shapes) < _FEWEST_SIZES:
        return
    sizes = _core.centroid_size(shapes, n_threads)
    if sizes.max() <= (1 + _SAME_SIZE) * sizes.min():
        raise ValueError(
            f"size_weight={equivalence.size_weight:g} would do nothing, since all specimens have "
            f"the size {sizes[0]:.3g}. Pass the raw coordinates, or use GPA(scale=False)."
        )


def refuse_one_shape_in_calibration() -> None:
    """``CalibratedClassifierCV`` takes the k rows of one (k, m) shape for k specimens.

    It would repeat our one answer k times. It passes X on unchanged, so only the stack tells.
    """
    frame: FrameType | None = sys._getframe(1)
    while frame and (module := frame.f_globals.get("__name__", "")).startswith(
        ("kendall_ext", "sklearn")
    ):
        if module == "sklearn.calibration":
            raise ValueError(
                "X is one (k, m) shape, which CalibratedClassifierCV takes for k specimens; "
                "pass X[None]."
            )
        frame = frame.f_back
