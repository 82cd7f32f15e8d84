import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

import kendall_ext as ke
from helpers import reference as ref
from helpers.symmetric import symmetric_sample


def jointed(seed, n, k=10, m=3):
    """Shapes that vary along three curved factors, so that some landmarks predict the others."""
    rng = np.random.default_rng(seed)
    angles = rng.uniform(-1.5, 1.5, (n, 3))
    change = np.c_[np.sin(angles), np.cos(angles)] @ rng.normal(size=(6, k * m))
    noise = 0.005 * rng.normal(size=(n, k, m))
    return ref.reposed(rng.normal(size=(k, m)) + 0.3 * change.reshape(n, k, m) + noise)


def hide(X, count, seed=0):
    rng = np.random.default_rng(seed)
    gappy = X.copy()
    for shape in gappy:
        shape[rng.choice(len(shape), count, replace=False)] = np.nan
    return gappy


def error(filled, truth):
    return np.mean(np.linalg.norm(filled - truth, axis=(1, 2)) / ke.centroid_size(truth))


def ridge_on_neighbors(examples, shape, allow_reflection):
    seen = ~np.isnan(shape[:, 0])
    centre = shape[seen].mean(axis=0)
    size = np.linalg.norm(shape[seen] - centre)
    own = (shape[seen] - centre) / size
    distances = ref.distances(own[None], examples[:, seen], "embedding", allow_reflection)[0]
    near = examples[np.argsort(distances)[:100]]
    near = near - near[:, seen].mean(axis=1, keepdims=True)
    near /= np.linalg.norm(near[:, seen], axis=(1, 2), keepdims=True)
    u, _, vt = np.linalg.svd(near[:, seen].transpose(0, 2, 1) @ own)
    if not allow_reflection:
        u[..., -1] *= np.linalg.det(u @ vt)[:, None]
    near = near @ u @ vt
    weights = 1 / np.sum((near[:, seen] - own) ** 2, axis=(1, 2))
    rows = near[:, seen].reshape(len(near), -1), near[:, ~seen].reshape(len(near), -1)
    S = np.cov(rows[0].T, aweights=weights, bias=True) * weights.sum()
    m = len(centre)
    p = own.size - m - 1 - m * (m - 1) / 2
    trace, squares = np.trace(S), np.sum(S**2)
    shrinkage = min((squares + trace**2) / ((len(near) + 1) * (squares - trace**2 / p)), 1 - 1e-12)
    alpha = np.clip(shrinkage / (1 - shrinkage) * trace / p, 0.2, 3)
    estimate = Ridge(alpha=alpha).fit(*rows, sample_weight=weights).predict(own.reshape(1, -1))
    return centre + size * estimate.reshape(-1, len(centre))


@pytest.mark.parametrize("allow_reflection", [False, True])
@pytest.mark.parametrize(("n", "m"), [(12, 3), (450, 1), (450, 2), (450, 3), (60, 4), (60, 7)])
def test_agrees_with_scikit_learns_ridge(n, m, allow_reflection):
    X = jointed(m, n + 5, 13, m)
    X[::2] = ref.mirrored(X[::2])
    gappy = hide(X[n:], 3)
    filled = (
        ke.LandmarkImputer(method="regression", allow_reflection=allow_reflection)
        .fit(X[:n])
        .transform(gappy)
    )
    there = ~np.isnan(gappy)
    assert np.array_equal(filled[there], gappy[there])
    for shape, result in zip(gappy, filled, strict=True):
        expected = ridge_on_neighbors(X[:n], shape, allow_reflection)
        assert_allclose(result[np.isnan(shape[:, 0])], expected, atol=1e-7)


@pytest.mark.parametrize("allow_reflection", [False, True])
@pytest.mark.parametrize("axes", [(1, 1, 0.01), (1, 0.15, 0.15), (1, 0.03, 0.03)])
def test_flat_and_thin_shapes_agree_too(axes, allow_reflection):
    rng = np.random.default_rng(0)
    X = ref.reposed((rng.normal(size=(13, 3)) + 0.1 * rng.normal(size=(153, 13, 3))) * axes)
    gappy = hide(X[150:], 3)
    filled = ke.LandmarkImputer(allow_reflection=allow_reflection).fit(X[:150]).transform(gappy)
    for shape, result in zip(gappy, filled, strict=True):
        expected = ridge_on_neighbors(X[:150], shape, allow_reflection)
        assert_allclose(result[np.isnan(shape[:, 0])], expected, atol=1e-7)


def test_no_specimen_has_to_be_complete():
    X = jointed(0, 300)
    gappy = hide(X, 2)
    errors = {}
    for method in ("regression", "spline"):
        imputer = ke.LandmarkImputer(method=method).fit(gappy)
        assert imputer.n_complete_ == 0
        assert ke.distance(imputer.mean_, ke.GPA().fit(X).mean_) < 0.05
        errors[method] = error(imputer.transform(gappy), X)
    assert errors["regression"] < errors["spline"] / 8


def test_pure_noise_is_not_fitted():
    X = ref.random_shapes(0, 400, 21, 3, spread=0.1)
    gappy = hide(X[300:], 4)
    best = np.where(np.isnan(gappy), X[:300].mean(axis=0), gappy)
    filled = ke.LandmarkImputer().fit(X[:300]).transform(gappy)
    assert error(filled, X[300:]) < 1.15 * error(best, X[300:])


def test_a_gross_error_in_one_example_does_not_spread():
    X = jointed(0, 80)
    gappy = X[60:].copy()
    gappy[:, 3] = np.nan
    clean = error(ke.LandmarkImputer().fit(X[:60]).transform(gappy), X[60:])
    X[7, 3] = 9999
    assert error(ke.LandmarkImputer().fit(X[:60]).transform(gappy), X[60:]) < 1.2 * clean


def test_a_training_specimen_does_not_use_itself():
    X = ref.random_shapes(0, 30, 9, 3, spread=0.1)
    gappy = hide(X, 2)
    with_itself = ke.LandmarkImputer().fit(X).transform(gappy[4])
    without = ke.LandmarkImputer().fit(np.delete(X, 4, axis=0)).transform(gappy[4])
    assert_allclose(with_itself, without, atol=0.01)
    assert np.abs(with_itself - X[4]).max() > 0.05


@pytest.mark.parametrize("paired", [False, True])
def test_units_and_threads_change_nothing(paired):
    X, pairs = symmetric_sample(0, 120)
    X = hide(ref.reposed(X), 2)
    X[3, 5, 1] = np.nan
    imputer = ke.LandmarkImputer(pairs=pairs if paired else None, n_jobs=1)
    filled = imputer.fit_transform(X)
    assert np.array_equal(filled[~np.isnan(X)], X[~np.isnan(X)])
    assert np.array_equal(imputer.set_params(n_jobs=3).fit_transform(X), filled)
    for unit in (2.0**-600, 2.0**600):
        assert_allclose(imputer.fit_transform(X * unit) / unit, filled, atol=1e-8)


def test_a_large_sample_is_bounded_and_keeps_its_rare_landmarks():
    X = jointed(0, 30000, 6, 2)
    X[np.arange(len(X)) % 10000 != 77, 0] = np.nan
    imputer = ke.LandmarkImputer().fit(X)
    assert len(imputer.examples_) == 2000
    assert imputer.measured_[:, 0].sum() == 3


def test_meshes_need_no_square_matrix_and_keep_their_own_bumps():
    rng = np.random.default_rng(0)
    grid = rng.random((50000, 2))
    X = np.array([np.c_[grid, np.sin(grid @ rng.normal(0, 4, 2)) / 10] for _ in range(4)])
    assert np.array_equal(ke.LandmarkImputer(method="spline").fit_transform(X), X)
    assert_allclose(ke.LandmarkImputer().fit_transform(hide(X, 20)), X, atol=0.003)


@pytest.mark.parametrize("method", ["spline", "regression"])
def test_mirror_images_help_and_allow_for_directional_asymmetry(method):
    X, pairs = symmetric_sample(0, 52, n_pairs=10)
    X = ref.reposed(X + 0.15 * np.random.default_rng(5).normal(size=X.shape[1:]))
    gappy = X[12:].copy()
    gappy[:, pairs[:4, 0]] = np.nan
    plain, paired = (ke.LandmarkImputer(method=method, pairs=p).fit(X[:12]) for p in (None, pairs))
    assert error(paired.transform(gappy), X[12:]) < 0.4 * error(plain.transform(gappy), X[12:])


def test_mirror_images_are_not_trusted_where_the_sides_vary_apart():
    X, _ = symmetric_sample(0, 150, spread=0, asymmetry=0.05)
    gappy = hide(X[100:], 2)
    plain, paired = (ke.LandmarkImputer(pairs=p).fit(X[:100]) for p in (None, "auto"))
    assert error(paired.transform(gappy), X[100:]) < 1.03 * error(plain.transform(gappy), X[100:])


@pytest.mark.parametrize("n", [1, 15])
@pytest.mark.parametrize("lost", [2, 6])
def test_a_side_that_no_specimen_has_is_mirrored(n, lost):
    X, pairs = symmetric_sample(0, n, asymmetry=0)
    X = ref.reposed(X)
    gappy = X.copy()
    gappy[:, pairs[:lost, 1]] = np.nan
    filled = ke.LandmarkImputer(pairs=pairs).fit_transform(gappy)
    assert error(filled, X) < 0.25 * ke.distance(*symmetric_sample(0, 2)[0])


def test_a_straight_midline_cannot_mirror_a_whole_side():
    X, pairs = symmetric_sample(0, 3, n_midline=2)
    X[:, pairs[:, 1]] = np.nan
    with pytest.raises(ValueError, match="is missing from every specimen"):
        ke.LandmarkImputer(pairs=pairs).fit(X)
