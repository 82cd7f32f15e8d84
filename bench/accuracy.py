"""Print the cross-validated accuracy of our classifiers beside today's practice, as Markdown.

Every method gets the same outer folds, and all its tuning happens inside the training folds.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.utils.validation import has_fit_parameter

import kendall_ext as ke

Splits = list[tuple[np.ndarray, np.ndarray]]

# How each set is split. The frames of a video, and the leaves of a vine, stay together.
SETS = {
    "bee_wings": "shuffled",
    "bluegill": "shuffled",
    "cichlids": "shuffled",
    "fly_wings": "shuffled",
    "grape_leaves": "by group",
    "guenon_crania": "shuffled",
    "houses": "shuffled",
    "gesture_hands": "by group",
    "gesture_hands+upside_down": "by group",
    "plank_poses": "by group",
    "sign_hands": "in order",
    "jhmdb_actions": "given",
    "msr_actions": "by group",
}


class Fold(NamedTuple):
    """The training part of a set, with a split of it for tuning, and the test part."""

    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None
    inner: Splits
    test_X: np.ndarray
    test_y: np.ndarray


def splits(rule: str, count: int, y: np.ndarray, groups: np.ndarray | None) -> Splits:
    if rule == "by group":
        return list(StratifiedGroupKFold(count, shuffle=True, random_state=0).split(y, y, groups))
    options = {} if rule == "in order" else {"shuffle": True, "random_state": 0}
    return list(StratifiedKFold(count, **options).split(y, y))


def folds(folder: Path, name: str) -> Iterator[Fold]:
    stem, _, upside_down = name.partition("+")
    data, rule = dict(np.load(folder / f"{stem}.npz")), SETS[name]
    X, y = data["X"].astype(float), np.unique(data["y"], return_inverse=True)[1]
    groups = data.get("groups", data.get("vine"))
    if upside_down:  # Each class again, turned by half a circle, as a new class.
        X, y, groups = np.r_[X, -X], np.r_[y, y + y.max() + 1], np.r_[groups, groups]
    if "lengths" in data:  # A clip without any detection has nothing to classify.
        clips = np.split(X, np.cumsum(data["lengths"])[:-1])
        seen = np.flatnonzero([clip.any() for clip in clips])
        clips, y, groups = [clips[i] for i in seen], y[seen], groups[seen]
    if rule == "given":
        outer, groups = [(np.flatnonzero(groups == 0), np.flatnonzero(groups == 1))], None
    else:
        outer = splits(rule, 5, y, groups)
    for train, test in outer:
        shapes, known = X, None if groups is None else groups[train]
        if "lengths" in data:  # The peers get the same stacked frames.
            stack = ke.StackFrames().fit([clips[i] for i in train], y[train], known)
            shapes = stack.transform(clips)
        inner = splits(rule, 3, y[train], known)
        yield Fold(shapes[train], y[train], known, inner, shapes[test], y[test])


def flat(X: np.ndarray) -> np.ndarray:
    return (X - X.mean(axis=1, keepdims=True)).reshape(len(X), -1)


def after_gpa(*steps: Any) -> Any:
    return make_pipeline(ke.GPA(), FunctionTransformer(flat), *steps)


def tuned_svm(shapes: np.ndarray, inner: Splits) -> Any:
    scale = 0.5 / flat(shapes).var(axis=0).sum()  # 1/mean squared distance
    grid = {"C": [1, 10, 100], "gamma": scale * np.array([0.1, 0.5, 2.5])}
    return GridSearchCV(SVC(), grid, cv=inner)


def network(n: int) -> Any:
    # A small set has too few specimens to spare some for early stopping.
    return MLPClassifier((128,), alpha=0.01, early_stopping=n > 2000, random_state=0)


# Each makes an unfitted model for a fold.
METHODS: dict[str, Callable[[Fold], Any]] = {
    "GPA + LDA": lambda _: after_gpa(LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")),
    "GPA + SVM": lambda fold: after_gpa(tuned_svm(ke.GPA().fit_transform(fold.X), fold.inner)),
    "GPA + forest": lambda _: after_gpa(RandomForestClassifier(random_state=0)),
    "GPA + network": lambda fold: after_gpa(StandardScaler(), network(len(fold.y))),
    "raw + SVM": lambda fold: make_pipeline(
        FunctionTransformer(flat), tuned_svm(fold.X, fold.inner)
    ),
    "discriminant": lambda _: ke.ShapeDiscriminant(),
    "discriminant, auto": lambda _: ke.ShapeDiscriminant(
        size_weight="auto", orientation_weight="auto", allow_reflection="auto"
    ),
    "SVCCV": lambda _: ke.ShapeSVCCV(),
    "k-NN": lambda _: ke.ShapeKNeighborsClassifier(),
}


def n_correct(method: str, fold: Fold) -> int:
    model = METHODS[method](fold)
    model.fit(
        fold.X, fold.y, **{"groups": fold.groups} if has_fit_parameter(model, "groups") else {}
    )
    return int(np.count_nonzero(model.predict(fold.test_X) == fold.test_y))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder of NAME.npz with X, y")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    arguments = parser.parse_args()
    # One species of guenon has a single skull, which scikit-learn remarks on at every fold.
    warnings.filterwarnings("ignore", "The least populated class|Only one sample available")
    warnings.filterwarnings("ignore", "Stochastic Optimizer: Maximum iterations")

    print("| % correct |", " | ".join(arguments.methods), "|")
    print("|---" * (len(arguments.methods) + 1) + "|")
    for name in arguments.sets:
        correct, total = np.zeros(len(arguments.methods)), 0
        for fold in folds(arguments.data, name):
            correct += [n_correct(method, fold) for method in arguments.methods]
            total += len(fold.test_y)
        cells = " | ".join(f"{value:.1f}" for value in 100 * correct / total)
        print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
