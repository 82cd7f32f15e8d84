"""The symmetric parts of shapes, and landmarks on outlines."""

from functools import partial

import numpy as np

import baselines
import kendall_ext as ke
from harness import Bench, close


def numpy_symmetric(X: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The average with the reflection in each specimen's best plane, by one batched eigh."""
    centre = np.full(X.shape[1], 1 / X.shape[1]) @ X
    Z = X - centre[:, None]
    other = Z[:, order]
    normal = np.linalg.eigh(Z.transpose(0, 2, 1) @ other)[1][..., :1]
    turn = np.eye(X.shape[2]) - 2 * normal @ normal.transpose(0, 2, 1)
    return (Z + other @ turn) / 2 + centre[:, None]


def simulate_outlines(n: int) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    outlines = []
    for count in rng.integers(150, 400, n):
        t = rng.choice([-1, 1]) * np.linspace(0, 2 * np.pi, count, endpoint=False) + rng.uniform(
            0, 7
        )
        radius = (
            1 + rng.normal(0.3, 0.03) * np.cos(2 * t) + rng.normal(0.2, 0.03) * np.sin(3 * t + 1)
        )
        z = radius * np.exp(1j * (t + rng.uniform(0, 7)))
        outlines.append(np.c_[z.real, z.imag])
    return outlines


def numpy_outlines(outlines: list[np.ndarray], mean: np.ndarray, n_points: int) -> np.ndarray:
    """2-D outlines as complex numbers: whole steps by FFT, and then two parabolic refinements.

    The outlines are laid end to end, each twice, so that one call interpolates them all.
    """
    n, count = len(outlines), len(mean)
    rings, arcs = [], []
    for i, outline in enumerate(outlines):
        z = np.append(outline.view(complex), complex(*outline[0]))
        arc = np.cumsum(np.abs(np.diff(z)))
        arc = 2 * i + arc / arc[-1]
        rings += [z[:1], z[1:], z[1:]]
        arcs += [[2 * i], arc, arc + 1]
    ring, arc = np.concatenate(rings), np.concatenate(arcs)
    target = mean.view(complex)[:, 0].conj()

    def sample(start: np.ndarray, way: np.ndarray, points: int) -> np.ndarray:
        turns = (start[:, None] + way[:, None] * np.arange(points) / points) % 1
        return np.interp(2 * np.arange(n)[:, None] + turns, arc, ring)

    def fit(start: np.ndarray, way: np.ndarray) -> np.ndarray:
        z = sample(start, way, count)
        return np.abs(z @ target) ** 2 / z.var(axis=1)

    spectrum = np.fft.fft(sample(np.zeros(n), np.ones(n), count))
    kernels = np.array([np.fft.ifft(target), np.fft.fft(target) / count])
    best = np.abs(np.fft.ifft(spectrum[:, None] * kernels)).reshape(n, -1).argmax(axis=1)
    start, way = best % count / count, 1 - 2 * (best // count)
    for step in (0.5 / count, 0.05 / count):
        low, middle, high = (fit(start + shift, way) for shift in (-step, 0, step))
        start = start + step * np.clip((high - low) / (2 * (2 * middle - low - high)), -1, 1)
    return sample(start, way, n_points).view(float).reshape(n, n_points, 2)


def run(bench: Bench) -> None:
    for n, k in [(200, 30), (20000, 30)]:
        X = baselines.simulate(n, k)[0]
        order = np.r_[np.arange(24) ^ 1, 24:k]
        X = numpy_symmetric(X, order) * 0.9 + 0.1 * X
        model = ke.BilateralSymmetry(np.arange(24).reshape(-1, 2)).fit(X)
        bench.compare(
            f"`BilateralSymmetry.transform`, n={n}, k={k}",
            partial(model.transform, X),
            {"NumPy, batched": partial(numpy_symmetric, X, order)},
            target=3,
            agree=close(1e-9),
        )
    outlines = simulate_outlines(2000)
    matcher = ke.OutlineLandmarks(100).fit(outlines)
    bench.compare(
        "`OutlineLandmarks.transform`, n=2000, 150 to 400 points to 100",
        partial(matcher.transform, outlines),
        {"NumPy, batched FFT": partial(numpy_outlines, outlines, matcher.mean_, 100)},
        target=3,
        agree=close(2e-3),
    )
