"""Ctrl-C, forks, Python threads and thread limits."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_limits

import kendall_ext as ke
from helpers import reference as ref

# Each would run for minutes. The script's time limit is what shows that it was stopped.
LONG_CALLS = [
    "ke.ShapeSVC(C=1e4).fit(X, y % 2)",
    "ke.ShapeSVC(C=1e4).fit(X, y)",
    "ke.ShapeSVR().fit(X, y)",
    "ke.ShapeOneClassSVM(0.5).fit(X)",
    "ke.ShapeSVCCV().fit(X, y)",
    "ke.leave_one_out(ke.ShapeSVC(), X, y % 2)",
    "ke.leave_one_out(ke.ShapeKNeighborsClassifier(), X, y)",
    "ke.pairwise_distances(wide[:3000], wide)",
    "ke.two_sample_test(X[:9000], X[9000:18000], n_permutations=10**7)",
    "ke.modularity_test(X[:9000], np.arange(12) % 2, n_permutations=10**7)",
    "ke.LandmarkImputer().fit_transform(gappy)",
    "ke.SlidingLandmarks(surface=range(4, 500), tol=1e-14, max_iter=10**4).fit(clouds)",
]


def run_script(body, timeout=60):
    code = "import os, signal, threading\nimport numpy as np, kendall_ext as ke\n"
    command = [sys.executable, "-c", code + textwrap.dedent(body)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=timeout)
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


def test_ctrl_c_stops_long_calls_and_leaves_the_interpreter_usable():
    output = run_script(f"""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        rng = np.random.default_rng(0)
        X, y = rng.normal(size=(200_000, 12, 3)), rng.integers(0, 9, 200_000)
        wide = rng.normal(size=(6000, 20, 16))
        gappy = np.where(rng.random((len(X), 12, 1)) < 0.05, np.nan, X)
        clouds = rng.normal(size=(500, 3)) * [1, 1, 0.1] + 0.01 * rng.normal(size=(2000, 500, 3))
        [getattr(ke, name) for name in ke.__all__]  # Imports come first.
        for call in {LONG_CALLS}:
            threading.Timer(0.4, signal.raise_signal, (signal.SIGINT,)).start()
            try:
                eval("lambda: " + call)()
            except KeyboardInterrupt:
                print("stopped")
        print(ke.ShapeSVC().fit(X[:40], y[:40]).score(X[:40], y[:40]))
    """)
    assert output == ["stopped"] * len(LONG_CALLS) + ["1.0"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_after_threads_were_used_works():
    output = run_script("""
        X = np.random.default_rng(0).normal(size=(600, 9, 3))
        K = ke.kernel_matrix(X, n_jobs=2)
        child = os.fork()
        if child == 0:
            signal.alarm(30)
            os._exit(0 if (ke.kernel_matrix(X, n_jobs=2) == K).all() else 1)
        print(os.waitpid(child, 0)[1])
    """)
    assert output == ["0"]


FIRST_IMPORT_IN_A_CHILD = """
import ctypes, os, signal, sys
if sys.argv[1] != "unused":
    nothing = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
    ctypes.CDLL(sys.argv[2]).GOMP_parallel(nothing, None, 2, 0)
if sys.argv[1] != "not forked" and os.fork():
    sys.exit(os.wait()[1] != 0)
signal.alarm(30)
import numpy as np, kendall_ext as ke
ke.kernel_matrix(np.random.default_rng(0).normal(size=(600, 9, 3)), n_jobs=2)
print(ke.available_threads())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's record of a fork")
@pytest.mark.parametrize(("openmp", "threads"), [("used", 1), ("unused", 2), ("not forked", 2)])
def test_a_first_import_is_serial_only_after_a_fork_that_inherited_openmp(openmp, threads):
    libraries = run_script("""
        from threadpoolctl import threadpool_info
        print(*(pool["filepath"] for pool in threadpool_info() if pool["prefix"] == "libgomp"))
    """)
    if len(libraries) != 1:
        pytest.skip("needs a core built with libgomp")
    command = [sys.executable, "-c", FIRST_IMPORT_IN_A_CHILD, openmp, *libraries]
    output = subprocess.check_output(command, env={**os.environ, "OMP_NUM_THREADS": "2"})
    assert int(output) == threads


def test_python_threads_share_a_model_and_fit_their_own():
    X, y = ref.labelled_shapes(0, 900, 3)
    model = ke.ShapeSVC().fit(X, y)

    def work(i):
        return (model if i % 2 else ke.ShapeSVC().fit(X, y)).decision_function(X)

    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(work, range(8)):
            assert_array_equal(result, model.decision_function(X))


def test_threadpoolctl_limits_the_threads():
    before = ke.available_threads()
    with threadpool_limits(1):
        assert ke.available_threads() == 1
    assert ke.available_threads() == before
