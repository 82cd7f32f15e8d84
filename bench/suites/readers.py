"""Reading TPS and CSV files, of 100 MB and of an ordinary study."""

import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from ktch.io import read_tps

import kendall_ext as ke
from harness import Bench, close

K = 25
MEGABYTE = 10**6


def tps_record(name: str, points: np.ndarray) -> str:
    rows = "".join(f"{x:.5f} {y:.5f}\n" for x, y in points)
    return f"LM={K}\n{rows}IMAGE={name}.jpg\nID={name}\n"


def wide_record(name: str, points: np.ndarray) -> str:
    return f"{name},vole," + ",".join(f"{value:.5f}" for value in points.ravel()) + "\n"


def long_record(name: str, points: np.ndarray) -> str:
    return "".join(f"{name},{i},{x:.5f},{y:.5f}\n" for i, (x, y) in enumerate(points, 1))


def deeplabcut_record(name: str, points: np.ndarray) -> str:
    return f"{name}," + ",".join(f"{x:.5f},{y:.5f},{x / 2000:.5f}" for x, y in points) + "\n"


DEEPLABCUT_HEADER = (
    f"scorer{',net' * 3 * K}\nbodyparts{''.join(f',part{i}' * 3 for i in range(K))}\n"
    f"coords{',x,y,likelihood' * K}\n"
)


def write(path: Path, layout: str, size: int) -> None:
    header, record = {
        "TPS": ("", tps_record),
        "wide CSV": (f"id,species,{','.join(f'x{i},y{i}' for i in range(K))}\n", wide_record),
        "long CSV": ("id,landmark,x,y\n", long_record),
        "DeepLabCut": (DEEPLABCUT_HEADER, deeplabcut_record),
    }[layout]
    random = np.random.default_rng(0)
    with path.open("w") as file:
        written, n = file.write(header), 0
        while written < size:
            written += file.write(record(f"vole_{n}", random.uniform(0, 2000, (K, 2))))
            n += 1


def ktch_tps(path: Path) -> np.ndarray:
    return np.asarray(read_tps(path))


def pandas_tps(path: Path) -> np.ndarray:
    """Told the layout, it drops the IMAGE= and ID= lines and checks nothing."""
    frame = pd.read_csv(path, sep=" ", names=["x", "y"], comment="I", na_values=[f"LM={K}"])
    return frame.to_numpy().reshape(-1, K + 1, 2)[:, 1:]


def pandas_csv(path: Path, engine: str) -> np.ndarray:
    """Told the layout, it trusts the order of rows and columns."""
    return pd.read_csv(path, engine=engine).iloc[:, 2:].to_numpy().reshape(-1, K, 2)


def pandas_deeplabcut(path: Path) -> np.ndarray:
    frame = pd.read_csv(path, header=[0, 1, 2], index_col=0)
    return frame.to_numpy().reshape(-1, K, 3)[:, :, :2]


def ours(path: Path) -> np.ndarray:
    return ke.read_landmarks(path).coords


def run(bench: Bench) -> None:
    engines = ["c", "pyarrow"] if find_spec("pyarrow") else ["c"]
    for layout in ("TPS", "wide CSV", "long CSV", "DeepLabCut"):
        for label, size in (("50 kB", MEGABYTE // 20), ("100 MB", 100 * MEGABYTE)):
            work = f"`read_landmarks`, {layout}, {label}"
            if not bench.wants(work):
                continue
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / ("sample.tps" if layout == "TPS" else "sample.csv")
                write(path, layout, size)
                compare = partial(bench.compare, work, partial(ours, path), agree=close(1e-9))
                if layout == "TPS":
                    compare({"ktch": partial(ktch_tps, path)}, target=3)
                    compare({"pandas": partial(pandas_tps, path)}, target=2)
                elif layout == "DeepLabCut":
                    compare({"pandas": partial(pandas_deeplabcut, path)}, target=2)
                else:
                    compare(
                        {f"pandas ({e})": partial(pandas_csv, path, e) for e in engines}, target=2
                    )
