import numpy as np
import pytest
from numpy.testing import assert_allclose

import kendall_ext as ke
from helpers import reference as ref
from helpers.estimator_contract import scikit_learn_checks
from helpers.symmetric import symmetric_sample


@pytest.mark.parametrize("m", [2, 3, 5])
def test_the_parts_agree_with_a_reflection_in_the_best_plane(m):
    X, pairs = symmetric_sample(m, 21, asymmetry=0.03, m=m)
    X = ref.reposed(X)
    model = ke.BilateralSymmetry().fit(X)
    assert set(map(frozenset, model.pairs_)) == set(map(frozenset, pairs))
    centred = X - X.mean(axis=1, keepdims=True)
    other = centred.copy()
    other[:, pairs] = centred[:, pairs[:, ::-1]]
    normal = np.linalg.eigh(centred.transpose(0, 2, 1) @ other)[1][..., :1]
    image = other - 2 * other @ normal @ normal.transpose(0, 2, 1)
    assert_allclose(model.asymmetry(X), (centred - image) / 2, atol=1e-11)
    assert_allclose(model.transform(X) + model.asymmetry(X), X, atol=1e-12)
    assert_allclose(model.asymmetry(model.transform(X)), 0, atol=1e-11)
    assert_allclose(
        2 * np.linalg.norm(model.asymmetry(X), axis=(1, 2)) / ke.centroid_size(X),
        ke.distance(X, ref.mirrored(other), metric="partial_procrustes"),
    )
    for unit in (2.0**-600, 2.0**600):
        assert_allclose(model.fit_transform(X * unit) / unit, model.transform(X), atol=1e-11)


def test_pairs_that_contradict_a_symmetric_mean_are_refused():
    X, pairs = symmetric_sample(0, 10)
    for wrong in ((pairs + 1) % X.shape[1], pairs[1:]):
        with pytest.raises(ValueError, match="pairs does not fit the mean shape"):
            ke.BilateralSymmetry(wrong).fit(X)


def test_bad_specimens_are_named():
    X, pairs = symmetric_sample(0, 10)
    model = ke.BilateralSymmetry(pairs).fit(X)
    for value in (np.nan, np.inf, 1.0):
        X[7] = value
        for method in (model.fit, model.transform, model.asymmetry):
            with pytest.raises(ke.SpecimenError, match="specimen 7"):
                method(X)


def test_a_saved_model_gives_the_same_answers(tmp_path):
    X, pairs = symmetric_sample(0, 10)
    for given in ("auto", pairs, list(map(tuple, pairs))):
        model = ke.BilateralSymmetry(given).fit(X)
        ke.save(model, tmp_path / "model.kem")
        assert np.array_equal(ke.load(tmp_path / "model.kem").transform(X), model.transform(X))


@pytest.mark.parametrize(
    ("estimator", "check"), scikit_learn_checks(ke.BilateralSymmetry(((0, 1),)))
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)
