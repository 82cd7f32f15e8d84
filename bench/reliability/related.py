"""Accuracy on labels that mean nothing, where specimens are related."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import kendall_ext as ke

_TRIALS = 20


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
