"""Files of every format version open and answer as they did. Never rewrite one of them.

Run as a script, this writes the set for a new version into the given folder.
"""

import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline

import kendall_ext as ke
from helpers import reference as ref
from helpers.estimators import ESTIMATORS, METHODS, example, example_data
from helpers.paths import DATA
from kendall_ext.cli import main

VERSIONS = sorted((DATA / "models").glob("v*"))
TAKE_GAPS = ("LandmarkImputer", "regression_imputer", "ShapeDiscriminant", "low_rank")


def answers(model, inputs):
    methods = [*METHODS, *(["typicality"] if getattr(model, "typicality_", None) else [])]
    found = {name: getattr(model, name)(inputs) for name in methods if hasattr(model, name)}
    if hasattr(model, "inverse_transform"):
        found["inverse_transform"] = model.inverse_transform(found["transform"])
    return found


@pytest.mark.parametrize(
    "path",
    [path for folder in VERSIONS for path in sorted(folder.glob("*.kem"))],
    ids=lambda path: f"{path.parent.name}/{path.stem}",
)
def test_a_stored_model_answers_as_it_did(path):
    model, stored = ke.load_with_metadata(path)
    found = answers(model, stored["inputs"])
    assert stored["answers"]
    for name, expected in stored["answers"].items():
        if expected.dtype.kind == "f":
            assert_allclose(found[name], expected, atol=1e-8)
        else:
            assert_array_equal(found[name], expected)


def test_the_newest_version_has_every_estimator():
    assert {kind.__name__ for kind in ESTIMATORS} <= {path.stem for path in VERSIONS[-1].iterdir()}


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_a_model_of_the_command_still_labels_and_refuses(folder, tmp_path, capsys):
    model, specimens = (str(folder / "command" / name) for name in ("model.kem", "specimens.csv"))
    data = ke.read_landmarks(specimens)
    assert main(["predict", model, specimens]) == 0
    rows = [line.split(",") for line in capsys.readouterr().out.splitlines()[1:]]
    assert [row[1] for row in rows] == list(data.table["kind"])
    ke.write_landmarks(tmp_path / "flipped.tps", data.coords * [1, -1])
    assert main(["predict", model, str(tmp_path / "flipped.tps")]) != 0
    assert "mirror" in capsys.readouterr().err


def write_version(folder):
    X, y = ref.labelled_shapes(0, 24, n_classes=3, k=5, m=2, separation=0.3)
    names = np.array(["oak", "élan", "ash"])[y]
    models = {kind.__name__: example(kind) for kind in ESTIMATORS} | {
        "regression_imputer": make_pipeline(ke.LandmarkImputer(method="regression"), ke.PGA(2)),
        "exact_pga": ke.PGA(2, method="exact"),
        "polynomial": ke.ShapeSVC(kernel="polynomial", class_weight={"oak": 2.0}),
        "low_rank": ke.ShapeDiscriminant(n_centers=8, size_weight=0.5),
        "oriented": ke.ShapeSVC(orientation_weight=0.5, up=1, with_typicality=True),
        "chosen": ke.ShapeDiscriminant(allow_reflection="auto", orientation_weight=0.2, up=0),
        "search": ke.ShapeSVCCV(Cs=[1, 10], cv=StratifiedKFold(2)),
        "pipeline": make_pipeline(ke.LandmarkImputer(), ke.GPA(), ke.ShapeSVC()),
        "sigmoid": CalibratedClassifierCV(ke.ShapeSVC(), cv=2),
        "isotonic": CalibratedClassifierCV(ke.ShapeSVC(), cv=2, method="isotonic"),
    }
    (folder / "command").mkdir(parents=True)
    for name, model in models.items():
        numeric = name in ("ShapeSVR", "ShapeKernelRidge", "TwoBlockPLS", "GeodesicRegression")
        inputs, target = example_data(name, X, y if numeric else names)
        model.fit(inputs[3:], target[3:])
        new = inputs[:3].copy()
        if name in TAKE_GAPS:
            new[0, 2] = np.nan
        metadata = {"inputs": new, "answers": answers(model, new)}
        ke.save(model, folder / f"{name}.kem", metadata=metadata)
    specimens, model = (str(folder / "command" / name) for name in ("specimens.csv", "model.kem"))
    ke.write_landmarks(specimens, X, table={"kind": names})
    main(["classify", specimens, "--label", "kind", "--save", model])


if __name__ == "__main__":
    write_version(Path(sys.argv[1]))
