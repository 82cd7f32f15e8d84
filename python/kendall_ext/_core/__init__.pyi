"""Types of the extension module, with one file for each file of cpp/bindings."""

from .bilateral import *
from .clips import *
from .covariation import *
from .geometry import *
from .imputation import *
from .io import *
from .kernel_methods import *
from .kernels import *
from .linear import *
from .neighbors import *
from .outlines import *
from .prediction import *
from .screening import *
from .shapes import *
from .sliding import *
from .statistics import *
from .storage import *
from .support import *
from .svm import *

__version__: str
