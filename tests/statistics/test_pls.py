import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline

import kendall_ext as ke
from helpers import covariation as sim
from helpers import reference as ref
from helpers.estimator_contract import scikit_learn_checks

X = ref.reposed(ref.random_shapes(0, 20, 6, 3, spread=0.1))
SECOND = {
    "shapes": ref.reposed(ref.random_shapes(1, 20, 5, 2, spread=0.1)),
    "many landmarks": ref.random_shapes(2, 20, 40, 3, spread=0.1),
    "numbers": np.random.default_rng(3).normal(1e3, [1, 5, 40], (20, 3)),
    "one number": np.arange(20.0),
}


@pytest.mark.parametrize(("estimator", "check"), scikit_learn_checks(ke.TwoBlockPLS()))
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("first", [X, ref.random_shapes(4, 20, 30, 2, spread=0.1)])
@pytest.mark.parametrize("y", SECOND.values(), ids=SECOND)
def test_it_is_the_svd_of_the_cross_covariance(first, y):
    a = sim.tangent_rows(first)
    b = sim.tangent_rows(y) if y.ndim == 3 else (y - y.mean(axis=0)).reshape(20, -1)
    left, values, right = np.linalg.svd(a.T @ b / 19, full_matrices=False)
    model = ke.TwoBlockPLS().fit(first, y)
    count = model.n_components_
    assert count == np.sum(values > 1e-8 * values[0])
    assert_allclose(model.singular_values_, values[:count], 1e-9)
    assert_allclose(
        model.explained_covariance_ratio_, values[:count] ** 2 / np.sum(values**2), 1e-9
    )
    s, t = model.transform(first, y)
    signs = np.sign(np.sum(s * (a @ left[:, :count]), axis=0))
    assert_allclose(model.x_weights_.reshape(count, -1), (left[:, :count] * signs).T, atol=1e-9)
    assert_allclose(t, b @ right[:count].T * signs, atol=1e-9 * abs(t).max())
    assert_allclose(model.correlations_, np.diag(np.corrcoef(s.T, t.T), count), 1e-9)
    assert_allclose([model.x_std_, model.y_std_], np.std([s, t], axis=1, ddof=1), 1e-9)
    assert (s.max(axis=0) >= -s.min(axis=0) - 1e-9).all()
    assert_allclose(ke.integration_test(first, y, 1).statistic, model.correlations_[0], 1e-9)


@pytest.mark.parametrize("y", SECOND.values(), ids=SECOND)
def test_axes_as_shapes_have_their_scores_and_survive_saving(y, tmp_path):
    model = ke.TwoBlockPLS(1).fit(X, y)
    ke.save(model, tmp_path / "pls")
    loaded = ke.load(tmp_path / "pls")
    for ours, theirs in zip(model.transform(X, y), loaded.transform(X, y), strict=True):
        assert_array_equal(ours, theirs)
    s, t = model.transform(*loaded.axis_shapes(sd=1.5))
    assert_allclose([s / model.x_std_, t / model.y_std_], [[[-1.5], [1.5]]] * 2, 1e-9)


def test_it_feeds_a_pipeline_and_takes_any_unit():
    y = SECOND["numbers"]
    scores = make_pipeline(ke.TwoBlockPLS(2)).fit_transform(X, y)
    for unit in (2.0**-600, 2.0**600):
        assert_allclose(ke.TwoBlockPLS(2).fit_transform(X * unit, y * unit), scores, atol=1e-12)


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({"n_components": 4}, SECOND["numbers"], "n_components is 4.* only 3"),
        ({}, SECOND["numbers"][:19], "X has 20 specimens, but y has 19"),
        ({}, np.full(20, 0.1), "numbers in y do not vary"),
        ({}, np.where(np.arange(20) == 7, np.nan, 1), "y: specimen 7"),
        ({}, ["a", "b"] * 10, "y must hold numbers"),
    ],
)
def test_faults_are_named(options, y, message):
    with pytest.raises(ValueError, match=message):
        ke.TwoBlockPLS(**options).fit(X, y)


def test_new_values_of_y_are_checked():
    model = ke.TwoBlockPLS().fit(X, SECOND["shapes"])
    with pytest.raises(ValueError, match=r"y must have shape \(n, 5, 2\)"):
        model.transform(X, SECOND["shapes"][:, :4])
    with pytest.raises(ValueError, match="y: specimen 0"):
        model.transform(X, SECOND["shapes"] * 0)
