"""Two-sample tests against their definitions, full enumeration and simulation."""

from itertools import combinations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose

import kendall_ext as ke
from helpers.linear import hat, shrunk_score
from helpers.reference import kernel_matrix, mirrored, random_shapes, reposed, squared_distances
from helpers.simulation import assert_level, rejections

methods = pytest.mark.parametrize("method", ["welch", "goodall", "hotelling", "james", "mmd"])


def definition(shapes, method):
    """The statistic as a function of which pooled shapes are in the first sample."""
    n = len(shapes)
    logs = ke.log_map(ke.frechet_mean(shapes), shapes).reshape(n, -1)
    K = kernel_matrix(shapes, shapes, gamma=1 / squared_distances(shapes, shapes).mean())

    def statistic(first):
        a, b = first.sum(), n - first.sum()
        if method == "mmd":
            within = sum(
                (K[g][:, g].sum() - c) / (c * (c - 1)) for g, c in [(first, a), (~first, b)]
            )
            return within - 2 * K[first][:, ~first].mean()
        d = logs[first].mean(axis=0) - logs[~first].mean(axis=0)
        S1, S2 = np.cov(logs[first].T), np.cov(logs[~first].T)
        S = ((a - 1) * S1 + (b - 1) * S2) / (n - 2)
        if method == "welch":
            return d @ d / (np.trace(S1) / a + np.trace(S2) / b)
        if method == "goodall":
            return a * b / n * (d @ d) / np.trace(S)
        values, vectors = np.linalg.eigh(S if method == "hotelling" else S1 / a + S2 / b)
        kept = values > 1e-11 * values[-1]
        form, p = np.sum((d @ vectors[:, kept]) ** 2 / values[kept]), kept.sum()
        return form if method == "james" else a * b / n * form * (n - p - 1) / ((n - 2) * p)

    return statistic


def permuted_welch(shapes):
    logs = ke.TangentSpace().fit_transform(shapes)
    logs -= logs.mean(axis=0)

    def statistic(first):
        H, M = hat(first - first.mean()), np.eye(len(logs)) - 1 / len(logs)
        mean = np.linalg.solve(M * M, np.diag(H)) @ np.sum(logs**2, axis=1)
        return shrunk_score(logs, H, mean)

    return statistic


@methods
@pytest.mark.parametrize(
    ("a", "b", "k", "m"),
    [
        (9, 9, 5, 1),
        (20, 55, 6, 2),
        (9, 4, 6, 3),
        (7, 5, 6, 3),
        (8, 8, 12, 3),
        (25, 42, 25, 3),
        (3, 9, 6, 4),
    ],
)
def test_statistics_match_their_definitions(method, a, b, k, m):
    shapes = reposed(random_shapes(0, a + b, k, m, 0.2))
    result = ke.two_sample_test(shapes[:a], shapes[a:], method, 9)
    assert_allclose(result.statistic, definition(shapes, method)(np.arange(a + b) < a), rtol=1e-7)


@pytest.mark.parametrize("method", ["welch", "goodall", "hotelling", "mmd"])
@pytest.mark.parametrize(("a", "b", "k"), [(3, 3, 3), (3, 3, 8), (5, 3, 4), (3, 5, 8)])
def test_pvalues_match_full_enumeration(method, a, b, k):
    shapes = random_shapes(1, a + b, k, 2, 0.2)
    statistic = permuted_welch(shapes) if method == "welch" else definition(shapes, method)
    values = np.array([statistic(np.isin(range(a + b), g)) for g in combinations(range(a + b), a)])
    result = ke.two_sample_test(shapes[:a], shapes[a:], method, 49999, 0)
    assert abs(result.pvalue - np.mean(values >= values[0] - 1e-8 * abs(values[0]))) < 0.008


@pytest.mark.parametrize("method", ["welch", "goodall"])
def test_a_paired_pvalue_matches_all_changes_of_sign(method):
    X = random_shapes(1, 7, 6, 2, 0.2)
    Y = X + 0.05 * random_shapes(2, 7, 6, 2, 2.0)
    logs = ke.TangentSpace().fit_transform(np.concatenate([X, Y]))
    sums = np.linalg.norm(list(product([1, -1], repeat=7)) @ (logs[:7] - logs[7:]), axis=1)
    result = ke.two_sample_test(X, Y[::-1], method, 49999, 0, groups=(range(7), range(6, -1, -1)))
    assert abs(result.pvalue - np.mean(sums >= sums[0] - 1e-12)) < 0.008


@pytest.mark.parametrize("method", ["welch", "james"])
@pytest.mark.parametrize(("a", "b", "k"), [(5, 30, 5), (5, 30, 40), (6, 8, 12)])
@pytest.mark.parametrize("ratio", [0.5, 2])
def test_the_level_holds_when_the_spreads_differ(method, a, b, k, ratio):
    def pvalue(study):
        X, Y = study.shapes(ratio * study.noise(a)), study.shapes(study.noise(b))
        return ke.two_sample_test(X, Y, method, 39, study.rng).pvalue

    assert_level(rejections(pvalue, 200, k), 200)


@methods
def test_related_specimens_count_once(method):
    X = random_shapes(6, 20, 6, 2, 0.2)
    owners = np.r_[np.arange(20), 1, 1, 4, 7, 9, 9, 9, 12, 15, 18]
    copies, first = reposed(X[owners]), owners < 8
    expected = ke.two_sample_test(X[:8], X[8:], method, 999, 0, gamma=2.0)
    for groups in (None, (owners[first], owners[~first])):
        found = ke.two_sample_test(
            copies[first], copies[~first], method, 999, 0, gamma=2.0, groups=groups
        )
        assert_allclose(found, expected, rtol=0.03)  # The copies move the pooled mean a little.


def test_the_level_holds_for_families_that_are_partly_in_both_samples():
    gx, gy = np.repeat(range(12), 2), np.repeat(range(6, 30), 2)

    def pvalue(study):
        families = study.noise(30)
        X, Y = (study.shapes(families[g] + s * study.noise(len(g))) for g, s in [(gx, 2), (gy, 1)])
        return ke.two_sample_test(X, Y, n_permutations=39, random_state=0, groups=(gx, gy)).pvalue

    assert_level(rejections(pvalue, 300, 30), 300)


def test_pairs_show_a_shift_that_individuals_hide():
    X = random_shapes(7, 15, 6, 2, 0.3)
    Y = X + 0.03 * random_shapes(8, 15, 6, 2, 1.0)
    for method in ("welch", "james"):
        assert ke.two_sample_test(X, Y, method, 199, 0, groups=(range(15), range(15))).pvalue < 0.02


def test_a_single_specimen_is_given_the_other_spread():
    X = random_shapes(9, 30, 6, 2, 0.1)
    assert ke.two_sample_test(X[:1], X[1:], random_state=0) == ke.two_sample_test(
        X[:1], X[1:], "goodall", random_state=0
    )


def test_bad_groups_are_named():
    X = random_shapes(9, 8, 6, 2, 0.1)
    for groups, message in [
        (range(8), "must be a pair"),
        ((range(4), range(3)), r"groups of Y must have shape \(4,\)"),
        ((["a", "b", np.nan, "c"], list("defg")), "groups of X is missing for specimen 2"),
        (([0] * 4, [1] * 4), "Related specimens count as one"),
    ]:
        with pytest.raises(ValueError, match=message):
            ke.two_sample_test(X[:4], X[4:], groups=groups)


@methods
@pytest.mark.parametrize(("k", "m"), [(5, 2), (12, 3), (6, 4)])
def test_the_level_holds_under_the_null(method, k, m):
    samples = (random_shapes(seed, 20, k, m, 0.2) for seed in range(800))
    pvalues = [
        ke.two_sample_test(X[:8], X[8:], method, 39, i).pvalue for i, X in enumerate(samples)
    ]
    assert 0.027 < np.mean(np.array(pvalues) <= 0.05) < 0.073  # Three standard errors.


@methods
def test_a_shift_is_found_and_the_result_is_reproducible(method):
    X = random_shapes(2, 90, 6, 3, 0.05)
    shifted = X[40:] + 0.1 * random_shapes(3, 1, 6, 3)
    assert ke.two_sample_test(X[:40], shifted, method, 199, 0).pvalue == 1 / 200
    options = {"method": method, "random_state": 7, "allow_reflection": True}
    expected = ke.two_sample_test(X[:40], X[40:], n_jobs=1, **options)
    assert ke.two_sample_test(X[:40], X[40:], n_jobs=3, **options) == expected
    assert_allclose(ke.two_sample_test(X[:40], reposed(mirrored(X[40:])), **options), expected)


def test_only_the_kernel_test_sees_a_difference_of_spread():
    base, *noise = random_shapes(4, 41, 6, 3)
    X, Y = (base + s * np.concatenate([noise, np.negative(noise)]) for s in (0.05, 0.1))
    assert ke.two_sample_test(X, Y, "mmd", 199, 0).pvalue == 1 / 200
    assert ke.two_sample_test(X, Y, "goodall", 199, 0).pvalue > 0.9


@methods
def test_degenerate_samples(method):
    X = random_shapes(5, 6, 6, 3, 0.1)
    assert ke.two_sample_test(X, X, method, 99, 0).pvalue == 1
    apart = ke.two_sample_test(reposed(X[[0] * 9]), reposed(X[[1] * 12]), method, 99, 0)
    assert apart.pvalue == 0.01
    assert apart.statistic > (0 if method == "mmd" else 1e12)
    with pytest.raises(ValueError, match=r"vary|spread"):
        ke.two_sample_test(X[[0, 0]], X[[0, 0]], method)
    with pytest.raises(ValueError, match="1 specimen"):
        ke.two_sample_test(X[:1], X[1:2], method)
    with pytest.raises(ValueError, match="Y: specimen 1 has no shape"):
        ke.two_sample_test(X, [X[0], 0 * X[0]], method)
