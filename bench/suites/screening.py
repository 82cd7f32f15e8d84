"""The imputer and the data checks."""

from functools import partial

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.impute import KNNImputer

import baselines
import kendall_ext as ke
from harness import Bench, close


def numpy_impute(mean: np.ndarray, X: np.ndarray) -> np.ndarray:
    """3-D splines by the bending energy matrix: one batched solve for each number of gaps."""
    k = len(mean)
    affine = np.c_[np.ones(k), mean]
    system = np.block([[-cdist(mean, mean), affine], [affine.T, np.zeros((4, 4))]])
    energy = np.linalg.inv(system)[:k, :k]
    missing = np.isnan(X[..., 0])
    out = np.where(missing[..., None], 0, X)
    counts = missing.sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        rows = np.flatnonzero(counts == count)
        gaps = missing[rows].nonzero()[1].reshape(-1, count)
        block = energy[gaps[:, :, None], gaps[:, None, :]]
        out[rows[:, None], gaps] = -np.linalg.solve(block, energy[gaps] @ out[rows])
    return out


def numpy_regression(examples: np.ndarray, X: np.ndarray, n_neighbors: int = 100) -> np.ndarray:
    """Our regression in 3-D, in blocks of specimens, with masks for their gaps."""
    E = baselines.preshapes(examples)
    n, k, _ = E.shape
    columns = E.transpose(1, 2, 0).reshape(k, -1)
    moments = np.einsum("nkp,nkq->kpqn", E, E).reshape(k, -1)

    def embedded(M: np.ndarray) -> np.ndarray:
        det = np.einsum("bpn,bpn->bn", M[:, 0], np.cross(M[:, 1], M[:, 2], axis=1))
        return np.einsum("bpqn,bpqn->bn", M, M) / 2 + det

    out = []
    for block in np.array_split(X, -(-len(X) // 16)):
        b, seen = len(block), ~np.isnan(block[..., :1])
        count = seen.sum(axis=1, keepdims=True)
        centre = np.nansum(block, axis=1, keepdims=True) / count
        Z = np.where(seen, block - centre, 0)
        size = np.linalg.norm(Z, axis=(1, 2), keepdims=True)
        Z /= size
        means = (seen[..., 0] @ columns).reshape(b, 3, n) / count
        S = (seen[..., 0] @ moments).reshape(b, 3, 3, n)
        S -= (count * means)[:, None] * means[:, :, None]
        squares = np.einsum("bppn->bn", S)[:, None, None]
        M = (Z.transpose(0, 2, 1).reshape(-1, k) @ columns).reshape(b, 3, 3, n) / np.sqrt(squares)
        distances = embedded(S / squares) - 2 * embedded(M)
        near = np.argpartition(distances, min(n_neighbors, n) - 1)[:, :n_neighbors]
        at = np.arange(b)[:, None]
        u, _, vt = np.linalg.svd(M[at, :, :, near].transpose(0, 1, 3, 2))
        u[..., -1] *= np.linalg.det(u @ vt)[..., None]
        turns = u @ vt / np.sqrt(squares[at, :, :, near])
        rows = ((E[near] - means[at, :, near][:, :, None]) @ turns - Z[:, None]).reshape(
            b, -1, 3 * k
        )
        mask = np.repeat(seen, 3, axis=2).reshape(b, 1, -1)
        weights = 1 / np.sum(rows**2 * mask, axis=2, keepdims=True)
        mean = np.sum(weights * rows, axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
        rows = np.sqrt(weights) * (rows - mean)
        A = rows * mask
        system = A.transpose(0, 2, 1) @ A
        trace, norm = np.einsum("bii->b", system), np.einsum("bij,bij->b", system, system)
        p, error = 3 * count.ravel() - 7, norm + trace**2
        rest = np.maximum((near.shape[1] + 1) * (norm - trace**2 / p) - error, 1e-9)
        system += np.clip(error / rest * trace / p, 0.2, 3)[:, None, None] * np.eye(3 * k)
        slopes = np.linalg.solve(system, (mean * mask).transpose(0, 2, 1))
        fitted = (mean - (A @ slopes).transpose(0, 2, 1) @ rows).reshape(b, k, 3)
        out.append(np.where(seen, block, centre + size * fitted))
    return np.concatenate(out)


def regression(bench: Bench, n_examples: int, n: int = 2000, k: int = 21) -> None:
    X = baselines.simulate(n_examples + n, k)[0]
    examples, gappy = X[n:], X[:n].copy()
    gaps = np.random.default_rng(0).random((n, k)).argsort(axis=1)[:, :4]
    gappy[np.arange(n)[:, None], gaps] = np.nan
    work = f"`LandmarkImputer`, regression on {n_examples} specimens, n={n}, k={k}, 4 missing"

    def ours() -> np.ndarray:
        return ke.LandmarkImputer().fit(examples).transform(gappy)

    peer = partial(numpy_regression, examples, gappy)
    bench.compare(work, ours, {"NumPy, batched": peer}, target=3, agree=close(1e-6))
    # KNNImputer is a cheaper estimate. It needs superimposed shapes, and gets them for nothing.
    gpa = ke.GPA().fit(examples)
    seen = ~np.isnan(gappy[..., :1])
    Z, W = (A - np.mean(A, axis=1, keepdims=True, where=seen) for A in (X[:n], gpa.mean_ * seen))
    u, _, vt = np.linalg.svd((Z * seen).transpose(0, 2, 1) @ W)
    scale = np.linalg.norm(W * seen, axis=(1, 2)) / np.linalg.norm(Z * seen, axis=(1, 2))
    placed = scale[:, None, None] * Z @ u @ vt + gpa.mean_ - W
    rows = np.where(seen, placed, np.nan).reshape(n, -1)
    aligned = gpa.transform(examples).reshape(n_examples, -1)
    bench.compare(
        work,
        ours,
        {"`KNNImputer`, already superimposed": lambda: KNNImputer().fit(aligned).transform(rows)},
        target=3,
        agree=lambda filled, peer: (
            ke.distance(filled, X[:n]).mean() <= ke.distance(peer.reshape(n, k, 3), X[:n]).mean()
        ),
    )


def numpy_mirrored(X: np.ndarray) -> np.ndarray:
    """The checks' main cost alone: each specimen's nearest of 200, and its handedness there.

    It searches by ‖ZᵀW‖, which is cheaper than the Riemannian distance that the checks use.
    """
    Z = baselines.preshapes(X)
    k = Z.shape[1]
    columns = Z[:200].transpose(1, 2, 0).reshape(k, -1)
    squares = np.sum((Z[:200].transpose(0, 2, 1) @ Z[:200]) ** 2, axis=(1, 2))
    nearest = []
    for block in np.array_split(Z, -(-len(Z) // 256)):
        M = (block.transpose(0, 2, 1).reshape(-1, k) @ columns).reshape(len(block), 9, 200)
        nearest.append((2 * np.einsum("ijk,ijk->ik", M, M) - squares).argmax(axis=1))
    return np.flatnonzero(np.linalg.det(Z.transpose(0, 2, 1) @ Z[np.concatenate(nearest)]) < 0)


def our_mirrored(X: np.ndarray) -> list[int]:
    return [finding.index for finding in ke.check_landmarks(X).of_kind("mirrored")]


def run(bench: Bench) -> None:
    for n, k in [(100, 25), (10000, 25), (2000, 200)]:
        X = baselines.simulate(n, k)[0]
        imputer = ke.LandmarkImputer(method="spline").fit(X)
        X[np.random.default_rng(0).random((n, k)) < 0.1] = np.nan
        bench.compare(
            f"`LandmarkImputer.transform`, spline, n={n}, k={k}, 10% missing",
            partial(imputer.transform, X),
            {"NumPy, batched solves": partial(numpy_impute, imputer.mean_, X)},
            target=3,
            agree=close(1e-8),
        )
    for n_examples in (200, 2000):
        regression(bench, n_examples)
    X = baselines.simulate(20000, 25)[0]
    X[200::50, :, 0] *= -1
    bench.compare(
        "`check_landmarks`, n=20000, k=25",
        partial(our_mirrored, X),
        {"NumPy, the search for mirror images alone": partial(numpy_mirrored, X)},
        target=2,
        agree=np.array_equal,
    )
