"""The typicality that a support vector classifier learns on request."""

from typing import Any

import numpy as np

from .. import _core
from .._support.arrays import Floats, Indices
from .._support.parameters import generator
from .._support.streams import subsample

_MOST_RANKED = 5000  # Specimens that it is learnt from. More would only slow the fit.
_FEWEST_DRAWN = 5  # Members of a rare class among them: enough for a mean and a spread.


def ranked_specimens(labels: Indices, weights: Floats | None) -> Indices:
    """A fixed draw of the specimens that have weight, with some of every class."""
    used = np.arange(len(labels)) if weights is None else np.flatnonzero(weights > 0)
    members = [used[labels[used] == label] for label in range(labels.max() + 1)]
    if not all(map(len, members)):
        raise ValueError("with_typicality needs a specimen with weight in every class.")
    random = generator(0)
    drawn = [rows[subsample(len(rows), _FEWEST_DRAWN, random)] for rows in members]
    return np.union1d(used[subsample(len(used), _MOST_RANKED, random)], np.concatenate(drawn))


def learn_typicality(
    shapes: Floats,
    labels: Indices,
    related: Indices,
    machine: _core.Predictor,
    equivalence: _core.Equivalence,
    n_threads: int,
) -> dict[str, Any]:
    """The classes' means and covariances, and the held-out distances from them.

    The machine's own labels stand in for held-out ones, which would take further fits. The two
    differ only between classes, where a shape is about as far from either.
    """
    folds = np.unique(related, return_inverse=True)[1]
    assigned = machine.labels(shapes, n_threads)
    return vars(_core.fit_typicality(shapes, labels, assigned, folds, equivalence, n_threads))
