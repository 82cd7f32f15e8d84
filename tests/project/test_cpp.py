"""Builds the C++ tests and examples against the installed package, and runs them."""

import re
import shutil
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kendall_ext as ke
from helpers import reference as ref
from helpers.cpp import PREBUILT, SOURCE, build_programs, cmake_dir, configure, run
from helpers.manual import samples

needs_compiler = pytest.mark.skipif(bool(PREBUILT), reason="the compiler does not run under Wine")


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    return build_programs(tmp_path_factory.mktemp("cpp"))


@needs_compiler
def test_the_api_tests_and_examples_pass(build):
    assert run("ctest", "--output-on-failure", cwd=build).count(" Passed ") == 10


@needs_compiler
def test_the_examples_configure_on_their_own(tmp_path):
    configure(SOURCE / "examples", tmp_path)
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
def test_instruction_sets_share_no_code_and_run_none_at_load():
    """A shared weak symbol or an initialiser built for AVX would crash an older CPU."""
    listing = run("nm", "--defined-only", "--demangle", cmake_dir().parents[1] / "libkendall_ext.a")
    objects = [part for part in listing.split("\n\n") if part.lstrip().startswith("routines.cpp")]
    assert len(objects) in (1, 3)
    for symbols in objects:
        level = re.search(r"simd::(\w+)::table", symbols)[1]
        assert "_GLOBAL__sub_I" not in symbols
        for name in re.findall(r"^\w+ [A-Zu] (.*)$", symbols, re.MULTILINE):
            assert f"simd::{level}::" in name or name.startswith("DW.ref."), name


def build_sample(page, folder):
    (sample,) = samples(SOURCE.parent / "docs" / page, "cpp")
    (folder / "main.cpp").write_text(sample, "utf-8")
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(sample CXX)\n"
        "find_package(kendall_ext CONFIG REQUIRED)\nadd_executable(sample main.cpp)\n"
        "target_link_libraries(sample PRIVATE kendall_ext::kendall_ext)\n"
    )
    configure(folder, folder / "build")
    run("cmake", "--build", "build", cwd=folder)
    return folder / "build" / "sample"


@needs_compiler
def test_the_manual_sample_runs(tmp_path):
    assert run(build_sample("cpp.md", tmp_path)) == "1\n"


@needs_compiler
def test_the_manual_sample_of_live_frames_runs(tmp_path):
    X, y = ref.labelled_shapes(0, 200, separation=1)
    ke.save(ke.ShapeDiscriminant().fit(X[1:], y[1:]), tmp_path / "model.kem")
    frames = np.array([X[0], X[0][::-1], X[0] * 0])
    np.savetxt(tmp_path / "frames.txt", frames.reshape(3, -1))
    with (tmp_path / "frames.txt").open(encoding="utf-8") as stream:
        output = run(build_sample("cpp-live.md", tmp_path), tmp_path / "model.kem", stdin=stream)
    assert output.splitlines() == [str(y[0]), "unknown", "no answer"]
