"""Times our code beside a peer, checks that they agree, and prints one table row for each."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np


def settle() -> None:
    """Thread pools spin for a while after a call, and would take a core from whoever runs next."""
    time.sleep(0.15)


@dataclass
class Timing:
    seconds: float
    result: Any


def timed(call: Callable[[], Any], budget: float = 1.0, settled: bool = False) -> Timing:
    """The best time of repeated calls: three or more unless one takes over ten budgets."""
    if not settled:
        settle()
    times: list[float] = []
    while sum(times) < (budget if len(times) >= 3 else 10 * budget) and len(times) < 2000:
        result = None  # Freeing the last result is not part of the next call.
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return Timing(min(times), result)


def close(tolerance: float) -> Callable[[Any, Any], bool]:
    """Agreement as a bound on the largest absolute difference."""
    return lambda ours, peer: bool(np.max(np.abs(np.subtract(ours, peer))) <= tolerance)


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1e3:.3g} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.3g} µs"


@dataclass
class Bench:
    """One run of the benchmarks."""

    data: Path | None = None  # A folder of real data sets, NAME.npz with X and y.
    geomstats: Path | None = None  # A Python that can import geomstats.
    only: str = ""  # A regular expression for the work to run.
    earlier: Path | None = None  # A folder that holds the package built at commit 213d3c6.
    disagreements: list[str] = field(default_factory=list)

    def wants(self, work: str) -> bool:
        return re.search(self.only, work) is not None

    def dataset(self, name: str) -> dict[str, np.ndarray] | None:
        if self.data is None:
            self.skip(name, "needs --data")
            return None
        return dict(np.load(self.data / f"{name}.npz"))

    def skip(self, work: str, reason: str) -> None:
        if self.wants(work):
            print(f"| {work} | skipped: {reason} | | | | | |", flush=True)

    def report(self, work: str, peer: str, *cells: str, met: bool, agrees: bool = True) -> None:
        """Print a row; the cells are ours, the peer's, the ratio and the target."""
        if not agrees:
            self.disagreements.append(work)
        verdict = ("met" if met else "**missed**") + ("" if agrees else ", **results differ**")
        print("|", " | ".join([work, peer, *cells, verdict]), "|", flush=True)

    def compare(
        self,
        work: str,
        ours: Callable[[], Any],
        peers: dict[str, Callable[[], Any]],
        *,
        target: float,
        agree: Callable[[Any, Any], bool],
    ) -> None:
        """Time `ours` against the fastest of `peers`.

        A peer that runs in another process times itself and returns a Timing.
        """
        if not self.wants(work):
            return
        our = timed(ours)
        timings = {name: timed(call) for name, call in peers.items()}
        timings = {
            name: timing.result if isinstance(timing.result, Timing) else timing
            for name, timing in timings.items()
        }
        name = min(timings, key=lambda name: timings[name].seconds)
        ratio = timings[name].seconds / our.seconds
        self.report(
            work,
            name,
            duration(our.seconds),
            duration(timings[name].seconds),
            f"{ratio:.1f}×",
            f"{target:g}×",
            met=ratio >= target,
            agrees=all(agree(our.result, timing.result) for timing in timings.values()),
        )
