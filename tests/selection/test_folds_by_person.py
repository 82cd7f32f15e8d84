"""Folds of groups that each hold several classes."""

import numpy as np
import pytest

import kendall_ext as ke
from helpers import reference as ref


@pytest.mark.parametrize(("n_people", "n_folds"), [(6, 6), (12, 10)])
def test_the_order_of_rows_does_not_cost_folds(n_people, n_folds):
    X, y = ref.labelled_shapes(0, 144, n_classes=6)
    person = np.argsort(np.argsort(y, kind="stable")) % n_people
    for rows in np.argsort(y), np.random.default_rng(0).permutation(144):
        folds = ke.evaluate_classifier(X[rows], y[rows], groups=person[rows]).folds
        assert len(folds) == n_folds
        assert sorted(np.concatenate([test for _, test in folds])) == list(range(144))
        assert not any(set(person[rows][train]) & set(person[rows][test]) for train, test in folds)
