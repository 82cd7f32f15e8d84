"""Invariants, kernel matrices and distance matrices."""

import subprocess
import tempfile
from functools import cache, partial
from pathlib import Path

import mdtraj
import numpy as np
from sklearn.metrics.pairwise import rbf_kernel

import baselines
import kendall_ext as ke
from harness import Bench, close, timed

GAMMA = 100.0


def two_sets(k: int) -> tuple[np.ndarray, np.ndarray]:
    X = baselines.simulate(8000, k)[0]
    return X[:4000], X[4000:]


def explicit_kernel(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    return rbf_kernel(baselines.invariants(X), baselines.invariants(Y), gamma=GAMMA)


def mdtraj_distances(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Partial Procrustes distances, as the RMSD of unit-size shapes times √k."""
    x, y = (mdtraj.Trajectory(baselines.preshapes(A), None).center_coordinates() for A in (X, Y))
    rmsd = np.array([mdtraj.rmsd(y, x, frame, precentered=True) for frame in range(len(X))])
    return rmsd * np.float32(np.sqrt(X.shape[1]))


@cache
def fma_peak() -> float:
    """GFLOP/s of the instruction set in use, on all threads."""
    flags = {
        "baseline": ["-DLANES=2"],
        "avx2": ["-DLANES=4", "-mavx2", "-mfma"],
        "avx512": ["-DLANES=8", "-mavx512f"],
    }[ke.instruction_set()]
    source = Path(__file__).parents[1] / "fma_peak.cpp"
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "fma_peak"
        options = ["-std=c++20", "-O2", "-ffp-contract=fast", "-pthread", *flags]
        subprocess.run(["c++", *options, source, "-o", program], check=True)
        return float(subprocess.check_output([program, str(ke.available_threads())]))


def share_of_peak(bench: Bench, k: int) -> None:
    work = f"`kernel_matrix`, 4000×4000, k={k}"
    if not bench.wants(work):
        return
    X, Y = two_sets(k)
    peak = fma_peak()
    ours = timed(lambda: ke.kernel_matrix(X, Y, gamma=GAMMA), budget=4)
    rate = 18 * (k - 1) * len(X) * len(Y) / ours.seconds / 1e9
    cells = f"{rate:.1f} GFLOP/s", f"{peak:.1f} GFLOP/s", f"{rate / peak:.0%}", "75%"
    agrees = close(1e-10)(ours.result[:50], baselines.gaussian_kernel(X[:50], Y, GAMMA))
    bench.report(work, "FMA peak", *cells, met=rate >= 0.75 * peak, agrees=agrees)


def run(bench: Bench) -> None:
    shapes = baselines.simulate(8000, 25)[0]
    bench.compare(
        "`invariants`, n=8000, k=25",
        lambda: ke.invariants(shapes),
        {"NumPy, batched determinants": lambda: baselines.invariants(shapes)},
        target=50,
        agree=close(1e-14),
    )
    for k, peer, call, target in [
        (25, "explicit ρ + `rbf_kernel`", explicit_kernel, 35),
        (25, "NumPy closed form", partial(baselines.gaussian_kernel, gamma=GAMMA), 5),
        (7, "explicit ρ + `rbf_kernel`", explicit_kernel, 4),
    ]:
        X, Y = two_sets(k)
        bench.compare(
            f"`kernel_matrix`, 4000×4000, k={k}",
            partial(ke.kernel_matrix, X, Y, gamma=GAMMA),
            {peer: partial(call, X, Y)},
            target=target,
            agree=close(1e-10),
        )
    for k in (100, 1000):
        share_of_peak(bench, k)

    X = two_sets(100)[0]
    bench.compare(
        "`kernel_matrix(X)`, n=4000, k=100",
        partial(ke.kernel_matrix, X, gamma=GAMMA),
        {"our `kernel_matrix(X, Y)`": partial(ke.kernel_matrix, X, X.copy(), gamma=GAMMA)},
        target=1.6,
        agree=close(1e-10),
    )
    X, Y = two_sets(21)
    bench.compare(
        "`pairwise_distances`, 4000×4000, k=21",
        partial(ke.pairwise_distances, X, Y),
        {"MDTraj `rmsd`, float32": partial(mdtraj_distances, X, Y)},
        target=6,
        agree=lambda ours, peer: close(1e-4)(2 * np.sin(ours / 2), peer),
    )
