"""Time every public function, estimator and command over a grid of sizes, beside its peer.

Run it as `python bench/sweep`. The goal is half the peer's time, and the cells are ranked by the
time that a user loses against it. A cell is left out if it would take more than --limit seconds.
"""

import argparse
import re
import sys
import tempfile
import time
import warnings
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1]))

from harness import Timing, duration, timed
from sweep import analyses, estimators, functions, interfaces, poses
from sweep.jobs import Call, Job, Sample

GOAL = 2
NOTICEABLE = 0.01  # Seconds. Every cell that takes longer should meet the goal.


@dataclass
class Cell:
    job: Job
    size: tuple[int, int, int]
    ours: float = 0
    peer: float | None = None
    fault: str = ""

    @property
    def ratio(self) -> float:
        return self.peer / self.ours if self.peer else float("inf")

    @property
    def lost(self) -> float:
        return max(0, self.ours - self.peer / GOAL) if self.peer else 0


def glance(call: Call) -> Timing:
    """A rough time: the best of two calls or of 10 ms of them, or one call if it is long."""
    timings, start = [], time.perf_counter()
    while time.perf_counter() - start < (0.01 if len(timings) >= 2 else 0.25):
        before = time.perf_counter()
        result = call()
        if isinstance(result, Timing):  # Another process has timed itself.
            return result
        timings.append(time.perf_counter() - before)
    return Timing(min(timings), result)


def measure(cell: Cell) -> None:
    ours, peer = cell.job.prepare()
    our = glance(ours)
    cell.ours = our.seconds
    if peer is None:
        return
    their = glance(peer)
    cell.peer = their.seconds
    if not cell.job.agree(our.result, their.result):
        cell.fault = "results differ"
    # A glance can be slowed by the last peer's spinning threads, so close calls are timed properly.
    if cell.ratio < 1.25 * GOAL and cell.ours > NOTICEABLE / 10:
        cell.ours = min(cell.ours, _seconds(timed(ours, budget=0.05)))
        cell.peer = min(cell.peer, timed(peer, budget=0.05, settled=True).seconds)


def _seconds(timing: Timing) -> float:
    return (timing.result if isinstance(timing.result, Timing) else timing).seconds


def run_sample(sample: Sample, only: str, limit: float) -> list[Cell]:
    cells = [
        Cell(job, (sample.n, sample.k, sample.m))
        for module in (functions, analyses, estimators, poses, interfaces)
        for job in module.jobs(sample)
        if job.cost <= 1e9 * limit and re.search(only, job.name)
    ]
    for cell in cells:
        try:
            measure(cell)
        except (ValueError, RuntimeError) as error:  # One refusal must not cost the whole run.
            cell.fault = f"failed: {error}"
    return cells


def print_cells(cells: list[Cell]) -> None:
    print("\n| job | n, k, m | peer | ours | peer's | ratio | lost |\n" + "|---" * 7 + "|")
    for cell in cells:
        columns = [cell.job.name, str(cell.size)[1:-1], "none", duration(cell.ours), "", "", ""]
        if cell.peer:
            columns[2], columns[4:6] = cell.job.peer, [duration(cell.peer), f"{cell.ratio:.2f}×"]
        if cell.lost or cell.fault:
            columns[6] = f"**{cell.fault}**" if cell.fault else duration(cell.lost)
        print("|", " | ".join(columns), "|")


def report(cells: list[Cell], everything: bool) -> None:
    compared = [cell for cell in cells if cell.peer]
    print("| job | cells | worst ratio | median | best | lost in all |\n" + "|---" * 6 + "|")
    for name in dict.fromkeys(cell.job.name for cell in compared):
        own = [cell for cell in compared if cell.job.name == name]
        ratios, lost = [cell.ratio for cell in own], sum(cell.lost for cell in own)
        summary = " | ".join(f"{pick(ratios):.1f}×" for pick in (min, median, max))
        print(f"| {name} | {len(own)} | {summary} | {duration(lost) if lost else ''} |")
    missed = [cell for cell in cells if cell.lost and cell.ours > NOTICEABLE]
    if compared:
        print(
            f"\nOf {len(compared)} cells with a peer, the median is "
            f"{median(cell.ratio for cell in compared):.1f}×. "
            f"{len(missed)} take over {duration(NOTICEABLE)} and are under {GOAL}×."
        )
    shown = cells if everything else [cell for cell in cells if cell.fault or cell in missed]
    print_cells(sorted(shown, key=lambda cell: (not cell.fault, -cell.lost, -cell.ours)))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python bench/sweep", description=__doc__)
    # Neither these sizes nor the seed are those of the suites, on which the code was tuned.
    parser.add_argument("--n", type=int, nargs="+", default=[40, 600, 30_000])
    parser.add_argument("--k", type=int, nargs="+", default=[6, 36, 420])
    parser.add_argument("--m", type=int, nargs="+", default=[2, 3, 5])
    parser.add_argument("--seed", type=int, default=2028)
    parser.add_argument("--only", default="", help="a regular expression for the jobs to run")
    parser.add_argument("--limit", type=float, default=1.0, help="a cell's estimated seconds")
    parser.add_argument("--all", action="store_true", help="list the cells that meet the goal too")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")

    cells = []
    for n, k, m in product(arguments.n, arguments.k, arguments.m):
        start = time.perf_counter()
        with tempfile.TemporaryDirectory() as folder:
            sample = Sample(n, k, m, arguments.seed, Path(folder))
            cells += run_sample(sample, arguments.only, arguments.limit)
        print(f"n={n}, k={k}, m={m}: {time.perf_counter() - start:.0f} s", file=sys.stderr)
    report(cells, arguments.all)
    return int(any(cell.fault for cell in cells))


if __name__ == "__main__":
    sys.exit(main())
