import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline

import kendall_ext as ke
from helpers import reference as ref
from helpers.estimator_contract import scikit_learn_checks
from kendall_ext._kernel_methods import tuning


def separated(counts, seed=0):
    """Tight classes far apart, and one new member of each."""
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(len(counts)), counts)
    means = rng.normal(size=(7, 3)) + 0.5 * rng.normal(size=(len(counts), 7, 3))
    return means[y] + 0.02 * rng.normal(size=(len(y), 7, 3)), y, means


def test_held_out_variates_come_from_refits_and_follow_lda():
    X, y = ref.labelled_shapes(0, 90, n_classes=3)
    model = ke.ShapeDiscriminant(alpha=0.1, gamma=5.0).fit(X, y)
    ridge, indicators = ke.ShapeKernelRidge(alpha=0.1, gamma=5.0), np.eye(3)[y]
    scores = np.array([
        ridge.fit(np.delete(X, i, 0), rest := np.delete(indicators, i, 0)).predict(X[i])[0]
        - rest.mean(axis=0)
        for i in range(90)
    ])  # fmt: skip
    singly = ke.ShapeDiscriminant(alpha=0.1, gamma=5.0).fit(X, y, groups=np.arange(90))
    axes = np.linalg.lstsq(scores, singly.held_out_variates_, rcond=1e-10)[0]
    assert_allclose(scores @ axes, singly.held_out_variates_, atol=1e-8)
    in_sample = ridge.fit(X, indicators).predict(X) - 1 / 3
    assert_allclose(singly.transform(X), in_sample @ axes, atol=1e-8)

    peer = LinearDiscriminantAnalysis().fit(scores[:, :2], y)
    assert_allclose(abs(singly.held_out_variates_), abs(peer.transform(scores[:, :2])), atol=0.15)
    assert_allclose(model.explained_variance_ratio_, peer.explained_variance_ratio_, atol=0.03)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_probabilities_are_calibrated(n_classes):
    X, y = ref.labelled_shapes(1, 3300, n_classes)
    model = ke.ShapeDiscriminant().fit(X[:300], y[:300])
    probabilities = model.predict_proba(X[300:])
    assert_allclose(probabilities.sum(axis=1), 1)
    assert model.score(X[300:], y[300:]) > 0.7
    assert abs(probabilities.max(axis=1).mean() - model.score(X[300:], y[300:])) < 0.04


@pytest.mark.parametrize("counts", [[9, 9], [2, 2], [1, 9], [1, 2, 20], [200, 3], [2] * 20])
def test_perfectly_separated_classes_are_likely_but_not_certain(counts):
    X, y, new = separated(counts)
    model = ke.ShapeDiscriminant().fit(X, y)
    assert_array_equal(model.predict(new), np.arange(len(counts)))
    assert_array_equal(model.predict(X), y)
    assert model.predict_proba(new).max() < 1 - 0.01 / len(y) ** 2


def test_classes_of_identical_specimens():
    _, y, means = separated([4, 4, 4])
    assert_array_equal(ke.ShapeDiscriminant().fit(means[y], y).predict(means), [0, 1, 2])


@pytest.mark.parametrize("alpha", ["auto", 1e6])
def test_labels_that_mean_nothing_give_no_confidence(alpha):
    """With a heavy ridge, raw leave-one-out scores tell the label perfectly, in reverse."""
    confidence = []
    for seed in range(8):
        X = ref.random_shapes(seed, 160, 6, 3, spread=0.1)
        model = ke.ShapeDiscriminant(alpha=alpha).fit(X[:60], np.arange(60) % 2)
        confidence.append(model.predict_proba(X[60:]).max(axis=1).mean())
    assert np.mean(confidence) < 0.62


@pytest.mark.parametrize(("n_classes", "size"), [(20, 10), (20, 30), (50, 3)])
def test_many_small_classes_of_noise_do_not_separate(n_classes, size):
    X = ref.random_shapes(0, n_classes * size + 300, 8, 3, spread=0.02)
    y = np.repeat(np.arange(n_classes), size)
    model = ke.ShapeDiscriminant().fit(X[300:], y)
    predicted = cross_val_predict(NearestCentroid(), model.held_out_variates_, y, cv=3)
    assert (predicted == y).mean() < 0.15
    assert model.predict_proba(X[:300]).max(axis=1).mean() < 0.1


def test_many_small_classes_are_told_apart_as_well_as_by_lda():
    X, y = ref.labelled_shapes(0, 1620, n_classes=24, k=12, separation=0.05)
    train = np.concatenate([np.flatnonzero(y == label)[:5] for label in range(24)])
    lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
    ours, peer = (
        model.fit(X[train], y[train]).score(np.delete(X, train, 0), np.delete(y, train))
        for model in (ke.ShapeDiscriminant(), make_pipeline(ke.TangentSpace(), lda))
    )
    assert 0.2 < peer < 0.9
    assert ours > peer - 0.03


@pytest.mark.parametrize("seed", range(8))
def test_a_distinct_class_of_one_outweighs_its_prior(seed):
    X, y, new = separated([100, 100, 1], seed)
    assert_array_equal(ke.ShapeDiscriminant().fit(X, y).predict(new), [0, 1, 2])


def test_by_default_gamma_follows_the_problem():
    X, smooth = ref.labelled_shapes(0, 300, k=12)
    triangles = ref.random_shapes(0, 600, 3, 2)
    stripes = np.sin(25 * ke.distance(triangles, triangles[0])) > 0
    factors = [
        ke.ShapeDiscriminant().fit(*data).gamma_ / ke.ShapeKernelPCA(1).fit(data[0]).gamma_
        for data in [(X, smooth), (triangles, stripes)]
    ]
    assert factors[0] < 0.5
    assert factors[1] > 2


def test_eighteen_macaques():
    X, y = ke.datasets.load_macaques()
    own = np.array([
        ke.ShapeDiscriminant().fit(np.delete(X, i, 0), np.delete(y, i)).predict_proba(X[i])[0]
        for i in range(18)
    ])[np.arange(18), (y == "m").astype(int)]  # fmt: skip
    assert (own > 0.5).sum() >= 12
    assert 0.02 < own.min() < own.max() < 0.99


def test_replicates_do_not_inflate_the_probabilities():
    X, y = ref.labelled_shapes(2, 1060, separation=0.05)
    copies = np.tile(X[:60], (3, 1, 1)) + 1e-3 * np.random.default_rng(0).normal(size=(180, 6, 3))
    found, given, renumbered, ignored = (
        ke.ShapeDiscriminant().fit(copies, np.tile(y[:60], 3), groups).predict_proba(X[60:])
        for groups in (None, np.tile(np.arange(60), 3), np.r_[0, np.arange(179)], np.arange(180))
    )
    brier = [np.mean((p[:, 1] - y[60:]) ** 2) for p in (found, given, renumbered)]
    assert np.ptp(brier) < 0.01  # Groups that leave the copies apart do not switch the search off.
    assert np.mean((ignored[:, 1] - y[60:]) ** 2) > brier[0] + 0.02
    once = ke.ShapeDiscriminant().fit(X[:60], y[:60]).predict_proba(X[60:])
    assert brier[0] < np.mean((once[:, 1] - y[60:]) ** 2) + 0.01


def test_priors_act_by_bayes_rule():
    X, y = ref.labelled_shapes(3, 60, n_classes=3)
    plain = ke.ShapeDiscriminant().fit(X, y).predict_proba(X) * [1, 2, 7]
    weighted = ke.ShapeDiscriminant(priors=[1, 2, 7]).fit(X, y)
    assert_allclose(weighted.priors_, [0.1, 0.2, 0.7])
    assert_allclose(weighted.predict_proba(X), plain / plain.sum(axis=1, keepdims=True))


def test_pose_and_the_number_of_components_do_not_change_predictions():
    X, y = ref.labelled_shapes(4, 80, n_classes=4)
    full, short = ke.ShapeDiscriminant().fit(X, y), ke.ShapeDiscriminant(2).fit(ref.reposed(X), y)
    assert_allclose(short.predict_proba(X), full.predict_proba(X), atol=1e-6)
    assert_allclose(short.transform(X), full.transform(X)[:, :2], atol=1e-6)
    assert list(short.get_feature_names_out()) == ["shapediscriminant0", "shapediscriminant1"]


def test_class_means_map_back_to_the_classes_shapes():
    X, y, means = separated([30, 30, 30])
    model = ke.ShapeDiscriminant().fit(ref.reposed(X), y)
    assert ke.distance(model.inverse_transform(model.means_), means).max() < 0.02


def test_a_large_set_is_tuned_on_a_sample_that_has_every_class(monkeypatch):
    X, y, new = separated([300, 2, 1, 40])
    whole = ke.ShapeDiscriminant(alpha=0.01, gamma=1.0).fit(X, y)
    monkeypatch.setattr(tuning, "_FEWEST_TUNED", 40)
    model = ke.ShapeDiscriminant().fit(X, y)
    assert model.held_out_variates_.shape == whole.held_out_variates_.shape == (343, 3)
    assert_array_equal(model.predict(new), np.arange(4))


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({"n_components": 2}, [0, 1] * 3, "n_components must be an integer from 1 to 1"),
        ({"priors": [1, 0]}, [0, 1] * 3, "priors must be 2 positive numbers"),
        ({"priors": [1, 1, 1]}, [0, 1] * 3, "priors must be 2 positive numbers"),
        ({}, range(6), "none can be held out"),
    ],
)
def test_bad_input_is_named(options, y, message):
    with pytest.raises(ValueError, match=message):
        ke.ShapeDiscriminant(**options).fit(ref.random_shapes(0, 6, 5, 2), list(y))


@pytest.mark.parametrize(("estimator", "check"), scikit_learn_checks(ke.ShapeDiscriminant()))
def test_scikit_learn_contract(estimator, check):
    check(estimator)
