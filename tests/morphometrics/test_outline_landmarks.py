import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import kendall_ext as ke
from helpers import reference as ref
from helpers.estimator_contract import scikit_learn_checks


def outline(rng, count, m=2, lobe=0.2):
    """A lobed outline in any pose, from any start, in either direction and unevenly sampled."""
    t = np.linspace(0, 2 * np.pi, count, endpoint=False)
    t = rng.choice([-1, 1]) * (t + 0.4 * np.sin(t)) + rng.uniform(0, 7)
    radius = 1 + 0.3 * np.cos(2 * t) + lobe * np.sin(3 * t + 1)
    points = np.c_[radius * np.cos(t), radius * np.sin(t), 0.3 * np.sin(2 * t)][:, :m]
    return ref.reposed(points[None], rng.integers(1000))[0]


def resampled(points, start, count):
    ring = np.vstack([points, points[:1]])
    arc = np.r_[0, np.cumsum(np.linalg.norm(np.diff(ring, axis=0), axis=1))]
    at = (start + np.arange(count) / count) % 1
    return np.column_stack([np.interp(at, arc / arc[-1], axis) for axis in ring.T])


@pytest.mark.parametrize("m", [2, 3])
@pytest.mark.parametrize("allow_reflection", [False, True])
def test_tracings_of_one_outline_give_one_shape(m, allow_reflection):
    rng = np.random.default_rng(m)
    X = [outline(rng, count, m) for count in rng.integers(400, 700, 12)]
    if allow_reflection:
        X[::2] = map(ref.mirrored, X[::2])
    model = ke.OutlineLandmarks(20, allow_reflection=allow_reflection).fit(X[:6])
    shapes = model.transform(X)
    assert shapes.shape == (12, 20, m)
    assert ke.pairwise_distances(shapes, allow_reflection=allow_reflection).max() < 3e-4
    assert model.curves_.tolist() == [[*range(20), 0]]


def test_no_start_or_direction_fits_the_mean_better():
    rng = np.random.default_rng(0)
    X = [outline(rng, 30, lobe=lobe) for lobe in rng.uniform(0, 0.2, 10)]
    model = ke.OutlineLandmarks(96).fit(X)
    for points, shape in zip(X, model.transform(X), strict=True):
        starts = np.arange(500) / 500
        tried = [resampled(way, start, 96) for way in (points, points[::-1]) for start in starts]
        assert ke.distance(shape, model.mean_) < ke.distance(tried, model.mean_).min() + 1e-5


def test_landmarks_lie_on_the_outline_at_equal_arc_lengths():
    square = np.array([[0, 0], [0, 0], [1, 0], [3, 0], [3, 1], [0, 1], [0, 0.0]]) + 5
    expected = resampled(square, 0, 16)
    for unit in (1, 2.0**-600, 2.0**600):
        shape = ke.OutlineLandmarks(16).fit_transform([square * unit])[0] / unit
        assert min(np.abs(np.roll(shape, s, 0) - expected).max() for s in (0, 8)) < 1e-4


def test_an_outline_does_not_depend_on_its_company_or_the_threads(tmp_path):
    rng = np.random.default_rng(0)
    X = np.array([outline(rng, 50, lobe=lobe) for lobe in rng.uniform(0.1, 0.3, 40)])
    model = ke.OutlineLandmarks(12, n_jobs=1).fit(X)
    shapes = model.transform(X)
    assert np.array_equal(model.transform(X[7]), shapes[7:8])
    assert np.array_equal(ke.OutlineLandmarks(12, n_jobs=3).fit_transform(list(X)), shapes)
    assert np.array_equal(ke.OutlineLandmarks(12, n_dim=2).fit_transform(X.reshape(40, -1)), shapes)
    ke.save(model, tmp_path / "model.kem")
    assert np.array_equal(ke.load(tmp_path / "model.kem").transform(X), shapes)


def test_unequal_outlines_in_a_pipeline():
    rng = np.random.default_rng(0)
    y = np.arange(24) % 2
    X = [outline(rng, rng.integers(40, 90), lobe=0.15 + 0.05 * label) for label in y]
    model = make_pipeline(ke.OutlineLandmarks(24), ke.ShapeKNeighborsClassifier())
    assert cross_val_score(model, X, y, cv=3).min() == 1


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (np.ones((9, 2)), "no length"),
        (np.eye(2), "2 points"),
        (np.empty((0, 2)), "0 points"),
        (np.eye(3), "shape"),
        ([[0, 0], [1, np.nan], [1, 1]], "NaN at point 1"),
        ([[0, 0], [1, 0], [np.inf, 1]], "infinity at point 2"),
        ([["a", "b"]] * 3, "numbers"),
    ],
)
def test_a_bad_outline_is_named(bad, words):
    X = [outline(np.random.default_rng(0), 20)] * 3
    model = ke.OutlineLandmarks().fit(X)
    for method in (model.fit, model.transform):
        with pytest.raises(ValueError, match=f"specimen 3 .*{words}"):
            method([*X, bad])


@pytest.mark.parametrize("n_points", [2, 1.5, "many"])
def test_a_bad_number_of_points_is_named(n_points):
    with pytest.raises(ValueError, match="n_points"):
        ke.OutlineLandmarks(n_points).fit([np.eye(3)])


@pytest.mark.parametrize(("estimator", "check"), scikit_learn_checks(ke.OutlineLandmarks(8)))
def test_scikit_learn_contract(estimator, check):
    check(estimator)
