"""Types of the extension module, with one file for each file of cpp/bindings."""

from .geometry import *
from .io import *
from .kernel_methods import *
from .kernels import *
from .neighbors import *
from .screening import *
from .shapes import *
from .statistics import *
from .storage import *
from .svm import *

__version__: str

def available_threads() -> int: ...
def instruction_set() -> str: ...
def require_memory(n_bytes: float, what: str, /) -> None: ...
