"""The discriminant's whole fit, beside that of commit 213d3c6."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import scaling
from harness import Bench, Timing

# Prints the best time of some fits, and the accuracy on the shapes beyond the first n.
_FIT = """
import sys, timeit, numpy as np, kendall_ext as ke
data, (n, centers, repeats) = dict(np.load(sys.argv[1])), map(int, sys.argv[2:])
X, y, model = data["X"], data["y"], ke.ShapeDiscriminant(n_centers=centers or None)
seconds = min(timeit.repeat(lambda: model.fit(X[:n], y[:n]), number=1, repeat=repeats))
print(seconds, model.score(X[n:], y[n:]) if n < len(y) else model.score(X, y))
"""


def fit(package: Path | None, *arguments: object) -> Timing:
    environment = os.environ | ({"PYTHONPATH": str(package)} if package else {})
    command = [sys.executable, "-c", _FIT, *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return Timing(*map(float, done.stdout.split()))


def compare(bench: Bench, work: str, path: Path, sizes: tuple[int, int, int], target: int) -> None:
    """Both sides time themselves, so that neither pays for starting or loading."""
    ours, peer = (fit(package, path, *sizes) for package in (None, bench.earlier))
    ratio = peer.seconds / ours.seconds
    cells = (f"{ours.seconds:.2f} s", f"{peer.seconds:.2f} s", f"{ratio:.1f}×", f"{target}×")
    agrees = ours.result >= peer.result - 0.002
    bench.report(work, "commit 213d3c6", *cells, met=ratio >= target, agrees=agrees)


def run(bench: Bench) -> None:
    crania = "`ShapeDiscriminant.fit`, all tuning, guenon_crania"
    million = "`ShapeDiscriminant(n_centers=1000).fit`, n=1,000,000"
    if bench.earlier is None:
        bench.skip(crania, "needs --earlier")
        bench.skip(million, "needs --earlier")
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "shapes.npz"
        if bench.wants(crania) and (data := bench.dataset("guenon_crania")) is not None:
            np.savez(path, X=data["X"], y=data["y"])
            compare(bench, crania, path, (len(data["y"]), 0, 4), target=3)
        if bench.wants(million):
            X, y = scaling.simulate(1_050_000)
            np.savez(path, X=X, y=y)
            del X
            compare(bench, million, path, (1_000_000, 1000, 1), target=2)
