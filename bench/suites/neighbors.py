"""Exact nearest neighbours, and the search for replicates."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.neighbors import NearestNeighbors

import baselines
import kendall_ext as ke
from harness import Bench, duration, timed

N_NEIGHBORS = 5
N_QUERIES = 2000


def poses(bench: Bench) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Stored shapes and queries. The queries are whole runs of frames that are not stored."""
    rng = np.random.default_rng(0)
    for name in ("gesture_hands", "sign_hands", "jhmdb_actions", "msr_actions"):
        if (data := bench.dataset(name)) is None:
            continue
        X = data["X"].astype(float)
        X = X[np.ptp(X, axis=1).any(axis=1)]
        held = np.arange(len(X)) // 100 % 5 == 4
        stored, queries = X[~held], rng.permutation(X[held])[:N_QUERIES]
        yield name, stored, queries
        if name == "sign_hands":
            yield name, rng.permutation(stored)[:5000], queries
        if name in ("sign_hands", "msr_actions"):
            # As if filmed faster: blends of successive frames, with a tenth of a step of noise.
            at, share = rng.integers(len(stored) - 1, size=100_000), rng.random((100_000, 1, 1))
            steps = stored[at + 1] - stored[at]
            noise = 0.1 * np.median(np.abs(steps)) * rng.normal(size=steps.shape)
            yield f"{name} resampled", stored[at] + share * steps + noise, queries


def fastest_search(stored: np.ndarray, queries: np.ndarray) -> NearestNeighbors:
    """scikit-learn's algorithm that is best on a few of the queries."""
    searches = [
        NearestNeighbors(n_neighbors=N_NEIGHBORS, algorithm=algorithm, n_jobs=-1).fit(stored)
        for algorithm in ("brute", "kd_tree", "ball_tree")
    ]
    return min(searches, key=lambda s: timed(partial(s.kneighbors, queries[:512]), 0.05).seconds)


def search(bench: Bench, name: str, stored: np.ndarray, queries: np.ndarray, target: float) -> None:
    """The peer gets its tangent coordinates for nothing, and neither side's fit is timed."""
    work = f"`kneighbors`, {name}, {len(stored):,} × {len(queries):,}"
    if not bench.wants(work):
        return
    flat = baselines.tangent_coordinates(np.concatenate([stored, queries]))
    peer = fastest_search(flat[: len(stored)], flat[len(stored) :])
    ours = ke.ShapeKNeighborsClassifier(N_NEIGHBORS).fit(stored, np.arange(len(stored)) % 2)
    exact = np.sort(ke.pairwise_distances(queries[:100], stored))[:, :N_NEIGHBORS]
    bench.compare(
        work,
        partial(ours.kneighbors, queries),
        {f"scikit-learn, tangent, {peer.algorithm}": partial(peer.kneighbors, flat[len(stored) :])},
        target=target,
        agree=lambda found, _: np.array_equal(found[0][:100], exact),
    )


def replicates(bench: Bench, name: str, X: np.ndarray, seconds: float) -> None:
    work = f"`find_replicates`, {name}, n={len(X):,}"
    if bench.wants(work):
        taken = timed(partial(ke.find_replicates, X), 0.3).seconds
        bench.report(work, "", duration(taken), "", "", duration(seconds), met=taken <= seconds)


def run(bench: Bench) -> None:
    for name, stored, queries in poses(bench):
        search(bench, name, stored, queries, 3)
    noise = baselines.simulate(120_000, 21)[0]
    search(bench, "noise about one shape", noise[:100_000], noise[100_000:], 1)
    scattered = np.random.default_rng(0).normal(size=(105_000, 21, 3))
    search(bench, "random points", scattered[:100_000], scattered[100_000:], 1)

    for name in ("fly_wings", "sign_hands"):
        if (data := bench.dataset(name)) is not None:
            replicates(bench, name, data["X"], 0.1)
    replicates(bench, "noise about one shape", noise[:10_000], 0.1)
    replicates(bench, "noise about one shape", noise[:100_000], 1)
    replicates(bench, "random points", scattered[:100_000], 1)
