"""What missing landmarks cost a classifier, and how far they lie from the true ones."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedKFold

import kendall_ext as ke

Row = tuple[str, str, str]

METHODS = ("spline", "regression")
FINGERS = np.arange(1, 21).reshape(5, 4)
SHUFFLES = np.random.default_rng(0).random((8, 19)).argsort(axis=1)
# The set, what is hidden, and the choices of those landmarks over which accuracy is averaged.
CLASSIFIED = [
    ("sign_hands", "a finger", FINGERS),
    ("bee_wings", "10 of 19 landmarks", SHUFFLES[:, :10]),
    ("cichlids", "5 of 19 landmarks", SHUFFLES[:4, :5]),
]
# Sets whose shapes go to the discriminant with NaN: how many landmarks are hidden, and in how many
# patterns for each fold. Small sets get more, since one pattern decides much.
UNIMPUTED = {
    "bee_wings": (10, 4),
    "cichlids": (10, 2),
    "bluegill": (10, 4),
    "guenon_crania": (38, 1),
    "grape_leaves": (10, 1),
}


def splits(name: str, y: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    if name != "sign_hands":
        yield from StratifiedKFold(4, shuffle=True, random_state=0).split(y, y)
        return
    # These are video frames, so each letter's last quarter is held out.
    runs = [np.flatnonzero(y == letter) for letter in np.unique(y)]
    yield (
        np.concatenate([run[: len(run) * 3 // 4 : 6] for run in runs]),
        np.concatenate([run[len(run) * 3 // 4 :] for run in runs]),
    )


def classification(data: Path, name: str, what: str, choices: np.ndarray) -> Iterator[Row]:
    with np.load(data / f"{name}.npz") as file:
        X, y = file["X"].astype(float), file["y"]
    hits: defaultdict[str, list[bool]] = defaultdict(list)
    for train, test in splits(name, y):
        model = ke.ShapeDiscriminant().fit(X[train], y[train])
        imputers = {method: ke.LandmarkImputer(method=method).fit(X[train]) for method in METHODS}
        for hidden in choices:
            visible, gappy = np.delete(X, hidden, axis=1), X[test]
            gappy[:, hidden] = np.nan
            refit = ke.ShapeDiscriminant().fit(visible[train], y[train])
            hits["a refit on the visible landmarks"].extend(refit.predict(visible[test]) == y[test])
            for method, imputer in imputers.items():
                predicted = model.predict(imputer.transform(gappy))
                hits[f"imputing by {method}"].extend(predicted == y[test])
    for route, correct in hits.items():
        yield f"{name}, {what} hidden", f"accuracy after {route}", f"{np.mean(correct):.1%}"


def unimputed(data: Path, name: str, n_hidden: int, n_patterns: int) -> Iterator[Row]:
    with np.load(data / f"{name}.npz") as file:
        X, y = file["X"].astype(float), file["y"]
    rng = np.random.default_rng(0)
    outcomes: defaultdict[str, list[np.ndarray]] = defaultdict(list)
    for train, test in splits(name, y):
        model = ke.ShapeDiscriminant().fit(X[train], y[train])
        for _ in range(n_patterns):
            seen = rng.permutation(X.shape[1]) >= n_hidden
            refit = ke.ShapeDiscriminant().fit(X[train][:, seen], y[train])
            for route, p in {
                "as NaN": model.predict_proba(np.where(seen[:, np.newaxis], X[test], np.nan)),
                "refitted": refit.predict_proba(X[test][:, seen]),
            }.items():
                correct = model.classes_[p.argmax(axis=1)] == y[test]
                outcomes[route].append(np.column_stack([correct, p.max(axis=1)]))
    for route, tables in outcomes.items():
        accuracy, confidence = np.concatenate(tables).mean(axis=0)
        case = f"{name}, {n_hidden} of {X.shape[1]} landmarks hidden, {route}"
        yield case, "accuracy at mean confidence", f"{accuracy:.1%} at {confidence:.1%}"


def error(imputer: ke.LandmarkImputer, gappy: np.ndarray, truth: np.ndarray) -> str:
    """The mean distance of an estimate from the truth, as a share of centroid size."""
    misses = np.linalg.norm(imputer.transform(gappy) - truth, axis=2)
    sizes = np.sqrt(np.nansum((truth - np.nanmean(truth, axis=1, keepdims=True)) ** 2, axis=(1, 2)))
    return f"{np.nanmean((misses / sizes[:, np.newaxis])[np.isnan(gappy[..., 0])]):.2%}"


def mirror_images(data: Path) -> Iterator[Row]:
    """The two sides of a tracked body differ freely, so this is where pairs could do harm."""
    rng = np.random.default_rng(0)
    X = rng.permutation(np.load(data / "plank_poses.npz")["X"].astype(float))
    pairs = ke.BilateralSymmetry().fit(X).pairs_
    truth, gappy = X[:200], X[:200].copy()
    for shape in gappy:
        shape[rng.choice(pairs[:, 0], 3, replace=False)] = np.nan
    for n in (5, 200):
        for label, given in (("without", None), ("with", pairs)):
            imputer = ke.LandmarkImputer(pairs=given).fit(X[200 : 200 + n])
            case = f"plank_poses, n={n}, 3 landmarks of one side hidden"
            yield case, f"error {label} pairs", error(imputer, gappy, truth)


def no_complete_specimen(data: Path) -> Iterator[Row]:
    with np.load(data / "plank_poses.npz") as file:
        X, visibility = file["X"].astype(float), file["visibility"]
    gappy = np.where(visibility[..., np.newaxis] < 0.5, np.nan, X)
    # The truth is known only where the tracker saw the landmark, so one more of those is hidden.
    truth, tried = gappy[-150:], gappy[-150:].copy()
    rng = np.random.default_rng(0)
    for shape in tried:
        shape[rng.choice(np.flatnonzero(~np.isnan(shape[:, 0])))] = np.nan
    for method in METHODS:
        imputer = ke.LandmarkImputer(method=method).fit(gappy[:-150])
        case = f"plank_poses without visibility under 0.5, {imputer.n_complete_} complete"
        yield case, f"error by {method}", error(imputer, tried, truth)


def rows(data: Path | None) -> Iterator[tuple[str, str, str]]:
    """(case, measure, value) on the real sets in the folder `data`."""
    if data is None:
        return
    for case in CLASSIFIED:
        yield from classification(data, *case)
    for name, (n_hidden, n_patterns) in UNIMPUTED.items():
        yield from unimputed(data, name, n_hidden, n_patterns)
    yield from mirror_images(data)
    yield from no_complete_specimen(data)
