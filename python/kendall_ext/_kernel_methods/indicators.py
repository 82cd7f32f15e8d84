"""Classes as the targets of a regression, judged by the discriminant analysis of its scores."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._estimator.labels import Labels, encode_labels
from .._support.arrays import Floats, Indices
from .targets import Losses, Sample, Targets

_FEWEST_DRAWN = 5  # Members of a rare class in a tuning sample: enough for a mean and a spread.


def weighted_classes(y: ArrayLike | None, weights: Floats) -> tuple[Labels, Indices]:
    """`encode_labels` without the classes that have no weight, whose members get the code 0."""
    classes, labels = encode_labels(y, len(weights))
    kept = np.bincount(labels, weights) > 0
    if kept.sum() < 2:
        raise ValueError("sample_weight leaves only one class, but at least two are needed.")
    return classes[kept], np.where(kept, np.cumsum(kept) - 1, 0)[labels]


def _indicator_matrix(n_classes: int, labels: Indices) -> Floats:
    return np.equal.outer(labels, np.arange(n_classes)).astype(np.float64)


class Indicators(Targets):
    """One column for each class: 1 for its members and 0 for the others."""

    negligible_loss = 5e-4  # What one confident mistake in 4,000 adds to the Brier score.

    def __init__(self, labels: Indices, n_threads: int, weights: Floats | None = None) -> None:
        self.values = self.labels = labels
        self.weights = np.ones(len(labels)) if weights is None else weights
        self.n_threads = n_threads
        self.totals: Floats = np.bincount(labels, self.weights).astype(np.float64)
        self.columns = partial(_indicator_matrix, len(self.totals))
        self.fewest_centers = 2 * len(self.totals)

    def draw(self, size: int, random: np.random.Generator, among: Indices | None = None) -> Indices:
        """Each class in proportion, but with a few members even of the rarest."""
        among = np.arange(len(self.values)) if among is None else among
        if len(among) <= size:
            return among
        labels = self.values[among]
        counts = np.bincount(labels)
        fewest = np.minimum(counts, np.clip(size // (2 * len(counts)), 2, _FEWEST_DRAWN))
        spare = counts - fewest
        quotas = fewest + spare * max(0, size - fewest.sum()) // max(1, spare.sum())
        members = np.split(among[np.argsort(labels, kind="stable")], np.cumsum(counts)[:-1])
        drawn = [random.choice(m, q, replace=False) for m, q in zip(members, quotas, strict=True)]
        return np.sort(np.concatenate(drawn))

    def chance(self, sample: Sample) -> float:
        shares = np.average(sample.targets, axis=0, weights=sample.weights)
        return float(1 - shares @ shares)

    def score_models(
        self, sample: Sample, totals: Floats | None = None
    ) -> Callable[[Floats, Floats], tuple[Floats, list[_core.ScoreModel]]]:
        """The function from fitted and held-out predictions, (n, fits, n_classes), to held-out
        scores and their LDA. `totals` are the classes' weights, if the training set is larger.

        A score is a prediction less the class shares of the set that it was trained on. Without a
        specimen's fold those are lowest for its own class, and would give the label away.
        """
        labels, weighted = (
            self.values[sample.indices],
            sample.targets * sample.weights[:, np.newaxis],
        )
        totals = weighted.sum(axis=0) if totals is None else totals
        others = totals - sample.folds.sums(weighted)
        baseline = (others / others.sum(axis=1, keepdims=True))[:, np.newaxis]
        folds = np.unique(sample.folds.groups * len(totals) + labels, return_inverse=True)[1]

        def fit(fitted: Floats, held_out: Floats) -> tuple[Floats, list[_core.ScoreModel]]:
            scores, own = held_out - baseline, fitted - totals / totals.sum()
            rest = (labels, folds, sample.weights, self.n_threads)
            return scores, _core.fit_score_models(scores, own, *rest)

        return fit

    def losses(self, sample: Sample) -> Losses:
        fit = self.score_models(sample)
        slack = 2 / len(sample.indices)  # One mistake's worth: smaller gains are never clear.
        return lambda *predictions: np.array([m.losses for m in fit(*predictions)[1]]) + slack
