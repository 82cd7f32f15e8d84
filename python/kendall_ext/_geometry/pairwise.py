"""Distances and kernels between shapes."""

from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import Floats, as_shapes
from .._support.parameters import as_equivalence, distance_options, kernel_options, threads


def _both(X: ArrayLike, Y: ArrayLike | None, n_dim: int | None) -> tuple[Floats, Floats | None]:
    return as_shapes(X, "X", n_dim)[0], None if Y is None or Y is X else as_shapes(Y, "Y", n_dim)[0]


def distance(
    X: ArrayLike,
    Y: ArrayLike,
    metric: str = "riemannian",
    *,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """The distance from X[i] to Y[i], within 1e-13.

    A side with one shape is paired with every shape of the other. Two single (k, m) shapes give
    a number.

    Parameters
    ----------
    metric : {"riemannian", "full_procrustes", "partial_procrustes", "embedding"}
        The geodesic distance d in radians, sin d, 2 sin(d/2), or the Euclidean distance between
        the vectors of `invariants`.
    allow_reflection : bool
        Whether mirror images are one shape.
    """
    x, single_x = as_shapes(X, "X", n_dim)
    y, single_y = as_shapes(Y, "Y", n_dim)
    result = _core.distance(
        x, y, distance_options(metric, as_equivalence(allow_reflection)), threads(n_jobs)
    )
    return result[0] if single_x and single_y else result


def pairwise_distances(
    X: ArrayLike,
    Y: ArrayLike | None = None,
    metric: str = "riemannian",
    *,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """The (n, n′) distances from every shape of X to every shape of Y, within 1e-11.

    Without Y the matrix is that of X with itself: exactly symmetric, with a zero diagonal.
    `distance` describes the metrics.
    """
    options = distance_options(metric, as_equivalence(allow_reflection))
    return _core.pairwise_distances(*_both(X, Y, n_dim), options, threads(n_jobs))


def kernel_matrix(
    X: ArrayLike,
    Y: ArrayLike | None = None,
    kernel: str = "gaussian",
    gamma: float | str = "scale",
    degree: int = 3,
    coef0: float = 1.0,
    *,
    allow_reflection: bool = False,
    size_weight: float = 0.0,
    orientation_weight: float = 0.0,
    up: int | None = None,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """The (n, n′) matrix of a positive definite kernel between X and Y, or X and itself.

    Parameters
    ----------
    kernel : {"gaussian", "laplacian", "linear", "polynomial"}
        exp(−γD²), exp(−γD), ⟨ρ,ρ′⟩ or (⟨ρ,ρ′⟩ + coef0)^degree, where ρ is the vector of
        `invariants` and D² = ‖Δρ‖² + size_weight·(Δ log centroid size)² +
        orientation_weight·‖Z − W‖², for the preshapes Z and W as they lie.
    gamma : float or "scale"
        "scale" is 1/mean D² over the pairs of Y, or of X without Y (laplacian: its square root).
        So ``kernel_matrix(test, train)`` matches ``kernel_matrix(train)``.
    allow_reflection : bool
        Whether mirror images are one shape.
    size_weight : float
        How much size counts in the gaussian and laplacian kernels. The unit of length drops out.
    orientation_weight : float
        How much orientation counts in those kernels.
    up : int, optional
        The vertical axis, from 0. Only that column of Z − W then counts.
    """
    options = kernel_options(
        kernel,
        gamma,
        degree,
        coef0,
        as_equivalence(allow_reflection, size_weight, orientation_weight, up),
    )
    return _core.kernel_matrix(*_both(X, Y, n_dim), options, threads(n_jobs))
