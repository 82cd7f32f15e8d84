"""Loads the core, with an OpenMP runtime whose idle threads soon go to sleep.

By default libgomp's spin for milliseconds. Beside the spinning threads of NumPy's BLAS, that makes
a call just after a matrix product several times slower. libgomp reads the setting once, on loading.
"""

import os
from importlib import import_module


def _load() -> None:
    chosen = "GOMP_SPINCOUNT" in os.environ or "OMP_WAIT_POLICY" in os.environ
    if not chosen:
        os.environ["GOMP_SPINCOUNT"] = "3000"
    try:
        import_module(".._core", __package__)
    finally:
        if not chosen:
            del os.environ["GOMP_SPINCOUNT"]


_load()
