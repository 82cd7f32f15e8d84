"""The discriminant and k-NN on new shapes with NaN, against refits on the visible landmarks."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import kendall_ext as ke
from helpers import reference as ref

METHODS = ["predict", "predict_proba", "decision_function", "typicality", "transform"]


def hide(X, visible):
    return np.where(visible[..., np.newaxis], X, np.nan)


def patterns(seed, count, k, n_hidden):
    return np.random.default_rng(seed).random((count, k)).argsort(axis=1) >= n_hidden


def bent_chains(seed, n):
    """Like fingers: chains of 12 points whose joints bend together, by class and at random."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % 4
    bends = 0.25 * rng.normal(size=(4, 12))[y] + 0.15 * rng.normal(size=(n, 12))
    angles = np.cumsum(bends + 0.1 * rng.normal(size=(n, 1)), axis=1)
    points = np.cumsum(np.stack([np.cos(angles), np.sin(angles)], axis=2), axis=1)
    return ref.reposed(points + 0.05 * rng.normal(size=points.shape)), y


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (ref.labelled_shapes(0, 1300, 4, k=12, m=2, separation=0.08), {}),
        (ref.labelled_shapes(1, 1300, 3, k=12, m=3, separation=0.08), {"n_centers": 40}),
        (bent_chains(0, 1300), {}),
    ],
    ids=["scattered", "few centres", "chains"],
)
def test_the_discriminant_is_as_accurate_as_a_refit_and_knows_it(data, options):
    X, y = data
    model = ke.ShapeDiscriminant(**options).fit(X[:300], y[:300])
    masks, which = patterns(0, 5, 12, 6), np.arange(1000) % 5
    refitted = [
        ke.ShapeDiscriminant(**options)
        .fit(X[:300, visible], y[:300])
        .score(X[300:][which == j][:, visible], y[300:][which == j])
        for j, visible in enumerate(masks)
    ]
    probabilities, typicality = model._proba_and_typicality(hide(X[300:], masks[which]))
    accuracy = np.mean(probabilities.argmax(axis=1) == y[300:])
    assert accuracy > np.mean(refitted) - 0.02
    assert abs(probabilities.max(axis=1).mean() - accuracy) < 0.06
    assert np.mean(typicality < 0.05) <= 0.07
    assert model.typicality(hide(ref.random_shapes(9, 5, *X.shape[1:]), masks)).max() < 0.05


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(1, 4), st.booleans())
def test_neighbours_are_those_of_a_refit(seed, m, mirror):
    X, y = ref.labelled_shapes(seed, 46, k=9, m=m)
    model = ke.ShapeKNeighborsClassifier(3, weights="distance", allow_reflection=mirror)
    masks = patterns(seed, 6, 9, np.array([[0], [1], [4], [0], [4], [2]]))
    new = hide(X[40:], masks)
    distances, indices = model.fit(X[:40], y[:40]).kneighbors(new)
    shares = model.predict_proba(new)
    for i, visible in enumerate(masks):
        part = X[40 + i, visible][np.newaxis]
        model.set_params(n_dim=m).fit(X[:40, visible], y[:40])
        assert_allclose(distances[i], model.kneighbors(part)[0][0], atol=1e-11)
        assert_array_equal(indices[i], model.kneighbors(part)[1][0])
        assert_allclose(shares[i], model.predict_proba(part)[0], atol=1e-9)


@pytest.mark.parametrize("k", [8, 60])
@pytest.mark.parametrize("method", METHODS)
def test_an_answer_depends_on_neither_the_batch_nor_the_pose(method, k):
    X, y = ref.labelled_shapes(0, 52, n_classes=3, k=k)
    answer = getattr(ke.ShapeDiscriminant(allow_reflection=True).fit(X[:40], y[:40]), method)
    new = hide(X[40:], patterns(0, 12, k, np.arange(12)[:, np.newaxis] % 4))
    together = answer(new)
    assert_allclose(np.concatenate([answer(shape) for shape in new]), together, atol=1e-9)
    assert_allclose(together[::4], answer(X[40::4]), atol=1e-9)
    for unit in (2.0**-600, 2.0**600):
        assert_allclose(answer(unit * ref.mirrored(ref.reposed(new))), together, atol=1e-6)


def test_a_landmark_that_lacks_one_coordinate_is_missing():
    X, y = ref.labelled_shapes(0, 40)
    model, partly, wholly = ke.ShapeDiscriminant().fit(X, y), X.copy(), X.copy()
    partly[:, 2, 1] = wholly[:, 2] = np.nan
    assert_array_equal(model.predict_proba(partly), model.predict_proba(wholly))


def test_size_still_counts():
    y = np.arange(200) % 2
    X = ref.random_shapes(0, 200, 8, 2, spread=0.03) * (1 + 0.3 * y)[:, None, None]
    model = ke.ShapeDiscriminant(size_weight=1).fit(X[:100], y[:100])
    assert model.score(hide(X[100:], patterns(0, 100, 8, 4)), y[100:]) > 0.97


def test_many_classes_take_the_same_road():
    X, y = ref.labelled_shapes(0, 280, n_classes=70, k=12, separation=0.5, spread=0.02)
    model = ke.ShapeDiscriminant().fit(X, y, np.arange(280))
    K = ke.kernel_matrix(X, model.shapes_, gamma=model.gamma_)
    assert_allclose(model.transform(X), K @ model.dual_coef_ + model.intercept_, atol=1e-6)
    assert np.mean(model.predict(hide(X, patterns(0, 280, 12, 2))[:40]) == y[:40]) > 0.9


@pytest.mark.parametrize("kind", [ke.ShapeDiscriminant, ke.ShapeKNeighborsClassifier])
def test_a_training_shape_whose_visible_landmarks_coincide_is_passed_over(kind):
    X, y = ref.labelled_shapes(0, 40, m=2)
    X[5, :3] = X[5, 0]
    assert np.isfinite(kind().fit(X, y).predict_proba(hide(X[:3], np.arange(6) < 3))).all()
    X[:, :3] = X[:, :1]
    new = hide(ref.random_shapes(0, 1, 6, 2), np.arange(6) < 3)
    with pytest.raises(ke.SpecimenError, match="specimen 0 has only landmarks that coincide"):
        kind().fit(X, y).predict(new)


@pytest.mark.parametrize("kind", [ke.ShapeDiscriminant, ke.ShapeKNeighborsClassifier])
@pytest.mark.parametrize(
    ("landmarks", "value", "reason"),
    [
        (slice(3), np.nan, "has only 3 of its 6 landmarks, and needs at least 4"),
        (slice(None), np.nan, "has only 0 of its 6"),
        (4, np.inf, "has infinity at landmark 4"),
        (slice(None), 1.0, "has no shape"),
    ],
)
def test_a_specimen_with_too_little_is_named(kind, landmarks, value, reason):
    X, y = ref.labelled_shapes(0, 20)
    model = kind().fit(X, y)
    X[2, 0], X[7, landmarks] = np.nan, value
    with pytest.raises(ke.SpecimenError, match=f"specimen 7 {reason}"):
        model.predict(X)
    with pytest.raises(ke.SpecimenError, match="specimen 2 has NaN"):
        model.fit(X, y)
