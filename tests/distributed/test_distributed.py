import os
from functools import partial

import dask
import dask.array as da
import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from threadpoolctl import threadpool_info

import kendall_ext as ke
from distributed import Client, LocalCluster
from helpers import reference as ref
from kendall_ext._kernel_methods import rank, ridge_fit

X, y = ref.labelled_shapes(0, 600, n_classes=3)
LAZY = da.from_array(X, chunks=(70, 4, 2))


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            **options,
        ) as cluster,
        Client(cluster, set_as_default=False) as connection,
    ):
        yield connection


@pytest.fixture
def on_cluster(client):
    # The client stays out of the configuration, which is pickled to restart a lost worker.
    with client.as_current(), dask.config.set(scheduler="distributed"):
        yield


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(rank, "SAMPLE_SIZE", 200)


def outputs(model):
    return (
        getattr(model, "transform", model.predict)(X)
        if hasattr(model, "predict")
        else model.transform(X)
    )


@pytest.mark.parametrize(
    "options", [{}, {"kernel": "laplacian", "size_weight": 0.5}, {"kernel": "polynomial"}]
)
def test_kernel_matrices_equal_those_of_one_process(on_cluster, options):
    lazy = ke.distributed.kernel_matrix(LAZY[:200], **options)
    assert_allclose(lazy.compute(), ke.kernel_matrix(X[:200], **options), atol=1e-13)
    lazy = ke.distributed.kernel_matrix(X[:9], LAZY, **options)
    assert_allclose(lazy.compute(), ke.kernel_matrix(X[:9], X, **options), atol=1e-13)


def test_distance_matrices_equal_those_of_one_process(on_cluster):
    flat = da.from_array(X[:200].reshape(200, -1), chunks=(90, 7))
    distances = ke.distributed.pairwise_distances(flat, n_dim=3).compute()
    assert_allclose(distances, ke.pairwise_distances(X[:200]), atol=1e-11)
    assert not distances.diagonal().any()
    lazy = ke.distributed.pairwise_distances(X[0], LAZY, "embedding", allow_reflection=True)
    assert_allclose(lazy, ke.pairwise_distances(X[0], X, "embedding", allow_reflection=True))


def test_nothing_is_read_until_a_result_is_computed():
    unreadable = LAZY.map_blocks(lambda _: 1 / 0, meta=LAZY._meta)
    model = ke.ShapeKernelPCA(2).fit(X[:50])
    assert ke.distributed.kernel_matrix(unreadable).shape == (600, 600)
    assert ke.distributed.predict(model, unreadable, "transform").shape == (600, 2)


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
def test_predictions_equal_those_of_one_process(on_cluster, method):
    model = ke.ShapeKNeighborsClassifier().fit(X[:99], np.array(["a", "bb", "ccc"])[y[:99]])
    lazy, expected = ke.distributed.predict(model, LAZY, method), getattr(model, method)(X)
    model.fit(X[:9], y[:9])
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    assert_array_equal(lazy.compute(), expected)


@pytest.mark.parametrize(
    "name", ["ShapeDiscriminant", "ShapeKernelRidge", "ShapeKernelPCA", "ShapeKernelKMeans"]
)
def test_fits_equal_those_of_one_process(on_cluster, name):
    model = getattr(ke, name)(n_centers=40)
    spread = ke.distributed.fit(clone(model), LAZY, da.from_array(y, chunks=111))
    assert_allclose(outputs(spread), outputs(model.fit(X, y)), atol=1e-7)


def test_empty_chunks_of_unknown_size_are_handled():
    wanted = np.arange(600) >= 150
    model = ke.ShapeKernelRidge(n_centers=20)
    spread = ke.distributed.fit(clone(model), LAZY[da.from_array(wanted, chunks=70)], y[wanted])
    assert_allclose(spread.predict(X), model.fit(X[wanted], y[wanted]).predict(X), atol=1e-7)


def test_cross_validation_spreads_through_joblib(client):
    model = ke.ShapeDiscriminant(n_centers=20)
    with joblib.parallel_config("dask", client=client):
        spread = cross_val_score(model, X[:150], y[:150], cv=3, n_jobs=-1)
    assert_array_equal(spread, cross_val_score(model, X[:150], y[:150], cv=3))
    assert set(client.run(ke.available_threads).values()) == {1}


class ThreadCounter:
    def predict(self, shapes):
        counts = [ke.available_threads(), *(pool["num_threads"] for pool in threadpool_info())]
        return np.full(len(shapes), max(counts))


def test_tasks_keep_to_one_thread_and_restore_the_limits():
    before = threadpool_info()
    for scheduler in ("threads", "synchronous"):
        counts = ke.distributed.predict(ThreadCounter(), LAZY).compute(scheduler=scheduler)
        assert (counts == 1).all()
    assert threadpool_info() == before


def test_errors_count_specimens_in_the_whole_array():
    broken = X.copy()
    broken[431] = 0
    lazy, model = da.from_array(broken, chunks=70), ke.ShapeKernelRidge(n_centers=9).fit(X, y)
    for name, call in [
        ("X", ke.distributed.pairwise_distances(lazy)[:9].compute),
        ("Y", ke.distributed.pairwise_distances(LAZY, lazy).compute),
        ("Y", ke.distributed.kernel_matrix(LAZY, lazy).compute),
        ("X", ke.distributed.predict(model, lazy).compute),
        *(
            ("X", partial(ke.distributed.fit, clone(model).set_params(random_state=seed), lazy, y))
            for seed in range(4)
        ),
    ]:
        with pytest.raises(ValueError, match=f"{name}: specimen 431 has no shape"):
            call()


def test_the_defaults_need_no_number_of_centres(monkeypatch):
    monkeypatch.setattr(ridge_fit, "_EXACT_UP_TO", 100)
    local = ke.ShapeDiscriminant().fit(X, y)
    spread = ke.distributed.fit(ke.ShapeDiscriminant(), LAZY, y)
    assert len(spread.shapes_) < len(X)
    assert_allclose(spread.predict_proba(X), local.predict_proba(X), atol=1e-7)


def test_other_estimators_are_refused():
    with pytest.raises(ValueError, match="must be a ShapeDiscriminant"):
        ke.distributed.fit(ke.ShapeSVC(), LAZY, y)


def test_a_worker_lost_midway_changes_nothing(client, on_cluster, tmp_path):
    def read(chunk, block_id=None):
        """Chunk 4 is read for the sample, and its worker dies reading it for the full pass."""
        if block_id[0] == 4:
            reads = len(list(tmp_path.iterdir()))
            (tmp_path / str(reads)).touch()
            if reads == 1:
                os._exit(1)
        return chunk

    model = ke.ShapeDiscriminant(n_centers=40)
    chunks = da.from_array(X, chunks=70)
    undisturbed = ke.distributed.fit(clone(model), chunks, y)
    before = set(client.run(os.getpid).values())
    disturbed = ke.distributed.fit(clone(model), chunks.map_blocks(read, meta=X[:0]), y)
    assert len(before) == 2
    assert len(before & set(client.run(os.getpid).values())) == 1
    client.wait_for_workers(2, timeout=60)  # Its replacement starts.
    assert_array_equal(disturbed.predict_proba(X), undisturbed.predict_proba(X))
    assert_allclose(disturbed.predict_proba(X), model.fit(X, y).predict_proba(X), atol=1e-7)
