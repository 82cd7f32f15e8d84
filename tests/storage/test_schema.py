"""The declared schema: it matches the classes, and is checked on loading."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import calibration
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import StratifiedKFold

import kendall_ext as ke
from helpers import reference as ref
from helpers.estimators import ESTIMATORS, METHODS, example, example_data
from kendall_ext import _core
from kendall_ext._storage.schema import SCHEMAS

X, y = ref.labelled_shapes(0, 36, n_classes=3, k=5, m=2)
X[::5] = ref.mirrored(X[::5])


def rewritten(model, path, change):
    """Saves the model, and applies `change` to the fields of its stored tree."""
    ke.save(model, path)
    root = _core.read_model_file(str(path)).root
    change(root[1]["model"][1])
    _core.write_model_file(str(path), root)
    return path


@pytest.mark.parametrize("kind", ESTIMATORS, ids=lambda kind: kind.__name__)
def test_the_schema_declares_every_parameter(kind):
    assert sorted(SCHEMAS[kind.__name__].parameters.split()) == sorted(example(kind).get_params())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: model["state"][1].pop("dual_coef_"), "lacks dual_coef_"),
        (lambda model: model["state"][1].update(extra_=1), "unknown field 'extra_'"),
        (lambda model: model["state"][1].update(means_=np.ones((4, 2))), "means_ of the wrong"),
        (lambda model: model["state"][1].update(confidence_="1"), "confidence_ of the wrong"),
        (lambda model: model["parameters"][1].update(depth=1), "unknown parameter 'depth'"),
    ],
)
def test_a_file_that_breaks_the_schema_is_refused(change, message, tmp_path):
    path = rewritten(ke.ShapeDiscriminant().fit(X, y), tmp_path / "m.kem", change)
    with pytest.raises(ValueError, match=message):
        ke.load(path)


@pytest.mark.parametrize("kind", ESTIMATORS, ids=lambda kind: kind.__name__)
def test_a_model_answers_as_it_was_fitted_after_set_params(kind, tmp_path):
    inputs, target = example_data(kind.__name__, X, y)
    model = example(kind).fit(inputs, target)
    methods = [name for name in METHODS if hasattr(model, name)]
    before = [getattr(model, name)(inputs) for name in methods]
    changes = {"kernel": "laplacian", "allow_reflection": True, "size_weight": 1.0}
    changes |= {"scale": False, "metric": "embedding", "method": "exact", "gamma": 9.0}
    model.set_params(**{name: changes[name] for name in changes.keys() & model.get_params()})
    ke.save(model, tmp_path / "m.kem")
    loaded = ke.load(tmp_path / "m.kem")
    assert loaded.get_params() == example(kind).get_params()
    for copy in (model, loaded, pickle.loads(pickle.dumps(model))):
        for name, expected in zip(methods, before, strict=True):
            assert_allclose(getattr(copy, name)(inputs), expected, atol=1e-12)


def test_parameters_of_prediction_take_effect_and_are_stored(tmp_path):
    model = ke.ShapeKNeighborsClassifier().fit(X, y).set_params(n_neighbors=1)
    ke.save(model, tmp_path / "m.kem")
    assert model.score(X, y) == ke.load(tmp_path / "m.kem").score(X, y) == 1


def test_code_among_the_parameters_can_be_replaced_before_saving(tmp_path):
    model = ke.ShapeSVCCV(scoring=lambda *_: 0.0).fit(X, y).set_params(scoring="accuracy")
    ke.save(model, tmp_path / "m.kem")
    assert ke.load(tmp_path / "m.kem").scoring == "accuracy"


def _as_temperature(model):
    for member in model["members"]:
        member[1].update(method="temperature", curves=[("dict", {"beta": 1.0})])


@pytest.mark.parametrize(
    ("change", "what"),
    [
        (_as_temperature, "temperature calibration"),
        (lambda model: model["parameters"][1].update(warmth=1), "the warmth of Calibrated"),
        (lambda model: model["parameters"][1]["cv"][1].update(name="NewKFold"), "NewKFold"),
    ],
)
def test_a_file_that_needs_a_newer_scikit_learn_says_so(change, what, tmp_path, monkeypatch):
    model = CalibratedClassifierCV(ke.ShapeSVC(), cv=StratifiedKFold(2)).fit(X, y)
    path = rewritten(model, tmp_path / "m.kem", change)
    monkeypatch.delattr(calibration, "_TemperatureScaling", raising=False)
    with pytest.raises(ValueError, match=rf"m.kem needs a newer scikit-learn .* for {what}"):
        ke.load(path)


@pytest.mark.parametrize("kind", ESTIMATORS, ids=lambda kind: kind.__name__)
def test_the_schema_declares_every_fitted_attribute(kind):
    inputs, target = example_data(kind.__name__, X, y)
    fitted = {name for name in vars(example(kind).fit(inputs, target)) if name.endswith("_")}
    assert fitted <= SCHEMAS[kind.__name__].attribute_names()


def test_attributes_that_a_user_added_come_back(tmp_path):
    model = ke.GPA().fit(X)
    model.museum_ = "Leiden"
    ke.save(model, tmp_path / "m.kem")
    assert ke.load(tmp_path / "m.kem").museum_ == "Leiden"
