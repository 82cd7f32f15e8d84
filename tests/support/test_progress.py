"""Progress reports, and the line that shows them."""

import _thread
import re
import threading
import time

import numpy as np
import pytest

import kendall_ext as ke
from kendall_ext._support import progress
from kendall_ext._support.lapack import interruptible
from kendall_ext._support.progress import counted, task

X, y = ke.datasets.make_houses()


def drawn(capsys):
    """The line as the display would draw it now."""
    capsys.readouterr()
    progress._display.get().draw()
    return capsys.readouterr().err.split("\r")[-1].rstrip()


def test_nothing_is_shown_unless_asked_for_and_slow(capsys):
    ke.ShapeSVC().fit(X, y)
    with ke.show_progress(delay=1000), task("Waiting"):
        assert drawn(capsys) == ""
    with ke.show_progress(delay=0), ke.show_progress(False), task("Hidden") as hidden:
        assert hidden.display is None
    assert capsys.readouterr().err == ""


def test_the_bar_follows_the_outermost_loop_and_names_the_work_within(capsys):
    with ke.show_progress(delay=0), task("Outer"):
        assert re.fullmatch(r"Outer: \d\d:\d\d", drawn(capsys))
        for turn in counted(range(4)):
            with task("Inner") as inner:
                inner.done = 0.3
                line = drawn(capsys)
            if turn == 0:
                assert line.startswith("Outer: Inner:  30%|")
            else:
                assert line.startswith(f"Outer:  {25 * turn}%|")
                assert line.endswith("Inner 30%")


def test_the_line_is_drawn_while_the_caller_is_busy_and_erased_after(capsys):
    shown = ""
    with ke.show_progress(delay=0):
        with task("Sleeping"):
            for _ in range(1000):
                time.sleep(0.05)
                if "Sleeping: 00:" in (shown := shown + capsys.readouterr().err):
                    break
        assert "Sleeping: 00:" in shown
        assert re.search(r"\r +\r$", capsys.readouterr().err)


def test_an_error_closes_its_tasks_and_never_reads_as_finished(capsys):
    with ke.show_progress(delay=0):
        with pytest.raises(ZeroDivisionError), task("Failing"):
            [1 / turn for turn in counted([1, 0, 1])]
        assert progress._display.get().tasks == []
    with pytest.raises(ValueError, match=r"(?i)specimen 0"):
        ke.ShapeSVC(verbose=True).fit(X * np.nan, y)
    assert "100%" not in capsys.readouterr().err


def test_a_block_leaves_no_thread_and_covers_no_other():
    seen = []
    with ke.show_progress():
        other = threading.Thread(target=lambda: seen.append(progress.core_task()))
        other.start()
        other.join()
    assert seen == [None]
    for thread in threading.enumerate():
        if thread.name == "kendall_ext progress":
            thread.join(30)
            assert not thread.is_alive()


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_call_that_does_not_count_its_work_reports_its_main_loop(monkeypatch, n_jobs):
    fractions = []

    def record(self, name, value):
        object.__setattr__(self, name, value)
        if name == "done" and value > 0:
            fractions.append(value)
            if value > fractions[0]:
                raise KeyboardInterrupt

    monkeypatch.setattr(progress.Task, "__setattr__", record)
    wide = np.random.default_rng(0).normal(size=(600, 20, 16))  # Many seconds of work.
    with ke.show_progress(delay=1000):
        with pytest.raises(KeyboardInterrupt):
            ke.pairwise_distances(wide[:512], wide, n_jobs=n_jobs)
        assert progress._display.get().tasks == []
    assert 0 < fractions[0] < fractions[-1] < 1


def test_ctrl_c_leaves_a_large_factorisation_behind():
    matrix, left, finished = np.zeros((1500, 1500)), threading.Event(), []

    def factorise(given):
        _thread.interrupt_main()
        finished.append(left.wait(60))

    with pytest.raises(KeyboardInterrupt):
        interruptible(factorise, matrix)
    assert finished == []
    left.set()
    # The core frees its matrix when it is interrupted.
    assert not interruptible(lambda given: np.shares_memory(given, matrix), matrix)


@pytest.mark.parametrize("options", [{"delay": -1}, {"delay": np.nan}, {"enabled": "yes"}])
def test_a_bad_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))), ke.show_progress(**options):
        pass
