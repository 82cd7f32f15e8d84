"""Builds the C++ tests and examples against the installed package, and runs them."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kendall_ext as ke
from helpers import reference as ref
from helpers.manual import samples
from helpers.paths import ROOT

SOURCE = ROOT / "cpp"
ENVIRONMENT = {
    **os.environ,
    "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
}

# .ci/windows builds cpp/tests outside Wine, runs ctest on it, and names the folder here.
PREBUILT = os.environ.get("KENDALL_EXT_CPP_BUILD")
needs_compiler = pytest.mark.skipif(bool(PREBUILT), reason="the compiler does not run under Wine")


def run(program, *arguments, **options):
    # Windows would look for the program on this process's PATH, and not on the child's.
    command = [shutil.which(program, path=ENVIRONMENT["PATH"]) or program, *arguments]
    result = subprocess.run(
        command, env=ENVIRONMENT, capture_output=True, encoding="utf-8", **options
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def cmake_dir():
    return Path(run(sys.executable, "-m", "kendall_ext", "--cmake-dir").strip())


def configure(source, folder, cmake_dir, *options):
    if sys.platform == "win32":
        options += (
            f"--toolchain={cmake_dir / 'zig.cmake'}",
            f"-DPython_EXECUTABLE={sys.executable}",
        )
    run("cmake", "-S", source, "-B", folder, f"-Dkendall_ext_DIR={cmake_dir}", "-GNinja", *options)


@pytest.fixture(scope="module")
def build(cmake_dir, tmp_path_factory):
    if PREBUILT:
        return Path(PREBUILT)
    folder = tmp_path_factory.mktemp("cpp")
    # A caller's vector flags need not be the library's.
    flags = "-mavx2 -mfma" if ke.instruction_set() != "baseline" else ""
    configure(SOURCE / "tests", folder, cmake_dir, f"-DCMAKE_CXX_FLAGS={flags}")
    run("cmake", "--build", folder)
    return folder


@needs_compiler
def test_the_api_tests_and_examples_pass(build):
    assert run("ctest", "--output-on-failure", cwd=build).count(" Passed ") == 6


@needs_compiler
def test_the_examples_configure_on_their_own(cmake_dir, tmp_path):
    configure(SOURCE / "examples", tmp_path, cmake_dir)
    assert "Total Tests: 2" in run("ctest", "--show-only", cwd=tmp_path)


@pytest.mark.parametrize(
    ("model", "names"),
    [
        (ke.ShapeSVC(size_weight=0.01), ["é", "a b", "c"]),
        (ke.ShapeSVC(kernel="linear", allow_reflection=True), [7, -1]),
        (ke.ShapeDiscriminant(priors=[1, 3, 2]), ["a", "b", "c"]),
        (ke.ShapeSVCCV(kernel="laplacian"), [1, 2, 3]),
        (ke.ShapeKNeighborsClassifier(4, metric="embedding", weights="distance"), ["x", "y", "z"]),
    ],
    ids=str,
)
def test_a_model_from_python_predicts_the_same(build, model, names, tmp_path):
    X, y = ref.labelled_shapes(0, 300, len(names))
    ke.save(model.fit(X[:100], np.array(names)[y[:100]]), tmp_path / "model.kem")
    stream = "\n".join(" ".join(map(repr, x.ravel().tolist())) for x in X)
    output = run(build / "examples" / "classify_stream", tmp_path / "model.kem", input=stream)
    assert output.splitlines() == [str(label) for label in model.predict(X)]


def test_a_model_from_cpp_loads_in_python(build, tmp_path):
    run(build / "examples" / "train_and_predict", tmp_path / "model.kem")
    model = ke.load(tmp_path / "model.kem")
    shapes = np.loadtxt(SOURCE / "examples" / "quadrilaterals.txt").reshape(3, 4, 2)
    assert_array_equal(model.predict(shapes), ["kite", "square", "rectangle"])
    assert vars(model).keys() == vars(ke.ShapeSVC().fit(shapes, [0, 1, 2])).keys()


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("nm"), reason="reads ELF symbols")
def test_instruction_sets_share_no_code_and_run_none_at_load(cmake_dir):
    """A shared weak symbol or an initialiser built for AVX would crash an older CPU."""
    listing = run("nm", "--defined-only", "--demangle", cmake_dir.parents[1] / "libkendall_ext.a")
    objects = [part for part in listing.split("\n\n") if part.lstrip().startswith("routines.cpp")]
    assert len(objects) in (1, 3)
    for symbols in objects:
        level = re.search(r"simd::(\w+)::table", symbols)[1]
        assert "_GLOBAL__sub_I" not in symbols
        for name in re.findall(r"^\w+ [A-Zu] (.*)$", symbols, re.MULTILINE):
            assert f"simd::{level}::" in name or name.startswith("DW.ref."), name


@needs_compiler
def test_the_manual_sample_runs(cmake_dir, tmp_path):
    (sample,) = samples(SOURCE.parent / "docs" / "cpp.md", "cpp")
    (tmp_path / "main.cpp").write_text(sample, "utf-8")
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(sample CXX)\n"
        "find_package(kendall_ext CONFIG REQUIRED)\nadd_executable(sample main.cpp)\n"
        "target_link_libraries(sample PRIVATE kendall_ext::kendall_ext)\n"
    )
    configure(tmp_path, tmp_path / "build", cmake_dir)
    run("cmake", "--build", "build", cwd=tmp_path)
    assert run(tmp_path / "build" / "sample") == "1\n"
