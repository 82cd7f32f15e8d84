"""geomorph as a peer. It runs in R and times itself, so start-up is not counted."""

import subprocess
from collections.abc import Callable
from functools import cache

import numpy as np

from external import has_r, in_r
from harness import Bench, Timing


@cache
def _loads() -> bool:
    """An installed geomorph may still fail to load, for want of a system library or a newer R."""
    probe = ["Rscript", "-e", "options(rgl.useNULL = TRUE); library(geomorph)"]
    return has_r("geomorph") and subprocess.run(probe, capture_output=True).returncode == 0


def available(bench: Bench, work: str) -> bool:
    """Whether to run this row. If only geomorph is lacking, the row is printed as skipped."""
    if not bench.wants(work):
        return False
    if not _loads():
        bench.skip(work, "needs Rscript with geomorph")
    return _loads()


def peer(expression: str, setup: str = "", **arrays: np.ndarray) -> dict[str, Callable[[], Timing]]:
    """The `peers` of `Bench.compare`, for R code that has a numeric value.

    The arrays become R variables of doubles. Those with three axes are shapes, and go from our
    (n, k, m) to geomorph's (k, m, n). The value keeps R's order of axes. `setup` is not timed.
    """
    arrays = {
        name: np.moveaxis(array, 0, -1) if np.ndim(array) == 3 else np.asarray(array)
        for name, array in arrays.items()
    }

    @cache  # R repeats the call itself, so one process is enough.
    def run() -> Timing:
        return in_r(f"library(geomorph)\n{setup}", expression, **arrays)

    return {"geomorph": run}
