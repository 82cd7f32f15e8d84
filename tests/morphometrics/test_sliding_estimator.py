"""SlidingLandmarks as an estimator: its contract, storage, threads and interruption."""

import _thread
import pickle
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline

import kendall_ext as ke
from helpers.estimator_contract import scikit_learn_checks
from helpers.semilandmarks import meshes, outlines, surfaces

X, CURVES = outlines(12, 20, spacing_seed=1, every=10)


@pytest.mark.parametrize("criterion", ["bending", "procrustes"])
@pytest.mark.parametrize("kind", ["curves", "surface"])
def test_neither_threads_nor_other_specimens_change_a_bit(kind, criterion):
    shapes, indices = (outlines if kind == "curves" else surfaces)(37, 110, spacing_seed=1)
    model = ke.SlidingLandmarks(**{kind: indices}, criterion=criterion, n_jobs=1)
    expected = model.fit_transform(shapes)
    assert_array_equal(clone(model).set_params(n_jobs=4).fit(shapes).transform(shapes), expected)
    assert_array_equal(model.transform(shapes[::-3]), expected[::-3])
    assert_array_equal(model.transform(shapes[5]), expected[5])


def test_flat_rows_stay_flat_and_the_input_is_untouched():
    rows = X.reshape(12, -1).copy()
    slid = ke.SlidingLandmarks(curves=CURVES, n_dim=2).fit_transform(rows)
    assert_array_equal(slid, ke.SlidingLandmarks(curves=CURVES).fit_transform(X).reshape(12, -1))
    assert_array_equal(rows, X.reshape(12, -1))


@pytest.mark.parametrize("curves", [CURVES, np.array(CURVES), [range(11)]])
def test_saved_and_pickled_models_give_the_same_answers(curves, tmp_path):
    model = ke.SlidingLandmarks(curves=curves, criterion="procrustes").fit(X[:8])
    expected = model.transform(X[8:])
    model.set_params(criterion="bending", curves=[[0, 1, 2]])  # These count from the next fit.
    ke.save(model, tmp_path / "model")
    for copy in (model, ke.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.transform(X[8:]), expected)
    ke.save(ke.SlidingLandmarks(curves=curves).fit(X), tmp_path / "model")
    assert_array_equal(ke.load(tmp_path / "model").curves, curves)


def test_a_pipeline_passes_meshes_on_and_can_be_saved(tmp_path):
    shapes, surface = surfaces(4, 40, spacing_seed=1)
    pipeline = make_pipeline(ke.SlidingLandmarks(surface=surface), ke.PGA(n_components=2))
    pipeline.fit(shapes, slidinglandmarks__meshes=meshes(4, 400))
    assert_array_equal(
        pipeline[0].mean_, clone(pipeline[0]).fit(shapes, None, meshes(4, 400)).mean_
    )
    ke.save(pipeline, tmp_path / "model")
    assert_array_equal(ke.load(tmp_path / "model").transform(shapes), pipeline.transform(shapes))


def test_running_out_of_passes_warns():
    with pytest.warns(ConvergenceWarning, match="Sliding did not converge") as caught:
        model = ke.SlidingLandmarks(curves=CURVES, max_iter=1).fit(X)
    assert (model.converged_, model.n_iter_, caught[0].filename) == (False, 1, __file__)


def test_verbose_shows_progress(capsys):
    ke.SlidingLandmarks(curves=CURVES, verbose=True).fit_transform(X)
    shown = capsys.readouterr().err
    assert "Finding the mean: 100%" in shown
    assert "Sliding: 100%" in shown


def test_ctrl_c_stops_a_fit_and_keeps_the_last_one():
    model = ke.SlidingLandmarks(curves=CURVES).fit(X)
    expected = model.transform(X)
    shapes, surface = surfaces(20, 1000, spacing_seed=1)
    model.set_params(curves=None, surface=surface, tol=1e-300, max_iter=10**6)  # It never ends.
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(shapes)
    assert_array_equal(model.transform(X), expected)


@pytest.mark.parametrize(
    ("name", "value"),
    [("criterion", "other"), ("tol", 0), ("tol", np.nan), ("max_iter", 0), ("n_jobs", 0)],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        ke.SlidingLandmarks(curves=CURVES, **{name: value}).fit(X)


# These checks feed landmarks on a line, where nothing can slide.
@pytest.mark.parametrize(
    ("estimator", "check"), scikit_learn_checks(ke.SlidingLandmarks(curves=[]))
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)
