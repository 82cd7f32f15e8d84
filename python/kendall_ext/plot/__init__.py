"""Pictures of shapes and of results, on matplotlib.

Every picture takes ``ax=None`` and returns the axes. With an ``ax``, pyplot is never loaded.
"""

try:
    import matplotlib as _matplotlib
except ImportError as error:
    raise ImportError(
        'kendall_ext.plot needs matplotlib; install the extra with: pip install ".[plot]"'
    ) from error

from ._change import deformation_grid, difference, geodesic, mode, series
from ._mesh import warped_mesh
from ._pose import pose, wireframe
from ._results import confusion_matrix, search_surface
from ._scores import allometry, morphospace, pls
from ._shapes import aligned, clip, configurations
from ._text import render, save

del _matplotlib

__all__ = [
    "aligned",
    "allometry",
    "clip",
    "configurations",
    "confusion_matrix",
    "deformation_grid",
    "difference",
    "geodesic",
    "mode",
    "morphospace",
    "pls",
    "pose",
    "render",
    "save",
    "search_surface",
    "series",
    "warped_mesh",
    "wireframe",
]
