import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_classifier
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    ShuffleSplit,
    StratifiedGroupKFold,
    cross_val_predict,
)
from sklearn.pipeline import make_pipeline

import kendall_ext as ke
from helpers import reference as ref

SKULLS, SEX = ke.datasets.load_macaques()


def refits(model, X, y):
    """Holds out each specimen with its copies."""
    groups = ke.find_replicates(X, labels=y if is_classifier(model) else None)
    return cross_val_predict(model, X, y, cv=LeaveOneGroupOut(), groups=groups)


@pytest.mark.parametrize(("n_neighbors", "correct"), [(5, 12), (6, 14), (7, 13)])
def test_macaque_neighbours(n_neighbors, correct):
    predicted = ke.leave_one_out(ke.ShapeKNeighborsClassifier(n_neighbors), SKULLS, SEX)
    assert (predicted == SEX).sum() == correct


@pytest.mark.parametrize(
    ("gamma", "trained", "held_out"), [(0.05, 16, 5), (0.1, 16, 11), (0.15, 16, 13), (0.2, 15, 15)]
)
def test_macaque_svm_matches_kernlab(gamma, trained, held_out):
    model = ke.ShapeSVC(C=500, gamma=gamma, tol=1e-6)
    assert (ke.leave_one_out(model, SKULLS, SEX) == SEX).sum() == held_out
    assert (model.fit(SKULLS, SEX).predict(SKULLS) == SEX).sum() == trained
    assert model.set_params(gamma=10).fit(SKULLS, SEX).score(SKULLS, SEX) == 1


def test_size_tells_the_houses_apart():
    X, y = ke.datasets.make_houses()
    assert 0.83 < (ke.leave_one_out(ke.ShapeSVC(), X, y) == y).mean() < 0.92
    assert_array_equal(ke.leave_one_out(ke.ShapeSVC(size_weight=1), X, y), y)


@given(
    seed=st.integers(0, 9999),
    n=st.integers(10, 45),
    n_classes=st.integers(2, 4),
    C=st.sampled_from([1e-3, 0.3, 10, 500]),
    gamma=st.sampled_from([0.1, 30.0, 3000.0]),
    kernel=st.sampled_from(["gaussian", "gaussian", "laplacian", "linear", "polynomial"]),
    class_weight=st.sampled_from([None, "balanced", {0: 2.5}]),
    oddity=st.sampled_from([None, "class of one", "duplicates"]),
)
def test_fast_leave_one_out_equals_refits(seed, n, n_classes, oddity, **options):
    X, y = ref.labelled_shapes(seed, n, n_classes)
    if oddity == "class of one":
        y[0] = n_classes
    if oddity == "duplicates":
        X[1::4] = X[0]
    model = ke.ShapeSVC(**options)
    assert_array_equal(ke.leave_one_out(model, X, y), refits(model, X, y))


def test_fast_leave_one_out_of_a_large_problem_on_any_thread_count():
    X, y = ref.labelled_shapes(0, 2100, separation=0.15)
    model = ke.ShapeSVC(gamma=20.0, n_jobs=1)
    predicted = ke.leave_one_out(model, X, y)
    changed = np.flatnonzero(predicted != model.fit(X, y).predict(X))
    assert len(changed) > 0
    for i in [*changed[:6], 0, 1, 2]:
        assert model.fit(np.delete(X, i, 0), np.delete(y, i)).predict(X[i]) == predicted[i]
    assert_array_equal(ke.leave_one_out(model.set_params(n_jobs=5), X, y), predicted)


@pytest.mark.parametrize(
    "model",
    [
        ke.ShapeKNeighborsClassifier(4),
        ke.ShapeKNeighborsClassifier(3, weights="distance"),
        ke.ShapeSVR(),
        make_pipeline(ke.ShapeSVC()),
    ],
    ids=str,
)
def test_leave_one_out_of_other_estimators_equals_refits(model):
    X, y = ref.labelled_shapes(0, 30, 3)
    X[5:9] = X[0]
    assert_array_equal(ke.leave_one_out(model, X, y), refits(model, X, y))
    assert not hasattr(model, "n_landmarks_")


def test_folds_that_leave_one_class_are_refused():
    X, y = ref.labelled_shapes(0, 12)
    with pytest.raises(ValueError, match="Class True has only one specimen"):
        ke.leave_one_out(ke.ShapeSVC(), X, np.arange(12) == 3)
    with pytest.raises(ValueError, match="fold 0 trains on only one class"):
        ke.ShapeSVCCV(cv=GroupKFold(2)).fit(X, y, groups=y)


@pytest.mark.parametrize(
    "model", [ke.ShapeSVC(), ke.ShapeSVR(), make_pipeline(ke.ShapeSVC())], ids=str
)
def test_leave_one_out_names_a_bad_specimen_by_its_own_index(model):
    X, y = ref.labelled_shapes(0, 12)
    X[7, 0, 0] = np.nan
    with pytest.raises(ValueError, match="specimen 7 "):
        ke.leave_one_out(model, X, y)


GROUPS = np.arange(120) // 4


@pytest.mark.parametrize(
    ("n_classes", "options", "search", "groups"),
    [
        (2, {}, {"cv": 4}, None),
        (2, {"cache_size": 0.01}, {"cv": 3, "scoring": "roc_auc"}, None),
        (3, {"class_weight": "balanced"}, {"cv": GroupKFold(3), "scoring": "f1_macro"}, GROUPS),
        (4, {"kernel": "laplacian"}, {"cv": ShuffleSplit(3, test_size=0.3, random_state=0)}, None),
        (3, {"kernel": "linear"}, {"cv": 3}, None),
    ],
    ids=lambda value: "groups" if value is GROUPS else str(value),
)
def test_the_search_equals_grid_search(n_classes, options, search, groups):
    X, y = ref.labelled_shapes(3, 120, n_classes)
    Cs, gammas = [30, 0.1, 2], [40, 3]
    ours = ke.ShapeSVCCV(Cs=Cs, gammas=gammas, tol=1e-8, **options, **search).fit(X, y, groups)
    grid = {"C": Cs} if "linear" in options.values() else {"C": Cs, "gamma": gammas}
    peer = GridSearchCV(ke.ShapeSVC(tol=1e-8, **options), grid, **search).fit(X, y, groups=groups)
    assert ours.cv_results_["params"] == peer.cv_results_["params"]
    for key in ("split0_test_score", "split2_test_score", "mean_test_score", "std_test_score"):
        assert_allclose(ours.cv_results_[key], peer.cv_results_[key], atol=1e-12)
    assert ours.best_params_ == peer.best_params_
    assert_array_equal(ours.decision_function(X), peer.decision_function(X))


@pytest.mark.parametrize("cv", ["loo", LeaveOneOut()], ids=str)
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_the_search_by_leave_one_out(cv, class_weight):
    X, y = ref.labelled_shapes(3, 50, 3)
    options = {"tol": 1e-8, "class_weight": class_weight}
    results = ke.ShapeSVCCV(cv=cv, **options).fit(X, y).cv_results_
    for params, score in zip(results["params"], results["mean_test_score"], strict=True):
        assert (ke.leave_one_out(ke.ShapeSVC(**params, **options), X, y) == y).mean() == score


def test_the_default_grid_is_scaled_to_the_data_and_ignores_threads():
    X, y = ref.labelled_shapes(0, 300, 3)
    searches = [ke.ShapeSVCCV(n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 2, 5)]
    assert {"C": 10, "gamma": ke.ShapeSVC().fit(X, y).gamma_} in searches[0].cv_results_["params"]
    for search in searches[1:]:
        for key, expected in searches[0].cv_results_.items():
            assert_array_equal(search.cv_results_[key], expected)


def test_groups_stay_together_by_default():
    X, y = ref.labelled_shapes(0, 120)
    default = ke.ShapeSVCCV().fit(X, y, groups=GROUPS)
    explicit = ke.ShapeSVCCV(cv=StratifiedGroupKFold(5)).fit(X, y, groups=GROUPS)
    assert_array_equal(*(search.cv_results_["mean_test_score"] for search in (default, explicit)))
    one_by_one = ke.ShapeSVCCV(Cs=[10], gammas=[20], cv="loo").fit(X, y, groups=GROUPS)
    predicted = cross_val_predict(ke.ShapeSVC(gamma=20), X, y, groups=GROUPS, cv=LeaveOneGroupOut())
    assert one_by_one.best_score_ == pytest.approx(np.mean(predicted == y))
