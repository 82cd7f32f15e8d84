"""``kendall-ext demo``."""

from argparse import Namespace

import numpy as np

from .. import _core, datasets
from .._kernel_methods.neighbors import ShapeKNeighborsClassifier
from .._selection.leave_one_out import leave_one_out
from .._svm import ShapeSVC
from .scores import SCORE_NAMES, mean_scores
from .terminal import print_table


def run(arguments: Namespace) -> int:
    print(
        f"kendall_ext {_core.__version__}: instruction set {_core.instruction_set()}, "
        f"{_core.available_threads()} thread(s)"
    )
    print("Leave-one-out scores; precision, recall and F1 are means over the classes.")
    models = {
        "SVM": ShapeSVC(),
        "SVM, size_weight=1": ShapeSVC(size_weight=1.0),
        "k-NN, 5 neighbours": ShapeKNeighborsClassifier(),
    }
    examples = {"macaques": datasets.load_macaques(), "houses": datasets.make_houses()}
    for name, (X, y) in examples.items():
        n, k, m = X.shape
        print(f"\n{name}: {n} specimens, {k} landmarks in {m}-D, {len(set(y))} classes")
        rows = [
            [title, *mean_scores(y, leave_one_out(model, X, y), np.arange(n))]
            for title, model in models.items()
        ]
        print_table([["", *SCORE_NAMES], *rows])
    print("\nTwo classes of houses differ only in size, so shape alone can expect 87.5%.")
    return 0
