"""Print the cross-validated accuracy of our classifiers beside today's practice, as Markdown.

Every method gets the same five outer folds, and all its tuning happens inside the training folds.
"""

import argparse
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

import kendall_ext as ke

Splits = list[tuple[np.ndarray, np.ndarray]]

# How each set is split: frames of a video stay in order, and leaves stay with their vine.
SETS = {
    "guenon_crania": "shuffled",
    "fly_wings": "shuffled",
    "grape_leaves": "by vine",
    "sign_hands": "in order",
    "houses": "shuffled",
}


def folds(rule: str, count: int, y: np.ndarray, vines: np.ndarray) -> Splits:
    if rule == "by vine":
        return list(StratifiedGroupKFold(count, shuffle=True, random_state=0).split(y, y, vines))
    options = {"shuffle": True, "random_state": 0} if rule == "shuffled" else {}
    return list(StratifiedKFold(count, **options).split(y, y))


def after_gpa(*steps: Any) -> Any:
    return make_pipeline(ke.GPA(), FunctionTransformer(lambda X: X.reshape(len(X), -1)), *steps)


def tuned_svm(X: np.ndarray, inner: Splits) -> Any:
    scale = 0.5 / ke.GPA().fit_transform(X).var(axis=0).sum()  # 1/mean squared distance
    grid = {"C": [1, 10, 100], "gamma": scale * np.array([0.1, 0.5, 2.5])}
    return after_gpa(GridSearchCV(SVC(), grid, cv=inner))


# Each makes an unfitted model from the training shapes and a split of them.
METHODS: dict[str, Callable[[np.ndarray, Splits], Any]] = {
    "GPA + shrinkage LDA": lambda *_: after_gpa(
        LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
    ),
    "GPA + RBF SVM": tuned_svm,
    "ShapeDiscriminant": lambda *_: ke.ShapeDiscriminant(),
    "ShapeDiscriminant, 1000 centres": lambda *_: ke.ShapeDiscriminant(n_centers=1000),
    "ShapeKNeighborsClassifier": lambda *_: ke.ShapeKNeighborsClassifier(),
    "ShapeSVC": lambda *_: ke.ShapeSVC(),
    "ShapeSVCCV": lambda *_: ke.ShapeSVCCV(),
}


def accuracy(method: str, data: dict[str, np.ndarray], rule: str) -> float:
    """The percentage of specimens that are classified correctly while held out."""
    X, y = data["X"], data["y"]
    vines = data.get("vine", y)
    correct = 0
    for train, test in folds(rule, 5, y, vines):
        model = METHODS[method](X[train], folds(rule, 3, y[train], vines[train]))
        correct += np.count_nonzero(model.fit(X[train], y[train]).predict(X[test]) == y[test])
    return 100 * correct / len(y)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder of NAME.npz with X, y")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    arguments = parser.parse_args()
    # One species of guenon has a single skull, which scikit-learn remarks on at every fold.
    warnings.filterwarnings("ignore", "The least populated class|Only one sample available")

    data = {name: dict(np.load(arguments.data / f"{name}.npz")) for name in arguments.sets}
    print("| % correct |", " | ".join(f"{name}, {SETS[name]}" for name in data), "| mean |")
    print("|---" * (len(data) + 2) + "|")
    for method in arguments.methods:
        row = [accuracy(method, arrays, SETS[name]) for name, arrays in data.items()]
        cells = " | ".join(f"{value:.1f}" for value in [*row, np.mean(row)])
        print(f"| {method} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
