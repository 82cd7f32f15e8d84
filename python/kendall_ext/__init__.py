"""Statistics and kernel machine learning on landmark shapes (Kendall's shape space).

Shapes are raw configurations: an (n, k, m) array of n specimens with k landmarks in m
dimensions, or a single (k, m). Position, size and rotation never matter.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from . import _support as _support  # First: it decides how the core loads.
from ._core import __version__ as __version__
from ._core import available_threads as available_threads
from ._core import instruction_set as instruction_set
from ._geometry.pairwise import distance as distance
from ._geometry.pairwise import kernel_matrix as kernel_matrix
from ._geometry.pairwise import pairwise_distances as pairwise_distances
from ._geometry.shapes import centroid_size as centroid_size
from ._geometry.shapes import invariants as invariants
from ._geometry.shapes import preshape as preshape
from ._support.errors import SpecimenError as SpecimenError
from ._support.progress import show_progress as show_progress

if TYPE_CHECKING:
    from . import datasets as datasets
    from . import distributed as distributed
    from . import io as io
    from . import plot as plot
    from ._clips.stack_frames import StackFrames as StackFrames
    from ._geometry.curves import resample_curve as resample_curve
    from ._geometry.maps import align as align
    from ._geometry.maps import exp_map as exp_map
    from ._geometry.maps import frechet_mean as frechet_mean
    from ._geometry.maps import geodesic as geodesic
    from ._geometry.maps import log_map as log_map
    from ._geometry.maps import parallel_transport as parallel_transport
    from ._geometry.maps import procrustes as procrustes
    from ._geometry.replicates import find_replicates as find_replicates
    from ._geometry.spline import ThinPlateSpline as ThinPlateSpline
    from ._kernel_methods.discriminant import ShapeDiscriminant as ShapeDiscriminant
    from ._kernel_methods.kmeans import ShapeKernelKMeans as ShapeKernelKMeans
    from ._kernel_methods.neighbors import ShapeKNeighborsClassifier as ShapeKNeighborsClassifier
    from ._kernel_methods.nystroem import ShapeNystroem as ShapeNystroem
    from ._kernel_methods.pca import ShapeKernelPCA as ShapeKernelPCA
    from ._kernel_methods.ridge import ShapeKernelRidge as ShapeKernelRidge
    from ._morphometrics.outlines import OutlineLandmarks as OutlineLandmarks
    from ._morphometrics.sliding import SlidingLandmarks as SlidingLandmarks
    from ._morphometrics.symmetry import BilateralSymmetry as BilateralSymmetry
    from ._morphometrics.symmetry_anova import symmetry_anova as symmetry_anova
    from ._screening.checks import check_landmarks as check_landmarks
    from ._screening.imputer import LandmarkImputer as LandmarkImputer
    from ._selection.evaluation import evaluate_classifier as evaluate_classifier
    from ._selection.leave_one_out import leave_one_out as leave_one_out
    from ._statistics.allometry import AllometryCorrection as AllometryCorrection
    from ._statistics.anova import shape_anova as shape_anova
    from ._statistics.gpa import GPA as GPA
    from ._statistics.integration import integration_test as integration_test
    from ._statistics.measurement_error import average_replicates as average_replicates
    from ._statistics.measurement_error import measurement_error as measurement_error
    from ._statistics.modularity import modularity_test as modularity_test
    from ._statistics.pga import PGA as PGA
    from ._statistics.phylogeny import ancestral_shapes as ancestral_shapes
    from ._statistics.phylogeny import phylogenetic_signal as phylogenetic_signal
    from ._statistics.pls import TwoBlockPLS as TwoBlockPLS
    from ._statistics.regression import GeodesicRegression as GeodesicRegression
    from ._statistics.tangent_space import TangentSpace as TangentSpace
    from ._statistics.two_sample import two_sample_test as two_sample_test
    from ._storage import load as load
    from ._storage import load_with_metadata as load_with_metadata
    from ._storage import save as save
    from ._svm import ShapeOneClassSVM as ShapeOneClassSVM
    from ._svm import ShapeSVC as ShapeSVC
    from ._svm import ShapeSVCCV as ShapeSVCCV
    from ._svm import ShapeSVR as ShapeSVR
    from .io import read_landmarks as read_landmarks
    from .io import write_landmarks as write_landmarks

# Importing the package loads NumPy alone. These names load their module on first use.
_LAZY = {
    "check_landmarks": "_screening.checks",
    "ShapeDiscriminant": "_kernel_methods.discriminant",
    "resample_curve": "_geometry.curves",
    "align": "_geometry.maps",
    "exp_map": "_geometry.maps",
    "frechet_mean": "_geometry.maps",
    "geodesic": "_geometry.maps",
    "log_map": "_geometry.maps",
    "parallel_transport": "_geometry.maps",
    "find_replicates": "_geometry.replicates",
    "procrustes": "_geometry.maps",
    "BilateralSymmetry": "_morphometrics.symmetry",
    "OutlineLandmarks": "_morphometrics.outlines",
    "StackFrames": "_clips.stack_frames",
    "GPA": "_statistics.gpa",
    "LandmarkImputer": "_screening.imputer",
    "ShapeKernelKMeans": "_kernel_methods.kmeans",
    "ShapeKernelPCA": "_kernel_methods.pca",
    "ShapeKernelRidge": "_kernel_methods.ridge",
    "evaluate_classifier": "_selection.evaluation",
    "leave_one_out": "_selection.leave_one_out",
    "ShapeKNeighborsClassifier": "_kernel_methods.neighbors",
    "ShapeNystroem": "_kernel_methods.nystroem",
    "PGA": "_statistics.pga",
    "shape_anova": "_statistics.anova",
    "measurement_error": "_statistics.measurement_error",
    "average_replicates": "_statistics.measurement_error",
    "AllometryCorrection": "_statistics.allometry",
    "symmetry_anova": "_morphometrics.symmetry_anova",
    "GeodesicRegression": "_statistics.regression",
    "load": "_storage",
    "load_with_metadata": "_storage",
    "save": "_storage",
    "ShapeOneClassSVM": "_svm",
    "ThinPlateSpline": "_geometry.spline",
    "SlidingLandmarks": "_morphometrics.sliding",
    "ShapeSVC": "_svm",
    "ShapeSVCCV": "_svm",
    "ShapeSVR": "_svm",
    "TwoBlockPLS": "_statistics.pls",
    "integration_test": "_statistics.integration",
    "modularity_test": "_statistics.modularity",
    "phylogenetic_signal": "_statistics.phylogeny",
    "ancestral_shapes": "_statistics.phylogeny",
    "TangentSpace": "_statistics.tangent_space",
    "two_sample_test": "_statistics.two_sample",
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
