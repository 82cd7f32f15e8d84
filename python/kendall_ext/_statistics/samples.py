"""What the linear methods do first: flatten shapes, read labels and find related specimens."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from .. import _core
from .._geometry.replicates import encode
from .._support.arrays import SAME_SIZE, Floats, Indices
from .._support.iteration import permutation_seed, warn_unless
from .._support.parameters import Seed, integer, threads


class Permutations(NamedTuple):
    """The last arguments of each of the core's tests."""

    n_permutations: int
    seed: int
    n_threads: int


def permutations(
    n_permutations: Any, random_state: Seed, n_jobs: Any, *, optional: bool = False
) -> Permutations:
    """An `optional` test may have no permutations, and then draws nothing from `random_state`."""
    count = integer(n_permutations, "n_permutations", minimum=0 if optional else 1)
    return Permutations(count, permutation_seed(random_state) if count else 0, threads(n_jobs))


def tangent_sample(
    shapes: Floats, equivalence: _core.Equivalence, n_threads: int
) -> "_core.TangentSample":
    """The Fréchet mean, the (n, k·m) logarithms there, and the log centroid sizes."""
    search = _core.MeanOptions(tol=1e-10, max_iter=1000, equivalence=equivalence)
    sample = _core.tangent_sample(shapes, search, n_threads)
    warn_unless(sample.converged, "The mean shape", advice="the shapes are too spread out")
    return sample


def shapes_at(mean: Floats, rows: Floats, n_threads: int) -> Floats:
    """The preshapes that have these tangent coordinates."""
    vectors = np.ascontiguousarray(rows).reshape(-1, *mean.shape)
    return _core.exp_map(mean[np.newaxis], vectors, n_threads)


def check_sizes_vary(sample: "_core.TangentSample", classes: Indices | None = None) -> None:
    """Refuses sizes that were equalised, among all specimens or within each class.

    Some programs leave a size that follows from the distance d to the mean: cos d after a full
    Procrustes fit, and √(1 + sin² d) in the tangent space. It would pass for strong allometry.
    """
    sines = np.sin(np.sqrt(np.einsum("ij,ij->i", sample.logs, sample.logs))) ** 2
    left = 0.5 * np.log(np.maximum(1 + np.outer(sines, [0, -1, 1]), np.finfo(float).tiny))
    sizes = sample.log_sizes[:, np.newaxis] - left
    if classes is not None:
        sizes -= group_means(sizes, classes)[classes]
    if np.ptp(sizes, axis=0).min() < SAME_SIZE:
        which = "in X" if classes is None else "of each class in y"
        raise ValueError(
            f"The specimens {which} all have one size, or nearly, so log_size explains nothing. "
            "Pass the landmarks as they were measured, before GPA."
        )


def as_column(values: Any) -> NDArray[Any]:
    """An array in which a NaN among strings is still a NaN, and not the text "nan"."""
    array = np.asarray(values)
    if array.dtype.kind == "U" and isinstance(values, list | tuple):
        mixed = np.asarray(values, dtype=object)
        return array if all(isinstance(value, str) for value in mixed.flat) else mixed
    return array


def levels_and_codes(values: ArrayLike, name: str, n: int) -> tuple[NDArray[Any], Indices]:
    """The sorted labels, and each of n specimens' position among them. None may be missing."""
    array = as_column(values)
    codes = encode(array, name, n)
    levels = array[first_members(codes)]
    for code, level in enumerate(levels.tolist()):
        if level is None or (isinstance(level, str) and not level.strip()):
            raise ValueError(f"{name} is missing for specimen {np.argmax(codes == code)}.")
    if clash := spelt_twice(levels, codes, str.strip):
        raise ValueError(f"{name} has {clash}, which differ only in spaces.")
    return levels, codes


def spelt_twice(levels: NDArray[Any], codes: Indices, plain: Callable[[str], str]) -> str | None:
    """Names two labels that have one plain spelling, with a specimen of each."""
    seen: dict[str, int] = {}
    labels = levels.tolist()
    for code, label in enumerate(labels):
        if isinstance(label, str) and (other := seen.setdefault(plain(label), code)) != code:
            return " and ".join(
                f"{labels[c]!r} (specimen {np.argmax(codes == c)})" for c in (other, code)
            )
    return None


def first_members(codes: Indices) -> Indices:
    """For each code in rising order, the first specimen that has it."""
    return np.unique(codes, return_index=True)[1]


def combined(*codes: Indices) -> Indices:
    """Codes from 0 for the combinations that occur, in lexical order."""
    cells = codes[0]
    for more in codes[1:]:
        cells = np.unique(cells * (more.max() + 1) + more, return_inverse=True)[1]
    return cells


def refines(fine: Indices, coarse: Indices) -> bool:
    """Whether specimens with one fine code always share their coarse code."""
    return np.array_equal(coarse[first_members(fine)][fine], coarse)


def group_means(rows: Floats, codes: Indices) -> Floats:
    """The mean of the (n, p) rows that have each code."""
    weights = 1 / np.bincount(codes)[codes]
    return np.asarray(csr_array((weights, (codes, np.arange(len(codes))))) @ rows)


def sum_of_squares(rows: Floats, weights: NDArray[Any] | None = None) -> float:
    squares = np.einsum("ij,ij->i", rows, rows)
    return float(np.sum(squares if weights is None else weights * squares))
