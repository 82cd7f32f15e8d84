"""False-positive rates and power of the permutation tests, on real shapes.

Each trial draws specimens of one population, so that no true effect is there but a planted one.
Spread is changed by scaling their deviations from the population's mean.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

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


def plain_pvalue(source: Population, logs: np.ndarray, covariates: np.ndarray) -> float:
    """Of permuting F."""
    basis = np.linalg.qr(covariates - covariates.mean(axis=0))[0]
    moved = np.array([basis, *(source.rng.permutation(basis) for _ in range(99))])
    squares = np.sum((moved.swapaxes(1, 2) @ logs) ** 2, axis=(1, 2))
    return float(np.mean(squares >= squares[0]))


def regression(
    source: Population, n: int, count: int, skewed: bool, effect: float = 0, ratio: float = 1
) -> dict[str, float]:
    """The covariates are normal or log-normal. The spread grows by `ratio` along the first."""
    x = source.rng.normal(size=(n, count))
    x = np.exp(x) if skewed else x
    logs = source.draw(n + count)
    spread = 1 + (ratio - 1) * (x[:, :1] - x[:, 0].min()) / np.ptp(x[:, 0])
    logs = spread * logs[:n] + effect * (x - x.mean(axis=0)) / x.std(axis=0) @ logs[n:]
    model = ke.GeodesicRegression(**source.options).fit(x, source.shapes(logs))
    return {"GeodesicRegression": model.pvalue_ or 1, "F": plain_pvalue(source, logs, x)}


def power_bound(n: int = 30, p: int = 5, effect: float = 2) -> tuple[float, float]:
    """The most power that any test can have for a log-normal covariate, and the power of F.

    The noise is standard normal in p dimensions, and the slope is normal with the variance `effect`
    per unit sum of squares. The test rejects 5% at equal spread, and at most 8% if there is no
    slope but each specimen varies as much as one would make it, up to twice the spread. By Neyman
    and Pearson's argument, any multipliers a, b ≥ 0 of those two likelihoods give an upper bound.
    """
    rng, bounds = np.random.default_rng(0), []
    contrasts = np.linalg.qr(np.ones((n, 1)), "complete")[0][:, 1:]
    a, b = np.mgrid[0:6:25j, 0:6:25j].reshape(2, -1, 1)
    for _ in range(500):
        u = contrasts.T @ np.exp(rng.normal(size=n))
        u /= np.linalg.norm(u)
        uneven = np.minimum(1 + effect * (contrasts @ u) ** 2, 4) * contrasts.T @ contrasts
        covariances = np.eye(n - 1) + effect * np.outer(u, u), np.eye(n - 1), uneven
        laws = [stats.multivariate_normal(cov=covariance) for covariance in covariances]
        samples = laws[0].rvs((500, p), rng)
        logs = np.array([law.logpdf(samples).sum(axis=1) for law in laws])
        equal, unequal = np.exp(logs[1:] - logs[0])
        gains = np.maximum(1 - a * equal - b * unequal, 0) + 0.05 * a + 0.08 * b
        bounds.append(gains.mean(axis=1).min())
    f = stats.f(p, p * (n - 2))
    return float(np.mean(bounds)), float(f.sf(f.isf(0.05) / (1 + effect)))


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
    for measure, power in zip(("bound for any test", "F"), power_bound(), strict=True):
        yield (
            "normal noise, 30 specimens, a log-normal covariate",
            f"power, {measure}",
            f"{power:.1%}",
        )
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
    for a, b in ((5, 40), (5, 13)):
        shifted = partial(two_samples, bodies, a, b, 1, 0.55, ("welch", "goodall"))
        yield from rates(f"bluegill, {a} against {b}, shifted", "power", shifted)
    for case, what, design in (
        ("18 specimens, 3 covariates", "power", (18, 3, False, 0.22)),
        ("30 specimens, a log-normal covariate", "power", (30, 1, True, 0.22)),
        ("30 specimens, spread × 2 along a log-normal covariate", false, (30, 1, True, 0, 2)),
        ("12 specimens, spread × 4 along a log-normal covariate", false, (12, 1, True, 0, 4)),
    ):
        yield from rates(f"bluegill, {case}", what, partial(regression, bodies, *design))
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
