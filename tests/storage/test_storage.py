import os
import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

import kendall_ext as ke
from helpers import reference as ref
from helpers.estimators import ESTIMATORS, METHODS, example, example_data

X, y = ref.labelled_shapes(0, 36, n_classes=3, k=5, m=2)


def round_trip(model, tmp_path):
    ke.save(model, tmp_path / "model.kem")
    loaded = ke.load(tmp_path / "model.kem")
    assert type(loaded) is type(model)
    assert repr(loaded) == repr(model)
    return loaded


def assert_same_outputs(loaded, model, inputs=X):
    methods = [name for name in METHODS if hasattr(model, name)]
    assert methods
    for name in methods:
        expected, found = getattr(model, name)(inputs), getattr(loaded, name)(inputs)
        assert found.dtype == expected.dtype
        if expected.dtype.kind == "f":  # BLAS may round another memory layout differently.
            np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12)
        else:
            assert_array_equal(found, expected)


@pytest.mark.parametrize("kind", ESTIMATORS, ids=lambda kind: kind.__name__)
def test_every_estimator_comes_back_whole(kind, tmp_path):
    inputs, target = example_data(kind.__name__, X, y)
    model = example(kind, allow_reflection=True).fit(inputs, target)
    loaded = round_trip(model, tmp_path)
    assert_equal(loaded.__getstate__(), model.__getstate__())
    assert_same_outputs(loaded, model, inputs)


@pytest.mark.parametrize(
    "names",
    [
        np.array(["naïve", "=1+1", ""]),
        np.array(["a", "b", "c"], object),
        np.array([b"a", b"\xff", b"c"]),
        np.array([2**64 - 1, 1, 7], np.uint64),
        np.array([1, 2, 3], np.float32),
        np.array([True, False, False]),
        np.array(["2020-01-01", "2021-01-01", "2022-01-01"], "datetime64[D]"),
    ],
    ids=lambda names: names.dtype.str,
)
def test_labels_keep_their_type(names, tmp_path):
    model = ke.ShapeSVC().fit(X, names[y])
    assert_same_outputs(round_trip(model, tmp_path), model)


@pytest.mark.parametrize(
    "model",
    [
        ke.ShapeSVC(class_weight={0: 2.0}, kernel="polynomial", size_weight=0),
        ke.ShapeSVCCV(Cs=np.array([1.0]), cv=RepeatedStratifiedKFold(n_splits=2, n_repeats=2)),
        Pipeline([("skip", "passthrough"), ("svm", ke.ShapeSVC())]),
        CalibratedClassifierCV(ke.ShapeSVC(), cv=StratifiedKFold(2)),
        CalibratedClassifierCV(make_pipeline(ke.ShapeSVC()), method="isotonic", ensemble=False),
        CalibratedClassifierCV(FrozenEstimator(ke.ShapeSVC().fit(X, y))),
    ],
    ids=lambda model: type(model).__name__,
)
def test_parameters_and_wrappers(model, tmp_path):
    assert_same_outputs(round_trip(model.fit(X, y), tmp_path), model)


def test_metadata_and_random_states(tmp_path):
    generators = [np.random.default_rng(1), np.random.RandomState(2)]
    plain = {
        "names": ("a", "b"),
        "big": 10**30,
        3: [None, np.float32(0.5)],
        "empty": np.ones((0, 2)),
    }
    ke.save(ke.ShapeSVC().fit(X, y), tmp_path / "m", metadata={"plain": plain, "rngs": generators})
    metadata = ke.load_with_metadata(tmp_path / "m")[1]
    assert_equal(metadata["plain"], plain)
    assert [g.random() for g in metadata["rngs"]] == [g.random() for g in generators]


@pytest.mark.parametrize(
    ("message", "model"),
    [
        ("not fitted", ke.ShapeSVC()),
        ("Cannot save a str", "model"),
        ("FunctionTransformer", make_pipeline(FunctionTransformer(), ke.ShapeSVC()).fit(X, y)),
        ("model.scoring, a function", ke.ShapeSVCCV(scoring=lambda *_: 0.0).fit(X, y)),
    ],
)
def test_a_refused_save_leaves_the_old_file(message, model, tmp_path):
    path = tmp_path / "model.kem"
    path.write_text("old")
    with pytest.raises(ValueError, match=message):
        ke.save(model, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    resource = pytest.importorskip("resource", reason="Windows cannot limit a file's size")
    path, model = tmp_path / "model.kem", ke.ShapeSVC().fit(X, y)
    path.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError, match=r"model\.kem"):
            ke.save(model, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(os.name != "posix", reason="Windows has no file modes")
def test_replacing_keeps_permissions_and_links(tmp_path):
    target, link = tmp_path / "private.kem", tmp_path / "link.kem"
    target.touch(0o600)
    link.symlink_to(target)
    ke.save(ke.ShapeSVC().fit(X, y), link)
    assert link.is_symlink()
    assert os.stat(target).st_mode & 0o777 == 0o600
    assert ke.load(target).n_landmarks_ == 5


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "model.kem"
    ke.save(CalibratedClassifierCV(ke.ShapeSVC(), cv=2).fit(X[:14], y[:14] == 0), path)
    return path, path.read_bytes()


def with_checksum(data):
    return data[:-4] + struct.pack("<I", zlib.crc32(data[:-4]))


def test_the_frame_is_as_documented(saved):
    data = saved[1]
    assert struct.unpack("<8sIQ", data[:20]) == (b"\x89KEM\r\n\x1a\n", 3, len(data) - 24)
    assert data == with_checksum(data)


def test_damaged_truncated_newer_and_foreign_files_are_named(saved):
    path, data = saved
    for message, content in [
        ("checksum", data[:99] + bytes([data[99] ^ 1]) + data[100:]),
        ("truncated", data[:-1]),
        ("truncated", data[:5]),
        ("past its end", data + b"\0"),
        ("version 4, which is newer", with_checksum(data[:8] + b"\4" + data[9:])),
        ("not a kendall_ext model", b""),
        ("not a kendall_ext model", b"LM=3\n" * 20),
    ]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=message):
            ke.load(path)
    with pytest.raises(FileNotFoundError):
        ke.load(path.with_name("absent"))


def test_mutated_files_with_a_valid_checksum_load_or_raise_value_error(saved):
    path, data = saved
    rng = np.random.default_rng(0)
    refused = 0
    for _ in range(1500):
        mutated = bytearray(data)
        for position in rng.integers(8, len(data), rng.integers(1, 3)):
            mutated[position] = rng.choice([0, 1, 8, 255, mutated[position] ^ 1, rng.integers(256)])
        path.write_bytes(with_checksum(bytes(mutated)))
        try:
            ke.load(path)
        except ValueError:
            refused += 1
    assert 300 < refused < 1500
