"""Compares specimens, which may have gaps, with a mean and with exemplars of sound shapes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import _core
from .._support.arrays import Floats, Indices, Mask
from .._support.parameters import distance_options

_BLOCK = 4096  # Specimens whose distances to all exemplars are held at once.


class Fit(NamedTuple):
    aligned: Floats  # In the template's frame, with the template's landmarks in the gaps.
    distance: Floats
    reflected: Mask
    template: Indices


def mirror(shapes: Floats) -> Floats:
    return np.concatenate([-shapes[..., :1], shapes[..., 1:]], axis=-1)


def exchange(shapes: Floats, pairs: Indices) -> Floats:
    """A copy in which each specimen's pair of landmarks has changed places."""
    rows = np.arange(len(shapes))[:, None]
    result = shapes.copy()
    result[rows, pairs] = shapes[rows, pairs[:, ::-1]]
    return result


def squared_norms(points: Floats) -> Floats:
    """Along the last axis."""
    result: Floats = np.einsum("...i,...i->...", points, points)
    return result


def median(values: Floats) -> Floats:
    """The median along axis 0 of what is not NaN, and NaN where nothing is."""
    ordered = np.sort(values, axis=0)
    count = np.sum(~np.isnan(values), axis=0, keepdims=True)
    low, high = (np.take_along_axis(ordered, at, 0)[0] for at in ((count - 1) // 2, count // 2))
    middle: Floats = (low + high) / 2
    return middle


@dataclass
class Matcher:
    """Superimpositions and searches on a given number of threads."""

    n_threads: int

    def fit(
        self, shapes: Floats, templates: Floats, choice: Indices | None = None, reflect: bool = True
    ) -> Fit:
        """Fit each specimen to its choice of template, or all to one (k, m) template."""
        if choice is None:
            templates, choice = templates[np.newaxis], np.zeros(len(shapes), np.intp)
        fits = _core.fit_templates(
            shapes, templates, choice, _core.Equivalence(reflect), self.n_threads
        )
        return Fit(fits.aligned, fits.distance, fits.reflected.astype(bool), choice)

    def residuals(self, shapes: Floats, templates: Floats, fitted: Mask) -> Floats:
        """Each landmark's distance from its place in that specimen's template, when only the
        `fitted` ones decide the superimposition. It is 0 for a gap, and where there is no fit."""
        partial = np.where(fitted[..., None], templates, np.nan)
        aligned = self.fit(shapes, partial, np.arange(len(shapes))).aligned
        with np.errstate(over="ignore", invalid="ignore"):
            return np.nan_to_num(np.sqrt(squared_norms(aligned - templates)))

    def distances(self, shapes: Floats, others: Floats, reflect: bool) -> Floats:
        options = distance_options("riemannian", _core.Equivalence(reflect))
        return _core.pairwise_distances(shapes, others, options, self.n_threads)

    def swaps(self, shapes: Floats, templates: Floats, choice: Indices) -> Indices:
        return _core.best_swaps(shapes, templates, choice, self.n_threads)

    def _closest(
        self, filled: Floats, exemplars: Floats, self_index: Indices, reflect: bool
    ) -> Indices:
        choice = np.empty(len(filled), np.intp)
        for start in range(0, len(filled), _BLOCK):
            block = slice(start, start + _BLOCK)
            distances = self.distances(filled[block], exemplars, reflect)
            rows = np.flatnonzero(self_index[block] >= 0)
            distances[rows, self_index[block][rows]] = np.inf
            choice[block] = distances.argmin(axis=1)
        return choice

    def nearest(
        self,
        shapes: Floats,
        mean: Floats,
        exemplars: Floats,
        self_index: Indices,
        reflect: bool = True,
    ) -> Fit:
        """Fit each specimen to its nearest exemplar other than itself.

        `self_index` is each specimen's position among the exemplars, or −1.
        For the search, gaps are filled from the mean and then from the exemplar that this finds.
        The distance counts only the landmarks that are present.
        """
        incomplete = np.flatnonzero(~np.isfinite(shapes).all(axis=(1, 2)))
        filled = shapes
        if len(incomplete):
            partial = shapes[incomplete]
            guess = self.fit(partial, mean, reflect=reflect).aligned
            choice = self._closest(guess, exemplars, self_index[incomplete], reflect)
            filled = shapes.copy()
            filled[incomplete] = self.fit(partial, exemplars, choice, reflect).aligned
        return self.fit(
            shapes, exemplars, self._closest(filled, exemplars, self_index, reflect), reflect
        )
