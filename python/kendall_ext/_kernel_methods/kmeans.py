"""k-means in the kernel's space."""

import warnings
from dataclasses import field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning

from .. import _core
from .._support.arrays import Floats, Indices
from .._estimator.base import estimator, fitting
from .low_rank import LowRankModel
from .._support.parameters import generator, integer
from .preimages import group_means
from .._support.streams import ShapeStream

_FEWEST_COMPONENTS = 100

_Options = tuple[int, int, int, int, int]  # n_clusters, n_init, max_iter, seed, n_threads


def _mean_weights(labels: Indices) -> Floats:
    """The (n, n_clusters) matrix whose columns average the members of each cluster."""
    counts = np.bincount(labels)
    weights: Floats = np.equal.outer(labels, np.arange(len(counts))) / counts
    return weights


@estimator
class ShapeKernelKMeans(
    ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, LowRankModel
):
    """Cluster shapes by k-means in the kernel's space.

    No cluster is ever empty. They are numbered in the order of their first members. With
    `n_centers`, a sample of at most 20,000 shapes is clustered, and then all are assigned.

    Parameters
    ----------
    n_clusters : int, default=8
    n_init : int, default=10
        Restarts from greedy k-means++ seeds; the one with the least inertia is kept.
    max_iter : int, default=300
        Steps for each restart.
    n_centers : int, optional
        Work in the span of this many training shapes, in time linear in n and without any n×n or
        n×n_centers matrix beyond a sample of 20,000 shapes. By default the fit is exact.
    random_state : int, Generator or None, default=0
    %(kernel_parameters)s

    Attributes
    ----------
    labels_ : ndarray of shape (n,)
    cluster_centers_ : ndarray of shape (n_clusters, k, m)
        The Fréchet mean of each cluster, all turned the same way. They have unit size, or with
        `size_weight` the geometric mean size of their members.
    inertia_ : float
        The summed squared distance from the centres in the kernel's space.
    inertia_path_ : ndarray of shape (n_iter_,)
        The same at each step of the best restart; with `n_centers`, within the sample's span.
    n_iter_ : int
    """

    n_clusters: int = field(default=8, kw_only=False)
    n_init: int = 10
    max_iter: int = 300

    def _keep_run(self, shapes: Floats, labels: Indices, path: Floats, converged: bool) -> None:
        self.labels_ = labels
        self.inertia_path_ = path
        self.inertia_ = float(path[-1])
        self.n_iter_ = len(path)
        sized = self.size_weight > 0
        self.cluster_centers_ = group_means(
            shapes, labels, self.allow_reflection, sized, self._threads
        )
        if not converged:
            message = f"k-means did not settle in max_iter={self.max_iter} steps; raise it."
            warnings.warn(message, ConvergenceWarning, stacklevel=5)

    def _fit_exact(self, stream: ShapeStream, options: _Options) -> None:
        self._require_matrices(len(stream), 1)
        shapes = stream.whole()
        kernel = self._fit_kernel(shapes)
        labels, norms, path, converged = _core.kernel_kmeans(shapes, kernel, *options)
        self._keep_expansion(shapes, -2 * _mean_weights(labels), norms)
        self._keep_run(shapes, labels, path, converged)

    def _fit_in_span(
        self, stream: ShapeStream, options: _Options, random: np.random.Generator
    ) -> None:
        indices, sample, span = self._sample_and_span(stream, random)
        spectrum = span.of_sample(sample, np.empty((len(sample), 0)), centered=True)
        # c centres differ in c − 1 directions, which the leading components nearly contain.
        features = spectrum.scores[:, : max(_FEWEST_COMPONENTS, 4 * self.n_clusters)].T.copy()
        labels, norms, path, converged = _core.feature_kmeans(features, *options)
        centers = np.tile(spectrum.kernel_means @ spectrum.to_dual, (len(norms), 1))
        centers[:, : len(features)] += (features @ _mean_weights(labels)).T
        coefficients = -2 * spectrum.to_dual @ centers.T
        self._keep_expansion(span.task.centers, coefficients, np.square(centers).sum(axis=1))
        self._compiled = self._compile()
        nearest = stream.map(self._nearest, self._width)
        self._keep_run(sample, labels, path, converged)
        self.labels_ = nearest[:, 0].astype(np.intp)
        self.labels_[indices] = labels  # The same but for ties, which could empty a cluster.
        self.inertia_ = float(nearest[:, 1].sum())

    @fitting
    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster shapes X, (n, k, m)."""
        stream = self._training_stream(X)
        random = generator(self.random_state)
        options = (
            integer(self.n_clusters, "n_clusters", minimum=1),
            integer(self.n_init, "n_init", minimum=1),
            integer(self.max_iter, "max_iter", minimum=1),
            int(random.integers(2**63)),
            self._threads,
        )
        if self.n_centers is None:
            self._fit_exact(stream, options)
        else:
            self._fit_in_span(stream, options, random)
        return self

    @property
    def _n_features_out(self) -> int:
        return len(self.intercept_)

    def _squared_distances(self, shapes: Floats, n_threads: int) -> Floats:
        own = _core.kernel_diagonal(shapes, self._fitted_kernel(), n_threads)
        return np.maximum(self._outputs(shapes, n_threads) + own[:, np.newaxis], 0)

    def _nearest(self, shapes: Floats, n_threads: int) -> Floats:
        """Two columns: the nearest cluster, and the squared distance from it."""
        squared = self._squared_distances(shapes, n_threads)
        return np.column_stack([squared.argmin(axis=1), squared.min(axis=1)])

    def predict(self, X: ArrayLike) -> Indices:
        """The cluster whose centre is nearest in the kernel's space."""
        return self._apply(lambda *block: self._outputs(*block).argmin(axis=1), X)

    def transform(self, X: ArrayLike) -> Floats:
        """The distance from each centre in the kernel's space, (n, n_clusters)."""
        return self._apply(lambda *block: np.sqrt(self._squared_distances(*block)), X)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Minus the summed squared distance of X from the nearest centres."""
        return -float(self._apply(self._nearest, X)[:, 1].sum())
