"""What must be alike on every platform: the bytes of files, paths, and the needs of a thread."""

import hashlib
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kendall_ext as ke
from helpers import reference as ref
from helpers.paths import DATA
from kendall_ext import _core

STORED = sorted((DATA / "models").rglob("*.kem"))  # Linux wrote them all.
HEADER, CHECKSUM = 20, 4  # Bytes. Both depend on the format's version.
FOREIGN = "crâne-雄-ж-🦋"  # No code page of Windows has all of these.


def test_the_core_writes_every_stored_model_back_byte_for_byte(tmp_path):
    assert STORED
    for path in STORED:
        _core.write_model_file(tmp_path / "copy.kem", _core.read_model_file(path).root)
        written, stored = (tmp_path / "copy.kem").read_bytes(), path.read_bytes()
        assert written[HEADER:-CHECKSUM] == stored[HEADER:-CHECKSUM], path


def test_a_loaded_model_of_this_version_is_saved_as_the_same_bytes(tmp_path):
    current = [p for p in STORED if p.parent.name == f"v{_core.MODEL_FORMAT_VERSION}"]
    if not current:
        pytest.skip("there are no stored models of this format version")
    for path in current:
        model, metadata = ke.load_with_metadata(path)
        ke.save(model, tmp_path / "copy.kem", metadata=metadata)
        # The first field of the root is the release that wrote the file.
        written, stored = (file.read_bytes() for file in (tmp_path / "copy.kem", path))
        start = stored.index(b"model", stored.index(b"written_by"))
        assert written[:-CHECKSUM].endswith(stored[start:-CHECKSUM]), path


@pytest.mark.parametrize("suffix", [".csv", ".tps"])
def test_landmark_files_have_the_same_bytes_everywhere(tmp_path, suffix):
    X = (np.arange(24).reshape(2, 4, 3) - 7) ** 3 / 7e3
    path = tmp_path / f"a{suffix}"
    ke.write_landmarks(path, X, ids=["é", "雄"])
    expected = {".csv": "007d56916c5f1807", ".tps": "054e9059d2e30dff"}  # As Linux writes them.
    assert hashlib.sha256(path.read_bytes()).hexdigest()[:16] == expected[suffix]


def test_paths_may_have_any_letter(tmp_path):
    folder = tmp_path / FOREIGN
    folder.mkdir()
    X, y = ref.labelled_shapes(0, 20, 2)
    for _ in ("new", "replaced"):
        ke.write_landmarks(folder / f"{FOREIGN}.tps", X)
        ke.save(ke.ShapeSVC().fit(X, y), folder / f"{FOREIGN}.kem")
    assert sorted(os.listdir(folder)) == [f"{FOREIGN}.kem", f"{FOREIGN}.tps"]
    assert_array_equal(ke.read_landmarks(folder).coords, X)
    assert ke.load(folder / f"{FOREIGN}.kem").n_landmarks_ == X.shape[1]
    with pytest.raises(ValueError, match=f"{FOREIGN}.tps is not a kendall_ext model"):
        ke.load(folder / f"{FOREIGN}.tps")
    absent = folder / "no" / f"{FOREIGN}.tps"
    for call in (ke.load, lambda path: ke.write_landmarks(path, X)):
        with pytest.raises(FileNotFoundError) as error:
            call(absent)
        assert error.value.filename == str(absent)


def test_whole_numbers_keep_64_bits(tmp_path):
    X, y = ref.labelled_shapes(0, 20, 2)
    labels = np.array([-(2**40), 2**62 + 1])[y]
    ke.save(ke.ShapeSVC().fit(X, labels), tmp_path / "a.kem", metadata={"seed": 2**53 + 1})
    model, metadata = ke.load_with_metadata(tmp_path / "a.kem")
    assert (model.classes_.tolist(), metadata) == ([-(2**40), 2**62 + 1], {"seed": 2**53 + 1})


def test_a_result_larger_than_the_memory_is_refused():
    with pytest.raises(ValueError, match=r"needs 32000 GB of memory, but .* can use [1-9]"):
        ke.kernel_matrix(np.random.default_rng(0).normal(size=(2_000_000, 3, 1)), gamma=1.0)


@pytest.mark.parametrize("m", [2, 3, 16])
def test_half_a_megabyte_of_stack_is_enough(m):
    """That is what macOS gives a thread, and half of what Windows does."""
    X, y = ref.labelled_shapes(0, 40, 2, k=m + 3, m=m)

    def work():
        scores = ke.ShapeSVC(n_jobs=1).fit(X, y).decision_function(X)
        return np.c_[scores, ke.pairwise_distances(X, X + 1e-9 * X[::-1], n_jobs=1)]

    expected = work()
    usual = threading.stack_size(2**19)
    try:
        with ThreadPoolExecutor(1) as pool:
            assert_array_equal(pool.submit(work).result(), expected)
    finally:
        threading.stack_size(usual)


BESIDE_SCIKIT_LEARN = """
import numpy as np, kendall_ext as ke
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits
X = np.random.default_rng(0).normal(size=(600, 9, 3))
K = ke.kernel_matrix(X, n_jobs=1)
KMeans(2, n_init=1, max_iter=2).fit(K)
print(ke.available_threads(), (ke.kernel_matrix(X) == K).all())
with threadpool_limits(2, user_api="openmp"):
    print(ke.available_threads())
"""


def test_threads_run_beside_scikit_learns_and_obey_the_same_limits():
    environment = {**os.environ, "OMP_NUM_THREADS": "3"}
    output = subprocess.check_output([sys.executable, "-c", BESIDE_SCIKIT_LEARN], env=environment)
    assert output.split() == [b"3", b"True", b"2"]
