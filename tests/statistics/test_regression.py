"""Geodesic regression."""

from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.utils.estimator_checks import estimator_checks_generator

import kendall_ext as ke
from helpers.linear import studentised
from helpers.reference import mirrored, random_shapes, reposed
from helpers.simulation import Study, rejections


def simulate(seed, m, p, noise, n=30):
    """Centred covariates, shapes, and the true intercept and slopes."""
    rng = np.random.default_rng(seed)
    base = rng.normal(size=(7, m))
    slopes = 0.25 * ke.log_map(base, rng.normal(size=(p, 7, m)))
    t = rng.uniform(-1, 1, (n, p))
    t -= t.mean(axis=0)
    shapes = ke.exp_map(base, np.tensordot(t, slopes, 1)) + noise * rng.normal(size=(n, 7, m))
    return t, reposed(shapes, seed), base, slopes


@pytest.mark.parametrize("m", [1, 2, 3, 4])
@pytest.mark.parametrize("p", [1, 3])
def test_a_known_model_is_recovered_in_any_units(m, p):
    t, Y, base, slopes = simulate(0, m, p, 0)
    units = 10.0 ** np.array([6, -7, 0][:p])
    model = ke.GeodesicRegression().fit((t + 50) * units, Y)
    turn = ke.procrustes(model.intercept_, base).rotation
    assert_allclose(model.intercept_ @ turn, ke.preshape(base), atol=1e-9)
    assert_allclose(model.coef_ @ turn * units[:, None, None], slopes, atol=1e-9)
    assert ke.distance(model.predict((t + 50) * units), Y).max() < 1e-9
    assert_allclose(model.r2_, 1)


@pytest.mark.parametrize("m", [2, 3, 4])
@pytest.mark.parametrize("p", [1, 2])
def test_the_fit_is_a_least_squares_minimum(m, p):
    t, Y, *_ = simulate(1, m, p, 0.1)
    model = ke.GeodesicRegression().fit(t, Y)
    rng = np.random.default_rng(0)

    def squares(base, slopes):
        return np.sum(ke.distance(ke.exp_map(base, np.tensordot(t, slopes, 1)), Y) ** 2)

    least = squares(model.intercept_, model.coef_)
    for step in 1e-5 * rng.normal(size=(5, p + 1, 7, m)):
        up, down = (squares(model.intercept_ + h[0], model.coef_ + h[1:]) for h in (step, -step))
        assert min(up, down) > least
        assert abs(up - down) < 1e-11
    assert_allclose(np.sum(model.residuals_**2), least)
    assert ke.distance(ke.exp_map(model.predict(t), model.residuals(t, Y)), Y).max() < 1e-13
    total = np.sum(ke.distance(Y, ke.frechet_mean(Y)) ** 2)
    assert_allclose([model.r2_, model.score(t, Y)], 1 - least / total)


def test_redundant_covariates_poses_and_reflections_change_nothing():
    t, Y, *_ = simulate(2, 3, 1, 0.02)
    expected = ke.GeodesicRegression(allow_reflection=True).fit(t[:, 0], Y)
    wide = np.c_[t, np.full(30, 0.1), 3 * t + 1]
    flipped = reposed(np.concatenate([Y[:9], mirrored(Y[9:])]))
    model = ke.GeodesicRegression(allow_reflection=True).fit(wide, flipped)
    assert not model.coef_[1:].any()
    assert ke.distance(model.predict(wide), expected.predict(t)).max() < 1e-9


def test_the_pvalue_matches_full_enumeration_with_ties():
    t, Y = np.array([0.0, 0, 1, 2, 2]), random_shapes(3, 5, 5, 3, 0.3)
    logs = ke.TangentSpace().fit_transform(Y)
    values = np.array([studentised(logs, np.array(order)[:, None]) for order in permutations(t)])
    models = [ke.GeodesicRegression(n_permutations=3999, random_state=0, n_jobs=j) for j in (1, 3)]
    one, other = (model.fit(t, Y).pvalue_ for model in models)
    assert one == other
    assert abs(one - np.mean(values >= values[0] - 1e-9)) < 0.025


def test_the_permutation_test_holds_its_level_and_finds_a_trend():
    model = ke.GeodesicRegression(n_permutations=19)
    pvalues = [
        model.set_params(random_state=i).fit(np.arange(12), random_shapes(i, 12, 5, 3, 0.2)).pvalue_
        for i in range(1500)
    ]
    assert 0.025 < np.mean(np.array(pvalues) <= 0.05) < 0.075
    assert model.fit(*simulate(4, 3, 1, 0.05)[:2]).pvalue_ == 1 / 20


@pytest.mark.parametrize("k", [5, 60])
@pytest.mark.parametrize("copies", [1, 3])
def test_the_level_holds_when_noise_grows_along_the_covariate(k, copies):
    t, groups = np.linspace(0, 1, 25) ** 3, np.repeat(range(25), copies)

    def pvalue(study):
        noise = study.noise(25, 1 + t)[groups] + 0.5 * study.noise(len(groups))
        model = ke.GeodesicRegression(n_permutations=39, random_state=study.rng)
        return model.fit(t[groups], study.shapes(noise), groups).pvalue_

    assert rejections(pvalue, 2000 if k == 5 else 600, k) <= 0.08


def test_a_sorted_series_is_not_taken_for_a_video():
    t, study = np.linspace(-20, 20, 200), Study(0, 8)
    Y = study.shapes(study.noise(200, 0.2) + t[:, None, None] * 0.2 * study.noise(1))
    assert ke.GeodesicRegression(n_permutations=999, random_state=0).fit(t, Y).pvalue_ == 0.001


def test_bad_input_is_named():
    t, Y, *_ = simulate(5, 3, 1, 0.02)
    for X, y, message in [
        (Y, t, "the shapes are y"),
        (t[1:], Y, "29 rows"),
        (np.where(np.arange(30) == 4, np.nan, 1), Y, "row 4"),
        (t, Y[[0] * 30], "do not vary"),
    ]:
        with pytest.raises(ValueError, match=message):
            ke.GeodesicRegression().fit(X, y)


class NumbersAsShapes(ke.GeodesicRegression):
    """Reads each target of scikit-learn's checks as a landmark between two fixed ones."""

    def _responses(self, y, n):
        if y is not None:
            y = [[[-8], [8], [value]] for value in np.asarray(y, dtype=float).ravel()]
        return super()._responses(y, n)

    def predict(self, X):
        return super().predict(X)[..., 0]

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = False  # Or the checks would pass nothing else.
        return tags


# These two demand that a 1-D X be refused, and here it is a single covariate.
CHECKS = [
    pytest.param(model, check, id=check.func.__name__)
    for model, check in estimator_checks_generator(NumbersAsShapes())
    if check.func.__name__ not in ("check_fit1d", "check_fit2d_predict1d")
]


@pytest.mark.parametrize(("estimator", "check"), CHECKS)
def test_scikit_learn_contract(estimator, check):
    check(estimator)
