"""From which training shapes, and how, a discriminant estimates missing landmarks."""

import numpy as np

# Of the training shapes, the larger count is kept, or as few as the smaller to stay within 32 MB.
_FEWEST_DONORS, _MOST_DONORS, _MOST_NUMBERS = 500, 2000, 4_000_000
# A regression gains little from more shapes for each coordinate. The bound keeps it quick.
_NEIGHBORS_PER_COORDINATE, _MOST_NEIGHBORS = 10, 500
# With this many training shapes for each coordinate, half of the residual variance counts. That
# kept confidence nearest to accuracy on wings, fish, leaves and skulls.
_SHAPES_FOR_HALF = 12


def donor_count(n_coordinates: int) -> int:
    return int(np.clip(_MOST_NUMBERS // n_coordinates, _FEWEST_DONORS, _MOST_DONORS))


def neighbor_count(n_coordinates: int) -> int:
    """Among how many of the nearest donors a shape's missing landmarks are regressed."""
    return min(_NEIGHBORS_PER_COORDINATE * n_coordinates, _MOST_NEIGHBORS)


def residual_share(n_shapes: int, n_coordinates: int) -> float:
    """The factor on the held-out residuals by which an estimate is varied.

    A classifier from few shapes responds to much that is noise, and its probabilities already allow
    for that. Whole residuals would count it twice.
    """
    return float(np.sqrt(n_shapes / (n_shapes + _SHAPES_FOR_HALF * n_coordinates)))
