"""How well predictions match the truth, as tables of text."""

import numpy as np
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from .._estimator.labels import Labels
from .._selection.evaluation import Evaluation, accuracy_interval
from .._support.arrays import Indices

Table = list[list[object]]
SCORE_NAMES = ["accuracy", "precision", "recall", "F1", "accuracy's 95% interval"]
_WIDEST_HEADINGS = 60  # Characters. Beyond this, the columns of a confusion matrix are numbered.


def _percent(value: float) -> str:
    return f"{value:.1%}"


def mean_scores(truth: Labels, predicted: Labels, groups: Indices) -> list[str]:
    """Accuracy with its interval, and the means over classes of precision, recall and F1."""
    means = precision_recall_fscore_support(truth, predicted, average="macro", zero_division=0)
    correct = predicted == truth
    interval = " to ".join(map(_percent, accuracy_interval(correct, groups)))
    return [_percent(correct.mean()), *map(_percent, means[:3]), interval]


def summary_table(truth: Labels, evaluation: Evaluation, model: str) -> Table:
    classes, counts = np.unique(truth, return_counts=True)
    majority = np.full_like(truth, classes[counts.argmax()])
    return [
        ["", *SCORE_NAMES],
        [model, *mean_scores(truth, evaluation.predicted, evaluation.groups)],
        ["majority class", *mean_scores(truth, majority, evaluation.groups)],
    ]


def class_table(truth: Labels, predicted: Labels) -> Table:
    *scores, counts = precision_recall_fscore_support(
        truth, predicted, average=None, zero_division=0
    )
    rows = zip(np.unique(truth), counts, np.transpose(scores), strict=True)
    return [
        ["class", "specimens", *SCORE_NAMES[1:4]],
        *([label, count, *map(_percent, row)] for label, count, row in rows),
    ]


def confusion_table(truth: Labels, predicted: Labels) -> Table:
    classes, counts = np.unique(truth), confusion_matrix(truth, predicted)
    headings = [str(label) for label in classes]
    if sum(map(len, headings)) > _WIDEST_HEADINGS:
        headings = [str(number) for number in range(1, len(classes) + 1)]
        classes = np.array([f"{a} {b}" for a, b in zip(headings, classes, strict=True)])
    return [["", *headings], *([label, *row] for label, row in zip(classes, counts, strict=True))]
