"""Runs peers that need another interpreter. They time themselves, so start-up is not counted."""

import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from harness import Timing

_PYTHON_PROGRAM = """
import numpy as np
from harness import timed
globals().update(np.load("input.npz"))
{setup}
timing = timed(lambda: {expression})
np.savez("output.npz", seconds=timing.seconds, result=timing.result)
"""

_R_PROGRAM = """
options(rgl.useNULL = TRUE)
read_array <- function(name, shape) {{
  values <- readBin(paste0(name, ".bin"), "double", prod(shape))
  if (length(shape) > 1) array(values, shape) else values
}}
{arrays}
suppressMessages({{ {setup} }})
times <- c()
while (sum(times) < (if (length(times) >= 3) 1 else 10) && length(times) < 2000) {{
  start <- Sys.time()
  result <- {{ {expression} }}
  times <- c(times, as.double(Sys.time() - start, units = "secs"))
}}
shape <- if (is.null(dim(result))) length(result) else dim(result)
writeBin(as.double(c(min(times), length(shape), shape, result)), "output.bin")
"""


def _run(command: list[str | Path], folder: str) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stderr}")


def in_python(python: Path, setup: str, expression: str, **arrays: np.ndarray) -> Timing:
    """Time an expression in another Python, after `setup`, with the arrays as variables."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder) / "input.npz", **arrays)
        shutil.copy(Path(__file__).with_name("harness.py"), folder)
        program = _PYTHON_PROGRAM.format(setup=setup, expression=expression)
        _run([python.absolute(), "-c", program], folder)
        with np.load(Path(folder) / "output.npz") as output:
            return Timing(float(output["seconds"]), output["result"])


@cache
def has_r(package: str) -> bool:
    """Whether Rscript and this R package are installed."""
    if shutil.which("Rscript") is None:
        return False
    probe = f'quit(status = as.integer(system.file(package = "{package}") == ""))'
    return subprocess.run(["Rscript", "-e", probe], capture_output=True).returncode == 0


def in_r(setup: str, expression: str, **arrays: np.ndarray) -> Timing:
    """Time an R expression with a numeric value. Arrays keep their order of axes, both ways."""
    with tempfile.TemporaryDirectory() as folder:
        lines = []
        for name, array in arrays.items():
            np.asarray(array, float).ravel(order="F").tofile(Path(folder) / f"{name}.bin")
            lines.append(f'{name} <- read_array("{name}", c({", ".join(map(str, array.shape))}))')
        program = _R_PROGRAM.format(arrays="\n".join(lines), setup=setup, expression=expression)
        (Path(folder) / "peer.R").write_text(program)
        _run(["Rscript", "peer.R"], folder)
        seconds, n_axes, *rest = np.fromfile(Path(folder) / "output.bin")
    shape, values = rest[: int(n_axes)], rest[int(n_axes) :]
    return Timing(float(seconds), np.reshape(values, [int(size) for size in shape], order="F"))
