"""Keeps BLAS to one thread where more would only slow a fit down.

NumPy's BLAS, SciPy's BLAS and the core each have a pool of threads that spin when idle. On a small
problem they take each other's cores, and every hand-over waits for the scheduler.
"""

import os
from collections.abc import Callable, Iterator, Sized
from contextlib import ExitStack, contextmanager
from functools import cache, wraps
from importlib import import_module
from threading import Lock
from typing import Any, TypeVar, cast

from threadpoolctl import ThreadpoolController

_Method = TypeVar("_Method", bound=Callable[..., Any])


@cache
def _pools() -> Any:
    import_module("scipy.linalg")  # Its BLAS must be loaded to be found.
    return ThreadpoolController().select(user_api="blas")


class _SharedLimit:
    """The limit is process-wide: the first Python thread in sets it and the last out lifts it."""

    def __init__(self) -> None:
        self.lock = Lock()
        self.users = 0
        self.restore = ExitStack()
        # A child forked while another thread held the lock would wait for it for ever.
        os.register_at_fork(
            before=self.lock.acquire,
            after_in_parent=self.lock.release,
            after_in_child=self.lock.release,
        )

    @contextmanager
    def __call__(self, wanted: bool) -> Iterator[None]:
        with self.lock:
            if wanted and self.users == 0:
                self.restore.enter_context(_pools().limit(limits=1))
            self.users += wanted
        try:
            yield
        finally:
            with self.lock:
                self.users -= wanted
                if self.users == 0:
                    self.restore.close()


serial_blas = _SharedLimit()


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
