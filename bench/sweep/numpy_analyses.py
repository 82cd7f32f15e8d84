"""Batched NumPy linear models, covariation and sliding: faster peers than geomorph.

Each test returns its statistic and its p-value.
"""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial import KDTree

from baselines import preshapes
from sweep.numpy_geometry import gpa, mean_and_logs, turn

N_PERMUTATIONS = 999
_BATCHES = 20  # Of permutations, which bounds the memory.

Test = tuple[float, float]


def _orders(n: int) -> np.ndarray:
    """The identity, and then the permutations."""
    orders = np.tile(np.arange(n), (N_PERMUTATIONS + 1, 1))
    np.random.default_rng(0).permuted(orders[1:], axis=1, out=orders[1:])
    return orders


def _test(statistics: np.ndarray) -> Test:
    return float(statistics[0]), float(np.mean(statistics >= statistics[0]))


def _scores(X: np.ndarray) -> np.ndarray:
    """Tangent coordinates, in no more columns than there are specimens."""
    logs = mean_and_logs(X)[1]
    return np.linalg.qr(logs.T, mode="r").T if logs.shape[1] > len(logs) else logs


def anova(X: np.ndarray, terms: np.ndarray, covariance: np.ndarray | None = None) -> list[Test]:
    """F for each column of `terms` after all the others, by permuting the others' residuals."""
    n, Y = len(X), _scores(X)
    design = np.c_[np.ones(n), terms]
    if covariance is not None:
        factor = np.linalg.cholesky(covariance)
        design, Y = (solve_triangular(factor, part, lower=True) for part in (design, Y))
    tests, orders = [], _orders(n)
    for term in range(1, design.shape[1]):
        Q = np.linalg.qr(np.c_[np.delete(design, term, axis=1), design[:, term]])[0]
        residuals = Y - Q[:, :-1] @ (Q[:, :-1].T @ Y)
        fits = np.square(Q.T[:, orders].reshape(-1, n) @ residuals).sum(axis=1)
        fits = fits.reshape(Q.shape[1], -1)
        error = (np.square(residuals).sum() - fits.sum(axis=0)) / (n - Q.shape[1])
        tests.append(_test(fits[-1] / error))
    return tests


def modularity(X: np.ndarray, part: np.ndarray) -> Test:
    """The covariance ratio of two modules, from one table of squared covariances."""
    _, k, m = X.shape
    logs = mean_and_logs(X)[1]
    squares = np.square(logs.T @ logs)
    np.fill_diagonal(squares, 0)
    table = squares.reshape(k, m, k, m).sum(axis=(1, 3))
    first = part[_orders(k)].astype(float)
    sums = first @ table
    within, between = (sums * first).sum(axis=1), (sums * (1 - first)).sum(axis=1)
    ratio = np.sqrt(between / np.sqrt(within * (table.sum() - within - 2 * between)))
    return float(ratio[0]), _test(-ratio)[1]


def integration(X: np.ndarray, Y: np.ndarray) -> Test:
    """The correlation of the first pair of PLS axes."""
    A, B = _scores(X), _scores(Y)
    correlations = []
    for orders in np.array_split(_orders(len(A)), _BATCHES):
        shuffled = B[orders]
        cross = A.T @ shuffled
        right = np.linalg.eigh(cross.swapaxes(1, 2) @ cross)[1][..., -1:]
        s, t = (cross @ right)[..., 0] @ A.T, (shuffled @ right)[..., 0]
        correlations += [(s * t).sum(axis=1) / np.sqrt((s * s).sum(axis=1) * (t * t).sum(axis=1))]
    return _test(np.concatenate(correlations))


def phylogenetic_signal(X: np.ndarray, covariance: np.ndarray) -> Test:
    """Adams's K, from the Gram matrix of the shapes."""
    n, Y, inverse = len(X), mean_and_logs(X)[1], np.linalg.inv(covariance)
    gram, total = Y @ Y.T, inverse.sum()
    weights = inverse.sum(axis=0) / total
    inverse -= total * np.outer(weights, weights)
    orders = _orders(n)
    roots = weights[orders]
    spread = np.trace(gram) + n * ((roots @ gram) * roots).sum(axis=1)
    evolved = [np.vdot(inverse.take(order, 0).take(order, 1), gram) for order in orders]
    return _test(spread / evolved * (n - 1) / (np.trace(covariance) - n / total))


def ancestors(X: np.ndarray, covariance: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """The shapes at the inner nodes, whose covariances with the tips are `shared`."""
    mean, Y = mean_and_logs(X)
    solved = np.linalg.solve(covariance, np.c_[np.ones(len(Y)), Y])
    root = solved[:, 1:].sum(axis=0) / solved[:, 0].sum()
    return mean + (root + shared @ (solved[:, 1:] - solved[:, :1] * root)).reshape(-1, *mean.shape)


def _bending_energy(shape: np.ndarray) -> np.ndarray:
    k, m = shape.shape
    r = np.linalg.norm(shape[:, None] - shape, axis=2)
    kernel = r**2 * np.log(r + (r == 0)) if m == 2 else -r
    affine = np.c_[np.ones(k), shape]
    return np.linalg.inv(np.block([[kernel, affine], [affine.T, np.zeros((m + 1, m + 1))]]))[:k, :k]


def slide(X: np.ndarray, sliders: np.ndarray) -> np.ndarray:
    """Nine passes along tangents, as geomorph makes. Rows of three are sliders on curves."""
    Z, on_curves = gpa(X), sliders.ndim == 2
    moving = sliders[:, 1] if on_curves else sliders
    for _ in range(9):
        mean = Z.mean(axis=0)
        if on_curves:
            tangents = (Z[:, sliders[:, 2]] - Z[:, sliders[:, 0]])[:, :, None]
        else:
            near = Z[:, KDTree(mean).query(mean[moving], 6)[1]]
            near -= near.mean(axis=2, keepdims=True)
            tangents = np.linalg.eigh(near.swapaxes(2, 3) @ near)[1][..., 1:].swapaxes(2, 3)
        rows = np.repeat(moving, tangents.shape[2])
        T, energy = tangents.reshape(len(Z), len(rows), -1), _bending_energy(mean)[rows]
        slopes = (T * (energy @ (Z - mean))).sum(axis=2, keepdims=True)
        steps = np.linalg.solve(T @ T.swapaxes(1, 2) * energy[:, rows], -slopes)
        Z[:, moving] += (steps * T).reshape(tangents.shape).sum(axis=2)
        Z = turn(preshapes(Z), mean)
    return Z
