"""Time every public function, estimator and command over a grid of sizes, worst ratio first.

Run it as `python bench/sweep`. A cell is left out if its peer would take more than --limit seconds.
"""

import argparse
import re
import sys
import tempfile
import time
import warnings
from itertools import product
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1]))

from harness import Timing, duration, timed
from sweep import estimators, functions, interfaces
from sweep.jobs import Call, Job, Sample

SEED = 2027  # Not the seed of the suites, on which the code was tuned.


def measure(call: Call, settled: bool) -> Timing:
    timing = timed(call, budget=0.06, settled=settled)
    return timing.result if isinstance(timing.result, Timing) else timing


def run_cell(
    sample: Sample, only: str, limit: float
) -> list[tuple[Job, float, float | None, bool]]:
    jobs = [
        job
        for module in (functions, estimators, interfaces)
        for job in module.jobs(sample)
        if job.cost <= 1e9 * limit and re.search(only, job.name)
    ]
    rows = []
    for job in jobs:
        ours, peer = job.prepare()
        our = measure(ours, settled=sample.n <= 20 and sample.k <= 30)
        their = measure(peer, settled=True) if peer else None
        agrees = their is None or job.agree(our.result, their.result)
        rows.append((job, our.seconds, their and their.seconds, agrees))
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(prog="python bench/sweep", description=__doc__)
    parser.add_argument("--n", type=int, nargs="+", default=[20, 1000, 50_000])
    parser.add_argument("--k", type=int, nargs="+", default=[5, 30, 500])
    parser.add_argument("--m", type=int, nargs="+", default=[2, 3, 5])
    parser.add_argument("--only", default="", help="a regular expression for the jobs to run")
    parser.add_argument("--limit", type=float, default=2.0, help="a peer's estimated seconds")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")

    cells = []
    for n, k, m in product(arguments.n, arguments.k, arguments.m):
        start = time.perf_counter()
        with tempfile.TemporaryDirectory() as folder:
            sample = Sample(n, k, m, SEED, Path(folder))
            cells += [
                (*row, (n, k, m)) for row in run_cell(sample, arguments.only, arguments.limit)
            ]
        print(f"n={n}, k={k}, m={m}: {time.perf_counter() - start:.0f} s", file=sys.stderr)

    def ratio(cell: tuple) -> float:
        return cell[2] / cell[1] if cell[2] else float("inf")

    print("| job | cells | worst ratio | median | best |\n|---|---|---|---|---|")
    for name in dict.fromkeys(cell[0].name for cell in cells if cell[2]):
        ratios = [ratio(cell) for cell in cells if cell[0].name == name and cell[2]]
        summary = " | ".join(f"{pick(ratios):.1f}×" for pick in (min, median, max))
        print(f"| {name} | {len(ratios)} | {summary} |")
    print("\n| job | n, k, m | peer | ours | peer's | ratio |\n|---|---|---|---|---|---|")
    for cell in sorted(cells, key=ratio):
        job, ours, peer, agrees, size = cell
        against = [duration(peer), f"{ratio(cell):.2f}×"] if peer else ["", ""]
        columns = [
            job.name,
            str(size)[1:-1],
            job.peer if peer else "none",
            duration(ours),
            *against,
        ]
        print("|", " | ".join(columns), "|" if agrees else "**results differ** |")
    return int(not all(cell[3] for cell in cells))


if __name__ == "__main__":
    sys.exit(main())
