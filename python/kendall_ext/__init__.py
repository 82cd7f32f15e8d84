"""Statistics and kernel machine learning on landmark shapes (Kendall's shape space).

Shapes are raw configurations: an (n, k, m) array of n specimens with k landmarks in m
dimensions, or a single (k, m). Position, size and rotation never matter.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from . import _runtime as _runtime  # First, since it decides how the core is loaded.
from ._core import __version__ as __version__
from ._core import available_threads as available_threads
from ._core import instruction_set as instruction_set
from ._pairwise import distance as distance
from ._pairwise import kernel_matrix as kernel_matrix
from ._pairwise import pairwise_distances as pairwise_distances
from ._shapes import centroid_size as centroid_size
from ._shapes import invariants as invariants
from ._shapes import preshape as preshape

if TYPE_CHECKING:
    from . import datasets as datasets
    from . import distributed as distributed
    from . import io as io
    from . import plot as plot
    from ._checks import check_landmarks as check_landmarks
    from ._discriminant import ShapeDiscriminant as ShapeDiscriminant
    from ._geometry import align as align
    from ._geometry import exp_map as exp_map
    from ._geometry import frechet_mean as frechet_mean
    from ._geometry import geodesic as geodesic
    from ._geometry import log_map as log_map
    from ._geometry import parallel_transport as parallel_transport
    from ._geometry import procrustes as procrustes
    from ._gpa import GPA as GPA
    from ._imputer import LandmarkImputer as LandmarkImputer
    from ._kernel_kmeans import ShapeKernelKMeans as ShapeKernelKMeans
    from ._kernel_pca import ShapeKernelPCA as ShapeKernelPCA
    from ._kernel_ridge import ShapeKernelRidge as ShapeKernelRidge
    from ._leave_one_out import leave_one_out as leave_one_out
    from ._neighbors import ShapeKNeighborsClassifier as ShapeKNeighborsClassifier
    from ._nystroem import ShapeNystroem as ShapeNystroem
    from ._pga import PGA as PGA
    from ._regression import GeodesicRegression as GeodesicRegression
    from ._storage import load as load
    from ._storage import load_with_metadata as load_with_metadata
    from ._storage import save as save
    from ._svm import ShapeOneClassSVM as ShapeOneClassSVM
    from ._svm import ShapeSVC as ShapeSVC
    from ._svm import ShapeSVCCV as ShapeSVCCV
    from ._svm import ShapeSVR as ShapeSVR
    from ._tangent_space import TangentSpace as TangentSpace
    from ._two_sample import two_sample_test as two_sample_test
    from .io import read_landmarks as read_landmarks
    from .io import write_landmarks as write_landmarks

# Importing the package loads NumPy alone. These names load their module on first use.
_LAZY = {
    "check_landmarks": "_checks",
    "ShapeDiscriminant": "_discriminant",
    "align": "_geometry",
    "exp_map": "_geometry",
    "frechet_mean": "_geometry",
    "geodesic": "_geometry",
    "log_map": "_geometry",
    "parallel_transport": "_geometry",
    "procrustes": "_geometry",
    "GPA": "_gpa",
    "LandmarkImputer": "_imputer",
    "ShapeKernelKMeans": "_kernel_kmeans",
    "ShapeKernelPCA": "_kernel_pca",
    "ShapeKernelRidge": "_kernel_ridge",
    "leave_one_out": "_leave_one_out",
    "ShapeKNeighborsClassifier": "_neighbors",
    "ShapeNystroem": "_nystroem",
    "PGA": "_pga",
    "GeodesicRegression": "_regression",
    "load": "_storage",
    "load_with_metadata": "_storage",
    "save": "_storage",
    "ShapeOneClassSVM": "_svm",
    "ShapeSVC": "_svm",
    "ShapeSVCCV": "_svm",
    "ShapeSVR": "_svm",
    "TangentSpace": "_tangent_space",
    "two_sample_test": "_two_sample",
    "datasets": "datasets",
    "distributed": "distributed",
    "io": "io",
    "read_landmarks": "io",
    "write_landmarks": "io",
    "plot": "plot",
}

if not TYPE_CHECKING:
    __all__ = sorted(
        {name for name, value in globals().items() if callable(value)} - {"import_module"}
        | {name for name, module in _LAZY.items() if name != module}
    )

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = import_module(f".{_LAZY[name]}", __name__)
        globals()[name] = module if name == _LAZY[name] else getattr(module, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*__all__, *_LAZY, "__version__"})
