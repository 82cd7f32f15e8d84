"""Lets threadpoolctl limit the core's own pool of threads, which a build without OpenMP has."""

import ctypes

from threadpoolctl import LibController, register

from .. import _core


class _Controller(LibController):
    """Like OpenMP's count, this one belongs to the calling thread, and the same limits reach it."""

    user_api = "openmp"
    internal_api = "kendall_ext"
    filename_prefixes = ("_core.",)
    check_symbols = ("kendall_ext_get_num_threads",)  # Other packages have a _core too.

    def get_num_threads(self) -> int:
        return int(self.dynlib.kendall_ext_get_num_threads())

    def set_num_threads(self, num_threads: int) -> None:
        self.dynlib.kendall_ext_set_num_threads(int(num_threads))

    def get_version(self) -> str:
        return _core.__version__


def register_own_pool() -> None:
    if ctypes.CDLL(_core.__file__).kendall_ext_uses_own_pool():
        register(_Controller)
