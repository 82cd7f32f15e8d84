"""Functions of one shape at a time."""

from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import Floats, as_shapes
from .._support.parameters import as_equivalence, flag, threads


def centroid_size(X: ArrayLike, *, n_dim: int | None = None, n_jobs: int | None = None) -> Floats:
    """The root of the summed squared distances of the landmarks from their centroid.

    Returns (n,) for (n, k, m), and a number for a single (k, m).
    """
    shapes, single = as_shapes(X, "X", n_dim)
    sizes = _core.centroid_size(shapes, threads(n_jobs))
    return sizes[0] if single else sizes


def preshape(
    X: ArrayLike, helmert: bool = False, *, n_dim: int | None = None, n_jobs: int | None = None
) -> Floats:
    """Remove position and size.

    The result is centred, of unit size and of the shape of X, so it is safe to pass back in.
    With ``helmert=True`` it has the k − 1 rows of Helmert coordinates, which are not landmarks.
    """
    shapes, single = as_shapes(X, "X", n_dim)
    result = _core.preshape(shapes, flag(helmert, "helmert"), threads(n_jobs))
    return result[0] if single else result


def invariants(
    X: ArrayLike,
    *,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """The invariant vector ρ, which identifies a shape: (n, N), or (N,) for a single shape.

    With v₁… the rows of the Helmert preshape, ρ lists ⟨vᵢ,vᵢ⟩/√2, then ⟨vᵢ,vⱼ⟩ for i < j, then
    the determinants of all choices of m rows, in lexicographic order. So
    N = k(k − 1)/2 + C(k − 1, m); ``allow_reflection=True`` drops the determinants.

    Kernels and distances never build ρ. A matrix too large for memory raises ValueError.
    """
    shapes, single = as_shapes(X, "X", n_dim)
    result = _core.invariants(shapes, as_equivalence(allow_reflection), threads(n_jobs))
    return result[0] if single else result
