"""Sliding semilandmarks and the thin-plate spline.

We slide until converged. geomorph runs at its defaults, which stop it after nine passes.
"""

import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from scipy.interpolate import RBFInterpolator

import geomorph
import kendall_ext as ke
from harness import Bench, close, duration
from sliding_quality import variation

NOISE = 0.002  # Digitising error, beside a radius of about 1.


def outlines(n: int, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Unevenly spaced ovals, and the rows of their sliders. Every tenth point is fixed."""
    rng = np.random.default_rng(0)
    sliders = np.flatnonzero(np.arange(k) % 10)
    steps = np.tile(np.arange(k, dtype=float), (n, 1))
    steps[:, sliders] += rng.uniform(-0.3, 0.3, (n, len(sliders)))
    turns = np.exp(2j * np.pi * steps / k)
    waves = 0.02 * (rng.normal(size=(4, n, 1)) + 1j * rng.normal(size=(4, n, 1)))
    points = turns * (1 + sum((wave * turns**j).real / j for j, wave in enumerate(waves, 1)))
    X = np.stack([1.5 * points.real, points.imag], axis=-1) + rng.normal(0, NOISE, (n, k, 2))
    return X, np.c_[sliders - 1, sliders, (sliders + 1) % k]


def domes(n: int, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Unevenly sampled vaults, and the indices of their sliders. Every 25th point is fixed."""
    rng = np.random.default_rng(0)
    sliders = np.flatnonzero(np.arange(k) % 25)
    height = (np.arange(k) + 0.5) / k
    around = np.sqrt(1 - height**2) * np.exp(1j * np.pi * (1 + np.sqrt(5)) * np.arange(k))
    rays = np.tile(np.c_[around.real, around.imag, height], (n, 1, 1))
    rays[:, sliders] += np.sqrt(2 * np.pi / k) * rng.uniform(-0.3, 0.3, (n, len(sliders), 3))
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    radius = 1 + 0.02 * np.sin(2 * rays @ rng.normal(size=(n, 3, 4))).sum(axis=-1, keepdims=True)
    return radius * rays * [1.5, 1, 0.8] + rng.normal(0, NOISE, (n, k, 3)), sliders


def as_smooth(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """geomorph's points leave their curves, so the two can only agree in the energy reached."""
    return variation(ours)[0] <= 1.1 * variation(np.moveaxis(theirs, -1, 0))[0]


def beside_geomorph(bench: Bench, kind: str, n: int, k: int, target: float) -> None:
    work = f"Sliding on {kind}, n={n}, k={k}"
    if not geomorph.available(bench, work):
        return
    X, sliders = (outlines if kind == "curves" else domes)(n, k)
    model = ke.SlidingLandmarks(**{"curves" if kind == "curves" else "surface": sliders})
    call = f"gpagen(X, {kind} = sliders, print.progress = FALSE)$coords"
    peer = geomorph.peer(call, X=X, sliders=sliders + 1)
    bench.compare(work, lambda: model.fit_transform(X), peer, target=target, agree=as_smooth)


def slide_domes(n: int, k: int) -> tuple[float, float, bool]:
    """The seconds, this process's peak memory in GB, and whether it converged."""
    X, sliders = domes(n, k)
    model = ke.SlidingLandmarks(surface=sliders)
    start = time.perf_counter()
    model.fit_transform(X)
    seconds = time.perf_counter() - start
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return seconds, int(peak) * 1024 / 1e9, model.converged_


def large_surfaces(bench: Bench, n: int, k: int) -> None:
    work = f"Sliding on surfaces, n={n}, k={k:,}"
    if not Path("/proc/self/status").exists():
        bench.skip(work, "needs Linux to measure memory")
    elif bench.wants(work):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            seconds, peak, converged = fresh.submit(slide_domes, n, k).result()
        cells = f"{duration(seconds)}, {peak:.2f} GB", "", "", "180 s, 2 GB"
        bench.report(work, "", *cells, met=seconds <= 180 and peak <= 2, agrees=converged)


def spline(bench: Bench, k: int, m: int, n_points: int) -> None:
    rng = np.random.default_rng(0)
    source, points = rng.normal(size=(k, m)), rng.normal(size=(n_points, m))
    target = source + 0.1 * np.sin(2 * source[:, ::-1])
    kernel = "thin_plate_spline" if m == 2 else "linear"
    bench.compare(
        f"ThinPlateSpline, k={k:,}, m={m}, {n_points:,} points",
        lambda: ke.ThinPlateSpline(source, target).transform(points),
        {"SciPy": lambda: RBFInterpolator(source, target, kernel=kernel, degree=1)(points)},
        target=3,
        agree=close(1e-7),
    )


def run(bench: Bench) -> None:
    beside_geomorph(bench, "surfaces", 50, 500, target=100)
    beside_geomorph(bench, "curves", 200, 100, target=30)
    large_surfaces(bench, 200, 5000)
    spline(bench, 100, 2, 1_000_000)
    spline(bench, 100, 3, 1_000_000)
    spline(bench, 2000, 3, 10_000)
