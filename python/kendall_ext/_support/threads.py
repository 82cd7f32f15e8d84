"""The one owner of process-wide state: it lowers thread counts for a while and gives them back.

NumPy's BLAS, SciPy's BLAS and the core each have a pool of threads that spin when idle. On a small
problem they take each other's cores, and every hand-over waits for the scheduler.

OpenBLAS on threads of its own has one count for the whole process, which the first Python thread in
lowers and the last one out restores. OpenMP, and a BLAS built on it, has a count for each thread,
but Microsoft's, which scikit-learn loads on Windows, also has one for the process. Any other pool
is restored by the block that lowered it, which is safe whatever its scope.
"""

import os
from collections.abc import Callable, Iterator, Sized
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, wraps
from importlib import import_module
from threading import RLock, get_ident
from typing import Any, TypeVar, cast

from threadpoolctl import ThreadpoolController

_Method = TypeVar("_Method", bound=Callable[..., Any])
_Lowered = dict[str, tuple[Any, int]]  # By a library's path, its pool and its former count.

_lock = RLock()  # Re-entrant, since a signal handler may run while it is held.
_blocks: dict[object, int] = {}  # The thread of each open block.
_shared: _Lowered = {}  # The process-wide pools that those blocks hold at one thread.


def _is_shared(pool: Any) -> bool:
    if pool.internal_api == "openblas":
        return bool(pool.threading_layer != "openmp")
    return bool(pool.prefix == "vcomp")


def _set_count(pool: Any, count: int) -> None:
    # From threadpoolctl 3.8, OpenBLAS's public setter ignores every thread but the first to call
    # it, and the last block to close is rarely on that thread.
    getattr(pool, "_real_set_num_threads", pool.set_num_threads)(count)


def _restore(lowered: _Lowered) -> None:
    for pool, count in lowered.values():
        if pool.num_threads == 1:  # Otherwise the user has chosen a count since, and it stays.
            _set_count(pool, count)
    lowered.clear()


@contextmanager
def _serial(pools: list[Any]) -> Iterator[None]:
    block = object()
    own: _Lowered = {}
    try:
        with _lock:
            _blocks[block] = get_ident()
            for pool in pools:
                lowered, count = _shared if _is_shared(pool) else own, pool.num_threads
                if count not in (None, 1) and pool.filepath not in lowered:
                    lowered[pool.filepath] = pool, count  # First, in case Ctrl-C comes between.
                    _set_count(pool, 1)
        yield
    finally:
        _blocks.pop(block, None)  # Before the wait for the lock, which Ctrl-C can cut short.
        with _lock:
            _restore(own)
            if not _blocks:
                _restore(_shared)


def _after_fork_in_child() -> None:
    """Only the thread that forked lives on, so the blocks of the others would never close."""
    for block in [block for block, thread in _blocks.items() if thread != get_ident()]:
        del _blocks[block]
    _lock.release()
    if not _blocks:
        _restore(_shared)


if hasattr(os, "register_at_fork"):  # Windows has no fork.
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_after_fork_in_child
    )


@cache
def _blas_pools() -> list[Any]:
    """Found once, since the search can take longer than a small fit."""
    import_module("scipy.linalg")  # Its BLAS must be loaded to be found.
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def serial_blas(wanted: bool) -> AbstractContextManager[None]:
    """A block in which NumPy's and SciPy's BLAS have one thread, if that is wanted."""
    return _serial(_blas_pools()) if wanted else nullcontext()


def one_thread() -> AbstractContextManager[None]:
    """A block in which every loaded pool has one thread, for a task that is one of many at once."""
    return _serial(ThreadpoolController().lib_controllers)


def serial_below(size: int) -> Callable[[_Method], _Method]:
    """Run a method of X with one BLAS thread if X has fewer specimens, or if ``n_jobs`` is 1."""

    def decorate(method: _Method) -> _Method:
        @wraps(method)
        def run(self: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
            few = isinstance(X, Sized) and getattr(X, "ndim", 1) > 0 and not hasattr(X, "toarray")
            with serial_blas((few and len(X) < size) or self._threads == 1):
                return method(self, X, *args, **kwargs)

        return cast(_Method, run)

    return decorate
