"""The thin-plate spline (Bookstein 1989)."""

from typing import Any

from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import Floats, as_floats
from .._support.parameters import threads


def _configuration(values: ArrayLike, name: str) -> Floats:
    array = as_floats(values, name)
    if array.ndim != 2:
        raise ValueError(f"{name} must be one (k, m) configuration, got shape {array.shape}.")
    return array.copy()


class ThinPlateSpline:
    """The smoothest map that takes each source landmark to its target.

    The kernel is r³ on a line, r² ln r in a plane, and −r in three or more dimensions. A flat or
    collinear source gives a spline within its own plane or line.

    Parameters
    ----------
    source, target : array of shape (k, m)
        They are taken as they are, and not superimposed.
    n_jobs : int, optional
        The number of threads; None uses all cores.

    Attributes
    ----------
    bending_energy : float
        tr YᵀBY for the target Y and the source's bending matrix B, in the units of the data. It is
        0 for an affine map.
    """

    def __init__(self, source: ArrayLike, target: ArrayLike, *, n_jobs: int | None = None) -> None:
        self._ends = _configuration(source, "source"), _configuration(target, "target")
        self._n_jobs = n_jobs
        self._spline = _core.ThinPlateSpline(*self._ends, False, threads(n_jobs))
        self.bending_energy = self._spline.bending_energy

    def transform(self, points: ArrayLike) -> Floats:
        """Where the spline takes some points, (..., m). It needs no memory beside the result."""
        array = as_floats(points, "points")
        m = self._ends[0].shape[1]
        if array.shape[-1:] != (m,):
            raise ValueError(f"points must have shape (..., {m}) like source, got {array.shape}.")
        rows = self._spline.transform(array.reshape(-1, m), threads(self._n_jobs))
        return rows.reshape(array.shape)

    def __getstate__(self) -> tuple[Any, ...]:
        return *self._ends, self._n_jobs

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        source, target, n_jobs = state
        ThinPlateSpline.__init__(self, source, target, n_jobs=n_jobs)
