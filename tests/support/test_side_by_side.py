"""Jobs that run at once: their order, their errors, and how they stop."""

import _thread
import time
from threading import Barrier

import pytest
from numpy.testing import assert_array_equal

import kendall_ext as ke
from helpers import reference as ref
from kendall_ext._support.progress import task
from kendall_ext._support.side_by_side import side_by_side


def test_jobs_overlap_and_share_the_threads():
    both = Barrier(2, timeout=30)

    def paired(n_threads):
        both.wait()
        return n_threads

    assert side_by_side([paired] * 4 + [lambda n_threads: n_threads], 2) == [1, 1, 1, 1, 2]
    assert side_by_side([paired] * 2, 8) == [4, 4]


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_an_error_or_ctrl_c_stops_the_other_jobs(error):
    both, finished = Barrier(2, timeout=30), []

    def slow(_):
        both.wait()
        for _ in range(3000):
            with task("Waiting"):
                time.sleep(0.01)
        finished.append(True)

    def failing(_):
        both.wait()
        if error is ValueError:
            raise error
        _thread.interrupt_main()

    with pytest.raises(error):
        side_by_side([failing, slow], 2)
    assert not finished


def test_folds_at_once_give_the_same_predictions():
    X, y = ref.labelled_shapes(0, 60, n_classes=3, k=6, m=2, separation=0.02)
    X[::9, 2] = float("nan")
    one, three = (ke.evaluate_classifier(X, y, n_jobs=n_jobs) for n_jobs in (1, 3))
    assert one.accuracy < 1
    assert_array_equal(one.predicted, three.predicted)
