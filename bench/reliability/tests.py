"""False-positive rates and power of the permutation tests, on real shapes.

Each trial draws specimens of one population, so that no true effect is there but a planted one.
Spread is changed by scaling their deviations from the population's mean.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import kendall_ext as ke

_TRIALS = 300  # A rate of 5% then has a standard error of 1.3 points.
_METHODS = ("welch", "james", "goodall", "hotelling")


class Population:
    def __init__(self, X: np.ndarray) -> None:
        self.space = ke.TangentSpace().fit(X)
        self.logs = self.space.transform(X)
        self.rng = np.random.default_rng(0)
        self.options: dict[str, Any] = {"n_permutations": 99, "random_state": self.rng}

    def draw(self, n: int) -> np.ndarray:
        return self.logs[self.rng.choice(len(self.logs), n, replace=False)]

    def shapes(self, logs: np.ndarray) -> np.ndarray:
        return self.space.inverse_transform(logs)


def two_samples(
    source: Population,
    a: int,
    b: int,
    ratio: float = 1,
    shift: float = 0,
    methods: Sequence[str] = _METHODS,
) -> dict[str, float]:
    logs = source.draw(a + b + 1)
    X, Y = source.shapes(ratio * logs[:a] + shift * logs[-1]), source.shapes(logs[a:-1])
    return {m: ke.two_sample_test(X, Y, m, **source.options).pvalue for m in methods}


def measured_twice(source: Population) -> dict[str, float]:
    logs = source.draw(60)
    X = source.shapes(np.repeat(logs[:20], 2, axis=0) + 0.2 * logs[20:])
    return {"welch": ke.two_sample_test(X[:20], X[20:], **source.options).pvalue}


def paired(source: Population) -> dict[str, float]:
    logs = source.draw(30)
    X, Y = (
        source.shapes(2 * logs[:10] + 0.6 * logs[10:20]),
        source.shapes(logs[:10] + 0.3 * logs[20:]),
    )
    test = partial(ke.two_sample_test, X, Y, groups=(range(10), range(10)), **source.options)
    return {method: test(method).pvalue for method in _METHODS[:2]}


def growing_noise(source: Population) -> dict[str, float]:
    t = source.rng.uniform(size=30) ** 2
    X = source.shapes((1 + t[:, None]) * source.draw(30))
    return {"GeodesicRegression": ke.GeodesicRegression(**source.options).fit(t, X).pvalue_ or 1}


def three_groups(source: Population, ratio: float) -> dict[str, float]:
    g = np.repeat(list("abc"), [5, 10, 25])
    X = source.shapes(np.where(g == "a", ratio, 1)[:, None] * source.draw(40))
    fit = ke.shape_anova(X, "g", {"g": g}, **source.options)
    if ratio == 1:
        return {"disparity": fit.disparity("g").pairwise["pvalue"].min()}
    return {"shape_anova": fit.pvalue[0], "pairwise": fit.pairwise("g")["pvalue"].min()}


def wings(source: Population) -> dict[str, float]:
    who, sides = np.repeat(range(10), 4), np.tile([0, 0, 1, 1], 10)
    logs = source.draw(70)
    test = partial(ke.symmetry_anova, individuals=who, sides=sides, **source.options)
    uneven = test(source.shapes(logs[2 * who + sides] + 0.3 * logs[30:])).pvalue
    even = source.shapes(logs[20 + who] + 0.3 * logs[30:])
    bias = ke.measurement_error(even, who, np.arange(40) % 2, **source.options).table["pvalue"][1]
    return {
        "individual": uneven[0],
        "side": uneven[1],
        "individual:side": test(even).pvalue[2],
        "round": bias,
    }


def lakes(source: Population, X: np.ndarray, lake: np.ndarray) -> dict[str, float]:
    codes = np.unique(lake, return_inverse=True)[1]
    basin = source.rng.permutation(codes.max() + 1)[codes] % 2 == 0
    rows = source.rng.choice(len(X), 120, replace=False)
    data = {"basin": basin[rows], "lake": lake[rows]}
    fit = partial(ke.shape_anova, X[rows], "log_size + basin / lake", data, **source.options)
    return {"basin": fit().pvalue[1], "basin with random=[]": fit(random=[]).pvalue[1]}


def rates(
    case: str, what: str, trial: Callable[[], dict[str, float]]
) -> Iterator[tuple[str, str, str]]:
    trials = [trial() for _ in range(_TRIALS)]
    for name in trials[0]:
        yield case, f"{what}, {name}", f"{np.mean([p[name] <= 0.05 for p in trials]):.1%}"


def rows(data: Path | None) -> Iterator[tuple[str, str, str]]:
    if data is None:
        return
    crania, fish = (dict(np.load(data / f"{name}.npz")) for name in ("guenon_crania", "bluegill"))
    skulls = Population(crania["X"][crania["y"] == "Chlorocebus aethiops"])
    bodies = Population(fish["X"])
    false = "false positives at 5%"
    for name, source in (("vervet skulls", skulls), ("bluegill", bodies)):
        for a, b, ratio in ((5, 40, 2), (10, 40, 1.5)):
            case = f"{name}, {a} against {b}, spread × {ratio}"
            yield from rates(case, false, partial(two_samples, source, a, b, ratio))
        shifted = partial(two_samples, source, 10, 40, 1, 0.4, _METHODS[:3])
        yield from rates(f"{name}, 10 against 40, shifted", "power", shifted)
        yield from rates(
            f"{name}, noise doubles along a covariate", false, partial(growing_noise, source)
        )
    for case, trial in {
        "vervet skulls, 20 measured twice with simulated error": partial(measured_twice, skulls),
        "vervet skulls, 10 pairs, spread × 2": partial(paired, skulls),
        "vervet skulls, groups of 5, 10 and 25, the first's spread × 2": partial(
            three_groups, skulls, 2
        ),
        "vervet skulls, groups of 5, 10 and 25": partial(three_groups, skulls, 1),
        "bluegill as 10 pairs of sides, measured twice": partial(wings, bodies),
        "bluegill, lakes dealt to basins at random": partial(lakes, bodies, fish["X"], fish["y"]),
    }.items():
        yield from rates(case, false, trial)
