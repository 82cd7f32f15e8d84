"""False-positive rates and power for integration, modularity and phylogenetic signal."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

import kendall_ext as ke

Row = tuple[str, str, str]

RUNS = 300  # A rate of 5% then has a standard error of 1.3 points.
N, K = 40, 24
PERMUTATIONS = 99
ANGLES = (np.arange(K) + 0.5) * 2 * np.pi / K
OUTLINE = np.c_[2 * np.cos(ANGLES), np.sin(ANGLES)]
FRONT, TOP = OUTLINE[:, 0] > 0, OUTLINE[:, 1] > 0
CURVES = [[(j - 1) % K, j, (j + 1) % K] for j in range(K) if j % 6 != 2]
ALONG = np.linspace(0, 1, K // 3)
BEAK = np.concatenate([np.c_[ALONG, side * 0.05 * (0.2 + ALONG)] for side in (-1, 0, 1)])
TIP, SIDE = BEAK[:, 0] < 0.5, BEAK[:, 1] > 0
NOISE = 0.02  # About a twentieth of the distance between neighbours.
IDS = [f"s{i}" for i in range(N)]

rng = np.random.default_rng(0)
OPTIONS = {"n_permutations": PERMUTATIONS, "random_state": rng, "n_jobs": 1}


def white(n: int = N) -> np.ndarray:
    return NOISE * rng.normal(size=(n, K, 2))


def smooth(modules: np.ndarray | None = None, n: int = N) -> np.ndarray:
    """Noise whose correlation falls with distance, and is 0 between any modules."""
    correlation = np.exp(-cdist(OUTLINE, OUTLINE, "sqeuclidean") / (2 * 0.8**2))
    if modules is not None:
        correlation *= modules[:, None] == modules
    return np.linalg.cholesky(correlation + 0.04 * np.eye(K)) @ white(n)


def factors(modules: np.ndarray, strength: float) -> np.ndarray:
    """Noise with one factor of random loadings for each module."""
    scores = rng.normal(size=(N, modules.max() + 1))[:, modules.astype(int), None]
    return white() + strength * scores * white(1)


def slid(noise: np.ndarray, criterion: str = "bending") -> np.ndarray:
    return ke.SlidingLandmarks(
        curves=CURVES, criterion=criterion, tol=1e-3, n_jobs=1
    ).fit_transform(OUTLINE + noise)


def beaks() -> np.ndarray:
    """A thin structure, in which correlation reaches about eight times as far along as across."""
    stretched = BEAK / BEAK.std(axis=0)
    correlation = np.exp(-cdist(stretched, stretched, "sqeuclidean")) + 0.1 * np.eye(K)
    return BEAK + 0.1 * np.linalg.cholesky(correlation) @ white()


def cluster(size: int, distance: float) -> np.ndarray:
    return OUTLINE + white() + distance * (np.arange(N) < size)[:, None, None] * white(1)


def brownian() -> tuple[str, np.ndarray]:
    """A random tree with tips of equal age, and noise that evolved on it."""
    clades = [(name, 0.0, [i]) for i, name in enumerate(IDS)]
    noise, age = np.zeros((N, K, 2)), 0.0
    while len(clades) > 1:
        age += rng.exponential(1 / len(clades))
        pair = [clades.pop(rng.integers(len(clades))) for _ in range(2)]
        for _, born, tips in pair:
            noise[tips] += np.sqrt(age - born) * white(1) / 2
        text = ",".join(f"{name}:{age - born}" for name, born, _ in pair)
        clades.append((f"({text})", age, pair[0][2] + pair[1][2]))
    return clades[0][0] + ";", noise


def integration(X: np.ndarray, modules: np.ndarray = FRONT, **options: object) -> float:
    return ke.integration_test(X, modules=modules, **OPTIONS, **options).pvalue


def modularity(X: np.ndarray, modules: np.ndarray = FRONT, **options: object) -> float:
    return ke.modularity_test(X, modules, **OPTIONS, **options).pvalue


def on_tree(test: Callable[..., float]) -> float:
    tree, noise = brownian()
    return test(OUTLINE + noise, tree=tree, ids=IDS)


def signal(share: float, spread: np.ndarray | float = 1.0) -> float:
    tree, noise = brownian()
    X = OUTLINE + share * noise + spread * white()
    return ke.phylogenetic_signal(X, tree, IDS, **OPTIONS).pvalue


def replicated(test: Callable[..., float]) -> float:
    groups = np.repeat(np.arange(20), rng.integers(1, 6, 20))
    return test(OUTLINE + white(20)[groups] + white(len(groups)), groups=groups)


def plain_integration(X: np.ndarray) -> float:
    """Free permutation of r-PLS, with each block superimposed on its own."""
    a, b = (ke.TangentSpace(n_jobs=1).fit_transform(X[:, block]) for block in (FRONT, ~FRONT))
    b = np.array([b, *(rng.permutation(b) for _ in range(PERMUTATIONS))])
    cross = a.T @ b
    axes = np.linalg.eigh(cross.transpose(0, 2, 1) @ cross)[1][..., -1:]
    s, t = a @ cross @ axes, b @ axes
    r = np.sum(s * t, axis=(1, 2)) / np.sqrt(
        np.sum(s * s, axis=(1, 2)) * np.sum(t * t, axis=(1, 2))
    )
    return float(np.mean(r >= r[0]))


def plain_modularity(X: np.ndarray, modules: np.ndarray = FRONT) -> float:
    """Free permutation of the landmarks in CR."""
    squares = np.cov(ke.TangentSpace(n_jobs=1).fit_transform(X).T) ** 2
    np.fill_diagonal(squares, 0)
    a = np.array([modules, *(rng.permutation(modules) for _ in range(PERMUTATIONS))])
    a = np.repeat(a, 2, axis=1).astype(float)
    between, first, second = (
        np.sum(u @ squares * v, 1) for u, v in [(a, 1 - a), (a, a), (1 - a, 1 - a)]
    )
    ratios = between / np.sqrt(first * second)
    return float(np.mean(ratios <= ratios[0]))


def rates(
    case: str, draw: Callable[[], object], measures: dict[str, Callable], runs: int = RUNS
) -> Iterator[Row]:
    """How often each measure's p-value is at most 0.05, on the same samples."""
    samples = (draw() for _ in range(runs))
    pvalues = np.array([[test(sample) for test in measures.values()] for sample in samples])
    for measure, column in zip(measures, pvalues.T, strict=True):
        yield case, measure, f"{np.mean(column <= 0.05):.1%}"


def null_rows(name: str, test: Callable[..., float]) -> Iterator[Row]:
    level = {"false positives": test}
    spread = np.where(np.arange(N) < 10, 1.5, 1)[:, None, None]
    aligned = ke.GPA(n_jobs=1).fit_transform
    yield from rates(f"{name}, superimposed noise", lambda: aligned(OUTLINE + white()), level)
    yield from rates(f"{name}, 10 of 40 noisier", lambda: OUTLINE + spread * white(), level)
    outlier = np.where(np.arange(N) < 1, 4, 1)[:, None, None]
    yield from rates(f"{name}, 1 of 40 far noisier", lambda: OUTLINE + outlier * white(), level)
    yield from rates(
        f"{name}, heavy tails",
        lambda: OUTLINE + white() * np.sqrt(3 / rng.chisquare(3, (N, 1, 1))),
        level,
    )
    yield from rates(f"{name}, unequal groups", lambda: test, {"false positives": replicated})
    yield from rates(f"{name}, Brownian evolution", lambda: test, {"false positives": on_tree})


def rows(data: Path | None) -> Iterator[Row]:
    """(case, measure, value). All of it is simulated, so `data` is not read."""
    rng.bit_generator.state = np.random.default_rng(0).bit_generator.state
    yield from rates("signal, noise", lambda: 0, {"false positives": signal})
    spread = np.where(np.arange(N) < 10, 1.5, 1)[:, None, None]
    noisier = {"false positives": partial(signal, spread=spread)}
    yield from rates("signal, 10 of 40 noisier", lambda: 0, noisier)
    yield from rates("signal, Brownian evolution under noise", lambda: 0.7, {"power": signal})

    yield from null_rows("integration", integration)
    for criterion in ("bending", "procrustes"):
        yield from rates(
            f"integration, smooth noise slid together ({criterion})",
            lambda criterion=criterion: slid(smooth(TOP), criterion),
            {
                "false positives with curves=": partial(integration, modules=TOP, curves=CURVES),
                "false positives by default": partial(integration, modules=TOP),
                "false positives with curves=[]": partial(integration, modules=TOP, curves=[]),
            },
            runs=200,
        )
    yield from rates(
        "integration, heavy smooth noise slid together",
        lambda: slid(5 * smooth(TOP)),
        {"false positives by default": partial(integration, modules=TOP)},
    )
    slider = ke.SlidingLandmarks(curves=np.arange(K).reshape(3, -1).tolist(), tol=1e-2, n_jobs=1)
    yield from rates(
        "integration, the sides of a beak slid together",
        lambda: slider.fit_transform(BEAK + 0.4 * white()),
        {"false positives by default": partial(integration, modules=SIDE)},
    )
    for size, distance in ((10, 0.7), (5, 0.9)):
        yield from rates(
            f"integration, a cluster of {size} in 40",
            partial(cluster, size, distance),
            {"power": integration, "power of plain permutation": plain_integration},
            runs=200,
        )
    yield from rates(
        "integration, one shared factor",
        lambda: OUTLINE + factors(np.zeros(K, int), 0.3),
        {"power": integration, "power of plain permutation": plain_integration},
    )

    yield from null_rows("modularity", modularity)
    both = {"false positives": modularity, "false positives of plain permutation": plain_modularity}
    yield from rates("modularity, smooth noise", lambda: OUTLINE + smooth(), both)
    yield from rates("modularity, smooth noise, n=300", lambda: OUTLINE + smooth(n=300), both, 100)
    for name, modules in (("tip", TIP), ("side", SIDE)):
        level = {"false positives": partial(modularity, modules=modules)}
        yield from rates(f"modularity, the {name} of a beak with anisotropic noise", beaks, level)
    declared = {**both, "false positives with curves=": partial(modularity, curves=CURVES)}
    for criterion in ("bending", "procrustes"):
        case = f"modularity, smooth noise, slid ({criterion})"
        yield from rates(case, lambda criterion=criterion: slid(smooth(), criterion), declared, 200)
    yield from rates(
        "modularity, smooth modules", lambda: OUTLINE + smooth(FRONT), {"power": modularity}
    )
    tests = {
        "": partial(modularity, modules=TOP),
        " of plain permutation": partial(plain_modularity, modules=TOP),
    }
    for measure, strength in (("false positives", 0), ("power", 0.35)):
        yield from rates(
            "modularity, " + ("a factor in each module" if strength else "noise, long modules"),
            lambda strength=strength: OUTLINE + factors(TOP, strength),
            {measure + suffix: test for suffix, test in tests.items()},
        )
