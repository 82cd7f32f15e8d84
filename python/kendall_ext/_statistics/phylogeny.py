"""Shapes of species on their tree, under Brownian motion in the tangent space."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._support.arrays import Floats, Indices, as_shapes
from .._support.parameters import Seed, as_equivalence, threads
from .blocks import warn_unless_mean
from .results import PermutationResult
from .samples import permutations
from .trees import as_phylogeny, species_ids


def phylogenetic_signal(
    X: ArrayLike,
    tree: Any,
    ids: ArrayLike | None = None,
    n_permutations: int = 999,
    random_state: Seed = None,
    *,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> PermutationResult:
    """Test whether related species have similar shapes, by permuting the shapes among the tips.

    Parameters
    ----------
    X : array of shape (n, k, m)
        One shape for each species.
    tree : path, Newick or NEXUS text, or DendroPy tree
        With branch lengths. Tips that are not in `ids` are pruned.
    ids : array of shape (n,), optional
        The name of each shape's tip. By default the ids of X, if `read_landmarks` gave it.

    Returns
    -------
    PermutationResult
        ``statistic`` is the multivariate K: about 1 under Brownian motion, less with less signal.
    """
    count, seed, n_threads = permutations(n_permutations, random_state, n_jobs)
    shapes = as_shapes(X, "X", n_dim)[0]
    phylogeny = as_phylogeny(tree, species_ids(X, ids, len(shapes)))
    result = _core.phylogenetic_signal(
        shapes,
        (phylogeny.parents, phylogeny.lengths, phylogeny.tips),
        count,
        seed,
        as_equivalence(allow_reflection),
        n_threads,
    )
    warn_unless_mean(result.converged)
    return PermutationResult(result.statistic, result.pvalue, result.z)


@dataclass(frozen=True, eq=False)
class AncestralShapes:
    """The ancestors at the forks of a pruned tree, in the order in which Newick opens them.

    Attributes
    ----------
    shapes : ndarray of shape (n_ancestors, k, m)
        Preshapes that face the species' mean. The first is the root.
    errors : ndarray of shape (n_ancestors,)
        The root mean square Riemannian distance from the true ancestor, under Brownian motion.
    labels : ndarray of str, shape (n_ancestors,)
        As in the tree, or "".
    depths : ndarray of shape (n_ancestors,)
        The distances from the root.
    parents : ndarray of shape (n_ancestors,)
        Each ancestor's own parent; −1 for the root.
    ids, tip_parents : ndarray of shape (n,)
        Each specimen's name and nearest ancestor.
    """

    shapes: Floats = field(repr=False)
    errors: Floats
    labels: NDArray[Any]
    depths: Floats
    parents: Indices
    ids: NDArray[Any]
    tip_parents: Indices

    def common_ancestor(self, *ids: Any) -> int:
        """The index of the last ancestor that these species share, or of one species' nearest."""
        known = dict(zip(self.ids.tolist(), self.tip_parents.tolist(), strict=True))
        if not ids or (absent := [name for name in map(str, ids) if name not in known]):
            raise ValueError(f"ids has no species {absent[0]!r}." if ids else "Name some ids.")
        nodes = [known[str(name)] for name in ids]
        # In preorder, it is the first ancestor of the last node that is not after the first node.
        node, first = max(nodes), min(nodes)
        while node > first:
            node = self.parents[node]
        return int(node)


def ancestral_shapes(
    X: ArrayLike,
    tree: Any,
    ids: ArrayLike | None = None,
    *,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> AncestralShapes:
    """The most likely shape at each fork of the tree, under Brownian motion.

    X, tree and ids are as in `phylogenetic_signal`.
    """
    shapes = as_shapes(X, "X", n_dim)[0]
    names = species_ids(X, ids, len(shapes))
    phylogeny = as_phylogeny(tree, names)
    parents, tips = phylogeny.parents, phylogeny.tips
    found = _core.ancestral_shapes(
        shapes,
        (parents, phylogeny.lengths, tips),
        as_equivalence(allow_reflection),
        threads(n_jobs),
    )
    warn_unless_mean(found.converged)
    forks = np.unique(parents[1:])
    return AncestralShapes(
        shapes=found.shapes,
        errors=np.sqrt(found.variances),
        labels=np.array([phylogeny.labels[node] for node in forks], dtype=object),
        depths=phylogeny.depths()[forks],
        parents=np.r_[-1, np.searchsorted(forks, parents[forks[1:]])],
        ids=np.array(names, dtype=object),
        tip_parents=np.searchsorted(forks, parents[tips]),
    )
