"""The thin-plate spline (Bookstein 1989), shared by the imputer and the deformation grid."""

import numpy as np
from scipy.spatial.distance import cdist

from .. import _core
from .._support.arrays import Floats

_FLAT = 1e-7  # An axis shorter than this, relative to the longest, is rounding error.
_COINCIDENT = 1e-6  # In units of the root mean square radius.
_SLACK = 1e-8  # Lets coincident landmarks part, which no exact spline can.


class Spline:
    """The splines that start from one (k, m) configuration.

    A flat or collinear configuration is treated within its own plane or line.
    """

    def __init__(self, source: Floats) -> None:
        k = len(source)
        _core.require_memory(40.0 * k * k, f"A spline on {k} landmarks")
        self._centre = source.mean(axis=0)
        _, lengths, axes = np.linalg.svd(source - self._centre, full_matrices=False)
        self.rank = int(np.sum(lengths > _FLAT * lengths[0]))
        self._axes = axes[: self.rank].T * (np.sqrt(k) / np.hypot.reduce(lengths))
        self._knots = (source - self._centre) @ self._axes
        radii = cdist(self._knots, self._knots)
        rows = self._basis(self._knots, radii)
        self._system = np.zeros((rows.shape[1], rows.shape[1]))
        self._system[:k] = rows
        self._system[k:, :k] = rows[:, k:].T
        twins = np.flatnonzero(np.sum(radii < _COINCIDENT, axis=1) > 1)
        self._system[twins, twins] += _SLACK

    def _basis(self, points: Floats, radii: Floats) -> Floats:
        """The kernels and affine terms at some points, (n, k + 1 + rank).

        The kernels solve the biharmonic equation. Past three dimensions that solution is infinite
        at 0, so −r, which still gives a unique interpolant, stays in use.
        """
        if self.rank == 1:
            kernels = radii**3
        elif self.rank == 2:
            kernels = radii**2 * np.log(np.maximum(radii, 1e-300))
        else:
            kernels = -radii
        return np.hstack([kernels, np.ones((len(points), 1)), points])

    def bending_energy(self) -> Floats:
        """The (k, k) matrix B for which the spline to a target Y has the energy tr YᵀBY."""
        k = len(self._knots)
        block = np.linalg.inv(self._system)[:k, :k]
        return np.ascontiguousarray((block + block.T) / 2)

    def warp(self, target: Floats, points: Floats) -> Floats:
        """Where the spline that takes the source to `target` takes some (n, m) points."""
        values = np.pad(target, ((0, self.rank + 1), (0, 0)))
        inside = (points - self._centre) @ self._axes
        basis = self._basis(inside, cdist(inside, self._knots))
        return basis @ np.linalg.solve(self._system, values)
