"""The jobs for linear models, covariation, trees, curves, surfaces and symmetry."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import dendropy
import numpy as np
from scipy.interpolate import RBFInterpolator
from sklearn.cross_decomposition import PLSSVD

import kendall_ext as ke
from harness import close
from sliding_quality import variation
from suites.covariation import coalescent, within
from suites.sliding import domes, outlines
from suites.symmetry_and_outlines import numpy_outlines, numpy_symmetric, simulate_outlines
from sweep import numpy_analyses as peer
from sweep.jobs import Job, Pair, Sample, on
from sweep.numpy_geometry import mean_and_logs

PERMUTATIONS = peer.N_PERMUTATIONS + 1


def same_statistic(share: float) -> Any:
    """Our p-values allow for more than a peer's do, so only the statistics are compared."""
    return lambda ours, test: within(share)(ours, np.array(test)[..., 0])


def _linear_models(s: Sample) -> Iterator[Job]:
    def anovas() -> Pair:
        x = np.random.default_rng(s.seed).normal(size=s.n) + s.y
        data = {"x": x, "kind": s.y.astype(str)}
        return (
            lambda: np.asarray(ke.shape_anova(s.X, "x + kind", data).table["f"])[:2],
            partial(peer.anova, s.X, np.c_[x, s.y]),
        )

    cost = 6 * s.alignment + PERMUTATIONS * s.n * (60 + 0.2 * min(s.n, s.k * s.m))
    yield Job("`shape_anova`", "NumPy", cost, anovas, same_statistic(1e-3))
    twice = np.arange(s.n) // 2
    calls = on(s, lambda X: ke.measurement_error(X, twice), None)
    yield Job("`measurement_error`", "", cost, calls)

    def residuals(X: np.ndarray) -> float:
        logs = mean_and_logs(X)[1]
        size = np.log(np.linalg.norm(X - X.mean(axis=1, keepdims=True), axis=(1, 2)))
        size -= size.mean()
        return float(np.square(logs - np.outer(size, size @ logs) / (size @ size)).sum())

    def same_spread(ours: np.ndarray, squares: float) -> bool:
        return within(0.02)(np.square(mean_and_logs(ours)[1]).sum(), squares)

    calls = on(s, ke.AllometryCorrection().fit_transform, residuals)
    yield Job("`AllometryCorrection`", "NumPy", 14 * s.alignment, calls, same_spread)


def _covariation(s: Sample) -> Iterator[Job]:
    half = s.k // 2
    if half <= s.m:
        return
    part, width = np.arange(s.k) < half, min(s.n, half * s.m)
    calls = on(
        s, lambda X: ke.modularity_test(X, part).statistic, partial(peer.modularity, part=part)
    )
    cost = 6 * s.alignment + (0.03 * s.n + 10) * (s.k * s.m) ** 2
    yield Job("`modularity_test`", "NumPy, no null model", cost, calls, same_statistic(0.1))
    calls = on(
        s,
        lambda X: ke.integration_test(X[:, :half], X[:, half:]).statistic,
        lambda X: peer.integration(X[:, :half], X[:, half:]),
    )
    cost = PERMUTATIONS * width * (s.n * (2 + 0.03 * width) + 60 * width)
    yield Job("`integration_test`", "NumPy", cost, calls, same_statistic(1e-3))

    def pls(X: np.ndarray) -> np.ndarray:
        a, b = mean_and_logs(X[:, :half])[1], mean_and_logs(X[:, half:])[1]
        return np.sum(np.multiply(*PLSSVD(2, scale=False).fit_transform(a, b)), axis=0) / (s.n - 1)

    calls = on(s, lambda X: ke.TwoBlockPLS(2).fit(X[:, :half], X[:, half:]).singular_values_, pls)
    cost = 9 * s.alignment + 0.5 * (half * s.m) ** 3
    yield Job("`TwoBlockPLS`", "NumPy + scikit-learn", cost, calls, within(1e-3))


def _tree(s: Sample) -> tuple[dendropy.Tree, np.ndarray, np.ndarray]:
    """A tree with the tips 1 to n, and the covariances of its tips and inner nodes with the tips.

    Peers are given those matrices, while we walk the tree in every call.
    """
    edges = coalescent(np.random.default_rng(s.seed), s.n)
    tree = dendropy.Tree()
    nodes, paths = {s.n + 1: tree.seed_node}, np.zeros((2 * s.n, len(edges)))
    for edge, (parent, child, length) in enumerate(edges):
        nodes[child] = nodes[parent].new_child(label=f"{child:.0f}", edge_length=length)
        paths[int(child)] = paths[int(parent)]
        paths[int(child), edge] = np.sqrt(length)
    shared = paths[1:] @ paths[1 : s.n + 1].T
    return tree, shared[: s.n], shared[s.n :]


def _trees(s: Sample) -> Iterator[Job]:
    ids = range(1, s.n + 1)

    def signals() -> Pair:
        tree, covariance, _ = _tree(s)
        return (
            lambda: ke.phylogenetic_signal(s.X, tree, ids).statistic,
            partial(peer.phylogenetic_signal, s.X, covariance),
        )

    def ancestors() -> Pair:
        tree, *covariances = _tree(s)
        return (
            lambda: ke.ancestral_shapes(s.X, tree, ids).shapes[0],
            lambda: peer.ancestors(s.X, *covariances)[0],
        )

    def anovas() -> Pair:
        tree, covariance, _ = _tree(s)
        model = partial(ke.shape_anova, s.X, "x", {"x": s.y * 1.0}, tree=tree, ids=ids)
        return lambda: np.asarray(model().table["f"])[:1], partial(peer.anova, s.X, s.y, covariance)

    dense = 6 * s.alignment + 0.2 * s.n**2 * (s.n + s.k * s.m)
    cost = dense + 1.2 * PERMUTATIONS * s.n**2
    yield Job("`phylogenetic_signal`", "NumPy", cost, signals, same_statistic(1e-3))
    yield Job(
        "`ancestral_shapes`", "NumPy", dense, ancestors, lambda a, b: ke.distance(a, b) < 0.01
    )
    yield Job("`shape_anova` with a tree", "NumPy", dense, anovas, same_statistic(1e-2))


def _curves_and_surfaces(s: Sample) -> Iterator[Job]:
    kind = "curves" if s.m == 2 else "surface"

    def slides() -> Pair:
        X, sliders = (outlines if s.m == 2 else domes)(s.n, s.k)
        model = ke.SlidingLandmarks(**{kind: sliders})
        return partial(model.fit_transform, X), partial(peer.slide, X, sliders)

    def as_smooth(ours: np.ndarray, theirs: np.ndarray) -> bool:
        """Points that slide along tangents leave their curves, and can reach a lower energy."""
        return variation(ours)[0] <= 2 * variation(theirs)[0]

    if s.k >= 20:
        unknowns = (s.m - 1) * s.k
        cost = 9 * s.n * unknowns * (15 * unknowns + 500 * (s.m - 2))
        yield Job(f"`SlidingLandmarks`, {kind}", "NumPy", cost, slides, as_smooth)

    def splines() -> Pair:
        points = np.random.default_rng(s.seed).normal(size=(10 * s.n, s.m))
        kernel = "thin_plate_spline" if s.m == 2 else "linear"
        return (
            lambda: ke.ThinPlateSpline(s.X[0], s.X[1]).transform(points),
            lambda: RBFInterpolator(s.X[0], s.X[1], kernel=kernel, degree=1)(points),
        )

    yield Job("`ThinPlateSpline`", "SciPy", 80.0 * s.n * s.k, splines, close(1e-5))

    def matches() -> Pair:
        traced = simulate_outlines(s.n)
        matcher = ke.OutlineLandmarks(s.k).fit(traced)
        return partial(matcher.transform, traced), partial(
            numpy_outlines, traced, matcher.mean_, s.k
        )

    if s.m == 2 and s.k >= 20:
        yield Job("`OutlineLandmarks`", "NumPy", s.n * (5e4 + 300 * s.k), matches, close(0.05))


def _symmetry(s: Sample) -> Iterator[Job]:
    pairs = np.arange(2 * (s.k // 3)).reshape(-1, 2)
    order = np.r_[np.arange(pairs.size) ^ 1, pairs.size : s.k]

    def nearly_symmetric() -> np.ndarray:
        return 0.9 * numpy_symmetric(s.X, order) + 0.1 * s.X

    def parts() -> Pair:
        X = nearly_symmetric()
        model = ke.BilateralSymmetry(pairs).fit(X)
        return partial(model.transform, X), partial(numpy_symmetric, X, order)

    def anova() -> Pair:
        return partial(
            ke.symmetry_anova, nearly_symmetric(), np.arange(s.n) // 2, pairs=pairs
        ), None

    yield Job("`BilateralSymmetry`", "NumPy", 3 * s.alignment, parts)
    yield Job("`symmetry_anova`", "", 12 * s.alignment + 50 * s.one_pass, anova)


def jobs(sample: Sample) -> Iterator[Job]:
    for part in (_linear_models, _covariation, _trees):
        yield from part(sample)
    if sample.m <= 3:
        yield from _curves_and_surfaces(sample)
        yield from _symmetry(sample)
