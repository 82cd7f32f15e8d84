"""Calls that would run and give a meaningless answer get the right one, or an error."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.pipeline import make_pipeline

import kendall_ext as ke
from helpers import reference as ref

X, y = ref.labelled_shapes(0, 40, k=11, m=2)
BLOCKS = pd.DataFrame({f"{axis}{j}": X[:, j, a] for a, axis in enumerate("xy") for j in range(11)})
VISIBLE = pd.DataFrame(
    {"id": [f"s{i}" for i in range(40)]}
    | {
        f"p{j}_{axis}": X[:, j, a] if a < 2 else np.linspace(0, 1, 40)
        for j in range(11)
        for a, axis in enumerate(["x", "y", "visibility"])
    }
)


@pytest.mark.parametrize("n_dim", [None, 2])
@pytest.mark.parametrize("frame", [BLOCKS, VISIBLE], ids=["blocks", "visibility"])
def test_a_data_frame_is_read_by_its_header(frame, n_dim, tmp_path):
    assert_allclose(ke.pairwise_distances(frame, n_dim=n_dim), ke.pairwise_distances(X))
    plain = ke.ShapeDiscriminant().fit(X, y)
    ke.save(ke.ShapeDiscriminant(n_dim=n_dim).fit(frame, y), tmp_path / "m.kem")
    model = ke.load(tmp_path / "m.kem")
    expected = plain.predict_proba(X)
    assert_allclose(plain.predict_proba(frame), expected)
    for same in (X, frame, frame.iloc[:, ::-1], frame.to_numpy(), frame.to_numpy().tolist()):
        assert_allclose(model.predict_proba(same), expected)
    with pytest.raises(ValueError, match="missing"):
        model.predict(frame.drop(columns=frame.columns[1]))
    svm = ke.ShapeSVC(n_dim=n_dim)
    assert_array_equal(ke.leave_one_out(svm, frame, y), ke.leave_one_out(svm, X, y))


def test_visibility_is_never_a_third_axis():
    with pytest.raises(ValueError, match="2 axes, but n_dim=3"):
        ke.ShapeSVC(n_dim=3).fit(VISIBLE, y)


@pytest.mark.parametrize(
    "kind", [ke.ShapeSVC, ke.ShapeSVCCV, ke.ShapeDiscriminant, ke.ShapeKernelPCA]
)
def test_size_weight_is_refused_on_shapes_of_one_size(kind):
    with pytest.raises(ValueError, match="size_weight=1 would do nothing"):
        kind(size_weight=1).fit(ke.GPA().fit_transform(X).round(5), y)
    make_pipeline(ke.GPA(scale=False), kind(size_weight=1)).fit(X, y)


@pytest.mark.parametrize("model", [ke.ShapeSVC(), make_pipeline(ke.GPA(), ke.ShapeSVC())], ids=str)
def test_a_calibrated_model_never_answers_once_for_each_landmark(model):
    calibrated = CalibratedClassifierCV(model, cv=2).fit(X, y)
    with pytest.raises(ValueError, match=r"pass X\[None\]"):
        calibrated.predict(X[0])
    assert calibrated.predict(X[0][None]).shape == model.fit(X, y).predict(X[0]).shape == (1,)


@pytest.mark.parametrize("n_dim", [None, 2])
@pytest.mark.parametrize("shapes", [X, BLOCKS], ids=["array", "frame"])
def test_pandas_output_passes_through_steps_that_give_shapes(shapes, n_dim):
    def pipeline():
        return make_pipeline(ke.LandmarkImputer(n_dim=n_dim), ke.GPA(n_dim=n_dim), ke.PGA(2))

    expected = pipeline().fit_transform(X)
    scores = pipeline().set_output(transform="pandas").fit_transform(shapes)
    assert list(scores.columns) == ["pga0", "pga1"]
    assert_allclose(scores, expected, atol=1e-9)
    with sklearn.config_context(transform_output="pandas"):
        assert_allclose(pipeline().fit(shapes).transform(shapes), expected, atol=1e-9)
