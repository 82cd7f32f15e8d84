"""Simulated studies, for the rates at which tests reject."""

import numpy as np


class Study:
    """Shapes of k landmarks on a ring, with noise that is partly smooth along it."""

    def __init__(self, seed, k):
        self.rng, self.k = np.random.default_rng(seed), k
        angles = 2 * np.pi * np.arange(k) / k
        self.mean = np.c_[np.cos(angles), 2 * np.sin(angles)]
        self.smoothing = np.eye(k) + 0.5 * np.exp(4 * np.cos(angles[:, None] - angles) - 4)

    def noise(self, n, spread=1.0):
        white = self.rng.normal(size=(n, self.k, 2))
        return np.reshape(spread, (-1, 1, 1)) * (self.smoothing @ white)

    def shapes(self, noise):
        return self.mean + 0.01 * noise


def rejections(pvalues, count, k):
    """How often each p-value of a simulated study is at most 0.05."""
    study = Study(0, k)
    return np.mean(np.array([pvalues(study) for _ in range(count)]) <= 0.05, axis=0)


def assert_level(rates, count):
    """A true rate of 5% stays below this bound in all but about one seed in a thousand."""
    assert np.all(rates <= 0.05 + 3.3 * np.sqrt(0.05 * 0.95 / count)), rates
