"""Times the kernel matrix on one platform beside another, and checks that the values agree.

    python bench/platforms.py --save linux.json       # On the first,
    python bench/platforms.py --against linux.json    # and then on the second.

`.ci/windows --only speed` does both, on Linux and under Wine.
"""

import argparse
import json
import os
import platform
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import kendall_ext as ke
from harness import duration, timed

# Shapes on each side, landmarks and dimensions. Every result comes in memory that is new from the
# system, and the cost of its first touch weighs most where a pair takes least arithmetic.
SIZES = [(4000, 25, 3), (4000, 100, 3), (4000, 25, 2), (1000, 25, 3)]


def measure() -> dict[str, dict[str, Any]]:
    rows = {}
    for n, k, m in SIZES:
        random = np.random.default_rng(0)
        X, Y = random.normal(size=(k, m)) + 0.1 * random.normal(size=(2, n, k, m))
        for threads in sorted({1, ke.available_threads()}):
            timing = timed(partial(ke.kernel_matrix, X, Y, gamma=10.0, n_jobs=threads))
            rows[f"{n}×{n}, k={k}, m={m}, n_jobs={threads}"] = {
                "seconds": timing.seconds,
                "values": timing.result[::97, ::89].tolist(),
            }
    return rows


def platform_name() -> str:
    small_pages = os.environ.get("NUMPY_MADVISE_HUGEPAGE") == "0"
    return f"{platform.system()}, {ke.instruction_set()}" + ", no huge pages" * small_pages


def compare(rows: dict[str, dict[str, Any]], saved: Path) -> None:
    other_name, others = json.loads(saved.read_text("utf-8"))
    print(f"\n| kernel matrix | {other_name} | {platform_name()} | time ratio | difference |")
    print("|---|---|---|---|---|")
    for work in (work for work in rows if work in others):
        ours, other = rows[work], others[work]
        difference = np.abs(np.subtract(ours["values"], other["values"])).max()
        times = f"{duration(other['seconds'])} | {duration(ours['seconds'])}"
        print(f"| {work} | {times} | {ours['seconds'] / other['seconds']:.2f} | {difference:.0e} |")
        if not difference < 1e-12:
            raise SystemExit("The two platforms disagree.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    either = parser.add_mutually_exclusive_group(required=True)
    either.add_argument("--save", type=Path, help="write this platform's timings there")
    either.add_argument("--against", type=Path, nargs="+", help="compare with saved timings")
    arguments = parser.parse_args()
    rows = measure()
    if arguments.save:
        arguments.save.write_text(json.dumps([platform_name(), rows]), "utf-8")
    for saved in arguments.against or ():
        compare(rows, saved)


if __name__ == "__main__":
    main()
