"""The variation of species' means that their tree does not account for.

Brownian motion makes close sister species nearly equal. Any error in their means then looks like
fast evolution, and generalised least squares credits it to whichever term tells them apart. So
it does if the species of one group have changed faster than the rest.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from .._support.arrays import Floats, Indices
from .._support.lapack import interruptible
from .design import Design
from .samples import group_means, sum_of_squares
from .trees import Phylogeny

# The variances tried, as shares of a tip's. The tests allow for a spread that is off by a step.
_SHARES = np.r_[0, np.geomspace(1e-6, 10, 22)]
_FAR_WORSE = 2  # A deviance per coordinate this far above the least so far ends the search.
# Of the mean rate. A few branches that look slower by chance would otherwise weigh too much.
_LEAST_RATE = 0.5
_BLOCK = 512  # Branches at a time, which bounds the memory and the wait for Ctrl-C.
_MOST_ROWS = 128  # Their products give the effective dimension to about a twentieth.
_NO_INFORMATION = 1e-9  # A ridge, for the rate of a species that the model fits exactly.


def _effective_dimension(rows: Floats) -> float:
    """(tr Σ)²/tr Σ² for independent rows of covariance Σ, from the products of different rows."""
    some = rows[:: -(-len(rows) // _MOST_ROWS)]
    products = some @ some.T
    mean_square = products.diagonal().mean()
    between = np.square(products[np.triu_indices(len(some), 1)]).mean()
    return float(mean_square**2 / max(between, mean_square**2 / rows.shape[1]))


def _clade_sums(tree: Phylogeny, rows: Floats) -> Floats:
    """For each node, the sum of the rows of the tips below it."""
    order, start, stop = tree.clades()
    sums = np.zeros((len(rows) + 1, rows.shape[1]))
    np.cumsum(rows[order], axis=0, out=sums[1:])
    return np.asarray(sums[stop] - sums[start])


def _clade_minima(tree: Phylogeny, values: Floats) -> Floats:
    """For each node, the least value of the tips below it. There is a value for every node."""
    order, start, stop = tree.clades()
    bounds = np.c_[start, stop].ravel()
    return np.minimum.reduceat(np.r_[values[tree.tips[order]], np.inf], bounds)[::2]


def _fitted_rates(columns: Floats, information: Floats, excess: Floats, dimension: float) -> Floats:
    """Rates that are linear in the centred columns, relative to the lowest.

    They come from one scoring step of the restricted likelihood, shrunk toward one rate by James
    and Stein's rule. `information` is the branches' information matrix times the columns.
    """
    score = excess @ columns
    slopes = np.linalg.solve(columns.T @ information + _NO_INFORMATION * np.eye(len(score)), score)
    chi_squared = max(dimension / 2 * float(score @ slopes), len(slopes))
    fitted = np.maximum(1 + (1 - len(slopes) / chi_squared) * columns @ slopes, _LEAST_RATE)
    return np.asarray(fitted / fitted.min())


def _rates(
    design: Design, tree: Phylogeny, columns: Floats, loads: Floats, residuals: Floats
) -> Floats:
    """Each branch's rate of change, from 1 up, as it depends on the terms.

    A state may be old, so that a branch has the mean of the columns of the tips below it, or may
    have arisen on the tips' own branches. Both are fitted for each term, and a branch takes the
    higher rate. In the second fit, it has that of the slowest tip below it.
    A row of `loads` is what a standard step along a branch adds to the whitened `residuals`.
    """
    rates, total = np.ones(len(loads)), sum_of_squares(residuals)
    df, width = len(columns) - columns.shape[1], columns.shape[1]
    if df < 2 or not total > np.finfo(float).tiny:
        return rates
    residuals = residuals / np.sqrt(total / df)
    steps = loads @ residuals
    expected = np.einsum("ij,ij->i", loads, loads)
    excess = np.einsum("ij,ij->i", steps, steps) - expected

    sums = _clade_sums(tree, columns)  # The first column counts the tips.
    is_tip = sums[:, 0] == 1
    states = np.c_[sums / sums[:, :1], sums * is_tip[:, np.newaxis]]
    blocks = np.split(loads, range(_BLOCK, len(loads), _BLOCK))
    information = np.vstack([np.square(block @ loads.T) @ states for block in blocks])
    information -= np.outer(expected, expected @ states / df)  # What the common rate takes.
    dimension = _effective_dimension(residuals)
    for start, stop in pairwise(np.cumsum([1, *(term.n_columns for term in design.terms)])):
        old, new = (
            _fitted_rates(states[:, span], information[:, span], excess, dimension)
            for span in (slice(start, stop), slice(width + start, width + stop))
        )
        rates += np.maximum(old, _clade_minima(tree, new)) - 1
    return rates


def with_tip_errors(
    design: Design, logs: Floats, tips: Indices, covariance: Floats, tree: Phylogeny
) -> Design:
    """The design with an independent error for each tip, which is Pagel's λ if they are of one age.

    Its variance maximises the restricted likelihood of the whole model, in which all coordinates
    count alike. Then the branches are lengthened by their rates, which may depend on the terms.
    """
    values, vectors = interruptible(np.linalg.eigh, covariance)
    values = np.maximum(values, np.finfo(float).eps * values[-1])
    rows = vectors.T @ group_means(logs, tips)
    columns = group_means(design.columns, tips)
    columns = np.c_[np.ones(len(rows)), columns - columns.mean(axis=0)]
    columns /= np.abs(columns).max(axis=0)
    model = vectors.T @ np.linalg.qr(columns)[0]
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

    roots = 1 / np.sqrt(values + best)[:, np.newaxis]
    basis = np.linalg.qr(roots * model)[0]
    rows *= roots
    rows -= basis @ (basis.T @ rows)
    lengths = tree.lengths.copy()
    lengths[tree.tips] += best
    loads = np.sqrt(lengths)[:, np.newaxis] * _clade_sums(tree, vectors * roots.T)
    loads -= loads @ basis @ basis.T
    lengths *= _rates(design, tree, columns, loads, rows)
    return replace(design, covariance=replace(tree, lengths=lengths).covariance())
