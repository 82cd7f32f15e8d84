"""About nu of genuine new shapes lie outside the one-class boundary, however few it learnt from."""

import numpy as np
import pytest

import kendall_ext as ke
from helpers import reference as ref


@pytest.mark.parametrize(
    ("n", "k", "options"),
    [
        (8, 7, {}),
        (20, 7, {}),
        (20, 60, {}),
        (50, 7, {}),
        (50, 7, {"nu": 0.01}),
        (30, 7, {"nu": 0.5}),
        (30, 7, {"kernel": "laplacian", "size_weight": 1.0}),
        (2500, 5, {"nu": 0.2}),
    ],
    ids=str,
)
def test_about_nu_of_new_shapes_are_rejected(n, k, options):
    model, rejected = ke.ShapeOneClassSVM(**options), []
    for seed in range(max(2, 2000 // n)):
        X = ref.random_shapes(seed, n + max(100, n), k, 3, spread=0.1)
        rejected.append(model.fit(X[:n]).predict(X[n:]) < 0)
        assert (model.predict(ref.random_shapes(seed + 999, 5, k, 3)) < 0).all()
    assert np.mean(rejected) == pytest.approx(model.nu, abs=0.1 * np.sqrt(model.nu))


@pytest.mark.parametrize("nu", [0.2, 0.6])
def test_the_boundary_is_a_quantile_of_refits(nu):
    X = ref.random_shapes(0, 19, 6, 3, spread=0.1)
    model = ke.ShapeOneClassSVM(nu, gamma=20.0, tol=1e-10)
    scores = [model.fit(np.delete(X, i, 0)).score_samples(X[i])[0] * 19 / 18 for i in range(19)]
    assert model.fit(X).offset_[0] == pytest.approx(sorted(scores)[round(20 * nu) - 1], rel=1e-7)


@pytest.mark.parametrize(("jitter", "named"), [(0.001, False), (0.06, True)])
def test_related_specimens_are_held_out_together(jitter, named):
    rejected = []
    for seed in range(30):
        X = ref.random_shapes(seed, 120, 10, 3, spread=0.1)
        groups = np.random.default_rng(seed).permutation(100) % 20
        shapes = np.concatenate([X[groups], X[20:]]) + jitter * ref.random_shapes(
            seed + 99, 200, 10, 3
        )
        model = ke.ShapeOneClassSVM().fit(shapes[:100], groups=groups if named else None)
        rejected.append(model.predict(shapes[100:]) < 0)
    assert np.mean(rejected) == pytest.approx(0.1, abs=0.05)


@pytest.mark.parametrize(
    ("groups", "message"), [([0] * 9, "1 sample or group"), ([0, 1], "groups")]
)
def test_groups_that_cannot_be_held_out_are_refused(groups, message):
    with pytest.raises(ValueError, match=message):
        ke.ShapeOneClassSVM().fit(ref.random_shapes(0, 9, 5, 2), groups=groups)
