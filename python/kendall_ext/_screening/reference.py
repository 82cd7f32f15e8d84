"""What sound specimens look like, and how far from that a specimen may lie.

One mean cannot stand for several unlike classes, so the reference also holds exemplars: a sample
of the specimens, all turned to the majority's handedness, without those that look faulty.
Distances are Riemannian, in radians.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from .._support.arrays import Floats, Indices, Mask, as_floats

FEWEST_FOR_SPREAD = 5  # Fewer specimens say too little about what is usual.
RESOLUTION = 1e-3  # A smaller distance is the rounding of a file, however alike the specimens are.
GROSS_DISTANCE = 0.5  # Specimens of one kind of rigid object are never this far apart.

# A specimen is another kind of object at this multiple of the outlier limit, kept within the range
# in which unrelated configurations begin, and always clear of the limit itself.
_MISMATCH_FACTOR = 3
_MISMATCH_RANGE = (0.3, 0.7)
_MISMATCH_MARGIN = 1.2
_TAIL_POWER = 2.5  # On a logarithmic scale, so many times as far from the median as the limit.
_POOR_FIT_FACTOR = 3  # Times the median distance. Few sound specimens fit worse.

# The outlier limit is Tukey's fence on the logarithms of the distances, which are skewed.
_FENCE_IQRS = 2  # Between his inner fence at 1.5 and his outer one at 3.
_MOST_QUARTILE_RATIO = 2  # A wider range comes from a mixture of classes, not from a long tail.
_LEAST_FENCE = 2  # Times the median. With many landmarks the quartiles all but coincide.
_SMALL_SAMPLE = 4  # Widens a spread by 80% for five specimens, and by 2% for 200.
_TINY = 1e-12  # Keeps the ratio of the quartiles finite.

_REQUIRED = ("landmarks", "n_landmarks", "mean", "exemplars", "typical", "limit")


@dataclass
class Reference:
    landmarks: Indices  # Those that some specimen has; the shapes below hold only these.
    n_landmarks: int
    mean: Floats
    exemplars: Floats  # Facing the mean.
    typical: float  # The median distance from a specimen to the nearest exemplar.
    limit: float  # The distance beyond which a specimen is an outlier.
    log_sizes: Floats | None  # Of a sample of the specimens.
    origins: Indices  # The landmarks that are fixed at what looks like a code, such as 0.
    links: Floats | None  # See `linkage`. A reference that was stored without them has None.

    @property
    def first_format(self) -> bool:
        """Whether it was stored without sizes. Such a reference keeps giving the answers that it
        gave, so the tests of mirror images and of order that were added since do not apply."""
        return self.log_sizes is None

    @property
    def mismatch_limit(self) -> float:
        """The distance beyond which a specimen is not the same kind of object."""
        low, high = _MISMATCH_RANGE
        bounded = min(max(_MISMATCH_FACTOR * self.limit, low), high)
        return max(_MISMATCH_MARGIN * self.limit, bounded)

    @property
    def extreme_limit(self) -> float:
        """The distance that is grave with no other evidence. The limit's ratio to the median shows
        how long a tail the distances have: short for skulls, and so long for hands that no
        distance is enough."""
        if self.first_format or self.typical < RESOLUTION:
            return self.mismatch_limit
        tail = self.typical * math.pow(min(self.limit / self.typical, 1 / RESOLUTION), _TAIL_POWER)
        return max(self.mismatch_limit, tail)

    @property
    def repair_limit(self) -> float:
        """The distance beyond which a specimen is poor enough for a repair to be believed."""
        return min(self.limit, _POOR_FIT_FACTOR * self.typical + RESOLUTION)

    def to_dict(self) -> dict[str, Any]:
        names = _REQUIRED if self.first_format else vars(self)
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any], k: int, m: int) -> Self:
        """Read and check a stored reference for specimens of k landmarks in m dimensions."""
        try:
            landmarks, count, mean, exemplars, typical, limit = (
                as_floats(values[name], name) for name in _REQUIRED
            )
            sizes, links = (
                as_floats(values[name], name) if name in values else None
                for name in ("log_sizes", "links")
            )
            origins = as_floats(values.get("origins", ()), "origins")
            sound = (
                count.ndim == typical.ndim == limit.ndim == 0
                and exemplars.ndim == 3
                and exemplars.size > 0
                and exemplars.shape[1:] == mean.shape
                and landmarks.shape == mean.shape[:1]
                and all(np.isfinite(a).all() for a in (count, mean, exemplars, typical, limit))
                and origins.ndim == 1
                and all(((a >= 0) & (a < count)).all() for a in (landmarks, origins))
                and (sizes is None or (sizes.ndim == 1 and np.isfinite(sizes).all()))
                and (links is None or not links.size or links.shape == 2 * landmarks.shape)
                and (links is None or np.isfinite(links).all())
            )
        except (KeyError, TypeError, IndexError, AttributeError):
            sound = False
        if not sound:
            raise ValueError("reference must be the .reference of a report from check_landmarks.")
        if (int(count), mean.shape[1]) != (k, m):
            raise ValueError(
                f"X has {k} landmarks in {m} dimensions, but the reference has {count:.0f} "
                f"landmarks in {mean.shape[1]} dimensions."
            )
        return cls(
            landmarks.astype(np.intp),
            k,
            mean,
            exemplars,
            float(typical),
            float(limit),
            sizes,
            origins.astype(np.intp),
            links,
        )


class Peers(NamedTuple):
    """What the data that a reference is being learnt from say about each of their specimens."""

    self_index: Indices  # Its position among the exemplars, or −1.
    turned: Mask  # For each exemplar, whether it is the mirror image of its specimen.
    rare: Mask  # Whether its class is too small to have a spread.
    class_limit: Floats  # The outlier limit of its own class, or 0.
    can_vouch: bool = True  # Whether specimens that are alike make each other a class.

    @classmethod
    def none(cls, n: int, n_exemplars: int) -> Self:
        """For new specimens, which do not vouch for each other."""
        none = np.zeros(n, bool)
        return cls(np.full(n, -1, np.intp), np.zeros(n_exemplars, bool), none, np.zeros(n), False)


def small_sample_factor(n: int) -> float:
    """What a spread that was estimated from n specimens is widened by, for its uncertainty."""
    return 1 + _SMALL_SAMPLE / n


def outlier_limit(distances: Floats) -> tuple[float, float]:
    """The median of distances to the nearest exemplar, and a fence on their logarithms."""
    low, middle, high = np.quantile(np.maximum(distances, _TINY), [0.25, 0.5, 0.75])
    fence = max(_LEAST_FENCE * middle, high * min(high / low, _MOST_QUARTILE_RATIO) ** _FENCE_IQRS)
    return float(middle), float(max(small_sample_factor(len(distances)) * fence, RESOLUTION))
