import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge

import kendall_ext as ke
from helpers import reference as ref
from kendall_ext._kernel_methods import rank

MODELS = [
    model(n_centers=count)
    for model in (ke.ShapeDiscriminant, ke.ShapeKernelRidge)
    for count in (None, 25)
]


def outputs(model, X):
    return getattr(model, "predict_proba", model.predict)(X)


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    """Fits with n_centers then make a pass over the shapes."""
    monkeypatch.setattr(rank, "SAMPLE_SIZE", 80)


def test_the_ridge_is_scikit_learns_with_the_same_weights():
    X, y = ref.labelled_shapes(0, 60)
    weights, rho = np.random.default_rng(0).exponential(size=60), ref.invariants(X)
    model = ke.ShapeKernelRidge(alpha=0.03, gamma=7.0, fit_intercept=False)
    peer = KernelRidge(alpha=0.03, kernel="rbf", gamma=7.0).fit(rho, y, weights)
    assert_allclose(model.fit(X, y, sample_weight=weights).predict(X), peer.predict(rho), atol=1e-9)


def test_the_pass_weighs_as_the_exact_fit_does():
    X, y = ref.labelled_shapes(0, 200, k=4)
    weights = np.random.default_rng(0).exponential(size=200)
    exact, in_span = (
        ke.ShapeKernelRidge(kernel="linear", alpha=1e-6, n_centers=count)
        .fit(X[..., :2], y, sample_weight=weights)
        .predict(X[..., :2])
        for count in (None, 25)
    )
    assert_allclose(in_span, exact, atol=1e-4)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_zero_weight_is_absence(model):
    X, y = ref.labelled_shapes(1, 200, n_classes=4)
    rng = np.random.default_rng(0)
    weights = rng.uniform(0.5, 2, 200) * (rng.random(200) < 0.8) * (y != 1)
    kept = weights > 0
    without = clone(model).fit(X[kept], y[kept], sample_weight=weights[kept])
    zeroed = clone(model).fit(X, y, sample_weight=weights)
    assert_array_equal(getattr(zeroed, "classes_", [0, 2, 3]), [0, 2, 3])
    assert_allclose(outputs(zeroed, X), outputs(without, X), atol=1e-7)


@pytest.mark.parametrize("model", MODELS[::2], ids=repr)
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_unit_of_the_weights_hardly_matters_when_alpha_is_tuned(model, unit):
    X, y = ref.labelled_shapes(2, 100)
    plain = outputs(clone(model).fit(X, y), X)
    scaled = outputs(clone(model).fit(X, y, sample_weight=np.full(100, unit)), X)
    assert_allclose(scaled, plain, atol=1e-6)


def test_probabilities_are_calibrated_for_the_weighted_population():
    """One class and one region are sampled too rarely, and the weights undo that."""
    X, y = ref.labelled_shapes(3, 5000, n_classes=3)
    size = np.linalg.norm(ke.preshape(X)[:, 0], axis=1)
    rate = np.where(y == 0, 0.2, 1) * np.where(size > np.median(size), 0.5, 1)
    train = np.flatnonzero(np.random.default_rng(0).random(1000) < rate[:1000])
    weighted, plain = (
        ke.ShapeDiscriminant().fit(X[train], y[train], sample_weight=w).predict_proba(X[1000:])
        for w in (1 / rate[train], None)
    )
    assert_allclose(weighted.mean(axis=0), 1 / 3, atol=0.04)
    assert plain[:, 0].mean() < 0.28
    accuracy = np.mean(weighted.argmax(axis=1) == y[1000:])
    assert abs(weighted.max(axis=1).mean() - accuracy) < 0.04


def test_mislabelled_specimens_of_little_weight_do_no_harm():
    X, y = ref.labelled_shapes(4, 1400)
    wrong = np.arange(400) >= 200
    labels, weights = np.where(wrong, 1 - y[:400], y[:400]), np.where(wrong, 1e-4, 1)
    noisy = ke.ShapeDiscriminant().fit(X[:400], labels, sample_weight=weights)
    clean = ke.ShapeDiscriminant().fit(X[:200], y[:200])
    assert np.abs(noisy.predict_proba(X[400:]) - clean.predict_proba(X[400:])).mean() < 0.02


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 1, -1, 1, 1, 1], "is -1 for specimen 2"),
        ([1, np.nan, 1, 1, 1, 1], "NaN or infinity for specimen 1"),
        ([0] * 6, "zero everywhere"),
        ([1] * 5, r"shape \(6,\)"),
        ([1, 0] * 3, "only one class"),
    ],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(ValueError, match=f"sample_weight.*{message}"):
        ke.ShapeDiscriminant().fit(ref.random_shapes(0, 6, 5, 2), [0, 1] * 3, sample_weight=weights)
