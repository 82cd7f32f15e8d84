"""How often `check_landmarks` raises a grave alarm on sound samples, and finds planted faults."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import kendall_ext as ke

N_SAMPLES = 20  # For each design and each fault.
N_HAND_SAMPLES = 200
# Specimens from each of two classes, or from the whole set.
DESIGNS = ((40, 5), (20, 2), (10,), (45,))
# These hold real mirror images: leaves, hands and people that were seen from either side.
EITHER_HANDEDNESS = ("gesture_hands", "grape_leaves", "jhmdb_actions")


class Data(NamedTuple):
    name: str
    X: np.ndarray
    y: np.ndarray


def of_the_usual_hand(X: np.ndarray) -> np.ndarray:
    """Which 3-D hands bend their fingers to the same side of the palm as most do."""
    normal = np.cross(X[:, 5] - X[:, 0], X[:, 17] - X[:, 0])
    side = np.sum(normal * (X[:, 4::4].mean(axis=1) - X[:, 0]), axis=1) > 0
    return side == (side.mean() > 0.5)


def load(folder: Path | None) -> Iterator[Data]:
    if folder is None:
        yield Data("macaques", *ke.datasets.load_macaques())
        return
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as file:
            X, y = file["X"].astype(float), file["y"]
            y = np.repeat(y, file["lengths"]) if "lengths" in file else y
        sound = X.any(axis=(1, 2))  # A tracker writes zeros where it finds nobody.
        if path.stem == "sign_hands":
            sound &= of_the_usual_hand(X)
        yield Data(path.stem, X[sound], y[sound])


def draw(rng: np.random.Generator, y: np.ndarray, design: tuple[int, ...]) -> np.ndarray:
    pools = [np.arange(len(y))]
    if len(design) > 1:
        classes = rng.choice(np.unique(y), len(design), replace=False)
        pools = [np.flatnonzero(y == label) for label in classes]
    return np.concatenate(
        [rng.permutation(pool)[:n] for pool, n in zip(pools, design, strict=True)]
    )


def false_alarms(data: Data, designs: tuple[tuple[int, ...], ...], count: int) -> list[str]:
    """The share of samples with a grave finding without labels and with them, and with a
    `rescaled` one."""
    rng, reflect = np.random.default_rng(0), data.name in EITHER_HANDEDNESS
    alarms = []
    for design in designs * count:
        chosen = draw(rng, data.y, design)
        reports = [
            ke.check_landmarks(data.X[chosen], labels=labels, allow_reflection=reflect)
            for labels in (None, data.y[chosen])
        ]
        grave = [any(finding.grave for finding in report) for report in reports]
        alarms.append([*grave, "rescaled" in reports[0].counts])
    return [f"{share:.1%}" for share in np.mean(alarms, axis=0)]


# Each spoils the shapes in place, given two of their landmarks.
def mirror(X: np.ndarray, a: int, b: int) -> None:
    X[..., 0] *= -1


def swap(X: np.ndarray, a: int, b: int) -> None:
    X[:, [a, b]] = X[:, [b, a]]


def displace(X: np.ndarray, a: int, b: int) -> None:
    X[:, a, 0] += 2 * ke.centroid_size(X)


def rescale(X: np.ndarray, a: int, b: int) -> None:
    X *= 10


def code_one(X: np.ndarray, a: int, b: int) -> None:
    X[:, a] = 9999


def zero_most(X: np.ndarray, a: int, b: int) -> None:
    X[:, np.delete(np.arange(X.shape[1]), [a, b])] = 0


Fault = Callable[[np.ndarray, int, int], None]
# The fault, the kind of finding that names it, and the share of a sample of 45 that has it.
FAULTS: dict[str, tuple[Fault, str, float]] = {
    "one mirror image": (mirror, "mirrored", 0),
    "one swap": (swap, "swapped", 0),
    "a shared swap": (swap, "swapped", 0.15),
    "a shared displaced landmark": (displace, "displaced", 0.15),
    "a batch scaled by 10": (rescale, "rescaled", 0.3),
    "a shared code 9999": (code_one, "coded", 0.15),
    "all but two landmarks at 0": (zero_most, "coded", 0),
}


def detection(data: Data, fault: Fault, kind: str, share: float) -> str:
    rng, found = np.random.default_rng(0), []
    for _ in range(N_SAMPLES):
        X = data.X[draw(rng, data.y, (45,))]
        count = max(1, round(share * len(X)))
        fault(X[:count], *rng.choice(X.shape[1], 2, replace=False))
        report = ke.check_landmarks(X, allow_reflection=data.name in EITHER_HANDEDNESS)
        found.append(np.isin(range(count), [finding.index for finding in report.of_kind(kind)]))
    return f"{np.mean(found):.0%}"


def rows(data: Path | None) -> Iterator[tuple[str, str, str]]:
    """(case, measure, value) for each set in the folder, or for the macaques without one."""
    measures = (
        "sound samples with a grave alarm",
        "sound samples with a grave alarm, given labels",
        "sound samples said to mix units",
    )
    for one in load(data):
        case = f"check_landmarks, {one.name}"
        if one.name == "sign_hands":
            values = false_alarms(one, DESIGNS[:1], N_HAND_SAMPLES)
            yield from zip([f"{case}, 40 + 5"] * len(values), measures, values, strict=True)
        values = false_alarms(one, DESIGNS, N_SAMPLES)
        yield from zip([case] * len(values), measures, values, strict=True)
        for name, (fault, kind, share) in FAULTS.items():
            if kind != "mirrored" or one.name not in EITHER_HANDEDNESS:
                yield case, f"specimens found: {name}", detection(one, fault, kind, share)
