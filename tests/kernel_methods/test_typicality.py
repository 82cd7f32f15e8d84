"""Shapes of no known class: p-values that hold their level, and probabilities that give way."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

import kendall_ext as ke
from helpers import reference as ref
from helpers.paths import DATA


def sample(seed, n, n_classes=2, k=7, m=3):
    """n training shapes and labels, and then 200 new ones."""
    rng = np.random.default_rng(seed)
    y = np.arange(n + 200) % n_classes
    means = rng.normal(size=(k, m)) + 0.1 * rng.normal(size=(n_classes, k, m))
    X = means[y] + 0.05 * rng.normal(size=(len(y), k, m))
    return X[:n], y[:n], X[n:], y[n:]


def without_typicality(model):
    """The same model as a file of version 1 would give it."""
    plain = ke.ShapeDiscriminant(**model.get_params())
    plain.__setstate__({**model.__getstate__(), "typicality_": None})
    return plain


@pytest.mark.parametrize(
    ("n", "n_classes", "k", "m", "options"),
    [
        (6, 2, 7, 3, {}),
        (18, 2, 7, 3, {}),
        (18, 2, 150, 3, {}),
        (40, 20, 8, 2, {}),
        (60, 20, 8, 2, {}),
        (90, 3, 40, 3, {}),
        (120, 2, 6, 2, {"n_centers": 10}),
        (40, 2, 10, 4, {"size_weight": 1.0}),
        (40, 2, 40, 3, {"orientation_weight": 0.5}),
    ],
    ids=str,
)
def test_genuine_shapes_pass_and_foreign_ones_get_the_priors(n, n_classes, k, m, options):
    genuine = []
    for seed in range(20):
        X, y, new, _ = sample(seed, n, n_classes, k, m)
        model = ke.ShapeDiscriminant(**options).fit(X, y)
        genuine.append(model.typicality(new))
        noise = ref.random_shapes(seed + 100, 10, k, m)
        assert model.typicality(noise).max() < 0.05
        if n >= 18:
            assert model.typicality(ref.mirrored(new[:10])).max() < 0.05
            assert abs(model.predict_proba(noise) - model.priors_).max() < 0.05
    assert 0.002 < np.mean(np.less(genuine, 0.05)) <= 0.07
    assert np.mean(np.less(genuine, 0.01)) <= 0.015
    assert 0.25 < np.mean(np.less(genuine, 0.5)) < 0.56


def test_the_distance_is_mahalanobis():
    """In a large class, the p-value falls as the exact distance in the tangent space grows."""
    rng = np.random.default_rng(0)
    y = np.arange(900) % 2
    spread = 0.01 * rng.uniform(0.3, 3, (6, 2))
    X = rng.normal(size=(2, 6, 2))[y] + spread * rng.normal(size=(900, 6, 2))
    model = ke.ShapeDiscriminant(n_centers=10).fit(X[:800], y[:800])
    members, new = X[:800:2], X[800::2]
    base = ke.frechet_mean(members)
    known, tangent = (ke.log_map(base, part).reshape(len(part), -1) for part in (members, new))
    inverse = np.linalg.pinv(np.cov(known.T), rcond=1e-8)
    squared = np.einsum("ij,jk,ik->i", tangent, inverse, tangent)
    assert np.corrcoef(-np.log(model.typicality(new)), squared)[0, 1] > 0.9


def test_a_class_that_was_left_out_is_flagged():
    X, y, new, truth = sample(0, 300, n_classes=4, k=21, m=2)
    model = ke.ShapeDiscriminant().fit(X[y < 3], y[y < 3])
    assert np.mean(model.typicality(new[truth == 3]) < 0.05) >= 0.85
    assert model.predict_proba(new[truth == 3]).max(axis=1).mean() < 0.4


def test_a_rare_and_loose_class_of_quite_another_shape_is_not_foreign():
    y, p_values, scores = (np.arange(1200) % 10 == 0).astype(int), [], []
    for seed in range(10):
        noise = ref.random_shapes(seed, 1200, 10, 2) * (0.02 + 0.04 * y)[:, None, None]
        X = ref.random_shapes(seed + 99, 2, 10, 2)[y] + noise
        model = ke.ShapeDiscriminant().fit(X[:150], y[:150])
        p_values.append(model.typicality(X[150::10]))
        scores.append(model.score(X[150::10], y[150::10]))
    assert np.mean(np.less(p_values, 0.05)) < 0.12
    assert np.mean(scores) > 0.99


def test_related_specimens_are_held_out_together():
    flagged = []
    for seed in range(10):
        X, y, new, _ = sample(seed, 20, k=12)
        jitter = 0.01 * ref.random_shapes(seed, 80, 12, 3)
        groups = np.tile(np.arange(20), 4)
        model = ke.ShapeDiscriminant().fit(X[groups] + jitter, y[groups], groups)
        flagged.append(model.typicality(new) < 0.05)
    assert np.mean(flagged) <= 0.07


def test_sound_specimens_keep_their_probabilities():
    X, y = ref.labelled_shapes(0, 2300, n_classes=3)
    model = ke.ShapeDiscriminant(priors=[1, 2, 3]).fit(X[:300], y[:300])
    ours, plain = (m.predict_proba(X[300:]) for m in (model, without_typicality(model)))
    trust = np.minimum(1, model.typicality(X[300:]) / 0.01)[:, np.newaxis]
    assert 0 < np.mean(trust < 1) < 0.02
    mixed = trust * plain + (1 - trust) * model.priors_
    agree = mixed.argmax(axis=1) == plain.argmax(axis=1)
    assert_allclose(ours[agree], mixed[agree], atol=1e-6)
    assert_array_equal(ours.argmax(axis=1), plain.argmax(axis=1))
    losses = [np.square(p - np.eye(3)[y[300:]]).sum(axis=1).mean() for p in (ours, plain)]
    assert losses[0] < losses[1] + 0.003


@pytest.mark.parametrize("priors", [None, [1, 5, 2]])
def test_the_label_is_the_most_probable_class_for_foreign_shapes_too(priors):
    X, y, new, _ = sample(0, 90, n_classes=3)
    model = ke.ShapeDiscriminant(priors=priors).fit(X, y)
    shapes = new + np.geomspace(1e-3, 10, 200)[:, None, None] * ref.random_shapes(9, 200, 7, 3)
    labels = model.predict(shapes)
    assert_array_equal(labels, model.predict_proba(shapes).argmax(axis=1))
    assert_array_equal(labels, model.decision_function(shapes).argmax(axis=1))
    assert_array_equal(labels, without_typicality(model).predict(shapes))


def test_foreign_shapes_get_the_priors_that_are_nearest_to_agreeing_with_their_label():
    X, y, _, _ = sample(0, 90, n_classes=3)
    model = ke.ShapeDiscriminant(priors=[0.2, 0.45, 0.35]).fit(X, y)
    noisy = X + np.random.default_rng(9).normal(0, 0.25, X.shape)
    labels = model.predict(noisy)
    assert set(labels) == {0, 1, 2}
    expected = np.array([[1 / 3, 1 / 3, 1 / 3], [0.2, 0.45, 0.35], [0.2, 0.4, 0.4]])
    assert_allclose(model.predict_proba(noisy), expected[labels], atol=0.01)


def test_a_noisier_digitiser_does_not_turn_every_label_into_the_most_common():
    X, y, new, truth = sample(0, 300, n_classes=3, k=20)
    kept = (y == 0) | (np.arange(300) < 90)
    model = ke.ShapeDiscriminant().fit(X[kept], y[kept])
    noisier = new + np.random.default_rng(1).normal(0, 0.1, new.shape)
    assert np.median(model.typicality(noisier)) < 1e-4
    assert model.score(noisier, truth) > 0.95


def test_pose_never_counts_and_reflection_and_size_do_as_asked():
    X, y, new, _ = sample(0, 60)
    plain, mirror, sized = (
        ke.ShapeDiscriminant(**options).fit(X, y)
        for options in ({}, {"allow_reflection": True}, {"size_weight": 0.5})
    )
    assert_allclose(plain.typicality(ref.reposed(new) * 1e200), plain.typicality(new))
    assert_allclose(mirror.typicality(ref.mirrored(new)), mirror.typicality(new))
    assert_allclose(sized.typicality(ref.reposed(new, resize=False)), sized.typicality(new))
    assert sized.typicality(2 * new).max() < 0.01


@pytest.mark.parametrize("k", [7, 40])
def test_orientation_counts_as_asked(k, tmp_path):
    X, y, new, _ = sample(0, 90, k=k)
    about_z = new @ Rotation.from_euler("z", 1).as_matrix()
    tilted = new @ Rotation.from_euler("x", 1).as_matrix()
    every_axis = ke.ShapeDiscriminant(orientation_weight=0.5).fit(X, y)
    ke.save(ke.ShapeDiscriminant(orientation_weight=0.5, up=2).fit(X, y), tmp_path / "model.kem")
    upright = ke.load(tmp_path / "model.kem")
    assert_allclose(upright.typicality(about_z), upright.typicality(new))
    for model, turned in [(every_axis, about_z), (every_axis, tilted), (upright, tilted)]:
        assert np.mean(model.typicality(new) < 0.05) < 0.1
        assert model.typicality(turned).max() < 0.05


def photographs(rng, bent, angles):
    """2-D views of a hand whose five fingers have four joints, and are bent or straight."""
    bends = (np.array(bent) + 0.12 * rng.normal(size=(len(angles), 5)))[..., None] * np.arange(4)
    across = np.broadcast_to(np.linspace(-1, 1, 5)[:, None], bends.shape)
    joints = np.stack([across, np.cos(bends).cumsum(2), np.sin(bends).cumsum(2)], axis=-1)
    views = joints.reshape(-1, 20, 3) @ Rotation.from_euler("xy", angles).as_matrix()
    return views[..., :2] + 0.02 * rng.normal(size=(len(angles), 20, 2))


def test_a_known_gesture_passes_from_a_new_side_and_an_unknown_one_does_not():
    rng = np.random.default_rng(0)
    known = ([0, 0, 0, 0, 0], [1, 1, 1, 1, 1], [1, 0, 1, 1, 1])
    others = ([1, 0, 0, 1, 1], [0, 1, 1, 1, 0], [1, 1, 0, 0, 0])

    def recordings(bent, count):
        angles = rng.normal(0, 0.7, (count, 2)).repeat(5, axis=0)
        return photographs(rng, bent, angles + rng.normal(0, 0.03, angles.shape))

    genuine, unknown = [], []
    for _ in range(5):
        X = np.concatenate([recordings(bent, 25) for bent in known])
        model = ke.ShapeDiscriminant().fit(X, np.arange(375) // 125, np.arange(375) // 5)
        genuine += [model.typicality(recordings(bent, 20)) < 0.05 for bent in known]
        unknown += [model.typicality(recordings(bent, 20)) < 0.05 for bent in others]
    assert np.mean(genuine) <= 0.07
    assert np.mean(unknown) >= 0.85


@pytest.mark.parametrize("k", [12, 60])
def test_landmarks_that_moved_together_may_do_so_in_another_direction(k):
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    means = rng.normal(size=(k, 2)) + 0.2 * rng.normal(size=(2, k, 2))
    limb, other = np.linalg.qr(np.c_[np.ones(k), means[0], rng.normal(size=(k, 2))])[0].T[3:]
    X = means[y] + 0.01 * rng.normal(size=(200, k, 2))
    X[..., 0] += 0.3 * rng.normal(size=(200, 1)) * limb
    model = ke.ShapeDiscriminant().fit(X, y)
    moved = means[0] + [np.outer(pattern, [0, 0.3]) for pattern in (limb, other)]
    assert_array_equal(model.typicality(moved) < 0.05, [False, True])


def test_mirrored_macaques_get_the_priors():
    X, y = ke.datasets.load_macaques()
    model = ke.ShapeDiscriminant().fit(X, y)
    assert model.typicality(ref.mirrored(X)).max() < 0.001
    assert_allclose(model.predict_proba(ref.mirrored(X)), 0.5, atol=0.03)


def test_eighteen_meaningless_labels_give_little_confidence():
    tops = []
    for seed in range(60):
        X = ref.random_shapes(seed, 68, 7, 3, spread=0.1)
        model = ke.ShapeDiscriminant().fit(X[:18], np.arange(18) % 2)
        tops.append(model.predict_proba(X[18:]).max(axis=1).mean())
    assert np.mean(tops) < 0.58


@pytest.mark.parametrize(("k", "n_centers"), [(7, None), (50, 20)])
def test_threads_and_storage_change_no_bit(k, n_centers, tmp_path):
    X, y, new, _ = sample(0, 300, k=k)
    new[::9, 2] = np.nan
    models = [ke.ShapeDiscriminant(n_centers=n_centers, n_jobs=n).fit(X, y) for n in (1, 3)]
    ke.save(models[0], tmp_path / "model.kem")
    for model in (models[1], ke.load(tmp_path / "model.kem")):
        assert_array_equal(model.typicality(new), models[0].typicality(new))
        assert_array_equal(model.predict_proba(new), models[0].predict_proba(new))


def test_a_fit_on_dask_has_the_same_typicality():
    da = pytest.importorskip("dask.array")
    from kendall_ext import distributed

    X, y, new, _ = sample(0, 300)
    local = ke.ShapeDiscriminant(n_centers=20).fit(X, y)
    model = distributed.fit(ke.ShapeDiscriminant(n_centers=20), da.from_array(X, (70, 7, 3)), y)
    found = distributed.predict(model, da.from_array(new, (70, 7, 3)), "typicality")
    assert_allclose(found.compute(), local.typicality(new), atol=1e-9)


@pytest.mark.parametrize("name", ["poles", "means", "whitening", "scales", "distances"])
def test_a_file_with_arrays_that_do_not_fit_is_refused(name, tmp_path):
    model = ke.ShapeDiscriminant().fit(*sample(0, 20)[:2])
    model.typicality_[name] = model.typicality_[name][:0]
    ke.save(model, tmp_path / "model.kem")
    with pytest.raises(ValueError, match="holds no valid model"):
        ke.load(tmp_path / "model.kem")


def test_a_model_of_version_1_asks_to_be_refitted(tmp_path):
    ke.save(ke.load(DATA / "models/v1/ShapeDiscriminant.kem"), tmp_path / "again.kem")
    model, noise = ke.load(tmp_path / "again.kem"), ref.random_shapes(9, 20, 5, 2)
    with pytest.raises(ValueError, match=r"version 1.*Refit"):
        model.typicality(noise)
    squared = np.square(model.transform(noise)[:, np.newaxis] - model.means_).sum(axis=2)
    expected = np.log(model.priors_) - model.confidence_ * np.sqrt(1 + squared)
    assert_allclose(model.decision_function(noise), expected)


def test_stray_members_do_not_make_their_class_accept_foreign_shapes():
    """A few far members inflate a covariance, so its ordinary members would rank as its centre."""
    passed, genuine = [], []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        y = np.arange(1200) % 8
        means = rng.normal(size=(21, 3)) + 0.5 * rng.normal(size=(8, 21, 3))
        X = means[y] + 0.02 * rng.normal(size=(len(y), 21, 3))
        X[:16:8] += 0.4 * rng.normal(size=(2, 21, 3))
        model = ke.ShapeDiscriminant().fit(X[:240], y[:240])
        passed.append(model.typicality(means[0] + 0.05 * rng.normal(size=(20, 21, 3))) >= 0.05)
        genuine.append(model.typicality(X[240:]) < 0.05)
    assert np.mean(passed) < 0.05
    assert np.mean(genuine) <= 0.07
