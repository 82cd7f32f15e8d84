import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import KNeighborsClassifier

import kendall_ext as ke
from helpers import reference as ref
from helpers.estimator_contract import scikit_learn_checks


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize(
    "metric", ["riemannian", "full_procrustes", "partial_procrustes", "embedding"]
)
def test_agrees_with_scikit_learn_on_reference_distances(metric, weights):
    X, y = ref.labelled_shapes(0, 640, n_classes=3)
    train, test = X[:600], X[600:]
    ours = ke.ShapeKNeighborsClassifier(6, metric=metric, weights=weights).fit(train, y[:600])
    peer = KNeighborsClassifier(6, metric="precomputed", weights=weights).fit(np.eye(600), y[:600])
    D = ref.distances(test, train, metric)
    for found, expected in zip(ours.kneighbors(test), peer.kneighbors(D), strict=True):
        assert_allclose(found, expected, rtol=0, atol=1e-11)
    assert_allclose(ours.predict_proba(test), peer.predict_proba(D), atol=1e-9)
    assert_array_equal(ours.predict(test), peer.predict(D))


def test_duplicates_come_in_index_order_and_take_all_the_weight():
    X = ref.random_shapes(0, 6, 5, 2)[[0, 1, 0, 2, 0, 3]]
    model = ke.ShapeKNeighborsClassifier(4, weights="distance").fit(X, list("abbbab"))
    assert_array_equal(model.kneighbors(X[0], 3, return_distance=False), [[0, 2, 4]])
    assert_array_equal(model.kneighbors(n_neighbors=2)[1][2], [0, 4])
    assert_allclose(model.predict_proba(X[0]), [[2 / 3, 1 / 3]])


def test_the_model_keeps_its_own_copy_of_the_shapes():
    X, y = ref.labelled_shapes(0, 20)
    model = ke.ShapeKNeighborsClassifier().fit(X, y)
    assert not np.shares_memory(model.shapes_, X)


def test_too_many_neighbours_are_refused():
    X, y = ref.labelled_shapes(0, 4)
    with pytest.raises(ValueError, match=r"n_neighbors .*n_samples = 4"):
        ke.ShapeKNeighborsClassifier(5).fit(X, y).predict(X)


@pytest.mark.parametrize(
    ("estimator", "check"), scikit_learn_checks(ke.ShapeKNeighborsClassifier())
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)
