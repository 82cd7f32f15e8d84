"""Simulated outlines and trees, and NumPy versions of the statistics of covariation."""

from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist

import kendall_ext as ke

K = 24
_ANGLES = (np.arange(K) + 0.5) * 2 * np.pi / K
OUTLINE = np.c_[2 * np.cos(_ANGLES), np.sin(_ANGLES)]
FRONT, TOP = OUTLINE[:, 0] > 0, OUTLINE[:, 1] > 0
CURVES = np.array([[(j - 1) % K, j, (j + 1) % K] for j in range(K) if j % 6 != 2])
# Three curves that converge, about ten times as long as they are wide.
_ALONG = np.linspace(0, 1, K // 3)
BEAK = np.concatenate([np.c_[_ALONG, side * 0.05 * (0.2 + _ALONG)] for side in (-1, 0, 1)])


def outlines(rng, n, smooth=False, modules=None):
    """With smooth noise, landmarks are correlated by their distance, within any modules."""
    covariance = np.eye(K)
    if smooth:
        covariance = np.exp(-cdist(OUTLINE, OUTLINE, "sqeuclidean") / 1.28) + 0.04 * np.eye(K)
    if modules is not None:
        covariance *= modules[:, None] == modules
    return OUTLINE + 0.02 * np.linalg.cholesky(covariance) @ rng.normal(size=(n, K, 2))


def beaks(rng, n):
    """Correlation reaches as far along the beak as across it, in shares of its length and width."""
    stretched = BEAK / BEAK.std(axis=0)
    covariance = np.exp(-cdist(stretched, stretched, "sqeuclidean")) + 0.1 * np.eye(K)
    return BEAK + 0.002 * np.linalg.cholesky(covariance) @ rng.normal(size=(n, K, 2))


def slid(X, bending=True):
    """Two passes of sliding along the chords of CURVES, each to the least energy or distance."""
    before, sliders, after = CURVES.T
    for _ in range(2):
        X = ke.GPA().fit_transform(X)
        mean, B = X.mean(axis=0), np.eye(K)
        if bending:
            r, affine = cdist(mean, mean), np.c_[np.ones(K), mean]
            system = np.block(
                [[r**2 * np.log(r + np.eye(K)), affine], [affine.T, np.zeros((3, 3))]]
            )
            B = np.linalg.inv(system)[:K, :K]
        U = X[:, after] - X[:, before]
        pull = np.sum((B @ (X - mean))[:, sliders] * U, axis=2, keepdims=True)
        X[:, sliders] -= (
            np.linalg.solve(B[np.ix_(sliders, sliders)] * (U @ U.swapaxes(1, 2)), pull) * U
        )
    return X


def random_tree(rng, n):
    """Newick text with polytomies, the ids, and which branches lie above each tip and each fork.

    The branches are scaled by the roots of their lengths, so the covariance is tips @ tips.T.
    The forks are in preorder.
    """
    ids = [f"s{i}" for i in range(n)]
    tips, forks = np.zeros((n, 2 * n)), []
    branches = iter(range(2 * n))

    def clade(members, path):
        if len(members) == 1:
            tips[members[0]] = path
            return ids[members[0]]
        forks.append(path)
        cuts = np.unique(rng.integers(1, len(members), rng.choice([1, 1, 2])))
        texts = []
        for part in np.split(members, cuts):
            length, own = rng.uniform(0.05, 1), path.copy()
            own[next(branches)] = np.sqrt(length)
            texts.append(f"{clade(part, own)}:{length!r}")
        return f"({','.join(texts)})"

    return clade(rng.permutation(n), np.zeros(2 * n)) + ";", ids, tips, np.array(forks)


def evolved(rng, tips):
    return OUTLINE + 0.01 * np.tensordot(tips, rng.normal(size=(tips.shape[1], K, 2)), 1)


def tangent_rows(X):
    rows = ke.TangentSpace().fit_transform(X)
    return rows - rows.mean(axis=0)


def whitened(rows, C):
    """C^(−1/2) times the residuals from the generalised least-squares mean."""
    weights = np.linalg.solve(C, np.ones(len(C)))
    return np.linalg.solve(np.linalg.cholesky(C), rows - weights @ rows / weights.sum())


def r_pls(a, b):
    left, _, right = np.linalg.svd(a.T @ b, full_matrices=False)
    s, t = a @ left[:, 0], b @ right[0]
    return s @ t / np.sqrt((s @ s) * (t @ t))


def covariance_ratios(rows, labels, m):
    """CR for each pair of modules, with the squared variances averaged over orientations."""
    S = rows.T @ rows
    columns = [np.repeat(labels == label, m) for label in dict.fromkeys(labels.tolist())]
    own = S.reshape(-1, m, len(labels), m)[range(len(labels)), :, range(len(labels))]
    values = np.linalg.eigvalsh(own)  # The fourth moments of a random unit vector give the mean.
    variances = (3 * np.sum(values**2, 1) + (values.sum(1) ** 2 - np.sum(values**2, 1))) / (m + 2)

    def within(c):
        return np.sum(S[np.ix_(c, c)] ** 2) - variances[c[::m]].sum()

    pairs = combinations(columns, 2)
    return [
        np.sqrt(np.sum(S[np.ix_(a, b)] ** 2) / np.sqrt(within(a) * within(b))) for a, b in pairs
    ]


def rejections(pvalue, runs=200, seed=0):
    """How often pvalue(rng, **options for a quick test) is at most 0.05."""
    rng = np.random.default_rng(seed)
    options = {"n_permutations": 39, "random_state": rng, "n_jobs": 1}
    return np.mean([pvalue(rng, **options) <= 0.05 for _ in range(runs)])
