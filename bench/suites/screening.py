"""The imputer and the data checks."""

from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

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
        imputer = ke.LandmarkImputer().fit(X)
        X[np.random.default_rng(0).random((n, k)) < 0.1] = np.nan
        bench.compare(
            f"`LandmarkImputer.transform`, n={n}, k={k}, 10% missing",
            partial(imputer.transform, X),
            {"NumPy, batched solves": partial(numpy_impute, imputer.mean_, X)},
            target=3,
            agree=close(1e-8),
        )
    X = baselines.simulate(20000, 25)[0]
    X[200::50, :, 0] *= -1
    bench.compare(
        "`check_landmarks`, n=20000, k=25",
        partial(our_mirrored, X),
        {"NumPy, the search for mirror images alone": partial(numpy_mirrored, X)},
        target=2,
        agree=np.array_equal,
    )
