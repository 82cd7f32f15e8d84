"""The arguments that the methods for covariation share: blocks, modules and related specimens."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._geometry.replicates import find_replicates
from .._support.arrays import Floats, Indices, as_floats, as_shapes
from .._support.errors import SpecimenError
from .._support.iteration import warn_unless
from .trees import as_phylogeny, species_ids

TreeArrays = tuple[Indices, Floats, Indices]


def warn_unless_mean(converged: bool, stacklevel: int = 4) -> None:
    warn_unless(converged, "The mean shape", stacklevel, advice="the shapes are too spread out")


def mean_shape(shapes: Floats, equivalence: _core.Equivalence, n_threads: int) -> Floats:
    """The Fréchet mean, with the stopping rule of `frechet_mean`."""
    found = _core.frechet_mean(shapes, None, _core.MeanOptions(1e-10, 1000, equivalence), n_threads)
    warn_unless_mean(found.converged, stacklevel=5)
    return found.mean


def checked_shapes(block: Floats, name: str, n_dim: int | None) -> Floats:
    """The block as (n, k, m). A bad specimen is reported under this name, and not as one of X."""
    shapes = as_shapes(block, name, n_dim)[0]
    try:
        _core.centroid_size(shapes, 1)
    except SpecimenError as error:
        raise SpecimenError(name, error.index, error.reason) from None
    return shapes


def second_block(Y: ArrayLike, name: str, X: Any, n_dim: int | None) -> Floats:
    """Y as shapes (n, k, m) or as numbers (n, q), whose rows must be the specimens of X."""
    first, second = getattr(X, "ids", None), getattr(Y, "ids", None)
    if first is not None and second is not None and len(first) == len(second):
        known = set(first)
        for row, (own, other) in enumerate(zip(first, second, strict=True)):
            if own != other and other in known:
                raise ValueError(
                    f"X and {name} list their specimens in different orders: "
                    f"row {row} is {str(own)!r} in X and {str(other)!r} in {name}."
                )
    block = as_floats(Y, name)
    if block.ndim == 3 and block.size and block.shape[1] > 1:
        return checked_shapes(block, name, n_dim if n_dim == block.shape[2] else None)
    if block.ndim not in (1, 2) or block.size == 0:
        raise ValueError(
            f"{name} must be shapes (n, k, m) or numbers (n,) or (n, q), got shape {block.shape}."
        )
    block = block.reshape(len(block), -1)
    width = block.shape[1]
    if n_dim and n_dim > 1 and width % n_dim == 0 and width >= 3 * n_dim and np.ndim(X) == 2:
        raise ValueError(
            f"{name} could be flat rows of landmarks, like X, or {width} other numbers. "
            f"Reshape {name} to (n, k, m) for the former, or X for the latter."
        )
    return block


def landmark_indices(values: Any, name: str, k: int) -> Indices:
    """A sequence of landmarks' numbers, or a mask of length k, as checked indices."""
    array = np.asarray(values if np.ndim(values) or not np.iterable(values) else list(values))
    if array.dtype.kind == "b" and array.shape == (k,):
        return np.flatnonzero(array)
    if array.ndim != 1 or array.dtype.kind not in "iuf" or (array != np.floor(array)).any():
        raise ValueError(f"{name} must list landmarks by their numbers, got {values!r}.")
    if (outside := array[(array < 0) | (array >= k)]).size:
        raise ValueError(f"{name} has landmark {outside[0]}, but X has landmarks 0 to {k - 1}.")
    return array.astype(np.intp)


def as_modules(modules: Any, k: int) -> tuple[list[Any], Indices]:
    """The modules' names, and the module of each landmark, or −1 for one that no list has."""
    if not np.iterable(modules) or isinstance(modules, str):
        raise ValueError(f"modules must be labels or lists of landmarks, got {modules!r}.")
    lists = dict(modules) if isinstance(modules, dict) else dict(enumerate(modules))
    if not any(np.iterable(item) and not isinstance(item, str) for item in lists.values()):
        if len(lists) != k or isinstance(modules, dict):
            raise ValueError(
                f"modules must have a label for each of the {k} landmarks, or a list of "
                f"landmarks for each module; got {len(lists)} single values."
            )
        labels, lists = lists, {}
        for landmark, label in labels.items():
            name = label.item() if isinstance(label, np.generic) else label
            if name is None or (name == name) is not True or name == "":  # NaN, or pandas' NA.
                raise ValueError(f"modules has no label for landmark {landmark}.")
            lists.setdefault(name, []).append(landmark)
    codes = np.full(k, -1, np.intp)
    for code, (name, members) in enumerate(lists.items()):
        indices = np.unique(landmark_indices(members, "modules", k))
        if len(indices) < 2:
            raise ValueError(f"In modules, {name!r} has fewer than 2 landmarks.")
        if (taken := indices[codes[indices] >= 0]).size:
            raise ValueError(f"modules has landmark {taken[0]} in two modules.")
        codes[indices] = code
    return list(lists), codes


def relatedness(
    X: Any,
    n: int,
    groups: ArrayLike | None,
    tree: Any,
    ids: ArrayLike | None,
    equivalence: _core.Equivalence,
    n_dim: int | None,
    n_jobs: int | None,
) -> tuple[Indices | None, TreeArrays | None]:
    """Either the codes of related specimens or the tree that relates them, as the core takes it."""
    if tree is None:
        if groups is not None and np.shape(groups) != (n,):
            raise ValueError(f"groups must have shape ({n},), got {np.shape(groups)}.")
        codes = find_replicates(
            X,
            groups,
            ids=ids,
            allow_reflection=equivalence.allow_reflection,
            n_dim=n_dim,
            n_jobs=n_jobs,
        )
        return codes, None
    if groups is not None:
        raise ValueError(
            "groups cannot be combined with a tree, whose tips take one shape each: "
            "pass each species' mean, which average_replicates gives."
        )
    phylogeny = as_phylogeny(tree, species_ids(X, ids, n))
    return None, (phylogeny.parents, phylogeny.lengths, phylogeny.tips)
