"""The pivoted Cholesky factorisation, and fits that choose their own rank with it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import kendall_ext as ke
from helpers import reference as ref
from kendall_ext import _core
from kendall_ext._kernel_methods import components, rank, ridge_fit, triangles, tuning


@pytest.fixture
def small_scale(monkeypatch):
    """A thousand shapes then count as many."""
    monkeypatch.setattr(ridge_fit, "_EXACT_UP_TO", 200)
    monkeypatch.setattr(components, "_EXACT_UP_TO", 200)
    monkeypatch.setattr(tuning, "_FEWEST_TUNED", 400)
    for module in (rank, tuning):
        monkeypatch.setattr(module, "FIRST_RANK", 32)


def factorise(X, most, seed=0, weights=None, n_threads=1, **kernel):
    fitted = ke.ShapeNystroem(1, **kernel).fit(X)._fitted_kernel()
    cholesky = _core.PivotedCholesky(X, fitted, most, seed, weights, n_threads)
    return cholesky, _core.kernel_matrix(X, None, fitted, 1)


@given(
    st.integers(0, 999),
    st.sampled_from([2, 3, 4]),
    st.sampled_from(["gaussian", "laplacian", "polynomial"]),
    st.integers(1, 80),
)
def test_the_factor_is_the_projection_on_its_pivots(seed, m, kernel, count):
    X = ref.random_shapes(seed, 210, 7, m, spread=0.3)
    cholesky, K = factorise(X, count, seed, kernel=kernel)
    for size in (count // 2, 500):
        cholesky.grow(size, 0, 1)
    F, pivots = cholesky.factor, cholesky.pivots
    assert len(set(pivots)) == len(F) == count
    projected = K[:, pivots] @ np.linalg.solve(K[np.ix_(pivots, pivots)], K[pivots])
    assert_allclose(F.T @ F, projected, atol=1e-8 * K.max())
    assert_allclose(cholesky.residuals, np.diag(K - projected), atol=1e-8 * K.max())
    assert_allclose(np.tril(F[:, pivots], -1), 0, atol=1e-8)


def test_pivots_are_drawn_in_proportion_to_their_weighted_residuals():
    X, weights = ref.random_shapes(0, 4, 4, 2), np.array([1.0, 2, 4, 0])
    cholesky, K = factorise(X, 2, gamma=1.0)
    kernel, seen = ke.ShapeKernelPCA()._kernel(1.0), np.zeros((4, 4))
    for seed in range(4000):
        cholesky = _core.PivotedCholesky(X, kernel, 2, seed, weights, 1)
        cholesky.grow(2, 0, 1)
        seen[tuple(cholesky.pivots)] += 1 / 4000
    second = (1 - K**2) * weights
    assert_allclose(seen, weights[:, None] / 7 * second / second.sum(1)[:, None], atol=0.025)


def test_the_factor_ends_at_the_rank_of_the_matrix():
    X = np.tile(ref.random_shapes(0, 20, 6, 3), (9, 1, 1))
    cholesky, K = factorise(ref.reposed(X), 180)
    cholesky.grow(180, 0, 1)
    assert sorted(cholesky.pivots % 20) == list(range(20))
    assert_allclose(cholesky.factor.T @ cholesky.factor, K, atol=1e-10)


def test_the_thread_count_changes_no_bit_of_the_factor():
    X = ref.random_shapes(0, 1500, 9, 3)
    one, three = (factorise(X, 150, n_threads=count)[0] for count in (1, 3))
    one.grow(150, 0, 1)
    three.grow(150, 0, 3)
    assert_array_equal(one.factor, three.factor)


def test_blocked_triangles_equal_lapacks(monkeypatch):
    for name, size in [("_ONE_CALL", 20), ("_PANEL", 16), ("_TRIANGLE_ROWS", 7)]:
        monkeypatch.setattr(triangles, name, size)
    K = np.cov(np.random.default_rng(0).normal(size=(70, 200)))
    lower = triangles.cholesky(K.copy())
    assert_allclose(lower, np.linalg.cholesky(K), atol=1e-13)
    assert_allclose(triangles.invert_lower(lower), np.linalg.inv(np.linalg.cholesky(K)), atol=1e-12)
    K[60, 60] = -1
    assert triangles.cholesky(K) is None


def left_out(model, X):
    """The shapes' mean squared distance from the span of the model's centres."""
    K = ref.kernel_matrix(model.shapes_, np.r_[model.shapes_, X], gamma=model.gamma_)
    r = len(K)
    return 1 - (K[:, r:] * np.linalg.solve(K[:, :r], K[:, r:])).sum(axis=0).mean()


def test_the_ridge_meets_its_tolerance_with_few_centres(small_scale):
    X = ref.random_shapes(0, 1300, 4, 2, spread=0.3)
    y = np.sin(6 * ke.distance(X, X[0])) + 0.3 * np.random.default_rng(1).normal(size=1300)
    model = ke.ShapeKernelRidge(alpha=0.1, gamma="scale")
    loose, tight, exact = (clone(model).set_params(tol=t).fit(X, y) for t in (0.02, 0.002, 0))
    assert len(loose.shapes_) < len(tight.shapes_) < 1300 / 3 < len(exact.shapes_) == 1300
    for fit in (loose, tight):
        assert fit.tol * 0.1 / 5 < left_out(fit, X) <= fit.tol * 0.1
        assert np.mean((fit.predict(X) - exact.predict(X)) ** 2) < fit.tol * 0.3**2


def test_a_kernel_that_needs_many_centres_is_fitted_exactly(small_scale):
    X, y = ref.labelled_shapes(0, 600, k=12)
    model = ke.ShapeKernelRidge(alpha=0.01, gamma="scale")
    assert_array_equal(
        model.fit(X, y).dual_coef_, clone(model).set_params(tol=0).fit(X, y).dual_coef_
    )


def test_a_tolerance_that_cannot_be_met_is_reported(small_scale, monkeypatch):
    monkeypatch.setattr(rank, "_MOST_CENTERS", 50)
    X, y = ref.labelled_shapes(0, 600, k=12)
    model = ke.ShapeKernelRidge(alpha=0.01, gamma="scale")
    with pytest.warns(ConvergenceWarning, match="stopped at 50 centres.* Set n_centers"):
        model.fit(X, y)
    assert len(model.set_params(n_centers=70).fit(X, y).shapes_) == 70


def test_n_centers_is_a_limit_unless_tol_is_zero(small_scale):
    X, y = ref.labelled_shapes(0, 600, k=4)
    model = ke.ShapeKernelRidge(alpha=10.0, gamma=1.0, n_centers=120)
    assert len(model.fit(X, y).shapes_) < 120 == len(model.set_params(tol=0).fit(X, y).shapes_)


@pytest.mark.parametrize("sample_size", [20_000, 800])
def test_the_discriminant_is_as_good_and_as_sure_as_the_exact_one(
    small_scale, monkeypatch, sample_size
):
    monkeypatch.setattr(rank, "SAMPLE_SIZE", sample_size)
    X, y = ref.labelled_shapes(1, 5200, n_classes=4)
    model, exact = (ke.ShapeDiscriminant(tol=tol).fit(X[:1200], y[:1200]) for tol in (0.02, 0))
    assert len(model.shapes_) < 300
    assert len(model.held_out_indices_) == pytest.approx(min(1200, sample_size), abs=4)
    accuracy = model.score(X[1200:], y[1200:])
    assert accuracy > exact.score(X[1200:], y[1200:]) - 0.005
    assert abs(model.predict_proba(X[1200:]).max(axis=1).mean() - accuracy) < 0.03


def test_meaningless_labels_give_no_confidence_in_a_span(small_scale):
    X, y = ref.random_shapes(0, 1500, 4, 2, spread=0.1), np.arange(1000) % 2
    model = ke.ShapeDiscriminant().fit(X[:1000], y)
    assert len(model.shapes_) < 1000
    assert model.predict_proba(X[1000:]).max(axis=1).mean() < 0.54


def test_a_pass_keeps_its_digits_under_a_weak_ridge(monkeypatch):
    """The kernel values' own sums of products would lose the smallest directions."""
    monkeypatch.setattr(rank, "SAMPLE_SIZE", 300)
    X = ref.random_shapes(0, 1500, 3, 2, spread=0.3)
    y = ke.preshape(X)[:, 0, 0] ** 2 + ke.preshape(X)[:, 0, 1] ** 2
    y = np.sin(5 * y)
    model = ke.ShapeKernelRidge(alpha=1e-9, gamma=1.0, n_centers=100, tol=0).fit(X, y)
    assert np.std(model.predict(X) - y) < 1e-4


def test_leading_variances_meet_their_tolerance(small_scale):
    X, _ = ref.labelled_shapes(2, 1200, n_classes=3)
    model, exact = (ke.ShapeKernelPCA(4, tol=tol).fit(X) for tol in (0.05, 0))
    assert len(model.shapes_) < 400
    assert_allclose(model.eigenvalues_, exact.eigenvalues_, rtol=0.05)
    assert_allclose(model.explained_variance_ratio_, exact.explained_variance_ratio_, rtol=0.05)


def test_k_means_chooses_its_own_rank(small_scale):
    X, _ = ref.labelled_shapes(3, 900, n_classes=3, separation=0.3)
    model, exact = (ke.ShapeKernelKMeans(3, tol=tol).fit(X) for tol in (0.01, 0))
    assert len(model.shapes_) < len(X) / 3
    assert_array_equal(model.labels_, exact.labels_)


@pytest.mark.parametrize("tol", [-1, np.nan, np.inf, "auto"])
def test_a_bad_tolerance_is_named(tol):
    with pytest.raises((ValueError, TypeError), match="tol must be"):
        ke.ShapeKernelRidge(tol=tol).fit(*ref.labelled_shapes(0, 9))


def test_a_narrow_kernel_is_found_although_it_loses_at_a_low_rank(small_scale):
    """Many tight clusters, whose classes have nothing to do with their places."""
    rng = np.random.default_rng(0)
    cluster = rng.integers(60, size=900)
    X = ref.random_shapes(0, 60, 6, 2, spread=0.2)
    X = ke.preshape(X)[cluster] + 0.02 * rng.normal(size=(900, 6, 2))
    model = ke.ShapeDiscriminant().fit(X[:400], cluster[:400] % 2, groups=np.arange(400))
    assert model.gamma_ > 3 * ke.ShapeNystroem(1).fit(X[:400]).gamma_
    assert model.score(X[400:], cluster[400:] % 2) > 0.95


@pytest.mark.parametrize(("k", "large_effect"), [(30, 0.1), (30, 1), (300, 1)])
def test_a_faint_difference_is_not_lost_beside_large_variation(k, large_effect):
    rng = np.random.default_rng(0)
    factors = rng.uniform(-1, 1, (1600, 25))
    X = rng.normal(size=(k, 3)) + np.tensordot(factors, rng.normal(0, 0.015, (25, k, 3)), 1)
    X += rng.normal(0, 0.0003, X.shape)
    y = large_effect * factors[:, 0] + rng.normal(0, 0.5, len(X)) > 0
    X[:, 3, 0] += 0.002 * y
    tuned, weak = ke.ShapeDiscriminant(), ke.ShapeDiscriminant(gamma=10, alpha=5e-7)
    scores = [model.fit(X[:800], y[:800]).score(X[800:], y[800:]) for model in (tuned, weak)]
    assert scores[1] > 0.88
    assert scores[0] > scores[1] - 0.02
