"""The variation of species' means that their tree does not account for.

Brownian motion makes close sister species nearly equal. Any error in their means then looks like
fast evolution, and generalised least squares credits it to whichever term tells them apart.
"""

from dataclasses import replace

import numpy as np

from .._support.arrays import Floats, Indices
from .._support.lapack import interruptible
from .design import Design
from .samples import group_means, sum_of_squares

# The variances tried, as shares of a tip's. The tests allow for a spread that is off by a step.
_SHARES = np.r_[0, np.geomspace(1e-6, 10, 22)]
_FAR_WORSE = 2  # A deviance per coordinate this far above the least so far ends the search.


def with_tip_errors(design: Design, logs: Floats, tips: Indices, covariance: Floats) -> Design:
    """The design with an independent error for each tip, which is Pagel's λ if they are of one age.

    Its variance maximises the restricted likelihood of the whole model, in which all coordinates
    count alike.
    """
    values, vectors = interruptible(np.linalg.eigh, covariance)
    values = np.maximum(values, np.finfo(float).eps * values[-1])
    rows = vectors.T @ group_means(logs, tips)
    columns = group_means(design.columns, tips)
    columns = np.c_[np.ones(len(rows)), columns - columns.mean(axis=0)]
    model = vectors.T @ np.linalg.qr(columns / np.abs(columns).max(axis=0))[0]
    rows -= model @ (model.T @ rows)
    squares = np.einsum("ij,ij->i", rows, rows)

    def deviance(variance: float) -> float:
        weights = 1 / (values + variance)
        roots = np.sqrt(weights)[:, np.newaxis]
        basis, triangle = np.linalg.qr(roots * model)
        left = weights @ squares - sum_of_squares((roots * basis).T @ rows)
        return float(
            (len(rows) - len(triangle)) * np.log(max(left, np.finfo(float).tiny))
            - np.log(weights).sum()
            + np.log(np.diag(triangle) ** 2).sum()
        )

    best, least = 0.0, np.inf
    for variance in _SHARES * covariance.diagonal().mean():
        if (value := deviance(variance)) < least:
            best, least = variance, value
        elif value > least + _FAR_WORSE:
            break
    return replace(design, covariance=covariance + best * np.eye(len(rows)))
