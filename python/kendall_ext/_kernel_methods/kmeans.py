"""k-means in the kernel's space."""

import warnings
from dataclasses import field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning

from .. import _core
from .._estimator.base import KernelEstimator, estimator, fitting
from .._support.arrays import Floats, Indices
from .._support.parameters import Seed, generator, integer
from .._support.streams import ShapeStream
from .components import Drawn, components, draw, rank_options
from .expansion import Expansion, expansion_of
from .preimages import group_means
from .span import Span

_FEWEST_COMPONENTS = 100  # Principal components in which a low-rank fit clusters its sample.


def _mean_weights(labels: Indices) -> Floats:
    """The (n, n_clusters) matrix whose columns average the members of each cluster."""
    counts = np.bincount(labels)
    weights: Floats = np.equal.outer(labels, np.arange(len(counts))) / counts
    return weights


@estimator
class ShapeKernelKMeans(
    ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, KernelEstimator
):
    """Cluster shapes by k-means in the kernel's space.

    No cluster is ever empty. They are numbered in the order of their first members. In a
    span of centres, a sample of at most 20,000 shapes is clustered, and then all are assigned.

    Parameters
    ----------
    n_clusters : int, default=8
    n_init : int, default=10
        Restarts from greedy k-means++ seeds; the one with the least inertia is kept.
    max_iter : int, default=300
        Steps for each restart.
    %(components_tol)s
    %(n_centers)s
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
        The same at each step of the best restart; in a span, for the sample's leading components.
    n_iter_ : int
    """

    n_clusters: int = field(default=8, kw_only=False)
    n_init: int = 10
    max_iter: int = 300
    gamma: float | str = "scale"
    tol: float = 0.02
    n_centers: int | None = None
    random_state: Seed = 0

    def _keep_run(self, shapes: Floats, run: "_core.KMeansResult") -> None:
        self.labels_ = run.labels
        self.inertia_path_ = run.objective
        self.inertia_ = float(run.objective[-1])
        self.n_iter_ = len(run.objective)
        self.cluster_centers_ = group_means(shapes, run.labels, self._equivalence, self._threads)
        if not run.converged:
            message = f"k-means did not settle in max_iter={self.max_iter} steps; raise it."
            warnings.warn(message, ConvergenceWarning, stacklevel=5)

    def _fit_exact(self, drawn: Drawn, options: _core.KMeansOptions) -> None:
        self.shapes_ = drawn.shapes
        run = _core.kernel_kmeans(self.shapes_, drawn.kernel, options, self._threads)
        self.dual_coef_, self.intercept_ = -2 * _mean_weights(run.labels), run.squared_norms
        self._keep_run(self.shapes_, run)

    def _fit_in_span(
        self, stream: ShapeStream, span: Span, indices: Indices, options: _core.KMeansOptions
    ) -> None:
        # c centres differ in c − 1 directions, which the leading components nearly contain.
        found = components(span, max(_FEWEST_COMPONENTS, 4 * self.n_clusters), None)
        run = _core.feature_kmeans(found.scores.T.copy(), options, self._threads)
        centers = found.means + _mean_weights(run.labels).T @ found.scores @ found.axes.T
        self.shapes_, self.dual_coef_ = found.centers, -2 * found.whitening.T @ centers.T
        self.intercept_ = np.square(centers).sum(axis=1)
        self._compiled = self._compile()
        nearest = stream.map(self._nearest, self._compiled.width)
        self._keep_run(span.shapes, run)
        self.labels_ = nearest[:, 0].astype(np.intp)
        self.labels_[indices] = run.labels  # The same but for ties, which could empty a cluster.
        self.inertia_ = float(nearest[:, 1].sum())

    @fitting
    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster shapes X, (n, k, m)."""
        stream = self._training_stream(X)
        random = generator(self.random_state)
        options = _core.KMeansOptions(
            integer(self.n_clusters, "n_clusters", minimum=1),
            integer(self.n_init, "n_init", minimum=1),
            integer(self.max_iter, "max_iter", minimum=1),
            int(random.integers(2**63)),
        )
        directions = max(1, self.n_clusters - 1)  # Those in which the clusters' centres differ.
        drawn = draw(stream, self._kernel(self.gamma), rank_options(self), directions, random)
        self._keep_kernel(drawn.kernel)
        if drawn.span is None:
            self._fit_exact(drawn, options)
        else:
            self._fit_in_span(stream, drawn.span, drawn.indices, options)
        return self

    def _compile(self) -> Expansion:
        return expansion_of(self)

    @property
    def _n_features_out(self) -> int:
        return len(self.intercept_)

    def _squared_distances(self, shapes: Floats, n_threads: int) -> Floats:
        own = _core.kernel_diagonal(shapes, self._compiled.kernel, n_threads)
        outputs: Floats = self._compiled(shapes, n_threads)
        return np.maximum(outputs + own[:, np.newaxis], 0)

    def _nearest(self, shapes: Floats, n_threads: int) -> Floats:
        """Two columns: the nearest cluster, and the squared distance from it."""
        squared = self._squared_distances(shapes, n_threads)
        return np.column_stack([squared.argmin(axis=1), squared.min(axis=1)])

    def predict(self, X: ArrayLike) -> Indices:
        """The cluster whose centre is nearest in the kernel's space."""
        return self._by_blocks(lambda *block: self._compiled(*block).argmin(axis=1), X)

    def transform(self, X: ArrayLike) -> Floats:
        """The distance from each centre in the kernel's space, (n, n_clusters)."""
        return self._by_blocks(lambda *block: np.sqrt(self._squared_distances(*block)), X)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Minus the summed squared distance of X from the nearest centres."""
        return -float(self._by_blocks(self._nearest, X)[:, 1].sum())
