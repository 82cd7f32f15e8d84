"""Refuses calls that would run, but give a meaningless answer."""

import sys
from types import FrameType

import numpy as np

from .. import _core
from .._support.arrays import SAME_SIZE, Floats

_FEWEST_COMPARED = 3  # Two specimens can agree by chance.
_MOST_COMPARED = 200  # Enough to show that orientations vary.
_SAME_ORIENTATION = 1e-4  # In radians: above the rounding in files, and below any digitiser's aim.
_LEAST_PROGRESS = (
    0.9  # Superimposed shapes twist less by the ratio of two eigenvalues at each step.
)


def have_one_size(shapes: Floats, n_threads: int) -> bool:
    sizes = _core.centroid_size(shapes, n_threads)
    return bool(sizes.max() <= (1 + SAME_SIZE) * sizes.min())


def _twists(target: Floats, preshapes: Floats) -> Floats:
    """About the angle by which a turn brings each closer to the target, and at most π."""
    cross = target.T @ preshapes  # Symmetric for a shape that no small turn brings closer.
    twist = np.abs(cross - cross.swapaxes(1, 2)).max(axis=(1, 2))
    angles: Floats = np.arctan2(twist, np.trace(cross, axis1=1, axis2=2))
    return angles


def have_one_orientation(shapes: Floats, n_threads: int) -> bool:
    """Whether the shapes face their size-and-shape, partial or full Procrustes mean."""
    preshapes = _core.preshape(shapes, False, n_threads)
    some = preshapes[:: -(-len(shapes) // _MOST_COMPARED)]
    sizes = _core.centroid_size(shapes, n_threads)
    mean = np.tensordot(sizes / sizes.max(), preshapes, 1)
    if mean.any() and _twists(mean, some).max() < _SAME_ORIENTATION:
        return True
    # The power method leads from the partial mean to the full one.
    mean, former = preshapes.mean(axis=0), np.inf
    while (twists := _twists(mean, some)).max() >= _SAME_ORIENTATION:
        if not twists.mean() < _LEAST_PROGRESS * former or not mean.any():
            return False
        cosines = np.tensordot(preshapes, mean / np.linalg.norm(mean), 2)
        mean, former = np.tensordot(cosines, preshapes, 1), twists.mean()
    return bool(mean.any())


def require_what_is_weighted(
    shapes: Floats, equivalence: _core.Equivalence, n_threads: int
) -> None:
    """Size and orientation cannot count once a superimposition has removed them."""
    if len(shapes) < _FEWEST_COMPARED:
        return
    if equivalence.orientation_weight > 0 and have_one_orientation(shapes, n_threads):
        raise ValueError(
            f"orientation_weight={equivalence.orientation_weight:g} would add nothing to shape, "
            "since the specimens are superimposed. Pass the raw coordinates, without GPA."
        )
    if equivalence.size_weight > 0 and have_one_size(shapes, n_threads):
        raise ValueError(
            f"size_weight={equivalence.size_weight:g} would do nothing, since all specimens have "
            f"the size {_core.centroid_size(shapes[:1], 1)[0]:.3g}. Pass the raw coordinates, "
            "or use GPA(scale=False)."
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
