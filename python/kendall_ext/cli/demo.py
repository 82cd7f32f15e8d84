"""Classifies the example data."""

from sklearn.metrics import precision_recall_fscore_support

from .. import _core, datasets
from .._leave_one_out import leave_one_out
from .._neighbors import ShapeKNeighborsClassifier
from .._svm import ShapeSVC

_ROW = "  {:<22}{:>10}{:>11}{:>9}{:>9}"


def run() -> None:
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
    for name, (X, y) in [
        ("macaques", datasets.load_macaques()),
        ("houses", datasets.make_houses()),
    ]:
        n, k, m = X.shape
        print(f"\n{name}: {n} specimens, {k} landmarks in {m}-D, {len(set(y))} classes")
        print(_ROW.format("", "accuracy", "precision", "recall", "F1"))
        for title, model in models.items():
            predicted = leave_one_out(model, X, y)
            means = precision_recall_fscore_support(y, predicted, average="macro", zero_division=0)
            scores = [(predicted == y).mean(), *means[:3]]
            print(_ROW.format(title, *(f"{score:.1%}" for score in scores)))
    print("\nTwo classes of houses differ only in size, so shape alone can expect 87.5%.")
