import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA, KernelPCA

import kendall_ext as ke
from helpers import reference as ref
from helpers.estimator_contract import scikit_learn_checks


@pytest.mark.parametrize("solver", ["dense", "truncated"])
@pytest.mark.parametrize("m", [2, 3])
def test_it_is_scikit_learns_kernel_pca_on_the_invariants(solver, m):
    X = ref.random_shapes(0, 100, 6, m, spread=0.3)
    rho = ref.invariants(X)
    model = ke.ShapeKernelPCA(5, gamma=4.0, eigen_solver=solver)
    peer = KernelPCA(5, kernel="rbf", gamma=4.0, eigen_solver="dense")
    assert_allclose(model.fit_transform(X[:80]), peer.fit_transform(rho[:80]), atol=1e-9)
    assert_allclose(model.transform(X[80:]), peer.transform(rho[80:]), atol=1e-9)
    assert_allclose(model.eigenvalues_, peer.eigenvalues_)


@pytest.mark.parametrize("solver", ["dense", "truncated"])
def test_the_linear_kernel_gives_pca_and_zeros_past_its_rank(solver):
    X = ref.random_shapes(1, 50, 3, 2)  # Triangles lie on a sphere in three dimensions.
    model = ke.ShapeKernelPCA(5, kernel="linear", eigen_solver=solver).fit(X)
    peer = PCA(3).fit(ref.invariants(X) / np.sqrt(model.kernel_divisor_))
    assert_allclose(model.explained_variance_, [*peer.explained_variance_, 0, 0])
    assert_allclose(model.explained_variance_ratio_, [*peer.explained_variance_ratio_, 0, 0])
    assert not model.transform(X)[:, 3:].any()


def test_all_components_keep_the_kernels_distances():
    X = ref.random_shapes(2, 90, 6, 3, spread=0.3)
    model = ke.ShapeKernelPCA().fit(X)
    scores = model.transform(X)
    assert scores.shape == (90, 89)
    squared = np.square(scores[:, None] - scores).sum(axis=2)
    assert_allclose(squared, 2 - 2 * ref.kernel_matrix(X, X, gamma=model.gamma_), atol=1e-10)


@pytest.mark.parametrize("kernel", ["gaussian", "laplacian", "polynomial"])
@pytest.mark.parametrize("allow_reflection", [False, True])
def test_reconstructions_near_the_shapes_as_components_are_added(kernel, allow_reflection):
    X = ref.reposed(ref.random_shapes(3, 60, 6, 3, spread=0.2))
    if allow_reflection:
        X[::2] = ref.mirrored(X[::2])
    errors = []
    for count in (1, 3, 6, 11, 30, None):
        model = ke.ShapeKernelPCA(count, kernel=kernel, allow_reflection=allow_reflection).fit(X)
        back = model.inverse_transform(model.transform(X))
        errors.append(ke.distance(back, X, allow_reflection=allow_reflection).mean())
    assert_allclose(ke.centroid_size(back), 1)
    assert (np.diff(errors) < 0).all()
    assert errors[-1] < 1e-8


def test_new_shapes_are_reconstructed_too():
    X = ref.reposed(ref.random_shapes(4, 400, 5, 2, spread=0.1))
    errors = [ke.distance(X[300:], ke.frechet_mean(X)).mean()]
    for count in (3, 20, 150):
        model = ke.ShapeKernelPCA(count).fit(X[:300])
        errors.append(
            ke.distance(model.inverse_transform(model.transform(X[300:])), X[300:]).mean()
        )
    assert (np.diff(errors) < 0).all()
    assert errors[-1] < 0.15 * errors[0]


def test_reconstructions_have_their_size_when_size_counts():
    X = ref.reposed(ref.random_shapes(5, 30, 5, 3, spread=0.2))
    model = ke.ShapeKernelPCA(size_weight=0.1)
    scores = model.fit_transform(X)
    assert_allclose(ke.centroid_size(model.inverse_transform(scores)), ke.centroid_size(X))
    assert model.inverse_transform(scores[0]).shape == (5, 3)


def test_bad_input_is_named():
    X = ref.random_shapes(0, 10, 5, 2)
    model = ke.ShapeKernelPCA(2).fit(X)
    with pytest.raises(ValueError, match=r"scores of shape \(n, 2\)"):
        model.inverse_transform(np.zeros((4, 3)))
    with pytest.raises(ValueError, match="row 1"):
        model.inverse_transform([[0, 0], [np.nan, 0]])
    with pytest.raises(ValueError, match="needs n_components"):
        ke.ShapeKernelPCA(eigen_solver="truncated").fit(X)
    with pytest.raises(ValueError, match="do not vary"):
        ke.ShapeKernelPCA(2, gamma=1.0).fit(X[[0] * 200])


@pytest.mark.parametrize(
    "name", ["ShapeKernelPCA", "ShapeKernelKMeans", "ShapeKernelRidge", "ShapeDiscriminant"]
)
def test_a_matrix_too_large_for_memory_is_refused(name):
    X = np.broadcast_to(np.eye(3, 2), (2_000_000, 3, 2))
    with pytest.raises(ValueError, match=f"exact {name} of 2000000 shapes.* GB of memory"):
        getattr(ke, name)(tol=0).fit(X, np.arange(len(X)) % 2)


@pytest.mark.parametrize(("estimator", "check"), scikit_learn_checks(ke.ShapeKernelPCA(2)))
def test_scikit_learn_contract(estimator, check):
    check(estimator)
