"""Estimates of missing landmarks."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags

from .._estimator.transformer import LandmarkEditor
from .._support.errors import SpecimenError
from .. import _core
from .._support.arrays import Floats
from .._estimator.base import ShapeEstimator, estimator, fitting
from .._support.iteration import mean_options, warn_unless
from .._geometry.spline import Spline


@estimator
class LandmarkImputer(LandmarkEditor):
    """Fill in missing (NaN) coordinates by thin-plate splines.

    The mean of the complete training specimens is bent onto the landmarks that a specimen has, and
    the missing ones are read off it. Coordinates that are present come back unchanged, also in a
    landmark that lacks only some.

    Parameters
    ----------
    %(shape_parameters)s

    Attributes
    ----------
    mean_ : ndarray of shape (k, m)
        The full Procrustes mean of the complete specimens.
    n_complete_ : int
        How many there were.
    """

    @fitting
    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the mean of the complete specimens of X, (n, k, m)."""
        shapes = self._training_shapes(X)
        complete = np.isfinite(shapes).all(axis=(1, 2))
        if np.isinf(shapes).any():
            specimen, landmark, _ = np.argwhere(np.isinf(shapes))[0]
            raise SpecimenError("X", specimen, f"has infinity at landmark {landmark}.")
        if not complete.any():
            gaps = np.isnan(shapes).any(axis=2).sum(axis=1)
            raise ValueError(
                f"X has no complete specimen to take the mean of; the fullest, specimen "
                f"{gaps.argmin()}, lacks {gaps.min()} landmark(s). Drop the rarest landmarks."
            )
        points = (shapes[:, 1:] == shapes[:, :-1]).all(axis=(1, 2))
        if points.any():
            raise SpecimenError("X", int(points.argmax()), "has no shape: all its landmarks coincide."
            )
        options = mean_options(1e-10, 1000, self._equivalence)
        found = _core.procrustes_mean(
            shapes[complete], True, options, self._threads
        )
        self.mean_ = found.mean
        warn_unless(found.converged, "The Procrustes mean")
        self.n_complete_ = int(complete.sum())
        return self

    def _compile(self) -> tuple[Floats, int]:
        spline = Spline(self.mean_)
        return spline.bending_energy(), spline.rank + 1

    def transform(self, X: ArrayLike) -> Floats:
        """A copy of X without gaps, in the layout in which it came.

        Raises
        ------
        ValueError
            Naming a specimen whose landmarks are too few, or too nearly flat, to fix the others.
        """
        shapes = self._new_shapes(X)
        energy, n_anchors = self._compiled
        filled = _core.impute(shapes, energy, n_anchors, self._threads)
        return self._like_input(X, filled)

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.input_tags.allow_nan = True
        return tags
