"""The geometry of shape space: alignment, geodesics, transport and the mean.

An argument with one shape is paired with every shape of the others. A tangent vector at a shape
is a (k, m) displacement of its `preshape`, in the pose in which the shape was given.
"""

from typing import NamedTuple

from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import Floats, as_floats, as_shapes, as_vector
from .._support.iteration import mean_options, warn_unless
from .._support.parameters import as_equivalence, flag, threads


class ProcrustesResult(NamedTuple):
    """A superimposition: ``aligned = scale * x @ rotation + translation``.

    For several specimens every field has a leading axis of length n.
    """

    aligned: Floats
    rotation: Floats
    scale: Floats
    translation: Floats
    distance: Floats  # Riemannian.


def _paired(n_dim: int | None, **arguments: ArrayLike) -> tuple[list[Floats], int | slice]:
    """Each argument as (n, k, m), and the index that drops n if all were single shapes."""
    converted = [as_shapes(value, name, n_dim) for name, value in arguments.items()]
    single = all(lone for _, lone in converted)
    return [shapes for shapes, _ in converted], 0 if single else slice(None)


def procrustes(
    x: ArrayLike,
    target: ArrayLike,
    *,
    scale: bool = True,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> ProcrustesResult:
    """Superimpose x on the target by least squares, in the target's position and units.

    Where several rotations fit equally well (collinear or maximally remote shapes), the same input
    always gives the same one of them, and the other functions of geometry use it too.

    Parameters
    ----------
    scale : bool
        False fixes the scale at 1. A fitted scale is 0 for shapes π/2 or more apart.
    allow_reflection : bool
        Whether the rotation may also mirror.

    Returns
    -------
    ProcrustesResult
        With fields ``aligned``, ``rotation``, ``scale``, ``translation`` and ``distance``.
    """
    (source, goal), pick = _paired(n_dim, x=x, target=target)
    equivalence = as_equivalence(allow_reflection)
    fit = _core.procrustes(source, goal, flag(scale, "scale"), equivalence, threads(n_jobs))
    return ProcrustesResult(*(getattr(fit, name)[pick] for name in ProcrustesResult._fields))


def align(
    X: ArrayLike,
    target: ArrayLike,
    *,
    scale: bool = True,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """Centre each shape, scale it to unit size and turn it to face the target.

    ``scale=False`` keeps the sizes. `procrustes` also takes on the target's position and size.
    """
    (shapes, goal), pick = _paired(n_dim, X=X, target=target)
    equivalence = as_equivalence(allow_reflection)
    return _core.align(shapes, goal, flag(scale, "scale"), equivalence, threads(n_jobs))[pick]


def log_map(
    base: ArrayLike,
    X: ArrayLike,
    *,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """The tangent vectors at `base` that point to X, each as long as the Riemannian distance.

    Of several shortest paths it takes the one to ``align(X, base)``. Between opposite shapes on a
    line (m = 1) it takes the one that moves the landmark nearest to the centroid.
    """
    (start, shapes), pick = _paired(n_dim, base=base, X=X)
    equivalence = as_equivalence(allow_reflection)
    return _core.log_map(start, shapes, equivalence, threads(n_jobs))[pick]


def exp_map(
    base: ArrayLike,
    V: ArrayLike,
    *,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """The preshapes reached from `base` along the tangent vectors V: the inverse of `log_map`.

    Any part of V that only moves, resizes or turns the base is dropped first. The result is the
    same with and without ``allow_reflection``.
    """
    (start, vectors), pick = _paired(n_dim, base=base, V=V)
    as_equivalence(allow_reflection)
    return _core.exp_map(start, vectors, threads(n_jobs))[pick]


def geodesic(
    x: ArrayLike,
    y: ArrayLike,
    t: ArrayLike,
    *,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """The preshapes at times t on the shortest path from x (t = 0) to y (t = 1), in x's pose.

    Parameters
    ----------
    t : float or array of shape (n,)
        Any number of times for one pair; for several pairs, one time or one each. Times outside
        [0, 1] extrapolate.
    """
    (start, end), pick = _paired(n_dim, x=x, y=y)
    times = as_floats(t, "t")
    if times.ndim > 1:
        raise ValueError(f"t must be a number or a 1-D array, got shape {times.shape}.")
    equivalence = as_equivalence(allow_reflection)
    path = _core.geodesic(start, end, times.reshape(-1), equivalence, threads(n_jobs))
    return path if times.ndim else path[pick]


def parallel_transport(
    V: ArrayLike,
    x: ArrayLike,
    y: ArrayLike,
    *,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """Carry tangent vectors at x along the shortest path to y, keeping lengths and angles.

    The result is in the pose of y, so ``exp_map(y, result)`` applies the change V to y. V is first
    cleaned as in `exp_map`. If x is collinear in three or more dimensions, the part of V that
    merely turns the path about that line is dropped too.
    """
    (vectors, start, end), pick = _paired(n_dim, V=V, x=x, y=y)
    equivalence = as_equivalence(allow_reflection)
    return _core.parallel_transport(vectors, start, end, equivalence, threads(n_jobs))[pick]


def frechet_mean(
    X: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    tol: float = 1e-10,
    max_iter: int = 1000,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """The shape with the least weighted sum of squared Riemannian distances to X.

    Widely spread shapes can have several local means; this is the one reached by descending from
    the first specimen of the largest weight.

    Parameters
    ----------
    weights : array of shape (n,), optional
        Not negative, and not all zero.
    tol : float
        The length in radians below which the mean of the logarithms counts as zero.
    max_iter : int
        A search that takes more steps ends with a ConvergenceWarning.

    Returns
    -------
    ndarray of shape (k, m)
        Centred, of unit size, and facing the first specimen of non-zero weight.
    """
    shapes = as_shapes(X, "X", n_dim)[0]
    shares = None if weights is None else as_vector(weights, "weights", len(shapes))
    options = mean_options(tol, max_iter, as_equivalence(allow_reflection))
    found = _core.frechet_mean(shapes, shares, options, threads(n_jobs))
    warn_unless(found.converged, "The Fréchet mean", stacklevel=3)
    return found.mean
