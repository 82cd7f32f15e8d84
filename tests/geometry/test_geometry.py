"""Alignment, exp and log, geodesics and parallel transport."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp
from scipy.linalg import solve_sylvester

import kendall_ext as ke
from helpers.paths import DATA
from helpers.reference import distances, mirrored, random_shapes, reposed

LAYOUTS = [(5, 1), (3, 2), (8, 2), (3, 3), (4, 3), (40, 3), (7, 4), (4, 6), (20, 16)]
layouts = pytest.mark.parametrize(("k", "m"), LAYOUTS)
reflections = pytest.mark.parametrize("mirror", [False, True])


def lengths(V):
    return np.linalg.norm(V, axis=(-2, -1))


def gram(V):
    return np.einsum("ikm,jkm->ij", V, V)


@layouts
@reflections
def test_procrustes_is_the_least_squares_fit(k, m, mirror):
    X, Y = reposed(random_shapes(0, 22, k, m)).reshape(2, 11, k, m)
    fit = ke.procrustes(X, Y, allow_reflection=mirror, n_dim=m)
    d = np.diag(distances(X, Y, allow_reflection=mirror))
    rebuilt = fit.scale[:, None, None] * X @ fit.rotation + fit.translation[:, None]
    assert_allclose(fit.aligned, rebuilt, atol=1e-12)
    assert_allclose(fit.distance, d, atol=1e-12)
    left = lengths(fit.aligned - Y) / ke.centroid_size(Y, n_dim=m)
    assert_allclose(left, np.sin(np.minimum(d, np.pi / 2)), atol=1e-12)
    assert_allclose(fit.rotation @ fit.rotation.swapaxes(1, 2) - np.eye(m), 0, atol=1e-13)
    assert mirror or (np.linalg.det(fit.rotation) > 0).all()


def test_sizes_are_kept_on_request_and_may_be_extreme():
    x, y = random_shapes(1, 2, 6, 3)
    rigid = ke.procrustes(x, y, scale=False)
    assert rigid.scale == 1
    assert_allclose(ke.align(x, y, scale=False), rigid.aligned - y.mean(axis=0), atol=1e-14)
    fit = ke.procrustes(x * 1e-150, y * 1e150)
    assert_allclose(fit.aligned / 1e150, ke.procrustes(x, y).aligned, atol=1e-14)
    with pytest.raises(ValueError, match="beyond the range"):
        ke.procrustes(x * 1e-200, y * 1e200)


@layouts
@reflections
def test_exp_inverts_log_whose_length_is_the_distance(k, m, mirror):
    options = {"allow_reflection": mirror, "n_dim": m}
    X, Y = random_shapes(2, 18, k, m).reshape(2, 9, k, m)
    V = ke.log_map(X, Y, **options)
    assert_allclose(lengths(V), np.diag(distances(X, Y, allow_reflection=mirror)), atol=1e-12)
    assert_allclose(ke.exp_map(X, V, **options), ke.align(Y, X, **options), atol=1e-12)
    assert_allclose(X.swapaxes(1, 2) @ V, V.swapaxes(1, 2) @ X, atol=1e-12)


@given(st.integers(0, 10**6), st.integers(2, 4), st.integers(0, 14), st.integers(0, 17))
def test_laws_hold_for_close_and_thin_shapes_in_any_pose(seed, m, closeness, thinness):
    X = random_shapes(seed, 2, 7, m, 10.0**-closeness) * np.r_[1, [10.0**-thinness] * (m - 1)]
    x, y = reposed(X, seed)
    v = ke.log_map(x, y)
    assert abs(lengths(v) - ke.distance(x, y)) < 1e-13
    assert ke.distance(ke.exp_map(x, v), y) < 1e-12
    assert_allclose(ke.parallel_transport(v, x, y), -ke.log_map(y, x), atol=1e-11)


@pytest.mark.parametrize(
    ("k", "m", "thinness"), [(6, 1, 1), (7, 2, 1), (7, 3, 0), (4, 5, 1), (9, 5, 1e-8)]
)
def test_many_vectors_at_one_base_give_what_each_gives_alone(k, m, thinness):
    rng = np.random.default_rng(k)
    base = rng.normal(size=(k, m)) * np.r_[1, np.full(m - 1, thinness)]
    V = ke.log_map(base, base + 0.2 * rng.normal(size=(60, k, m)))
    V[:10] += 1e-11 * rng.normal(size=(10, 1, m))
    V[10:20] += 1e-11 * ke.preshape(base) @ rng.normal(size=(10, m, m))
    V[20] = 0
    assert_allclose(ke.exp_map(base, V), [ke.exp_map(base, v) for v in V], rtol=0, atol=2e-14)
    V[50, 0, 0] = np.nan
    with pytest.raises(ValueError, match="vector 50"):
        ke.exp_map(base, V)


def test_hard_pairs():
    pairs = json.loads((DATA / "hard_pairs.json").read_text())
    for pair in pairs:
        x, y = np.array([pair["x"]]), np.array([pair["y"]])
        v = ke.log_map(x, y)
        assert abs(lengths(v) - pair["riemannian"]) < 1e-13
        assert ke.distance(ke.exp_map(x, v), y) < 1e-12
        assert_allclose(lengths(ke.parallel_transport(v, x, y)), lengths(v), atol=1e-12)


def test_mirror_images_and_the_remotest_shapes():
    triangle = np.array([[1, 0], [-0.5, 0.75**0.5], [-0.5, -(0.75**0.5)]])
    line = np.array([[0.0], [1], [3]])
    for x, d in [(triangle, np.pi / 2), (line, np.pi)]:
        y = mirrored(x)
        assert_allclose(lengths(ke.log_map(x, y)), d)
        assert_allclose(ke.distance(ke.geodesic(x, y, 0.5), [x, y]), d / 2)
        assert lengths(ke.log_map(x, y, allow_reflection=True)) < 1e-15
    with pytest.raises(ValueError, match="No path"):
        ke.log_map([[0], [1]], [[1], [0]])


def test_exp_ignores_moving_resizing_and_turning():
    x, y = random_shapes(3, 2, 6, 3)
    v = ke.log_map(x, y)
    idle = ke.preshape(x) @ np.array([[1, 2, 0], [-2, 1, 1], [0, -1, 1]]) + [1, 2, 3]
    assert_allclose(ke.exp_map(x, v + idle), ke.exp_map(x, v), atol=1e-14)


def test_geodesic_has_constant_speed_and_pairs_its_arguments():
    X = random_shapes(4, 4, 6, 3)
    t = np.array([0, 0.3, 0.5, 1])
    path = ke.geodesic(X[0], X[1], t)
    d = ke.distance(X[0], X[1])
    assert_allclose(ke.distance(path, X[0]), t * d, atol=1e-14)
    assert_allclose(ke.distance(path, X[1]), (1 - t) * d, atol=1e-14)
    assert_array_equal(ke.geodesic(X[0], X[1], 0.3), path[1])
    assert_array_equal(ke.geodesic(X[0], X, t)[1], path[1])


def integrated_transport(v, x, y):
    """Solves V′ = −⟨c′,V⟩c + cA with SA + AS = Vᵀc′ − c′ᵀV and S = cᵀc."""
    z, u = ke.preshape(x), ke.log_map(x, y)
    d = lengths(u)

    def slope(t, flat):
        V = flat.reshape(z.shape)
        c, dc = np.cos(t) * z + np.sin(t) * u / d, np.cos(t) * u / d - np.sin(t) * z
        A = solve_sylvester(c.T @ c, c.T @ c, V.T @ dc - dc.T @ V)
        return (c @ A - np.sum(dc * V) * c).ravel()

    end = solve_ivp(slope, (0, d), v.ravel(), "DOP853", rtol=1e-13, atol=1e-14).y[:, -1]
    return end.reshape(z.shape) @ ke.procrustes(y, x).rotation.T


@pytest.mark.parametrize(("k", "m"), [(5, 1), (6, 2), (4, 3), (12, 3), (7, 4)])
@pytest.mark.parametrize("thinness", [1, 0.01])
def test_transport_solves_its_equation(k, m, thinness):
    x, y, w = random_shapes(5, 3, k, m)
    x[:, 1:] *= thinness
    v = ke.log_map(x, w)
    assert_allclose(ke.parallel_transport(v, x, y), integrated_transport(v, x, y), atol=1e-11)


def test_transport_has_the_planar_closed_form():
    x, y, w = random_shapes(6, 3, 7, 2)
    y = ke.align(y, x)
    v = ke.log_map(x, w)
    a, b, c = (p @ [1, 1j] for p in (ke.preshape(x), y, v))
    expected = c - np.vdot(b, c) / (1 + np.vdot(a, b)) * (a + b)
    assert_allclose(ke.parallel_transport(v, x, y) @ [1, 1j], expected, atol=1e-12)


@pytest.mark.parametrize(("k", "m"), LAYOUTS[:-1])
@reflections
def test_transport_keeps_inner_products(k, m, mirror):
    options = {"allow_reflection": mirror, "n_dim": m}
    x, y, *others = random_shapes(7, 42, k, m)
    V = ke.log_map(x, others, **options)
    moved = ke.parallel_transport(V, x, y, **options)
    assert_allclose(gram(moved), gram(V), atol=1e-11)
    assert_allclose(ke.parallel_transport(V[:2], [x, x], y, **options), moved[:2], atol=1e-12)
    assert_allclose(ke.parallel_transport(moved, y, x, **options), V, atol=1e-11)


def test_transport_at_collinear_shapes():
    x, y, *others = random_shapes(8, 6, 6, 3)
    line = ke.align(x * [1, 0, 0], y)
    V = ke.log_map(y, others)
    there = ke.parallel_transport(V, y, line)
    assert_allclose(gram(there), gram(V), atol=1e-7)
    almost = ke.geodesic(y, line, 1 - 1e-6)
    spin = ke.procrustes(line, y).rotation  # Any turn about the line fits equally well.
    assert_allclose(ke.parallel_transport(V, y, almost), there @ spin, atol=1e-5)
    W = ke.log_map(line, others)
    assert_allclose(gram(ke.parallel_transport(W, line, y * [0, 1, 0])), gram(W), atol=1e-9)


def test_bad_arguments_are_named():
    X = random_shapes(9, 5, 6, 3)
    broken = X.copy()
    broken[3, 1, 1] = np.nan
    for call, message in [
        (lambda: ke.align(X, X[:2]), "X has 5 specimens and target has 2"),
        (lambda: ke.log_map(X[0, :5], X), "base has 5 landmarks"),
        (lambda: ke.log_map(X[0], broken), "X: specimen 3 has NaN"),
        (lambda: ke.exp_map(X[0], broken), "V: vector 3"),
        (lambda: ke.parallel_transport(broken, X[0], X[1]), "V: vector 3"),
        (lambda: ke.geodesic(X, X, [0, 1]), "t has 2 values"),
        (lambda: ke.geodesic(X[0], X[1], np.nan), "t must be finite"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize("m", [2, 3, 6])
@pytest.mark.parametrize("change", [0, 1e-14, 1e-12, 1e-10])
def test_transport_to_the_same_shape_in_another_pose_only_turns_the_vector(m, change):
    rng = np.random.default_rng(m)
    x, other = rng.normal(size=(2, 50, m + 4, m))
    turns = np.linalg.qr(rng.normal(size=(50, m, m)))[0]
    turns[:, 0] *= np.linalg.det(turns)[:, None]
    V = ke.log_map(x, x + 0.2 * other)
    moved = ke.parallel_transport(V, x, (x + change * other) @ turns + 1000)
    np.testing.assert_allclose(moved, V @ turns, atol=1e-11 + 10 * change)
