"""Folds of whole groups."""

import warnings

import numpy as np
from sklearn.model_selection import StratifiedKFold

from .._support.arrays import Indices, Mask

Folds = list[tuple[Indices, Indices]]


def _split(test: Mask) -> tuple[Indices, Indices]:
    return np.flatnonzero(~test), np.flatnonzero(test)


def stratified_folds(labels: Indices, groups: Indices, most: int, *, shuffle: bool) -> Folds:
    """Up to `most` folds of whole groups, stratified by the class of each group's first member."""
    _, first, codes = np.unique(groups, return_index=True, return_inverse=True)
    _, strata, counts = np.unique(labels[first], return_inverse=True, return_counts=True)
    if counts.max() < 2:
        strata, counts = np.zeros_like(strata), counts.sum()
    count, possible = min(most, int(counts.max())), min(most, len(first))
    if count < possible and (labels != labels[first][codes]).any():
        # Where each person shows several classes, the first ones say nothing of how many folds can
        # be tested. Dealing the groups out in turn still spreads each stratum.
        dealt = np.argsort(strata, kind="stable")
        return [_split(np.isin(codes, dealt[fold::possible])) for fold in range(possible)]
    splitter = StratifiedKFold(count, shuffle=shuffle, random_state=0 if shuffle else None)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # A fold may lack a class.
        return [_split(np.isin(codes, test)) for _, test in splitter.split(strata, strata)]


def require_testable_classes(labels: Indices, folds: Folds) -> None:
    """Refuse folds that cannot tell a good classifier from a constant one."""
    testable = np.zeros(labels.max() + 1, bool)
    for train, test in folds:
        testable[np.intersect1d(labels[train], labels[test])] = True
    if testable.sum() < 2:
        raise ValueError(
            "cv holds whole classes out, so no choice is better than another. At least two classes "
            "need specimens, or groups, in two folds or more."
        )


def require_groups_in_classes(labels: Indices, groups: Indices, fewest: int, method: str) -> None:
    cells = np.unique(labels * len(labels) + groups)
    if np.count_nonzero(np.bincount(cells // len(labels)) >= fewest) < 2:
        raise ValueError(
            f"{method} needs two classes with at least {fewest} independent specimens each. Those "
            "with one group or id, and near-copies, count as one; see find_replicates."
        )
