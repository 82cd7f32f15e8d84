"""Modularity, integration, two-block PLS and shapes on a tree. Tests take 999 permutations."""

from collections.abc import Callable
from typing import Any

import dendropy
import numpy as np
from sklearn.cross_decomposition import PLSSVD

import baselines
import geomorph
import kendall_ext as ke
from harness import Bench


def within(share: float) -> Callable[[Any, Any], bool]:
    return lambda ours, peer: bool(np.allclose(ours, peer, rtol=share, atol=0))


def coalescent(rng: np.random.Generator, n: int) -> np.ndarray:
    """A random tree as ape's rows of (parent, child, length), with the tips 1 to n."""
    ages, edges = dict.fromkeys(range(1, n + 1), 0.0), []
    for node in range(2 * n - 1, n, -1):
        age = max(ages.values()) + rng.exponential(1 / len(ages))
        for child in rng.choice(list(ages), 2, replace=False):
            edges.append((node, child, age - ages.pop(child)))
        ages[node] = age
    return np.array(edges[::-1])


def on_a_tree(bench: Bench, n: int = 200, k: int = 75) -> None:
    rng = np.random.default_rng(0)
    edges = coalescent(rng, n)
    tree = dendropy.Tree()  # Neither side's time includes reading the tree.
    nodes, shapes = {n + 1: tree.seed_node}, {n + 1: rng.normal(size=(k, 3))}
    for parent, child, length in edges:
        nodes[child] = nodes[parent].new_child(label=f"{child:.0f}", edge_length=length)
        shapes[child] = shapes[parent] + 0.02 * np.sqrt(length) * rng.normal(size=(k, 3))
    ids = range(1, n + 1)
    X = np.array([shapes[tip] for tip in ids])
    setup = f"""
    tree <- list(edge = matrix(as.integer(edges[, 1:2]), ncol = 2), edge.length = edges[, 3],
                 tip.label = paste(1:{n}), Nnode = {n - 1}L)
    tree <- ape::read.tree(text = ape::write.tree(structure(tree, class = "phylo")))
    dimnames(X) <- list(NULL, NULL, paste(1:{n}))"""
    aligned = "gpagen(X, print.progress = FALSE)$coords"

    if geomorph.available(bench, work := f"phylogenetic_signal, {n} tips, k={k}"):
        bench.compare(
            work,
            lambda: ke.phylogenetic_signal(X, tree, ids).statistic,
            geomorph.peer(f"physignal({aligned}, tree)$phy.signal", setup, X=X, edges=edges),
            target=100,
            agree=within(0.01),
        )
    if geomorph.available(bench, work := f"ancestral_shapes, {n} tips, k={k}"):
        root = f"gm.prcomp({aligned}, tree)$ancestors[1, ]"
        bench.compare(
            work,
            lambda: ke.ancestral_shapes(X, tree, ids).shapes[0],
            geomorph.peer(root, setup, X=X, edges=edges),
            target=3,
            agree=lambda ours, peer: bool(ke.distance(ours, peer.reshape(k, 3)) < 1e-4),
        )


def two_blocks(bench: Bench, name: str, X: np.ndarray) -> None:
    """The blocks are the two ends of the mean shape's long axis."""
    mean = ke.frechet_mean(X)
    along = np.linalg.svd(mean, full_matrices=False)[0][:, 0]
    part = along > np.median(along)
    A, B = X.compress(part, axis=1), X.compress(~part, axis=1)
    gpa = "gpagen({}, print.progress = FALSE)$coords".format

    if geomorph.available(bench, work := f"modularity_test, {name}"):
        call = f"modularity.test({gpa('X')}, part, print.progress = FALSE)$CR"
        bench.compare(
            work,
            lambda: ke.modularity_test(X, part).statistic,
            geomorph.peer(call, X=X, part=part),
            target=500,
            agree=within(0.01),
        )
    if geomorph.available(bench, work := f"integration_test, {name}"):
        call = f"integration.test({gpa('A')}, {gpa('B')}, print.progress = FALSE)$r.pls"
        bench.compare(
            work,
            lambda: ke.integration_test(A, B).statistic,
            geomorph.peer(call, A=A, B=B),
            target=8,
            agree=within(0.01),
        )

    def with_scikit_learn() -> np.ndarray:
        a, b = (baselines.tangent_coordinates(block) for block in (A, B))
        s, t = PLSSVD(3, scale=False).fit_transform(a, b)
        return np.sum(s * t, axis=0) / (len(X) - 1)

    bench.compare(
        f"TwoBlockPLS(3), {name}",
        lambda: ke.TwoBlockPLS(3).fit(A, B).singular_values_,
        {"NumPy GPA + scikit-learn": with_scikit_learn},
        target=3,
        agree=within(0.01),
    )


def run(bench: Bench) -> None:
    on_a_tree(bench)
    if crania := bench.dataset("guenon_crania"):
        two_blocks(bench, "guenon_crania", crania["X"].astype(float))
