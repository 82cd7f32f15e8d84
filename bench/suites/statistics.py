"""Geometry, means, PGA, regression and two-sample tests."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from ktch.landmark import GeneralizedProcrustesAnalysis
from scipy.linalg import solve_sylvester
from scipy.optimize import minimize
from sklearn.decomposition import PCA

import baselines
import external
import kendall_ext as ke
from harness import Bench, Timing, close

Peers = dict[str, Callable[[], Any]]

# geomstats takes preshapes, and making them is not counted in its time.
GEOMSTATS = """
from geomstats.geometry.pre_shape import PreShapeSpace
from geomstats.learning.frechet_mean import FrechetMean
from geomstats.learning.pca import TangentPCA
total = PreShapeSpace(*Z.shape[1:])
total.equip_with_group_action("rotations")
space = total.equip_with_quotient()
metric = space.metric
"""


def geomstats(bench: Bench, expression: str, X: np.ndarray, **arrays: np.ndarray) -> Peers:
    if bench.geomstats is None:
        return {}
    run = partial(external.in_python, bench.geomstats, GEOMSTATS, expression)
    return {"geomstats": partial(run, Z=baselines.preshapes(X), **arrays)}


def r_shapes(expression: str, **samples: np.ndarray) -> Peers:
    if not external.has_r("shapes"):
        return {}
    arrays = {name: X.transpose(1, 2, 0) for name, X in samples.items()}
    return {"R shapes": partial(external.in_r, "library(shapes)", expression, **arrays)}


def compare(
    bench: Bench,
    work: str,
    ours: Callable[[], Any],
    peers: Peers,
    agree: Callable[[Any, Any], bool],
    target: float = 3,
) -> None:
    if peers:
        bench.compare(work, ours, peers, target=target, agree=agree)
    else:
        bench.skip(work, "needs --geomstats, or R with shapes")


def same_shapes(tolerance: float) -> Callable[[Any, Any], bool]:
    return lambda ours, peer: bool(np.max(ke.distance(ours, peer.reshape(ours.shape))) < tolerance)


def ktch_gpa(X: np.ndarray) -> np.ndarray:
    return GeneralizedProcrustesAnalysis(n_dim=X.shape[2]).fit_transform(X.reshape(len(X), -1))


def geometry(bench: Bench) -> None:
    X = baselines.simulate(2000, 25)[0]
    base, V = X[0], ke.log_map(X[0], X)
    for name, ours, expression in [
        ("align", partial(ke.align, X, base), "total.fiber_bundle.align(Z, Z[0])"),
        ("log_map", partial(ke.log_map, base, X), "metric.log(Z, Z[0])"),
        ("exp_map", partial(ke.exp_map, base, V), "metric.exp(V, Z[0])"),
    ]:
        peers = geomstats(bench, expression, X, V=V)
        compare(bench, f"`{name}`, n=2000, k=25", ours, peers, close(1e-6))
    ends = ke.align(X[100:200], base)
    compare(
        bench,
        "`parallel_transport`, 100 paths, k=25",
        partial(ke.parallel_transport, V[:100], base, ends),
        geomstats(bench, "metric.parallel_transport(V, Z[0], end_point=Y)", X, V=V[:100], Y=ends),
        close(1e-6),
    )


def means(bench: Bench, name: str, X: np.ndarray) -> None:
    peers = geomstats(bench, "FrechetMean(space).fit(Z).estimate_", X)
    compare(
        bench, f"`frechet_mean`, {name}", partial(ke.frechet_mean, X), peers, same_shapes(1e-2), 8
    )
    ours, peers = partial(ke.GPA().fit_transform, X), {"ktch": partial(ktch_gpa, X)}
    compare(bench, f"`GPA.fit_transform`, {name}", ours, peers, same_shapes(1e-6), 100)
    compare(
        bench,
        f"`TangentSpace.fit_transform`, {name}",
        partial(ke.TangentSpace().fit_transform, X),
        geomstats(bench, "metric.log(Z, FrechetMean(space).fit(Z).estimate_)", X),
        lambda ours, peer: close(1e-2)(
            np.linalg.norm(ours, axis=1), np.linalg.norm(peer, axis=(1, 2))
        ),
    )


def modes(bench: Bench, name: str, X: np.ndarray) -> None:
    compare(
        bench,
        f"`PGA(10).fit`, {name}",
        lambda: ke.PGA(10).fit(X).explained_variance_ratio_,
        {
            "ktch + `PCA`": lambda: PCA(10).fit(ktch_gpa(X)).explained_variance_ratio_,
            **geomstats(bench, "TangentPCA(space, 10).fit(Z).explained_variance_ratio_", X),
        },
        close(5e-3),
    )


def numpy_regression(t: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Fitted shapes by L-BFGS with exact gradients and batched SVDs, for standardised t."""
    Z = baselines.preshapes(X)
    times = t[:, None, None]

    def unpack(flat: np.ndarray) -> tuple[np.ndarray, ...]:
        base, free = flat.reshape(2, *Z.shape[1:])
        size = np.linalg.norm(base)
        base = base / size
        return base, size, *split(base, free)

    def split(base: np.ndarray, v: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The horizontal part of v, and the B for which base @ B is the rest."""
        spread, cross = base.T @ base, base.T @ v
        rest = solve_sylvester(spread, spread, cross - cross.T) + np.trace(cross) * np.eye(
            len(cross)
        )
        return v - base @ rest, rest

    def path(base: np.ndarray, slope: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        speed = np.linalg.norm(slope)
        return np.cos(times * speed) * base + np.sin(times * speed) * slope / speed, speed

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        base, size, slope, rest = unpack(flat)
        fitted, speed = path(base, slope)
        U, _, Vt = np.linalg.svd(Z.swapaxes(1, 2) @ fitted)
        U[..., -1] *= np.linalg.det(U @ Vt)[:, None]
        aligned = Z @ (U @ Vt)
        cosine = np.einsum("nkm,nkm->n", aligned, fitted)[:, None, None]
        angle = np.arccos(np.minimum(cosine, 1))
        pull = (cosine * fitted - aligned) / np.sinc(angle / np.pi) / len(Z)
        c, s, unit = np.cos(t * speed), np.sin(t * speed), slope / speed
        on_base, on_unit = np.tensordot(c, pull, 1), np.tensordot(s, pull, 1) / speed
        on_speed = (t * c) @ np.tensordot(pull, unit) - (t * s) @ np.tensordot(pull, base)
        on_slope = on_unit + (on_speed - np.vdot(on_unit, unit)) * unit
        on_free, turn = split(base, on_slope)
        on_base -= slope @ turn.T + on_free @ rest.T
        on_base -= np.vdot(on_base, base) * base
        return float(np.mean(angle**2) / 2), np.ravel([on_base / size, on_free])

    start = np.ravel([Z[0], 1e-3 * Z[1]])
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 0, "gtol": 1e-8})
    base, _, slope, _ = unpack(found.x)
    return path(base, slope)[0]


def regression(bench: Bench) -> None:
    """geomstats fits this only with automatic differentiation, so the peer is written here."""
    X = baselines.simulate(200, 24)[0]
    t = np.linspace(-1, 1, 200)
    t /= t.std()
    X = ke.align(X, X[0]) + t[:, None, None] * ke.log_map(X[0], X[1])
    compare(
        bench,
        "`GeodesicRegression`, n=200, k=24",
        lambda: ke.GeodesicRegression().fit(t, X).predict(t),
        {"NumPy + SciPy L-BFGS": partial(numpy_regression, t, X)},
        same_shapes(1e-6),
    )


def numpy_mmd(X: np.ndarray, a: int, n_permutations: int) -> float:
    """The p-value of the kernel test, with all permutations in one matrix product."""
    K = baselines.gaussian_kernel(X, None)
    np.fill_diagonal(K, 0)
    b = len(X) - a
    first = np.tile(np.arange(len(X)) < a, (n_permutations + 1, 1)).astype(float)
    np.random.default_rng(0).permuted(first[1:], axis=1, out=first[1:])
    within = np.einsum("pn,pn->p", first @ K, first)
    between = first @ K.sum(axis=1) - within
    other = K.sum() - within - 2 * between
    mmd = within / (a * (a - 1)) + other / (b * (b - 1)) - 2 * between / (a * b)
    return float(np.mean(mmd >= mmd[0]))


def tests(bench: Bench) -> None:
    X = baselines.simulate(200, 24, separation=0)[0]
    A, B = X[:80], X[80:]
    methods = ("goodall", "hotelling", "james")
    compare(
        bench,
        "`two_sample_test`, all three mean tests, 99 permutations, n=200, k=24",
        lambda: [ke.two_sample_test(A, B, method, 99, 0).statistic for method in methods],
        r_shapes("r <- testmeanshapes(A, B, resamples = 99); c(r$G, r$H, r$J)", A=A, B=B),
        lambda ours, peer: np.allclose(ours, peer, rtol=0.01),
    )
    compare(
        bench,
        "`two_sample_test`, mmd, 9,999 permutations, n=200, k=24",
        lambda: ke.two_sample_test(A, B, "mmd", 9999, 0).pvalue,
        {"NumPy closed form": partial(numpy_mmd, X, 80, 9999)},
        close(0.03),
    )
    for method in ("welch", *methods):
        compare(
            bench,
            f"`two_sample_test`, {method}, 9,999 permutations, n=200, k=24",
            partial(ke.two_sample_test, A, B, method, 9999, 0),
            {"a limit of one second": lambda: Timing(1.0, None)},
            lambda ours, _: 0 < ours.pvalue <= 1,
            target=1,
        )


def run(bench: Bench) -> None:
    geometry(bench)
    if (guenons := bench.dataset("guenon_crania")) is not None:
        X = guenons["X"].astype(float)
        means(bench, "guenon_crania", X)
        modes(bench, "guenon_crania", X)
    modes(bench, "n=5000, k=10", baselines.simulate(5000, 10)[0])
    modes(bench, "n=100, k=2000", baselines.simulate(100, 2000)[0])
    regression(bench)
    tests(bench)
