"""Thread counts come back after a fit, however it ends and whatever runs beside it."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import pytest
from threadpoolctl import ThreadpoolController, threadpool_limits

import kendall_ext as ke
from helpers import reference as ref
from kendall_ext._support.threads import one_thread, serial_blas

X, y = ref.labelled_shapes(0, 30, 2)
PATIENCE = 60  # Seconds, after which a thread that was never released gives up.


@pytest.fixture
def counts():
    """Sets NumPy's and SciPy's BLAS to 3 threads, and gives a function that reads the counts."""
    ke.ShapeKernelRidge().fit(X, y)  # Loads both.
    pools = ThreadpoolController().select(internal_api="openblas")
    if {pool["threading_layer"] for pool in pools.info()} != {"pthreads"}:
        pytest.skip("needs a BLAS with one thread count for the process")
    with pools.limit(limits=3):
        yield lambda: {pool["num_threads"] for pool in pools.info()}


class Shapes:
    """Shapes that call a function when a fit reads them."""

    def __init__(self, on_read):
        self.on_read = on_read

    def __len__(self):
        return len(X)

    def __array__(self, dtype=None, copy=None):
        self.on_read()
        return X


def fit(on_read):
    ke.ShapeKernelRidge().fit(Shapes(on_read), y)


@contextmanager
def paused_fit():
    """Starts a fit in a thread of its own, and gives a function that lets it finish."""
    started, released = Event(), Event()

    def finish():
        released.set()
        future.result()

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(fit, lambda: (started.set(), released.wait(PATIENCE)))
        try:
            assert started.wait(PATIENCE)
            yield finish
        finally:
            finish()


@pytest.mark.parametrize("first_to_finish", [0, 1])
def test_overlapping_fits(counts, first_to_finish):
    with paused_fit() as one, paused_fit() as other:
        (one, other)[first_to_finish]()
        assert counts() == {1}
    assert counts() == {3}


def test_many_fits_at_once(counts):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: ke.ShapeKernelRidge().fit(X, y), range(40)))
    assert counts() == {3}


def test_an_error(counts):
    with pytest.raises(ValueError, match=r"coincide|size"):
        ke.ShapeKernelRidge().fit(0 * X, y)
    assert counts() == {3}


def test_ctrl_c(counts):
    def interrupt():
        assert counts() == {1}
        signal.raise_signal(signal.SIGINT)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            fit(interrupt)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert counts() == {3}


def test_a_block_that_wants_no_limit_sets_and_lifts_none(counts):
    with serial_blas(False):
        assert counts() == {3}
    with serial_blas(True):
        with serial_blas(False):
            pass
        assert counts() == {1}


@pytest.mark.parametrize("limit", [1, 2])
def test_a_users_limit_around_a_fit(counts, limit):
    with threadpool_limits(limit):
        ke.ShapeKernelRidge().fit(X, y)
        assert counts() == {limit}
        with paused_fit():
            assert counts() == {1}
        assert counts() == {limit}
    assert counts() == {3}


@pytest.mark.parametrize("limit", [1, 2])
def test_a_users_limit_that_ends_during_a_fit(counts, limit):
    users = threadpool_limits(limit)
    with paused_fit():
        users.restore_original_limits()
    assert counts() == {3}


def test_dask_tasks_beside_a_fit(counts):
    seen = set()

    class Model:
        def predict(self, shapes):
            if len(shapes) > 1:  # A task, and not the trial on one shape that comes before them.
                seen.update(counts())
            return shapes[:, 0, 0]

    lazy = pytest.importorskip("dask.array").from_array(X, chunks=(5, -1, -1))
    ke.distributed.predict(Model(), lazy).compute(scheduler="threads")
    assert (seen, counts()) == ({1}, {3})
    with paused_fit() as finish, one_thread():
        finish()
        assert counts() == {1}
    assert counts() == {3}


def test_each_thread_gets_its_own_openmp_count_back():
    pools = ThreadpoolController().select(user_api="openmp")
    with pools.limit(limits=3):
        with paused_fit():
            with one_thread():
                assert all(pool["num_threads"] == 1 for pool in pools.info())
            # Microsoft's has one count for the process, which waits for the last block to close.
            own = [pool for pool in pools.info() if pool["prefix"] != "vcomp"]
            assert all(pool["num_threads"] == 3 for pool in own)
        assert all(pool["num_threads"] == 3 for pool in pools.info())


def holds_in_a_child(check):
    child = os.fork()
    if child == 0:
        try:
            signal.alarm(PATIENCE)
            os._exit(0 if check() else 1)
        finally:
            os._exit(2)
    return os.waitpid(child, 0)[1] == 0


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*use of fork.. may lead to deadlocks:DeprecationWarning")
def test_a_fork_during_a_fit(counts):
    def fits_and_restores():
        seen = [counts()]
        fit(lambda: seen.append(counts()))
        return (seen[0], seen[1], counts()) == ({3}, {1}, {3})

    def closes_its_own_block():
        inside = counts()
        block.__exit__(None, None, None)
        return (inside, counts()) == ({1}, {3})

    block = serial_blas(True)
    with paused_fit():
        assert holds_in_a_child(fits_and_restores)
        with block:
            assert holds_in_a_child(closes_its_own_block)
        assert counts() == {1}
    assert counts() == {3}
