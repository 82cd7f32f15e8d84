"""Linear discriminant analysis of held-out class scores, with calibrated probabilities."""

import numpy as np

from ._arrays import Floats, Indices
from ._held_out import Folds
from ._kernel_model import largest_entry_signs

_COLDEST = 1e-6
_NEWTON_STEPS = 60


def closeness(points: Floats, means: Floats) -> Floats:
    """−√(1 + d²) for each pair of rows: the log-likelihood of a class, up to a factor.

    Near a mean it is the Gaussian's, and of equally likely classes the nearest wins as in LDA. But
    scores have heavy tails, and −d²/2 would let a few outliers set the factor for everyone.
    """
    squared = points @ (-2 * means.T)
    squared += np.square(means).sum(axis=1)
    squared += np.square(points).sum(axis=1, keepdims=True)
    distances: Floats = np.sqrt(1 + np.maximum(squared, 0))
    return -distances


class Classes:
    """The labels of a sample, and what holding out each specimen's fold leaves of its class."""

    def __init__(self, labels: Indices, indicators: Floats, folds: Folds) -> None:
        self.labels = labels
        self.indicators = indicators
        self.counts: Floats = indicators.sum(axis=0)
        pairs = folds.groups * len(self.counts) + labels
        self.mates = Folds(np.unique(pairs, return_inverse=True)[1])  # Same fold and same class.
        self.left = self.counts[labels] - self.mates.sizes
        # The others' held-out scores come from a model that never saw their class.
        self.known = np.flatnonzero(self.left > 0)
        if len(self.known) == 0:
            raise ValueError(
                "Each class has only one specimen or one group, so none can be held out. "
                "ShapeKNeighborsClassifier(1) needs no more than that."
            )
        self.known_counts = np.bincount(labels[self.known], minlength=len(self.counts))


class ScoreModel:
    """Classes with one covariance, fitted to an (n, n_classes) table of held-out scores.

    Attributes
    ----------
    whitening : (n_classes, n_classes), which turns scores into units of within-class spread.
    means : (n_classes, n_classes), in those units.
    confidence : the factor on `closeness` that best predicts the held-out labels.
    loss : the Brier score of the resulting probabilities.
    """

    def __init__(self, scores: Floats, classes: Classes) -> None:
        known = classes.known
        n, labels = len(known), classes.labels[known]
        self.shares = classes.counts / len(scores)
        means, means_without = self._class_means(scores, classes)
        scores = scores[known]
        within = scores - means[labels]
        covariance = within.T @ within / (n - np.count_nonzero(classes.known_counts))
        # A rare class's score hardly varies, and classes that are single points vary not at all.
        shrinkage = np.trace(covariance) / n + 1e-8 * np.square(means).mean()
        values, vectors = np.linalg.eigh(covariance)
        self.whitening = vectors / np.sqrt(np.maximum(values, 0) + shrinkage)
        self.means = means @ self.whitening

        logits = closeness(self.means, scores @ self.whitening)
        own = labels, np.arange(n)
        apart = (scores - means_without[known]) @ self.whitening
        logits[own] = -np.sqrt(1 + np.einsum("ij,ij->i", apart, apart))
        self.confidence, probabilities = self._calibrate(logits, labels)
        probabilities[own] -= 1
        self.loss = float(np.vdot(probabilities, probabilities)) / n

    def _class_means(self, scores: Floats, classes: Classes) -> tuple[Floats, Floats]:
        """The means, and for each specimen that of its class without its fold.

        Each class gets one more member at its ideal place, high on its own score alone. A class
        that could not be held out lies there, as far as the ideal explains the other classes.
        """
        counts, labels = classes.counts[:, np.newaxis], classes.labels
        known = classes.known_counts[:, np.newaxis]
        ideal = np.eye(len(counts)) - self.shares
        sums = classes.indicators.T @ scores
        slope = np.vdot(sums * (known > 0), ideal) / np.vdot(known * ideal, ideal)
        if slope <= 1e-14:  # Scores that point the wrong way are chance, and must not be reversed.
            means = ideal * max(scores.std(), 1e-14)
            return means, means[labels]
        totals = sums + slope * ideal
        unknown = slope * ideal + max(0.0, 1 - slope) * sums / counts
        without = (totals[labels] - classes.mates.sums(scores)) / (classes.left + 1)[:, np.newaxis]
        return np.where(known > 0, totals / (counts + 1), unknown), without

    def _calibrate(self, logits: Floats, labels: Indices) -> tuple[float, Floats]:
        """The factor on (n_classes, n) logits with the least cross-entropy, and the probabilities.

        As in Platt's scaling, some of the labels' weight is spread over all classes, so that
        perfect separation does not give certainty. With more than half a specimen's worth, a class
        of one could never outweigh its prior.
        """
        n = len(labels)
        doubt = 0.5 / (n + 1)
        logits = logits - logits.max(axis=0)
        shares = self.shares[:, np.newaxis]
        wanted = (1 - doubt) * logits[labels, np.arange(n)].mean()
        wanted += doubt * (self.shares @ logits).mean()
        low, high = 0.0, np.inf
        confidence = 1 / max(0.5, -logits.mean() / 6)
        for _ in range(_NEWTON_STEPS):
            probabilities = (
                np.exp(confidence * logits) * shares
            )  # Each column's largest logit is 0.
            probabilities /= probabilities.sum(axis=0)
            weighted = probabilities * logits
            expected = weighted.sum(axis=0)
            slope = expected.sum() / n - wanted
            curvature = (np.vdot(weighted, logits) - expected @ expected) / n
            if slope**2 <= 1e-10 * curvature or (slope >= 0 and confidence <= _COLDEST):
                break
            low, high = (low, confidence) if slope > 0 else (confidence, high)
            step = confidence - slope / max(curvature, 1e-100)
            if not low < step < min(high, 4 * confidence):
                step = 4 * confidence if high == np.inf else np.sqrt(low * high) or high / 16
            confidence = max(step, _COLDEST)
        return float(confidence), probabilities

    def canonical_axes(self) -> tuple[Floats, Floats, Floats]:
        """The map from scores to the n_classes − 1 canonical variates, the class means in those,
        and each variate's share of the variance between classes."""
        spread = np.sqrt(self.shares)[:, np.newaxis] * (self.means - self.shares @ self.means)
        _, singular, axes = np.linalg.svd(spread)
        rotation = axes[:-1].T
        rotation = rotation * largest_entry_signs(self.means @ rotation)
        between = np.square(singular[:-1] / singular[0])
        return self.whitening @ rotation, self.means @ rotation, between / between.sum()
