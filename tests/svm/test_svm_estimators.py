import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

import kendall_ext as ke
from helpers import reference as ref
from helpers.estimator_contract import scikit_learn_checks

X, y = ref.labelled_shapes(0, 150, n_classes=4)


@pytest.mark.parametrize("class_weight", [None, "balanced", {1: 3.0, 2: 0.2}])
@pytest.mark.parametrize("n_classes", [3, 9])
@pytest.mark.parametrize("shape", ["ovr", "ovo"])
def test_many_classes_follow_scikit_learn(shape, n_classes, class_weight):
    shapes, labels = ref.labelled_shapes(0, 800, n_classes)
    keep = (labels != 0) | (np.arange(800) % 3 == 0)
    train, labels, test = shapes[keep], labels[keep], shapes[~keep]
    options = {"C": 2, "tol": 1e-8, "class_weight": class_weight, "decision_function_shape": shape}
    ours = ke.ShapeSVC(gamma=20, **options).fit(train, labels)
    peer = SVC(gamma=20, **options).fit(ref.invariants(train), labels)
    rho = ref.invariants(test)
    assert_allclose(ours.decision_function(test), peer.decision_function(rho), atol=1e-5)
    assert_array_equal(ours.support_, peer.support_)
    assert_array_equal(ours.n_support_, peer.n_support_)
    assert_allclose(ours.dual_coef_, peer.dual_coef_, atol=2e-3)
    assert_allclose(ours.class_weight_, peer.class_weight_)
    votes = ours.set_params(decision_function_shape="ovr").decision_function(test)
    assert_array_equal(ours.predict(test), votes.argmax(axis=1))


@pytest.mark.parametrize(
    "names", [list("dcba"), [True, False], [10, -1, 3], [2.0, 1.0], np.array(["x", "y"], object)]
)
def test_labels_of_any_type(names):
    codes = y % len(names)
    predicted = ke.ShapeSVC(tol=1e-8).fit(X, [names[c] for c in codes]).predict(X)
    assert list(predicted) == [names[c] for c in ke.ShapeSVC(tol=1e-8).fit(X, codes).predict(X)]


def test_one_shape_at_a_time_gives_the_same_bits():
    model = ke.ShapeSVC().fit(X, y)
    assert_array_equal([model.decision_function(x)[0] for x in X], model.decision_function(X))


def test_zero_weights_keep_the_indices_and_every_class():
    weights = np.where((y == 1) | (np.arange(150) % 4 == 0), 0, 1.0)
    kept = np.flatnonzero(weights)
    model = ke.ShapeSVC(class_weight="balanced").fit(X, y, sample_weight=weights)
    subset = ke.ShapeSVC(class_weight="balanced").fit(X[kept], y[kept])
    assert_array_equal(model.classes_, [0, 1, 2, 3])
    assert_array_equal(model.support_, kept[subset.support_])
    assert_array_equal(model.predict(X), subset.predict(X))
    assert model.decision_function(X).shape == (150, 4)


def test_pipeline_grid_search_clone_and_pickle():
    pipeline = make_pipeline(FunctionTransformer(ke.preshape), ke.ShapeSVC())
    search = GridSearchCV(pipeline, {"shapesvc__C": [1e-3, 1]}, cv=3).fit(X, y)
    assert search.best_params_ == {"shapesvc__C": 1}
    copy = pickle.loads(pickle.dumps(search))
    assert_array_equal(copy.decision_function(X), search.decision_function(X))
    with pytest.raises(NotFittedError):
        clone(search.best_estimator_[-1]).predict(X)


def test_calibrated_probabilities_beat_chance():
    model = CalibratedClassifierCV(ke.ShapeSVC(), ensemble=False).fit(X[:100], y[:100])
    probabilities = model.predict_proba(X[100:])
    assert_allclose(probabilities.sum(axis=1), 1)
    assert log_loss(y[100:], probabilities) < 0.7 * np.log(4)


def test_flat_rows_work_with_n_dim_and_keep_their_column_order():
    table = pd.DataFrame(X.reshape(150, -1)).add_prefix("c")
    model = ke.ShapeSVC(n_dim=3).fit(table, y)
    assert_array_equal(model.predict(table), ke.ShapeSVC().fit(X, y).predict(X))
    assert_array_equal(model.predict(X), model.predict(table))
    with pytest.raises(ValueError, match="same order"):
        model.predict(table.iloc[:, ::-1])


def test_linear_kernels_are_scaled_to_the_data():
    skulls, sex = ke.datasets.load_macaques()
    assert (ke.leave_one_out(ke.ShapeSVC(kernel="linear"), skulls, sex) == sex).sum() == 15


def test_the_default_regression_does_not_depend_on_the_unit_of_y():
    target = ke.distance(X, X[0])
    fitted = ke.ShapeSVR().fit(X[:100], target[:100])
    assert fitted.score(X[100:], target[100:]) > 0.7
    for unit in (2.0**-20, 2.0**20):
        other = ke.ShapeSVR().fit(X[:100], unit * target[:100])
        assert_allclose(other.predict(X) / unit, fitted.predict(X), rtol=1e-9)
    assert_allclose(ke.ShapeSVR().fit(X, np.full(150, 3.5)).predict(X[:2]), 3.5)


def test_an_offset_in_y_moves_only_the_intercept():
    target = np.round(2**10 * ke.distance(X, X[0]))
    plain, shifted = (ke.ShapeSVR(tol=1e-6).fit(X, target + offset) for offset in (0, 2.0**45))
    assert_allclose(shifted.predict(X) - 2.0**45, plain.predict(X), atol=0.02)


def test_the_one_class_machine_rejects_another_shape():
    shapes = ref.random_shapes(0, 600, 6, 3, spread=0.1)
    model = ke.ShapeOneClassSVM(nu=0.1).fit(shapes[:400])
    assert (model.predict(shapes[:400]) == -1).mean() <= 0.1
    assert (model.predict(shapes[400:]) == 1).mean() > 0.75
    assert (model.predict(ref.mirrored(shapes)) == -1).all()
    assert np.isfinite(ke.ShapeOneClassSVM(nu=1).fit(shapes).decision_function(shapes)).all()


def test_verbose_shows_a_progress_bar(capsys):
    ke.ShapeSVC(verbose=True).fit(X, y)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("message", "options", "arguments"),
    [
        ("only one class", {}, (X, np.zeros(150))),
        ("only one class", {}, (X, y, y == 0)),
        ("150 specimens, but y has 3", {}, (X, y[:3])),
        ("specimen 149", {}, (X, ["a", "b"] * 74 + ["a", np.nan])),
        ("specimen 1", {}, (X, pd.array(["a", None, "b"] * 50, dtype="string"))),
        ("sample_weight", {}, (X, y, -np.ones(150))),
        ("n_dim", {}, (X.reshape(150, -1), y)),
        ("transpose", {}, (X.transpose(1, 2, 0), y)),
        ("C,", {"C": 0}, (X, y)),
        ("tol", {"tol": 0}, (X, y)),
        ("tol", {"tol": 5}, (X, y)),
        ("max_iter", {"max_iter": 0}, (X, y)),
        ("cache_size", {"cache_size": -1}, (X, y)),
        (r"class_weight names \['1'\]", {"class_weight": {"1": 2}}, (X, y)),
        ("class_weight", {"class_weight": {1: -2}}, (X, y)),
        ("2 to 1000 classes", {}, (np.tile(X, (7, 1, 1)), np.arange(1050))),
    ],
)
def test_bad_input_is_named_and_leaves_the_model_as_it_was(message, options, arguments):
    model = ke.ShapeSVC().fit(X[:, :5], y)
    before = model.predict(X[:, :5])
    with pytest.raises(ValueError, match=message):
        model.set_params(**options).fit(*arguments)
    assert_array_equal(model.predict(X[:, :5]), before)


@pytest.mark.parametrize("shapes", [X[:, :5], X[:, :, :2], X.reshape(150, 9, 2), X[0, :4]])
def test_another_k_or_m_is_refused(shapes):
    with pytest.raises(ValueError, match="training set has 6 landmarks in 3 dimensions"):
        ke.ShapeSVC().fit(X, y).predict(shapes)


def contract_cases():
    """Weights equal repeats only at a fixed kernel and a tight tolerance, so test that there."""
    exact = {"gamma": 50.0, "tol": 1e-12}
    defaults = [ke.ShapeSVC(), ke.ShapeSVR(), ke.ShapeOneClassSVM(), ke.ShapeSVCCV(Cs=[10], cv=2)]
    fixed = [
        ke.ShapeSVC(**exact),
        ke.ShapeSVR(C=1.0, epsilon=0.1, **exact),
        ke.ShapeOneClassSVM(**exact),
        ke.ShapeSVCCV(gammas=[50.0], tol=1e-12),
    ]
    return [case for case in scikit_learn_checks(*defaults) if "equivalence" not in case.id] + [
        case for case in scikit_learn_checks(*fixed) if "equivalence" in case.id
    ]


@pytest.mark.parametrize(("estimator", "check"), contract_cases())
def test_scikit_learn_contract(estimator, check):
    check(estimator)
