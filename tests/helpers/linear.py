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


def shrunk_score(E, H, deviation):
    """The sum of squares of centred rows, standardised as in the manual by this deviation."""
    n, h, G = len(E), np.diag(H), E @ E.T
    pooled = h.sum() * np.trace(G) / (n - 1)
    d = np.linalg.solve((np.eye(n) - 1 / n) ** 2, h) @ np.diag(G) - pooled
    imbalance = n * h.var()
    caution = min(4 * imbalance / h.sum(), 1) ** 3
    error = n / (n - 2) * np.sqrt(2 * imbalance * np.mean(G[~np.eye(n, dtype=bool)] ** 2))
    t = 2 * error * (1 - caution)
    excess = np.sum((H @ E) ** 2) - pooled - (d * (1 - (t / d) ** 4) if abs(d) > t else 0)
    return excess / deviation ** (1.1 + 0.3 * caution)


def studentised(Y, columns):
    """The manual's test statistic, for a model of these columns alone."""
    n = len(Y)
    M = np.eye(n) - 1 / n
    H, E = hat(M @ columns), M @ Y
    w, h = np.sum(E**2, axis=1), np.diag(H)
    deviation = np.sqrt(w @ (H * H) @ w - np.sum((h * w) ** 2))
    return shrunk_score(E, H, deviation)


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
