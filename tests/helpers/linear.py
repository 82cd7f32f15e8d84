"""Linear models by their textbook formulas, with n×n projections."""

import numpy as np


def indicators(*factors):
    cells = np.unique(np.column_stack(factors), axis=0, return_inverse=True)[1].ravel()
    return np.eye(cells.max() + 1)[cells]


def hat(*blocks):
    columns = np.column_stack(blocks)
    return columns @ np.linalg.pinv(columns, 1e-10)


def extra_ss(Y, reduced, added):
    """The sum of squares that the added columns explain beyond the reduced ones."""
    reduced = [np.ones(len(Y)), *reduced]
    return np.sum(((hat(*reduced, *added) - hat(*reduced)) @ Y) ** 2)


def studentised(Y, columns):
    """The manual's test statistic, for a model of these columns alone."""
    n = len(Y)
    M = np.eye(n) - 1 / n
    H, E = hat(M @ columns), M @ Y
    w, h = np.sum(E**2, axis=1), np.diag(H)
    excess = np.sum((H @ E) ** 2) - np.linalg.solve(M * M, h) @ w
    return excess / np.sqrt(w @ (H * H) @ w - np.sum((h * w) ** 2))


def random_tree(rng, n):
    """Newick text with the tips t0, t1, …, and their covariance under Brownian motion."""
    clades, covariance, now = [(f"t{i}", [i], 0.0) for i in range(n)], np.zeros((n, n)), 0.0
    while len(clades) > 1:
        now += rng.exponential(1 / len(clades))
        pair = [clades.pop(rng.integers(len(clades))) for _ in range(2)]
        for _, tips, time in pair:
            covariance[np.ix_(tips, tips)] += now - time
        text = ",".join(f"{name}:{now - time!r}" for name, _, time in pair)
        clades.append((f"({text})", pair[0][1] + pair[1][1], now))
    return clades[0][0] + ";", covariance
