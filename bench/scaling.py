"""Print the time and peak memory of a low-rank fit as the number of shapes grows, as Markdown.

Each size runs in a process of its own, so its peak is its own. The peak includes the input.
"""

import argparse
import resource
import subprocess
import sys
import time

import numpy as np
from scipy.spatial.transform import Rotation

import kendall_ext as ke

ESTIMATORS = ["ShapeDiscriminant", "ShapeKernelRidge", "ShapeKernelPCA", "ShapeKernelKMeans"]
N_CLASSES = 10
N_HELD_OUT = 10_000


def simulate(n: int) -> tuple[np.ndarray, np.ndarray]:
    """Overlapping classes of 21 landmarks in 3-D, made in blocks so as not to set the peak."""
    rng = np.random.default_rng(0)
    means = rng.normal(size=(21, 3)) + 0.04 * rng.normal(size=(N_CLASSES, 21, 3))
    y = rng.integers(N_CLASSES, size=n)
    X = np.empty((n, 21, 3))
    for first in range(0, n, 10_000):
        block = means[y[first : first + 10_000]]
        turns = Rotation.from_quat(rng.normal(size=(len(block), 4))).as_matrix()
        X[first : first + 10_000] = rng.normal(block, 0.1) @ turns
    return X, y


def measure(name: str, n: int, n_centers: int | None, tol: float) -> None:
    X, y = simulate(n + N_HELD_OUT)
    options = {"n_components": 10} if name == "ShapeKernelPCA" else {}
    model = getattr(ke, name)(n_centers=n_centers, tol=tol, **options)
    start = time.perf_counter()
    model.fit(X[:n], y[:n])
    seconds = time.perf_counter() - start
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    score = f"{model.score(X[n:], y[n:]):.3f}" if name in ESTIMATORS[:2] else ""
    memory = f"{peak / 1e9:.2f} | {X[:n].nbytes / 1e9:.2f}"
    print(f"| {n:,} | {seconds:.1f} | {memory} | {score} | {len(model.shapes_)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--sizes", type=int, nargs="+", default=[100_000, 250_000, 500_000, 1_000_000]
    )
    parser.add_argument("--centers", type=int, help="the most centres")
    parser.add_argument("--tol", type=float, default=0.02, help="0 uses all of --centers")
    parser.add_argument("--estimator", choices=ESTIMATORS, default=ESTIMATORS[0])
    parser.add_argument(
        "--one", type=int, help="print only the row of this size, from this process"
    )
    arguments = parser.parse_args()
    if arguments.one:
        measure(arguments.estimator, arguments.one, arguments.centers, arguments.tol)
        return
    print(
        f"{arguments.estimator}(n_centers={arguments.centers}, tol={arguments.tol}), "
        f"{ke.available_threads()} threads\n"
    )
    print("| shapes | fit, s | peak, GB | of which input | held-out score | centres |")
    print("|---|---|---|---|---|---|", flush=True)
    for n in arguments.sizes:
        subprocess.run([sys.executable, *sys.argv, "--one", str(n)], check=True)


if __name__ == "__main__":
    main()
