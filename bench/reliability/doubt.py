"""Shapes of no known class and shapes with gaps: false positives, detection and calibration."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import kendall_ext as ke

Row = tuple[str, str, str]
LEVEL = 0.05
N_FOLDS = 5
MOST_SPECIMENS = 1200  # Longer videos are thinned to about this many frames, to keep the run short.
# The sets, and how many of their landmarks are hidden.
HIDDEN = {
    "bee_wings": 10,
    "cichlids": 10,
    "bluegill": 10,
    "gesture_hands": 5,
    "sign_hands": 5,
    "plank_poses": 5,
}
VIDEOS = ("gesture_hands", "sign_hands", "plank_poses")


class Study(NamedTuple):
    name: str
    X: np.ndarray
    y: np.ndarray
    folds: np.ndarray  # Runs of frames for a video, and otherwise random.
    is_video: bool

    def fit(
        self, rows: np.ndarray, landmarks: np.ndarray | slice = slice(None)
    ) -> ke.ShapeDiscriminant:
        return ke.ShapeDiscriminant().fit(self.X[rows][:, landmarks], self.y[rows])


def load(data: Path, name: str) -> Study:
    with np.load(data / f"{name}.npz") as arrays:
        rows = slice(None, None, max(1, round(len(arrays["y"]) / MOST_SPECIMENS)))
        X, y = arrays["X"][rows], arrays["y"][rows]
    folds = np.random.default_rng(0).permutation(len(y)) % N_FOLDS
    for label in np.unique(y) if name in VIDEOS else ():
        count = np.sum(y == label)
        folds[y == label] = np.arange(count) * N_FOLDS // count
    return Study(name, X, y, folds, name in VIDEOS)


def percent(outcomes: list[np.ndarray]) -> str:
    return f"{np.concatenate(outcomes).mean():.1%}"


def calibration(probabilities: list[np.ndarray], truth: list[np.ndarray]) -> str:
    pairs = zip(probabilities, truth, strict=True)
    accuracy = percent([p.argmax(axis=1) == labels for p, labels in pairs])
    return f"{accuracy} at {percent([p.max(axis=1) for p in probabilities])}"


def sound_and_foreign(study: Study, models: list[ke.ShapeDiscriminant]) -> Iterator[Row]:
    tests = [study.X[study.folds == fold] for fold in range(N_FOLDS)]
    noise = np.random.default_rng(0).normal(size=(100, *study.X.shape[1:]))
    mirror = np.r_[-1, np.ones(study.X.shape[2] - 1)]
    cases = {"genuine": tests, "noise": [noise] * N_FOLDS}
    if not study.is_video:  # Those have left and right hands, and views from either side.
        cases["mirrored"] = [X * mirror for X in tests]
    for kind, sets in cases.items():
        flagged = [model.typicality(X) < LEVEL for model, X in zip(models, sets, strict=True)]
        yield f"{study.name}, {kind}", f"typicality below {LEVEL}", percent(flagged)
    codes = np.unique(study.y, return_inverse=True)[1]
    probabilities = [model.predict_proba(X) for model, X in zip(models, tests, strict=True)]
    truth = [codes[study.folds == fold] for fold in range(N_FOLDS)]
    yield f"{study.name}, genuine", "accuracy at mean confidence", calibration(probabilities, truth)


def gaps(study: Study, models: list[ke.ShapeDiscriminant], n_hidden: int) -> Iterator[Row]:
    """Each fold has its own pattern of gaps, and then each specimen has."""
    random, k = np.random.default_rng(0), study.X.shape[1]
    codes = np.unique(study.y, return_inverse=True)[1]
    found: dict[str, list[np.ndarray]] = {"refitted": [], "NaN": [], "NaN, all patterns differ": []}
    truth, flagged = [], []
    for fold, model in enumerate(models):
        X = study.X[study.folds == fold]
        truth.append(codes[study.folds == fold])
        visible = random.permutation(k) >= n_hidden
        own = random.random((len(X), k)).argsort(axis=1) >= n_hidden
        refit = study.fit(study.folds != fold, visible)
        found["refitted"].append(refit.predict_proba(X[:, visible]))
        found["NaN"].append(model.predict_proba(np.where(visible[:, None], X, np.nan)))
        scattered = np.where(own[..., None], X, np.nan)
        found["NaN, all patterns differ"].append(model.predict_proba(scattered))
        flagged.append(model.typicality(scattered) < LEVEL)
    case = f"{study.name}, {n_hidden} of {k} landmarks hidden"
    for how, probabilities in found.items():
        yield f"{case}, {how}", "accuracy at mean confidence", calibration(probabilities, truth)
    yield case, f"typicality below {LEVEL}", percent(flagged)


def unknown_classes(study: Study) -> Iterator[Row]:
    """Each class is left out in turn."""
    shares = [
        np.mean(study.fit(study.y != label).typicality(study.X[study.y == label]) < LEVEL)
        for label in np.unique(study.y)
    ]
    value = f"{np.mean(shares):.1%} ({min(shares):.0%} to {max(shares):.0%})"
    yield f"{study.name}, a class left out", f"typicality below {LEVEL}, mean (range)", value


def one_class(study: Study) -> Iterator[Row]:
    random = np.random.default_rng(0)
    for n in (10, 20, 50, 150):
        rejected = []
        for _ in range(40):
            X = random.permutation(study.X)
            rejected.append(ke.ShapeOneClassSVM(0.1).fit(X[:n]).predict(X[n:]) < 0)
        yield f"{study.name}, one class of {n}", "genuine rejected at nu=0.1", percent(rejected)


def rows(data: Path | None) -> Iterator[Row]:
    """(case, measure, value) for those of the real data sets that are in the folder."""
    for name, n_hidden in HIDDEN.items():
        if data is None or not (data / f"{name}.npz").exists():
            continue
        study = load(data, name)
        models = [study.fit(study.folds != fold) for fold in range(N_FOLDS)]
        yield from sound_and_foreign(study, models)
        yield from gaps(study, models, n_hidden)
        yield from unknown_classes(study)
        if not study.is_video:
            yield from one_class(study)
