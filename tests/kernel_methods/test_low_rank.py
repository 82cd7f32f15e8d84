import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import Ridge

import kendall_ext as ke
from helpers import reference as ref
from helpers.estimator_contract import scikit_learn_checks
from kendall_ext._kernel_methods import rank
from kendall_ext._support import streams

MODELS = [
    ke.ShapeDiscriminant(n_centers=30),
    ke.ShapeKernelRidge(n_centers=30),
    ke.ShapeKernelPCA(3, n_centers=30),
    ke.ShapeKernelKMeans(3, n_centers=30),
]


def outputs(model, X):
    return model.transform(X) if hasattr(model, "transform") else model.predict(X)


@pytest.fixture
def small_scale(monkeypatch):
    """A few hundred shapes then need a sample and many blocks."""
    monkeypatch.setattr(rank, "SAMPLE_SIZE", 150)
    monkeypatch.setattr(streams, "_BLOCK_NUMBERS", 5000)
    monkeypatch.setattr(streams, "_SMALL_INPUT", 1000)


def reference_features(X, centers, gamma):
    factor = np.linalg.cholesky(ref.kernel_matrix(centers, centers, gamma=gamma))
    return np.linalg.solve(factor, ref.kernel_matrix(centers, X, gamma=gamma)).T


@pytest.mark.parametrize("count", [20, 80])
def test_nystroem_features_give_the_projected_kernel(count):
    X = ref.random_shapes(0, 120, 5, 3, spread=0.3)
    model = ke.ShapeNystroem(count).fit(X)
    assert_array_equal(model.shapes_, X[model.component_indices_])
    features, expected = model.transform(X), reference_features(X, model.shapes_, model.gamma_)
    assert features.shape == (120, count) == (120, len(model.get_feature_names_out()))
    assert_allclose(features @ features.T, expected @ expected.T, atol=1e-10)


def test_nystroem_is_exact_once_the_centres_span_the_space():
    X = ref.random_shapes(1, 60, 4, 2)
    model = ke.ShapeNystroem(kernel="linear").fit(X[:30])
    features = model.transform(X)
    expected = ref.kernel_matrix(X, X, "linear") / model.kernel_divisor_
    assert_allclose(features @ features.T, expected, atol=1e-10)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_with_every_shape_as_a_centre_it_is_the_exact_mode(model):
    X, y = ref.labelled_shapes(0, 90, n_classes=3, separation=0.15)
    exact, low_rank = (
        clone(model).set_params(n_centers=count, gamma="scale").fit(X[:70], y[:70])
        for count in (None, 1000)
    )
    if isinstance(model, ke.ShapeKernelKMeans):
        assert_allclose(low_rank.inertia_, exact.inertia_, rtol=0.01)
    else:
        assert_allclose(outputs(low_rank, X), outputs(exact, X), atol=1e-6)


@pytest.mark.parametrize("fit_intercept", [False, True])
def test_the_ridge_is_a_linear_one_on_the_features_of_all_shapes(small_scale, fit_intercept):
    X, y = ref.labelled_shapes(1, 700)
    model = ke.ShapeKernelRidge(n_centers=30, fit_intercept=fit_intercept).fit(X, y + 3.0)
    features = reference_features(X, model.shapes_, model.gamma_)
    peer = Ridge(model.alpha_, fit_intercept=fit_intercept).fit(features, y + 3.0)
    assert_allclose(model.predict(X), peer.predict(features), atol=1e-7)


def test_components_are_those_of_the_features_of_all_shapes(small_scale):
    X, _ = ref.labelled_shapes(2, 700)
    model = ke.ShapeKernelPCA(4, n_centers=60)
    scores = model.fit_transform(X)
    features = reference_features(X, model.shapes_, model.gamma_)
    U, singular, _ = np.linalg.svd(features - features.mean(axis=0), full_matrices=False)
    assert_allclose(abs(scores), abs(U * singular)[:, :4], atol=1e-9)
    total = 700 * (1 - ref.kernel_matrix(X, X, gamma=model.gamma_).mean())
    assert_allclose(model.explained_variance_ratio_, singular[:4] ** 2 / total, rtol=0.05)
    error = ke.distance(model.inverse_transform(scores), X).mean()
    assert error < 0.8 * ke.distance(ke.frechet_mean(X), X).mean()


def test_the_discriminant_is_as_good_and_as_calibrated_as_the_exact_one(small_scale):
    X, y = ref.labelled_shapes(3, 3000, n_classes=4)
    exact = ke.ShapeDiscriminant().fit(X[:600], y[:600]).score(X[600:], y[600:])
    model = ke.ShapeDiscriminant(n_centers=60).fit(X[:600], y[:600])
    assert len(model.held_out_indices_) == len(model.held_out_variates_) <= 150
    assert model.score(X[600:], y[600:]) > exact - 0.02
    assert abs(model.predict_proba(X[600:]).max(axis=1).mean() - exact) < 0.06


def test_k_means_assigns_the_shapes_outside_its_sample(small_scale):
    X, y = ke.datasets.make_houses()
    model = ke.ShapeKernelKMeans(8, size_weight=1, n_centers=100).fit(X)
    assert_array_equal(model.labels_, y)
    exact = ke.ShapeKernelKMeans(8, size_weight=1, gamma=model.gamma_).fit(X)
    assert exact.inertia_ < model.inertia_ < 1.1 * exact.inertia_
    assert_allclose(model.score(X), -model.inertia_)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_memory_mapped_float32_table_is_streamed(small_scale, tmp_path, model):
    X, y = ref.labelled_shapes(4, 4000, n_classes=3, k=30, separation=0.2)
    np.save(tmp_path / "X.npy", X.reshape(4000, -1).astype(np.float32))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    converted = np.array(mapped, np.float64).reshape(X.shape)
    expected = outputs(clone(model).fit(converted, y), converted)
    tracemalloc.start()
    streamed = outputs(clone(model).set_params(n_dim=3).fit(mapped, y), mapped)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_allclose(streamed, expected, atol=1e-9)
    assert peak < 8 * len(X) * model.n_centers < mapped.nbytes


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("index", range(393, 400))
def test_errors_count_specimens_in_the_whole_array(small_scale, model, index):
    X, y = ref.labelled_shapes(5, 400)
    model = clone(model).fit(X, y)
    X[index, 2, 1] = np.nan
    with pytest.raises(ValueError, match=f"specimen {index} has NaN at landmark 2"):
        model.fit(X, y)
    X[index, 2, 1] = np.inf
    with pytest.raises(ValueError, match=f"specimen {index} has infinity at landmark 2"):
        outputs(model, X)


@pytest.mark.parametrize("n_centers", [0, 2.5, 20_001])
def test_a_bad_number_of_centres_is_named(n_centers):
    with pytest.raises(ValueError, match="n_centers must be an integer from 1 to 20000"):
        ke.ShapeKernelPCA(n_centers=n_centers).fit(ref.random_shapes(0, 9, 4, 2))


@pytest.mark.parametrize(("estimator", "check"), scikit_learn_checks(ke.ShapeNystroem(10), *MODELS))
def test_scikit_learn_contract(estimator, check):
    check(estimator)
