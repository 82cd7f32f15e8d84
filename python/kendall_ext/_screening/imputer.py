"""Estimates of missing landmarks."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from .. import _core
from .._estimator.base import estimator, fitting
from .._estimator.transformer import LandmarkEditor
from .._geometry.mirror import check_pairs, is_auto, pairs_for, partners
from .._support.arrays import Floats, Mask, present
from .._support.errors import SpecimenError, renumbered
from .._support.iteration import mean_options, warn_unless
from .._support.parameters import choice
from .imputer_training import choose_sample, mirror_weight, supply_unseen

# Regression overtakes the spline at about half as many specimens as there are landmarks: on real
# hands, wings and fish below 10, and on skulls and curves of 25 to 75 landmarks from 10 to over 20.
_FEWEST_TO_REGRESS = 10
_ALWAYS_ENOUGH = 50
_MOST_SPLINE_LANDMARKS = 2000  # Beyond, its k × k system takes seconds and hundreds of MB.


class _SplineImputer:
    """Bends a mean onto specimens. The k × k matrix is built when a gap first needs it."""

    def __init__(self, mean: Floats) -> None:
        self._mean = mean
        self._system: tuple[Floats, int] | None = None

    def impute(self, shapes: Floats, n_threads: int) -> "_core.Completion":
        if self._system is None:
            bending = _core.bending_matrix(self._mean, n_threads)
            self._system = bending.matrix, bending.rank + 1
        return _core.impute(shapes, *self._system, n_threads)


@estimator
class LandmarkImputer(LandmarkEditor):
    """Fill in missing (NaN) coordinates.

    Coordinates that are present come back unchanged, also in a landmark that lacks only some.
    No training specimen has to be complete.

    Parameters
    ----------
    method : {"auto", "regression", "spline"}, default="auto"
        "regression" predicts the missing landmarks from the present ones, among the training
        specimens that are nearest on those. "spline" bends the mean onto the present landmarks by a
        thin-plate spline. "auto" regresses if the median landmark is present in k/2 specimens
        (at least 10, and 50 always suffice), or if k is above 2,000.
    pairs : "auto" or array-like of shape (p, 2), optional
        The landmarks of the two sides of a symmetric structure, as in `BilateralSymmetry`. An
        estimate then also draws on the mirror image of the specimen's other side.
    %(shape_parameters)s

    Attributes
    ----------
    method_ : {"regression", "spline"}
    mean_ : ndarray of shape (k, m)
        The full Procrustes mean of the complete specimens, or of the completed ones if there are
        none (for regression, fewer than 10).
    n_complete_ : int
        The number of complete specimens.
    examples_ : ndarray of shape (n_examples, k, m)
        For regression: at most 2,000 training specimens, completed and superimposed.
    measured_ : ndarray of shape (n_examples, k)
        For regression: which of their landmarks were present.
    pairs_ : ndarray of shape (p, 2)
        With `pairs`.
    mirror_weight_ : float
        With `pairs`: the mirror image's share in an estimate, chosen by hiding known landmarks.
    """

    method: str = "auto"
    pairs: str | ArrayLike | None = None

    @property
    def method_(self) -> str:
        self._require_fitted()
        return "regression" if hasattr(self, "examples_") else "spline"

    @fitting
    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn from the specimens X, (n, k, m), which may have gaps."""
        method = choice(self.method, "method", ("auto", "regression", "spline"))
        shapes = self._training_shapes(X)
        _check_training(shapes)
        k, m = shapes.shape[1:]
        seen = present(shapes)
        complete = seen.all(axis=1)
        self.n_complete_ = int(complete.sum())
        regress = _suits_regression(seen) if method == "auto" else method == "regression"

        rows = choose_sample(seen, m)
        sample = shapes[rows]
        if self.pairs is not None and not is_auto(self.pairs):
            sample = supply_unseen(sample, check_pairs(self.pairs, k), self._threads)
        averaged = shapes if complete.all() else shapes[complete]
        if regress or not self.n_complete_:
            with renumbered(rows):
                found = _core.complete_examples(sample, self._equivalence, self._threads)
            usable = found.measured.any(axis=1)
            if self.n_complete_ < min(_FEWEST_TO_REGRESS, len(shapes)):
                averaged = found.shapes[usable]
            if regress:
                self.examples_ = found.shapes[usable]
                self.measured_ = found.measured[usable].astype(bool)
        options = mean_options(1e-10, 1000, self._equivalence)
        mean = _core.procrustes_mean(averaged, True, options, self._threads)
        warn_unless(mean.converged, "The Procrustes mean", advice="check the landmarks' order")
        self.mean_ = mean.mean
        if self.pairs is not None:
            self._fit_mirror(sample)
        return self

    def _fit_mirror(self, sample: Floats) -> None:
        imputer = self._compile()
        self.pairs_ = pairs_for(self.pairs, self.mean_)

        def estimates(shapes: Floats) -> tuple[Floats, Floats]:
            plain = imputer.impute(shapes, self._threads).shapes
            return plain, self._blended(shapes, plain.copy(), 1.0)

        self.mirror_weight_ = mirror_weight(sample, self.mean_, self.pairs_, estimates)

    def _compile(self) -> "_SplineImputer | _core.RegressionImputer":
        for names in (("examples_", "measured_"), ("pairs_", "mirror_weight_")):
            if hasattr(self, names[0]) != hasattr(self, names[1]):
                raise ValueError(f"its LandmarkImputer has only one of {' and '.join(names)}")
        if hasattr(self, "pairs_"):
            partners(self.pairs_, self.n_landmarks_)  # Checks those of a model file.
        if self.method_ == "spline":
            return _SplineImputer(self.mean_)
        measured = self.measured_.astype(np.uint8)
        return _core.RegressionImputer(self.examples_, measured, self._equivalence, self._threads)

    def _blended(self, shapes: Floats, filled: Floats, weight: float) -> Floats:
        _core.blend_mirror_images(
            shapes, self.mean_, self.pairs_, weight, filled, self._equivalence, self._threads
        )
        return filled

    def _complete(self, X: ArrayLike) -> tuple[Floats, list[SpecimenError]]:
        """X as (n, k, m) without gaps, but for the specimens that the errors name, in order.

        Those come back unchanged.
        """
        shapes = self._new_shapes(X)
        if not len(shapes):
            raise ValueError("X holds no specimens.")
        # Most samples with gaps show one early, which spares a pass over the rest.
        if np.isfinite(shapes[:16]).all() and np.isfinite(shapes).all():
            return shapes.copy(), []
        found = self._compiled.impute(shapes, self._threads)
        if hasattr(self, "pairs_"):
            self._blended(shapes, found.shapes, self.mirror_weight_)
        return found.shapes, [SpecimenError("X", *fault) for fault in found.faults]

    def transform(self, X: ArrayLike) -> Floats:
        """A copy of X without gaps, in the layout in which it came.

        Raises
        ------
        SpecimenError
            Naming a specimen whose landmarks are too few, or too nearly flat, to fix the others.
        """
        filled, faults = self._complete(X)
        if faults:
            raise faults[0]
        return self._like_input(X, filled)

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.input_tags.allow_nan = True
        return tags


def _suits_regression(seen: Mask) -> bool:
    k = seen.shape[1]
    enough = np.clip(k // 2, _FEWEST_TO_REGRESS, _ALWAYS_ENOUGH)
    return bool(k > _MOST_SPLINE_LANDMARKS or np.median(seen.sum(axis=0)) >= enough)


def _check_training(shapes: Floats) -> None:
    if np.isinf(shapes).any():
        specimen, landmark, _ = np.argwhere(np.isinf(shapes))[0]
        raise SpecimenError("X", specimen, f"has infinity at landmark {landmark}.")
    points = (shapes[:, 1:] == shapes[:, :-1]).all(axis=(1, 2))
    if points.any():
        raise SpecimenError("X", int(points.argmax()), "has no shape: all its landmarks coincide.")
