"""Kernel ridge, the discriminant, kernel PCA and kernel k-means, fitted and applied."""

from functools import partial

import numpy as np
from scipy.linalg import eigh
from sklearn.cluster import KMeans
from sklearn.covariance import LedoitWolf
from sklearn.decomposition import KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_ridge import KernelRidge
from sklearn.pipeline import make_pipeline

import baselines
import kendall_ext as ke
from harness import Bench, close

GAMMA = 20.0
ON_MATRIX = "on the NumPy closed form"


def split(n: int, n_classes: int = 2) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Training shapes and labels, and a quarter as many new ones."""
    X, y = baselines.simulate(n + n // 4, 25, n_classes=n_classes, separation=5)
    return X[:n], y[:n], X[n:], y[n:]


def ridge(bench: Bench, n: int) -> None:
    X, y, new, _ = split(n)
    ours = ke.ShapeKernelRidge(alpha=0.1, gamma=GAMMA, fit_intercept=False, tol=0)

    def peer() -> np.ndarray:
        model = KernelRidge(alpha=0.1, kernel="precomputed")
        model.fit(baselines.gaussian_kernel(X, None, GAMMA), y)
        return model.predict(baselines.gaussian_kernel(new, X, GAMMA))

    bench.compare(
        f"`ShapeKernelRidge`, fit and predict, n={n}",
        lambda: ours.fit(X, y).predict(new),
        {f"`KernelRidge` {ON_MATRIX}": peer},
        target=3,
        agree=close(1e-8),
    )


def numpy_discriminant(X: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Leave-one-out tuning from one eigendecomposition for each γ, and then LDA."""
    squared = baselines.squared_distances(X)
    Y = np.eye(y.max() + 1)[y]
    Y = (Y - Y.mean(axis=0))[:, 1:]
    fits = []
    for gamma in np.array([0.02, 0.15, 1]) / squared.mean():
        K = np.exp(-gamma * squared)
        alphas = (1 - K.mean()) * np.logspace(3, -5, 17)
        values, U = eigh(K, overwrite_a=True, check_finite=False, driver="evd")
        inverses, products = 1 / np.add.outer(alphas, values), U.T @ Y
        for inverse, diagonal in zip(inverses, inverses @ np.square(U).T, strict=True):
            dual = U @ (inverse[:, None] * products)
            residuals = dual / diagonal[:, None]
            fits.append((np.square(residuals).sum(), gamma, dual, Y - residuals))
    _, gamma, dual, held_out = min(fits, key=lambda fit: fit[0])
    lda = LinearDiscriminantAnalysis().fit(held_out, y)
    return lda.predict(baselines.gaussian_kernel(new, X, gamma) @ dual)


def discriminant(bench: Bench, n: int) -> None:
    X, y, new, truth = split(n, n_classes=4)
    bench.compare(
        f"`ShapeDiscriminant`, tune, fit and predict, n={n}",
        lambda: ke.ShapeDiscriminant().fit(X, y).predict(new),
        {f"`eigh` and LDA {ON_MATRIX}": partial(numpy_discriminant, X, y, new)},
        target=3,
        agree=lambda ours, peer: np.sum(ours != truth) <= np.sum(peer != truth) + 2 + n / 400,
    )


def tuned_fit(bench: Bench, name: str) -> None:
    """The whole default fit, against one solve on a ready matrix. bench/accuracy.py judges it."""
    work = f"`ShapeDiscriminant.fit`, all tuning, {name}"
    if not bench.wants(work) or (data := bench.dataset(name)) is None:
        return
    X, y = data["X"], np.unique(data["y"], return_inverse=True)[1]
    K, indicators = ke.kernel_matrix(X), np.eye(y.max() + 1)[y]
    bench.compare(
        work,
        lambda: ke.ShapeDiscriminant().fit(X, y),
        {"one `KernelRidge` solve": lambda: KernelRidge(kernel="precomputed").fit(K, indicators)},
        target=2,
        agree=lambda ours, peer: ours.score(X, y) >= np.mean(peer.predict(K).argmax(1) == y) - 0.01,
    )


def leave_one_out(bench: Bench) -> None:
    work = "`leave_one_out(ShapeDiscriminant())`, bluegill"
    if not bench.wants(work) or (data := bench.dataset("bluegill")) is None:
        return
    X, y = data["X"], data["y"]
    bench.compare(
        work,
        lambda: ke.leave_one_out(ke.ShapeDiscriminant(), X, y),
        # A pipeline has no shortcut.
        {"n refits": lambda: ke.leave_one_out(make_pipeline(ke.ShapeDiscriminant()), X, y)},
        target=5,
        agree=np.array_equal,
    )


def typicality(bench: Bench, n: int) -> None:
    work = f"`ShapeDiscriminant.typicality`, {n // 4} shapes, n={n}"
    if not bench.wants(work):
        return
    X, y, new, _ = split(n, n_classes=4)
    new[::2] *= [1, 1, -1]
    ours = ke.ShapeDiscriminant().fit(X, y)
    tangent = ke.TangentSpace().fit(X)
    known = tangent.transform(X)
    means = np.array([known[y == label].mean(axis=0) for label in range(4)])
    within = known - means[y]
    spread = LedoitWolf(assume_centered=True).fit(within[::2])
    ranked = np.sort(spread.mahalanobis(within[1::2]))

    def peer() -> np.ndarray:
        points = tangent.transform(new)
        nearest = np.min([spread.mahalanobis(points - mean) for mean in means], axis=0)
        return 1 - np.searchsorted(ranked, nearest) / (len(ranked) + 1)

    bench.compare(
        work,
        lambda: ours.typicality(new),
        {"`TangentSpace` and `LedoitWolf.mahalanobis`": peer},
        target=3,
        agree=lambda ours, peer: abs(np.mean(ours < 0.05) - np.mean(peer < 0.05)) < 0.1,
    )


def gaps(bench: Bench, n: int) -> None:
    """Every shape lacks its own 5 of 25 landmarks, so a peer must refit for each one."""
    X, y, new, truth = split(n, n_classes=4)
    new, truth = new[:20], truth[:20]
    visible = np.random.default_rng(0).random((20, 25)).argsort(axis=1) >= 5
    gappy = np.where(visible[..., None], new, np.nan)
    cases = list(zip(new, visible, strict=True))

    def refits() -> list[int]:
        return [numpy_discriminant(X[:, kept], y, x[None, kept])[0] for x, kept in cases]

    def searches() -> list[int]:
        rows = [baselines.squared_distances(x[None, kept], X[:, kept]) for x, kept in cases]
        return [np.bincount(y[np.argpartition(row[0], 5)[:5]]).argmax() for row in rows]

    for model, peer, name in [
        (ke.ShapeDiscriminant(), refits, f"a refit for each, {ON_MATRIX}"),
        (ke.ShapeKNeighborsClassifier(metric="embedding"), searches, f"a search {ON_MATRIX}"),
    ]:
        work = f"`{type(model).__name__}.predict`, 20 shapes with their own gaps, n={n}"
        if bench.wants(work) and (peer is searches or n <= 1000):
            bench.compare(
                work,
                partial(model.fit(X, y).predict, gappy),
                {name: peer},
                target=3,
                agree=lambda ours, peer: np.sum(ours != truth) <= np.sum(peer != truth) + 2,
            )


def pca(bench: Bench, n: int) -> None:
    X = split(n)[0]

    def peer(solver: str) -> np.ndarray:
        model = KernelPCA(10, kernel="precomputed", eigen_solver=solver, copy_X=False)
        return model.fit_transform(baselines.gaussian_kernel(X, None, GAMMA))

    solvers = ["arpack", "dense"] if n <= 1000 else ["arpack"]
    bench.compare(
        f"`ShapeKernelPCA`, 10 components, n={n}",
        lambda: ke.ShapeKernelPCA(10, gamma=GAMMA).fit_transform(X),
        {f"`KernelPCA`, {solver}, {ON_MATRIX}": partial(peer, solver) for solver in solvers},
        target=4,
        agree=close(1e-7),
    )


def numpy_kmeans(X: np.ndarray, n_clusters: int, gamma: float = GAMMA) -> float:
    """Ten restarts of Lloyd's algorithm from k-means++ seeds; only moved shapes cost a row."""
    K = baselines.gaussian_kernel(X, None, gamma)
    n, rng, one_hot = len(K), np.random.default_rng(0), np.eye(n_clusters)
    best = np.inf
    for _ in range(10):
        seeds = [rng.integers(n)]
        while len(seeds) < n_clusters:
            far = np.maximum(1 - K[seeds].max(axis=0), 0)
            trials = rng.choice(n, 4, p=far / far.sum())
            seeds.append(trials[np.minimum(far, 1 - K[trials]).sum(axis=1).argmin()])
        labels = K[seeds].argmax(axis=0)
        sums = one_hot[labels].T @ K
        while True:
            counts = np.maximum(np.bincount(labels, minlength=n_clusters), 1)
            norms = np.bincount(labels, sums[labels, np.arange(n)], n_clusters) / counts**2
            nearest = (norms[:, None] - sums * (2 / counts)[:, None]).argmin(axis=0)
            moved = np.flatnonzero(nearest != labels)
            if len(moved) == 0:
                break
            sums += (one_hot[nearest[moved]] - one_hot[labels[moved]]).T @ K[moved]
            labels = nearest
        best = min(best, n - counts @ norms)
    return best


def factored_kmeans(X: np.ndarray, n_clusters: int) -> float:
    factor = np.linalg.cholesky(baselines.gaussian_kernel(X, None, GAMMA))
    return KMeans(n_clusters, n_init=10, random_state=0).fit(factor).inertia_


def kmeans(bench: Bench, n: int) -> None:
    X = split(n, n_classes=8)[0]
    peers = {f"Lloyd's algorithm {ON_MATRIX}": partial(numpy_kmeans, X, 8)}
    if n <= 1000:
        peers["`KMeans` on a Cholesky factor"] = partial(factored_kmeans, X, 8)
    bench.compare(
        f"`ShapeKernelKMeans`, 8 clusters, 10 restarts, n={n}",
        lambda: ke.ShapeKernelKMeans(8, gamma=GAMMA).fit(X).inertia_,
        peers,
        target=3,
        agree=lambda ours, peer: ours <= 1.01 * peer,
    )


def run(bench: Bench) -> None:
    for rows in (ridge, discriminant, typicality, gaps, pca, kmeans):
        for n in (200, 1000, 4000):
            rows(bench, n)
    pca(bench, 10_000)
    for name in ("fly_wings", "grape_leaves", "sign_hands"):
        tuned_fit(bench, name)
    leave_one_out(bench)
