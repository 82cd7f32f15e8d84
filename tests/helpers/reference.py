"""Independent NumPy versions of the mathematics, and generators of test shapes."""

from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import special_ortho_group


def helmert_preshapes(X):
    k = X.shape[1]
    H = np.array([[-1] * j + [j] + [0] * (k - j - 1) for j in range(1, k)], dtype=float)
    Z = (H / np.linalg.norm(H, axis=1, keepdims=True)) @ X
    return Z / np.linalg.norm(Z, axis=(1, 2), keepdims=True)


def invariants(X, allow_reflection=False):
    Z = helmert_preshapes(X)
    n, depth, m = Z.shape
    gram = Z @ Z.transpose(0, 2, 1)
    upper = np.triu_indices(depth, 1)
    parts = [np.einsum("nii->ni", gram) / np.sqrt(2), gram[:, upper[0], upper[1]]]
    if not allow_reflection and depth >= m:
        parts.append(np.linalg.det(Z[:, list(combinations(range(depth), m))]).reshape(n, -1))
    return np.hstack(parts)


def log_sizes(X):
    return np.log(np.linalg.norm(X - X.mean(axis=1, keepdims=True), axis=(1, 2)))


def squared_distances(
    X, Y, allow_reflection=False, size_weight=0.0, orientation_weight=0.0, up=None
):
    shape = cdist(invariants(X, allow_reflection), invariants(Y, allow_reflection), "sqeuclidean")
    Z, W = (helmert_preshapes(A)[..., slice(None) if up is None else [up]] for A in (X, Y))
    shape += orientation_weight * cdist(Z.reshape(len(Z), -1), W.reshape(len(W), -1), "sqeuclidean")
    return shape + size_weight * np.subtract.outer(log_sizes(X), log_sizes(Y)) ** 2


def kernel_matrix(X, Y, kernel="gaussian", gamma=1.0, degree=3, coef0=1.0, **options):
    if kernel in ("gaussian", "laplacian"):
        squared = squared_distances(X, Y, **options)
        return np.exp(-gamma * (squared if kernel == "gaussian" else np.sqrt(squared)))
    inner = invariants(X, **options) @ invariants(Y, **options).T
    return inner if kernel == "linear" else (inner + coef0) ** degree


def distances(X, Y, metric="riemannian", allow_reflection=False):
    if metric == "embedding":
        return np.sqrt(squared_distances(X, Y, allow_reflection))
    Z, W = helmert_preshapes(X)[:, None], helmert_preshapes(Y)[None]
    U, _, Vt = np.linalg.svd(W.swapaxes(-1, -2) @ Z)
    if not allow_reflection:
        U[..., -1] *= np.sign(np.linalg.det(U @ Vt))[..., None]
    aligned = W @ U @ Vt
    d = 2 * np.arctan2(*(np.linalg.norm(Z + s * aligned, axis=(2, 3)) for s in (-1, 1)))
    return {
        "riemannian": d,
        "full_procrustes": np.sin(np.minimum(d, np.pi / 2)),
        "partial_procrustes": 2 * np.sin(d / 2),
    }[metric]


def random_shapes(seed, n, k, m, spread=None):
    """Unrelated shapes, or with `spread` a cloud around one."""
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(n, k, m))
    return noise if spread is None else rng.normal(size=(k, m)) + spread * noise


def reposed(X, seed=0, resize=True):
    """The same shapes, each moved, turned and perhaps resized."""
    rng = np.random.default_rng(seed)
    n, _, m = X.shape
    turns = np.ones((n, 1, 1))
    if m > 1:
        turns = special_ortho_group.rvs(m, size=n, random_state=rng).reshape(n, m, m)
    scales = rng.uniform(0.2, 5, (n, 1, 1)) if resize else 1
    return scales * X @ turns + rng.normal(size=(n, 1, m))


def mirrored(X):
    return X * np.r_[-1, np.ones(X.shape[-1] - 1)]


def labelled_shapes(seed, n, n_classes=2, k=6, m=3, separation=0.1, spread=0.15):
    """Overlapping classes, in random order and pose."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) % n_classes)
    means = rng.normal(size=(k, m)) + separation * rng.normal(size=(n_classes, k, m))
    return reposed(means[y] + spread * rng.normal(size=(n, k, m)), seed), y


def measured_again(X, times, error=0.1, seed=0):
    """The specimens digitised in several rounds, with an error relative to their own spread."""
    spread = np.median(distances(X[:20], X[:20])) / np.sqrt(2 * X[0].size)
    sizes = np.exp(log_sizes(X))[:, None, None]
    noise = np.random.default_rng(seed).normal(size=(times, *X.shape))
    return reposed((X + error * spread * sizes * noise).reshape(-1, *X.shape[1:]), seed)


def video(seed, n_recordings, n_frames, k=8, m=2):
    """Frames of slow random motions, each from its own pose, and each frame's recording."""
    rng = np.random.default_rng(seed)
    starts = random_shapes(seed, n_recordings, k, m, spread=0.1)[:, None]
    steps = 0.005 * rng.normal(size=(n_recordings, n_frames, k, m))
    frames = (starts + steps.cumsum(axis=1)).reshape(-1, k, m)
    return frames, np.repeat(np.arange(n_recordings), n_frames)
