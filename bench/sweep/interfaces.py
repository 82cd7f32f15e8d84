"""The jobs for files, the command and the C++ API."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

import kendall_ext as ke
from harness import Timing, settle
from sweep import estimators, functions
from sweep.jobs import Job, Pair, Sample

_BUILD = tempfile.TemporaryDirectory()


def _run(*command: object) -> str:
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True)
    if done.returncode > 1:
        raise RuntimeError(done.stderr)
    return done.stdout


def _files(s: Sample) -> Iterator[Job]:
    table, model_file = s.folder / "sample.csv", s.folder / "model.kem"

    def write() -> None:
        ke.write_landmarks(table, s.X, table={"kind": s.y})

    def writers() -> Pair:
        return write, partial(pd.DataFrame(s.X.reshape(s.n, -1)).to_csv, s.folder / "peer.csv")

    def readers() -> Pair:
        write()
        return (
            lambda: ke.read_landmarks(table).coords.reshape(s.n, -1),
            lambda: pd.read_csv(table).iloc[:, 2:].to_numpy(),
        )

    def storage() -> Pair:
        model = ke.ShapeKNeighborsClassifier().fit(s.X, s.y)
        return lambda: (ke.save(model, model_file), ke.load(model_file)), None

    def command(*arguments: object) -> Pair:
        write()
        ke.save(ke.ShapeSVC().fit(s.X[:200], s.y[:200]), model_file)
        return partial(_run, sys.executable, "-m", "kendall_ext", *arguments), None

    yield Job("`save` and `load`", "", 10 * s.one_pass, storage)
    if s.m > 3:  # Landmark files are 2-D or 3-D.
        return
    yield Job("`write_landmarks`", "pandas", 150 * s.one_pass, writers, lambda *_: table.exists())
    yield Job("`read_landmarks`", "pandas", 150 * s.one_pass, readers)
    for arguments, cost in [
        (["check", table], 150 * s.one_pass),
        (["predict", model_file, table], 150 * s.one_pass),
        (["classify", table, "--label", "kind"], s.kernel(s.n) + 1500 * s.n**2),
    ]:
        yield Job(f"`kendall-ext {arguments[0]}`", "", cost, partial(command, *arguments))


@cache
def _cpp_program() -> Path:
    config = _run(sys.executable, "-m", "kendall_ext", "--cmake-dir").strip()
    options = [f"-Dkendall_ext_DIR={config}", "-DCMAKE_BUILD_TYPE=Release"]
    for arguments in (
        ["-S", Path(__file__).parent, "-B", _BUILD.name, *options],
        ["--build", _BUILD.name],
    ):
        subprocess.run(["cmake", *arguments], check=True, stdout=subprocess.DEVNULL)
    return Path(_BUILD.name) / "cpp_api"


def _in_cpp(s: Sample, job: Job) -> Pair:
    """The same job through the public headers. The program reports the sum of its result."""
    np.concatenate([s.X.ravel(), s.y]).tofile(s.folder / "sample.bin")
    ours, peer = job.prepare()
    result = ours()
    extent = min(np.shape(result), default=0)
    arguments = job.name.strip("`"), s.folder / "sample.bin", s.n, s.k, s.m, extent, s.gamma
    settle()
    seconds, total = map(float, _run(_cpp_program(), *arguments).split())
    if not np.isclose(total, np.sum(result), rtol=1e-6, atol=1e-9):
        raise RuntimeError(f"{job.name} differs between C++ and Python.")
    return lambda: Timing(seconds, result), peer


def jobs(sample: Sample) -> Iterator[Job]:
    yield from _files(sample)
    in_cpp = {"kernel_matrix", "pairwise_distances", "ShapeSVC.fit", "frechet_mean", "PGA"}
    for job in [*functions.jobs(sample), *estimators.jobs(sample)]:
        if job.name.strip("`") in in_cpp:
            yield replace(job, name=f"{job.name}, C++", prepare=partial(_in_cpp, sample, job))
