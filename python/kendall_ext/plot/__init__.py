"""Pictures of shapes and of results, on matplotlib.

Every function takes ``ax=None`` and returns the axes. With an ``ax``, pyplot is never loaded.
"""

try:
    import matplotlib as _matplotlib
except ImportError as error:
    raise ImportError(
        'kendall_ext.plot needs matplotlib; install the extra with: pip install ".[plot]"'
    ) from error

from ._change import deformation_grid, difference, geodesic, mode
from ._results import confusion_matrix, morphospace, search_surface
from ._shapes import aligned, configurations

del _matplotlib

__all__ = [
    "aligned",
    "configurations",
    "confusion_matrix",
    "deformation_grid",
    "difference",
    "geodesic",
    "mode",
    "morphospace",
    "search_surface",
]
