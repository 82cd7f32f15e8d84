"""Print the bending energy and the distance from the curve after sliding, beside geomorph's.

FOLDER holds files slide_*.json with geomorph's results. Each has `criterion`; `input` with `raw`,
`curves` and `surfaces`, counting from 0; and `coords_unprojected`, `before`, `converged` and
`off_curve`. Exits with 1 if our sliding does not converge.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np

import kendall_ext as ke


def variation(X: np.ndarray) -> tuple[float, float]:
    """The total bending energy from the unit-size mean, and the Procrustes sum of squares."""
    aligned = ke.GPA().fit_transform(X)
    mean = aligned.mean(axis=0)
    source = mean / np.linalg.norm(mean)
    energy = sum(ke.ThinPlateSpline(source, shape).bending_energy for shape in aligned)
    return energy, float(np.sum((aligned - mean) ** 2))


def off_curve(slid: np.ndarray, raw: np.ndarray, rows: np.ndarray) -> float:
    """The largest distance of a slider from its specimen's polylines, in centroid sizes."""
    starts = raw[:, np.newaxis, rows[:, :2].ravel()]
    edges = raw[:, np.newaxis, rows[:, 1:].ravel()] - starts
    offsets = slid[:, rows[:, 1], np.newaxis] - starts
    along = np.clip(np.sum(offsets * edges, axis=-1) / np.sum(edges**2, axis=-1), 0, 1)
    distances = np.linalg.norm(offsets - along[..., np.newaxis] * edges, axis=-1).min(axis=2)
    return float(np.max(distances / ke.centroid_size(raw)[:, np.newaxis]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    paths = sorted(parser.parse_args().folder.glob("slide_*.json"))
    if not paths:
        parser.error("the folder has no slide_*.json")
    print("Each cell has ours, then geomorph's.\n")
    print("| case | converged | energy before | bending energy | Procrustes SS | off the curve |")
    print("|---|---|---|---|---|---|")
    converged = True
    for path in paths:
        case = json.loads(path.read_text("utf-8"))
        raw, curves, surface = (case["input"][name] for name in ("raw", "curves", "surfaces"))
        raw = np.array(raw)
        model = ke.SlidingLandmarks(curves=curves, surface=surface, criterion=case["criterion"])
        slid = model.fit_transform(raw)
        converged &= model.converged_
        ours, theirs = variation(slid), variation(np.array(case["coords_unprojected"]))
        cells = [
            path.stem.removeprefix("slide_"),
            f"{model.converged_} in {model.n_iter_} passes, {case['converged']}",
            f"{variation(raw)[0]:.4g}, {case['before']['bending_energy']:.4g}",
            *(f"{our:.4g}, {their:.4g}" for our, their in zip(ours, theirs, strict=True)),
            f"{off_curve(slid, raw, model.curves_):.0e}, {case['off_curve']['max']:.4f}"
            if curves
            else "",
        ]
        print("|", " | ".join(cells), "|")
    return 0 if converged else 1


if __name__ == "__main__":
    sys.exit(main())
