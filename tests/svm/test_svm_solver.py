"""The solver against the KKT conditions and LIBSVM, on kernel matrices from explicit ρ."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC, SVR, OneClassSVM

import kendall_ext as ke
from helpers import reference as ref


def gram(model, X):
    if model.gamma_ is not None:
        return ref.kernel_matrix(X, X, model.kernel, model.gamma_, size_weight=model.size_weight)
    K = ref.kernel_matrix(X, X, model.kernel)
    return K / (np.diag(K).mean() - K.mean())


def dense(model, n):
    beta = np.zeros(n)
    beta[model.support_] = model.dual_coef_[0]
    return beta


def kkt_gap(K, beta, target, lower, upper, epsilon=0.0):
    """The most violating pair's gap for: maximise targetᵀβ − ε‖β‖₁ − ½βᵀKβ within the bounds."""
    assert (beta >= lower * (1 + 1e-15)).all()
    assert (beta <= upper * (1 + 1e-15)).all()
    gradient = target - K @ beta
    rising = (gradient - epsilon * np.where(beta >= 0, 1, -1))[beta < upper * (1 - 1e-15)]
    falling = (gradient - epsilon * np.where(beta > 0, 1, -1))[beta > lower * (1 - 1e-15)]
    return rising.max(initial=-np.inf) - falling.min(initial=np.inf)


def check_against_libsvm(model, peer, X, y, weights, target, lower, upper, epsilon=0.0):
    n = len(X)
    model.fit(X, y, sample_weight=weights)
    K = gram(model, X)
    peer.fit(K, y, sample_weight=weights)
    ours, theirs = dense(model, n), dense(peer, n)
    noise = 1e-13 * np.abs(ours).sum() * K.max()
    gap = kkt_gap(K, ours, target, lower, upper, epsilon)
    assert gap < model.tol + noise
    assert max(gap, 0) == pytest.approx(np.max(model.gap_), abs=1e-10 + noise)
    assert ours.sum() == pytest.approx(theirs.sum(), abs=1e-11 * np.abs(ours).sum())

    def objective(beta):
        return target @ beta - epsilon * np.abs(beta).sum() - beta @ K @ beta / 2

    # LIBSVM keeps its kernel in float32, which limits how well it can be matched.
    slack = 1e-5 + 2e-7 * K.max() * np.linalg.norm(theirs)
    assert objective(ours) >= objective(theirs) - 1e-8 * abs(objective(theirs)) - 1e-9
    assert objective(ours) <= objective(theirs) + slack * np.abs(ours).sum()
    method = "predict" if isinstance(peer, SVR) else "decision_function"
    if isinstance(peer, OneClassSVM):  # Our boundary comes from held-out scores.
        method = "score_samples"
    assert_allclose(getattr(model, method)(X), getattr(peer, method)(K), rtol=0, atol=slack)


def problem(name):
    n = 2200 if name.startswith("large") else 240
    X, y = ref.labelled_shapes(1, n)
    weights = np.ones(n)
    if name == "conflicting duplicates":
        X[120:], y[120:] = X[:120], np.where(np.arange(120) % 3, y[:120], 1 - y[:120])
    if name == "unequal classes":
        y = (np.arange(n) < 5).astype(int)
    if name == "class of one":
        y = (np.arange(n) == 17).astype(int)
    if "weighted" in name:
        weights = np.random.default_rng(0).uniform(0.1, 3, n)
    return X, y, weights


CASES = [
    ("plain", {}),
    ("weighted", {"size_weight": 0.01}),
    ("conflicting duplicates", {}),
    ("conflicting duplicates", {"kernel": "laplacian"}),
    ("unequal classes", {}),
    ("class of one", {}),
    ("plain", {"gamma": 1e-2}),
    ("plain", {"gamma": 1e9}),
    ("plain", {"kernel": "linear"}),
    ("plain", {"kernel": "polynomial"}),
    ("plain", {"cache_size": 1e-3}),
    ("large weighted", {}),
    ("large", {"cache_size": 0.5}),
]


@pytest.mark.parametrize(
    ("name", "options"),
    [*CASES, ("plain", {"C": 1e-6}), ("plain", {"C": 1e9}), ("plain", {"C": 5e3, "gamma": 1.0})],
    ids=str,
)
def test_classifier(name, options):
    X, y, weights = problem(name)
    model = ke.ShapeSVC(tol=1e-7, **options)
    peer = SVC(C=model.C, kernel="precomputed", tol=1e-7)
    target, bound = 2.0 * y - 1, model.C * weights
    check_against_libsvm(model, peer, X, y, weights, target, bound * (y - 1), bound * y)


@pytest.mark.parametrize(
    ("name", "options"),
    [*CASES, ("plain", {"C": 1e-6}), ("plain", {"C": 1e6}), ("plain", {"epsilon": 0.0})],
    ids=str,
)
def test_regression(name, options):
    X, y, weights = problem(name)
    target = y + np.random.default_rng(2).normal(0, 0.1, len(y))
    model = ke.ShapeSVR(**{"C": 1.0, "epsilon": 0.1, "tol": 1e-7, **options})
    peer = SVR(C=model.C, epsilon=model.epsilon, kernel="precomputed", tol=1e-7)
    bound = model.C * weights
    check_against_libsvm(model, peer, X, target, weights, target, -bound, bound, model.epsilon)


@pytest.mark.parametrize(
    ("name", "options"), [*CASES, ("plain", {"nu": 1e-3}), ("plain", {"nu": 0.95})], ids=str
)
def test_one_class(name, options):
    X, _, weights = problem(name)
    model = ke.ShapeOneClassSVM(tol=1e-7, **options)
    peer = OneClassSVM(nu=model.nu, kernel="precomputed", tol=1e-7)
    zeros = np.zeros(len(X))
    check_against_libsvm(model, peer, X, None, weights, zeros, zeros, weights)


@given(
    st.integers(0, 9999), st.integers(2, 400), st.integers(-3, 6), st.integers(-3, 5), st.booleans()
)
def test_any_problem_ends_within_the_tolerance(seed, n, log_c, log_gamma, duplicates):
    X, y = ref.labelled_shapes(seed, n, k=4, m=2)
    if duplicates:
        X = X[np.arange(n) // 3]
    model = ke.ShapeSVC(C=10.0**log_c, gamma=10.0**log_gamma).fit(X, y)
    beta = dense(model, n)
    assert kkt_gap(gram(model, X), beta, 2.0 * y - 1, model.C * (y - 1), model.C * y) < 1.01e-3
    assert abs(beta.sum()) < 1e-11 * np.abs(beta).sum()


@pytest.mark.parametrize(
    ("model", "n_classes"),
    [(ke.ShapeSVC(), 2), (ke.ShapeSVC(), 3), (ke.ShapeSVR(), 2), (ke.ShapeOneClassSVM(), 2)],
    ids=str,
)
def test_threads_and_cache_change_no_bit(model, n_classes):
    X, y = ref.labelled_shapes(0, 3300, n_classes)
    results = []
    for n_jobs, cache_size in [(1, 1024), (2, 1024), (5, 3)]:
        model.set_params(n_jobs=n_jobs, cache_size=cache_size).fit(X, y)
        decide = getattr(model, "decision_function", model.predict)
        results.append([model.dual_coef_, model.intercept_, model.n_iter_, decide(X[:99])])
    for result in results[1:]:
        for value, expected in zip(result, results[0], strict=True):
            assert_array_equal(value, expected)


def test_an_exhausted_budget_warns_and_reports_the_gap():
    X, y = ref.labelled_shapes(0, 200)
    with pytest.warns(ConvergenceWarning, match="KKT gap"):
        model = ke.ShapeSVC(max_iter=7).fit(X, y)
    assert_array_equal(model.n_iter_, [7])
    gap = kkt_gap(gram(model, X), dense(model, 200), 2.0 * y - 1, 10 * (y - 1), 10 * y)
    assert model.gap_[0] == pytest.approx(gap)


@pytest.mark.parametrize("options", [{"tol": 1e-300}, {"C": 1e30}], ids=str)
def test_a_tolerance_below_rounding_ends_with_a_warning(options):
    X, y, _ = problem("conflicting duplicates")
    with pytest.warns(ConvergenceWarning):
        model = ke.ShapeSVC(**options).fit(X, y)
    assert model.n_iter_[0] < 1_000_000
    assert np.isfinite(model.decision_function(X)).all()
