"""Batched NumPy geometry. It is faster than geomstats, ktch and R's shapes, so it is the peer."""

import numpy as np

from baselines import preshapes


def _inner(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    return np.einsum("...km,...km->...", A, B)[..., None, None]


def _complex(Z: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(Z).view(complex)[..., 0]


def centroid_size(X: np.ndarray) -> np.ndarray:
    centred = X - (np.full(X.shape[1], 1 / X.shape[1]) @ X)[:, None]
    return np.sqrt(_inner(centred, centred).ravel())


def turn(Z: np.ndarray, target: np.ndarray) -> np.ndarray:
    if Z.shape[2] == 2:
        z = _complex(Z)
        phase = np.einsum("...k,...k->...", z.conj(), _complex(target))
        return (z * (phase / np.abs(phase))[:, None])[..., None].view(float)
    U, _, Vt = np.linalg.svd(Z.swapaxes(1, 2) @ target)
    U[..., -1] *= np.linalg.det(U @ Vt)[:, None]
    return Z @ (U @ Vt)


def align(X: np.ndarray, target: np.ndarray) -> np.ndarray:
    return turn(preshapes(X), preshapes(target[None])[0])


def procrustes(X: np.ndarray, target: np.ndarray) -> np.ndarray:
    centre = target.mean(axis=0)
    Z = turn(preshapes(X), target - centre)
    return _inner(Z, target - centre) * Z + centre


def _cosines(M: np.ndarray) -> np.ndarray:
    singular = np.linalg.svd(M, compute_uv=False)
    return singular.sum(axis=-1) - 2 * singular[..., -1] * (np.linalg.det(M) < 0)


def distance(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    Z, W = preshapes(X), preshapes(Y)
    if X.shape[2] == 2:
        cosine = np.abs(np.einsum("nk,nk->n", _complex(Z).conj(), _complex(W)))
    else:
        cosine = _cosines(Z.swapaxes(1, 2) @ W)
    return np.arccos(np.minimum(cosine, 1))


def pairwise_distances(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    Z, W = preshapes(X), preshapes(Y)
    if X.shape[2] == 2:
        cosine = np.abs(_complex(Z).conj() @ _complex(W).T)
    else:
        cosine = _cosines(np.tensordot(Z, W, (1, 1)).transpose(0, 2, 1, 3))
    return np.arccos(np.minimum(cosine, 1, out=cosine), out=cosine)


def chords(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    W = preshapes(Y)
    differences = (turn(W, z) - z for z in preshapes(X))
    return np.sqrt([_inner(D, D).ravel() for D in differences])


def log_preshapes(base: np.ndarray, Z: np.ndarray) -> np.ndarray:
    Z = turn(Z, base)
    cosine = _inner(Z, base)
    return (Z - cosine * base) / np.sinc(np.arccos(np.minimum(cosine, 1)) / np.pi)


def log_map(x: np.ndarray, X: np.ndarray) -> np.ndarray:
    return log_preshapes(preshapes(x[None])[0], preshapes(X))


def exp_map(x: np.ndarray, V: np.ndarray) -> np.ndarray:
    """It trusts that V is horizontal; ours makes it so."""
    angle = np.sqrt(_inner(V, V))
    return np.cos(angle) * preshapes(x[None]) + np.sinc(angle / np.pi) * V


def geodesic(x: np.ndarray, y: np.ndarray, t: np.ndarray) -> np.ndarray:
    return exp_map(x, t[:, None, None] * log_map(x, y[None]))


def parallel_transport(V: np.ndarray, x: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Two Runge–Kutta steps along each path, to ends that already face x."""
    base, U = preshapes(x[None]), log_map(x, Y)
    angle = np.sqrt(_inner(U, U))

    def slope(t: float, W: np.ndarray) -> np.ndarray:
        c = np.cos(t * angle) * base + t * np.sinc(t * angle / np.pi) * U
        velocity = np.cos(t * angle) * U - angle * np.sin(t * angle) * base
        values, Q = np.linalg.eigh(c.swapaxes(1, 2) @ c)
        B = Q.swapaxes(1, 2) @ (W.swapaxes(1, 2) @ velocity) @ Q
        A = (B - B.swapaxes(1, 2)) / np.maximum(values[:, None] + values[..., None], 1e-12)
        return c @ (Q @ A @ Q.swapaxes(1, 2)) - _inner(velocity, W) * c

    for t in (0, 0.5):
        a = slope(t, V)
        b = slope(t + 0.25, V + a / 4)
        c = slope(t + 0.25, V + b / 4)
        V = V + (a + 2 * b + 2 * c + slope(t + 0.5, V + c / 2)) / 12
    return V


def mean_and_logs(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    Z = preshapes(X)
    mean = Z[0]
    for _ in range(200):
        logs = log_preshapes(mean, Z)
        step = logs.mean(axis=0)
        if np.linalg.norm(step) < 1e-10:
            break
        mean = exp_map(mean, step)[0]
    return mean, logs.reshape(len(X), -1)


def gpa(X: np.ndarray) -> np.ndarray:
    Z = preshapes(X)
    mean = Z[0]
    for _ in range(200):
        Z, old = turn(Z, mean), mean
        mean = np.tensordot(_inner(Z, mean).ravel(), Z, 1)
        mean /= np.linalg.norm(mean)
        if np.linalg.norm(mean - old) < 1e-10:
            break
    return Z


def _splits(n: int, a: int, n_permutations: int) -> np.ndarray:
    """A row of indicators for the observed first sample, and one for each permutation."""
    first = np.tile(np.arange(n) < a, (n_permutations + 1, 1)).astype(float)
    np.random.default_rng(0).permuted(first[1:], axis=1, out=first[1:])
    return first


def goodall(X: np.ndarray, a: int, n_permutations: int) -> float:
    """The p-value, with all permutations in one matrix product."""
    between = np.square(_splits(len(X), a, n_permutations) @ mean_and_logs(X)[1]).sum(axis=1)
    return float(np.mean(between >= between[0]))


def welch(X: np.ndarray, a: int, n_permutations: int) -> float:
    logs, first, b = mean_and_logs(X)[1], _splits(len(X), a, n_permutations), len(X) - a
    sums, squares = np.square(first @ logs).sum(axis=1), np.square(logs).sum(axis=1)
    own = first @ squares
    variance = (own - sums / a) / (a * (a - 1)) + (squares.sum() - own - sums / b) / (b * (b - 1))
    return float(np.mean(sums / variance >= sums[0] / variance[0]))
