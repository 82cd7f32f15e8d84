"""How often `check_landmarks` raises a grave alarm on sound samples, and finds planted faults."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import kendall_ext as ke
from kendall_ext._screening.findings import CheckReport

N_SAMPLES = 20  # For each design.
N_FAULTY_SAMPLES = 40  # For each fault.
N_HAND_SAMPLES = 200
N_POSE_SAMPLES = 100  # For each design. Poses raise the most alarms, so their rate needs precision.
POSES = ("gesture_hands", "jhmdb_actions", "msr_actions")
# Specimens from each of two classes, or from the whole set.
DESIGNS = ((40, 5), (20, 2), (10,), (45,))
# These hold real mirror images: leaves, hands and people that were seen from either side.
EITHER_HANDEDNESS = ("gesture_hands", "grape_leaves", "jhmdb_actions")


class Data(NamedTuple):
    name: str
    X: np.ndarray
    y: np.ndarray
    empty: np.ndarray  # A tracker writes zeros where it finds nobody. Those are real faults.
    hands: np.ndarray  # Which of two hands each specimen shows, where that is known.

    def check(self, X: np.ndarray, rows: np.ndarray, labels: bool = False) -> CheckReport:
        """Mirror images are allowed where these rows really hold some."""
        reflect = self.name in EITHER_HANDEDNESS or len(set(self.hands[rows])) > 1
        y = self.y[rows] if labels else None
        return ke.check_landmarks(X, labels=y, allow_reflection=reflect)


def of_the_usual_hand(X: np.ndarray) -> np.ndarray:
    """Which 3-D hands bend their fingers to the same side of the palm as most do."""
    normal = np.cross(X[:, 5] - X[:, 0], X[:, 17] - X[:, 0])
    side = np.sum(normal * (X[:, 4::4].mean(axis=1) - X[:, 0]), axis=1) > 0
    return side == (side.mean() > 0.5)


def load(folder: Path | None) -> Iterator[Data]:
    if folder is None:
        X, y = ke.datasets.load_macaques()
        yield Data("macaques", X, y, np.zeros(len(y), bool), np.ones(len(y), bool))
        return
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as file:
            X, y = file["X"].astype(float), file["y"]
            y = np.repeat(y, file["lengths"]) if "lengths" in file else y
        hands = of_the_usual_hand(X) if path.stem == "sign_hands" else np.ones(len(y), bool)
        codes = np.unique(y, return_inverse=True)[1]
        yield Data(path.stem, X, codes, ~X.any(axis=(1, 2)), hands)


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
    rng, alarms = np.random.default_rng(0), []
    for design in designs * count:
        chosen = draw(rng, data.y, design)
        reports = [data.check(data.X[chosen], chosen, labels) for labels in (False, True)]
        empty = data.empty[chosen]
        grave = [any(one.grave and not empty[one.index] for one in report) for report in reports]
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
    for _ in range(N_FAULTY_SAMPLES):
        chosen = draw(rng, data.y, (45,))
        chosen = chosen[np.argsort(data.empty[chosen], kind="stable")]  # Spoil those with a shape.
        X = data.X[chosen]
        count = max(1, round(share * len(X)))
        fault(X[:count], *rng.choice(X.shape[1], 2, replace=False))
        report = ke.check_landmarks(X) if fault is mirror else data.check(X, chosen)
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
        values = false_alarms(one, DESIGNS, N_POSE_SAMPLES if one.name in POSES else N_SAMPLES)
        yield from zip([case] * len(values), measures, values, strict=True)
        for name, (fault, kind, share) in FAULTS.items():
            if kind != "mirrored" or one.name not in EITHER_HANDEDNESS:
                yield case, f"specimens found: {name}", detection(one, fault, kind, share)
