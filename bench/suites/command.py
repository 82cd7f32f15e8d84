"""`kendall-ext classify` from file to scores, beside the command of commit 213d3c6."""

import os
import re
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import kendall_ext as ke
from harness import Bench, Timing

# Each set's column of groups, and further flags. The leaves were traced from either side.
SETS = {
    "fly_wings": (None, []),
    "grape_leaves": ("vine", ["--allow-reflection"]),
    "sign_hands": (None, ["--keep-flagged"]),
}
# The commands draw other folds, and only today's holds consecutive frames out together.
_MOST_POINTS_LOST = 1.0


def classify(arguments: list[str], model: str, package: Path | None = None) -> float:
    """The accuracy in per cent, from a new process."""
    environment = os.environ | ({"PYTHONPATH": str(package)} if package else {})
    command = [sys.executable, "-m", "kendall_ext", "classify", *arguments, "--model", model]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return float(re.findall(rf"{model} +([\d.]+)%", done.stdout)[0])


@cache
def timed_once(arguments: tuple[str, ...], model: str, package: Path) -> Timing:
    """One run is enough for what takes this long."""
    start = time.perf_counter()
    accuracy = classify(list(arguments), model, package)
    return Timing(time.perf_counter() - start, accuracy)


def run(bench: Bench) -> None:
    for name, (group, flags) in SETS.items():
        work = f"`kendall-ext classify`, {name}"
        if bench.earlier is None:
            bench.skip(work, "needs --earlier")
        elif bench.wants(work) and (data := bench.dataset(name)) is not None:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / f"{name}.csv"
                table = {"kind": data["y"]} | ({group: data[group]} if group else {})
                ke.write_landmarks(path, data["X"], table=table)
                arguments = [str(path), "--label", "kind", *flags]
                arguments += ["--group", group] if group else []
                bench.compare(
                    work,
                    partial(classify, arguments, "discriminant"),
                    {
                        f"commit 213d3c6, {model}": partial(
                            timed_once, tuple(arguments), model, bench.earlier
                        )
                        for model in ("discriminant", "svm")
                    },
                    target=5,
                    agree=lambda ours, peer: ours >= peer - _MOST_POINTS_LOST,
                )
