"""Builds and runs C++ programs against the installed package."""

import os
import shutil
import subprocess
import sys
import sysconfig
from functools import cache
from pathlib import Path

import kendall_ext as ke
from helpers.paths import ROOT

SOURCE = ROOT / "cpp"
ENVIRONMENT = {
    **os.environ,
    "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
}

# .ci/windows builds cpp/tests outside Wine, runs ctest on it, and names the folder here.
PREBUILT = os.environ.get("KENDALL_EXT_CPP_BUILD")


def run(program, *arguments, **options):
    # Windows would look for the program on this process's PATH, and not on the child's.
    command = [shutil.which(program, path=ENVIRONMENT["PATH"]) or program, *arguments]
    result = subprocess.run(
        command, env=ENVIRONMENT, capture_output=True, encoding="utf-8", **options
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@cache
def cmake_dir():
    return Path(run(sys.executable, "-m", "kendall_ext", "--cmake-dir").strip())


def configure(source, folder, *options):
    if sys.platform == "win32":
        options += (
            f"--toolchain={cmake_dir() / 'zig.cmake'}",
            f"-DPython_EXECUTABLE={sys.executable}",
        )
    run(
        "cmake", "-S", source, "-B", folder, f"-Dkendall_ext_DIR={cmake_dir()}", "-GNinja", *options
    )


def build_programs(folder, *targets):
    """The folder with some programs of cpp/tests and cpp/examples, or all."""
    if PREBUILT:
        return Path(PREBUILT)
    # A caller's vector flags need not be the library's.
    flags = "-mavx2 -mfma" if ke.instruction_set() != "baseline" else ""
    configure(SOURCE / "tests", folder, f"-DCMAKE_CXX_FLAGS={flags}")
    run("cmake", "--build", folder, "--target", *(targets or ["all"]))
    return folder
