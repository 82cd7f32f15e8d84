"""Runs independent jobs at once, since a small fit keeps few threads busy."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from threading import Event
from typing import TypeVar

from .progress import counted, in_background
from .threads import serial_blas

_Result = TypeVar("_Result")

_POLL_SECONDS = 0.1  # On Windows, Ctrl-C does not end a wait.


def side_by_side(jobs: Sequence[Callable[[int], _Result]], n_threads: int) -> list[_Result]:
    """Each job's result. A job gets the number of threads that it may use.

    The first job's error is raised, as in a loop. That, or Ctrl-C, stops the others at their next
    report of progress.
    """
    width, stop = min(n_threads, len(jobs)), Event()
    if width < 2:
        return [job(n_threads) for job in counted(jobs)]
    alone = len(jobs) % width == 1  # Such a last job would leave the other threads idle.

    def run(job: Callable[[int], _Result]) -> _Result:
        with in_background(stop), serial_blas(True):
            return job(n_threads // width)

    pool = ThreadPoolExecutor(width, "kendall_ext job")
    try:
        futures = [pool.submit(copy_context().run, run, job) for job in jobs[: len(jobs) - alone]]
        results = []
        for index in counted(range(len(jobs))):
            if index == len(futures):
                results.append(jobs[index](n_threads))
                continue
            while not futures[index].done():
                wait([futures[index]], _POLL_SECONDS)
            results.append(futures[index].result())
        return results
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
