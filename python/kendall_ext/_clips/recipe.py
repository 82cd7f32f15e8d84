"""One way of stacking clips."""

from typing import NamedTuple, Self

import numpy as np

from .. import _core
from .._support.arrays import Floats
from .._support.parameters import member

_STILL = 1e-9  # A motion below this share of the size is rounding.


class Recipe(NamedTuple):
    """The settings of `StackFrames`. The defaults stack the frames as they were recorded."""

    n_frames: int
    travel: float = 1.0
    spacing: str = "time"
    gain: float = 1.0
    exponent: float = 1.0
    typical_motion: float = 1.0

    def run(self, clips: list[Floats], n_threads: int) -> "_core.StackedClips":
        settings = self._asdict()
        settings["spacing"] = member(self.spacing, "spacing", _core.Spacing)
        return _core.stack_clips(clips, **settings, n_threads=n_threads)

    def measured_on(self, clips: list[Floats], n_threads: int) -> Self:
        """The same, with the median motion of those clips that move as the typical one."""
        motions = self.run(clips, n_threads).motions
        moving = motions[motions > _STILL]
        return self._replace(typical_motion=float(np.median(moving)) if len(moving) else 1.0)
