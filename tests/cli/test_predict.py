"""``kendall-ext predict`` on foreign shapes and on shapes with gaps."""

import csv
import io

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.calibration import CalibratedClassifierCV
from sklearn.pipeline import make_pipeline

import kendall_ext as ke
from helpers import reference as ref
from helpers.paths import DATA
from kendall_ext.cli import main

X, y = ref.labelled_shapes(0, 100, n_classes=3, k=8, m=2, separation=0.1, spread=0.05)
GAPPY = X[80:].copy()
GAPPY[3, :2] = GAPPY[8, 5] = np.nan


@pytest.fixture
def predict(tmp_path, capsys):
    def run(model, shapes, *flags, status=0, **metadata):
        path, table = tmp_path / "model.kem", tmp_path / "new.csv"
        ke.save(model, path, metadata=metadata)
        ke.write_landmarks(table, shapes)
        assert main(["predict", str(path), str(table), *flags]) == status
        out, err = capsys.readouterr()
        rows = list(csv.DictReader(io.StringIO(out)))
        return {name: [row[name] for row in rows] for name in (rows or [()])[0]}, err

    return run


@pytest.fixture
def imputer_calls(monkeypatch):
    """The name and thread count of each call of an imputer from here on."""
    calls = []

    def watch(name):
        method = getattr(ke.LandmarkImputer, name)

        def watched(self, *arguments):
            calls.append((name, self.n_jobs))
            return method(self, *arguments)

        monkeypatch.setattr(ke.LandmarkImputer, name, watched)

    watch("fit")
    watch("transform")
    return calls


def test_a_foreign_shape_gets_a_low_typicality_a_note_and_the_prior(predict):
    model, new = ke.ShapeDiscriminant().fit(X[:80], y[:80]), X[80:].copy()
    new[4] = ref.mirrored(new[4])
    table, _ = predict(model, new, "--keep-flagged")
    assert list(table) == ["id", "predicted", "probability", "typicality", "note"]
    assert_allclose(np.array(table["typicality"], float), model.typicality(new), atol=1e-4)
    assert ["atypical" in note for note in table["note"]] == list(model.typicality(new) < 0.05)
    assert table["note"][4] == "mirrored atypical"
    assert float(table["probability"][4]) == pytest.approx(model.priors_.max(), abs=0.01)


@pytest.mark.parametrize(
    "model",
    [
        ke.ShapeDiscriminant(),
        ke.ShapeKNeighborsClassifier(),
        CalibratedClassifierCV(ke.ShapeDiscriminant(), cv=2),
    ],
    ids=str,
)
def test_a_model_that_takes_gaps_needs_no_imputer(predict, imputer_calls, model):
    table, _ = predict(model.fit(X[:80], y[:80]), GAPPY, imputer=None)
    assert table["predicted"] == [str(label) for label in model.predict(GAPPY)]
    expected = model.predict_proba(GAPPY).max(axis=1)
    assert_allclose(np.array(table["probability"], float), expected, atol=1e-4)
    assert not imputer_calls


def test_other_models_impute_once_and_only_if_there_are_gaps(predict, imputer_calls):
    model, imputer = ke.ShapeSVC().fit(X[:80], y[:80]), ke.LandmarkImputer().fit(X[:80])
    pipeline = make_pipeline(ke.LandmarkImputer(), ke.ShapeSVC()).fit(X[:80], y[:80])
    expected = [str(label) for label in model.predict(imputer.transform(GAPPY))]
    for stored, shapes, metadata, calls in [
        (model, X[80:], {}, []),
        (model, GAPPY, {}, ["fit", "transform"]),
        (model, GAPPY, {"imputer": imputer}, ["transform"]),
        (pipeline, GAPPY, {"imputer": imputer}, ["transform"]),
    ]:
        imputer_calls.clear()
        assert predict(stored, shapes, "--n-jobs", "3", **metadata)[0]["predicted"] == expected
        assert imputer_calls == [(name, 3) for name in calls]


@pytest.mark.parametrize("kind", [ke.ShapeDiscriminant, ke.ShapeKNeighborsClassifier, ke.ShapeSVC])
def test_only_specimens_with_too_few_landmarks_go_unlabelled(predict, kind):
    model, new = kind().fit(X[:80], y[:80]), GAPPY.copy()
    new[[0, 9, 10, 19], 2:] = np.nan
    table, err = predict(model, new, "--keep-flagged", status=1)
    assert [i for i, label in enumerate(table["predicted"]) if not label] == [0, 9, 10, 19]
    assert table["predicted"][1:9] == [str(label) for label in y[81:89]]
    assert err.count("not labelled") == 4
    assert "specimen specimen_11 " in err
    assert "no specimen that can be labelled" in predict(model, new[:1], status=2)[1]


def test_gaps_do_not_look_like_another_unit(predict):
    shapes = ref.random_shapes(0, 60, 12, 2, spread=0.02)
    shapes[:, :6] *= 0.1
    model = ke.ShapeDiscriminant(size_weight=1).fit(shapes[:50], np.arange(50) % 2)
    shapes[50:, 6:] = np.nan
    assert all(predict(model, shapes[50:])[0]["predicted"])
    assert "is the unit the same?" in predict(model, 10 * shapes[50:], status=2)[1]


def test_a_model_of_version_1_says_what_it_lacks(predict):
    model = ke.load(DATA / "models/v1/ShapeDiscriminant.kem")
    table, err = predict(model, model.shapes_)
    assert "typicality" not in table
    assert "refit it" in err
