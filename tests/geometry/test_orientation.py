"""orientation_weight and up, from the tile to the estimators."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import special_ortho_group
from sklearn.svm import SVC

import kendall_ext as ke
from helpers import reference as ref
from helpers.estimators import ESTIMATORS, METHODS, example

KERNEL_ESTIMATORS = [kind for kind in ESTIMATORS if "size_weight" in example(kind).get_params()]


def upright_and_upside_down(seed, n, m=2):
    """One shape with noise, turned over in every second specimen."""
    random = np.random.default_rng(seed)
    X = np.random.default_rng(0).normal(size=(7, m)) + 0.1 * random.normal(size=(n, 7, m))
    y = np.arange(n) % 2
    X[y == 1, :, :2] *= -1
    return X, y


@given(
    seed=st.integers(0, 999),
    k=st.integers(3, 70),
    m=st.integers(1, 5),
    weight=st.sampled_from([0.01, 1.0, 300.0]),
    kernel=st.sampled_from(["gaussian", "laplacian"]),
    flags=st.tuples(st.booleans(), st.booleans()),
)
def test_the_kernel_is_that_of_the_explicit_vectors(seed, k, m, weight, kernel, flags):
    k = min(k, 9) if m > 2 else k  # The reference lists all minors.
    X, Y = (ref.reposed(ref.random_shapes(seed + i, 11, k, m), seed) for i in (0, 1))
    options = {"orientation_weight": weight, "size_weight": 0.2, "allow_reflection": flags[0]}
    options["up"] = seed % m if flags[1] else None
    expected = ref.kernel_matrix(X, Y, kernel, 1 / (1 + weight), **options)
    found = ke.kernel_matrix(X, Y, kernel, 1 / (1 + weight), **options)
    assert_allclose(found, expected, rtol=0, atol=1e-11)


@pytest.mark.parametrize("up", [None, 1])
def test_many_landmarks_in_three_dimensions(up):
    X = ref.reposed(ref.random_shapes(0, 9, 300, 3))
    Z = ref.helmert_preshapes(X)[..., slice(None) if up is None else [up]]
    apart = np.square(Z[:, None] - Z[None]).sum(axis=(2, 3))
    expected = ke.kernel_matrix(X, gamma=1.0) * np.exp(-0.5 * apart)
    found = ke.kernel_matrix(X, gamma=1.0, orientation_weight=0.5, up=up)
    assert_allclose(found, expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("up", [None, 0, 2])
@pytest.mark.parametrize("weight", [0.1, 1e4])
def test_nearly_equal_poses_lose_no_digits(weight, up):
    X = ref.random_shapes(0, 1, 8, 3) + 1e-8 * np.random.default_rng(1).normal(size=(20, 8, 3))
    options = {"orientation_weight": weight, "up": up}
    gamma = 1 / np.sqrt(ref.squared_distances(X, X, **options).mean())
    expected = ref.kernel_matrix(X, X, "laplacian", gamma, **options)
    assert_allclose(ke.kernel_matrix(X, kernel="laplacian", **options), expected, atol=1e-6)


def test_with_up_only_tilt_counts():
    X = ref.random_shapes(0, 12, 6, 3)
    turn = np.eye(3)
    turn[::2, ::2] = special_ortho_group.rvs(2, random_state=0)
    options = {"gamma": 1.0, "orientation_weight": 1.0}
    assert_allclose(np.diag(ke.kernel_matrix(X, 3 * X @ turn + 1, up=1, **options)), 1)
    assert np.diag(ke.kernel_matrix(X, X @ turn, **options)).max() < 0.99
    assert np.diag(ke.kernel_matrix(X, X @ turn, up=0, **options)).max() < 0.99
    either_hand = ke.kernel_matrix(X, X * [-1, 1, 1], up=1, allow_reflection=True, **options)
    assert_allclose(np.diag(either_hand), 1)


@pytest.mark.parametrize("up", [None, 1])
def test_the_kernel_is_positive_definite(up):
    X = ref.reposed(ref.random_shapes(0, 80, 5, 3))
    assert np.linalg.eigvalsh(ke.kernel_matrix(X, orientation_weight=0.3, up=up))[0] > -1e-12


def test_up_alone_changes_no_bit():
    X = ref.reposed(ref.random_shapes(0, 20, 6, 3))
    assert_array_equal(ke.kernel_matrix(X, up=1), ke.kernel_matrix(X))


@pytest.mark.parametrize("m", [2, 3])
@pytest.mark.parametrize("kind", [ke.ShapeSVC, ke.ShapeDiscriminant])
def test_a_classifier_tells_up_from_down(kind, m):
    (X, y), (new, truth) = upright_and_upside_down(1, 60, m), upright_and_upside_down(2, 200, m)
    assert kind().fit(X, y).score(new, truth) < 0.65
    assert kind(orientation_weight=0.1, up=1).fit(X, y).score(new, truth) == 1


def test_the_svm_solves_the_problem_of_the_oriented_kernel():
    X, y = ref.labelled_shapes(0, 120)
    options = {"gamma": 2.0, "orientation_weight": 0.05, "up": 2}
    K = ref.kernel_matrix(X, X, **options)
    expected = SVC(kernel="precomputed", C=10, tol=1e-9).fit(K, y).decision_function(K)
    found = ke.ShapeSVC(C=10, tol=1e-9, **options).fit(X, y).decision_function(X)
    assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("kind", KERNEL_ESTIMATORS, ids=lambda kind: kind.__name__)
def test_every_kernel_estimator_keeps_its_orientation_in_a_file(kind, tmp_path):
    X, y = upright_and_upside_down(1, 40)
    model = example(kind).set_params(orientation_weight=0.5, up=1).fit(X, y)
    ke.save(model, tmp_path / "m.kem")
    loaded = ke.load(tmp_path / "m.kem")
    methods = [name for name in METHODS if hasattr(model, name)]
    for name in methods:
        assert_array_equal(getattr(loaded, name)(X), getattr(model, name)(X))
    assert any(
        not np.allclose(getattr(model, name)(-X), getattr(model, name)(X)) for name in methods
    )


@pytest.mark.parametrize(("m", "up"), [(2, None), (2, 1), (3, None), (3, 1)])
def test_shapes_that_a_model_gives_lie_as_its_specimens_do(m, up):
    X, y = upright_and_upside_down(1, 40, m)
    heights = ke.preshape(X)[..., 1]
    clusters = ke.ShapeKernelKMeans(2, orientation_weight=1, up=up, random_state=0).fit(X)
    assert_allclose(clusters.cluster_centers_[clusters.labels_][..., 1], heights, atol=0.15)
    model = ke.ShapeDiscriminant(orientation_weight=1, up=up).fit(X, y)
    assert_allclose(model.inverse_transform(model.transform(X))[..., 1], heights, atol=0.15)


def test_mmd_sees_orientation_and_the_tests_of_means_refuse_it():
    X, y = upright_and_upside_down(1, 40)
    samples = X[y == 0], X[y == 1]
    assert ke.two_sample_test(*samples, "mmd", 199, 0).pvalue > 0.05
    assert ke.two_sample_test(*samples, "mmd", 199, 0, orientation_weight=1).pvalue == 1 / 200
    with pytest.raises(ValueError, match="orientation_weight apply to the mmd test only"):
        ke.two_sample_test(*samples, orientation_weight=1)


@pytest.mark.parametrize("options", [{}, {"scale": False}, {"allow_reflection": True}], ids=str)
@pytest.mark.parametrize("spread", [0.02, 0.7], ids=["skulls", "poses"])
@pytest.mark.parametrize("m", [2, 3])
def test_superimposed_shapes_have_no_orientation_to_weigh(m, spread, options):
    X, y = ref.labelled_shapes(0, 40, m=m, spread=spread)
    aligned = ke.GPA(**options).fit_transform(X).round(6)
    ke.ShapeSVC(orientation_weight=1).fit(aligned + 0.001 * ke.preshape(X), y)
    with pytest.raises(ValueError, match=r"orientation_weight=1 would add nothing.*without GPA"):
        ke.ShapeSVC(orientation_weight=1).fit(aligned, y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"orientation_weight": -1}, "orientation_weight must"),
        ({"orientation_weight": np.nan}, "orientation_weight must"),
        ({"orientation_weight": 1, "kernel": "linear"}, "orientation_weight applies only"),
        ({"orientation_weight": 1, "up": 2}, "up=2 is no axis of shapes in 2 dimensions"),
        ({"up": -1}, "up must be an integer from 0"),
        ({"up": "y"}, "up must be an integer"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        ke.kernel_matrix(ref.random_shapes(0, 5, 4, 2), **options)
