"""The jobs for kernel methods. Peers are scikit-learn's, on the NumPy closed-form matrix."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.decomposition import KernelPCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_predict
from sklearn.svm import SVC, SVR, OneClassSVM

import baselines
import kendall_ext as ke
from harness import close
from suites.kernel_methods import numpy_discriminant, numpy_kmeans
from suites.kernels import mdtraj_distances
from suites.screening import numpy_impute
from sweep import numpy_geometry
from sweep.jobs import Job, Pair, Sample, on

PEER = "scikit-learn"


def mostly_equal(ours: np.ndarray, peer: np.ndarray) -> bool:
    return bool(np.mean(ours == peer) >= 0.9)


def _machines(s: Sample) -> Iterator[Job]:
    def gram(X: np.ndarray) -> np.ndarray:
        return baselines.gaussian_kernel(X, None)

    def fits(ours: Any, theirs: Any) -> Any:
        if isinstance(theirs, OneClassSVM):  # Ours takes its intercept from held-out scores.
            return on(
                s,
                lambda X: ours.fit(X).score_samples(X[:1]),
                lambda X: theirs.fit(K := gram(X)).score_samples(K[:1]),
            )
        return on(
            s, lambda X: ours.fit(X, s.y).intercept_, lambda X: theirs.fit(gram(X), s.y).intercept_
        )

    svc, matrix = SVC(C=10, kernel="precomputed"), s.kernel(s.n)
    for ours, theirs in [
        (ke.ShapeSVC(), svc),
        (ke.ShapeSVR(1.0, epsilon=0.1), SVR(kernel="precomputed")),
        (ke.ShapeOneClassSVM(), OneClassSVM(nu=0.1, kernel="precomputed")),
    ]:
        yield Job(f"`{type(ours).__name__}.fit`", PEER, matrix, fits(ours, theirs), close(0.02))

    def search(X: np.ndarray) -> float:
        squared = baselines.squared_distances(X)
        grid = GridSearchCV(svc, {"C": [0.1, 1, 10, 100, 1000]}, refit=False)
        factors = 4.0 ** np.arange(-3, 2) / squared.mean()
        return max(grid.fit(np.exp(-factor * squared), s.y).best_score_ for factor in factors)

    calls = on(s, lambda X: ke.ShapeSVCCV().fit(X, s.y).best_score_, search)
    yield Job("`ShapeSVCCV.fit`", PEER, matrix + 1500 * s.n**2, calls, close(0.051))

    def refits(X: np.ndarray) -> np.ndarray:
        return cross_val_predict(svc, gram(X), s.y, cv=LeaveOneOut())

    calls = on(s, lambda X: ke.leave_one_out(ke.ShapeSVC(), X, s.y), refits if s.n < 200 else None)
    yield Job("`leave_one_out`", PEER, matrix + 500 * s.n**2, calls, mostly_equal)

    size = min(s.n, 200)

    def predictions() -> Pair:
        train, y = s.X[:size], s.y[:size]
        ours, theirs = ke.ShapeSVC().fit(train, y), svc.fit(gram(train), y)
        support, weights, offset = train[theirs.support_], theirs.dual_coef_[0], theirs.intercept_
        return (
            partial(ours.predict, s.X),
            lambda: baselines.gaussian_kernel(s.X, support, s.gamma) @ weights + offset > 0,
        )

    yield Job("`ShapeSVC.predict`", "NumPy closed form", s.kernel(size), predictions, mostly_equal)

    def nearest(X: np.ndarray) -> np.ndarray:
        distances = mdtraj_distances if s.m == 3 else numpy_geometry.pairwise_distances
        return s.y[np.argpartition(distances(X[:size], X).T, 5)[:, :5]].sum(axis=1) > 2

    neighbors = ke.ShapeKNeighborsClassifier()
    calls = on(s, lambda X: neighbors.fit(X[:size], s.y[:size]).predict(X), nearest)
    cost = s.kernel(size) + s.n * size * (100 if s.m < 4 else 5000)
    name = "MDTraj" if s.m == 3 else "NumPy"
    yield Job("`ShapeKNeighborsClassifier`", name, cost, calls, mostly_equal)


def _kernel_methods(s: Sample) -> Iterator[Job]:
    def gram(X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
        return baselines.gaussian_kernel(X, Y, s.gamma)

    def ridge(X: np.ndarray) -> np.ndarray:
        model = ke.ShapeKernelRidge(alpha=1.0, gamma=s.gamma, fit_intercept=False)
        return model.fit(X, s.y).dual_coef_.ravel()

    matrix = s.kernel(s.n)
    calls = on(s, ridge, lambda X: KernelRidge(kernel="precomputed").fit(gram(X), s.y).dual_coef_)
    yield Job("`ShapeKernelRidge.fit`", PEER, matrix, calls)
    calls = on(
        s,
        lambda X: ke.ShapeDiscriminant().fit(X, s.y).predict(X[:20]),
        lambda X: numpy_discriminant(X, s.y, X[:20]),
    )
    yield Job("`ShapeDiscriminant.fit`", "`eigh` + LDA", matrix + s.n**3 / 2, calls, close(1))
    calls = on(
        s,
        lambda X: ke.ShapeKernelPCA(3, gamma=s.gamma).fit(X).eigenvalues_,
        lambda X: KernelPCA(3, kernel="precomputed").fit(gram(X)).eigenvalues_,
    )
    yield Job("`ShapeKernelPCA.fit`", PEER, matrix, calls)
    calls = on(
        s,
        lambda X: ke.ShapeKernelKMeans(3, gamma=s.gamma).fit(X).inertia_,
        lambda X: numpy_kmeans(X, 3, s.gamma),
    )
    yield Job("`ShapeKernelKMeans.fit`", "NumPy", matrix, calls, lambda a, b: a < 1.05 * b)

    count = min(s.n, 100)

    def features(X: np.ndarray, centers: np.ndarray | None = None) -> np.ndarray:
        centers = X[:count] if centers is None else centers
        values, vectors = np.linalg.eigh(gram(centers))
        return gram(X, centers) @ (vectors / np.sqrt(np.maximum(values, 1e-12)))

    def similar_norms(ours: np.ndarray, peer: np.ndarray) -> bool:
        return abs(np.linalg.norm(ours) / np.linalg.norm(peer) - 1) < 0.05

    calls = on(s, lambda X: ke.ShapeNystroem(count, gamma=s.gamma).fit_transform(X), features)
    yield Job("`ShapeNystroem`", "NumPy", s.kernel(count), calls, similar_norms)

    def low_rank() -> Pair:
        model = ke.ShapeKernelRidge(alpha=1.0, gamma=s.gamma, n_centers=count)
        centers = model.fit(s.X, s.y).shapes_

        def linear() -> np.ndarray:
            table = features(s.X, centers)
            return Ridge().fit(table, s.y).predict(table[:20])

        return lambda: model.fit(s.X, s.y).predict(s.X[:20]), linear

    yield Job("`ShapeKernelRidge`, `n_centers`", PEER, s.kernel(count), low_rank, close(1e-3))


def _screening(s: Sample) -> Iterator[Job]:
    def imputations() -> Pair:
        imputer, gappy = ke.LandmarkImputer(method="spline").fit(s.X), s.X.copy()
        gappy[np.arange(s.n), np.arange(s.n) % s.k] = np.nan
        return (
            partial(imputer.transform, gappy),
            partial(numpy_impute, imputer.mean_, gappy) if s.m == 3 else None,
        )

    if s.k > s.m + 2:
        yield Job("`LandmarkImputer`", "NumPy", 3 * s.one_pass, imputations, close(1e-6))
    yield Job("`check_landmarks`", "", 10 * s.alignment, on(s, ke.check_landmarks, None))


def jobs(sample: Sample) -> Iterator[Job]:
    for part in (_machines, _kernel_methods, _screening):
        yield from part(sample)
