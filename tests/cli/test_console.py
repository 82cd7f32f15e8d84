"""What the command needs in a Windows console, tested wherever that can be done."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import kendall_ext as ke
from helpers import reference as ref
from helpers.paths import DATA
from kendall_ext.cli import main
from kendall_ext.cli.wildcards import expand_wildcards

MODEL = str(DATA / "models/v1/command/model.kem")
SPECIMENS = ke.read_landmarks(DATA / "models/v1/command/specimens.csv").coords
COMMAND = [sys.executable, "-m", "kendall_ext"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_pattern_gives_what_the_list_of_its_files_gives(capsys):
    Path("wings [2019]").mkdir()
    files = [os.path.join("wings [2019]", f"w{i}.tps") for i in (1, 2, 10)]
    for i, file in enumerate(files):
        ke.write_landmarks(file, SPECIMENS[i : i + 1], ids=[f"id{i}"])
    for other in ("~$w1.tps", ".hidden.tps", "notes.txt"):
        Path("wings [2019]", other).write_text("not landmarks", "utf-8")
    assert main(["predict", MODEL, *files]) == 0
    expected = capsys.readouterr().out
    assert main(["predict", MODEL, os.path.join("wings [2019]", "*.tps")]) == 0
    assert capsys.readouterr().out == expected
    assert expand_wildcards([os.path.join("w*", "w?.tps"), "absent"]) == [*files[:2], "absent"]


def test_a_pattern_without_a_match_is_named(capsys):
    assert main(["check", "*.tps"]) == 2
    assert "No file matches '*.tps'" in capsys.readouterr().err


def test_an_output_never_replaces_a_match(capsys):
    ke.write_landmarks("a.csv", SPECIMENS)
    assert main(["predict", MODEL, "*.csv", "--output", "a.csv"]) == 2
    assert "would replace an input" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "win32", reason="elsewhere the locale gives the encoding")
def test_redirected_text_keeps_every_letter():
    X = ref.labelled_shapes(0, 20, 2)[0]
    X[3] = X[2]
    ke.write_landmarks("翅.csv", X, ids=[f"雄ж{i}" for i in range(20)])
    assert (
        "雄ж3".encode() in subprocess.run([*COMMAND, "check", "*.csv"], capture_output=True).stdout
    )
    assert (
        "雌".encode() in subprocess.run([*COMMAND, "check", "雌.csv"], capture_output=True).stderr
    )


def test_a_reader_that_stops_early_causes_no_error():
    ke.write_landmarks("many.csv", np.tile(SPECIMENS, (20, 1, 1)))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "predict", MODEL, "many.csv"], **pipes) as child:
        child.stdout.close()
        assert b"error" not in child.stderr.read().lower()
    assert child.returncode == 141
