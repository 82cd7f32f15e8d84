"""The symmetric and asymmetric parts of structures with object symmetry."""

from dataclasses import field
from typing import Self

from numpy.typing import ArrayLike

from .. import _core
from .._estimator.base import estimator, fitting
from .._estimator.transformer import LandmarkEditor
from .._geometry.mirror import partners, resolve_pairs
from .._support.arrays import Floats


@estimator
class BilateralSymmetry(LandmarkEditor):
    """Split each specimen into a symmetric part and the rest (Klingenberg et al. 2002).

    The symmetric part is the average of a specimen and its mirrored, relabelled and superimposed
    copy. Both parts are in the specimen's own pose and units, and they add up to it.

    Parameters
    ----------
    pairs : "auto" or array-like of shape (p, 2), default="auto"
        The landmarks of the two sides. All others lie on the midline. "auto" finds them from the
        mean shape, and refuses if that is not clearly symmetric.
    %(shape_parameters)s

    Attributes
    ----------
    pairs_ : ndarray of shape (p, 2)
    """

    pairs: str | ArrayLike = field(default="auto", kw_only=False)

    @fitting
    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find or check the pairs on shapes X, (n, k, m)."""
        shapes = self._training_shapes(X)
        self.pairs_ = resolve_pairs(self.pairs, shapes, self._equivalence, self._threads)
        return self

    def _compile(self) -> None:
        partners(self.pairs_, self.n_landmarks_)  # Checks those of a model file.

    def transform(self, X: ArrayLike) -> Floats:
        """The symmetric parts, in the layout of X."""
        symmetric = _core.symmetric_part(self._new_shapes(X), self.pairs_, self._threads)
        return self._like_input(X, symmetric)

    def asymmetry(self, X: ArrayLike) -> Floats:
        """Each landmark's displacement from the symmetric part, in the layout of X.

        Twice a specimen's norm, over its centroid size, is the partial Procrustes distance from its
        mirror image.
        """
        rest = _core.asymmetric_part(self._new_shapes(X), self.pairs_, self._threads)
        return self._like_input(X, rest)
