"""Types of the extension module, with one file for each file of cpp/bindings."""

from .geometry import *
from .io import *
from .kernel_methods import *
from .kernels import *
from .linear import *
from .neighbors import *
from .screening import *
from .shapes import *
from .statistics import *
from .storage import *
from .support import *
from .svm import *

__version__: str

