"""classify's --size, --orientation and --up, its advice, and its progress."""

import re
import sys
import time

import numpy as np
import pytest

import kendall_ext as ke
from helpers import reference as ref
from kendall_ext.cli import main, reading

Y = np.arange(60) % 2
BASE = ref.random_shapes(0, 1, 6, 3) + np.random.default_rng(0).normal(0, 0.03, (60, 6, 3))


def about_z(angles):
    c, s, zero = np.cos(angles), np.sin(angles), np.zeros_like(angles)
    return np.moveaxis([[c, s, zero], [-s, c, zero], [zero, zero, zero + 1]], 2, 0)


SIZED = BASE * (1 + 0.3 * Y)[:, None, None]
UPSIDE_DOWN = (BASE * np.where(Y[:, None, None], [1, -1, -1], 1)) @ about_z(np.arange(60.0))


@pytest.fixture
def classify(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def classify(X, flags=""):
        ke.write_landmarks("s.csv", X, table={"kind": Y})
        status = main(f"classify s.csv --label kind {flags}".split())
        out, err = capsys.readouterr()
        return out if status == 0 else err

    return classify


def accuracy(out):
    return float(re.search(r"(?:discriminant|svm) +([\d.]+)%", out)[1])


@pytest.mark.parametrize("model", ["discriminant", "svm"])
def test_a_weight_lets_size_count_and_predict_guards_the_unit(model, classify, capsys):
    assert accuracy(classify(SIZED, f"--model {model}")) < 70
    assert accuracy(classify(SIZED, f"--model {model} --size 1 --save m.kem")) == 100
    ke.write_landmarks("mm.csv", SIZED * 10)
    assert main(["predict", "m.kem", "mm.csv"]) == 2
    assert "is the unit the same" in capsys.readouterr().err


@pytest.mark.parametrize("model", ["discriminant", "svm"])
def test_the_data_choose_a_weight(model, classify):
    out = classify(SIZED, f"--model {model} --size --orientation auto --save m.kem")
    assert accuracy(out) == 100
    assert re.search(r"the data chose --size (?!0 )[\d.]+ and --orientation 0\.\n", out)
    ke.write_landmarks("mm.csv", SIZED * 10)
    assert main(["predict", "m.kem", "mm.csv"]) == 2


def advised(out):
    return re.findall(r"would help: try (--[\w-]+)", out)


def test_advice_names_what_would_help_and_nothing_else(classify):
    assert advised(classify(BASE)) == []
    assert advised(classify(SIZED)) == ["--size"]
    assert advised(classify(SIZED, "--size 0")) == []
    assert advised(classify(UPSIDE_DOWN)) == ["--orientation"]


def test_orientation_counts_along_the_up_axis(classify):
    assert accuracy(classify(UPSIDE_DOWN)) < 70
    assert accuracy(classify(UPSIDE_DOWN, "--orientation 1 --up Z --save m.kem")) == 100
    assert (ke.load("m.kem").orientation_weight, ke.load("m.kem").up) == (1, 2)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--up y", "--up needs --orientation"),
        ("--orientation 1 --up 4", "only 3 axes"),
        ("--size 1 --model knn", "--size needs --model discriminant or svm"),
    ],
)
def test_options_that_cannot_work_are_refused(flags, message, classify):
    assert message in classify(SIZED, flags)


@pytest.mark.parametrize("flags", ["--size -1", "--size nan", "--orientation s.csv", "--up w"])
def test_a_bad_value_is_named(flags, classify, capsys):
    with pytest.raises(SystemExit):
        classify(SIZED, flags)
    assert f"argument {flags.split()[0]}" in capsys.readouterr().err


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_slow_step_shows_only_on_a_terminal(is_terminal, tmp_path, monkeypatch, capsys):
    def read_slowly(*arguments, **options):
        time.sleep(2)
        return ke.read_landmarks(*arguments, **options)

    ke.write_landmarks(tmp_path / "s.csv", BASE)
    monkeypatch.setattr(reading, "read_landmarks", read_slowly)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    assert main(["check", str(tmp_path / "s.csv")]) == 0
    out, err = capsys.readouterr()
    assert "Reading" in err if is_terminal else err == ""
    assert "Reading" not in out
