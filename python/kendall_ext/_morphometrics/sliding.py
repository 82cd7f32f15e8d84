"""Semilandmarks that slide along curves and surfaces."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._estimator.base import estimator, fitting
from .._estimator.transformer import LandmarkEditor
from .._support.arrays import Floats, Indices
from .._support.iteration import warn_unless
from .._support.parameters import integer, member, number
from .._support.progress import task
from ..io import Landmarks
from .meshes import Mesh, as_meshes


def _indices(values: Any, name: str) -> list[int]:
    """Whole numbers as a list. They may be floats, as in a table from R."""
    try:
        array = np.asarray(values)
    except ValueError:
        array = np.asarray(None)
    whole = array.dtype.kind in "iuf" and (abs(array) < 2**53).all() and (array % 1 == 0).all()
    if array.ndim != 1 or not whole:
        raise ValueError(f"{name} must be a sequence of landmark indices, got {values!r}.")
    return [int(index) for index in array.tolist()]


def _curves(curves: Any) -> list[list[int]]:
    if hasattr(curves, "__array__"):  # A data frame would otherwise give its column names.
        curves = np.asarray(curves).tolist()
    if isinstance(curves, str) or not isinstance(curves, Iterable):
        raise ValueError(f"curves must be a list of index sequences, got {curves!r}.")
    return [_indices(curve, f"curves[{i}]") for i, curve in enumerate(curves)]


def _slider_table(curves: list[list[int]]) -> Indices:
    """One row of (before, slider, after) for each slider, by rising index."""
    rows = {c[i]: c[i - 1 : i + 2] for c in curves for i in range(1, len(c) - 1)}
    return np.array([rows[slider] for slider in sorted(rows)], dtype=np.intp).reshape(-1, 3)


@estimator
class SlidingLandmarks(LandmarkEditor):
    """Slide semilandmarks along each specimen's own curves and surface, to match the mean's.

    This removes the variation that only comes from how the points were spaced.

    Parameters
    ----------
    curves : list of index sequences, optional
        A landmark slides if it is inside some sequence, and is fixed otherwise. A closed curve
        repeats its first index at the end. Rows of (before, slider, after) may come in any order
        and direction. By default, the curves of X if it is a `Landmarks`.
    surface : sequence of int, optional
        The landmarks that slide on a surface, in 3-D.
    criterion : {"bending", "procrustes"}, default="bending"
        Whether to minimise the bending energy or the Procrustes distance from the mean.
    tol : float, default=1e-4
        Stop when a step changes a shape by less than this Procrustes distance.
    max_iter : int, default=100
        The most updates of the mean.
    verbose : bool, default=False
        Whether to show a progress bar.
    %(shape_parameters)s

    Attributes
    ----------
    mean_ : ndarray of shape (k, m)
        What specimens slide against: the mean of the slid training specimens, with its points
        spaced as theirs were on average before. Centred and of unit size.
    curves_ : ndarray of shape (n_sliders, 3)
        A row of (before, slider, after) for each landmark that slides on a curve.
    surface_ : ndarray of int
    converged_ : bool
    n_iter_ : int
    """

    curves: Iterable[Sequence[int] | Indices] | None = None
    surface: Sequence[int] | Indices | None = None
    criterion: str = "bending"
    tol: float = 1e-4
    max_iter: int = 100
    verbose: bool = False

    def fit(self, X: ArrayLike | Landmarks, y: object = None, meshes: Any = None) -> Self:
        """Find the mean of shapes X, (n, k, m).

        Parameters
        ----------
        meshes : list, optional
            For each specimen, in its pose and units: the path of a PLY, OBJ or STL file, a
            ``trimesh.Trimesh``, or (vertices, faces). By default each surface is interpolated
            from the specimen's landmarks.
        """
        self._fit(X, meshes)
        return self

    def transform(self, X: ArrayLike | Landmarks, meshes: Any = None) -> Floats:
        """X slid against ``mean_``, in the pose, units and layout in which it came.

        Fixed landmarks are unchanged, and no specimen affects another. `meshes` is as in `fit`.
        """
        shapes = self._new_shapes(X)
        surfaces = as_meshes(meshes, len(shapes))
        with task("Sliding", self.verbose):
            slid = self._compiled.slide(shapes, surfaces, self._threads)
        if len(slid.unconverged):
            what = f"The sliding of specimen {', '.join(map(str, slid.unconverged[:10]))}"
            warn_unless(False, what, advice="check the order of the points, or raise tol")
        return self._like_input(X, slid.shapes)

    def fit_transform(  # type: ignore[override]
        self, X: ArrayLike | Landmarks, y: object = None, meshes: Any = None
    ) -> Floats:
        """`fit` and then `transform`, reading the meshes once."""
        return self.transform(X, self._fit(X, meshes) or None)

    @fitting
    def _fit(self, X: ArrayLike | Landmarks, meshes: Any) -> list[Mesh]:
        shapes = self._training_shapes(X)
        if self.curves is not None:
            curves = _curves(self.curves)
        else:
            of_file = X.curve_indices if isinstance(X, Landmarks) else []
            curves = [curve for curve in of_file if len(curve) > 2]
        surface = [] if self.surface is None else _indices(self.surface, "surface")
        options = self._options(curves, surface)
        if self.curves is None and self.surface is None and not curves:
            raise ValueError(
                "No landmarks would slide: give curves or surface, or as X a Landmarks with curves."
                " A pipeline's later steps get plain arrays, so give them curves=X.curve_indices."
            )
        surfaces = as_meshes(meshes, len(shapes))
        with task("Finding the mean", self.verbose):
            found = _core.sliding_mean(shapes, options, surfaces, self._threads)
        self.mean_, self.n_iter_, self.converged_ = found.mean, found.n_iter, found.converged
        self.curves_, self.surface_ = _slider_table(curves), np.array(sorted(surface), np.intp)
        warn_unless(found.converged, "Sliding", stacklevel=5)
        return surfaces

    def _options(self, curves: list[list[int]], surface: list[int]) -> _core.SlidingOptions:
        return _core.SlidingOptions(
            curves,
            surface,
            member(self._as_fitted("criterion"), "criterion", _core.SlidingCriterion),
            number(self._as_fitted("tol"), "tol"),
            integer(self._as_fitted("max_iter"), "max_iter", minimum=1),
            self._equivalence,
        )

    def _compile(self) -> _core.Slider:
        options = self._options(self.curves_.tolist(), self.surface_.tolist())
        return _core.Slider(self.mean_[np.newaxis], options, self._threads)
