"""The power of the tests that allow unequal spread, beside that of permuting F on the same data."""

import numpy as np
import pytest

import kendall_ext as ke
from helpers.linear import random_tree
from helpers.simulation import rejections

K = 6  # Few coordinates make each spread the hardest to estimate.
IDS = [f"t{i}" for i in range(30)]


def plain_pvalue(rng, rows, columns, count):
    """Of permuting F. The first of the columns is the intercept."""
    n = len(rows)
    normal = columns[:, 0] / np.linalg.norm(columns[:, 0]) + n**-0.5
    reflection = np.eye(n) - 2 * np.outer(normal, normal) / (normal @ normal)  # To a constant one.
    tested = np.linalg.qr(reflection @ columns)[0][:, 1:]
    moved = np.array([tested, *(rng.permutation(tested) for _ in range(count))])
    squares = np.sum((moved.swapaxes(1, 2) @ (reflection @ rows)) ** 2, axis=(1, 2))
    return np.mean(squares >= squares[0])


def assert_little_is_lost(pvalues, count):
    ours, plain = rejections(pvalues, count, K)
    assert 0.3 < plain < 0.8
    assert ours >= plain - 0.05


@pytest.mark.parametrize(("a", "b"), [(5, 40), (5, 13)])
def test_welch(a, b):
    def pvalues(study):
        X, Y = study.shapes(study.noise(a) + 0.6 * study.noise(1)), study.shapes(study.noise(b))
        seed = study.rng.integers(2**31)
        return [ke.two_sample_test(X, Y, m, 99, seed).pvalue for m in ("welch", "goodall")]

    assert_little_is_lost(pvalues, 600)


def test_three_covariates_of_eighteen_specimens():
    def pvalues(study):
        x = study.rng.normal(size=(18, 3))
        noise = study.noise(18) + 0.22 * np.tensordot(x, study.noise(3), 1)
        shapes = study.shapes(noise)
        model = ke.GeodesicRegression(n_permutations=99, random_state=study.rng).fit(x, shapes)
        rows = ke.TangentSpace().fit_transform(shapes)
        return model.pvalue_, plain_pvalue(study.rng, rows, np.c_[np.ones(18), x], 99)

    assert_little_is_lost(pvalues, 400)


def scattered_factor(study, effect, error):
    tree, covariance = random_tree(study.rng, 30)
    factor, x = np.linalg.cholesky(covariance), study.rng.permutation(30) < 15
    columns = np.linalg.solve(factor, np.c_[np.ones(30), x])
    noise = np.tensordot(factor, study.noise(30), 1)
    noise += study.noise(30, np.sqrt(error * covariance[0, 0]))
    noise += effect / abs(np.linalg.qr(columns)[1][1, 1]) * x[:, None, None] * study.noise(1)
    shapes = study.shapes(noise)
    fit = ke.shape_anova(
        shapes, "x", {"x": x}, tree=tree, ids=IDS, n_permutations=99, random_state=study.rng
    )
    rows = np.linalg.solve(factor, ke.TangentSpace().fit_transform(shapes))
    return fit.pvalue[0], plain_pvalue(study.rng, rows, columns, 99)


def test_a_factor_scattered_over_a_tree_keeps_most_of_the_power():
    ours, plain = rejections(lambda study: scattered_factor(study, 1.3, 0), 200, K)
    assert ours >= 0.8 * plain > 0.4


def test_errors_in_the_means_of_species_are_not_credited_to_a_factor():
    ours, plain = rejections(lambda study: scattered_factor(study, 0, 0.05), 600, K)
    assert ours <= 0.08
    assert plain > 0.2


def test_faster_change_in_a_few_species_is_not_credited_to_their_group():
    def pvalue(study):
        tree, covariance = random_tree(study.rng, 30)
        x = study.rng.permutation(30) < 6
        branches = covariance.diagonal() - np.sort(covariance, axis=1)[:, -2]
        factor = np.linalg.cholesky(covariance + np.diag(3 * x * branches))
        shapes = study.shapes(np.tensordot(factor, study.noise(30), 1))
        options = {"tree": tree, "ids": IDS, "n_permutations": 39, "random_state": study.rng}
        return ke.shape_anova(shapes, "x", {"x": x}, **options).pvalue[0]

    assert rejections(pvalue, 600, K) <= 0.08


def test_the_branch_to_a_fast_clade_is_measured_by_that_clades_rate():
    def pvalue(study):
        tree, covariance = random_tree(study.rng, 30)
        clades = (covariance[:, np.newaxis] >= covariance[..., np.newaxis]).reshape(-1, 30)
        x = clades[np.abs(clades.sum(axis=1) - 8).argmin()]
        above = covariance[np.ix_(x, ~x)].max()
        factor = np.linalg.cholesky(covariance + 3 * np.outer(x, x) * (covariance - above))
        shapes = study.shapes(np.tensordot(factor, study.noise(30), 1))
        options = {"tree": tree, "ids": IDS, "n_permutations": 39, "random_state": study.rng}
        return ke.shape_anova(shapes, "x", {"x": x}, **options).pvalue[0]

    assert rejections(pvalue, 300, K) <= 0.12  # One branch carries the effect; see the manual.


def test_a_tree_takes_a_level_of_one_species_and_a_perfect_fit():
    rng = np.random.default_rng(0)
    tree = random_tree(rng, 30)[0]
    codes = np.minimum(np.arange(30), np.arange(30) % 2 + 1)
    means = rng.normal(size=(K, 2)) + 0.05 * rng.normal(size=(3, K, 2))
    for noise in (0, 0.001):
        shapes = means[codes] + noise * rng.normal(size=(30, K, 2))
        fit = ke.shape_anova(shapes, "C(g)", {"g": codes}, tree=tree, ids=IDS, random_state=0)
        assert fit.pvalue[0] <= 0.01


def test_the_level_holds_for_twelve_specimens_whose_spread_grows_fourfold():
    def pvalue(study):
        x = np.exp(study.rng.normal(size=12))
        shapes = study.shapes(study.noise(12, 1 + 3 * (x - x.min()) / np.ptp(x)))
        return (
            ke.GeodesicRegression(n_permutations=39, random_state=study.rng).fit(x, shapes).pvalue_
        )

    assert rejections(pvalue, 1000, K) <= 0.08
