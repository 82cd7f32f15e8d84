"""Labels that mean nothing give chance accuracy, whatever the specimens' relations."""

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_array_equal
from scipy.stats import binomtest
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut, cross_val_predict, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import kendall_ext as ke
from helpers import reference as ref
from kendall_ext._selection.evaluation import accuracy_interval


def twice_with_coins(seed, n=30):
    shapes = ref.measured_again(ref.random_shapes(seed, n, 12, 2, spread=0.05), 2, seed=seed)
    return shapes, np.tile(np.random.default_rng(seed).permutation(np.arange(n) % 2), 2)


@pytest.mark.parametrize(
    "accuracy",
    [
        lambda X, y: np.mean(ke.leave_one_out(ke.ShapeSVC(), X, y) == y),
        lambda X, y: np.mean(ke.leave_one_out(ke.ShapeKNeighborsClassifier(1), X, y) == y),
        lambda X, y: np.mean(ke.leave_one_out(make_pipeline(ke.TangentSpace(), SVC()), X, y) == y),
        lambda X, y: ke.evaluate_classifier(X, y).accuracy,
        lambda X, y: ke.evaluate_classifier(X, y, "knn").accuracy,
        lambda X, y: ke.ShapeSVCCV(Cs=[100]).fit(X, y).best_score_,
        lambda X, y: ke.ShapeSVCCV(Cs=[100], cv="loo").fit(X, y).best_score_,
    ],
)
def test_replicates_give_chance_accuracy(accuracy):
    assert np.mean([accuracy(*twice_with_coins(seed)) for seed in range(6)]) < 0.6


@pytest.mark.parametrize(
    "model", [ke.ShapeSVC(gamma=20.0), ke.ShapeKNeighborsClassifier(3)], ids=str
)
def test_leave_one_out_with_groups_equals_refits(model):
    X, y = ref.labelled_shapes(0, 40, 3)
    groups = np.r_[np.arange(20) // 4, np.arange(20, 40)]
    expected = cross_val_predict(model, X, y, groups=groups, cv=LeaveOneGroupOut())
    assert_array_equal(ke.leave_one_out(model, X, y, groups=groups), expected)


def test_the_priors_of_a_fold_do_not_count_against_its_class():
    y = np.arange(18) % 2
    samples = (ref.random_shapes(seed, 18, 7, 3, spread=0.05) for seed in range(20))
    scores = [np.mean(ke.leave_one_out(ke.ShapeDiscriminant(), X, y) == y) for X in samples]
    assert 0.42 < np.mean(scores) < 0.58
    assert min(scores) > 0


class Recorder(ke.ShapeDiscriminant):
    def fit(self, X, y, groups=None):
        self.groups_seen = groups
        return super().fit(X, y, groups)

    def predict(self, X):
        assert self.groups_seen is not None
        return super().predict(X)


@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_the_tuning(routing):
    (X, y), groups = ref.labelled_shapes(0, 40), np.arange(40) // 10
    with sklearn.config_context(enable_metadata_routing=routing):
        for model in (Recorder(), make_pipeline(ke.GPA(), Recorder())):
            assert len(ke.leave_one_out(model, X, y, groups=groups)) == 40
            assert len(ke.evaluate_classifier(X, y, model, groups=groups).predicted) == 40
        outer = {} if routing else {"groups": groups}
        scores = cross_validate(
            Recorder(), X, y, cv=GroupKFold(2), params={"groups": groups}, **outer
        )
        assert np.isfinite(scores["test_score"]).all()


def test_one_group_for_each_class_is_refused():
    X, y = ref.labelled_shapes(0, 90, 9)
    for fit in (ke.ShapeSVCCV().fit, ke.evaluate_classifier):
        with pytest.raises(ValueError, match="holds whole classes out"):
            fit(X, y, groups=y)
    with pytest.raises(ValueError, match="two classes with at least 2 independent"):
        ke.leave_one_out(ke.ShapeSVC(), X, y, groups=y)


def test_a_copy_does_not_stop_a_nested_leave_one_out():
    X, y = ref.labelled_shapes(0, 12, separation=0.5)
    X[1], y[1] = X[0], y[0]
    assert_array_equal(ke.leave_one_out(ke.ShapeSVCCV(Cs=[10], cv="loo"), X, y), y)


def test_a_series_that_is_sorted_by_its_target_is_held_out_singly():
    frames = ref.video(0, 1, 100)[0]
    predicted = ke.leave_one_out(ke.ShapeKernelRidge(alpha=0.01, gamma="scale"), frames, range(100))
    assert np.std(predicted - np.arange(100)) < 4


@pytest.mark.parametrize(("size", "shared"), [(1, False), (4, False), (4, True)])
@pytest.mark.parametrize("truth", [0.5, 0.9])
def test_the_interval_covers_the_accuracy(size, shared, truth):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(30), size)
    draws = rng.random((500, len(groups))) < truth
    intervals = np.array(
        [accuracy_interval(row[groups] if shared else row, groups) for row in draws]
    )
    assert np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])) >= 0.95


def test_the_interval_covers_chance_after_real_cross_validation():
    found = [ke.evaluate_classifier(*twice_with_coins(seed), "knn").interval for seed in range(60)]
    assert np.mean([low < 0.5 < high for low, high in found]) >= 0.93


def test_the_interval_of_independent_specimens_is_wilsons_for_half_of_them():
    expected = binomtest(6, 9).proportion_ci(method="wilson")
    assert accuracy_interval(np.arange(18) < 12, np.arange(18)) == pytest.approx(tuple(expected))
