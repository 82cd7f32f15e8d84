"""Runs scikit-learn's estimator checks, which feed arbitrary tables, on our estimators."""

import numpy as np
import pytest
from scipy.sparse import issparse
from sklearn.utils.estimator_checks import estimator_checks_generator

from kendall_ext._support.arrays import as_floats

_ADAPTERS = {}
# The discriminant's weights are not counts: repeated rows would make it surer, and weights do not.
_NOT_APPLICABLE = {"ShapeDiscriminant-check_sample_weight_equivalence_on_dense_data"}


class _TableAsShapes:
    """Reads each row as landmarks on a line, after two fixed ones that pin the frame."""

    def _padded(self, X):
        if issparse(X) or np.ndim(np.asarray(X)) != 2 or np.asarray(X).shape[1] == 0:
            return X
        table = as_floats(X, "X")
        return np.hstack([np.broadcast_to([-8.0, 8.0], (len(table), 2)), table])

    def _training_shapes(self, X):
        shapes = super()._training_shapes(self._padded(X))
        self.n_features_in_ -= 2
        return shapes

    def _new_shapes(self, X):
        self._require_fitted()
        padded = self._padded(X)
        if padded is X or padded.shape[1] != self.n_landmarks_:
            return super()._new_shapes(X)
        if not self.__sklearn_tags__().input_tags.allow_nan:
            # Some models predict from the landmarks that are there, so leave such a row none.
            padded[np.isnan(padded).any(axis=1)] = np.nan
        return super()._new_shapes(padded[..., None])


def __getattr__(name):
    """Lets pickle find the adapter classes."""
    if name not in _ADAPTERS:
        raise AttributeError(name)
    return _ADAPTERS[name]


def scikit_learn_checks(*estimators):
    """Parameters (estimator, check) for pytest: every check that applies to each estimator."""
    cases = []
    for estimator in estimators:
        name = type(estimator).__name__
        if name not in _ADAPTERS:
            _ADAPTERS[name] = type(
                name, (_TableAsShapes, type(estimator)), {"__module__": __name__}
            )
        adapted = _ADAPTERS[name](**{**estimator.get_params(deep=False), "n_dim": 1})
        for instance, check in estimator_checks_generator(adapted):
            cases.append(pytest.param(instance, check, id=f"{name}-{check.func.__name__}"))
    return [case for case in cases if case.id not in _NOT_APPLICABLE]
