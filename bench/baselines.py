"""The NumPy peers, blocked and on BLAS, and the simulated inputs."""

from itertools import combinations

import numpy as np
from scipy.linalg import helmert
from scipy.stats import special_ortho_group


def simulate(
    n: int, k: int, m: int = 3, n_classes: int = 2, separation: float = 2.8, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Gaussian classes around one shape, in random poses.

    The class means lie `separation` standard deviations apart, so two classes overlap by about
    8% at the default.
    """
    rng = np.random.default_rng(seed)
    offsets = rng.normal(size=(n_classes, k, m))
    offsets *= separation / np.linalg.norm(offsets[0] - offsets[1])
    y = rng.permutation(np.arange(n) % n_classes)
    X = rng.normal(size=(k, m)) + 0.1 * (offsets[y] + rng.normal(size=(n, k, m)))
    turns = special_ortho_group.rvs(m, size=n, random_state=rng)
    return rng.uniform(0.5, 2, (n, 1, 1)) * X @ turns + rng.normal(size=(n, 1, m)), y


def preshapes(X: np.ndarray) -> np.ndarray:
    Z = X - (np.full(X.shape[1], 1 / X.shape[1]) @ X)[:, None]
    Z *= np.einsum("nkm,nkm->n", Z, Z)[:, None, None] ** -0.5
    return Z


def invariants(X: np.ndarray) -> np.ndarray:
    """The explicit vectors ρ, by batched determinants."""
    n, k, m = X.shape
    Z = -helmert(k) @ preshapes(X)
    upper = np.triu_indices(k - 1, 1)
    choices = np.array(list(combinations(range(k - 1), m)), dtype=int).reshape(-1, m)
    rho = np.empty((n, k * (k - 1) // 2 + len(choices)))
    step = max(1, 100_000 // rho.shape[1])
    for first in range(0, n, step):
        block = Z[first : first + step]
        gram = block @ block.transpose(0, 2, 1)
        diagonal = np.einsum("nii->ni", gram) / np.sqrt(2)
        parts = [diagonal, gram[:, upper[0], upper[1]], np.linalg.det(block[:, choices])]
        np.concatenate(parts, axis=1, out=rho[first : first + step])
    return rho


def _inner_products(M: np.ndarray) -> np.ndarray:
    """½‖M‖² + det M, for M of shape (m, m, ...)."""
    if len(M) == 2:
        return 0.5 * ((M[0, 0] + M[1, 1]) ** 2 + (M[0, 1] - M[1, 0]) ** 2)
    if len(M) == 3:
        det = M[0, 0] * (M[1, 1] * M[2, 2] - M[1, 2] * M[2, 1])
        det += M[0, 1] * (M[1, 2] * M[2, 0] - M[1, 0] * M[2, 2])
        det += M[0, 2] * (M[1, 0] * M[2, 1] - M[1, 1] * M[2, 0])
    else:
        det = np.linalg.det(np.moveaxis(M, (0, 1), (-2, -1)))
    det += 0.5 * np.einsum("ab...,ab...->...", M, M)
    return det


def squared_distances(X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
    """‖Δρ‖² by the closed form: one GEMM a block, and half the blocks without Y."""
    Z = np.ascontiguousarray(preshapes(X).transpose(2, 0, 1))
    W = Z if Y is None else np.ascontiguousarray(preshapes(Y).transpose(2, 0, 1))
    m, n, k = Z.shape
    z_norm, w_norm = (_inner_products(np.einsum("ank,bnk->abn", A, A)) for A in (Z, W))
    out = np.empty((n, W.shape[1]))
    step = 192
    w_blocks = [W[:, j : j + step].reshape(-1, k).T for j in range(0, W.shape[1], step)]
    for i in range(0, n, step):
        z = Z[:, i : i + step].reshape(-1, k)
        for j in range(i if Y is None else 0, W.shape[1], step):
            M = (z @ w_blocks[j // step]).reshape(m, len(z) // m, m, -1).transpose(0, 2, 1, 3)
            block = _inner_products(M)
            block *= -2
            block += z_norm[i : i + step, None]
            block += w_norm[j : j + step]
            out[i : i + step, j : j + step] = block
            if Y is None and j > i:
                out[j : j + step, i : i + step] = block.T
    return out


def gaussian_kernel(X: np.ndarray, Y: np.ndarray | None, gamma: float | None = None) -> np.ndarray:
    """The closed-form kernel matrix. Without gamma it is "scale", which needs Y to be None."""
    K = squared_distances(X, Y)
    K *= -(gamma or 1 / K.mean())
    return np.exp(K, out=K)


def tangent_coordinates(X: np.ndarray) -> np.ndarray:
    """The k·m coordinates of each shape after three rounds of Procrustes alignment."""
    Z = preshapes(X)
    mean = Z[0]
    for _ in range(3):
        U, _, Vt = np.linalg.svd(Z.transpose(0, 2, 1) @ mean)
        U[:, :, -1] *= np.linalg.det(U @ Vt)[:, None]
        Z = Z @ (U @ Vt)
        mean = Z.mean(axis=0)
    return Z.reshape(len(Z), -1)
