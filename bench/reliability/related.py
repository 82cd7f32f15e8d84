"""Accuracy on labels that mean nothing, where specimens are related."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import kendall_ext as ke

_TRIALS = 20


def nearest_accuracy(X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> float:
    """That of the nearest neighbour in another group."""
    distances = np.where(groups[:, None] == groups, np.inf, ke.pairwise_distances(X))
    return float(np.mean(y[distances.argmin(axis=1)] == y))


def rough_repeats(
    name: str, aligned: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[str, str, str]]:
    spread = np.std(aligned - aligned.mean(axis=0))
    for times, error in [(2, 0.7), (3, 0.5), (3, 0.7), (3, 0.9)]:
        scores = []
        for _ in range(_TRIALS):
            individuals = rng.permutation(50 * times) % 50
            X = aligned[rng.choice(len(aligned), 50, replace=False)][individuals]
            X += rng.normal(0, error * spread, X.shape)
            scores.append(nearest_accuracy(X, individuals % 2, ke.find_replicates(X)))
        case = f"{name}, 50 measured {times} times with error {error}, shuffled, coin labels"
        yield case, "nearest-neighbour accuracy", f"{np.mean(scores):.0%}"


def sparse_frames(
    name: str, data: dict[str, np.ndarray], rng: np.random.Generator
) -> Iterator[tuple[str, str, str]]:
    """Each clip has a coin label, and the file lists one class after the other."""
    clips = np.repeat(np.arange(len(data["lengths"])), data["lengths"])
    coins = rng.permutation(len(data["lengths"])) % 2
    rows = np.flatnonzero(np.ptp(data["X"], axis=1).any(axis=1))[:8000]
    rows = rows[np.argsort(coins[clips[rows]], kind="stable")]
    for skip in (3, 5, 10):
        X, own = data["X"][rows[::skip]], clips[rows[::skip]]
        found, true = (
            nearest_accuracy(X, coins[own], groups)
            for groups in (ke.find_replicates(X, labels=coins[own]), own)
        )
        case = f"{name}, one frame in {skip}, coin labels"
        yield case, "nearest-neighbour accuracy (with the true clips)", f"{found:.0%} ({true:.0%})"


def rows(data: Path | None) -> Iterator[tuple[str, str, str]]:
    rng = np.random.default_rng(0)
    skulls = ke.datasets.load_macaques()[0]
    coins = [rng.permutation(np.arange(18) % 2) for _ in range(_TRIALS)]
    scores = [np.mean(ke.leave_one_out(ke.ShapeDiscriminant(), skulls, y) == y) for y in coins]
    yield "18 macaques, coin labels", "leave-one-out accuracy", f"{np.mean(scores):.0%}"
    if data is None:
        return
    for name in ("bee_wings", "guenon_crania"):
        aligned = ke.GPA().fit_transform(np.load(data / f"{name}.npz")["X"])
        results = []
        for _ in range(_TRIALS):
            some = np.tile(aligned[rng.choice(len(aligned), 50, replace=False)], (2, 1, 1))
            twice = some + rng.normal(0, 0.25 * np.std(some - some.mean(axis=0)), some.shape)
            order, coin = rng.permutation(100), np.tile(rng.permutation(np.arange(50) % 2), 2)
            results.append(ke.evaluate_classifier(twice[order], coin[order]))
        case = f"{name}, 50 measured twice with simulated error, coin labels"
        yield case, "accuracy", f"{np.mean([result.accuracy for result in results]):.0%}"
        missed = [not low < 0.5 < high for low, high in (result.interval for result in results)]
        yield case, "95% intervals without 50%", f"{np.mean(missed):.0%}"
        yield from rough_repeats(name, aligned, rng)
    for name in ("jhmdb_actions", "msr_actions"):
        yield from sparse_frames(name, dict(np.load(data / f"{name}.npz")), rng)
