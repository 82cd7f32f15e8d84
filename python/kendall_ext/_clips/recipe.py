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
    mirror: bool = False
    # What `measured_on` finds.
    typical_motion: float = 1.0
    mirror_target: Floats | None = None

    def run(self, clips: list[Floats], n_threads: int) -> "_core.StackedClips":
        settings = self._asdict()
        settings["spacing"] = member(self.spacing, "spacing", _core.Spacing)
        del settings["mirror"]
        return _core.stack_clips(clips, **settings, n_threads=n_threads)

    def measured_on(self, clips: list[Floats], n_threads: int) -> Self:
        """The same, with the median motion of the clips that move, and their mean if it mirrors."""
        motions = self.run(clips, n_threads).motions
        moving = motions[motions > _STILL]
        result = self._replace(typical_motion=float(np.median(moving)) if len(moving) else 1.0)
        if not self.mirror:
            return result
        return result._replace(mirror_target=_mean(result.run(clips, n_threads).shapes, n_threads))


def _mean(shapes: Floats, n_threads: int) -> Floats:
    """The mean of the complete shapes and their mirror images, with the handedness of most."""
    shapes = shapes[~np.isnan(shapes).any(axis=(1, 2))]
    if not len(shapes):
        raise ValueError("mirror=True needs a clip in X that shows every landmark.")
    # Only the side on which a clip falls matters, so a rough mean is enough.
    options = _core.MeanOptions(tol=1e-4, max_iter=10, equivalence=_core.Equivalence(True))
    mean = _core.procrustes_mean(shapes, True, options, n_threads).mean
    if np.mean(np.linalg.det(mean.T @ _core.preshape(shapes, False, n_threads)) < 0) > 0.5:
        mean[:, 0] *= -1
    return mean
