"""Nearest-neighbour classification."""

from dataclasses import field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from .. import _core
from .._estimator.base import ShapeEstimator, estimator, fitting
from .._estimator.labels import Labels, encode_labels
from .._support.arrays import Floats, Indices
from .._support.parameters import choice, distance_options, integer


@estimator
class ShapeKNeighborsClassifier(ClassifierMixin, ShapeEstimator):
    """Classify a shape by a vote of the nearest training shapes.

    The search is exact and never holds the distance matrix. Of equally distant shapes the first
    is nearer, and a tied vote goes to the first class. A new shape with NaN for missing landmarks
    is compared on those that it has, exactly as by a model fitted to them alone.

    Parameters
    ----------
    n_neighbors : int, default=5
    metric : {"riemannian", "full_procrustes", "partial_procrustes", "embedding"}
        See `distance`.
    weights : {"uniform", "distance"}
        Whether votes count equally or by 1/distance.
    %(shape_parameters)s

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    shapes_ : ndarray of shape (n, k, m)
        A copy of the training shapes.
    labels_ : ndarray of shape (n,)
        Their positions in ``classes_``.
    """

    n_neighbors: int = field(default=5, kw_only=False)
    metric: str = "riemannian"
    weights: str = "uniform"

    @fitting
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Index shapes X, (n, k, m), with labels y of any type."""
        self._voting()
        self.shapes_ = self._training_shapes(X).copy()
        self.classes_, self.labels_ = encode_labels(y, len(self.shapes_))
        return self

    def _compile(self) -> _core.NeighborIndex:
        options = distance_options(self._as_fitted("metric"), self._equivalence)
        return _core.NeighborIndex(self.shapes_, options, self._threads)

    def _voting(self) -> tuple[int, bool]:
        return (
            integer(self.n_neighbors, "n_neighbors", minimum=1),
            choice(self.weights, "weights", ("uniform", "distance")) == "distance",
        )

    def _queries(self, X: ArrayLike | None) -> tuple[_core.NeighborIndex, Floats | None]:
        self._require_fitted()
        return self._compiled, None if X is None else self._new_shapes(X)

    def kneighbors(
        self,
        X: ArrayLike | None = None,
        n_neighbors: int | None = None,
        return_distance: bool = True,
    ) -> tuple[Floats, Indices] | Indices:
        """Distances to and indices of the nearest training shapes, each (n, n_neighbors).

        Without X, the queries are the training shapes, each leaving itself out.
        """
        index, shapes = self._queries(X)
        count = self.n_neighbors if n_neighbors is None else n_neighbors
        found = index.query(shapes, integer(count, "n_neighbors", minimum=1), self._threads)
        return (found.distances, found.indices) if return_distance else found.indices

    def predict_proba(self, X: ArrayLike | None) -> Floats:
        """Each class's share of the vote. X=None holds out each training shape in turn."""
        index, shapes = self._queries(X)
        count, by_distance = self._voting()
        n_classes = len(self.classes_)
        return index.vote(shapes, count, self.labels_, n_classes, by_distance, self._threads)

    def predict(self, X: ArrayLike | None) -> Labels:
        """The class with the largest share. X=None holds out each training shape in turn."""
        winners: Indices = np.argmax(self.predict_proba(X), axis=1)
        return self.classes_[winners]

    def _leave_one_out(self, X: ArrayLike, y: ArrayLike) -> Labels:
        return self.fit(X, y).predict(None)
