"""The jobs for functions and Riemannian statistics."""

from collections.abc import Iterator
from functools import partial
from math import comb

import numpy as np
from sklearn.decomposition import PCA

import baselines
import kendall_ext as ke
from harness import close
from suites.kernels import mdtraj_distances
from suites.statistics import numpy_mmd, numpy_regression, same_shapes
from sweep import numpy_geometry as peer
from sweep.jobs import Job, Pair, Sample, on


def _pairwise(s: Sample) -> Iterator[Job]:
    width = min(s.n, 1000 if s.n <= 1000 and s.m < 4 else 200)
    yield Job(
        "`kernel_matrix`",
        "NumPy closed form",
        s.kernel(width),
        on(
            s,
            lambda X: ke.kernel_matrix(X, X[:width], gamma=s.gamma),
            lambda X: baselines.gaussian_kernel(X, X[:width], s.gamma),
        ),
    )
    few = min(width, 1000 if s.m < 4 else 20_000_000 // (100 * s.n))
    name, distances = (
        ("MDTraj", mdtraj_distances) if s.m == 3 else ("NumPy", peer.pairwise_distances)
    )
    cost = s.kernel(few) + s.n * few * (100 if s.m < 4 else 5000)

    calls = on(s, lambda X: ke.pairwise_distances(X[:few], X), lambda X: distances(X[:few], X))
    yield Job("`pairwise_distances`", name, cost, calls, close(0.02 if s.m == 3 else 1e-6))

    def near_copies() -> Pair:
        """Cosines keep no digit of these distances, so the peer must align and subtract."""
        X = s.X[0] + 1e-7 * s.X
        return partial(ke.pairwise_distances, X[:20], X), partial(peer.chords, X[:20], X)

    yield Job(
        "`pairwise_distances`, near copies", "NumPy", 20 * s.alignment, near_copies, close(1e-11)
    )


def _geometry(s: Sample) -> Iterator[Job]:
    for name, cost, ours, theirs in [
        ("centroid_size", s.one_pass, ke.centroid_size, peer.centroid_size),
        ("preshape", s.one_pass, ke.preshape, baselines.preshapes),
        ("invariants", 100.0 * s.m * s.n * comb(s.k + 1, s.m), ke.invariants, baselines.invariants),
    ]:
        yield Job(f"`{name}`", "NumPy", cost, on(s, ours, theirs))
    times = np.linspace(0, 1, s.n)
    for name, call in [
        ("distance", lambda module, X: module.distance(X[1:], X[:-1])),
        ("align", lambda module, X: module.align(X, X[0])),
        ("log_map", lambda module, X: module.log_map(X[0], X)),
        ("geodesic", lambda module, X: module.geodesic(X[0], X[1], times)),
    ]:
        yield Job(f"`{name}`", "NumPy", s.alignment, on(s, partial(call, ke), partial(call, peer)))
    fits = on(s, lambda X: ke.procrustes(X, X[0]).aligned, lambda X: peer.procrustes(X, X[0]))
    yield Job("`procrustes`", "NumPy", s.alignment, fits)

    def exponentials() -> Pair:
        V = ke.log_map(s.X[0], s.X)
        return partial(ke.exp_map, s.X[0], V), partial(peer.exp_map, s.X[0], V)

    def transports() -> Pair:
        arguments = ke.log_map(s.X[0], s.X)[::-1].copy(), s.X[0], ke.align(s.X, s.X[0])
        return partial(ke.parallel_transport, *arguments), partial(
            peer.parallel_transport, *arguments
        )

    yield Job("`exp_map`", "NumPy", s.alignment, exponentials)
    if s.k > s.m + 1:  # Otherwise paths come close to singular shapes, and two steps are too few.
        yield Job("`parallel_transport`", "NumPy", 12 * s.alignment, transports, close(1e-3))


def _statistics(s: Sample) -> Iterator[Job]:
    mean = 6 * s.alignment
    calls = on(s, ke.frechet_mean, lambda X: peer.mean_and_logs(X)[0])
    yield Job("`frechet_mean`", "NumPy", mean, calls, same_shapes(1e-7))
    yield Job("`GPA`", "NumPy", mean, on(s, ke.GPA().fit_transform, peer.gpa), close(1e-4))
    calls = on(s, ke.TangentSpace().fit_transform, lambda X: peer.mean_and_logs(X)[1])
    yield Job("`TangentSpace`", "NumPy", mean, calls, close(1e-4))

    def pca(X: np.ndarray) -> np.ndarray:
        return (
            PCA(3, svd_solver="full" if s.n < 500 else "auto")
            .fit(peer.mean_and_logs(X)[1])
            .explained_variance_ratio_
        )

    calls = on(s, lambda X: ke.PGA(3).fit(X).explained_variance_ratio_, pca)
    yield Job("`PGA`", "NumPy + `PCA`", mean, calls, close(1e-3))
    yield Job("`PGA`, exact", "", 8 * mean, on(s, ke.PGA(2, method="exact").fit, None))

    def regressions() -> Pair:
        t = (s.y - s.y.mean()) / s.y.std()
        ours = ke.GeodesicRegression()
        return lambda: ours.fit(t, s.X).predict(t), partial(numpy_regression, t, s.X)

    if s.k > s.m:
        yield Job("`GeodesicRegression`", "SciPy L-BFGS", 5 * mean, regressions, same_shapes(1e-5))
    half = s.n // 2
    for method, cost, test in [
        ("welch", mean + 3e4 * s.n, peer.welch),
        ("goodall", mean + 3e4 * s.n, peer.goodall),
        ("mmd", s.kernel(s.n) + 30 * s.n**2, numpy_mmd),
        ("hotelling", mean + 1e3 * s.n * min(s.n, s.k * s.m), None),
        ("james", mean + 1e2 * s.n * min(s.n, s.k * s.m) ** 2, None),
    ]:

        def ours(X: np.ndarray, method: str = method) -> float:
            return ke.two_sample_test(X[:half], X[half:], method, 999, 0).pvalue

        calls = on(s, ours, test and partial(test, a=half, n_permutations=999))
        yield Job(f"`two_sample_test`, {method}", "NumPy", cost, calls, close(0.09))


def jobs(sample: Sample) -> Iterator[Job]:
    for part in (_pairwise, _geometry, _statistics):
        yield from part(sample)
