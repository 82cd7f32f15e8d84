from enum import Enum

from .._support.arrays import Floats

class Spacing(Enum):
    time = 0
    path = 1

class StackedClips:
    shapes: Floats
    motions: Floats

def stack_clips(
    clips: list[Floats],
    n_frames: int,
    travel: float,
    spacing: Spacing,
    gain: float,
    exponent: float,
    typical_motion: float,
    mirror_target: Floats | None,
    n_threads: int,
) -> StackedClips: ...
