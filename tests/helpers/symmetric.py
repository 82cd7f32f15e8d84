"""Simulated structures with object symmetry."""

import numpy as np


def symmetric_shape(seed, n_pairs=6, n_midline=4, m=3):
    """A shape that is its own mirror image along the first axis, and its (left, right) pairs."""
    rng = np.random.default_rng(seed)
    left, midline = rng.normal(size=(n_pairs, m)), rng.normal(size=(n_midline, m))
    left[:, 0] = 0.3 + np.abs(left[:, 0])
    midline[:, 0] = 0
    order = rng.permutation(2 * n_pairs + n_midline)
    shape = np.vstack([left, left * np.r_[-1, np.ones(m - 1)], midline])[order]
    return shape, np.argsort(order)[: 2 * n_pairs].reshape(2, -1).T


def symmetric_sample(seed, n, spread=0.1, asymmetry=0.01, **layout):
    """Individuals that differ symmetrically by `spread`, with noise on top, and their pairs."""
    shape, pairs = symmetric_shape(seed, **layout)
    rng = np.random.default_rng(seed + 1)
    change = rng.normal(size=(n, *shape.shape))
    other = change * np.r_[-1, np.ones(shape.shape[1] - 1)]
    other[:, pairs] = other[:, pairs[:, ::-1]]
    return shape + spread * (change + other) / 2 + asymmetry * rng.normal(size=change.shape), pairs
