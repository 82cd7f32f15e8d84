"""How far the figures of a report exaggerate."""

_VISIBLE_DISTANCE = 0.12  # Radians. A smaller difference of shape is magnified toward this.
_MOST_MAGNIFIED = 20


def magnification(distance: float) -> int:
    return max(1, int(_VISIBLE_DISTANCE / max(distance, _VISIBLE_DISTANCE / _MOST_MAGNIFIED)))
