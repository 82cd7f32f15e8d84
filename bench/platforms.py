"""Times the kernel matrix on one platform beside another, and checks that the values agree.

    python bench/platforms.py --save linux.json       # On the first,
    python bench/platforms.py --against linux.json    # and then on the second.

`.ci/windows --only speed` does both, on Linux and under Wine.
"""

import argparse
import json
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    either = parser.add_mutually_exclusive_group(required=True)
    either.add_argument("--save", type=Path, help="write this platform's timings there")
    either.add_argument("--against", type=Path, help="compare with the timings there")
    arguments = parser.parse_args()
    name, rows = f"{platform.system()}, {ke.instruction_set()}", measure()
    if arguments.save:
        arguments.save.write_text(json.dumps([name, rows]), "utf-8")
        return
    other_name, others = json.loads(arguments.against.read_text("utf-8"))
    print(f"| kernel matrix | {other_name} | {name} | time ratio | largest difference |")
    print("|---|---|---|---|---|")
    for work in (work for work in rows if work in others):
        ours, other = rows[work], others[work]
        difference = np.abs(np.subtract(ours["values"], other["values"])).max()
        times = f"{duration(other['seconds'])} | {duration(ours['seconds'])}"
        print(f"| {work} | {times} | {ours['seconds'] / other['seconds']:.2f} | {difference:.0e} |")
        if not difference < 1e-12:
            raise SystemExit("The two platforms disagree.")


if __name__ == "__main__":
    main()
