"""Arrays, parameters, errors and threads: what every other folder stands on.

Importing it loads the core, with an OpenMP runtime whose idle threads soon go to sleep. By default
libgomp's spin for milliseconds. Beside the spinning threads of NumPy's BLAS, that makes a call just
after a matrix product several times slower.
"""

import os
from importlib import import_module

_SPIN_COUNT = "3000"  # Enough to bridge the gap between two parallel loops of one call.


def _load_core() -> None:
    """libgomp reads its settings once, on loading, so the environment is left as it was found."""
    chosen = "GOMP_SPINCOUNT" in os.environ or "OMP_WAIT_POLICY" in os.environ
    if not chosen:
        os.environ["GOMP_SPINCOUNT"] = _SPIN_COUNT
    try:
        import_module(".._core", __package__)
    finally:
        if not chosen:
            del os.environ["GOMP_SPINCOUNT"]


_load_core()
import_module(".own_pool", __package__).register_own_pool()
