"""Tangent and exact principal geodesic analysis."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

import kendall_ext as ke
from helpers.estimator_contract import scikit_learn_checks
from helpers.reference import random_shapes, reposed

methods = pytest.mark.parametrize("method", ["tangent", "exact"])


def assert_orthonormal_and_horizontal(model):
    flat = model.components_.reshape(model.n_components_, -1)
    assert_allclose(flat @ flat.T, np.eye(len(flat)), atol=1e-10)
    short = 0.01 * model.components_
    reached = ke.exp_map(model.mean_, short, n_dim=model.n_dim_)
    assert_allclose(ke.log_map(model.mean_, reached, n_dim=model.n_dim_), short, atol=1e-11)


@pytest.mark.parametrize(
    ("n", "k", "m", "count", "expected"),
    [
        (40, 5, 1, None, 3),
        (40, 6, 2, None, 8),
        (9, 30, 3, None, 8),
        (30, 3, 4, None, 2),
        (300, 50, 3, 4, 4),
        (70, 200, 4, None, 69),
    ],
)
def test_tangent_pga_is_pca_of_the_logarithms(n, k, m, count, expected):
    X = reposed(random_shapes(0, n, k, m, 0.2))
    model = ke.PGA(count)
    scores = model.fit_transform(X)
    U, s, _ = np.linalg.svd(ke.log_map(ke.frechet_mean(X), X).reshape(n, -1), full_matrices=False)
    reference = (U * s)[:, :expected]
    reference *= np.sign(reference[np.abs(reference).argmax(axis=0), range(expected)])
    assert_allclose(scores, reference, atol=1e-9)
    assert_allclose(model.transform(X), scores, atol=1e-13)
    assert_allclose(model.explained_variance_, s[:expected] ** 2 / (n - 1))
    assert_allclose(model.explained_variance_ratio_, s[:expected] ** 2 / np.sum(s**2))
    assert_orthonormal_and_horizontal(model)


@methods
@pytest.mark.parametrize("m", [1, 2, 3, 4])
def test_all_components_rebuild_the_shapes_in_any_pose(method, m):
    X = random_shapes(1, 25, 6, m, 0.3)
    model = ke.PGA(method=method)
    scores = model.fit_transform(X)
    assert ke.distance(model.inverse_transform(scores), X).max() < 1e-10
    assert_allclose(model.explained_variance_ratio_.sum(), 1)
    assert_allclose(model.transform(reposed(X)), scores, atol=1e-11)
    assert_allclose(ke.PGA(method=method).fit_transform(reposed(X)), scores, atol=1e-7)
    assert_orthonormal_and_horizontal(model)


@methods
@pytest.mark.parametrize("k", [4, 20])
def test_shapes_on_one_geodesic_have_one_mode(method, k):
    X = ke.geodesic(*random_shapes(2, 2, k, 3, 0.5), np.linspace(0, 1, 15))
    model = ke.PGA(4, method=method).fit(reposed(X))
    assert_allclose(model.explained_variance_ratio_, [1, 0, 0, 0], atol=1e-12)
    assert_orthonormal_and_horizontal(model)


def exact_objective(mean, directions, X):
    """The summed squared distance from the mean of the nearest points, by a general optimiser."""

    def points(t):
        return ke.exp_map(mean, np.tensordot(t.reshape(len(X), -1), directions, 1))

    def loss(t):
        t = t.reshape(len(X), -1)
        steps = 1e-5 * np.eye(t.shape[1])
        change = [
            ke.distance(points(t + h), X) ** 2 - ke.distance(points(t - h), X) ** 2 for h in steps
        ]
        return np.sum(ke.distance(points(t), X) ** 2), np.transpose(change).ravel() / 2e-5

    start = np.einsum("nkm,ckm->nc", ke.log_map(mean, X), directions).ravel()
    nearest = minimize(loss, start, jac=True, method="BFGS", options={"gtol": 1e-9}).x
    return np.sum(ke.distance(points(nearest), mean) ** 2)


@pytest.mark.parametrize(("m", "spread"), [(2, 0.7), (3, 0.35), (4, 0.25)])
def test_exact_pga_maximises_its_objective(m, spread):
    X = random_shapes(3, 15, 6, m, spread)
    exact, tangent = ke.PGA(2, method="exact").fit(X), ke.PGA(2).fit(X)
    mean, rng = exact.mean_, np.random.default_rng(0)
    reached = 14 * np.cumsum(exact.explained_variance_)
    assert reached[0] > exact_objective(mean, tangent.components_[:1], X) + 1e-5
    for count in (1, 2):
        directions = exact.components_[:count]
        assert_allclose(exact_objective(mean, directions, X), reached[count - 1], rtol=1e-6)
        nudge = ke.log_map(mean, rng.normal(size=mean.shape))
        nudge -= np.tensordot(np.tensordot(directions, nudge), directions, 1)
        for sign in (-0.004, 0.004):
            moved = directions[-1] + sign * nudge
            moved = np.array([*directions[:-1], moved / np.linalg.norm(moved)])
            assert exact_objective(mean, moved, X) < reached[count - 1]


@pytest.mark.parametrize("m", [3, 4])
def test_exact_pga_finds_the_nearest_points_of_remote_shapes(m):
    """Here the objective has jumps, and a shape can have several locally nearest points."""
    X = random_shapes(3, 15, 6, m, 0.7)

    def search(model):
        line = model.inverse_transform(np.linspace(-np.pi / 2, np.pi / 2, 2001)[:, None])
        return line[ke.pairwise_distances(X, line).argmin(axis=1)]

    exact = ke.PGA(1, method="exact").fit(X)
    nearest = exact.inverse_transform(exact.transform(X))
    assert (ke.distance(X, nearest) < ke.distance(X, search(exact)) + 1e-9).all()
    reached = np.sum(ke.distance(nearest, exact.mean_) ** 2)
    assert_allclose(14 * exact.explained_variance_, reached)
    assert reached > 1.05 * np.sum(ke.distance(search(ke.PGA(1).fit(X)), exact.mean_) ** 2)


def test_the_two_forms_agree_on_close_shapes():
    X = random_shapes(4, 30, 6, 3, 1e-4)
    assert_allclose(
        ke.PGA(3, method="exact").fit_transform(X), ke.PGA(3).fit_transform(X), atol=1e-9
    )


def test_bad_requests_are_refused():
    X = random_shapes(5, 5, 6, 3)
    with pytest.raises(ValueError, match="n_components must be from 1 to 4"):
        ke.PGA(5).fit(X)
    with pytest.raises(ValueError, match="do not vary"):
        ke.PGA().fit(reposed(X[[0, 0, 0]]))
    with pytest.raises(ValueError, match=r"shape \(n, 2\)"):
        ke.PGA(2).fit(X).inverse_transform(np.zeros((4, 3)))


@pytest.mark.parametrize(
    ("estimator", "check"), scikit_learn_checks(ke.PGA(), ke.PGA(method="exact"))
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("scales", [[5, 3, 2, 1.5], [4, 4, 4, 2], [1, 1, 1, 1]], ids=str)
def test_few_components_of_a_large_sample_equal_a_full_decomposition(scales):
    """Opposite pairs along orthogonal directions have exactly the given eigenvalues."""
    base = random_shapes(0, 1, 240, 2)[0]
    spread = ke.log_map(base, base + 1e-3 * random_shapes(1, 440, 240, 2)).reshape(440, -1)
    directions = np.linalg.qr(spread.T)[0].T.reshape(440, 240, 2)
    lengths = 0.02 * np.r_[scales, np.linspace(1, 0.1, 436)]
    V = lengths[:, None, None] * directions
    model = ke.PGA(4).fit(ke.exp_map(base, np.concatenate([V, -V])))
    np.testing.assert_allclose(model.explained_variance_, 2 * lengths[:4] ** 2 / 879, rtol=1e-9)
