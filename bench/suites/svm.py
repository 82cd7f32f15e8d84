"""Fitting, predicting, leave-one-out and tuning with support vector machines."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC, SVR, OneClassSVM
from sklearnex.svm import SVC as OneDalSVC

import baselines
import kendall_ext as ke
from harness import Bench, close, duration

C = 10.0


def libsvm_on_closed_form(X: np.ndarray, y: np.ndarray, gamma: float, penalty: float = C) -> SVC:
    K = baselines.gaussian_kernel(X, None, gamma)
    return SVC(C=penalty, kernel="precomputed", cache_size=1024).fit(K, y)


def rbf_svm(solver: type, features: np.ndarray, y: np.ndarray, gamma: float | None = None) -> SVC:
    """Without gamma it is 1/mean squared distance, the rule that ours follows."""
    gamma = gamma or 1 / (2 * features.var(axis=0).sum())
    return solver(C=C, gamma=gamma, cache_size=1024).fit(features, y)


def same_solution(ours: ke.ShapeSVC, peer: SVC) -> bool:
    """Both met their tolerance on the same problem: Σα and the intercept agree."""
    total = np.abs(ours.dual_coef_).sum() / np.abs(peer.dual_coef_).sum()
    return abs(total - 1) < 2e-3 and close(0.03)(ours.intercept_, peer.intercept_)


def similar_accuracy(
    X: np.ndarray, tangent: np.ndarray, y: np.ndarray
) -> Callable[[ke.ShapeSVC, SVC], bool]:
    """A tangent peer solves another problem, so only the training accuracy can be compared."""
    return lambda ours, peer: abs(ours.score(X, y) - peer.score(tangent, y)) < 0.03


def fitting(bench: Bench) -> None:
    # Our time follows the number of support vectors, and a precomputed matrix's does not.
    for separation, target in (3.6, 12), (2.8, 9):
        X, y = baselines.simulate(8000, 25, separation=separation)
        fit = partial(ke.ShapeSVC(C).fit, X, y)
        model, tangent = fit(), baselines.tangent_coordinates(X)
        gamma = model.gamma_
        work = f"`ShapeSVC.fit`, n=8000, k=25, {len(model.support_):,} support vectors"
        peers = {"NumPy closed form + LIBSVM": partial(libsvm_on_closed_form, X, y, gamma)}
        bench.compare(work, fit, peers, target=target, agree=same_solution)
        peers = {"oneDAL, tangent": partial(rbf_svm, OneDalSVC, tangent, y)}
        bench.compare(work, fit, peers, target=2, agree=similar_accuracy(X, tangent, y))
    for penalty in (1, 500):
        bench.compare(
            f"`ShapeSVC.fit`, n=8000, k=25, C={penalty}",
            partial(ke.ShapeSVC(penalty).fit, X, y),
            {"NumPy closed form + LIBSVM": partial(libsvm_on_closed_form, X, y, gamma, penalty)},
            target=3,
            agree=same_solution,
        )

    X, y = baselines.simulate(20000, 7)
    fit = partial(ke.ShapeSVC(C).fit, X, y)
    gamma = fit().gamma_
    peers = {"oneDAL, explicit ρ": lambda: rbf_svm(OneDalSVC, baselines.invariants(X), y, gamma)}
    bench.compare("`ShapeSVC.fit`, n=20000, k=7", fit, peers, target=3, agree=same_solution)


def real_data(bench: Bench) -> None:
    for name in ("sign_hands", "fly_wings", "grape_leaves"):
        if (data := bench.dataset(name)) is None:
            continue
        X, y = data["X"].astype(float), data["y"]
        tangent = baselines.tangent_coordinates(X)
        fit, peer_fit = partial(ke.ShapeSVC(C).fit, X, y), partial(rbf_svm, SVC, tangent, y)
        bench.compare(
            f"`ShapeSVC.fit`, {name}",
            fit,
            {"LIBSVM, tangent": peer_fit},
            target=2,
            agree=similar_accuracy(X, tangent, y),
        )
        work = f"`ShapeSVC.predict`, one shape, {name}"
        if name != "grape_leaves" and bench.wants(work):
            peers = {"scikit-learn, tangent": partial(peer_fit().predict, tangent[:1])}
            bench.compare(
                work, partial(fit().predict, X[:1]), peers, target=5, agree=np.array_equal
            )


def predicting(bench: Bench) -> None:
    if not bench.wants("`ShapeSVC.predict`, 2,000 shapes, k=25"):
        return
    X, y = baselines.simulate(10_000, 25, separation=3.6)
    new, X, y = X[:2000], X[2000:], y[2000:]
    ours = ke.ShapeSVC(C).fit(X, y)
    peer = rbf_svm(OneDalSVC, baselines.invariants(X), y, ours.gamma_)
    bench.compare(
        f"`ShapeSVC.predict`, 2,000 shapes, k=25, {len(ours.support_):,} support vectors",
        partial(ours.predict, new),
        {"oneDAL, explicit ρ": lambda: peer.predict(baselines.invariants(new))},
        target=35,
        agree=lambda a, b: (a == b).mean() > 0.995,
    )


def validating(bench: Bench) -> None:
    houses, kinds = ke.datasets.make_houses()

    def refits() -> np.ndarray:
        K, svm = baselines.gaussian_kernel(houses, None), SVC(C=C, kernel="precomputed")
        return np.concatenate(
            [
                svm.fit(K[keep][:, keep], kinds[keep]).predict(K[~keep][:, keep])
                for keep in ~np.eye(len(K), dtype=bool)
            ]
        )

    bench.compare(
        "`leave_one_out`, houses",
        partial(ke.leave_one_out, ke.ShapeSVC(C), houses, kinds),
        {"scikit-learn, precomputed": refits},
        target=30,
        agree=np.array_equal,
    )

    X, y = baselines.simulate(2000, 25)
    penalties, folds = [0.1, 1, 10, 100, 1000], StratifiedKFold(5)

    def grid_search() -> np.ndarray:
        squared = baselines.squared_distances(X)
        search = GridSearchCV(
            SVC(kernel="precomputed"), {"C": penalties}, cv=folds, n_jobs=-1, refit=False
        )
        means = [
            search.fit(np.exp(-factor / squared.mean() * squared), y).cv_results_["mean_test_score"]
            for factor in 4.0 ** np.arange(-3, 2)
        ]
        return np.transpose(means).ravel()

    bench.compare(
        "`ShapeSVCCV`, 5×5 grid, 5 folds, n=2000",
        lambda: ke.ShapeSVCCV(Cs=penalties, cv=folds).fit(X, y).cv_results_["mean_test_score"],
        {"`GridSearchCV`, precomputed": grid_search},
        target=5,
        agree=close(0.003),
    )


def other_problems(bench: Bench) -> None:
    X, y = baselines.simulate(4000, 25)
    target = y + np.random.default_rng(0).normal(0, 0.2, len(y))
    gamma = ke.ShapeOneClassSVM().fit(X).gamma_

    def same_scores(ours: ke.ShapeOneClassSVM, peer: OneClassSVM) -> bool:
        """Only we go on to set the boundary from held-out scores."""
        K = baselines.gaussian_kernel(X[:200], X, gamma)
        return close(0.03)(ours.score_samples(X[:200]), peer.score_samples(K))

    for ours, peer in [
        (ke.ShapeSVR(1.0, epsilon=0.1), SVR(C=1.0, epsilon=0.1, kernel="precomputed")),
        (ke.ShapeOneClassSVM(0.1), OneClassSVM(nu=0.1, kernel="precomputed")),
    ]:

        def fit_peer(peer: SVR | OneClassSVM = peer) -> SVR | OneClassSVM:
            return peer.fit(baselines.gaussian_kernel(X, None, gamma), target)

        bench.compare(
            f"`{type(ours).__name__}.fit`, n=4000, k=25",
            partial(ours.fit, X, target),
            {"NumPy closed form + LIBSVM": fit_peer},
            target=3,
            agree=same_solution if isinstance(peer, SVR) else same_scores,
        )


def memory(bench: Bench) -> None:
    work = "`ShapeSVC.fit`, n=100,000, k=25"
    if not bench.wants(work):
        return
    # VmHWM, unlike ru_maxrss, does not start from the parent's peak.
    script = """if True:
        import re, time, baselines, kendall_ext as ke
        X, y = baselines.simulate(100_000, 25)
        model, start = ke.ShapeSVC(), time.perf_counter()
        gap = model.fit(X, y).gap_[0]
        peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
        print(time.perf_counter() - start, 1024 * int(peak) / 1e9, gap)
    """
    output = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[1])
    seconds, peak, gap = map(float, output.split())
    cells = duration(seconds), "", f"{peak:.2f} GB", "2 GB"
    bench.report(work, "peak memory", *cells, met=peak <= 2, agrees=gap < 1e-3)


def run(bench: Bench) -> None:
    for part in (fitting, real_data, predicting, validating, other_problems, memory):
        part(bench)
