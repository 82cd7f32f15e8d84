"""Reruns the numerical tests on the instruction sets below the one in use."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import kendall_ext as ke

LEVELS = ["baseline", "avx2", "avx512"]
SUITES = [f"geometry/test_{name}.py" for name in ("shapes", "kernels", "distances")]
SUITES += ["svm/test_svm_solver.py"]


def run_python(level, *arguments):
    environment = {**os.environ, "KENDALL_EXT_ISA": level}
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, env=environment, cwd=Path(__file__).parents[1], capture_output=True, text=True
    )


@pytest.mark.parametrize("level", LEVELS[: LEVELS.index(ke.instruction_set())])
def test_lower_instruction_set(level):
    chosen = run_python(level, "-c", "import kendall_ext as ke; print(ke.instruction_set())")
    assert chosen.stdout.strip() == level
    result = run_python(level, "-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", *SUITES)
    assert result.returncode == 0, result.stdout


def test_an_unknown_instruction_set_is_named():
    result = run_python("sse9", "-c", "import kendall_ext as ke; ke.instruction_set()")
    assert "KENDALL_EXT_ISA must be baseline, avx2 or avx512, got 'sse9'" in result.stderr
